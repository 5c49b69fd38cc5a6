# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# The node's energy from simulated ACPI power meters: the socket, its cores, and its I/O.
# machines: grace

test_energy_comes_from_the_meters_for_a_user_without_any_privilege() {
	sim_rate power_meter 0 0 200000000
	sim_rate power_meter 1 0 150000000
	sim_rate power_meter 2 0 10000000
	for group in ENERGY ENERGY_NODE; do
		as_outsider pmctl stat -g $group -o $group.csv sleep 2
		assert_between "$(csv $group.csv value 'name=Power total' scope=total)" 180 220
		assert_between "$(csv $group.csv value 'name=Power cores' scope=total)" 135 165
		assert_eq "$(csv $group.csv status 'name=Energy total' scope=total)" estimated
	done
}
