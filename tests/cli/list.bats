#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# pmctl list on any machine.
# shellcheck disable=SC2154 # bats sets stderr

load stat

# refused TEXT ARGUMENT...: list fails with that in its message, and prints nothing else.
refused() {
	run -125 --separate-stderr pmctl list "${@:2}"
	[[ $stderr == *"$1"* ]]
	[ -z "$output" ]
}

@test "another CPU's events have scopes, units and descriptions, but no verdict" {
	pmctl list events --cpu a64fx --format csv >out.csv
	[ "$(csv out.csv name scope=cmg | wc -l)" = 18 ]
	[ "$(csv out.csv component,scope,unit name=EA_L2)" = cpu,cmg,nJ ]
	[[ $(csv out.csv note name=EA_L2) == *other-cpu* ]]
	[ -z "$(csv out.csv name description=)" ]
	[ -z "$(csv out.csv name | sort | uniq -d)" ]
	pmctl list events --cpu a64fx | grep -E '^EA_MEMORY +cmg +nJ +- +Energy'
}

@test "the three formats list the same" {
	pmctl list --cpu icelake --format json >out.json
	pmctl list --cpu icelake -O >out.csv
	pmctl list --cpu icelake >out.txt
	for kind in component group event; do
		jq -r ".${kind}s[].name" out.json >names
		[ -s names ]
		csv out.csv name kind=$kind | cmp - names
		[ "$(cut -d' ' -f1 out.txt | grep -Fxf names | sort -u)" = "$(sort names)" ]
	done
}

@test "listings fit 80 columns, and break no name" {
	for cpu in a64fx icelake zen4; do
		pmctl list --cpu $cpu
		pmctl list groups --cpu $cpu '*'
	done >out.txt
	pmctl list >>out.txt
	run -1 grep -E '^.{81}' out.txt
	grep -F CPU_CLK_UNHALTED.THREAD_P out.txt
}

@test "a pattern is a part of a name, an alias or a wildcard, in any case" {
	names() { pmctl list events --cpu icelake --format json "$1" | jq -r '.events[].name' | xargs; }
	[ "$(names cas_count)" = 'CAS_COUNT_RD CAS_COUNT_WR' ]
	[ "$(names 'm*-faults')" = 'minor-faults major-faults' ]
	[ "$(names energy-ram)" = PWR_DRAM_ENERGY ]
	[ "$(names l1d.replacement)" = L1D_REPLACEMENT ]
	run -0 --separate-stderr pmctl list events --format json no-such-thing
	[ "$(jq -c .events <<<"$output")" = '[]' ]
	[[ $stderr == *"nothing matches"* ]]
	pmctl list --cpu a64fx ea_l2 | grep '^EA_L2 '
}

@test "a pattern also finds what only a description says" {
	pmctl list events --cpu icelake -O 'last-level cache' >out.csv
	csv out.csv name | grep -x LONGEST_LAT_CACHE_MISS
}

@test "a group shows the formulas that are evaluated, and what is wrong with it" {
	printf 'EVENTSET\nA EA_L2\nB EA_MEMROY\nMETRICS\nTwice [J] 2*A\nBad A+C\n' >mine.txt
	pmctl list groups --cpu a64fx mine.txt >out.txt
	grep -F 'Twice [J] = 2*A' out.txt
	grep "error: .*did you mean 'EA_MEMORY'" out.txt
	grep 'error: .*mine.txt:6:7' out.txt
	pmctl list groups --cpu a64fx -O mine.txt >out.csv
	[ "$(csv out.csv status kind=group)" = incomplete ]
	[ "$(csv out.csv formula name=Twice)" = '2*A' ]
	echo nonsense >broken.txt
	run -125 pmctl list groups broken.txt
	[[ $output == *broken.txt:1:1* ]]
}

@test "nine events are time-sliced on eight counters" {
	{ echo EVENTSET && for i in {1..8}; do echo "E$i r$i"; done; } >many.txt
	pmctl list groups --cpu a64fx -O many.txt | grep '^group,.*,ok,,'
	echo 'E9 r9' >>many.txt
	pmctl list groups --cpu a64fx many.txt | grep time-sliced
}

