# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Two ranks in one CMG, which split its energy by time where no module does it for them.
# machines: a64fx-small
# build: tests/cli/programs/play.c

L2='armv8_pmuv3_0 0x3e0'
# At 32 nJ a count.
JOULE=31250000

# ranks USER BACKEND STEP...: plays the steps on CPUs 0 and 1, and merges them into job.csv.
ranks() {
	user=$1 backend=$2
	shift 2
	rm -rf flag-* rank.?.json job.csv
	for rank in 0 1; do
		PMI_RANK=$rank PMI_SIZE=2 as_user "$user" taskset -c $rank pmctl stat -m -g ENERGY \
			--backend "$backend" --job test -o rank.%r.json play "$@" &
	done
	wait
	pmctl report -o job.csv rank.0.json rank.1.json
}

# of RANK REGION NAME [COLUMNS]: an empty rank is the job.
of() {
	csv job.csv "${4:-value}" "rank=$1" "region=$2" "name=$3" scope=total stat=
}

MEET='init post flag-%r await flag-0 await flag-1'

# shellcheck disable=SC2086 # the steps are words
test_ranks_in_turn_keep_all_that_they_saw_and_their_times_add_up() {
	for backend in module perf; do
		ranks root $backend $MEET rank 1 [ await flag-next ] begin r sleep 200 \
			add "$L2 0 $JOULE" end r rank 0 [ post flag-next ]
		assert_eq "$(of '' r 'Energy L2' value,status)" 2,ok $backend
		assert_near "$(of '' r time)" \
			"$(awk "BEGIN { print $(of 0 r time) + $(of 1 r time) }")" 1 $backend
	done
}

# Rank 0 is alone in its second span, which a split of its total by time would get wrong.
# shellcheck disable=SC2086 # the steps are words
test_each_span_is_split_by_its_own_time() {
	ranks root perf $MEET rank 1 [ begin r post flag-in await flag-out end r post flag-gone ] \
		rank 0 [ await flag-in begin r sleep 300 add "$L2 0 $((8 * JOULE))" end r \
		post flag-out await flag-gone begin r sleep 300 add "$L2 0 $JOULE" end r ]
	assert_near "$(of 0 r 'Energy L2')" 5 1
	assert_eq "$(of 0 r 'Energy L2' status)" estimated
	assert_contains "$(of 0 r EA_L2 note)" split-by-time
}

# shellcheck disable=SC2086 # the steps are words
test_views_at_steady_power_add_up_to_the_cmg() {
	module_unload
	paranoid 2
	sim_rate $L2 0 $((4 * JOULE))
	ranks outsider auto $MEET rank 1 [ sleep 300 ] begin r spin 600 end r
	sim_rate $L2 0 0
	assert_near "$(of '' r 'Energy L2')" "$(awk "BEGIN { print 4 * $(of '' r time) }")" 3
	assert_eq "$(of '' r 'Energy L2' status)" estimated
	assert_eq "$(find /dev/shm -user outsider)" '' 'tables left behind'
}

# Each sees the whole CMG and takes it for its share, since its table shows nobody else.
# shellcheck disable=SC2086 # the steps are words
test_ranks_with_a_dev_shm_each_do_not_double_the_cmg() {
	for markers in -m ''; do
		rm -rf flag-*
		for rank in 0 1; do
			PMI_RANK=$rank PMI_SIZE=2 unshare -m sh -c 'mount -t tmpfs shm /dev/shm && "$@"' - \
				taskset -c $rank pmctl stat $markers -g ENERGY --backend perf --job test \
				-o rank.%r.json play begin r post flag-%r await flag-0 await flag-1 \
				rank 0 [ add "$L2 0 $JOULE" post flag-added ] await flag-added end r &
		done
		wait
		pmctl report -o job.csv rank.0.json rank.1.json
		assert_eq "$(of '' "${markers:+r}" 'Energy L2' value,status)" 1,estimated "$markers"
		assert_contains "$(of '' "${markers:+r}" EA_L2 note)" overlapping-views
	done
}
