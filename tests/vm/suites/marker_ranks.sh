# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Four ranks of six threads, two to a CMG: a shared value is counted exactly once.
# machines: a64fx
# build: tests/cli/programs/play.c
# with: mpich
# timeout: 600

L2='armv8_pmuv3_0 0x3e0'
# At 32 nJ a count.
TEN_JOULES=312500000

# Each rank initialises in its own way: first, after a parallel region, from a worker, never.
INIT='rank 0 [ init ] omp 6 [ rank 2 [ thread 3 [ init ] ] ] rank 1 [ init ]'

# held REGION: steps that keep all threads inside from "enter REGION RANK" to "leave REGION RANK".
held() {
	echo "await go-$1-%r omp 6 [ begin $1 barrier thread 0 [ post in-$1-%r await stop-$1-%r ]"
	echo "barrier end $1 ] post out-$1-%r"
}

# signal ORDER ANSWER REGION RANK...
signal() {
	order=$1 answer=$2 region=$3
	shift 3
	for rank; do
		: >"$order-$region-$rank"
	done
	for rank; do
		wait_until test -d "$answer-$region-$rank"
	done
}

enter() {
	signal go in "$@"
}

leave() {
	signal stop out "$@"
}

# burn COUNTS: in each of the two CMGs.
burn() {
	printf "$L2 %s $1\n" 0 12 >"$SIM/add"
}

# start_ranks STEP...
start_ranks() {
	for rank in 0 1 2 3; do
		PMI_RANK=$rank PMI_SIZE=4 as_member pmctl stat -m -g ENERGY --job test \
			--save-every 0 -C $((rank * 6))-$((rank * 6 + 5)) -o rank.%r.json play "$@" &
	done
}

merge() {
	wait
	pmctl report -o job.csv rank.0.json rank.1.json rank.2.json rank.3.json
}

# merged REGION NAME SCOPE [STAT]
merged() {
	csv job.csv value,status "region=$1" "name=$2" "scope=$3" rank= "stat=${4-}" | xargs
}

# shellcheck disable=SC2046,SC2086 # the steps are words
test_ranks_inside_at_any_times_add_up_exactly() {
	start_ranks $INIT $(held together) $(held apart) $(held overlapping)
	burn 999
	enter together 0 1 2 3
	burn $TEN_JOULES
	leave together 0 1 2 3

	enter apart 0 2
	burn $((TEN_JOULES / 4))
	leave apart 0 2
	burn 999
	enter apart 1 3
	burn $((TEN_JOULES * 3 / 4))
	leave apart 1 3

	enter overlapping 0 2
	burn $((TEN_JOULES / 4))
	enter overlapping 1 3
	burn $((TEN_JOULES / 2 + 1))
	leave overlapping 0 2
	burn $((TEN_JOULES / 4 - 1))
	leave overlapping 1 3

	merge
	for region in together apart overlapping; do
		assert_eq "$(merged $region EA_L2 cmg)" '10000000000,ok 10000000000,ok' $region
		assert_eq "$(merged $region 'Energy L2' total)" 20,ok $region
		assert_eq "$(merged $region calls total)" 24,ok $region
	done
	assert_csv job.csv 7.5 region=apart 'name=Energy L2' scope=total rank=1
}

# 100,008 calls. Counts are added only from inside, in amounts that do not split evenly.
# Every rank adds some: one that saw none for a second would call the counter dead.
# A CMG's threads share one CPU, since an emulated CPU takes milliseconds to interrupt another.
test_many_calls_lose_no_count() {
	for rank in 0 1 2 3; do
		PMI_RANK=$rank PMI_SIZE=4 as_member taskset -c $((rank < 2 ? 0 : 12)) \
			pmctl stat -m -g ENERGY --job test -o rank.%r.json play threads 6 [ repeat 9 [ \
			repeat 462 [ begin many end many ] begin many rank 0 [ add "$L2 0 7" ] \
			rank 1 [ add "$L2 0 1" ] rank 2 [ add "$L2 12 2" ] rank 3 [ add "$L2 12 5" ] \
			end many ] ] &
	done
	merge
	assert_eq "$(merged many calls total)" 100008,ok
	assert_eq "$(merged many EA_L2 cmg)" "$((54 * 8 * 32)),ok $((54 * 7 * 32)),ok"
}

# shellcheck disable=SC2046 # the steps are words
test_a_rank_that_is_killed_inside_keeps_its_share() {
	start_ranks rank 1 [ omp 6 [ begin r barrier thread 0 [ post in-r-1 await die raise 9 ] \
		barrier ] ] $(held r)
	enter r 0 1 2 3
	burn $((TEN_JOULES / 2))
	: >die
	wait_until test -s rank.1.json
	burn $((TEN_JOULES / 2))
	leave r 0 2 3
	merge
	assert_eq "$(merged r EA_L2 cmg)" '10000000000,partial 10000000000,ok'
	assert_eq "$(merged r 'Energy L2' total)" 20,partial
}

# shellcheck disable=SC2046,SC2086 # the steps are words
test_the_tables_of_ranks_under_mpirun_add_up() {
	OMP_PROC_BIND=true as_member mpirun.mpich -launcher fork -np 4 -bind-to core:6 \
		-errfile-pattern table.%r pmctl stat --marker -g ENERGY play $INIT $(held r) &
	enter r 0 1 2 3
	burn $TEN_JOULES
	leave r 0 1 2 3
	wait $!
	assert_eq "$(awk '/^Energy L2 \[J\]/ { rows++; sum += $4 } END { print rows, sum }' table.?)" \
		'4 20'
}
