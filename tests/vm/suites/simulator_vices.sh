# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# What the later machines' drivers do worse, or just otherwise, as sysfs and plain perf see it.
# machines: skylake granite alderlake grace

# counts_while SCRIPT PERF-ARG...: perf's counts, on one line.
counts_while() {
	script=$1
	shift
	perf stat -x, -o counts "$@" -- sh -c ". /lab/lib.sh; $script" ||
		fail "perf stat $* failed"
	grep -v -e '^#' -e '^$' counts | cut -d, -f1 | xargs
}

test_the_watchdog_leaves_cycles_no_fixed_counter() {
	only_on skylake
	assert_eq "$(cat /proc/sys/kernel/nmi_watchdog "$CPUS/cpu2/topology/thread_siblings_list" | xargs)" '1 2-3'
	cpu_offline 5
	cpu_online 5
	assert_eq "$(counts_while : -C 5 -e r1c7:D,r4c7:D,r10c7:D,r40c7:D,instructions:D)" '0 0 0 0 0'
	assert_eq "$(counts_while : -C 5 -e cycles:D,r1c7:D,r4c7:D,r10c7:D,r40c7:D)" '0 0 0 0 <not counted>'
}

test_a_wrap_takes_the_registers_range_off_the_count() {
	only_on granite
	assert_eq "$(cat "$PMUS/power/cpumask")" 0,4
	echo "power 2 0 $((262000 << 32))" >"$SIM/set"
	# perf prints 2^64 less 261,144 J as joules.
	assert_eq "$(counts_while "sim_add power 2 0 $((1000 << 32))" -C 0 -e power/energy-pkg/)" 4294706152.00
}

test_each_kind_of_core_counts_on_its_own_cpus() {
	only_on alderlake
	assert_eq "$(cat "$PMUS/cpu_core/cpus" "$PMUS/cpu_atom/cpus" | xargs)" '0-3 4-7'
	for cpu in 1 5; do
		counts_while "taskset -c $cpu sh -c 'echo cpu_core 0xc0 $cpu 7 >$SIM/add
			echo cpu_atom 0xc0 $cpu 30 >$SIM/add'" --no-scale -e cpu_core/instructions/,cpu_atom/instructions/
	done | sed 's/<not counted>/0/' >found
	assert_eq "$(xargs <found)" '7 0 0 30'
}

test_memory_counters_run_freely() {
	only_on alderlake
	assert_eq "$(counts_while 'sim_add uncore_imc_free_running_1 0x20ff 6 16384' -a \
		-e uncore_imc_free_running_1/data_read/)" 1.00
}

test_grace_is_a_neoverse_v2_with_a_fabric_pmu() {
	only_on grace
	assert_eq "$(cat "$CPUS/cpu0/regs/identification/midr_el1")" 0x00000000410fd4f0
	assert_eq "$(counts_while 'sim_add nvidia_scf_pmu_0 0x1a5 3 9' -a -e nvidia_scf_pmu_0/cmem_rd_data/)" 9
}

test_a_power_meter_shows_its_rate() {
	only_on grace
	sim_rate power_meter 1 0 80000000
	assert_eq "$(cd /sys/class/hwmon/hwmon1/device && cat name power1_oem_info power1_average | xargs)" \
		'power_meter CPU Power Socket 0 80000000'
}
