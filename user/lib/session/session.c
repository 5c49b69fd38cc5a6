// SPDX-License-Identifier: MIT
/* A session: the choice of what to measure, and the results. Others do the counting. */
#include "lib/session/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/backend/attachment.h"
#include "lib/base/notes.h"
#include "lib/plan/slots.h"
#include "lib/session/command.h"
#include "lib/session/job.h"
#include "lib/session/probe.h"
#include "lib/session/regions/regions.h"
#include "lib/session/whole_run.h"

/* How soon the end of attached processes is noticed. */
#define ATTACHED_POLL_NS (20 * NSEC_PER_MSEC)

enum session_state {
	SESSION_NEW,
	SESSION_RUNNING,
	SESSION_FAILED,
};

struct pmctl_session {
	struct catalog *catalog;
	struct diag *diag;
	enum session_state state;
	struct session_setup setup;
	bool has_cpus;
	struct attachment attachment;
	struct job job;
	char **command;
	char backend_names[96];

	/* A running session has one of these. */
	struct regions *regions;
	struct whole_run *whole_run;
};

int session_new(struct catalog *catalog, struct pmctl_session **session)
{
	struct pmctl_session *made = calloc(1, sizeof(*made));

	*session = made;
	if (!made)
		return diag_no_memory(catalog->diag);
	made->catalog = catalog;
	made->diag = catalog->diag;
	made->setup.host = catalog->host;
	job_detect(&made->job, NULL);
	return 0;
}

static void free_command(char **command)
{
	for (char **argument = command; argument && *argument; argument++)
		free(*argument);
	free(command);
}

void pmctl_session_free(struct pmctl_session *session)
{
	if (!session)
		return;
	regions_free(session->regions);
	whole_run_free(session->whole_run);
	for (uint32_t i = 0; i < session->setup.group_count; i++) {
		plan_release(&session->setup.plans[i]);
		group_free(session->setup.groups[i]);
	}
	attachment_release(&session->attachment);
	free_command(session->command);
	free(session);
}

static int require_new(struct pmctl_session *session)
{
	if (session->state == SESSION_NEW)
		return 0;
	return diag_fail(session->diag, -EBUSY, "the session has been started already");
}

static int require_running(struct pmctl_session *session)
{
	if (session->state == SESSION_RUNNING)
		return 0;
	return diag_fail(session->diag, -EINVAL, "the session is not running");
}

static int require_whole_run(struct pmctl_session *session, const char *feature)
{
	if (!session->regions)
		return require_running(session);
	return diag_fail(session->diag, -EOPNOTSUPP, "marker regions have no %s", feature);
}

/* ---- Before the start ---- */

static bool has_group_named(const struct session_setup *setup, const char *name)
{
	for (uint32_t i = 0; i < setup->group_count; i++)
		if (!strcmp(setup->groups[i]->name, name))
			return true;
	return false;
}

/* Takes the group over, also if it fails. */
static int adopt_group(struct pmctl_session *session, struct group *group)
{
	struct session_setup *setup = &session->setup;
	int err = require_new(session);

	if (err)
		goto fail;
	if (setup->group_count == SESSION_GROUPS_MAX) {
		err = diag_fail(session->diag, -E2BIG, "more than %d groups in one run",
				SESSION_GROUPS_MAX);
		goto fail;
	}
	/* Rows and shares know a group by its name alone. A list of events has none of its own. */
	for (uint32_t i = 2; !group->origin[0] && has_group_named(setup, group->name); i++) {
		char name[32];

		snprintf(name, sizeof(name), "CUSTOM%u", i);
		if (group_rename(group, name)) {
			err = diag_no_memory(session->diag);
			goto fail;
		}
	}
	if (has_group_named(setup, group->name)) {
		err = diag_fail(session->diag, -EEXIST, "two groups are named '%s'; give each once",
				group->name);
		goto fail;
	}
	setup->groups[setup->group_count++] = group;
	return 0;

fail:
	group_free(group);
	return err;
}

int pmctl_session_add_group(struct pmctl_session *session, const char *name)
{
	struct group *group;
	const int err = group_load(session->catalog, name, &group);

	return err ? err : adopt_group(session, group);
}

