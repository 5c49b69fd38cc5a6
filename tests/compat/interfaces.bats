#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What the last release declared and printed is still there: symbols, headers, options, columns.

load compat

setup_file() {
	find_release
}

symbols() {
	readelf --dynamic "$1" | grep -o 'soname.*'
	nm --dynamic --defined-only --extern-only --with-symbol-versions "$1" | cut -d' ' -f2- |
		sed 's/@@/@/'
}

# layout INCLUDE-DIRECTORY: the release's constants and members, as these headers have them.
layout() {
	local headers=(-include pmctl/pmctl.h -include linux/pmctl.h)

	cc -E -P -dD -I"$RELEASE/include" "${headers[@]}" -xc /dev/null |
		awk -f "$ROOT/tests/compat/layout.awk" >layout.c
	cc -I"$1" "${headers[@]}" -o layout layout.c && ./layout
}

# members FILE: the path and the type of every value in it that is not null.
members() {
	jq -r 'paths(. != null) as $path |
		"\($path | map(strings) | join(".")) \(getpath($path) | type)"' "$1"
}

# same_columns ARG...: columns may be added at the end only.
same_columns() {
	old "$@" >old.csv
	pmctl "$@" >new.csv
	[[ $(head -n 1 old.csv) == *,* ]]
	[[ $(head -n 1 new.csv), == "$(head -n 1 old.csv)",* ]]
}

same_members() {
	old "$@" >old.json
	pmctl "$@" >new.json
	kept <(members old.json) <(members new.json)
}

@test "the libraries keep their sonames, symbols and symbol versions" {
	for library in libpmctl.so.1 libpmctl-marker.so.1 pmctl/likwid/liblikwid.so.5; do
		kept <(symbols "$RELEASE/lib/$library") <(symbols "$BUILD/lib/$library")
	done
}

@test "the headers keep their constants, and their structures every member's place" {
	layout "$RELEASE/include" >old
	layout "$BUILD/include" >new
	grep -qx 'pmctl_row.coverage size 8' old
	grep -qx 'PMCTL_STATUS_PARTIAL 3' old
	diff old new
}

@test "a member that moves is noticed" {
	cp -R "$RELEASE/include" moved
	sed -i 's/bool online;/& bool inserted;/' moved/pmctl/pmctl.h
	layout "$RELEASE/include" >old
	layout moved >new
	run -1 diff old new
	[[ $output == *'pmctl_cpu.allowed offset'* ]]
}

@test "the functions keep their types" {
	# ccache does not keep the file of -aux-info.
	CCACHE_DISABLE=1 cc -fsyntax-only -I"$RELEASE/include" -include pmctl/pmctl.h \
		-include pmctl/marker.h -aux-info declared -xc /dev/null
	grep 'extern .*pmctl_' declared >again.c
	grep -q pmctl_region_read again.c
	cc -fsyntax-only -Werror -I"$BUILD/include" -include pmctl/pmctl.h -include pmctl/marker.h again.c
}

@test "the release's programs still compile" {
	for program in "$SOURCE"/{user/examples,tests/host/packaging,tests/host/markers}/*.c; do
		cc -fsyntax-only -Wall -Wextra -Werror -fopenmp -DLIKWID_PERFMON -I"$BUILD/include" \
			-I"$BUILD/include/pmctl/likwid" "$program"
	done
}

@test "every command keeps its options" {
	for command in stat list topology report who doctor; do
		old $command --help | grep -E '^ +-' | cut -c1-30 | grep -oE ' --?[a-zA-Z][a-z-]*' >options
		grep -q -- --help options
		while read -r option; do
			# The help may leave an old spelling out; the parser must know it.
			run pmctl $command "$option" --no-such-option --help
			[[ $output != *@(unknown|unrecognized|invalid|ambiguous)" option"?(" --")" "?(\')"$option"* ]]
		done <options
		run -125 pmctl $command --no-such-option
		[[ $output == *@(unknown|unrecognized)" option "?(\')--no-such-option* ]]
	done
}

@test "CSV keeps its columns" {
	same_columns stat -e task-clock -O -o - true
	same_columns topology --format csv
	for kind in events groups components; do
		same_columns list $kind --cpu a64fx -O
	done
}

@test "JSON keeps its members" {
	same_members stat -e task-clock,page-faults --format json -o - true
	same_members stat -e task-clock -r 2 --format json -o - true
	same_members stat -e task-clock -t 10ms --format json -o - sleep 0.2
	same_members topology --format json
	for kind in events groups components; do
		same_members list $kind --cpu a64fx --format json
	done
}

@test "every CPU model keeps its events and groups" {
	for cpu in a64fx skylake-sp icelake-sp sapphire-rapids granite-rapids zen2 zen3 zen4 zen5; do
		for kind in events groups; do
			old list $kind --cpu $cpu --exclude-component pfm -O >old.csv
			pmctl list $kind --cpu $cpu --exclude-component pfm -O >new.csv
			kept <(cut -d, -f1 old.csv) <(cut -d, -f1 new.csv)
		done
	done
}
