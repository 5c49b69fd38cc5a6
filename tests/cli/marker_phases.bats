#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --marker=process: a region counts all threads and descendants, whoever entered it.

load marker

setup_file() {
	build_play
	# These regions include the start of threads, for which ThreadSanitizer touches much memory.
	[[ ${TEST_CFLAGS-} != *thread* ]] || export OWN_FAULTS=3000
}

measure() {
	pmctl stat --marker=process -e page-faults -o out.csv play "$@"
}

@test "a region counts threads and children that have no markers, and only while it is open" {
	measure touch 8000 begin outer threads 2 [ touch 1000 ] \
		begin inner fork 1 [ touch 4000 ] end inner end outer touch 8000 \
		begin inner touch 1000 end inner
	faults outer 6000
	faults inner 5000
	equal "$(total inner calls)" 2
	run ! noted outer some-threads
}

@test "work is counted once, however many threads are inside" {
	measure threads 4 [ begin a barrier touch 1000 barrier end a ]
	faults a 4000
	equal "$(total a threads)" 4
}

@test "the program can read and reset the process's totals" {
	run -0 measure begin a touch 5000 end a reset a begin a threads 1 [ touch 1000 ] end a read a
	equal "$output" "a: 1 events, 1 calls: $(total a page-faults)"
	faults a 1000
}

@test "a region ends with the thread that left it open" {
	measure threads 1 [ begin open touch 1000 ] touch 4000
	equal "$(total open page-faults status)" partial
	about "$(total open page-faults)" 1000
}
