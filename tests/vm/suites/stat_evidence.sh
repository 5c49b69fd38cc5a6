# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Whole runs are ok only while their counters see all of the work, all of the time.
# machines: a64fx-small
# build: tests/cli/programs/play.c

PMU=armv8_pmuv3_0

# total FILE NAME: its value and status
total() {
	csv "$1" value,status "name=$2" scope=total
}

test_work_on_other_cpus_makes_their_events_partial() {
	for pinned in 0-3 0-11; do
		as_member pmctl stat -C $pinned -e EA_L2,INST_RETIRED -o out.csv \
			play add "$PMU 0x3e0 0 1" pin 13 add "$PMU 0x3e0 13 1000" add "$PMU 0x8 13 5" pin 0
		assert_eq "$(total out.csv EA_L2) $(total out.csv INST_RETIRED)" '32,partial 0,partial'
		assert_contains "$(csv out.csv note name=EA_L2 scope=total)" work-elsewhere
		assert_contains "$(cat out.csv)" 'on CPUs that were not measured'
	done
}

test_work_elsewhere_in_a_measured_cmg_leaves_its_events_ok() {
	as_member taskset -c 0 pmctl stat -e EA_L2,EA_CORE,INST_RETIRED -o out.csv \
		taskset -c 1 play add "$PMU 0x3e0 1 1" add "$PMU 0x1e0 1 1" add "$PMU 0x8 1 5"
	assert_eq "$(total out.csv EA_L2) $(total out.csv EA_CORE) $(total out.csv INST_RETIRED)" \
		'32,ok 0,partial 5,ok'
}

test_threads_that_stay_are_ok_in_every_interval() {
	as_member pmctl stat -C 0-3 -t 50ms -e EA_L2,INST_RETIRED -o out.csv \
		play omp 4 [ pin %t spin 150 sleep 20 ]
	assert_eq "$(csv out.csv status kind=event scope=total | sort -u)" ok
}

test_work_elsewhere_is_seen_without_the_module() {
	module_unload
	paranoid 2
	as_outsider pmctl stat -C 0-3 -e INST_RETIRED -o left.csv play pin 5 add "$PMU 0x8 5 7"
	as_outsider pmctl stat -C 0-3 -e INST_RETIRED -o stayed.csv play pin 2 add "$PMU 0x8 2 7"
	assert_eq "$(total left.csv INST_RETIRED) $(total stayed.csv INST_RETIRED)" '0,partial 7,ok'
}

test_cpu_that_comes_online_later_is_not_covered() {
	cpu_offline 15
	pmctl stat -e EA_CORE -o out.csv \
		sh -c "echo 1 >$CPUS/cpu15/online; play pin 15 add '$PMU 0x1e0 15 1'"
	assert_eq "$(total out.csv EA_CORE)" 0,partial
}

test_set_id_child_makes_thread_events_partial() {
	cp "$WORK/play" set-id
	chmod u+s set-id
	as_member pmctl stat -e task-clock -o out.csv sh -c './set-id spin 3000; :'
	assert_eq "$(csv out.csv status,note kind=event scope=total)" partial,set-id
}

test_perf_backend_counts_again_after_hotplug() {
	pmctl stat --backend perf -c 5 -e INST_RETIRED -t 200ms -o out.csv sh -c "
		echo 0 >$CPUS/cpu5/online; echo 1 >$CPUS/cpu5/online
		sleep 1; echo $PMU 0x8 5 1000 >$SIM/add; sleep 0.3"
	assert_contains "$(total out.csv INST_RETIRED)" 1000,ok
	assert_eq "$(csv out.csv value,status time_s= name=INST_RETIRED scope=total)" 1000,partial
}
