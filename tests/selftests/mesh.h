/* SPDX-License-Identifier: MIT */
/* A fixture that plugs in the simulator's Arm mesh, one PMU for the whole system, as a member. */
#ifndef SELFTESTS_MESH_H
#define SELFTESTS_MESH_H

#include "harness.h"

#define MESH "arm_cmn_0"
#define MESH_EVENT 0x10005
#define SIM_PLUG SIM "plug"
#define SIM_UNPLUG SIM "unplug"

/* clang-format off */
FIXTURE(mesh) {};
/* clang-format on */

DECLARE_HOOKS(mesh);

FIXTURE_SETUP(mesh)
{
	write_file(SIM_PLUG, MESH);
	start_as(MEMBER);
}

FIXTURE_TEARDOWN(mesh)
{
	set_online(1, true);
	closefrom(STDERR_FILENO + 1);
	try_write_file(SIM_UNPLUG, MESH);
}

#endif /* SELFTESTS_MESH_H */
