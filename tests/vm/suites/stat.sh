# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Whole runs on 4 CMGs of 4 CPUs: targets, permissions, ranks, time slices and timelines.
# machines: a64fx-small
# build: tests/vm/programs/pinned_threads.c user/examples/measure_group.c

PMU=armv8_pmuv3_0

# adding 'CONFIG CPU COUNT'...: writes the program ./add, which makes these counts happen.
adding() {
	printf "$PMU %s\\n" "$@" >counts
	printf '#!/bin/sh\ncat counts >%s\n' "$SIM/add" >add
	chmod +x add
}

# hold NAME OPTION...: measures in the background, until "release NAME".
hold() {
	_name=$1
	shift
	mkfifo "$_name.in"
	pmctl stat "$@" -o "$_name.csv" sh -c ": >$_name.runs; read -r _ <$_name.in" &
	echo $! >"$_name.pid"
	wait_until test -e "$_name.runs"
}

release() {
	echo >"$1.in"
	wait "$(cat "$1.pid")"
}

no_module_at_paranoid_2() {
	module_unload
	paranoid 2
}

test_raw_cmg_code_is_counted_once_per_cmg() {
	adding '0x3e0 1 1000' '0x3e0 15 3000'
	as_member pmctl stat -e r3e0 -o out.csv ./add
	assert_csv out.csv '32000 0 0 96000' kind=event scope=cmg
}

test_only_domains_in_the_affinity_mask_are_counted() {
	adding '0x3e0 0 1000' '0x3e0 5 1000' '0x1e0 5 10' '0x1e0 6 10'
	as_member taskset -c 4,5 pmctl stat -g energy -o out.csv ./add
	assert_eq "$(csv out.csv id,value name=EA_L2 scope=cmg)" 1,32000
	assert_csv out.csv '0 80' name=EA_CORE scope=cpu
	assert_contains "$(csv out.csv note name=EA_L2 scope=cmg)" neighbours
}

test_cpu_numbers_are_os_numbers_in_a_cpuset() {
	adding '0x8 5 1000000007'
	in_cpuset 4-7 as_member pmctl stat -c 5 -e INST_RETIRED -o out.csv ./add
	assert_eq "$(csv out.csv id,value kind=event scope=cpu)" 5,1000000007
	run in_cpuset 4-7 pmctl stat -c 1 -e INST_RETIRED touch ran
	assert_status 125
	assert_contains "$(cat stderr)" 4-7
	refute test -e ran
}

test_counts_above_2_to_the_53_are_exact() {
	adding '0x8 0 9007199254740993'
	pmctl stat -c 0 -e INST_RETIRED -o out.json ./add
	pmctl report --format csv out.json >out.csv
	assert_csv out.csv 9007199254740993 kind=event scope=total
}

test_total_metric_comes_from_summed_counts() {
	adding '0x11 0 100' '0x8 0 100' '0x11 1 900' '0x8 1 300'
	printf 'EVENTSET\nC CPU_CYCLES\nI INST_RETIRED\n\nMETRICS\nCPI C/I\n' >cpi.txt
	pmctl stat -c 0-2 -g ./cpi.txt -o out.csv ./add
	assert_csv out.csv 2.5 name=CPI scope=total
	assert_eq "$(csv out.csv value,status name=CPI scope=cpu id=2)" ,undefined
}

test_threads_without_the_module_see_each_cmg_once() {
	no_module_at_paranoid_2
	sim_rate $PMU 0x3e0 0 1000000000
	sim_rate $PMU 0x3e0 4 500000000
	as_outsider taskset -c 0-7 pmctl stat -g ENERGY -o out.csv pinned_threads 1000 0 0 1 2 4 5
	assert_near "$(csv out.csv value 'name=Power L2' scope=cmg id=0)" 32 3
	assert_near "$(csv out.csv value 'name=Power L2' scope=cmg id=1)" 16 3
	assert_near "$(csv out.csv value 'name=Power L2' scope=total)" 48 3
	assert_contains "$(csv out.csv note name=EA_CORE scope=total)" idle-left-out
}

test_sleeping_threads_without_the_module_are_scaled() {
	no_module_at_paranoid_2
	sim_rate $PMU 0x3e0 0 1000000000
	as_outsider taskset -c 0-1 pmctl stat -g ENERGY -o out.csv pinned_threads 300 1500 0 1
	assert_eq "$(csv out.csv status name=EA_L2 scope=cmg)" scaled
	assert_between "$(csv out.csv coverage name=EA_L2 scope=cmg)" 0.01 0.9
	assert_near "$(csv out.csv value 'name=Power L2' scope=total)" 32 5
}

test_confined_program_is_measured_without_the_module() {
	no_module_at_paranoid_2
	adding '0x8 5 777'
	as_outsider pmctl stat -C 5 -e INST_RETIRED -o out.csv ./add
	assert_eq "$(csv out.csv id,value,note kind=event scope=cpu)" 5,777,program-only
	as_outsider pmctl stat -c 5 -e INST_RETIRED -o out.csv ./add
	assert_eq "$(csv out.csv value,status kind=event scope=total)" ,denied
}