@test "a generic event takes a fixed counter only where the CPU has one" {
	printf '%s\n' EVENTSET cycles r{1,2,4,5,6,7} >zen.txt
	pmctl list groups --cpu zen3 zen.txt | grep time-sliced
	printf '%s\n' EVENTSET cycles instructions r{1..8} >xeon.txt
	pmctl list groups --cpu icelake -O xeon.txt | grep '^group,.*,ok,,'
}

@test "a group file's text and name stay text" {
	local file=$'red\e[31m\xff.txt'

	printf 'SHORT =1+1, "x"\nEVENTSET\nA page-faults\n' >"$file"
	pmctl list groups "$file" | grep -iF 'From red\x1b[31m\xff.txt'
	pmctl list groups -O "$file" | grep -aiF ',"\x3d1+1, ""x"""'
	pmctl list groups --format json "$file" | jq -e '.groups[0].summary == "=1+1, \"x\""'
}

@test "components are selected and excluded" {
	pmctl list events --component software -O >out.csv
	[ "$(csv out.csv component | sort -u)" = software ]
	pmctl list --exclude-component cpu --exclude-component software,pfm -O >out.csv
	[ "$(csv out.csv name status=disabled | xargs)" = 'cpu software pfm' ]
	[ -z "$(csv out.csv name kind=event component=cpu)" ]
}

@test "libpfm4 is loaded only for a name or a listing that needs it" {
	loads() { LD_DEBUG=libs pmctl "$@" 2>&1 | grep -c 'find library=libpfm' || true; }
	[ "$(loads list events)" = 0 ]
	[ "$(loads list events --component cpu no-such-thing)" = 0 ]
	[ "$(loads stat -g ENERGY -e page-faults true)" = 0 ]
	[ "$(loads list events --component pfm no-such-thing)" = 1 ]
	[ "$(loads stat -e no-such-thing true)" = 1 ]
}

@test "libpfm4's names resolve, in its own spelling and in LIKWID's" {
	[ "$(uname -m)" = x86_64 ] || skip "libpfm4 has x86 tables only on x86"
	pmctl stat -e PERF_COUNT_SW_PAGE_FAULTS -o out.csv true
	(($(csv out.csv value kind=event scope=total) > 0))
	export LIBPFM_FORCE_PMU=skx
	pmctl list components pfm | grep ' available'
	pmctl list events --component pfm -O ild_stall >out.csv
	[ "$(csv out.csv name,scope)" = skx::ILD_STALL:LCP,thread ]
	pmctl stat -e ILD_STALL:LCP,ild_stall_lcp -o out.csv true
	[ "$(csv out.csv name kind=event scope=total | wc -l)" = 2 ]
	run -125 pmctl stat -e unhalted_core_cycles_k true
	run -125 pmctl stat -e ILD_STALL:NO_SUCH_MASK true
	[[ $output == *'libpfm4 refuses'* ]]
}

@test "libpfm4 does not take over the complaint about a known event" {
	run -125 pmctl stat -e page-faults:x true
	[[ $output == *"unknown modifier 'x'"* ]]
	run -125 pmctl stat -e 'page-faults cs' true
	[[ $output == *"unknown event 'page-faults cs'"* ]]
}

@test "every listing and result says when PMCTL_DISABLE_COMPONENTS is in force" {
	export PMCTL_DISABLE_COMPONENTS=uncore,nvml
	for format in table csv json; do
		for kind in events groups components; do
			pmctl list $kind --format $format | grep 'PMCTL_DISABLE_COMPONENTS.*uncore,nvml'
		done
		pmctl stat -e page-faults --format $format true 2>&1 | grep -i 'disabl'
	done
}

@test "bad arguments are refused before anything is printed" {
	refused "unknown component 'tpu'; there are cpu, " --component tpu
	refused "unknown component 'tpu'" events --exclude-component pfm,tpu --format json
	PMCTL_DISABLE_COMPONENTS=tpu refused PMCTL_DISABLE_COMPONENTS components -O
	refused "unknown CPU model 'z80'" --cpu z80
	refused "ENERGY" groups ENERGI
	refused "choose events, groups or components" evnets cycles
	refused "one pattern at most" events a b
	refused "unknown format" --format html
	refused "unknown option" --verbose
}

@test "a failed write is a failure" {
	run -125 sh -c 'pmctl list events >/dev/full'
}
