// SPDX-License-Identifier: MIT
/*
 * gcc's libgomp has no interface for tools. These functions are preloaded in front of those that
 * start a team, and hand libgomp a body that runs the program's own between two markers.
 */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pmctl/marker.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "openmp/site.h"

#define EXIT_NO_SYMBOL 127 /* as the loader's */

typedef void (*body_fn)(void *data);

/* What the threads of one team share, on the stack of the one that starts it. */
struct team {
	void *reductions; /* libgomp expects these at the start of a body's data */
	body_fn body;
	void *data;
	const struct site *site;
	struct site spare; /* serves if there is no memory to keep one */
};

/* Where the loader would have bound the file's call. A plug-in may have a runtime to itself. */
static void *runtime_symbol(void *file, const char *name)
{
	void *symbol = dlsym(RTLD_NEXT, name);

	return symbol || !file ? symbol : dlsym(file, name);
}

/* For dl_iterate_phdr(): does the file call GOMP_task() or its like? The runtime defines them. */
static int file_makes_tasks(struct dl_phdr_info *file, size_t size, void *runtime)
{
	const Elf64_Dyn *entry = NULL;
	uintptr_t names = 0, length = 0;

	(void)size;
	if (file->dlpi_addr == (uintptr_t)runtime)
		return false;
	for (size_t i = 0; i < file->dlpi_phnum; i++)
		if (file->dlpi_phdr[i].p_type == PT_DYNAMIC)
			entry = (const void *)(file->dlpi_addr + file->dlpi_phdr[i].p_vaddr);
	for (; entry && entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag == DT_STRTAB)
			names = entry->d_un.d_ptr;
		else if (entry->d_tag == DT_STRSZ)
			length = entry->d_un.d_val;
	}
	if (!names)
		return false;
	/* The loader has relocated the entry, unless it is read-only. */
	if (names < file->dlpi_addr)
		names += file->dlpi_addr;
	return memmem((const void *)names, length, "GOMP_task", strlen("GOMP_task")) != NULL;
}

static __attribute__((noinline, cold)) const struct site *site_first_seen(struct team *team,
									  const char *start,
									  const void *call)
{
	const int error = errno;
	void *file = site_pin_file(team->body);
	struct site *site = &team->spare;
	const struct site *kept;
	Dl_info runtime;

	*site = (struct site){ .address = team->body, .start = runtime_symbol(file, start) };
	if (!site->start) {
		fprintf(stderr, "pmctl: the program calls %s, but has no OpenMP runtime\n", start);
		_exit(EXIT_NO_SYMBOL);
	}
	/* This barrier also serves a team that was cancelled. */
	if (dladdr(site->start, &runtime) && dl_iterate_phdr(file_makes_tasks, runtime.dli_fbase))
		site->finish_tasks = runtime_symbol(file, "GOMP_barrier_cancel");
	/* Without data on its stack the caller may have jumped here, and left no trace. */
	kept = site_add(site, team->body, team->data ? call : NULL);
	/* A look-up that failed is not the program's error. */
	dlerror();
	errno = error;
	return kept ? kept : site;
}

/* Returns the runtime's function of that name. */
static inline __attribute__((always_inline)) void *team_prepare(struct team *team, body_fn body,
								void *data, const char *start)
{
	team->body = body;
	team->data = data;
	team->site = site_find(body);
	if (!team->site)
		team->site = site_first_seen(team, start, __builtin_return_address(0));
	site_taken_by_gomp = true;
	return team->site->start;
}

static void team_run(void *argument)
{
	const struct team *team = argument;
	const struct site *site = team->site;

	site_taken_by_gomp = false;
	pmctl_region_begin(site->name);
	team->body(team->data);
	/* Tasks that are left would run in the team's own last barrier, after the region's end. */
	if (site->finish_tasks)
		site->finish_tasks();
	pmctl_region_end(site->name);
}

unsigned int GOMP_parallel_reductions(body_fn body, void *data, unsigned int threads,
				      unsigned int flags);

unsigned int GOMP_parallel_reductions(body_fn body, void *data, unsigned int threads,
				      unsigned int flags)
{
	struct team team;
	typeof(GOMP_parallel_reductions) *start = team_prepare(&team, body, data, __func__);

	team.reductions = *(void **)data;
	return start(team_run, &team, threads, flags);
}

/* The others differ only in the parameters that they pass on. */
#define LIST(...) __VA_ARGS__
#define WRAP(name, parameters, arguments)                                        \
	void name(body_fn body, void *data, LIST parameters);                    \
	void name(body_fn body, void *data, LIST parameters)                     \
	{                                                                        \
		struct team team;                                                \
		typeof(name) *start = team_prepare(&team, body, data, __func__); \
		start(team_run, &team, LIST arguments);                          \
	}

#define WRAP_LOOP(name)                                                        \
	WRAP(name,                                                             \
	     (unsigned int threads, long from, long to, long step, long chunk, \
	      unsigned int flags),                                             \
	     (threads, from, to, step, chunk, flags))

#define WRAP_RUNTIME_LOOP(name)                                                               \
	WRAP(name, (unsigned int threads, long from, long to, long step, unsigned int flags), \
	     (threads, from, to, step, flags))

#define WRAP_SECTIONS(name)                                                        \
	WRAP(name, (unsigned int threads, unsigned int count, unsigned int flags), \
	     (threads, count, flags))

WRAP(GOMP_parallel, (unsigned int threads, unsigned int flags), (threads, flags))
WRAP_SECTIONS(GOMP_parallel_sections)
WRAP_LOOP(GOMP_parallel_loop_static)
WRAP_LOOP(GOMP_parallel_loop_dynamic)
WRAP_LOOP(GOMP_parallel_loop_guided)
WRAP_LOOP(GOMP_parallel_loop_nonmonotonic_dynamic)
WRAP_LOOP(GOMP_parallel_loop_nonmonotonic_guided)
WRAP_RUNTIME_LOOP(GOMP_parallel_loop_runtime)
WRAP_RUNTIME_LOOP(GOMP_parallel_loop_nonmonotonic_runtime)
WRAP_RUNTIME_LOOP(GOMP_parallel_loop_maybe_nonmonotonic_runtime)
