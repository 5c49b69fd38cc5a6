# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Regions on 4 CMGs of 4 CPUs: with the module, through perf as root, and with neither.
# machines: a64fx-small
# build: tests/cli/programs/play.c

PMU=armv8_pmuv3_0
CORE="$PMU 0x1e0"
L2="$PMU 0x3e0"

# on_both CHECK STEP...: plays the steps on each backend, and checks out.csv after each.
on_both() {
	check=$1
	shift
	as_member pmctl stat -m -g ENERGY -o out.csv play "$@" >printed
	"$check"
	rm -rf out.csv flag-*
	pmctl stat --backend perf -m -g ENERGY -o out.csv play "$@" >printed
	"$check"
}

# rows REGION NAME SCOPE [COLUMNS]
rows() {
	csv out.csv "${4:-id,value,status}" "region=$1" "name=$2" "scope=$3" | xargs
}

unprivileged() {
	module_unload
	paranoid 2
}

counted_once() {
	assert_eq "$(rows r EA_L2 cmg)" '0,32000,ok 1,64000,ok'
	assert_eq "$(rows r EA_CORE thread value | tr ' ' '\n' | sort | xargs)" '0 0 0 0 0 800'
	assert_eq "$(rows r calls total value)" 6
	assert_eq "$(awk '{ sum += $7 } END { printf "%.0f", sum }' printed)" 96000 'sum of reads'
}

test_a_cmg_is_counted_once_and_only_if_entered() {
	on_both counted_once add "$L2 0 5" threads 6 [ spread 0 begin r barrier thread 2 [ \
		add "$CORE 2 100" add "$L2 0 1000" add "$L2 4 2000" add "$L2 8 4000" ] barrier end r \
		barrier read r ] add "$L2 0 5"
}

counted_over_the_union() {
	assert_eq "$(rows r EA_L2 cmg)" "0,$((111 * 32)),ok"
}

test_staggered_processes_count_the_union_of_their_spans() {
	on_both counted_over_the_union fork 2 [ spread 0 \
		thread 0 [ begin r add "$L2 0 1" post flag-1 await flag-2 end r post flag-3 ] \
		thread 1 [ await flag-1 begin r add "$L2 0 10" post flag-2 await flag-3 \
		add "$L2 0 100" end r add "$L2 0 1000" ] ]
}

# The second worker's span must not be bridged to the first one's.
dead_holder_released() {
	assert_eq "$(rows r EA_L2 cmg)" "0,$((101 * 32)),partial"
}

# The collector answers a snapshot only after it has dealt with the death.
test_a_killed_worker_leaves_its_domain() {
	on_both dead_holder_released pin 0 fork 1 [ begin r add "$L2 0 1" raise 9 ] \
		snapshot /dev/null add "$L2 0 10" begin r add "$L2 0 100" end r
}

warm_up_forgotten() {
	assert_eq "$(rows r EA_L2 cmg)" '0,320,ok'
	assert_eq "$(rows half EA_L2 cmg status)" estimated
}

test_a_reset_by_every_thread_clears_shared_values() {
	on_both warm_up_forgotten threads 2 [ spread 0 begin r add "$L2 0 1000" end r reset r barrier \
		begin r add "$L2 0 5" end r begin half end half barrier thread 0 [ reset half ] ]
}

move_flagged() {
	assert_eq "$(rows within EA_L2 cmg)" 0,32,ok
	assert_eq "$(rows within EA_CORE total value,status)" 24,ok
	assert_eq "$(rows across EA_L2 cmg id,status)" 0,estimated
	assert_contains "$(rows across EA_L2 cmg note)" thread-moved
	assert_eq "$(rows across EA_CORE total value,status)" 40,ok
	assert_eq "$(rows hops EA_L2 cmg)" '1,32,ok 3,64,ok'
	assert_eq "$(rows hops threads total value)" 1
}

check_moves() {
	on_both move_flagged pin 0 begin within add "$CORE 0 1" pin 1 add "$CORE 1 2" add "$L2 1 1" \
		end within begin across pin 4 add "$CORE 4 5" end across \
		begin hops add "$L2 4 1" end hops pin 12 begin hops add "$L2 12 2" end hops
}

test_thread_counts_follow_a_thread_that_moves() {
	check_moves
}

# glibc before 2.35, as on RHEL 8, does not have the kernel publish the thread's CPU.
test_moves_are_seen_without_rseq() {
	export GLIBC_TUNABLES=glibc.pthread.rseq=0
	check_moves
}

visit_flagged() {
	assert_eq "$(rows near EA_L2 cmg)" 0,32,ok
	assert_eq "$(rows far EA_L2 cmg id,status)" 0,estimated
	assert_contains "$(rows far EA_L2 cmg note)" thread-moved
}

test_a_visit_to_another_cmg_is_seen_after_the_return() {
	on_both visit_flagged pin 0 begin near pin 1 add "$L2 1 1" pin 0 end near \
		begin far pin 5 add "$L2 5 1000" pin 0 end far
}

idle_noted() {
	assert_contains "$(rows asleep EA_CORE total note)" idle-left-out
}

one_span_lost() {
	assert_eq "$(rows r EA_CORE total value,status)" 88,partial
	assert_contains "$(rows r EA_CORE total note)" went-backwards
}

test_a_threads_counter_that_steps_below_zero_loses_only_that_span() {
	on_both one_span_lost pin 0 begin r add "$CORE 0 10" end r \
		begin r add "$CORE 0 $(printf %u -1000)" end r begin r add "$CORE 0 1" end r
}

