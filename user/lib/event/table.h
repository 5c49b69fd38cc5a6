/* SPDX-License-Identifier: MIT */
/* The events of the built-in tables, events/NAME.tsv. */
#ifndef PMCTL_LIB_EVENT_TABLE_H
#define PMCTL_LIB_EVENT_TABLE_H

#include "lib/event/event.h"

#define TABLE_FILES_MAX 16
#define CORE_KIND_MAX 12

/* docs/cpus.md explains the columns. */
struct table_row {
	const char *name;
	enum pmctl_scope scope;
	const char *unit; /* "", "J" or "8 nJ" */
	const char *pmu;
	const char *encoding;
	const char *traits; /* words */
	const char *aliases; /* words */
	const char *description;
	char kind[CORE_KIND_MAX]; /* "atom" for a row that holds only on the PMU cpu_atom; or "" */
	uint32_t earlier_rows; /* how many come from files that take precedence */
	uint64_t marks; /* a hash of its name and aliases, which lets a search pass most rows */
	/* For an event that a backend offers, whose name is then in pmu. */
	const struct backend_ops *backend;
	const struct backend_event *backend_event;
};

/* The rows of all the files that a model names, in that order, then the generic ones and the backends'. */
struct event_table {
	uint32_t count;
	struct table_row *rows;
	uint32_t file_count;
	char *files[TABLE_FILES_MAX];
};

/* names are a model's files, each as NAME or KIND:NAME. */
int table_load(struct diag *diag, const char *names, struct event_table **table);

/* Adds the rows of events/NAME.tsv to a table, which starts zeroed. */
int table_add_file(struct diag *diag, struct event_table *table, const char *name, size_t length);
void table_free(struct event_table *table);

/*
 * The first row with this name or alias, or NULL. Letter case makes no difference, nor
 * does it whether '_', '.' or ':' joins the parts. spelling, unless NULL, gets the table's.
 */
const struct table_row *table_find(const struct event_table *table, const char *name,
				   char *spelling, size_t size);

/* The row that gives a row's event on one kind of core, or NULL if that kind cannot count it. */
const struct table_row *table_find_for_kind(const struct event_table *table,
					    const struct table_row *row, const char *kind);

/* The first row of a PMU whose encoding is this number, or NULL. */
const struct table_row *table_find_code(const struct event_table *table, const char *pmu,
					uint64_t code);

/* Whether an earlier file has taken the row's name. */
bool table_row_is_hidden(const struct event_table *table, const struct table_row *row);

/* Gives an event the row's scope, unit and notes. */
int event_describe(struct diag *diag, struct event *event, const struct table_row *row);

#endif
