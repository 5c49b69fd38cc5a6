#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Programs that were built against the last release run under this checkout's pmctl.

load compat

setup_file() {
	find_release
	cd "$BATS_FILE_TMPDIR" || return
	build_old static tests/cli/programs/play.c -l:libpmctl-marker.a
	build_old shared tests/cli/programs/play.c -lpmctl-marker
	export PATH=$BATS_FILE_TMPDIR:$PATH
}

# counted FILE REGION CALLS FAULTS: a program takes a few page faults of its own.
counted() {
	local faults

	[ "$(csv "$1" value "region=$2" name=calls scope=total)" = "$3" ]
	[ "$(csv "$1" status "region=$2" name=page-faults scope=total)" = ok ]
	faults=$(csv "$1" value "region=$2" name=page-faults scope=total)
	((faults >= $4 && faults <= $4 + 300))
}

# marks PLAY: threads, a child, nesting, a reset, a read, a snapshot and an open region.
marks() {
	upgraded pmctl stat -m -e page-faults -o out.csv "$1" \
		begin outer touch 1000 begin inner touch 2000 end inner end outer \
		omp 3 [ begin threads touch 1000 end threads ] \
		fork 1 [ begin child touch 4000 end child ] \
		begin warm touch 5000 end warm reset warm begin warm touch 1000 end warm \
		read inner snapshot snapshot.json begin open >printed
	counted out.csv outer 1 3000
	counted out.csv inner 1 2000
	counted out.csv threads 3 3000
	counted out.csv child 1 4000
	counted out.csv warm 1 1000
	[ "$(csv out.csv status region=open name=page-faults scope=total)" != ok ]
	grep -E '\b2[0-2][0-9][0-9]\b' printed
	pmctl report -O snapshot.json >snapshot.csv
	[ "$(csv snapshot.csv value region=inner name=calls scope=total)" = 1 ]
}

# works PROGRAM: it enters the region "work" three times.
works() {
	upgraded pmctl stat -m -e page-faults -o out.csv "$1"
	counted out.csv work 3 0
}

@test "statically linked markers" {
	marks static
}

@test "shared markers" {
	[[ $(upgraded ldd "$BATS_FILE_TMPDIR/shared") == *"$BUILD/lib/libpmctl-marker"* ]]
	marks shared
}

@test "statically linked markers share a run with new ones" {
	upgraded pmctl stat -m -e page-faults -o out.csv sh -c \
		'static begin both touch 1000 end both && shared begin both touch 2000 end both'
	counted out.csv both 2 3000
}

@test "Fortran markers, static and shared" {
	build_old fortran tests/host/packaging/marker.f90 -l:libpmctl-marker.a
	works ./fortran
	build_old fortran tests/host/packaging/marker.f90 -lpmctl-marker
	works ./fortran
}

@test "the LIKWID drop-in, static and shared" {
	for library in -l:liblikwid.a -llikwid; do
		build_old likwid tests/host/packaging/likwid.c $library
		works ./likwid
		build_old calls tests/host/markers/likwid_calls.c $library
		upgraded ./calls
		upgraded pmctl stat -m -o out.csv \
			-e page-faults,task-clock,minor-faults,major-faults,context-switches ./calls measured
	done
}

@test "a program that measures itself with the library" {
	printf '%s\n' EVENTSET 'F page-faults' METRICS 'Seven F*0+7' >SEVEN.txt
	build_old measure user/examples/measure_group.c -lpmctl
	[ "$(upgraded ./measure ./SEVEN.txt)" = 'Seven: 7  (ok)' ]
}

@test "the release's own command, which calls nearly all of the library" {
	[[ $(upgraded ldd "$RELEASE/bin/pmctl") == *"$BUILD/lib/libpmctl.so"* ]]
	upgraded old stat -m -e page-faults -o run.json static begin r touch 1000 end r
	upgraded old report run.json -o out.csv
	counted out.csv r 1 1000
	upgraded old stat -e page-faults -r 2 -o repeats.json true
	upgraded old stat -e page-faults -t 10ms -o timeline.json sleep 0.1
	for file in repeats.json timeline.json; do
		[[ $(upgraded old report $file) == *page-faults* ]]
		[[ $(upgraded old report --baseline $file $file --format html) == *page-faults* ]]
	done
	[[ $(upgraded old list groups ENERGY --cpu a64fx) == *EA_MEMORY* ]]
	[[ $(upgraded old list events --cpu a64fx) == *L2D_SWAP_DM* ]]
	diff <(upgraded old topology --format csv) <(old topology --format csv)
}
