// SPDX-License-Identifier: MIT
/* Released files depend on every line here: add members, but never change or remove one. */
#include "lib/result/store/schema.h"

const struct schema_field run_fields[] = {
	REQUIRED("host", FIELD_TEXT, run, host),
	REQUIRED("job", FIELD_TEXT, run, job),
	REQUIRED("rank", FIELD_ID, run, rank),
	REQUIRED("ranks", FIELD_ID, run, ranks),
	REQUIRED("run_id", FIELD_TEXT, run, id),
	REQUIRED("backend", FIELD_TEXT, run, backend),
	REQUIRED("cpus", FIELD_TEXT, run, cpus),
	OPTIONAL("disabled_components", FIELD_TEXT, run, disabled),
	OPTIONAL("repeat", FIELD_INDEX, run, repeat),
	OPTIONAL("file", FIELD_TEXT, run, file),
	OPTIONAL("skipped_files", FIELD_INDEX, run, skipped_files),
	OPTIONAL("launch", FIELD_TEXT, run, launch),
	OPTIONAL("batch", FIELD_TEXT, run, batch),
	OPTIONAL("uid", FIELD_TEXT, run, user),
	OPTIONAL("start_s", FIELD_REAL, run, start_s),
	{ 0 },
};

/* A run's too, but known only once a timeline's intervals have been written. */
const struct schema_field end_fields[] = {
	OPTIONAL("elapsed_ns", FIELD_COUNT, run, elapsed_ns),
	OPTIONAL("exit_status", FIELD_ID, run, exit_status),
	OPTIONAL("signal", FIELD_INDEX, run, signal),
	OPTIONAL("unfinished", FIELD_FLAG, run, unfinished),
	{ 0 },
};

const struct schema_field machine_fields[] = {
	REQUIRED("cpu_model", FIELD_TEXT, machine, cpu_model),
	OPTIONAL("reserved_cpus", FIELD_TEXT, machine, reserved),
	OPTIONAL("a64fx", FIELD_FLAG, machine, a64fx),
	OPTIONAL("sockets", FIELD_REAL, machine, sockets),
	OPTIONAL("nodes", FIELD_REAL, machine, nodes),
	OPTIONAL("clock_hz", FIELD_REAL, machine, clock_hz),
	OPTIONAL("sve_bits", FIELD_REAL, machine, sve_bits),
	OPTIONAL("usual_clock_hz", FIELD_REAL, machine, usual_hz),
	OPTIONAL("flops_per_cycle", FIELD_REAL, machine, flops_per_cycle),
	OPTIONAL("cmg_bandwidth", FIELD_REAL, machine, cmg_bandwidth),
	{ 0 },
};

const struct schema_field cpu_fields[] = {
	REQUIRED("cpu", FIELD_ID, topology_cpu, domain[PMCTL_SCOPE_CPU]),
	OPTIONAL("core", FIELD_ID, topology_cpu, domain[PMCTL_SCOPE_CORE]),
	OPTIONAL("cmg", FIELD_ID, topology_cpu, domain[PMCTL_SCOPE_CMG]),
	OPTIONAL("l3", FIELD_ID, topology_cpu, domain[PMCTL_SCOPE_L3]),
	OPTIONAL("die", FIELD_ID, topology_cpu, domain[PMCTL_SCOPE_DIE]),
	OPTIONAL("package", FIELD_ID, topology_cpu, domain[PMCTL_SCOPE_PACKAGE]),
	OPTIONAL("system", FIELD_ID, topology_cpu, domain[PMCTL_SCOPE_SYSTEM]),
	OPTIONAL("node", FIELD_ID, topology_cpu, node),
	{ 0 },
};

const struct schema_field group_fields[] = {
	REQUIRED("name", FIELD_TEXT, stored_group, name),
	OPTIONAL("summary", FIELD_TEXT, stored_group, summary),
	{ 0 },
};

const struct schema_field event_fields[] = {
	REQUIRED("label", FIELD_TEXT, stored_event, label),
	REQUIRED("name", FIELD_TEXT, stored_event, name),
	REQUIRED("unit", FIELD_TEXT, stored_event, unit),
	REQUIRED("scale", FIELD_REAL, stored_event, scale),
	REQUIRED("scope", FIELD_SCOPE, stored_event, scope),
	REQUIRED("mode", FIELD_MODE, stored_event, mode),
	REQUIRED("supported", FIELD_FLAG, stored_event, supported),
	OPTIONAL("note", FIELD_NOTES, stored_event, notes),
	OPTIONAL("detail", FIELD_TEXT, stored_event, detail),
	{ 0 },
};

const struct schema_field metric_fields[] = {
	REQUIRED("name", FIELD_TEXT, group_metric, name),
	REQUIRED("unit", FIELD_TEXT, group_metric, unit),
	REQUIRED("formula", FIELD_TEXT, group_metric, formula),
	OPTIONAL("error", FIELD_TEXT, group_metric, error),
	{ 0 },
};

const struct schema_field section_fields[] = {
	REQUIRED("region", FIELD_TEXT, section, region),
	REQUIRED("group", FIELD_INDEX, section, group),
	OPTIONAL("end_ns", FIELD_COUNT, section, end_ns),
	REQUIRED("time_ns", FIELD_COUNT, section, time_ns),
	OPTIONAL("span_ns", FIELD_COUNT, section, span_ns),
	OPTIONAL("earned_ns", FIELD_COUNT, section, earned_ns),
	OPTIONAL("table_id", FIELD_COUNT, section, table_id),
	OPTIONAL("first_ns", FIELD_COUNT, section, first_ns),
	OPTIONAL("last_ns", FIELD_COUNT, section, last_ns),
	OPTIONAL("calls", FIELD_COUNT, section, calls),
	OPTIONAL("threads", FIELD_INDEX, section, threads),
	REQUIRED("status", FIELD_STATUS, section, status),
	OPTIONAL("note", FIELD_NOTES, section, notes),
	{ 0 },
};

const struct schema_field reading_fields[] = {
	REQUIRED("event", FIELD_INDEX, reading, event),
	REQUIRED("scope", FIELD_SCOPE, reading, scope),
	OPTIONAL("id", FIELD_ID, reading, id),
	OPTIONAL("cpu", FIELD_ID, reading, cpu),
	OPTIONAL("part", FIELD_ID, reading, part),
	OPTIONAL("uuid", FIELD_TEXT, reading, uuid),
	REQUIRED("status", FIELD_STATUS, reading, status),
	OPTIONAL("note", FIELD_NOTES, reading, notes),
	REQUIRED("count", FIELD_COUNT, reading, count.value),
	OPTIONAL("enabled_ns", FIELD_COUNT, reading, count.enabled),
	OPTIONAL("running_ns", FIELD_COUNT, reading, count.running),
	OPTIONAL("time_ns", FIELD_COUNT, reading, time_ns),
	OPTIONAL("share", FIELD_FLAG, reading, share),
	OPTIONAL("view_count", FIELD_COUNT, reading, view.value),
	OPTIONAL("view_enabled_ns", FIELD_COUNT, reading, view.enabled),
	OPTIONAL("view_running_ns", FIELD_COUNT, reading, view.running),
	{ 0 },
};

const char *field_choice(enum field_type type, uint32_t choice)
{
	if (type == FIELD_SCOPE)
		return choice < PMCTL_SCOPE_TOTAL ? pmctl_scope_name(choice) : NULL;
	return type == FIELD_STATUS ? pmctl_status_name(choice) : event_mode_name(choice);
}
