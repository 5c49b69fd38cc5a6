/* SPDX-License-Identifier: MIT */
#ifndef PMCTL_OPENMP_SYMBOL_H
#define PMCTL_OPENMP_SYMBOL_H

#include <stdint.h>

/*
 * The function of an ELF file that holds an address, and how far into it that lies. Returns its
 * name, which the caller frees, or NULL.
 */
char *symbol_find(const char *path, uintptr_t address, uintptr_t *offset);

#endif
