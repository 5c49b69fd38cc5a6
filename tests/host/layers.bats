#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The check of layers and circles in `make lint`, on made-up objects.

bats_require_minimum_version 1.5.0

setup() {
	cd "$ROOT" || return
	objects=()
}

# object PATH FUNCTION [CALLED]...
object() {
	local path=$BATS_TEST_TMPDIR/$1.o calls=''

	for called in "${@:3}"; do
		calls+="void $called(void); $called();"
	done
	mkdir -p "${path%/*}"
	cc -c -o "$path" -xc - <<<"void $2(void) { $calls }"
	objects+=("$path")
}

layers() {
	tests/lint/layers "$BATS_TEST_TMPDIR" "${objects[@]}"
}

@test "calls downwards, to the public interface and within a pair pass" {
	object user/common/heap grow
	object user/lib/event/one one two grow
	object user/lib/event/two two one
	object user/lib/api/context pmctl_open one
	object user/cli/main command pmctl_open grow
	layers
}

@test "a call upwards fails" {
	object user/lib/event/resolve resolve plan
	object user/lib/plan/plan plan
	run -1 layers
	[[ $output == 'user/lib/event/resolve.c: uses plan of user/lib/plan/plan.c'* ]]
}

@test "the markers and the command may not reach into the library" {
	object user/lib/base/diag complain
	object user/marker/span span complain
	object user/cli/main command complain
	run -1 layers
	[[ $output == *'user/marker/span.c: uses complain'*'user/cli/main.c: uses complain'* ]]
}

@test "a file of the library must lie in a layer" {
	object user/lib/stray stray
	run -1 layers
	[ "$output" = 'user/lib/stray.c: lies in no layer' ]
}

@test "a circle of three files fails, in the module too" {
	object kmod/one one two
	object kmod/two two three
	object kmod/three three one
	run -1 layers
	[[ $output == 'a circle of 3 files'*'kmod/three.c uses one of kmod/one.c'* ]]
}
