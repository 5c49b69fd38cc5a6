// SPDX-License-Identifier: MIT
#include "lib/group/search.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/heap.h"
#include "lib/base/data.h"
#include "lib/base/suggest.h"
#include "lib/base/tsv.h"

#define SUFFIX ".txt"

struct group_search {
	const struct cpu_model *model;
	const char *wanted; /* the one name to look for, or NULL for all */
	struct group_files *found;
	char directory[PATH_MAX];
	bool built_in;
	uint32_t rank;
};

/* The length of a file's name without SUFFIX, or all of it. */
static size_t stem_length(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot && dot > name && word_is(dot, strlen(dot), SUFFIX) ? (size_t)(dot - name) :
									strlen(name);
}

bool group_name_is_path(const char *name)
{
	return strchr(name, '/') || name[stem_length(name)];
}

static struct group_file *add_file(struct group_files *found, const char *origin)
{
	const char *slash = strrchr(origin, '/');
	const char *name = slash ? slash + 1 : origin;
	struct group_file *file = array_grow(found->files, found->count, sizeof(*file));

	if (!file)
		return NULL;
	found->files = file;
	file += found->count++;
	*file = (struct group_file){
		.name = strndup(name, stem_length(name)),
		.origin = strdup(origin),
	};
	return file->name && file->origin ? file : NULL;
}

static int add_directory_entry(const char *name, void *data)
{
	struct group_search *search = data;
	char origin[sizeof(BUILT_IN) + PATH_MAX + NAME_MAX + 1];
	struct group_file *file;

	if (name[0] == '.' || !name[stem_length(name)] ||
	    (search->wanted && !word_is(name, stem_length(name), search->wanted)))
		return 0;
	snprintf(origin, sizeof(origin), "%s%s/%s", search->built_in ? BUILT_IN : "",
		 search->directory, name);
	file = add_file(search->found, origin);
	if (!file)
		return -ENOMEM;
	file->built_in = search->built_in;
	file->rank = search->rank;
	return 0;
}

/* A directory that is missing or closed to this user holds no groups. */
static int search_directory(struct group_search *search)
{
	DIR *directory = opendir(search->directory);
	int err = 0;

	if (!directory)
		return 0;
	search->rank++;
	for (struct dirent *entry = readdir(directory); entry && !err; entry = readdir(directory))
		err = add_directory_entry(entry->d_name, search);
	closedir(directory);
	return err;
}

/* The tree at base and suffix: its directories for this CPU, then its top. */
static int search_tree(struct group_search *search, const char *base, size_t length,
		       const char *suffix)
{
	const char *const below[] = { search->model->name, search->model->likwid_name, "" };
	int err = 0;

	while (length > 1 && base[length - 1] == '/')
		length--;
	for (size_t i = 0; length && !err && i < ARRAY_SIZE(below); i++) {
		if ((below[i][0] || i == ARRAY_SIZE(below) - 1) && length < PATH_MAX &&
		    snprintf(search->directory, PATH_MAX, "%.*s%s%s%s", (int)length, base, suffix,
			     below[i][0] ? "/" : "", below[i]) < PATH_MAX)
			err = search_directory(search);
	}
	return err;
}

static int search_user_trees(struct group_search *search)
{
	static const struct {
		const char *variable;
		const char *suffix;
	} homes[] = {
		{ "XDG_CONFIG_HOME", "/pmctl/groups" },
		{ "HOME", "/.config/pmctl/groups" },
		{ "HOME", "/.likwid/groups" },
	};
	const char *path = secure_getenv("PMCTL_GROUP_PATH");
	int err = 0;

	while (!err && path && path[0]) {
		const size_t length = strcspn(path, ":");

		err = search_tree(search, path, length, "");
		path += length + (path[length] == ':');
	}
	for (size_t i = 0; !err && i < ARRAY_SIZE(homes); i++) {
		path = secure_getenv(homes[i].variable);
		if (path)
			err = search_tree(search, path, strlen(path), homes[i].suffix);
	}
	return err;
}

static int search_built_in(struct group_search *search)
{
	char names[DETAIL_MAX];
	size_t length;

	search->built_in = true;
	snprintf(names, sizeof(names), "%s generic", search->model->groups);
	for_each_word(name, length, names) {
		int err;

		search->rank++;
		snprintf(search->directory, PATH_MAX, "groups/%.*s", (int)length, name);
		err = data_list(search->directory, add_directory_entry, search);
		if (err || (search->wanted && search->found->count))
			return err;
	}
	return 0;
}

