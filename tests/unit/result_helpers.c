// SPDX-License-Identifier: MIT
#include "result_helpers.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "group_helpers.h"
#include "lib/result/model/model.h"

#define CPUS_PER_CMG 12

struct query {
	const char *pattern;
	bool merge;
	FILE *found;
};

int scene_setup(void **state)
{
	struct scene *scene = calloc(1, sizeof(*scene));

	*state = scene;
	if (!scene)
		return -1;
	scene->job = "job";
	scene->start_ns = monotonic_ns();
	scene->tree = fake_tree_new();
	fake_a64fx(scene->tree, FAKE_FX700);
	return 0;
}

static void forget_files(struct scene *scene)
{
	while (scene->file_count)
		free(scene->files[--scene->file_count]);
}

int scene_teardown(void **state)
{
	struct scene *scene = *state;

	forget_files(scene);
	group_free(scene->group);
	fake_tree_free(scene->tree);
	free(scene);
	return 0;
}

void scene_use_group(struct scene *scene, const char *text)
{
	group_free(scene->group);
	scene->group = parse_bytes(scene->tree->ctx, text, strlen(text));
	assert_non_null(scene->group);
	assert_int_equal(group_compile(scene->group), 0);
	for (uint32_t i = 0; i < scene->group->event_count; i++) {
		struct event *event = &scene->group->events[i].event;

		event->scale = 1;
		event->instance_count = 1;
		event->instances = calloc(2, sizeof(*event->instances));
		assert_non_null(event->instances);
	}
}

struct pmctl_result *scene_result(struct scene *scene, const char *host, int32_t rank,
				  int32_t ranks)
{
	const struct origin origin = {
		.host = host,
		.job = scene->job,
		.rank = rank,
		.ranks = ranks,
		.backend = "module",
		.launch = scene->launch,
		.batch = scene->batch,
		.start_ns = scene->start_ns,
	};
	struct pmctl_result *result;

	assert_int_equal(result_new(&scene->tree->ctx->host, &origin, &scene->group, 1, &result),
			 0);
	return result;
}

void scene_store_bytes(struct scene *scene, const char *bytes, size_t size)
{
	char **path = &scene->files[scene->file_count];
	FILE *file;

	assert_true(scene->file_count < SCENE_FILES_MAX);
	assert_true(asprintf(path, "%s/%zu.json", scene->tree->root, scene->file_count++) > 0);
	/* Some file systems flush a file that is emptied and written again. */
	remove(*path);
	file = fopen(*path, "w");
	assert_non_null(file);
	fwrite(bytes, 1, size, file);
	assert_int_equal(fclose(file), 0);
}

char *saved(const struct pmctl_result *result, unsigned int flags)
{
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	assert_int_equal(pmctl_result_save(result, stream, flags), 0);
	fclose(stream);
	return text;
}

void scene_store(struct scene *scene, struct pmctl_result *result)
{
	char *text = saved(result, 0);

	scene_store_bytes(scene, text, strlen(text));
	free(text);
	pmctl_result_free(result);
}

int scene_load(struct scene *scene, struct pmctl_result **result)
{
	const int err = pmctl_result_load(scene->tree->ctx, (const char *const *)scene->files,
					  scene->file_count, result);

	forget_files(scene);
	return err;
}

struct reading counted(uint32_t event, enum pmctl_scope scope, int32_t id, uint64_t count)
{
	return (struct reading){
		.event = event,
		.scope = scope,
		.id = id,
		.cpu = scope == PMCTL_SCOPE_CMG ? id * CPUS_PER_CMG : id,
		.part = -1,
		.evidence = { .examined = READING_NEEDS },
		.count = { count, SECOND, SECOND },
	};
}

struct reading refused(uint32_t event, enum pmctl_scope scope, int32_t id, enum pmctl_status status,
		       note_set notes)
{
	struct reading reading = counted(event, scope, id, 0);

	reading.status = status;
	reading.notes = notes;
	return reading;
}

struct reading share_of(struct reading reading, uint64_t view)
{
	reading.share = true;
	reading.view = reading.count;
	reading.view.value = view;
	return reading;
}

void add_readings(struct pmctl_result *result, struct section section, struct reading *readings,
		  uint32_t count)
{
	char whole_run[] = "";

	section.region = section.region ? section.region : whole_run;
	section.evidence.examined = SECTION_NEEDS;
	if (!section.last_ns)
		section.last_ns = section.first_ns + section.time_ns;
	section.first_ns += result->runs[0]->start_ns;
	section.last_ns += result->runs[0]->start_ns;
	section.readings = readings;
	section.reading_count = count;
	assert_int_equal(result_add_section(result, &section), 0);
}

static int print_match(const struct pmctl_row *row, void *data)
{
	const struct query *query = data;
	const bool of_rank = query->merge && row->rank >= 0;
	char key[256];

	snprintf(key, sizeof(key), "%s/%s%s%s", row->name,
		 of_rank ? "rank" : pmctl_scope_name(row->scope), row->stat[0] ? "/" : "",
		 row->stat);
	if (strcmp(key, query->pattern) != 0)
		return 0;
	fprintf(query->found, "%s%s", ftell(query->found) ? "; " : "", row->text);
	if (row->status != PMCTL_STATUS_OK)
		fprintf(query->found, "%s%s", row->text[0] ? " " : "",
			pmctl_status_name(row->status));
	if (row->coverage < 1)
		fprintf(query->found, " %g", row->coverage);
	if (row->note[0])
		fprintf(query->found, " (%s)", row->note);
	return 0;
}

void assert_rows(const struct pmctl_result *result, const char *pattern, const char *expected)
{
	char *text;
	size_t size;
	struct query query = { pattern, pmctl_result_info(result)->merged_ranks,
			       open_memstream(&text, &size) };

	assert_int_equal(pmctl_result_rows(result, print_match, &query), 0);
	fclose(query.found);
	if (strcmp(text, expected) != 0)
		fail_msg("%s: got '%s', expected '%s'", pattern, text, expected);
	free(text);
}

static int print_row(const struct pmctl_row *row, void *stream)
{
	/* A value that is missing never passes for a number. */
	assert_int_equal(row->status >= PMCTL_STATUS_UNDEFINED, !row->text[0]);
	assert_true(row->text[0] || isnan(row->value));
	fprintf(stream, "%s|%d|%a|%s|%s|%u|%s|%u|%d|%s|%s|%s|%u|%a|%s\n", row->host, row->rank,
		row->time_s, row->region, row->group, row->kind, row->name, row->scope, row->id,
		row->stat, row->text, row->unit, row->status, row->coverage, row->note);
	return 0;
}

char *all_rows(const struct pmctl_result *result)
{
	char *text;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	assert_int_equal(pmctl_result_rows(result, print_row, stream), 0);
	fclose(stream);
	return text;
}
