#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Every kind of result that the last release writes reads back whole, and so do its groups.

load compat

setup_file() {
	find_release
	cd "$BATS_FILE_TMPDIR" || return
	build_old play tests/cli/programs/play.c -l:libpmctl-marker.a
	printf '%s\n' EVENTSET 'F page-faults' 'T task-clock' METRICS 'Twice [faults] 2*F' \
		'Rate [1/s] F/time' 'Nothing F/0' >FAULTS.txt
	export PATH=$BATS_FILE_TMPDIR:$PATH GROUP=$BATS_FILE_TMPDIR/FAULTS.txt
}

# Each row that `report` prints, once for each of its notes: rows may gain notes and columns.
rows() {
	"$@" --format json | jq -c '(.intervals[]?.rows[], .rows[]) |
		[.host, .rank, .time_s, .region, .group, .kind, .name, .scope, .id, .stat, .value,
		 .unit, .status, .coverage] + (.note | split(" ") + [""] | .[] | [.])'
}

# reads_back ARG...: this `report` shows all that the release's does, also of its own copy.
reads_back() {
	rows old report "$@" >released
	kept released <(rows pmctl report "$@")
	pmctl report "$@" -o copy.json
	kept released <(rows pmctl report copy.json)
}

# ranks SIZE RANK...: writes rank.RANK.json.
ranks() {
	for rank in "${@:2}"; do
		PMI_RANK=$rank PMI_SIZE=$1 old stat -g "$GROUP" --job j -o rank.%r.json play touch $((100 * rank + 1))
	done
}

@test "a whole run, with events that cannot be counted" {
	old stat -g "$GROUP" -g ENERGY -e cycles,context-switches -o run.json play touch 100
	reads_back run.json
}

@test "a run on chosen CPUs" {
	old stat -g "$GROUP" -C N:0 -o run.json play touch 100
	reads_back run.json
}

@test "regions of several threads and groups, one of them open, and a snapshot" {
	old stat -m -g "$GROUP" -e minor-faults -o run.json play omp 2 [ begin a touch 100 end a ] \
		snapshot snapshot.json next begin b touch 10 end b begin open
	reads_back run.json
	reads_back snapshot.json
}

@test "names of any bytes" {
	for name in 'größe 計算 🔥' $'\xff\x01"\\x41' '=sum,\n'; do
		old stat -m -e page-faults -o run.json play begin "$name" end "$name"
		# The release's own reader depends on json-c's version here, so its writer is the witness.
		kept <(jq -c '.rows[] | [.region, .name, .value]' run.json) \
			<(pmctl report run.json --format json | jq -c '.rows[] | [.region, .name, .value]')
	done
}

@test "repeats" {
	old stat -g "$GROUP" -r 3 -o run.json play touch 100
	reads_back run.json
}

@test "a timeline, whole and cut off" {
	old stat -g "$GROUP" -t 10ms -o run.json play touch 100 sleep 200
	reads_back run.json
	head -n "$(grep -n -m 1 time_s run.json | cut -d: -f1)" run.json >cut.json
	reads_back cut.json
	grep -q cut-off released
}

@test "the ranks of a job, and their merge, also with a rank missing" {
	ranks 3 0 1 2
	for rank in 0 1 2; do
		reads_back rank.$rank.json
	done
	old report rank.?.json -o whole.json
	reads_back whole.json
	old report rank.[02].json -o part.json
	reads_back part.json
	grep -q missing-rank released
	reads_back rank.?.json
}

@test "a comparison" {
	ranks 2 0 1
	old report --baseline rank.0.json rank.1.json -o comparison.json
	reads_back comparison.json
	grep -q '"change"' released
}

@test "the release's group files keep their events and formulas" {
	local -A cpus=([amd]=zen3 [generic]=icelake-sp [intel]=icelake-sp)
	local query='.. | objects | select(has("metrics")) | [.name, .summary, .error],
		(.events[] | [.label, .name, .error]), (.metrics[] | [.name, .unit, .formula, .error])'

	for file in "$SOURCE"/user/data/groups/*/*.txt; do
		family=$(basename "${file%/*}")
		set -- list groups "$file" --cpu "${cpus[$family]-$family}" --format json
		kept <(old "$@" | jq -c "$query") <(pmctl "$@" | jq -c "$query")
	done
}