int pmctl_session_add_events(struct pmctl_session *session, const char *events)
{
	struct group *group;
	const int err = group_from_events(session->catalog, events, &group);

	return err ? err : adopt_group(session, group);
}

static bool has_regions(const struct session_setup *setup)
{
	return setup->target >= PMCTL_TARGET_REGIONS;
}

static enum pmctl_target planned_target(enum pmctl_target target)
{
	if (target == PMCTL_TARGET_PROCESS_REGIONS)
		return PMCTL_TARGET_PROGRAMS;
	return target == PMCTL_TARGET_OPENMP_REGIONS ? PMCTL_TARGET_REGIONS : target;
}

int pmctl_session_set_target(struct pmctl_session *session, enum pmctl_target target,
			     const char *cpus)
{
	struct plan_request *request = &session->setup.request;
	const int err = require_new(session);
	int32_t *list = NULL;
	int count = 0;

	if (err)
		return err;
	if (target > PMCTL_TARGET_OPENMP_REGIONS)
		return diag_fail(session->diag, -EINVAL, "unknown target %u", target);
	if (cpus)
		count = topology_parse_cpus(session->setup.host, cpus, &list);
	if (count < 0)
		return count;
	session->setup.target = target;
	*request = (struct plan_request){ .target = planned_target(target) };
	session->has_cpus = cpus != NULL;
	for (int i = 0; i < count; i++)
		cpumask_add(&request->cpus, list[i]);
	free(list);
	return 0;
}

int pmctl_session_attach(struct pmctl_session *session, const int32_t *pids, size_t count)
{
	int err = require_new(session);

	if (!err && !count)
		return diag_fail(session->diag, -EINVAL, "no process to attach to");
	for (size_t i = 0; !err && i < count; i++)
		err = attachment_add_process(&session->attachment, session->diag, pids[i]);
	return err;
}

int pmctl_session_attach_cgroup(struct pmctl_session *session, const char *path)
{
	const int err = require_new(session);

	return err ? err : attachment_set_cgroup(&session->attachment, session->diag, path);
}

int pmctl_session_set_slice(struct pmctl_session *session, uint64_t nanoseconds)
{
	const int err = require_new(session);

	if (!err)
		session->setup.slice_ns = nanoseconds;
	return err;
}

int pmctl_session_set_delayed(struct pmctl_session *session)
{
	const int err = require_new(session);

	if (!err)
		session->setup.delayed = true;
	return err;
}

int pmctl_session_set_pass(struct pmctl_session *session, uint32_t pass)
{
	struct session_setup *setup = &session->setup;
	uint32_t turns[SESSION_GROUPS_MAX], passes, kept = 0;
	const int err = require_new(session);

	if (err)
		return err;
	passes = slots_assign_turns(setup->groups, setup->group_count, turns);
	if (!passes)
		passes = 1;
	if (pass >= passes)
		return diag_fail(session->diag, -ERANGE, "the groups need only %u passes", passes);
	for (uint32_t i = 0; i < setup->group_count; i++) {
		if (turns[i] == pass || (turns[i] == EVERY_TURN && !pass))
			setup->groups[kept++] = setup->groups[i];
		else
			group_free(setup->groups[i]);
	}
	setup->group_count = kept;
	return (int)passes;
}

int pmctl_session_set_job(struct pmctl_session *session, const char *job)
{
	const int err = require_new(session);

	if (err)
		return err;
	if (job && (!*job || strlen(job) > JOB_NAME_MAX))
		return diag_fail(session->diag, -EINVAL, "a job key has 1 to %d bytes",
				 JOB_NAME_MAX);
	job_detect(&session->job, job);
	return 0;
}

int pmctl_session_set_command(struct pmctl_session *session, char *const argv[])
{
	const int err = require_new(session);
	size_t count = 0;
	char **command;

	if (err)
		return err;
	while (argv[count])
		count++;
	command = calloc(count + 1, sizeof(*command));
	if (!command)
		return diag_no_memory(session->diag);
	for (size_t i = 0; i < count; i++) {
		command[i] = strdup(argv[i]);
		if (!command[i]) {
			free_command(command);
			return diag_no_memory(session->diag);
		}
	}
	free_command(session->command);
	session->command = command;
	return 0;
}

