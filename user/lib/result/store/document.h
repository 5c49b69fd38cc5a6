/* SPDX-License-Identifier: MIT */
/* Reads one stored result, plain or gzipped. The path "-" is standard input. */
#ifndef PMCTL_LIB_RESULT_DOCUMENT_H
#define PMCTL_LIB_RESULT_DOCUMENT_H

#include "lib/result/store/decode.h"

/*
 * Adds the file's runs to the decoder's result, or none if it fails. Only a file that is loaded
 * alone keeps its baseline, or may hold rows in place of runs.
 */
int document_load(struct result_decoder *decoder, const char *path, bool alone);

/* The host of its first run, from no more of the file than that takes; empty if there is none. */
int document_peek_host(struct diag *diag, const char *path, char **host);

#endif