static int compare_files(const void *a, const void *b)
{
	const struct group_file *left = a;
	const struct group_file *right = b;
	const int order = nocase_compare(left->name, right->name);

	if (order)
		return order;
	if (left->rank != right->rank)
		return left->rank < right->rank ? -1 : 1;
	return strcmp(left->origin, right->origin);
}

/* mem.txt and MEM.txt in one directory both stay, and each answers to its own spelling. */
static void drop_shadowed(struct group_files *found)
{
	uint32_t kept = 1;

	qsort(found->files, found->count, sizeof(*found->files), compare_files);
	for (uint32_t i = 1; i < found->count; i++) {
		const struct group_file *last = &found->files[kept - 1];
		struct group_file *file = &found->files[i];

		if (!nocase_equal(last->name, file->name) || last->rank == file->rank) {
			found->files[kept++] = *file;
		} else {
			free(file->name);
			free(file->origin);
		}
	}
	found->count = kept;
}

int group_files_search(struct catalog *catalog, const char *name, struct group_files *found)
{
	struct group_search search = { .wanted = name, .found = found };
	int err = catalog_load_model(catalog);

	*found = (struct group_files){ 0 };
	if (err)
		return err;
	search.model = catalog->model;
	err = search_user_trees(&search);
	if (!err)
		err = search_built_in(&search);
	if (err)
		return diag_fail(catalog->diag, err, "cannot list the groups: %s", strerror(-err));
	if (found->count)
		drop_shadowed(found);
	return 0;
}

int group_files_at(struct diag *diag, const char *path, struct group_files *found)
{
	*found = (struct group_files){ 0 };
	return add_file(found, path) ? 0 : diag_no_memory(diag);
}

void group_files_release(struct group_files *found)
{
	for (uint32_t i = 0; i < found->count; i++) {
		free(found->files[i].name);
		free(found->files[i].origin);
	}
	free(found->files);
}

const struct group_file *group_files_find(const struct group_files *found, const char *name)
{
	const struct group_file *match = NULL;

	for (uint32_t i = 0; i < found->count; i++) {
		const struct group_file *file = &found->files[i];

		if (strcmp(file->name, name) == 0)
			return file;
		if (!match && word_is(name, strlen(name), file->name))
			match = file;
	}
	return match;
}

/* Copies what absent-groups.tsv says about a group that this model lacks, if it says anything. */
static void explain_absence(struct diag *diag, const struct cpu_model *model, const char *name,
			    char *text, size_t size)
{
	enum {
		MODELS,
		GROUPS,
		REASON,
		FIELD_COUNT
	};
	char *fields[FIELD_COUNT];
	struct tsv tsv;

	if (tsv_open(diag, "absent-groups.tsv", &tsv))
		return;
	while (tsv_next(diag, &tsv, fields, FIELD_COUNT) > 0) {
		if (word_in_list(model->name, strlen(model->name), fields[MODELS]) &&
		    word_in_list(name, strlen(name), fields[GROUPS])) {
			snprintf(text, size, ": %s.", fields[REASON]);
			break;
		}
	}
	free(tsv.text);
}

int group_files_fail_unknown(struct catalog *catalog, const struct group_files *found,
			     const char *name)
{
	struct suggestion suggestion;
	char hint[DETAIL_MAX] = "";
	char names[512] = " none";
	size_t length = 0;
	const int err = catalog_load_model(catalog);

	if (err)
		return err;
	suggestion_start(&suggestion, name, strlen(name));
	for (uint32_t i = 0; i < found->count; i++) {
		suggestion_offer_quantity(&suggestion, found->files[i].name);
		if (length < sizeof(names))
			length += (size_t)snprintf(names + length, sizeof(names) - length, " %s",
						   found->files[i].name);
	}
	if (strchr(name, ','))
		snprintf(hint, sizeof(hint), "; give each group by itself, or join them as A+B.");
	else if (suggestion.best[0])
		snprintf(hint, sizeof(hint), "; did you mean %s?", suggestion.best);
	explain_absence(catalog->diag, catalog->model, name, hint, sizeof(hint));
	return diag_fail(catalog->diag, -ENOENT,
			 "unknown group '%.128s'%s Groups for this CPU (%s):%s%s. "
			 "PMCTL_GROUP_PATH names directories with more, such as LIKWID's",
			 name, hint[0] ? hint : ".", catalog->model->name, names,
			 length < sizeof(names) ? "" : "...");
}