int pmctl_session_file_name(struct pmctl_session *session, const char *pattern, char **name)
{
	return job_file_name(session->diag, &session->job, pattern, name);
}

/* ---- Starting ---- */

static int make_plans(struct pmctl_session *session)
{
	struct session_setup *setup = &session->setup;
	struct plan_request *request = &setup->request;
	int err = topology_get(setup->host, &request->topology);

	if (!err && !setup->group_count)
		err = pmctl_session_add_group(session, NULL);
	if (err)
		return err;
	if (session->attachment.count) {
		if (has_regions(setup))
			return diag_fail(
				session->diag, -EINVAL,
				"the markers of a program that is running already cannot be reached");
		setup->attachment = &session->attachment;
		request->attached = true;
		request->target = PMCTL_TARGET_PROGRAMS;
	}
	if (!session->has_cpus && request->attached) {
		request->cpus = request->topology->allowed;
		attachment_narrow_cpus(setup->attachment, &request->cpus);
	} else if (!session->has_cpus) {
		err = cpumask_get_affinity(&request->cpus);
		if (err)
			return diag_fail(session->diag, err, "cannot read the CPU affinity: %s",
					 strerror(-err));
	}
	request->among_ranks = session->job.among_ranks;
	request->rank = session->job.rank > 0 ? (uint32_t)session->job.rank : 0;
	request->set_id = !request->attached && command_is_set_id(session->command);
	access_probe(setup->host, request->target, &request->access);

	for (uint32_t i = 0; i < setup->group_count; i++) {
		group_apply_fallbacks(setup->host, setup->groups[i]);
		if (plan_make(request, setup->groups[i], &setup->plans[i]))
			return diag_no_memory(session->diag);
	}
	if (has_regions(setup))
		plans_rotate_crowded(setup->groups, setup->plans, setup->group_count);
	if (request->target != PMCTL_TARGET_REGIONS)
		return 0;
	for (uint32_t i = 0; !err && i < setup->group_count; i++)
		err = plan_settle_thread_backend(setup->host, &setup->plans[i]);
	return err;
}

/* "module+powercap": the backends that have counted so far, or else the one that would have. */
static void name_backends(struct pmctl_session *session)
{
	const uint32_t used = session->regions ? regions_backends(session->regions) :
						 whole_run_backends(session->whole_run);
	char *names = session->backend_names;

	names[0] = '\0';
	for (uint32_t i = 0; backend_at(i); i++)
		if ((used >> i & 1) && !strstr(names, backend_at(i)->name))
			append_word(names, sizeof(session->backend_names), "+",
				    backend_at(i)->name);
	if (!used)
		append_word(names, sizeof(session->backend_names), "+",
			    plan_task_backend(&session->setup.request)->name);
}

int pmctl_session_start(struct pmctl_session *session)
{
	struct session_setup *setup = &session->setup;
	const struct job *job = &session->job;
	int err = require_new(session);

	if (err)
		return err;
	setup->notes = command_notes(session->command);
	setup->origin = (struct origin){
		.host = job->host,
		.job = job->name,
		.share_key = job->share_key,
		.launch = job->launch[0] ? job->launch : NULL,
		.batch = job->batch[0] ? job->batch : NULL,
		.start_ns = monotonic_ns(),
		.rank = job->rank,
		.ranks = job->ranks,
		.command = session->command,
		.backend = session->backend_names,
		.disabled = catalog_disabled_components(session->catalog),
		.cpus = &setup->request.cpus,
	};
	err = make_plans(session);
	session->state = SESSION_FAILED;
	if (err)
		return err;
	if (has_regions(setup))
		err = regions_start(setup, &session->regions);
	else
		err = whole_run_start(setup, &session->whole_run);
	if (err)
		return err;
	if (session->whole_run)
		setup->origin.start_ns = whole_run_start_ns(session->whole_run);
	name_backends(session);
	if (session->regions)
		err = regions_serve(session->regions);
	if (!err)
		session->state = SESSION_RUNNING;
	return err;
}

