# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Several groups in a whole run: together where they fit, and else in turns.
# machines: a64fx-small

PMU=armv8_pmuv3_0

# group NAME EVENT...: writes NAME.txt.
group() {
	_name=$1
	shift
	{
		echo EVENTSET
		for _event; do
			echo "E_$_event $_event"
		done
	} >"$_name.txt"
}

test_groups_fit_together_if_their_common_events_count_once() {
	group A r1 r2 r3 r4 r5 r9
	group B r1 r2 r3 r4 ra r10
	printf "$PMU %s\\n" '0x1 0 7' '0x10 0 9' >counts
	for backend in module perf; do
		pmctl stat --backend $backend -c 0 -g ./A.txt -g ./B.txt -o out.csv \
			sh -c "cat counts >$SIM/add"
		assert_csv out.csv '7 0 0 0 0 0' group=A kind=event scope=total
		assert_csv out.csv '7 0 0 0 0 9' group=B kind=event scope=total
	done
}

test_group_without_a_turn_is_not_counted() {
	group A r3e0 r1 r2 r3 r4
	group B r5 r9 ra r10 r12
	group C r13 r14 r15 r16 r17
	sim_rate $PMU 0x3e0 0 1000000000
	pmctl stat -c 0 -g ./A.txt -g ./B.txt -g ./C.txt -e page-faults -T 2s -S 2.5s -o out.csv
	assert_eq "$(csv out.csv value,status group=C kind=event scope=total | sort -u)" ,not-counted
	assert_eq "$(csv out.csv status name=page-faults scope=total)" ok
	csv out.csv status,coverage,value group=A kind=event scope=total | head -n 1 >first
	IFS=, read -r status coverage value <first
	assert_eq "$status" scaled
	assert_between "$coverage" 0.4 0.99
	assert_near "$(csv out.csv value group=A kind=event scope=total stat=raw | head -n 1)" \
		"$coverage * $value" 0.1
}

test_ranks_that_start_apart_take_their_turns_in_step() {
	group A r3e0 r1 r2 r3 r4
	group B r5 r9 ra r10 r12
	sim_rate $PMU 0x3e0 0 1000000000
	for rank in 0 1; do
		PMI_RANK=$rank PMI_SIZE=2 as_member pmctl stat -c $rank -g ./A.txt -g ./B.txt \
			--job j -T 500ms -S 6s -o $rank.csv &
		sleep 0.5
	done
	wait
	# Out of step, each would have the CMG to itself in its turns.
	assert_between "$(csv 0.csv value group=A kind=event scope=cmg)" 1 \
		"0.8 * $(csv 0.csv value group=A kind=event scope=cmg stat=view)"
}