test_core_energy_says_when_it_leaves_out_idle_time() {
	on_both idle_noted pin 0 begin asleep sleep 100 end asleep
}

test_a_region_of_the_whole_process_has_the_idle_cores_too() {
	as_member pmctl stat --marker=process -C 0-3 -g ENERGY -o out.csv play add "$CORE 3 1000" \
		begin r add "$CORE 3 5" add "$L2 0 1" end r add "$L2 0 1000"
	assert_eq "$(rows r EA_CORE total value,status) $(rows r EA_L2 cmg)" '40,ok 0,32,ok'
}

descriptors_replaced() {
	assert_eq "$(rows r EA_CORE total value,status)" 24,ok
	assert_eq "$(rows later EA_L2 cmg)" 0,32,ok
}

test_a_program_may_close_every_descriptor() {
	on_both descriptors_replaced pin 0 begin r add "$CORE 0 1" end r close-from 3 \
		begin r add "$CORE 0 2" end r close-from 3 begin later add "$L2 0 1" end later
}

numbers_reused() {
	assert_eq "$(cat printed)" ''
	assert_eq "$(rows later EA_L2 cmg)" 0,32,ok
	assert_eq "$(rows later EA_CORE total value,status)" 16,ok
}

test_a_program_may_reuse_the_numbers() {
	on_both numbers_reused pin 0 begin r end r close-from 3 reuse 600 \
		begin later add "$L2 0 1" add "$CORE 0 2" end later
}

test_a_thread_may_leave_the_cpus_that_it_was_started_on() {
	for backend in module perf; do
		taskset -c 0 pmctl stat --backend $backend -m -g ENERGY -o out.csv \
			play pin 9 begin r add "$L2 9 1" end r
		assert_eq "$(rows r EA_L2 cmg)" 2,32,ok $backend
	done
}

test_groups_are_switched_by_the_program() {
	as_member pmctl stat -m -g ENERGY -g FLOPS_DP -o out.csv play threads 2 [ spread 0 repeat 4 [ \
		barrier begin r add "$PMU 0x80c7 %t 3" add "$L2 0 1" end r barrier next ] ]
	assert_csv out.csv 128 group=ENERGY name=EA_L2 scope=total
	assert_csv out.csv 12 group=FLOPS_DP name=FP_DP_FIXED_OPS_SPEC scope=total
	assert_csv out.csv '4 4' name=calls scope=total
}

test_events_that_take_turns_are_scaled() {
	events=r1,r2,r3,r4,r5,r8,r10,r12,r16,r17
	for backend in module perf; do
		pmctl stat --backend $backend -m -e $events -o out.csv play begin r spin 300 end r
		assert_eq "$(csv out.csv status kind=event scope=total | sort -u)" scaled $backend
	done
}

test_counters_that_others_hold_are_busy() {
	for backend in module perf; do
		perf stat -o /dev/null -C 0 -e '{r1,r2,r3,r4,r5,r10,r12}:D' \
			pmctl stat --backend $backend -m -e r16,r17 -o out.csv play pin 0 begin r end r
		assert_eq "$(csv out.csv status kind=event scope=total | sort | xargs)" 'busy ok' $backend
	done
}

# Five CMG events fit the eight counters, but not twice over.
test_strict_refuses_only_what_cannot_be_counted() {
	events=r3e0,r3e8,r308,r309,r314
	for backend in module perf; do
		set -- pmctl stat --strict --backend $backend -m -C 0 -e $events -o out.csv
		"$@" play begin r end r
		assert_eq "$(csv out.csv status kind=event scope=total | sort -u)" ok $backend
	done
	# The module would move to another CPU of the CMG.
	run perf stat -o /dev/null -C 0 -e '{r1,r2,r3,r4,r5,r10,r12}:D' "$@" true
	assert_contains "$(cat stderr)" '(busy)'
}

# The module keeps config1 from users, and perf does not.
test_regions_count_what_strict_has_let_pass() {
	paranoid 2
	as_member pmctl stat --strict -m -e "$PMU/config=0x80c7,config1=1/" -o out.csv \
		play begin r end r
	assert_eq "$(csv out.csv status kind=event scope=total)" ok
	assert_eq "$(csv out.csv value name=backend)" perf
}

test_without_the_module_the_best_view_stands_for_its_cmg() {
	unprivileged
	as_outsider pmctl stat -m -g ENERGY -o out.csv play threads 3 [ spread 2 begin r barrier \
		thread 0 [ add "$L2 2 1000" spin 1500 ] thread 2 [ add "$L2 4 500" spin 200 ] barrier end r ]
	assert_eq "$(rows r EA_L2 cmg id)" '0 1'
	# A view that misses part of the time is scaled up, and its count then stands beside it.
	for expected in 0,32000 1,16000; do
		stat=
		[ "$(csv out.csv status name=EA_L2 scope=cmg id=${expected%,*})" = ok ] || stat=raw
		assert_eq "$(csv out.csv id,value name=EA_L2 scope=cmg id=${expected%,*} stat=$stat)" \
			$expected
	done
}

test_without_the_module_a_view_is_honest_about_sleep_and_moves() {
	unprivileged
	as_outsider pmctl stat -m -g ENERGY -o out.csv play pin 0 begin asleep sleep 200 end asleep \
		begin back pin 4 pin 0 end back begin moved pin 4 end moved
	assert_eq "$(rows back EA_L2 cmg status)" estimated
	assert_eq "$(rows asleep EA_L2 cmg id,status)" 0,scaled
	assert_eq "$(rows moved EA_L2 cmg id,status)" 0,estimated
}
