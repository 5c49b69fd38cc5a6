// SPDX-License-Identifier: MIT
#include "lib/result/rows/job_time.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/heap.h"

/* Ranks never start quite together: a time stands unless it is proved to be this much longer. */
#define USUAL_SKEW 1.05
/* How far the wall clocks of two hosts, or two readings of one, may disagree. */
#define CLOCK_SKEW_NS (10 * NSEC_PER_MSEC)
/* Periods this close are joined, so that a job has few however many hosts it has. */
#define NEGLIGIBLE_GAP_NS NSEC_PER_MSEC

static uint64_t add_ns(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static void busy_period_join(struct busy_period *period, const struct busy_period *more)
{
	period->first_ns = MIN(period->first_ns, more->first_ns);
	period->last_ns = MAX(period->last_ns, more->last_ns);
	period->longest_ns = MAX(period->longest_ns, more->longest_ns);
	period->inside_ns = add_ns(period->inside_ns, more->inside_ns);
	period->outside_ns = add_ns(period->outside_ns, more->outside_ns);
}

static bool ends_before(const struct busy_period *a, const struct busy_period *b)
{
	return add_ns(a->last_ns, NEGLIGIBLE_GAP_NS) < b->first_ns;
}

int busy_periods_add(struct busy_periods *busy, struct busy_period period)
{
	struct busy_period *periods = array_grow(busy->periods, busy->count, sizeof(*periods));
	uint32_t first = 0, end = busy->count;

	if (!periods)
		return -ENOMEM;
	busy->periods = periods;
	while (first < end) {
		const uint32_t middle = first + (end - first) / 2;

		if (ends_before(&periods[middle], &period))
			first = middle + 1;
		else
			end = middle;
	}
	while (end < busy->count && !ends_before(&period, &periods[end]))
		busy_period_join(&period, &periods[end++]);
	memmove(periods + first + 1, periods + end, (busy->count - end) * sizeof(*periods));
	periods[first] = period;
	busy->count += 1 - (end - first);
	return 0;
}

/* An instant of a period at which nobody was inside is part of somebody's time outside. */
static uint64_t busy_at_least_ns(const struct busy_periods *busy)
{
	uint64_t sum_ns = 0;

	for (uint32_t i = 0; i < busy->count; i++) {
		const struct busy_period *period = &busy->periods[i];
		const uint64_t length_ns = period->last_ns - period->first_ns;
		const uint64_t covered_ns = length_ns - MIN(length_ns, period->outside_ns);

		sum_ns = add_ns(sum_ns,
				MAX(period->longest_ns, MIN(covered_ns, period->inside_ns)));
	}
	return sum_ns;
}

static uint64_t busy_at_most_ns(const struct busy_periods *busy)
{
	uint64_t sum_ns = 0;

	for (uint32_t i = 0; i < busy->count; i++)
		sum_ns += busy->periods[i].last_ns - busy->periods[i].first_ns;
	return sum_ns;
}

static bool exceeds(uint64_t a_ns, uint64_t b_ns, uint64_t slack_ns)
{
	return (double)a_ns > USUAL_SKEW * (double)b_ns + (double)slack_ns;
}

static struct busy_period busy_period_of(uint64_t first_ns, uint64_t last_ns, uint64_t inside_ns)
{
	const uint64_t length_ns = last_ns - first_ns;

	return (struct busy_period){ first_ns, last_ns, inside_ns, inside_ns,
				     length_ns - MIN(length_ns, inside_ns) };
}

/* Returns whether the section's instants are known. */
static bool section_period(const struct run_section *source, struct busy_period *period)
{
	const struct section *section = &source->stored->head;
	const double start_ns = source->run->start_s * NSEC_PER_SEC;

	if (!(start_ns > 0 && start_ns < 0x1p63) || !section->last_ns ||
	    section->last_ns < section->first_ns)
		return false;
	*period = busy_period_of(add_ns((uint64_t)start_ns, section->first_ns),
				 add_ns((uint64_t)start_ns, section->last_ns), section->time_ns);
	return true;
}

static bool may_have_met(const struct run_section *a, const struct run_section *b)
{
	struct busy_period of_a, of_b;

	return !section_period(a, &of_a) || !section_period(b, &of_b) ||
	       !(ends_before(&of_a, &of_b) || ends_before(&of_b, &of_a));
}

/* As when each rank has a container of its own. Ranks that never met have nothing to split. */
static bool met_in_different_tables(const struct run_section *sources, size_t count)
{
	for (const struct run_section *a = sources; a < sources + count; a++) {
		const uint64_t own = a->stored->head.table_id;

		for (const struct run_section *b = sources; own && b < a; b++) {
			const uint64_t other = b->stored->head.table_id;

			if (other && other != own && may_have_met(a, b))
				return true;
		}
	}
	return false;
}

/* What a host's ranks say about their times. */
struct rank_times {
	uint64_t longest_ns, earned_ns;
	uint32_t inside; /* how many ranks were inside at all */
	bool all_earned, all_dated;
	bool released; /* some file is from release 1.0.0, which kept neither */
	struct busy_periods busy;
};

static void host_time_judge(struct host_time *host, const struct rank_times *ranks)
{
	const uint64_t least_ns = MAX(ranks->longest_ns, busy_at_least_ns(&ranks->busy));
	const uint64_t most_ns = ranks->all_dated ? busy_at_most_ns(&ranks->busy) : UINT64_MAX;

	host->time_ns = ranks->longest_ns;
	if (ranks->inside < 2 || ranks->released)
		return;
	if (ranks->all_earned && !host->unaware) {
		host->time_ns = MAX(ranks->earned_ns, ranks->longest_ns);
		host->from_table = true;
		return;
	}
	/* Starts are stored to the microsecond, so even ranks in step seem a little apart. */
	if (least_ns - ranks->longest_ns > NEGLIGIBLE_GAP_NS)
		host->time_ns = least_ns;
	if (exceeds(most_ns, least_ns, 0))
		host->objections = NOTE(TIME_UNKNOWN);
}

int host_time_find(struct host_time *host, const struct run_section *sources, size_t count)
{
	struct rank_times ranks = { .all_earned = true, .all_dated = true };
	const struct busy_periods *busy = &ranks.busy;
	int err = 0;

	*host = (struct host_time){ .unaware = met_in_different_tables(sources, count) };
	for (size_t i = 0; !err && i < count; i++) {
		const struct section *section = &sources[i].stored->head;
		struct busy_period period;

		if (!section->time_ns)
			continue;
		ranks.inside++;
		ranks.longest_ns = MAX(ranks.longest_ns, section->time_ns);
		ranks.earned_ns = add_ns(ranks.earned_ns, section->earned_ns);
		ranks.all_earned &= section->earned_ns > 0;
		ranks.released |= isnan(sources[i].run->start_s);
		if (section_period(&sources[i], &period))
			err = busy_periods_add(&ranks.busy, period);
		else
			ranks.all_dated = false;
	}
	host_time_judge(host, &ranks);
	if (busy->count && ranks.all_dated)
		host->period = busy_period_of(busy->periods[0].first_ns,
					      busy->periods[busy->count - 1].last_ns,
					      host->time_ns);
	free(ranks.busy.periods);
	return err;
}

/* Where groups took turns, the span that amounts were scaled up to grows with the group's time. */
static void section_totals_raise_time(struct section_totals *totals, uint64_t time_ns)
{
	if (time_ns <= totals->time_ns)
		return;
	if (totals->span_ns && totals->time_ns)
		totals->span_ns = (uint64_t)fmin(0x1p63, (double)totals->span_ns * (double)time_ns /
								 (double)totals->time_ns);
	totals->time_ns = time_ns;
}

void host_time_apply(const struct host_time *host, struct aggr *aggr, size_t ranks)
{
	uint64_t domain_ns = 0;

	section_totals_raise_time(&aggr->overall, host->time_ns);
	aggr->overall.time_notes = host->objections;

	/* The module's shares tell how long a domain was busy, even without a table. */
	for (size_t i = 0; ranks > 1 && !host->from_table && i < aggr->entry_count; i++)
		if (aggr->entries[i].reading.share)
			domain_ns = MAX(domain_ns, aggr->entries[i].time_ns);
	if (!exceeds(domain_ns, aggr->overall.time_ns, 0))
		return;
	section_totals_raise_time(&aggr->overall, domain_ns);
	aggr->overall.time_notes |= NOTE(TAKING_TURNS);
}

void job_time_check(struct section_totals *job, const struct busy_periods *hosts)
{
	const uint64_t least_ns = busy_at_least_ns(hosts);

	if (!exceeds(least_ns, job->time_ns, CLOCK_SKEW_NS))
		return;
	section_totals_raise_time(job, least_ns);
	job->time_notes |= NOTE(TAKING_TURNS);
}
