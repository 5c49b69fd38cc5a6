// SPDX-License-Identifier: MIT
/* `pmctl who`: one line for each event that a process holds, with all its domains. */
#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/grid.h"
#include "cli/ids.h"
#include "cli/memory.h"
#include "cli/text.h"

/* What is shown of one holding. */
struct holder {
	int64_t uid;
	int32_t pid;
	char *command;
	char *event;
	enum pmctl_scope scope;
	enum pmctl_status status;
	int32_t id;
};

struct holders {
	size_t count;
	struct holder *items;
};

enum who_column {
	WHO_USER,
	WHO_PID,
	WHO_COMMAND,
	WHO_EVENT,
	WHO_STATUS,
	WHO_WHERE,
};

/* In perf's syntax where pmctl's name would not tell all. The caller frees it. */
static char *name_event(const struct pmctl_holding *holding)
{
	const uint64_t *config = holding->config;

	if (config[1] || config[2])
		return must_print("%s/config=0x%" PRIx64 ",config1=0x%" PRIx64 ",config2=0x%" PRIx64
				  "/",
				  holding->pmu, config[0], config[1], config[2]);
	if (holding->event[0])
		return must(strdup(holding->event));
	return must_print("%s/config=0x%" PRIx64 "/", holding->pmu, config[0]);
}

static int holders_add(const struct pmctl_holding *holding, void *data)
{
	struct holders *holders = data;

	holders->items = must_extend(holders->items, holders->count, sizeof(*holders->items));
	holders->items[holders->count++] = (struct holder){
		.uid = holding->uid,
		.pid = holding->pid,
		.command = must(strdup(holding->command)),
		.event = name_event(holding),
		.scope = holding->scope,
		.status = holding->status,
		.id = holding->id,
	};
	return 0;
}

/* Those that compare equal share a line. */
static int holder_compare(const void *left, const void *right)
{
	const struct holder *a = left, *b = right;
	const int64_t differences[] = {
		a->uid - b->uid,
		(int64_t)a->pid - b->pid,
		strcmp(a->command, b->command),
		(int64_t)a->scope - b->scope,
		strcmp(a->event, b->event),
		(int64_t)a->status - b->status,
		(a->id < 0) - (b->id < 0),
	};

	for (size_t i = 0; i < ARRAY_SIZE(differences); i++)
		if (differences[i])
			return differences[i] < 0 ? -1 : 1;
	return 0;
}

static void set_user(struct grid_column *column, size_t row, int64_t uid)
{
	if (uid < 0) {
		grid_set(column, row, "?");
		return;
	}
	grid_set(column, row, "%" PRId64, uid);
#ifndef PMCTL_STATIC
	/* Names come from libc's plug-ins, which a static program cannot load. */
	const struct passwd *account = getpwuid((uid_t)uid);

	if (account)
		grid_set(column, row, "%s", account->pw_name);
#endif
}

/* One line for count holders that differ only in their domains. */
static void add_line(struct grid *grid, const struct holder *holders, size_t count)
{
	struct grid_column **columns = grid->columns;
	const size_t row = columns[WHO_USER]->count;
	const char *scope = pmctl_scope_name(holders->scope);
	struct ids ids = { 0 };
	char *domains;

	set_user(columns[WHO_USER], row, holders->uid);
	if (holders->pid < 0)
		grid_set(columns[WHO_PID], row, "?");
	else
		grid_set(columns[WHO_PID], row, "%d", holders->pid);
	grid_set(columns[WHO_COMMAND], row, "%s", holders->command);
	grid_set(columns[WHO_EVENT], row, "%s", holders->event);
	grid_set(columns[WHO_STATUS], row, "%s", pmctl_status_name(holders->status));

	for (size_t i = 0; i < count; i++)
		ids_add(&ids, holders[i].id);
	if (!ids.count) {
		/* A CMG's counter that has no domain follows a thread. */
		if (holders->scope == PMCTL_SCOPE_CMG)
			scope = pmctl_scope_name(PMCTL_SCOPE_THREAD);
		grid_set(columns[WHO_WHERE], row, "%zu %s%s", count, scope,
			 text_plural((double)count));
		return;
	}
	domains = ids_format(&ids);
	grid_set(columns[WHO_WHERE], row, "%s %s", scope, domains);
	free(domains);
}

static void holders_print(const struct holders *holders)
{
	const struct holder *items = holders->items;
	struct grid grid = { .unbroken = true };

	if (!holders->count) {
		puts("No counters are held.");
		return;
	}
	qsort(holders->items, holders->count, sizeof(*items), holder_compare);
	grid_add_column(&grid, ALIGN_LEFT, "User")->min_width = 8;
	grid_add_column(&grid, ALIGN_RIGHT, "PID")->min_width = 7;
	grid_add_column(&grid, ALIGN_LEFT, "Command");
	grid_add_column(&grid, ALIGN_LEFT, "Event");
	grid_add_column(&grid, ALIGN_LEFT, "Status")->min_width = 10;
	grid_add_column(&grid, ALIGN_LEFT, "Where");
	for (size_t first = 0, end = 0; first < holders->count; first = end) {
		while (end < holders->count && !holder_compare(&items[first], &items[end]))
			end++;
		add_line(&grid, &items[first], end - first);
	}
	grid_print(&grid, stdout, TEXT_COLUMNS);
	grid_release(&grid);
}

static int who_run(struct pmctl *ctx, int argc, char **argv)
{
	struct holders holders = { 0 };
	int status;

	if (!cli_takes_nothing(&who_command, argc, argv, &status))
		return status;
	status = 0;
	if (pmctl_list_holdings(ctx, holders_add, &holders)) {
		status = cli_fail("%s", pmctl_error(ctx));
		goto out;
	}
	holders_print(&holders);
	puts("\nCounters that perf, other tools or the NMI watchdog hold are not shown.");
	if (geteuid() != 0)
		puts("Without CAP_PERFMON you see only your own.");
out:
	for (size_t i = 0; i < holders.count; i++) {
		free(holders.items[i].command);
		free(holders.items[i].event);
	}
	free(holders.items);
	return status;
}

const struct command who_command = {
	.name = "who",
	.summary = "Show who holds which counter through the pmctl module",
	.help = "Usage: pmctl who\n"
		"Show who holds which counter through the pmctl module. Root sees everyone's\n"
		"counters, and other users their own.\n"
		"\n"
		"Options:\n"
		"  -h, --help            show this help\n",
	.run = who_run,
};
