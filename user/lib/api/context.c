// SPDX-License-Identifier: MIT
/* The context, and the public calls that only hand one of its parts to the layer below. */
#include "lib/api/context.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/result/result.h"
#include "lib/session/session.h"
#include "lib/topology/topology.h"

int context_open_at(const char *root, struct pmctl **ctx)
{
	const size_t size = strlen(root) + 1;
	struct pmctl *made = calloc(1, sizeof(*made) + size);

	*ctx = made;
	if (!made)
		return -ENOMEM;
	made->host.sysfs.root = memcpy(made->root, root, size);
	catalog_init(&made->catalog, &made->host);
	return 0;
}

int pmctl_open(struct pmctl **ctx)
{
	return context_open_at("", ctx);
}

void pmctl_close(struct pmctl *ctx)
{
	if (!ctx)
		return;
	catalog_release(&ctx->catalog);
	host_stop_drivers(&ctx->host);
	topology_free(ctx->host.topology);
	free(ctx);
}

const char *pmctl_error(const struct pmctl *ctx)
{
	return ctx ? ctx->host.diag.message : "out of memory";
}

int pmctl_set_backend(struct pmctl *ctx, enum pmctl_backend backend)
{
	struct diag *diag = &ctx->host.diag;
	int err;

	if (backend > PMCTL_BACKEND_PERF)
		return diag_fail(diag, -EINVAL, "unknown backend %u", backend);
	ctx->host.backend = backend;
	if (backend != PMCTL_BACKEND_MODULE)
		return 0;
	err = host_module(&ctx->host);
	if (err == -ENOENT)
		return diag_fail(diag, err,
				 "the pmctl module is not loaded: run 'modprobe pmctl' as root, "
				 "or use the perf backend");
	if (err == -EACCES)
		return diag_fail(diag, err, "%s", pmctl_note_text("device-denied"));
	if (err)
		return diag_fail(diag, err, "cannot open /dev/pmctl: %s", strerror(-err));
	return 0;
}

int pmctl_topology_read(struct pmctl *ctx, struct pmctl_topology **topology)
{
	return topology_describe(&ctx->host, topology);
}

int pmctl_topology_watch(struct pmctl *ctx, pmctl_topology_fn visit, void *data)
{
	return topology_watch(&ctx->host, visit, data);
}

int pmctl_parse_cpus(struct pmctl *ctx, const char *expression, int32_t **cpus)
{
	return topology_parse_cpus(&ctx->host, expression, cpus);
}

int pmctl_disable_components(struct pmctl *ctx, const char *names)
{
	return catalog_disable_components(&ctx->catalog, names);
}

int pmctl_select_components(struct pmctl *ctx, const char *names)
{
	return catalog_select_components(&ctx->catalog, names);
}

const char *pmctl_disabled_components(struct pmctl *ctx)
{
	return catalog_disabled_components(&ctx->catalog);
}

int pmctl_set_cpu(struct pmctl *ctx, const char *model)
{
	return catalog_set_cpu(&ctx->catalog, model);
}

int pmctl_set_gpu(struct pmctl *ctx, const char *chip)
{
	return catalog_set_gpu(&ctx->catalog, chip);
}

int pmctl_result_load(struct pmctl *ctx, const char *const paths[], size_t count,
		      struct pmctl_result **result)
{
	return result_load(&ctx->host.diag, paths, count, 0, NULL, result);
}

int pmctl_result_load_with(struct pmctl *ctx, const char *const paths[], size_t count,
			   unsigned int flags, const struct pmctl_peers *peers,
			   struct pmctl_result **result)
{
	return result_load(&ctx->host.diag, paths, count, flags, peers, result);
}

int pmctl_session_new(struct pmctl *ctx, struct pmctl_session **session)
{
	return session_new(&ctx->catalog, session);
}
