// SPDX-License-Identifier: GPL-2.0-only
/* PMUs that none of the machines has until a test plugs one in. */
#include "sim.h"

static struct attribute *cmn_format[] = {
	SIM_FILE("type", "config:0-15"),     SIM_FILE("eventid", "config:16-26"),
	SIM_FILE("occupid", "config:27-30"), SIM_FILE("bynodeid", "config:31"),
	SIM_FILE("nodeid", "config:32-47"),  SIM_FILE("wp_val", "config1:0-63"),
	SIM_FILE("wp_mask", "config2:0-63"), NULL,
};

static struct attribute *pcu_format[] = {
	SIM_FILE("event", "config:0-7"),
	NULL,
};

const struct sim_driver sim_spares[] = {
	{
		.name = "arm_cmn_0",
		.kind = SIM_UNCORE,
		.counters = 8,
		.code_mask = GENMASK_ULL(47, 0),
		.system_wide = true,
		.format = cmn_format,
	},
	{
		/* One for each package, however many dies that has. */
		.name = "uncore_pcu",
		.kind = SIM_UNCORE,
		.counters = 4,
		.code_mask = 0xff,
		.read_anywhere = true,
		.format = pcu_format,
	},
	{},
};
