/* SPDX-License-Identifier: MIT */
/* A site is a parallel construct in the program's code, known by an address. */
#ifndef PMCTL_OPENMP_SITE_H
#define PMCTL_OPENMP_SITE_H

#include <stdbool.h>
#include <stddef.h>

#define SITE_NAME_MAX 256

/* It never changes once site_add() has it, and is never freed. */
struct site {
	const void *address;
	const struct site *next;
	char name[SITE_NAME_MAX]; /* of its marker region */

	/* For libgomp only: its function that starts the team, and NULL or its barrier. */
	void (*start)(void);
	bool (*finish_tasks)(void);
};

const struct site *site_find(const void *address);

/*
 * Takes a site with its address set, and names it. function is the construct's body and call is
 * the return address of the call that starts it; either may be NULL. Returns the site to use from
 * now on, or NULL for lack of memory.
 */
const struct site *site_add(struct site *site, const void *function, const void *call);

/*
 * Keeps the file that holds an address loaded for good, so that no other code can take the
 * address over. Returns its handle for dlsym(), or NULL.
 */
void *site_pin_file(const void *address);

/* Set while gomp.c starts a team. LLVM's runtime, in libgomp's place, reports that one again. */
extern __thread bool site_taken_by_gomp;

#endif
