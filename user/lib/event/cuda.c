// SPDX-License-Identifier: MIT
/* The cuda component: CUPTI's metrics of NVIDIA GPUs, as cuda::NAME. The helper knows them. */
#include "lib/event/cuda.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lib/backend/cupti_helper.h"
#include "lib/backend/gpu.h"

#define PREFIX "cuda::"

extern const struct backend_ops cuda_backend;

/*
 * pmctl's own names for what chips call differently; they take any of CUPTI's suffixes. A chip
 * gets the first metric that it has. In this order, all fit in one pass on GA100, GH100 and GB100.
 */
static const struct portable_metric {
	const char *name;
	const char *metrics[2];
} portable_metrics[] = {
	{ "dram_read", { "dram__bytes_read", "dram__bytes_op_read" } },
	{ "dram_write", { "dram__bytes_write", "dram__bytes_op_write" } },
	{ "pcie_read", { "pcie__read_bytes", "PCI.TriageCompute.pcie__read_bytes" } },
	{ "pcie_write", { "pcie__write_bytes", "PCI.TriageCompute.pcie__write_bytes" } },
	{ "nvlink_rx", { "nvlrx__bytes", "NVLRX.TriageCompute.nvlrx__bytes" } },
	{ "nvlink_tx", { "nvltx__bytes", "NVLTX.TriageCompute.nvltx__bytes" } },
	{ "tensor_active",
	  { "sm__pipe_tensor_cycles_active_realtime", "sm__pipe_tensor_cycles_active" } },
	{ "fp64_active",
	  { "TPC.TriageCompute.sm__pipe_fp64_cycles_active_realtime",
	    "sm__pipe_fp64_cycles_active" } },
};

/* The job's GPUs, by the helper's numbers. */
struct cuda_devices {
	uint32_t count;
	struct {
		char uuid[UUID_MAX];
		char chip[CUPTI_CHIP_MAX];
	} list[GPUS_MAX];
};

static int add_device(const struct cupti_reply *row, void *data)
{
	struct cuda_devices *devices = data;

	if (devices->count == GPUS_MAX)
		return 0;
	snprintf(devices->list[devices->count].uuid, UUID_MAX, "%.*s", (int)UUID_MAX - 1,
		 row->name);
	memcpy(devices->list[devices->count++].chip, row->chip, CUPTI_CHIP_MAX);
	return 0;
}

/* On failure there is no device, and the helper's problem says why. */
static int devices_find(struct cupti_helper *helper, struct cuda_devices *devices)
{
	const struct cupti_request request = { .verb = CUPTI_DEVICES };
	int err;

	devices->count = 0;
	err = cupti_helper_ask(helper, &request, add_device, devices);
	if (err)
		devices->count = 0;
	return err;
}

static int keep_row(const struct cupti_reply *row, void *data)
{
	*(struct cupti_reply *)data = *row;
	return 0;
}

static int metric_find(struct cupti_helper *helper, const char *chip, const char *name,
		       struct cupti_reply *metric)
{
	struct cupti_request request = { .verb = CUPTI_FIND };
	const size_t length = strcspn(name, ".");
	int err = -ENOENT;

	snprintf(request.chip, sizeof(request.chip), "%s", chip);
	for (size_t i = 0; i < ARRAY_SIZE(portable_metrics); i++) {
		const struct portable_metric *portable = &portable_metrics[i];

		if (!word_is(name, length, portable->name))
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(portable->metrics) && err == -ENOENT; j++) {
			snprintf(request.name, sizeof(request.name), "%s%s", portable->metrics[j],
				 name + length);
			err = cupti_helper_ask(helper, &request, keep_row, metric);
		}
		/* The name is a good one, whatever this chip lacks. */
		return err == -ENOENT ? -ENXIO : err;
	}
	snprintf(request.name, sizeof(request.name), "%s", name);
	return cupti_helper_ask(helper, &request, keep_row, metric);
}

static const char *metric_unit(const struct cupti_reply *metric)
{
	return strcmp(metric->unit, "byte") ? "" : "B";
}

static int event_without_cupti(struct catalog *catalog, struct event *event,
			       const struct cupti_helper *helper, int error)
{
	enum note_id cause = NOTE_NO_CUPTI;

	if (helper->died)
		cause = NOTE_HELPER_DIED;
	else if (error == -EACCES)
		cause = NOTE_GPU_DENIED;
	return event_unsupported(catalog->diag, event, cause, "%s", helper->problem);
}

/* A GPU that lacks the metric gets an instance too: it is refused, and the total says so. */
static int add_instances(struct catalog *catalog, const struct cuda_devices *devices,
			 struct cupti_helper *helper, const char *name, struct event *event)
{
	const struct topology *topology;
	int err = topology_get(catalog->host, &topology);

	for (uint32_t i = 0; i < devices->count && !err; i++) {
		struct pmu_instance instance = {
			.kind = INSTANCE_DEVICE,
			.backend = &cuda_backend,
			.encoding = { .pmu = "cuda", .config = { i } },
			.cpus = topology->online,
			/* So that a GPU has one id, whichever component counts it. */
			.id = nvml_index_of(catalog->host, devices->list[i].uuid),
		};
		struct cupti_reply metric;

		if (instance.id < 0)
			instance.id = (int32_t)i;
		if (metric_find(helper, devices->list[i].chip, name, &metric))
			snprintf(metric.name, sizeof(metric.name), "%s", name);
		memcpy(instance.encoding.path, metric.name, sizeof(metric.name));
		memcpy(instance.encoding.uuid, devices->list[i].uuid, UUID_MAX);
		err = event_add_instance(catalog->diag, event, &instance);
	}
	return err;
}

