/* SPDX-License-Identifier: MIT */
/* Reads many files into one result, and says which cannot be used or do not belong together. */
#ifndef PMCTL_LIB_RESULT_FILES_H
#define PMCTL_LIB_RESULT_FILES_H

#include "lib/result/store/refusal.h"
#include "lib/result/store/paths.h"

/* A positive answer of files_merge(): they lie in a directory that holds several launches. */
#define SEVERAL_LAUNCHES 1

/*
 * Gives the runs of the files, not yet arranged. A file that was found in a directory and cannot be
 * used is added to skipped; one that the user named is an error.
 */
int files_read(const struct result_paths *files, struct skipped_files *skipped,
	       struct pmctl_result **result);

/* Gives the merge of the files, which must be of one launch. */
int files_merge(const struct result_paths *files, struct pmctl_result **result);

/* Gives one file as it is, but for what was skipped beside it, which may be NULL. */
int file_load(struct diag *diag, const char *path, bool found, const struct skipped_files *skipped,
	      struct pmctl_result **result);

#endif