static int check_states(struct pmctl_session *session, uint32_t group, const struct delta *states)
{
	const struct plan *plan = &session->setup.plans[group];

	for (uint32_t i = 0; i < plan->count; i++) {
		const struct counter *counter = &plan->counters[i];
		const struct event *event =
			&session->setup.groups[group]->events[counter->event].event;
		const note_set notes = states[i].notes ? states[i].notes : counter->notes;

		if (status_has_value(states[i].status))
			continue;
		return diag_fail(session->diag, -ENODATA, "cannot count %s (%s). %s", event->name,
				 pmctl_status_name(states[i].status),
				 event->detail ? event->detail : note_text(note_first(notes)));
	}
	return 0;
}

static int check_group(struct pmctl_session *session, uint32_t group)
{
	struct delta *states;
	int err = 0;

	states = calloc(session->setup.plans[group].count, sizeof(*states));
	if (!states)
		return diag_no_memory(session->diag);
	if (session->regions)
		err = regions_try(session->regions, group, states);
	else
		whole_run_states(session->whole_run, group, states);
	if (!err)
		err = check_states(session, group, states);
	free(states);
	return err;
}

int pmctl_session_check(struct pmctl_session *session)
{
	int err = require_running(session);

	for (uint32_t i = 0; !err && i < session->setup.group_count; i++)
		err = check_group(session, i);
	return err;
}

/* ---- While it runs ---- */

const char *pmctl_session_variable(const struct pmctl_session *session)
{
	return session->regions ? regions_variable(session->regions) : NULL;
}

int pmctl_session_poll(struct pmctl_session *session)
{
	int err = require_running(session);
	uint64_t due_ns;

	if (err)
		return err;
	if (session->regions)
		due_ns = regions_poll(session->regions);
	else
		err = whole_run_poll(session->whole_run, &due_ns);
	if (err)
		return err;
	if (session->setup.attachment && attachment_has_ended(session->setup.attachment))
		return 0;
	if (session->setup.attachment && due_ns > ATTACHED_POLL_NS)
		due_ns = ATTACHED_POLL_NS;
	/* Rounded up, so that the next turn has begun by then. */
	return due_ns ? (int)((due_ns + NSEC_PER_MSEC - 1) / NSEC_PER_MSEC) : 1;
}

int pmctl_session_next_group(struct pmctl_session *session)
{
	const int err = require_whole_run(session, "time slices");

	return err ? err : whole_run_next_turn(session->whole_run);
}

int pmctl_session_reset(struct pmctl_session *session)
{
	int err = require_whole_run(session, "delayed start");

	if (err)
		return err;
	err = whole_run_reset(session->whole_run);
	session->setup.origin.start_ns = whole_run_start_ns(session->whole_run);
	return err;
}

static int make_result(struct pmctl_session *session, enum period period,
		       struct pmctl_result **result)
{
	const struct session_setup *setup = &session->setup;
	int err;

	/* A group that had to wait for its turn may have brought another. */
	if (session->whole_run)
		name_backends(session);
	err = result_new(setup->host, &setup->origin, setup->groups, setup->group_count, result);
	if (err)
		return err;
	if (session->regions)
		err = regions_collect(session->regions, *result);
	else
		err = whole_run_collect(session->whole_run, period, *result);
	if (!err)
		return 0;
	pmctl_result_free(*result);
	*result = NULL;
	return err == -ENOMEM ? diag_no_memory(session->diag) : err;
}

int pmctl_session_read(struct pmctl_session *session, struct pmctl_result **result)
{
	const int err = require_running(session);

	*result = NULL;
	if (err)
		return err;
	if (session->whole_run)
		whole_run_update(session->whole_run);
	return make_result(session, PERIOD_RUN, result);
}

int pmctl_session_read_interval(struct pmctl_session *session, struct pmctl_result **interval,
				struct pmctl_result **total)
{
	int err = require_whole_run(session, "timeline");

	*interval = NULL;
	if (total)
		*total = NULL;
	if (err)
		return err;
	whole_run_update(session->whole_run);
	err = make_result(session, PERIOD_INTERVAL, interval);
	if (!err && total)
		err = make_result(session, PERIOD_RUN, total);
	if (err) {
		pmctl_result_free(*interval);
		*interval = NULL;
		return err;
	}
	whole_run_begin(session->whole_run, PERIOD_INTERVAL);
	return 0;
}
