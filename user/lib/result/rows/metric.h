/* SPDX-License-Identifier: MIT */
/* Evaluates a metric on counts that were already added up. */
#ifndef PMCTL_LIB_RESULT_METRIC_H
#define PMCTL_LIB_RESULT_METRIC_H

#include "lib/result/rows/aggr.h"

/* values are by event. */
struct value metric_evaluate(const struct group_metric *metric, const struct machine *machine,
			     const struct value *values, const struct section_totals *overall);

/* The scope at which a metric has rows besides its total; else PMCTL_SCOPE_TOTAL. */
enum pmctl_scope metric_scope(const struct group_metric *metric, struct aggr *aggr);

/* Not present if none of its inputs was counted there. */
struct value metric_evaluate_in(const struct group_metric *metric, const struct aggr *aggr,
				enum pmctl_scope scope, const struct aggr_domain *domain);

#endif
