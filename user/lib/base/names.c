// SPDX-License-Identifier: MIT
/* The fixed spellings of scopes and statuses, and the version. */
#include <pmctl/pmctl.h>

#include "common/base.h"

const char *pmctl_scope_name(enum pmctl_scope scope)
{
	static const char *const names[] = {
		"thread", "cpu", "core", "cmg", "l3", "die", "package", "system", "device", "total",
	};

	return scope < ARRAY_SIZE(names) ? names[scope] : NULL;
}

const char *pmctl_status_name(enum pmctl_status status)
{
	static const char *const names[] = {
		"ok",	       "scaled", "estimated", "partial",     "undefined",
		"not-counted", "busy",	 "denied",    "unsupported",
	};

	return status < ARRAY_SIZE(names) ? names[status] : NULL;
}

const char *pmctl_version(void)
{
	return PMCTL_VERSION;
}
