#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The build's own logic, and the tools that judge the other tests.

load packaging/helpers

setup_file() {
	make_scratch
	unpack_tarball
}

teardown_file() {
	rm -rf "$SCRATCH"
}

setup() {
	cd "$SCRATCH/pmctl-$VERSION" || return
}

# tally STATUS LINE...: what tests/run counts for a program with that output.
tally() {
	printf '%s\n' "${@:2}" | awk -v status="$1" -v tally=tally -f tests/tally.awk >/dev/null
	cat tally
}

@test "an object is rebuilt after a change of flags or of a header, and not otherwise" {
	local object=build/obj/user/common/cpumask.o

	[[ $(make $object) == *CC* ]]
	[[ $(make $object) != *CC* ]]
	[[ $(make $object V=1 "CPPFLAGS=-DNAME='\"a b\"'") == *"-DNAME='\"a b\"'"* ]]
	[[ $(make $object) == *CC* ]]
	touch -r $object -d '+1 second' user/common/cpumask.h
	[[ $(make $object) == *CC* ]]
}

@test "missing libraries are named before anything needs them" {
	PKG_CONFIG_LIBDIR=/nonexistent run -2 make libpmctl
	[[ $output == *json-c*"packaging/install-packages build"* ]]
}

@test "a missing kernel tree is named" {
	run -2 make module KDIR=/nonexistent
	[[ $output == *"No kernel build tree at /nonexistent"* ]]
}

@test "FC picks the Fortran compiler, and only a default one may be missing" {
	printf '#!/bin/sh\ntouch "%s/called"\nexec gfortran "$@"\n' "$PWD" >compiler
	chmod +x compiler
	make fortran FC=./compiler
	[ -e called ]
	[ -f build/include/pmctl.mod ]
	run -2 make fortran FC=no-such-compiler
	[[ $output == *"FC=no-such-compiler cannot compile"* ]]
	FC=no-such-compiler run -0 make fortran
	[[ $output == *"left out"* ]]
	[ ! -e build/include/pmctl.mod ]
	[ -z "$(make -s fortran FC=)" ]
}

@test "clean leaves other files in a directory that O names" {
	mkdir -p other/bin
	touch other/bin/mine
	make O=other headers data
	make O=other clean
	[ "$(find other -type f)" = other/bin/mine ]
	run -2 make O=. clean
}

@test "modules_install stages the module and its rules" {
	local kernel

	kernel=$("$ROOT/tests/vm/fetch" headers arm64 6.1)
	find . -type f | sort >../before
	make -s -j2 modules_install "O=$SCRATCH/out" "KDIR=$kernel" ARCH=arm64 \
		CROSS_COMPILE=aarch64-linux-gnu- "INSTALL_MOD_PATH=$SCRATCH/stage"
	find . -type f | sort | diff ../before -
	cd ../stage
	[[ $(/sbin/modinfo -F vermagic lib/modules/6.1*/*/pmctl.ko*) == 6.1*aarch64* ]]
	[ -f usr/lib/udev/rules.d/60-pmctl.rules ]
}

@test "install-packages refuses an unknown set, and names the packages where there is no apt" {
	run -2 packaging/install-packages nonsense
	[[ $output == *"no set named 'nonsense'"* ]]
	mkdir tools
	for tool in awk dirname fold sed sort xargs echo; do
		ln -s "$(type -P $tool)" tools
	done
	run -0 env "PATH=$PWD/tools" packaging/install-packages build
	[[ $output == *"not Debian"*libjson-c-dev* ]]
}

@test "the tally counts passes, failures and skips" {
	[ "$(tally 1 1..3 'ok 1 a' 'not ok 2 b' 'ok 3 c # skip why')" = '1 1 1' ]
	[ "$(tally 0 1..1 'ok 1 - a' '# ok - group' 1..1 'not ok 1 # SKIP b')" = '1 0 1' ]
}

@test "the tally fails a program that died, stopped early or ran nothing" {
	[ "$(tally 99 1..1 'ok 1 a')" = '1 1 0' ]
	[ "$(tally 0 1..2 'ok 1 a')" = '1 1 0' ]
	[ "$(tally 0 'no tests')" = '0 1 0' ]
}

@test "the runner ends with the totals, and fails if a test did" {
	rm tests/cli/*.bats
	printf '@%s\n' 'test "good" { true; }' 'test "bad" { false; }' >tests/cli/two.bats
	run -1 env -i PATH=/usr/bin:/bin tests/run cli
	[ "${lines[-1]}" = '1 passed, 1 failed, 0 skipped' ]
}
