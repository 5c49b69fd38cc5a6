// SPDX-License-Identifier: MIT
/* What the kernel's error numbers mean to someone who wanted a count. */
#include <errno.h>

#include "counter/counter.h"

enum pmctl_status counter_refusal(const struct counter_attr *attr, note_set denied, int error,
				  note_set *notes)
{
	switch (error < 0 ? -error : error) {
	case EACCES:
	case EPERM:
		*notes |= attr->flags & COUNTER_MODULE_DENIED ? NOTE(NOT_IN_GROUP) : denied;
		return PMCTL_STATUS_DENIED;
	case EBUSY:
	case ENOSPC:
		*notes |= NOTE(NO_SLOT);
		return PMCTL_STATUS_BUSY;
	case EMFILE:
	case ENFILE:
	case ENOMEM:
	case EDQUOT:
	case E2BIG:
		*notes |= NOTE(LIMIT);
		return PMCTL_STATUS_NOT_COUNTED;
	case ENODEV:
		if (attr->cpu < 0)
			break;
		*notes |= NOTE(OFFLINE);
		return PMCTL_STATUS_NOT_COUNTED;
	case EIO:
		*notes |= NOTE(READ_FAILED);
		return PMCTL_STATUS_NOT_COUNTED;
	default:
		break;
	}
	*notes |= NOTE(NO_EVENT);
	return PMCTL_STATUS_UNSUPPORTED;
}
