// SPDX-License-Identifier: MIT
/* Building a result, and keeping its readings. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/heap.h"
#include "lib/result/model/model.h"
#include "lib/result/reading.h"

#define RESIDENT_BYTES_MAX (32U << 20)
#define SPILL_UNOPENED (-1)
#define SPILL_UNAVAILABLE (-2)

struct pmctl_result *result_empty(struct diag *diag)
{
	struct pmctl_result *result = calloc(1, sizeof(*result));

	if (!result)
		return NULL;
	result->diag = diag;
	result->spill = SPILL_UNOPENED;
	result->info = result_info_blank();
	return result;
}

void pmctl_result_free(struct pmctl_result *result)
{
	if (!result)
		return;
	pmctl_result_free(result->baseline);
	if (result->spill >= 0)
		close(result->spill);
	arena_release(&result->arena);
	free(result->runs);
	free(result);
}

static void run_free(void *memory)
{
	struct run *run = memory;

	for (uint32_t i = 0; i < run->section_count; i++)
		free(run->sections[i].head.readings);
	free(run->sections);
	free(run->messages);
	free(run->devices);
	free(run);
}

static int append_run(struct pmctl_result *result, struct run *run)
{
	struct run **runs = array_grow(result->runs, result->run_count, sizeof(struct run *));

	if (!runs)
		return -ENOMEM;
	result->runs = runs;
	run->position = result->run_count;
	runs[result->run_count++] = run;
	return 0;
}

struct run *result_begin_run(struct pmctl_result *result)
{
	struct run *run = arena_own(&result->arena, calloc(1, sizeof(*run)), run_free);

	if (!run || append_run(result, run)) {
		result->arena.failed = true;
		return NULL;
	}
	run->id = run->file = run->host = run->job = "";
	run->backend = run->disabled = run->cpus = "";
	run->launch = run->batch = run->user = "";
	run->rank = run->ranks = run->exit_status = -1;
	run->start_s = NAN;
	run->opening = run;
	return run;
}

int run_add_message(struct run *run, const char *message)
{
	const char **messages = array_grow(run->messages, run->message_count, sizeof(*messages));

	if (!messages)
		return -ENOMEM;
	run->messages = messages;
	messages[run->message_count++] = message;
	return 0;
}

static int open_spill(void)
{
	const char *directory = secure_getenv("TMPDIR");
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/pmctl.XXXXXX",
		 directory && directory[0] ? directory : "/tmp");
	fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		return SPILL_UNAVAILABLE;
	unlink(path);
	return fd;
}

/* Returns the offset, or -1 if the readings have to stay in memory. */
static off_t spill(struct pmctl_result *result, const struct reading *readings, size_t size)
{
	const off_t offset = result->spill_size;

	if (!result->loaded || result->resident_bytes + size <= RESIDENT_BYTES_MAX)
		return -1;
	if (result->spill == SPILL_UNOPENED)
		result->spill = open_spill();
	if (result->spill < 0 || pwrite(result->spill, readings, size, offset) != (ssize_t)size)
		return -1;
	result->spill_size += (off_t)size;
	return offset;
}

static int run_add_device(struct run *run, const struct reading *reading)
{
	struct run_device *devices;

	for (uint32_t i = 0; i < run->device_count; i++)
		if (!strcmp(run->devices[i].uuid, reading->uuid))
			return 0;
	devices = array_grow(run->devices, run->device_count, sizeof(*devices));
	if (!devices)
		return -ENOMEM;
	run->devices = devices;
	devices[run->device_count++] = (struct run_device){ reading->uuid, reading->id };
	return 0;
}

int run_add_section(struct pmctl_result *result, struct run *run, const struct section *section)
{
	const size_t size = section->reading_count * sizeof(*section->readings);
	struct stored_section *sections;
	struct stored_section stored = { .head = *section };

	sections = array_grow(run->sections, run->section_count, sizeof(*sections));
	if (!sections)
		return -ENOMEM;
	run->sections = sections;
	for (uint32_t i = 0; i < section->reading_count; i++) {
		const struct reading *reading = &section->readings[i];

		if (reading->event >= stored.event_limit)
			stored.event_limit = (uint64_t)reading->event + 1;
		if (reading->scope == PMCTL_SCOPE_THREAD && status_has_value(reading->status)) {
			cpumask_add(&run->pinned, reading->cpu);
			run->roamed |= reading->cpu < 0;
		}
		if (reading->uuid[0] && reading->id >= 0 && run_add_device(run, reading))
			return -ENOMEM;
	}
	stored.head.readings = NULL;
	stored.offset = size ? spill(result, section->readings, size) : 0;
	if (stored.offset < 0) {
		stored.head.readings = malloc(size);
		if (!stored.head.readings)
			return -ENOMEM;
		memcpy(stored.head.readings, section->readings, size);
		result->resident_bytes += size;
	}
	sections[run->section_count++] = stored;
	return 0;
}

