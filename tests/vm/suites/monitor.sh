# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# machines: icelake

# has_series LABEL...: whether one line of node.prom has them all.
has_series() {
	lines=$(cat node.prom 2>/dev/null) || return
	for label; do
		lines=$(echo "$lines" | grep -F -e "$label") || return
	done
}

test_monitor_takes_in_a_late_cpu_and_keeps_its_joules() {
	cpu_offline 7
	pmctl stat -a -g ENERGY -e cpu-clock -t 100ms -o node.prom &
	wait_until has_series pmctl_time_seconds_total 'name="cpu-clock"' 'id="6"'
	assert_lacks "$(cat node.prom)" 'id="7"'
	sim_add power 2 0 $((100 << 32))
	wait_until has_series 'name="Energy total"' 'scope="total"} 100'
	cpu_online 7
	wait_until has_series pmctl_time_seconds_total 'name="cpu-clock"' 'id="7"'
	sim_add power 2 4 $((50 << 32))
	wait_until has_series pmctl_energy_joules_total 'name="Energy total"' 'scope="total"} 150'
}
