# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# machines: a64fx-small a64fx-exact icelake
# build: tests/vm/programs/stop_in_sleep.c

SLEEP_CHECK="A CMG counter keeps counting while its core sleeps"

# diagnose [WRAPPER]...: sets text to the doctor's words, without their line breaks.
diagnose() {
	run "$@" pmctl doctor
	assert_status 0
	text=$(tr -s ' \n' ' ' <stdout)
}

says() {
	for part; do
		assert_contains "$text" "$part"
	done
}

# staged SETUP COMMAND...: runs a command that sees what SETUP puts into empty /lib/modules and
# /sys/kernel/security. Real lockdown would last until the next boot.
staged() {
	setup=$1
	shift
	mkdir -p /lib/modules
	unshare -m sh -ec "mount -t tmpfs none /lib/modules; mount -t tmpfs none /sys/kernel/security
		$setup; exec \"\$@\"" sh "$@"
}

# install_for RELEASE: prints the set-up that installs the unsigned module for that kernel.
install_for() {
	echo "mkdir -p /lib/modules/$1/updates/dkms; cp /lab/pmctl.ko /lib/modules/$1/updates/dkms"
}

test_member_can_measure_everything_and_still_counters_fail() {
	only_on icelake
	sim_rate power 2 0 $((100 << 32))
	sim_rate power 2 4 $((100 << 32))
	diagnose as_member
	says "is loaded, and you may use it" "ok Hardware events" "ok All that runs" "ok Energy" \
		"ok Flops" "ok Memory traffic" "passed Page faults" "FAILED Instructions" \
		"FAILED Flops" "passed Plausible power"
	assert_lacks "$text" CMG
}

test_real_driver_passes_the_instruction_check() {
	only_on a64fx-exact
	diagnose as_member
	says "passed Instructions" "not run $SLEEP_CHECK: it needs two"
}

test_outsider_is_told_the_group_and_no_check_passes() {
	only_on a64fx-small
	diagnose as_outsider
	says "usermod -aG pmctl outsider" "denied Software events" "denied Energy" \
		"not run Page faults" "not run $SLEEP_CHECK"
	assert_lacks "$text" passed
}

test_session_older_than_the_membership_is_told_to_log_in() {
	only_on icelake
	diagnose setpriv --reuid member --regid member --clear-groups
	says "you are in the group pmctl" "log in again"
}

test_device_left_to_root_points_to_the_udev_rule() {
	only_on icelake
	chmod 600 /dev/pmctl
	diagnose as_member
	says "is for root only" "udev rule"
}

test_paranoid_level_decides_without_the_module() {
	only_on icelake
	module_unload
	diagnose as_outsider
	says "not installed for this kernel" "make dkms-install" "perf_event_paranoid is 3" \
		"denied Software events" "sysctl kernel.perf_event_paranoid=2"
	paranoid 2
	diagnose as_outsider
	says "with the perf backend" "ok Hardware events" "denied All that runs" "denied Energy" \
		"passed Page faults" "not run Plausible power"
}

test_module_that_does_not_load_has_its_cause_named() {
	only_on icelake
	module_unload
	paranoid 2
	diagnose staged "$(install_for 1.0-old)"
	says "built for another kernel" "dkms autoinstall"
	assert_lacks "$text" signed
	diagnose staged "$(install_for "$(uname -r)")
		echo 'none [integrity] confidentiality' >/sys/kernel/security/lockdown"
	says "installed but not loaded" "(lockdown" "pmctl.ko is unsigned" "mokutil --import"
}

test_machine_without_a_pmu_is_told_so() {
	only_on icelake
	sim_unload
	diagnose as_member
	says "no PMU for the cores: this virtual machine" "ok Software events" \
		"unsupported Hardware events" "unsupported Energy" "not run Instructions"
}

test_cmg_counter_that_runs_on_passes() {
	only_on a64fx-small
	sim_rate armv8_pmuv3_0 0x3e0 15 100000000
	diagnose as_member
	says "passed $SLEEP_CHECK: EA_L2 on CPU 15"
}

test_cmg_counter_that_stops_in_sleep_fails() {
	only_on a64fx-small
	sim_rate armv8_pmuv3_0 0x3e0 15 100000000
	diagnose stop_in_sleep "armv8_pmuv3_0 0x3e0 15"
	says "FAILED $SLEEP_CHECK"
}

test_cmg_counter_that_never_counts_proves_nothing() {
	only_on a64fx-small
	diagnose as_member
	says "not run $SLEEP_CHECK: EA_L2 stands still"
}

test_a64fx_without_the_module_has_energy_through_its_threads() {
	only_on a64fx-small
	module_unload
	paranoid 2
	# 4 W in the first CMG's L2.
	sim_rate armv8_pmuv3_0 0x3e0 0 125000000
	diagnose as_outsider taskset -c 0-3
	says "ok Energy" "passed Plausible power" \
		"not run $SLEEP_CHECK: EA_L2 on CPU 15 is denied"
}

test_deep_idle_state_draws_a_warning_until_it_is_disabled() {
	only_on a64fx-small
	state=/sys/devices/system/cpu/cpu15/cpuidle/state1
	offer="mount -t tmpfs none /sys/devices/system/cpu/cpu15; mkdir -p $state"
	diagnose staged "$offer; echo 0 >$state/disable"
	says "warning The cores have a deep idle state"
	diagnose staged "$offer; echo 1 >$state/disable"
	assert_lacks "$text" "deep idle"
}

test_user_access_is_advised_and_its_danger_named() {
	only_on a64fx-exact
	setting=/proc/sys/kernel/perf_user_access
	before=$(cat $setting)
	echo 1 >$setting
	diagnose as_member
	when_on=$text
	echo 0 >$setting
	diagnose as_member
	echo "$before" >$setting
	says "sysctl kernel.perf_user_access=1"
	assert_contains "$when_on" SIGILL
}
