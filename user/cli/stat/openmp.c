// SPDX-License-Identifier: MIT
#include "cli/stat/openmp.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/memory.h"

#define LIBRARY_NAME "libpmctl-openmp.so"

#ifdef PMCTL_STATIC

int openmp_variables(const char *program, char ***variables)
{
	(void)program;
	(void)variables;
	return cli_fail("--marker=openmp needs " LIBRARY_NAME ", which a static build leaves out");
}

#else

/* Opens the file that execvp() would run. */
static int open_program(const char *name)
{
	const char *directory = getenv("PATH");
	char path[PATH_MAX];

	if (strchr(name, '/'))
		return open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	while (directory) {
		const int length = (int)strcspn(directory, ":");

		snprintf(path, sizeof(path), "%.*s%s%s", length, directory, length ? "/" : "",
			 name);
		if (!access(path, X_OK))
			return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		directory = directory[length] ? directory + length + 1 : NULL;
	}
	return -1;
}

/* Whether it is an ELF file that names no loader. */
static bool file_is_static(int fd)
{
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
		return false;
	for (size_t i = 0; i < header.e_phnum; i++) {
		const off_t offset = (off_t)(header.e_phoff + i * sizeof(segment));

		if (pread(fd, &segment, sizeof(segment), offset) != sizeof(segment) ||
		    segment.p_type == PT_INTERP)
			return false;
	}
	return true;
}

static void warn_if_static(const char *program)
{
	const int fd = open_program(program);

	if (fd < 0)
		return;
	if (file_is_static(fd))
		cli_warn(
			"%s is linked statically, so its OpenMP regions cannot be seen; link it dynamically, or give it markers",
			program);
	close(fd);
}

/* A variable that lists paths, with one more at its end. */
static char *variable_with(const char *name, const char *path)
{
	const char *old = getenv(name);

	if (old && old[0])
		return must_print("%s=%s:%s", name, old, path);
	return must_print("%s=%s", name, path);
}

int openmp_variables(const char *program, char ***variables)
{
	static char *list[3];
	char path[PATH_MAX], found[PATH_MAX];
	Dl_info libpmctl;

	*variables = list;
	if (list[0])
		return 0;
	if (!dladdr(pmctl_version(), &libpmctl) || !realpath(libpmctl.dli_fname, found))
		return cli_fail("cannot tell where libpmctl is installed");
	snprintf(path, sizeof(path), "%.*spmctl/" LIBRARY_NAME, (int)(basename(found) - found),
		 found);
	if (access(path, R_OK))
		return cli_fail("--marker=openmp needs %s: %s", path, strerror(errno));
	if (strchr(path, ':'))
		return cli_fail("the loader cannot preload %s, whose path holds a colon", path);
	warn_if_static(program);

	if (!strchr(path, ' ')) {
		list[0] = variable_with("LD_PRELOAD", path);
		return 0;
	}
	/* A blank ends a path in LD_PRELOAD, but not in the search path. */
	*strrchr(path, '/') = '\0';
	list[0] = variable_with("LD_PRELOAD", LIBRARY_NAME);
	list[1] = variable_with("LD_LIBRARY_PATH", path);
	return 0;
}

#endif
