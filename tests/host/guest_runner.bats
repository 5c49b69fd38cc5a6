#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What tests/vm/run and tests/vm/test promise. Every guest test rests on these.

bats_require_minimum_version 1.5.0

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	vm=$ROOT/tests/vm
}

guest() {
	"$vm/run" --machine a64fx-exact --no-module "$@"
}

@test "both streams and the exit status come back unchanged" {
	local result=0

	guest -- true 2>/dev/null
	head -c 300000 /dev/urandom >'some bytes'
	guest --copy 'some bytes' -- 'cat some*; printf "a\r\nb" >/dev/stderr; sleep 999 & exit 7' \
		>out 2>err || result=$?
	[ "$result" -eq 7 ]
	cmp out 'some bytes'
	cmp err <(printf 'a\r\nb')
}

@test "an ordinary user can run built programs and write beside them" {
	cat >threads.c <<-'END'
		#include <stdio.h>
		int main(void) {
		#pragma omp parallel num_threads(LIKWID_PERFMON + 1)
		    putchar('c');
		}
	END
	printf '%s\n' 'print "(a)", "fortran"' end >hello.F90
	run -0 --separate-stderr guest --build threads.c --build hello.F90 -- \
		'. /lab/lib.sh; as_outsider sh -c "./threads >out && ./hello >>out && cat out"'
	[ "$output" = ccfortran ]
}

@test "a time-out gives 124 and what was printed until then" {
	local limit

	# A busy host may stop the guest before its command starts. That still is a time-out.
	for limit in 5 20 80 320; do
		run -124 --separate-stderr guest --timeout $limit -- 'echo early; sleep 99999'
		[ -z "$output" ] || break
	done
	[ "$output" = early ]
}

@test "a kernel warning gives 125, and so does a guest that dies" {
	run -125 guest -- 'echo "<4>WARNING: made up" >/dev/kmsg'
	[[ $output == *'WARNING: made up'* ]]
	run -125 guest -- 'poweroff -f'
	[[ $output == *'ended before its command'* ]]
}

@test "bad arguments give 125 and are named" {
	run -125 "$vm/run" --machine vax -- true
	[[ $output == *"unknown machine 'vax'"* ]]
	run -125 guest --kernel 2.6 -- true
	[[ $output == *"unknown kernel '2.6'"* ]]
	run -125 guest --copy nothing -- true
	[[ $output == *'nothing does not exist'* ]]
	echo 'not C' >broken.c
	run -125 guest --build broken.c -- true
	[[ $output == *'broken.c:1'* ]]
}

@test "a suite's failures, skips and crashes are told apart, and leave no state behind" {
	cat >made_up.sh <<-'END'
		# machines: a64fx-exact
		test_fails() { paranoid 0; false; true; }
		test_is_clean() { assert_eq "$(cat /proc/sys/kernel/perf_event_paranoid)" 3; }
		test_skips() { skip no reason; }
		test_elsewhere() { only_on epyc; }
		test_warns() { echo '<4>BUG: made up' >/dev/kmsg; }
		test_dies() { poweroff -f; }
	END
	run -1 --separate-stderr "$vm/test" --no-module made_up.sh
	diff - <(grep -v '^#' <<<"${output//a64fx-exact\/6.1/guest}") <<-'END'
		TAP version 13
		not ok 1 - guest made_up: fails
		ok 2 - guest made_up: is_clean
		ok 3 - guest made_up: skips # SKIP no reason
		not ok 4 - guest made_up: warns
		not ok 5 - guest: the guest ended with status 125, in made_up: dies
		1..5
	END
}
