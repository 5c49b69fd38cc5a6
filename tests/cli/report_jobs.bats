#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Whole jobs: directories, brief merges, and pmctl-mpi.
# shellcheck disable=SC2016,SC2154 # jq expands; bats sets stderr

load report

# launch DIR JOB RANKS [JQ-FILTER]: writes its files as `stat -o DIR/` does, two ranks to a host.
launch() {
	local n

	for ((n = 0; n < $3; n++)); do
		mkdir -p "$1/$2/node$((n / 2))"
		rank $((n % 2)) "$3" -c ".job = \"$2\" | .rank = $n | .host = \"node$((n / 2))\" | ${4-.}" |
			gzip >"$1/$2/node$((n / 2))/$n.1.json.gz"
	done
}

energy() {
	csv "$1" value,status host= rank= region=loop1 'name=Energy total'
}

@test "a directory is merged, and its brief merge is the full one's rows of the job" {
	launch out 7 6
	touch out/7/node0/.draft.json.gz out/README
	pmctl report out -o full.csv
	pmctl report --brief out -o brief.csv
	[ "$(energy brief.csv)" = 408,ok ]
	grep -E '^(host,|,)' full.csv | diff - brief.csv
	pmctl report --brief out/7/*/*.gz -O | cmp - brief.csv
}

@test "a rank that did not get past its first run belongs to the others' first repeat" {
	launch out 7 3 'if .rank < 2 then { format, schema_version, runs: [.repeat = (1, 2)] } else . end'
	pmctl report out -o full.csv
	pmctl report --brief out -o brief.csv
	[ "$(energy brief.csv)" = 170,partial ]
	grep -E '^(host,|,)' full.csv | diff - brief.csv
}

@test "a merge among the ranks' files does not count twice" {
	launch out 7 4
	pmctl report out/7/*/*.gz -o out/all.json
	for brief in '' --brief; do
		pmctl report $brief out -o job.csv
		[ "$(energy job.csv)" = 272,ok ]
		[ "$(csv job.csv value name=repeated_ranks)" = 0-3 ]
	done
}

@test "in a directory a damaged file is named, and counts as a missing rank" {
	launch out 7 4
	truncate -s -4 out/7/node0/1.1.json.gz
	printf X | dd of=out/7/node1/2.1.json.gz bs=1 seek=400 conv=notrunc status=none
	: >out/7/node1/3.1.json.gz
	for brief in '' --brief; do
		run -0 --separate-stderr pmctl report $brief out -o job.csv
		[[ $stderr == *'1.1.json.gz is damaged'*'2.1.json.gz is damaged'*'3.1.json.gz is empty'* ]]
		[ "$(energy job.csv)" = 68,partial ]
		[ "$(csv job.csv value name=missing_ranks)" = 1-3 ]
	done
	refused '1.1.json.gz is damaged' out/7/node0/*.gz
}

@test "a damaged file makes the totals partial where the job's size is unknown" {
	launch out 7 3 '.ranks = null'
	: >out/7/node1/2.1.json.gz
	for brief in '' --brief; do
		pmctl report $brief out -o job.csv
		[ "$(energy job.csv)" = 136,partial ]
	done
	pmctl report out -o stored.json
	rank 0 1 '.job = "7" | .ranks = null | .rank = 2 | .host = "node1"' >late.json
	for brief in '' --brief; do
		pmctl report $brief stored.json late.json -o job.csv
		[ "$(energy job.csv)" = 204,partial ]
	done
}

@test "a region that an unfinished rank had not reached is partial" {
	launch out 7 2 'if .rank == 1 then .unfinished = true | .sections |= .[1:] else . end'
	for brief in '' --brief; do
		pmctl report $brief out -o job.csv
		[ "$(energy job.csv)" = 68,partial ]
	done
	pmctl report out -o job.csv
	[ "$(csv job.csv status region=loop1 'name=Energy total' scope=cmg)" = partial ]
}

@test "the sum of steps is partial if one is lost or unfinished" {
	sum_status() {
		pmctl report out -o all.json
		jq -r '.rows[] | select(.region == "loop1" and .name == "Energy total" and .stat == "").status' all.json
	}
	for step in 0 1 2; do
		launch out 7.$step 2 '.batch = "7"'
	done
	[ "$(sum_status)" = ok ]
	launch out 7.2 2 '.batch = "7" | .unfinished = true | .sections |= .[1:]'
	[ "$(sum_status)" = partial ]
	truncate -s 0 out/7.2/*/*.gz
	[ "$(sum_status)" = partial ]
}

