#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What people read: the table, and names in every format.
# shellcheck disable=SC2016,SC2154 # jq expands; bats sets stderr

load views

named() {
	rank 0 1 --arg name "$1" '.sections[0].region = $name' >named.json
}

@test "384 CPUs fit 80 columns: totals first, then one row each" {
	whole_run 384 "$MEM_DP" | pmctl report - >table
	fits table
	[ "$(grep -c '^cpu [0-9]' table)" = 384 ]
	sed '/^Per cpu/q' table | grep -Eq '^DP \[MFLOP/s\] +1536000$'
	grep -Eq '^cpu 383 +4000 .* 0\.5$' table
}

@test "a few CPUs show every column, in as many tables as that takes" {
	whole_run 4 "$MEM_DP" | pmctl report - >table
	fits table
	grep -Eq '^cpu 3 .* 1000000000 +2000000000$' table
}

@test "merges, timelines, repeats and comparisons fit 80 columns" {
	for n in {0..23}; do rank "$n" 25 >"out.$n.json"; done
	pmctl report out.*.json >table
	grep -Eq '^Energy total \[J\] +1632 +68 +68 +68 +partial' table
	[ "$(grep -c '^rank 23 node2 ' table)" = 2 ]
	for sample in "$SAMPLES"/*.json; do
		pmctl report "$sample"
		pmctl report "$sample" --baseline "$sample"
	done >>table
	rank 0 1 '.sections[0].region = "conjugate_gradient_preconditioner"' | pmctl report - >>table
	fits table
}

@test "a long name passes 80 columns only in its heading, and stays whole in the overview" {
	for name in "$(printf 'x%.0s' {1..1024})" "$(printf '速度%.0s' {1..30})" "Solver<$(printf 'T%.0s' {1..70})>::run"; do
		regions 3 | jq --arg name "$name" '.sections[0].region = $name' | pmctl report - >table
		[ "$(grep -Fv "Region $name, group" table | LC_ALL=C.UTF-8 wc -L)" -le 80 ]
		[ "$(sed '1,/^loop2 /d; /^$/,$d; s/ .*//' table | tr -d '\n')" = "$name" ]
	done
}

@test "long lists of ranks and a rank's timeline fit 80 columns" {
	for n in {0..98..2}; do rank "$n" 100 >"out.$n.json"; done
	pmctl report out.*.json >table
	rank 12345 20000 '.groups[0].metrics |= .[:6] | .sections |= [.[0] | .region = ""] |
		.intervals = [{ sections: [.sections[0] | .end_ns = 4e9] }]' | pmctl report - >>table
	grep -q ' rank 12345$' table
	fits table
}

@test "a status stands beside its total, even if the notes have to wrap" {
	pmctl report "$SAMPLES/v1-merge.json" --format json | jq 'del(.baseline)' | pmctl report - >table
	grep -Eq '^Energy total \[J\] +4\.8669 +8\.88235 +estimated 51%' table
	fits table
}

@test "a missing value is no zero, and its cause is explained once" {
	rank 0 1 '(.sections[].readings[] | select(.event == 2)) += { status: "denied", note: "paranoid" }' |
		pmctl report - >table
	[ "$(grep -Ec '^Energy HBM \[J\] +n/a +denied \[1\]$' table)" = 2 ]
	[ "$(grep -c 'paranoid: kernel.perf_event_paranoid forbids' table)" = 1 ]
	run -1 grep -E '(HBM|total|MEMORY).* 0( |$)' table
}

@test "a rank's table names the rank, and shows the view beside the share" {
	rank 3 4 | pmctl report - >table
	grep -q '^Region loop2, group ENERGY, rank 3: 8 s, 600 calls, 6 threads$' table
	grep -Eq '^Energy L2 \[J\] +4 +8$' table
}

@test "regions come first, the dearest on top, and a pipe still gets all their tables" {
	regions 12 | pmctl report - >table
	fits table
	[ "$(sed '/^Region loop1,/q' table | grep -o '^loop[0-9]*' | xargs)" = "$(echo loop{12..1})" ]
	# 816 J of 68 x (1 + ... + 12).
	grep -Eq '^loop12 +15\.4% +48 +600 +816 +17$' table
	[ "$(grep -c '^Energy HBM \[J\] ' table)" = 12 ]
}

@test "regions are sorted by energy where it is known, and else by time" {
	regions 2 | jq '.sections[0].readings[].count *= 3' >run.json
	pmctl report run.json | grep -m1 -E '^loop' | grep -E '^loop1 +60\.0% '
	jq '.sections[0].readings[] += { status: "denied", note: "paranoid" }' run.json |
		pmctl report - >table
	grep -q '^All regions of group ENERGY, by time' table
	grep -m1 -E '^loop' table | grep -E '^loop2 +66\.7% '
	grep -Eq '^loop1 +33\.3% +4 +600 +denied +denied +\[1\]$' table
}

@test "the overview shows the parts of a whole that has no value, and not what a machine lacks" {
	regions 2 | jq '(.sections[].readings[] | select(.event == 2)) +=
		{ status: "unsupported", note: "no-event" }' | pmctl report - >table
	# Energy total, then the energy and power of the cores and of L2.
	grep -Eq '^loop2 +66\.7% +8 +unsupported +96 +12 +8 +1$' table
}

