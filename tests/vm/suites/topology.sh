# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# The machine as pmctl topology shows it, and CPU expressions on it.
# machines: a64fx-small a64fx-24 fugaku icelake epyc

# Everything but the lines that name the source.
machine() {
	"$@" --format json | grep -v '^  "\(backend\|generation\)"'
}

has_line() {
	grep -q "$2" "$1"
}

test_backends_agree_and_pinning_changes_nothing() {
	machine pmctl topology --backend module >ioctl
	machine taskset -c 1 pmctl topology --backend module >pinned-module
	machine taskset -c 1 pmctl topology --backend perf >pinned-perf
	assert has_line ioctl '"firmware_package"'
	assert diff ioctl pinned-module
	assert diff ioctl pinned-perf
}

test_machine_has_its_shape() {
	case $MACHINE in
	a64fx-small) shape="1 package, 4 CMGs, 16 cores, 4 NUMA nodes" ;;
	a64fx-24) shape="1 package, 4 CMGs, 24 cores, 4 NUMA nodes" ;;
	fugaku) shape="1 package, 4 CMGs, 50 cores, 8 NUMA nodes" ;;
	*) shape="2 packages, 8 cores, 2 NUMA nodes" ;;
	esac
	text=$(as_member pmctl topology)
	assert_contains "$text" "$shape"
	assert_contains "$text" "Backend    module"
}

test_assistant_cores_belong_to_cmgs_but_not_to_the_job() {
	only_on fugaku
	text=$(in_cpuset 12-59 pmctl topology)
	assert_contains "$text" "Online     50 CPUs: 0-1,12-59"
	assert_contains "$text" "Allowed    48 CPUs: 12-59"
	assert_contains "$text" "CMG 1 (S1), nodes 1,5"
	assert_contains "$text" " 1a*"
	assert_contains "$text" "built-in table"
	run pmctl stat -c M2 -e cpu-clock true
	assert_status 125
	assert has_line stderr "NUMA node M2 has no CPUs"
}

test_backends_agree_with_cpu_0_and_a_whole_cmg_offline() {
	only_on a64fx-small
	for cpu in 0 4 5 6 7; do
		cpu_offline $cpu
	done
	machine pmctl topology --backend module >ioctl
	machine pmctl topology --backend perf >sysfs
	assert diff ioctl sysfs
	pmctl topology --format csv >cpus.csv
	assert_eq "$(cut -d, -f6 cpus.csv | tr '\n' ,)" "cmg,,0,0,0,,,,,2,2,2,2,3,3,3,3,"
}

test_numbers_are_os_numbers_in_a_cpuset() {
	only_on icelake
	in_cpuset 4-7 as_member pmctl stat -c 5@N:3 -e cpu-clock -o out.csv true
	assert_eq "$(csv out.csv id name=cpu-clock scope=cpu | tr '\n' ,)" 5,7,
	run in_cpuset 4-7 as_member pmctl stat -c 1 -e cpu-clock touch ran
	assert_status 125
	assert has_line stderr "the allowed CPUs are 4-7"
	refute test -e ran
}

test_outsider_gets_the_machine_from_sysfs() {
	only_on a64fx-small
	assert_contains "$(as_outsider pmctl topology)" "Backend    perf"
	run as_outsider pmctl topology --backend module
	assert_status 125
	assert has_line stderr "usermod -aG pmctl"
}

test_without_the_module_only_watch_and_who_fail() {
	only_on icelake
	module_unload
	assert_contains "$(as_outsider pmctl topology)" "not through the pmctl module"
	for command in "topology --watch" "topology --backend module" who; do
		# shellcheck disable=SC2086 # a command and its options
		run pmctl $command
		assert_status 125
		assert has_line stderr "module is not loaded"
	done
}

test_watch_tells_anyone_of_each_change_until_the_module_goes() {
	only_on a64fx-small
	as_outsider pmctl topology --watch >table 2>errors &
	watcher=$!
	pmctl topology --watch --format json >documents 2>/dev/null &
	wait_until has_line table Watching
	wait_until has_line documents '"change":null'
	cpu_offline 9
	wait_until has_line table "CPU 9 went offline.* 15 of 16 CPUs"
	wait_until has_line documents '"change":{"cpu":9,"online":false}.*{"id":2,"cpus":\[8,10,11\]}'
	cpu_online 9
	wait_until has_line table "CPU 9 came online.* 16 of 16 CPUs"
	module_unload
	status=0
	wait $watcher || status=$?
	assert_eq $status 125
	assert has_line errors "module was unloaded"
	wait
}

test_netlink_gives_the_same_machine_as_the_ioctl() {
	only_on fugaku epyc
	pmctl topology --watch --format csv >watched &
	pmctl topology --backend module --format csv >once
	wait_until has_line watched "^$(tail -n 1 once),"
	kill $!
	wait
	assert_eq "$(sed 's/,[^,]*$//' watched)" "$(cat once)"
}

test_a_containers_made_up_list_of_cpus_misleads_nobody() {
	only_on icelake
	echo 0 >online
	trap 'umount $CPUS/online' EXIT
	mount --bind online "$CPUS/online"
	text=$(in_cpuset 5 pmctl topology --backend perf)
	assert_contains "$text" "2 packages, 8 cores"
	assert_contains "$text" "Allowed    1 CPU: 5"
}
