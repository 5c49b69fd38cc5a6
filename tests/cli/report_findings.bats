#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What tables and pages point out: an abnormal end, imbalance, noise, and results side by side.
# shellcheck disable=SC2016 # jq and sh expand

load views

# uneven_job: in job/, four ranks of which rank 2 takes twice as long as the others.
uneven_job() {
	mkdir job
	for n in {0..3}; do
		rank "$n" 4 --argjson n "$n" '.sections[] |= (.time_ns *= if $n == 2 then 2 else 1 end |
			.readings[] |= del(.time_ns))' >"job/$n.json"
	done
}

# series COUNT...: repeated runs of one event that counted so much.
series() {
	whole_run 1 '{ "name": "G", "events": ["E"], "metrics": [] }' | jq --args '. as $run |
		{ format, schema_version, runs: [$ARGS.positional | to_entries[] as $count | $run |
			.repeat = $count.key + 1 | .sections[0].readings[0].count = ($count.value | tonumber)] }' "$@"
}

@test "a program that was killed or failed is named before any number, also in a baseline" {
	pmctl stat -e page-faults -o good.json true
	run -139 pmctl stat -e page-faults -o killed.json sh -c 'kill -SEGV $$'
	run -3 pmctl stat -e page-faults -o failed.json sh -c 'exit 3'
	pmctl report killed.json | sed '/^Group/q' | grep '^Warning: .*signal 11'
	on_terminal report failed.json | sed '/^Group/q' | grep '^Warning: .* 3'
	pmctl report killed.json --format html | sed '/class="plots"/q' | grep 'Warning:.*signal 11'
	pmctl report good.json --baseline killed.json | sed '/^Group/q' |
		grep '^Warning: In the baseline: .*signal 11'
	pmctl report good.json >table
	run -1 grep Warning table
}

@test "an unfinished result says so before any number" {
	pmctl stat -e page-faults -o run.json sh -c 'timeout 30 sh -c "until [ -s run.json ]; do sleep 0.1; done"
		cp run.json early.json'
	pmctl report early.json | sed '/^Group/q' | grep -i '^Warning: .*unfinished'
	pmctl report early.json --format html | sed '/class="plots"/q' | grep -i 'Warning:.*unfinished'
}

@test "a merge names its slowest rank" {
	uneven_job
	on_terminal report job/*.json >table
	fits table
	grep -Eq '^loop2 .* 1\.6 +2$' table
	pmctl report job/*.json |
		grep -x 'Imbalance 1.60: the slowest is rank 2 with 8 s; the mean is 5 s.'
}

@test "a brief merge has each total's imbalance and extreme ranks, and no lists" {
	uneven_job
	pmctl report --brief job >table
	fits table
	# Rank 2 spreads the same 68 J over twice the time.
	grep -Eq '^Power total \[W\] +34 +8\.5 +14\.875 +17 +1\.14286 +2 +0$' table
	run -1 grep '^Per ' table
}

@test "where groups took turns, a table's seconds times its watts are its joules" {
	energy_on_48_cores | jq '.sections[0].span_ns = 12e9 |
		.groups[0].metrics += [{ name: "Runtime (RDTSC)", unit: "s", formula: "time" }]' |
		pmctl report - >table
	grep -q '^Group ENERGY: 12 s, counted for 4 s' table
	grep -Eq '^Runtime \(RDTSC\) \[s\] +12( |$)' table
	grep -Eq '^Power total \[W\] +392 ' table
	grep -Eq '^Energy total \[J\] +4704 ' table
}

@test "merged repeats of a thread's event have no view" {
	for n in 0 1; do
		PMI_RANK=$n PMI_SIZE=2 pmctl stat --job j -r 2 -e task-clock -o "$n.json" true
	done
	pmctl report ./?.json >table
	grep -q '^rank 1 ' table
	run -1 grep -w view table
}

@test "a change has its 95% interval, or else its noise is unknown" {
	series 90 100 110 >old.json
	series 95 105 115 >same.json
	series 190 200 210 >worse.json
	series 200 >once.json
	# With 4 degrees of freedom, 2.776 x 10 x sqrt(2 / 3) = 22.7.
	pmctl report same.json --baseline old.json >table
	grep -Eq '^E +100 +105 +\+5 +\+5\.0% +\+/-22\.7% +within noise' table
	grep -q '^Baseline: old.json\. .* 3 runs' table
	run -1 grep 'Noise is unknown' table
	pmctl report worse.json --baseline old.json | grep -E '^E .* \+100\.0% +\+/-22\.7%$'
	pmctl report once.json --baseline old.json >table
	grep -q '^Noise is unknown' table
	run -1 grep -F '+/-' table
}

@test "long counts and short times stay in one table" {
	series 9000000000 10000000000 11000000000 | jq '.runs[].sections[0].time_ns = 535668123' >run.json
	pmctl report run.json >table
	grep -Eq '^E +10000000000 +1000000000 +10\.0% +9000000000 +11000000000$' table
	fits table
}

@test "results side by side have a line each, a speed-up and a scaling plot" {
	for cpus in 2 8; do
		whole_run $cpus '{ "name": "G", "events": ["E"], "metrics": [] }' |
			jq --argjson cpus $cpus '.job = "j\($cpus)" | .sections[0].time_ns = 16e9 / $cpus' >$cpus.json
	done
	pmctl report --each 2.json 8.json >table
	grep -Eq '^2\.json +2 +8 +1\.00 +2000000000$' table
	grep -Eq '^8\.json +8 +2 +4\.00 +8000000000$' table
	jq '.command = ["./post"]' 8.json >post.json
	pmctl report --each 2.json post.json | grep -E '^post\.json +\./post +8 +2 +8000000000$'
	pmctl report --each 2.json 8.json -o out.csv
	[ "$(csv out.csv result,value name=time stat= | xargs)" = '2.json,8 8.json,2' ]
	pmctl report --each 2.json 8.json -o page.html
	sed -n '/<h3>Scaling: Time/,/<\/figure>/p' page.html >figure
	grep -q '>CPUs<' figure
	[ "$(grep -o 'm-2 0' figure | wc -l)" = 2 ]
}

@test "a rank's timeline is printed even on the narrowest terminal" {
	PMI_RANK=0 PMI_SIZE=1 pmctl stat -t 50ms -e page-faults -o run.json sleep 0.1
	TERMINAL_WIDTH=40 on_terminal report run.json | head -n 100 | grep ' rank 0$'
}

@test "a timeline has the time of day" {
	before=$(date +%s)
	pmctl stat -t 50ms -e page-faults -o run.json sleep 0.1
	pmctl report run.json -o out.csv
	first=$(csv out.csv wall_time_s name=time | head -n 1)
	((before <= ${first%.*} && ${first%.*} <= $(date +%s)))
	TZ=UTC pmctl report run.json >table
	grep -Eq '^Timeline of CUSTOM, from 20[0-9-]+ [0-9:]+ UTC$' table
	grep -Eq '^ +[0-9.]+ +[0-9]+  [0-9]{2}:[0-9]{2}:[0-9]{2}$' table
}