int run_section_read(const struct pmctl_result *result, const struct run_section *source,
		     struct reading **buffer, struct section *section)
{
	const struct stored_section *stored = source->stored;
	const size_t size = stored->head.reading_count * sizeof(**buffer);
	/* An interval is whole as soon as it has been read. */
	const bool unfinished = source->run->unfinished && !stored->head.end_ns;

	*section = stored->head;
	if (section->readings && !unfinished)
		return 0;
	section->readings = realloc(*buffer, size + sizeof(**buffer));
	if (!section->readings)
		return -ENOMEM;
	*buffer = section->readings;
	if (stored->head.readings)
		memcpy(*buffer, stored->head.readings, size);
	else if (size && pread(result->spill, *buffer, size, stored->offset) != (ssize_t)size)
		return -EIO;
	if (unfinished)
		section_cut_short(section, NOTE(UNFINISHED));
	return 0;
}

const char *notes_format(const struct pmctl_result *result, note_set notes, char note[NOTE_MAX])
{
	char *end = note;

	*end = '\0';
	for (; notes; notes &= notes - 1) {
		const uint32_t bit = note_first(notes);
		const char *code = bit < NOTE_COUNT ? note_code(bit) :
						      result->foreign_notes[bit - NOTE_COUNT];

		if (!code)
			continue;
		if (end > note)
			*end++ = ' ';
		end = stpcpy(end, code);
	}
	return note;
}

static uint64_t run_elapsed_ns(const struct run *run, uint64_t instant_ns)
{
	return instant_ns > run->start_ns ? instant_ns - run->start_ns : 0;
}

int result_add_section(struct pmctl_result *result, const struct section *section)
{
	struct run *run = result->runs[0];
	struct section copy = *section;
	struct stored_group *group;
	int err;

	if (section->group >= run->groups->count)
		return -EINVAL;
	group = &run->groups->groups[section->group];
	for (uint32_t i = 0; i < section->reading_count; i++) {
		const struct reading *reading = &section->readings[i];

		if (reading->event >= group->event_count)
			return -EINVAL;
		if (reading->notes & NOTE(USER_ONLY))
			group->events[reading->event].mode = MODE_USER;
	}
	copy.region = (char *)arena_copy(&result->arena, section->region);
	copy.readings = calloc(section->reading_count + 1, sizeof(*copy.readings));
	if (!copy.readings)
		return -ENOMEM;
	for (uint32_t i = 0; i < section->reading_count; i++) {
		copy.readings[i] = section->readings[i];
		copy.readings[i].uuid = arena_copy(&result->arena, section->readings[i].uuid);
	}
	copy.first_ns = run_elapsed_ns(run, section->first_ns);
	copy.last_ns = run_elapsed_ns(run, section->last_ns);
	section_settle(&copy, group);
	err = result->arena.failed ? -ENOMEM : run_add_section(result, run, &copy);
	free(copy.readings);
	if (err)
		return err;
	return result_recount(result);
}

int result_add_message(struct pmctl_result *result, const char *format, ...)
{
	va_list arguments;
	char *message;

	va_start(arguments, format);
	message = heap_vprint(format, arguments);
	va_end(arguments);
	if (!arena_own(&result->arena, message, free))
		return -ENOMEM;
	return run_add_message(result->runs[0], message);
}

static int result_take_run(struct pmctl_result *all, struct pmctl_result *run)
{
	if (!group_sets_match(all->runs[0]->groups, run->runs[0]->groups))
		return diag_fail(all->diag, -EINVAL,
				 "run %u measured other events or metrics than the first: "
				 "has a group's file changed?",
				 all->run_count + 1);
	if (append_run(all, run->runs[0]))
		return diag_no_memory(all->diag);
	arena_absorb(&all->arena, &run->arena);
	all->runs[all->run_count - 1]->repeat = all->run_count;
	return 0;
}

