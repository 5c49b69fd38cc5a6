// SPDX-License-Identifier: MIT
/* Building a result, and keeping its readings. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/heap.h"
#include "lib/result/model.h"
#include "lib/result/reading.h"

#define RESIDENT_BYTES_MAX (32U << 20)
#define SPILL_UNOPENED (-1)
#define SPILL_UNAVAILABLE (-2)

struct pmctl_result *result_empty(void)
{
	struct pmctl_result *result = calloc(1, sizeof(*result));

	if (result)
		result->spill = SPILL_UNOPENED;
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
	run->rank = run->ranks = -1;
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

const struct reading *section_readings(const struct pmctl_result *result,
				       const struct stored_section *section,
				       struct reading **buffer)
{
	const size_t size = section->head.reading_count * sizeof(**buffer);
	struct reading *readings;

	if (section->head.readings)
		return section->head.readings;
	readings = realloc(*buffer, size + sizeof(**buffer));
	if (!readings)
		return NULL;
	*buffer = readings;
	if (size && pread(result->spill, readings, size, section->offset) != (ssize_t)size)
		return NULL;
	return readings;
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
	section_settle(&copy, group);
	err = result->arena.failed ? -ENOMEM : run_add_section(result, run, &copy);
	free(copy.readings);
	if (err)
		return err;
	if (copy.region[0])
		result_recount_cpus(result);
	return 0;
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

int pmctl_result_add_run(struct pmctl_result **runs, struct pmctl_result *run)
{
	struct pmctl_result *all = *runs;
	int err = 0;

	if (run->run_count != 1 || run->loaded ||
	    (all && (all->loaded || !group_sets_match(all->runs[0]->groups, run->runs[0]->groups))))
		err = -EINVAL;
	else if (all)
		err = append_run(all, run->runs[0]);
	if (err) {
		pmctl_result_free(run);
		return err;
	}
	if (all) {
		arena_absorb(&all->arena, &run->arena);
		pmctl_result_free(run);
	} else {
		all = run;
	}
	all->runs[0]->repeat = 1;
	all->runs[all->run_count - 1]->repeat = all->run_count;
	all->info.runs = all->run_count;
	*runs = all;
	return 0;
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