@test "a terminal gets the totals and the CMGs of 48 cores on one screen, and --full the rest" {
	energy_on_48_cores >run.json
	on_terminal report run.json >table
	fits table
	[ "$(wc -l <table)" -le 35 ]
	grep -Eq '^Energy total \[J\] +1,568$' table
	[ "$(grep -Ec '^cmg [0-3] +392 +98 ' table)" = 4 ]
	[ "$(grep -c -- --full table)" = 1 ]
	run -1 grep -E '^(cpu [0-9]|EA_CORE)' table

	on_terminal report --full run.json >table
	[ "$(grep -c '^cpu [0-9]' table)" = 48 ]
	grep -Eq '^EA_CORE \[nJ\] +384,000,000,000$' table
	run -1 grep -- --full table
	pmctl report run.json | grep -E '^EA_CORE \[nJ\] +384000000000$'
}

@test "many notes are cut to fit the screen, but never the remedy for a missing value" {
	energy_on_48_cores | jq '.sections[0].readings[].note =
		"no-tofu-pcie thread-view user-mode-only idle-left-out program-only"' >run.json
	on_terminal report run.json >table
	[ "$(wc -l <table)" -le 35 ]
	[ "$(grep -c '^\[[1-5]\] ' table)" = 5 ]
	run -1 grep '^    [a-z]' table
	jq '.sections[0].readings[-1] += { status: "denied", note: "paranoid" }' run.json >denied.json
	cause() { sed -n '/^\[.\] paranoid:/,/^[^ ]/p' | head -n -1; }
	[ "$(on_terminal report denied.json | cause)" = "$(pmctl report denied.json | cause | grep .)" ]
	on_terminal report denied.json | cause | grep '^    '
}

@test "a terminal gets regions as one overview of the group's headlines, with their bounds" {
	kernels >run.json
	on_terminal report run.json >table
	fits table
	[ "$(wc -l <table)" -le 20 ]
	# 192 GFLOP/s at 0.5 FLOP/Byte under 1,024 GB/s; 1,536 GFLOP/s under 3,072.
	grep -Eq '^triad +66\.7% +2 +48 +192,000 +384,000 +0\.5 +memory 38%$' table
	grep -Eq '^dgemm +33\.3% +1 +48 +1,536,000 +76,800 +20 +compute 50%$' table
	run -1 grep -Ew 'read|write' table
	on_terminal report run.json --peak-bandwidth 768 | grep 'memory 50%'
	pmctl report run.json | grep -x 'Bound by compute, at 50% of that peak.'
	jq 'del(.topology.a64fx) | .topology.cpu_model = "other"' run.json | pmctl report - >table
	run -1 grep -i bound table
}

@test "a count too large for a double is exact, with or without commas" {
	whole_run 1 '{ "name": "G", "events": ["E"], "metrics": [] }' |
		jq '.sections[0].readings[0].count = "18446744073709551615"' >run.json
	pmctl report run.json | grep -E '^E +18446744073709551615$'
	on_terminal report run.json | grep -E '^E +18,446,744,073,709,551,615$'
}

@test "columns stay in line beside wide, narrow and combining characters" {
	regions 3 | jq '.sections[0].region = "😀😀" | .sections[1].region = "e\u0301ｶ"' |
		LC_ALL=C pmctl report - | sed -n '/^All regions/,/^$/p' | tail -n 4 | head -n 3 >table
	[ "$(while read -r line; do LC_ALL=C.UTF-8 wc -L <<<"$line"; done <table | uniq | wc -l)" = 1 ]
}

@test "ordinary names come back unchanged" {
	for name in 'a b' 'std::vector<T>' 'C:\dir\x' 'größe 速度' "$(printf 'x%.0s' {1..1024})"; do
		named "$name"
		pmctl report named.json | grep -Fq "Region $name, group"
		pmctl report named.json -O | grep -Fq ",$name,ENERGY,"
		[ "$(pmctl report named.json --format json | jq -r '.rows[0].region')" = "$name" ]
	done
	named $'one, "two"\nthree'
	[[ $(pmctl report named.json -O) == *$',"one, ""two""\nthree",ENERGY,'* ]]
}

@test "a name cannot act as a formula, a terminal escape or markup" {
	for name in '=1+1:\x3d1+1' '+1:\x2b1' '-1:\x2d1' '@A1:\x40A1'; do
		named "${name%:*}"
		pmctl report named.json -O | grep -Fq ",${name#*:},ENERGY,"
	done
	named $'\e[2J\xc2\x9b\r'
	pmctl report named.json | grep -Fq 'Region \x1b[2J\xc2\x9b\x0d, group'
	pmctl report named.json --format json | grep -Fq '"\u001b[2J\u009b\u000d"'
	named '</svg><script>alert("x")</script>&'
	pmctl report named.json -o page.html
	grep -Fq '&lt;/svg&gt;&lt;script&gt;alert(&quot;x&quot;)&lt;/script&gt;&amp;' page.html
	run -1 grep -F '<script' page.html
}

@test "bytes that are not UTF-8 stay distinct from the text of their escape" {
	rank 0 1 '.sections[0].region = "a\\xff" | .sections[1].region = "a\\x5cxff"' >named.json
	pmctl report named.json -o out.csv
	[ "$(csv out.csv region name=calls)" = 'a\xff'$'\n''a\x5cxff' ]
	iconv -f UTF-8 -t UTF-8 out.csv >/dev/null
}