/* "module" and "perf" give "module+perf". */
static const char *backends_join(struct arena *arena, const char *own, const char *more)
{
	for (size_t length; *more; more += length + !!more[length]) {
		length = strcspn(more, "+");
		if (!strcmp(own, "none"))
			own = arena_print(arena, "%.*s", (int)length, more);
		else if (strcmp(more, "none") != 0 && !memmem(own, strlen(own), more, length))
			own = arena_print(arena, "%s+%.*s", own, (int)length, more);
	}
	return own;
}

static int result_take_pass(struct pmctl_result *all, struct pmctl_result *pass)
{
	struct run *run = all->runs[0];
	const struct run *more = pass->runs[0];
	const uint64_t later_ns = run_elapsed_ns(run, more->start_ns);
	const uint32_t group_count = run->groups->count;
	struct group_set *groups;

	arena_absorb(&all->arena, &pass->arena);
	groups = group_sets_join(&all->arena, run->groups, more->groups);
	run->backend = backends_join(&all->arena, run->backend, more->backend);
	if (all->arena.failed)
		return diag_no_memory(all->diag);
	run->groups = groups;
	all->info.groups = groups->count;
	for (uint32_t i = 0; i < more->section_count; i++) {
		struct section section = more->sections[i].head;

		section.group += group_count;
		if (section.last_ns) {
			section.first_ns += later_ns;
			section.last_ns += later_ns;
		}
		if (run_add_section(all, run, &section))
			return diag_no_memory(all->diag);
	}
	for (uint32_t i = 0; i < more->message_count; i++)
		if (run_add_message(run, more->messages[i]))
			return diag_no_memory(all->diag);
	/* A later pass that went well does not hide an earlier one that failed. */
	if (!run->signal && run->exit_status <= 0) {
		run->exit_status = more->exit_status;
		run->signal = more->signal;
	}
	run->unfinished |= more->unfinished;
	run->elapsed_ns = later_ns + more->elapsed_ns;
	return 0;
}

/* Consumes run. *all may be NULL, and then becomes it. */
static int result_append(struct pmctl_result **all, struct pmctl_result *run,
			 int (*take)(struct pmctl_result *all, struct pmctl_result *run))
{
	int err;

	if (run->run_count != 1 || run->loaded || (*all && (*all)->loaded)) {
		err = diag_fail(run->diag, -EINVAL,
				"only a single run that was just measured can be added to others");
	} else if (*all) {
		err = take(*all, run);
	} else {
		*all = run;
		return 0;
	}
	pmctl_result_free(run);
	if (!err && result_recount(*all))
		return diag_no_memory((*all)->diag);
	return err;
}

int pmctl_result_add_run(struct pmctl_result **runs, struct pmctl_result *run)
{
	const int err = result_append(runs, run, result_take_run);

	if (err)
		return err;
	(*runs)->runs[0]->repeat = 1;
	(*runs)->info.runs = (*runs)->run_count;
	return 0;
}

int pmctl_result_add_pass(struct pmctl_result **passes, struct pmctl_result *pass)
{
	return result_append(passes, pass, result_take_pass);
}

/* In these two, a lack of memory leaves only the info out of date: the runs are what is saved. */
void pmctl_result_set_exit(struct pmctl_result *result, int exit_status, int signal)
{
	struct run *latest;

	if (result->rows)
		return;
	latest = result->runs[result->run_count - 1];
	latest->exit_status = signal > 0 ? -1 : exit_status;
	latest->signal = signal > 0 ? (uint32_t)signal : 0;
	result_recount(result);
}

void pmctl_result_set_unfinished(struct pmctl_result *result, bool unfinished)
{
	if (result->rows)
		return;
	for (uint32_t i = 0; i < result->run_count; i++)
		result->runs[i]->unfinished = unfinished;
	result_recount(result);
}

void pmctl_result_set_brief(struct pmctl_result *result)
{
	result->brief = true;
}

void pmctl_result_set_baseline(struct pmctl_result *result, struct pmctl_result *baseline)
{
	pmctl_result_free(result->baseline);
	result->baseline = baseline;
	result->info.compared = baseline;
	result->info.baseline = baseline ? &baseline->info : NULL;
	if (baseline)
		pmctl_result_set_baseline(baseline, NULL);
}

const struct pmctl_result_info *pmctl_result_info(const struct pmctl_result *result)
{
	return &result->info;
}
