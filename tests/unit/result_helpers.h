/* SPDX-License-Identifier: MIT */
/* Made-up results on a made-up A64FX, and ways to look at their rows. */
#ifndef PMCTL_TESTS_RESULT_HELPERS_H
#define PMCTL_TESTS_RESULT_HELPERS_H

#include "fake_tree.h"
#include "lib/result/reading.h"

#define SECOND NSEC_PER_SEC
#define SCENE_FILES_MAX 16

struct scene {
	struct fake_tree *tree;
	struct group *group;
	const char *job, *launch, *batch;
	uint64_t start_ns; /* of all its runs */
	size_t file_count;
	char *files[SCENE_FILES_MAX];
};

/* For cmocka: *state is a scene. */
int scene_setup(void **state);
int scene_teardown(void **state);

#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, scene_setup, scene_teardown)

/* From a group file's text. Every event exists and has the scale 1. */
void scene_use_group(struct scene *scene, const char *text);

struct pmctl_result *scene_result(struct scene *scene, const char *host, int32_t rank,
				  int32_t ranks);

/* Adds it to the scene's files, and frees it. */
void scene_store(struct scene *scene, struct pmctl_result *result);
void scene_store_bytes(struct scene *scene, const char *bytes, size_t size);

/* Loads the scene's files, and forgets them. */
int scene_load(struct scene *scene, struct pmctl_result **result);

/* Counted all the time. A thread's or a CPU's id is also its CPU; a CMG has 12 of them. */
struct reading counted(uint32_t event, enum pmctl_scope scope, int32_t id, uint64_t count);
struct reading refused(uint32_t event, enum pmctl_scope scope, int32_t id, enum pmctl_status status,
		       note_set notes);
struct reading share_of(struct reading reading, uint64_t view);

/* The section is attested. Its instants count from the start; by default it has no pause. */
void add_readings(struct pmctl_result *result, struct section section, struct reading *readings,
		  uint32_t count);

/* A whole run that lasted so long. */
#define ADD_RUN(result, ns, ...) \
	ADD_SECTION(result, (struct section){ .time_ns = (ns) }, __VA_ARGS__)
#define ADD_SECTION(result, section, ...)                                \
	add_readings(result, section, (struct reading[]){ __VA_ARGS__ }, \
		     ARRAY_SIZE(((struct reading[]){ __VA_ARGS__ })))

/*
 * Joins "VALUE[ STATUS[ COVERAGE]][ (NOTE)]" of the rows that match "NAME/SCOPE[/STAT]" with "; ".
 * The scope "rank" means the totals of ranks in a merge, and "total" then leaves those out.
 */
void assert_rows(const struct pmctl_result *result, const char *pattern, const char *expected);

/* Every field of every row; the caller frees it. */
char *all_rows(const struct pmctl_result *result);
char *saved(const struct pmctl_result *result, unsigned int flags);

#endif