@test "--fail-if exits 2 if any rank was killed, whichever failed first" {
	launch out 7 2 'if .rank == 0 then .exit_status = 1 else .signal = 15 end'
	for brief in '' --brief; do
		run -2 pmctl report $brief out --fail-if 'loop1:Energy total>1000'
	done
}

@test "files that are not of one launch are refused" {
	rank 0 2 '.launch = "a" | .uid = "1"' >a.json
	rank 1 4 '.launch = "a" | .uid = "1"' >size.json
	rank 1 2 '.launch = "b" | .uid = "1"' >launch.json
	rank 1 2 '.launch = "a" | .uid = "2"' >user.json
	rank 1 2 '.launch = "a" | .uid = "1" | .groups[0].name = "MEM"' >groups.json
	for brief in '' --brief; do
		refused 'a.json and size.json are from different launches' $brief a.json size.json
		refused 'a.json and launch.json are from different launches' $brief a.json launch.json
		refused 'a.json and user.json were measured by different users' $brief a.json user.json
		refused 'a.json and groups.json measured different groups' $brief a.json groups.json
	done
}

@test "a rank that ran twice under one key in a directory is refused" {
	launch out 7 2
	zcat out/7/node0/1.1.json.gz | jq '.run_id = "2"' >out/7/node0/1.2.json
	refused 'are from different launches with one job key' out
	refused 'are from different launches with one job key' --brief out
}

@test "the launches in a directory stand side by side, with the sum of a batch job's steps" {
	launch out 7.0 2 '.batch = "7"'
	launch out 7.1 4 '.batch = "7"'
	pmctl report out -o all.json
	total='.rows[] | select(.region == "loop1" and .name == "Energy total" and .stat == "").value'
	[ "$(jq "(.each[], .) | $total" all.json | xargs)" = '136 272 408' ]
}

@test "a brief merge's file reads back, and is a baseline, but cannot be merged" {
	launch out 7 4
	pmctl report --brief out -o brief.json
	pmctl report --brief out -O | cmp - <(pmctl report brief.json -O)
	[ "$(jq -c '[.rows[] | select(.part).name] | unique' <(pmctl report brief.json --format json))" != '[]' ]
	jq -S . brief.json | pmctl report - -O | cmp - <(pmctl report brief.json -O)
	pmctl report out --baseline brief.json --fail-if 'Energy total!=+0'
	rank 0 1 '.sections[1].region = "gone" | .messages = ["Old."]' >old.json
	pmctl report --brief out --baseline old.json -o compared.json
	pmctl report --brief out --baseline old.json -O | cmp - <(pmctl report compared.json -O)
	refused 'brief.json holds only totals' brief.json out/7/node0/0.1.json.gz
}

@test "text that is not ASCII reads back" {
	rank 0 1 '.sections[0].region = "Δt ☃" | .command = ["größe"]' | pmctl report - -o a.json
	pmctl report a.json -o a.csv
	[ "$(csv a.csv value 'region=Δt ☃' 'name=Energy total' scope=total)" = 68 ]
}

@test "a result records its start, its end and the OpenMP settings" {
	before=$(date +%s)
	run -3 env OMP_NUM_THREADS=3 pmctl stat -e task-clock -t 20ms -o a.json sh -c 'sleep 0.1; exit 3'
	jq -e --argjson before "$before" '.exit_status == 3 and .environment == ["OMP_NUM_THREADS=3"] and
		.start_s >= $before and .start_s <= now and
		(.start_s + (.intervals[0].rows[0] | .time_s - .wall_time_s) | fabs) < 0.01' a.json
}

@test "pmctl-mpi gives the brief rows on any number of processes, and its errors once" {
	command -v pmctl-mpi || skip 'it is built only where mpicc is found'
	launch out 7 7
	: >out/7/node2/4.1.json.gz
	pmctl report --brief out -o expected.csv
	for processes in 1 3; do
		timeout 120 mpirun -n $processes pmctl-mpi report out -o mpi.csv
		cmp mpi.csv expected.csv
	done
	launch out 7 4 'if .rank > 1 then .groups[0].name = "MEM" else . end | .ranks = 7'
	run -125 timeout 120 mpirun -n 2 pmctl-mpi report out
	[ "$(grep -c 'measured different groups' <<<"$output")" = 1 ]
}

@test "pmctl-mpi says so if one of its processes cannot see the directory" {
	command -v pmctl-mpi || skip 'it is built only where mpicc is found'
	launch out 7 4
	mkdir elsewhere
	run -125 timeout 120 mpirun -n 1 pmctl-mpi report out : -n 1 -wdir "$PWD/elsewhere" pmctl-mpi report out
	[[ $output == *'process 1 cannot read out: No such file'* ]]
}
