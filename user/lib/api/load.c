// SPDX-License-Identifier: MIT
/* The public call that reads stored results in a chosen way. */
#include "lib/api/context.h"
#include "lib/result/result.h"

int pmctl_result_load_with(struct pmctl *ctx, const char *const paths[], size_t count,
			   unsigned int flags, const struct pmctl_peers *peers,
			   struct pmctl_result **result)
{
	return result_load_with(&ctx->host.diag, paths, count, flags, peers, result);
}