test_kernel_only_software_event_is_denied_rather_than_zero() {
	no_module_at_paranoid_2
	as_outsider pmctl stat -e context-switches,page-faults -o out.csv sleep 0.01
	assert_eq "$(csv out.csv value,status name=context-switches scope=total)" ,denied
	assert_between "$(csv out.csv value name=page-faults scope=total)" 1 1e6
}

test_outsider_is_denied_and_told_the_fix() {
	run as_outsider pmctl stat -g ENERGY touch ran
	assert_status 0
	assert test -e ran
	assert_contains "$(cat stderr)" denied
	assert_contains "$(cat stderr)" usermod
	run as_outsider pmctl stat --strict -g ENERGY touch ran-strictly
	assert_status 125
	refute test -e ran-strictly
}

test_asking_for_a_missing_module_fails() {
	module_unload
	run pmctl stat --backend module -g ENERGY true
	assert_status 125
	assert_contains "$(cat stderr)" modprobe
}

test_set_id_program_has_no_false_zero() {
	cp /bin/dash set-id
	chmod u+s set-id
	as_member pmctl stat -e page-faults -o out.csv ./set-id -c :
	assert_eq "$(csv out.csv value,status,note kind=event scope=total)" ,not-counted,set-id
}

test_two_measurements_are_both_right_and_survive_a_kill() {
	# Every CMG counts: on a busy host this takes a second, after which a still one is dead.
	adding '0x3e0 0 250000000' '0x3e0 4 250000000' '0x3e0 8 250000000' '0x3e0 12 250000000'
	hold first -g ENERGY
	hold second -g ENERGY
	hold killed -g ENERGY
	kill -KILL "$(cat killed.pid)"
	./add
	release first
	./add
	release second
	assert_csv first.csv 32 'name=Energy L2' scope=total
	assert_csv second.csv 64 'name=Energy L2' scope=total
}

test_ranks_of_one_job_split_a_cmg() {
	hold first -g ENERGY -c 0-1 --job j
	sim_add $PMU 0x3e0 0 1000000000
	hold second -g ENERGY -c 2-3 --job j
	sim_add $PMU 0x3e0 0 1000000000
	release first
	release second
	assert_csv first.csv 48 'name=Energy L2' scope=total
	assert_csv second.csv 16 'name=Energy L2' scope=total
	assert_eq "$(csv first.csv value name=EA_L2 scope=cmg stat=view)" 64000000000
}

test_cmg_counter_outlives_its_cpu() {
	hold module -e EA_L2 -c 5
	hold perf -e EA_L2 -c 5 --backend perf
	sim_add $PMU 0x3e0 4 1000
	cpu_offline 5
	sleep 0.3
	sim_add $PMU 0x3e0 4 1000
	release module
	release perf
	assert_eq "$(csv module.csv value kind=event scope=total)" 64000
	assert_eq "$(csv perf.csv value,status kind=event scope=total)" 32000,partial
}

# If the host stalls while perf switches counters, that time passes for counted, so the value
# gets a wide bound here. stat_exact.sh, whose clock ignores the host, has the tight one.
test_more_events_than_counters_are_scaled() {
	events=r1,r2,r3,r4,r5,r9,ra,r10,r12
	sim_rate $PMU 0x3 2 1000000
	as_member pmctl stat -C 2 -e $events -o out.csv pinned_threads 600 0 2
	assert_eq "$(csv out.csv status name=r3 scope=total)" scaled
	coverage=$(csv out.csv coverage name=r3 scope=total)
	assert_between "$coverage" 0.1 0.99
	value=$(csv out.csv value name=r3 scope=total)
	assert_near "$value" "1e6 * $(csv out.csv value name=time scope=total)" 25
	assert_near "$(csv out.csv value name=r3 scope=total stat=raw)" "$coverage * $value" 0.1
}

test_intervals_add_up_to_the_run() {
	sim_rate $PMU 0x3e0 0 123456789
	as_member pmctl stat -e EA_L2 -t 100ms -S 1s -o out.csv
	csv out.csv time_s,value kind=event scope=total >values
	assert_between "$(wc -l <values)" 3 12
	assert_eq "$(awk -F, '$1 != "" { sum += $2 } END { printf "%d", sum }' values)" \
		"$(sed -n 's/^,//p' values)"
}

test_repeats_give_mean_and_spread() {
	cat >app <<-EOF
		echo >>runs
		echo "$PMU 0x3e0 0 \$(wc -l <runs)000000000" >$SIM/add
	EOF
	pmctl stat -g ENERGY -r 3 -o out.csv sh app
	assert_eq "$(csv out.csv value 'name=Energy L2' scope=total stat=mean)" 64
	assert_eq "$(csv out.csv value 'name=Energy L2' scope=total stat=stddev)" 32
}

test_library_measures_from_inside_a_program() {
	sim_rate $PMU 0x3e0 4 1000000000
	as_member taskset -c 5 measure_group ENERGY >out
	assert_near "$(sed -n 's/^Power L2: \(.*\) W (ok)$/\1/p' out)" 32 10
}
