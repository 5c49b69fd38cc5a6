#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --baseline and --fail-if.
# shellcheck disable=SC2016,SC2154 # inner shells expand; bats sets stderr

load report

# In new.json, loop1's L2 energy rises from 4 J to 4.2 J.
write_runs() {
	rank 0 1 >old.json
	rank 0 1 '.job = "4712" | .host = "other" | .sections[0].readings[6].count = 131250000' >new.json
}

# gate STATUS CONDITION...
gate() {
	local conditions=("${@:2}")

	run "-$1" --separate-stderr pmctl report --baseline old.json new.json "${conditions[@]/#/--fail-if=}"
}

@test "the change is shown per region and metric" {
	write_runs
	pmctl report --baseline old.json new.json >table
	grep -Eq '^Energy L2 \[J\] +4 +4\.2 +\+0\.2 +\+5\.0%$' table
	grep -Eq '^Energy L2 \[J\] +8 +8 +0 +\+0\.0%$' table
	pmctl report --baseline old.json new.json -o out.csv
	[ "$(csv out.csv value name=EA_L2 stat=baseline | xargs)" = '4000000000 8000000000' ]
	[ "$(csv out.csv value 'name=Energy L2' stat=change | xargs)" = '0.2 0' ]
	pmctl report --baseline old.json new.json --format json | pmctl report -O - | cmp - out.csv
}

@test "a region on one side only is shown, and cannot be tested" {
	write_runs
	rank 0 1 '.sections[1].region = "renamed"' >new.json
	pmctl report --baseline old.json new.json -o out.csv
	[ "$(csv out.csv region,status 'name=Energy L2' stat=change | xargs)" = \
		'loop1,ok renamed,not-counted loop2,not-counted' ]
	gate 0 'loop1:Energy L2>+1%'
	gate 2 'loop2:Energy L2>+1%'
	gate 2 'Energy L2>+1%'
}

@test "a condition on the change exits 1 exactly when it holds" {
	write_runs
	gate 1 'Energy L2>+4.9%'
	[[ $stderr == *'loop1: Energy L2 changed by +0.2 J (+5%) from 4'* && $output == *Baseline* ]]
	gate 0 'Energy L2>+5%'
	gate 1 'Energy L2 >= +5 %'
	gate 1 'energy l2 [J]>4%'
	gate 0 'loop2:Energy L2>+1%'
	gate 1 'loop1:Energy L2>+0.1'
	gate 0 'Energy L2<-1%' 'calls!=+0'
	gate 1 'Energy L2<-1%' 'EA_L2==+200000000'
}

# series FILE COUNT...: repeats that start so many processes.
series() {
	printf '%s\n' "${@:2}" | pmctl stat -r $(($# - 1)) -e page-faults -o "$1" \
		sh -c 'read -r n; for _ in $(seq $n); do env true; done'
}

@test "a change within noise fails no condition that no change would pass" {
	series old.json 1 18 4 16 2
	series new.json 20 1 18 4 16
	gate 0 'page-faults>+5%'
	[[ $stderr == *"does not hold"*"within noise" ]]
	gate 0 'page-faults!=+0'
	gate 1 'page-faults<+500%'
	series new.json 50 51 52
	gate 1 'page-faults>+5%'
	[[ $stderr != *noise* ]]
	series new.json 20
	gate 1 'page-faults>+5%'
	[[ $stderr == *"noise is unknown"* ]]
}

@test "a condition with no sign tests the value, and needs no baseline" {
	write_runs
	run -1 pmctl report new.json --fail-if 'Energy total>100'
	run -0 pmctl report new.json --fail-if 'loop1:Energy total>100'
	run -1 pmctl report new.json --fail-if 'time<5e0'
	refused 'needs --baseline' new.json --fail-if 'Energy total>+5%'
}

@test "a value that is missing or not ok exits 2" {
	write_runs
	gate 2 'Energy totl>+5%'
	[[ $stderr == *"no 'Energy totl'"* ]]
	gate 2 'nowhere:Energy total>+5%'
	gate 2 'Energy L2>+1%' 'nothing>1'
	rank 0 1 '.sections[0].readings[6].status = "estimated"' >old.json
	gate 2 'Energy L2>+500%'
	gate 0 'Energy Core>+1%'
}

@test "a program that was killed, or ended unlike the baseline's, exits 2" {
	ending() {
		pmctl stat -e page-faults -o "$1" "${@:3}" sh -c "$2" 2>/dev/null || true
	}
	ending old.json true
	ending new.json 'kill -KILL $$'
	gate 2 'page-faults>+500%'
	[[ $stderr == *"killed by signal 9"* ]]
	run -2 pmctl report new.json --fail-if 'page-faults>1e9'
	ending new.json '[ ! -e once ] && touch once' -r 3
	gate 2 'page-faults>+500%'
	[[ $stderr == *"exited with 1, and the baseline's with 0"* ]]
	ending old.json false
	gate 0 'page-faults>+500%'
}

@test "a region's name may hold colons and operators" {
	rank 0 1 '.sections[0].region = "std::less<a>=b"' >new.json
	run -1 pmctl report new.json --fail-if 'std::less<a>=b:Energy total<100'
	run -0 pmctl report new.json --fail-if 'std::less<a>=b:Energy total>100'
}

@test "merges are compared by their totals" {
	for n in 0 1; do
		rank $n 2 >old.$n.json
		rank $n 2 ".sections[0].readings[6].count *= $((n + 1))" >new.$n.json
	done
	run -1 pmctl report --baseline old.0.json --baseline old.1.json new.?.json --fail-if 'Energy L2==+50%'
	run -0 pmctl report --baseline old.0.json --baseline old.1.json new.?.json --fail-if 'Energy L2>+50%'
}

@test "a malformed condition is a usage error" {
	write_runs
	for condition in '' 'Energy total' '>5' 'x>' 'x>five' 'x>5%%' 'x>nan' 'x>1,5' 'x=>5' 'x>>5' 'x<>5' 'x>0x10'; do
		refused '[REGION:]METRIC OP' new.json --baseline old.json --fail-if "$condition"
	done
	refused 'name a file'
	refused "unknown option '--frob'" new.json --frob
}
