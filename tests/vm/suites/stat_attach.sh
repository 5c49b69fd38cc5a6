# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Measuring what is running already.
# machines: a64fx-small
# build: tests/cli/programs/play.c

PMU=armv8_pmuv3_0

# measure COMMAND...: lets the waiting program go on once this pmctl counts, and awaits both.
measure() {
	wait_until test -d up
	"$@" -t 100ms -o out.csv &
	wait_until test -s out.csv
	mkdir go
	wait
}

total() {
	csv out.csv value,status time_s= "name=$1" scope=total
}

test_process_gets_its_threads_and_its_cmg() {
	paranoid 2
	as_member taskset -c 4-5 sh -c "echo \$\$ >pid; exec play post up await go \
		omp 2 [ pin 4 add '$PMU 0x8 4 7' ] add '$PMU 0x3e0 4 1'" &
	wait_until test -s pid
	measure as_member pmctl stat -p "$(cat pid)" -e INST_RETIRED,EA_L2
	assert_eq "$(total INST_RETIRED) $(total EA_L2)" '14,ok 32,ok'
	assert_eq "$(csv out.csv id time_s= name=EA_L2 scope=cmg)" 1
}

test_cgroup_gets_only_its_own_work() {
	in_cpuset 4-5 play post up await go pin 5 add "$PMU 0x8 5 7" post added await other &
	play await added pin 5 add "$PMU 0x8 5 100" post other &
	measure pmctl stat --cgroup cpus-4-5 -e INST_RETIRED
	assert_eq "$(total INST_RETIRED)" 7,ok
}

test_cgroup_is_partial_once_a_cpu_has_been_offline() {
	in_cpuset 4-5 play post up await go &
	wait_until test -d up
	pmctl stat --cgroup cpus-4-5 -e INST_RETIRED -o out.csv &
	wait_until test -s out.csv
	cpu_offline 5
	cpu_online 5
	mkdir go
	wait
	assert_eq "$(csv out.csv status,note name=INST_RETIRED scope=total)" partial,cpu-offline
}

test_another_users_process_is_refused() {
	paranoid 2
	run as_member pmctl stat -p $$ -S 10ms -e page-faults
	assert_status 125
	assert_contains "$(cat stderr)" 'belongs to another user'
}

test_the_module_does_not_count_other_processes() {
	as_member sh -c 'pmctl stat -p $$ -S 10ms -e page-faults -o out.csv; :'
	assert_eq "$(csv out.csv status,note kind=event scope=total)" denied,attach-denied
}
