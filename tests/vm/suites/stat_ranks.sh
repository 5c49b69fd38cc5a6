# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Whole runs of ranks that share a CMG, mostly without the module and with an L2 that draws 4 W.
# machines: a64fx-small
# build: tests/cli/programs/play.c

prepare() {
	module_unload
	paranoid 2
	sim_rate armv8_pmuv3_0 0x3e0 0 125000000
}

# rank USER NUMBER STEP...
rank() {
	_user=$1 _rank=$2
	shift 2
	PMI_RANK=$_rank PMI_SIZE=2 as_user "$_user" taskset -c "$_rank" \
		pmctl stat -g ENERGY --job j -o "$_rank.json" play "$@"
}

# job NAME: the merged total
job() {
	csv job.csv value "name=$1" scope=total rank=
}

# assert_steady_job: the job's joules and watts are those of 4 W while any rank ran.
assert_steady_job() {
	pmctl report -o job.csv 0.json 1.json
	assert_near "$(job 'Power L2')" 4 2
	assert_near "$(job 'Energy L2')" "4 * $(job time)" 2
	assert_near "$(csv job.csv value,rank 'name=Energy L2' scope=total |
		awk -F, '$2 != "" { sum += $1 } END { print sum }')" "$(job 'Energy L2')" 0.1
}

test_overlapping_ranks_split_the_cmg() {
	prepare
	for user in outsider root; do
		rm -rf up ./*.json
		rank $user 0 spin 1000 post up spin 2000 &
		wait_until test -d up
		rank $user 1 spin 3000
		wait
		assert_steady_job
		assert_eq "$(csv job.csv status 'name=Energy L2' scope=total rank=)" estimated
		assert_between "$(job time)" 4 \
			"$(csv job.csv value name=time scope=total rank=0) + $(csv job.csv value name=time scope=total rank=1) - 0.3"
	done
}

test_ranks_in_turn_each_have_it_whole() {
	prepare
	rank root 0 spin 1000
	rank root 1 spin 1000
	assert_steady_job
	assert_eq "$(csv job.csv status 'name=Energy L2' scope=total rank=)" ok
}

test_a_rank_in_its_delay_takes_no_share() {
	PMI_RANK=1 PMI_SIZE=2 as_member pmctl stat -c 1 -e EA_L2 --job j -D 1h -o 1.csv \
		play post up await added &
	wait_until test -d up
	PMI_RANK=0 PMI_SIZE=2 as_member pmctl stat -c 0 -e EA_L2 --job j -o 0.csv \
		play add 'armv8_pmuv3_0 0x3e0 0 1000' post added
	wait
	assert_csv 0.csv 32000 name=EA_L2 scope=total
}
