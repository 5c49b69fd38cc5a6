#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The last release beside this checkout on an emulated A64FX: its ioctls and netlink messages, its
# markers' memory as arm64 lays it out, and its results with shares. mixed.sh has the checks.

load compat

@test "the release's programs, user space and module each work with this checkout's other parts" {
	local release=$ROOT/tests/compat/release source prefix

	source=$("$release" source)
	prefix=$("$release" user arm64)
	aarch64-linux-gnu-gcc -O1 -I"$prefix/include" -o cmg_energy "$source/user/examples/cmg_energy.c"
	aarch64-linux-gnu-gcc -O1 -I"$prefix/include" -fopenmp -o play "$source/tests/cli/programs/play.c" \
		"$prefix/lib/libpmctl-marker.a"
	{
		echo "# copy: $prefix $("$release" module arm64) $PWD/cmg_energy $PWD/play"
		cat "$ROOT/tests/compat/mixed.sh"
	} >mixed.sh
	"$ROOT/tests/vm/test" mixed.sh
}
