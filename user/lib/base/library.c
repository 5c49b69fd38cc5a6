// SPDX-License-Identifier: MIT
#include "lib/base/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#ifdef PMCTL_STATIC

bool library_load(const char *file, const struct library_symbol *symbols, size_t count,
		  char problem[LIBRARY_PROBLEM_MAX])
{
	(void)symbols;
	(void)count;
	snprintf(problem, LIBRARY_PROBLEM_MAX, "%s is left out of this static build", file);
	return false;
}

#else

bool library_load(const char *file, const struct library_symbol *symbols, size_t count,
		  char problem[LIBRARY_PROBLEM_MAX])
{
	void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);

	if (!library) {
		snprintf(problem, LIBRARY_PROBLEM_MAX, "%s", dlerror());
		return false;
	}
	for (size_t i = 0; i < count; i++) {
		void *address = dlsym(library, symbols[i].name);

		if (!address) {
			snprintf(problem, LIBRARY_PROBLEM_MAX, "%s is too old: it lacks %s", file,
				 symbols[i].name);
			dlclose(library);
			return false;
		}
		memcpy(symbols[i].function, &address, sizeof(address));
	}
	return true;
}

#endif
