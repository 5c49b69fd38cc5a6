// SPDX-License-Identifier: MIT
/*
 * The table of sites, and their names. It takes no lock: the program may fork at any time, or
 * start a team while it holds the loader's lock.
 */
#include "openmp/site.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "openmp/symbol.h"

#define BUCKETS 509

/* Leaves room for what tells two sites of one name apart. */
#define FUNCTION_NAME_MAX 160

__thread bool site_taken_by_gomp;

static const struct site *buckets[BUCKETS];

static const struct site **bucket_of(const void *address)
{
	return &buckets[(uintptr_t)address % BUCKETS];
}

const struct site *site_find(const void *address)
{
	const struct site *site = __atomic_load_n(bucket_of(address), __ATOMIC_ACQUIRE);

	while (site && site->address != address)
		site = site->next;
	return site;
}

static bool name_is_taken(const struct site *wanted)
{
	for (size_t i = 0; i < BUCKETS; i++) {
		const struct site *site = __atomic_load_n(&buckets[i], __ATOMIC_ACQUIRE);

		for (; site; site = site->next)
			if (site->address != wanted->address && !strcmp(site->name, wanted->name))
				return true;
	}
	return false;
}

static const struct link_map *file_of(const void *address)
{
	void *file;
	Dl_info info;

	return dladdr1(address, &info, &file, RTLD_DL_LINKMAP) ? file : NULL;
}

/* The loader gives the program itself no name. */
static const char *file_path(const struct link_map *file)
{
	return file->l_name[0] ? file->l_name : "/proc/self/exe";
}

void *site_pin_file(const void *address)
{
	const struct link_map *file = file_of(address);

	if (!file)
		return NULL;
	return dlopen(file->l_name[0] ? file->l_name : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

/* "FUNCTION" for its first byte, else "FUNCTION+0xOFFSET". */
static bool name_by_function(const void *address, char name[SITE_NAME_MAX])
{
	char *(*const demangle)(const char *, char *, size_t *, int *) = dlsym(RTLD_DEFAULT,
									       "__cxa_demangle");
	const struct link_map *file = file_of(address);
	char *symbol, *readable = NULL;
	uintptr_t offset;
	int length;

	if (!file)
		return false;
	symbol = symbol_find(file_path(file), (uintptr_t)address - file->l_addr, &offset);
	if (!symbol)
		return false;
	if (demangle && !strncmp(symbol, "_Z", 2))
		readable = demangle(symbol, NULL, NULL, NULL);
	length = sprintf(name, "%.*s", FUNCTION_NAME_MAX, readable ? readable : symbol);
	if (offset)
		sprintf(name + length, "+%#zx", offset);
	free(readable);
	free(symbol);
	return true;
}

/* "FILE+0xADDRESS", as addr2line takes them. */
static void name_by_file(const void *address, char *name, size_t size)
{
	const struct link_map *file = file_of(address);
	char *path = file ? realpath(file_path(file), NULL) : NULL;

	if (path)
		snprintf(name, size, "%.48s+%#zx", basename(path),
			 (uintptr_t)address - file->l_addr);
	else
		snprintf(name, size, "%p", address);
	free(path);
}

static void site_name(struct site *site, const void *function, const void *call)
{
	/* A return address may already belong to the next line, or the next function. */
	const char *caller = call ? (const char *)call - 1 : NULL;
	const void *place = function ? function : caller;
	size_t length;

	if (!name_by_function(function, site->name) && !name_by_function(caller, site->name)) {
		name_by_file(place, site->name, SITE_NAME_MAX);
		return;
	}
	/* Static functions of two source files may have one name. */
	if (name_is_taken(site)) {
		length = strlen(site->name);
		site->name[length++] = ' ';
		name_by_file(place, site->name + length, SITE_NAME_MAX - length);
	}
}

/* Two threads may add one address at once. Both sites then have the same name, and both work. */
const struct site *site_add(struct site *site, const void *function, const void *call)
{
	const struct site **bucket = bucket_of(site->address);
	struct site *kept;

	site_name(site, function, call);
	kept = malloc(sizeof(*kept));
	if (!kept)
		return NULL;
	*kept = *site;
	kept->next = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
	while (!__atomic_compare_exchange_n(bucket, &kept->next, kept, true, __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE))
		continue;
	return kept;
}