static int cuda_resolve(struct catalog *catalog, const char *name, struct event *event)
{
	struct cupti_helper *helper = cupti_helper_get(catalog->host);
	struct cupti_reply metric = { 0 };
	struct cuda_devices devices;
	int err;

	if (!helper)
		return diag_no_memory(catalog->diag);
	err = devices_find(helper, &devices);
	for (uint32_t i = 0; i < devices.count; i++) {
		err = metric_find(helper, devices.list[i].chip, name, &metric);
		if (!err)
			break;
	}
	if (err == -ENOENT)
		return diag_fail(
			catalog->diag, err,
			"unknown event '" PREFIX
			"%s': a %s cannot sample it; see 'pmctl list events --component cuda'",
			name, devices.list[0].chip);
	if (err == -ENXIO)
		return event_unsupported(catalog->diag, event, NOTE_NO_EVENT,
					 "a %s has no such metric", devices.list[0].chip);
	if (err)
		return event_without_cupti(catalog, event, helper, err);
	if (!metric.additive)
		return event_unsupported(catalog->diag, event, NOTE_NOT_A_COUNT,
					 "only a counter's .sum and .avg add up over time");
	err = event_set_unit(catalog->diag, event, 1, metric_unit(&metric));
	return err ? err : add_instances(catalog, &devices, helper, name, event);
}

static int cuda_from_name(struct catalog *catalog, const struct event_spec *spec,
			  struct event *event)
{
	const struct pmu_instance asleep = { .kind = INSTANCE_DEVICE, .backend = &cuda_backend };
	int err;

	if (strncasecmp(spec->name, PREFIX, strlen(PREFIX)) != 0)
		return -ENOENT;
	event->scope = PMCTL_SCOPE_DEVICE;
	err = event_set_name(catalog->diag, event, spec->name);
	if (err)
		return err;
	if (spec->devices == DEVICES_ASSUMED || catalog->offline_model)
		return event_add_instance(catalog->diag, event, &asleep);
	return cuda_resolve(catalog, spec->name + strlen(PREFIX), event);
}

/* Trying a metric would take the GPU's counters, so a listing does not. */
static int offer_metric(const struct cupti_reply *metric, void *data)
{
	const struct name_visitor *visitor = data;
	char name[sizeof(PREFIX) + CUPTI_NAME_MAX];
	const struct event event = {
		.name = name,
		.unit = metric->additive ? (char *)metric_unit(metric) : "",
		.scope = PMCTL_SCOPE_DEVICE,
		.notes = metric->additive ? 0 : NOTE(NOT_A_COUNT),
	};

	snprintf(name, sizeof(name), PREFIX "%s", metric->name);
	return visitor->visit_event(&event,
				    metric->additive ? PMCTL_STATUS_NOT_COUNTED :
						       PMCTL_STATUS_UNSUPPORTED,
				    metric->text, visitor->data);
}

static int cuda_list(struct catalog *catalog, const struct component *component,
		     const struct name_visitor *visitor)
{
	struct cupti_helper *helper = cupti_helper_get(catalog->host);
	struct cupti_request request = { .verb = CUPTI_LIST };
	struct cuda_devices devices;
	int result;

	(void)component;
	if (!helper)
		return diag_no_memory(catalog->diag);
	/* The listing of components says why. */
	if (!catalog->gpu[0] && devices_find(helper, &devices))
		return 0;
	snprintf(request.chip, sizeof(request.chip), "%s",
		 catalog->gpu[0] ? catalog->gpu : devices.list[0].chip);
	result = cupti_helper_ask(helper, &request, offer_metric, (void *)visitor);
	/* Else it is the visitor's. */
	if (result && helper->problem[0])
		return diag_fail(catalog->diag, result, "%s", helper->problem);
	return result;
}

static int cuda_check(struct catalog *catalog, const struct component *component,
		      char detail[DETAIL_MAX])
{
	struct cupti_helper *helper = cupti_helper_get(catalog->host);
	struct cuda_devices devices;

	(void)component;
	if (catalog->gpu[0]) {
		snprintf(detail, DETAIL_MAX, "only listing the events of a %s", catalog->gpu);
		return 0;
	}
	if (!helper)
		return diag_no_memory(catalog->diag);
	if (devices_find(helper, &devices)) {
		snprintf(detail, DETAIL_MAX, "%.200s; '--gpu GH100' lists a chip's events",
			 helper->problem);
		return 0;
	}
	for (uint32_t i = 0; i < devices.count; i++)
		append_word(detail, DETAIL_MAX, ", ", devices.list[i].chip);
	return 1;
}

const struct component cuda_component = {
	.name = "cuda",
	.description = "The counters of NVIDIA GPUs, through CUPTI",
	.on_request = true,
	.from_name = cuda_from_name,
	.list = cuda_list,
	.check = cuda_check,
};
