#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# `make static`, for this machine and for an A64FX.

load packaging/helpers

setup_file() {
	make_scratch
	unpack_tarball
	# The product's build must do without them.
	rm -r "$SCRATCH/pmctl-$VERSION/tests"
}

teardown_file() {
	rm -rf "$SCRATCH"
}

setup() {
	cd "$SCRATCH" || return
}

static() {
	make -s -C "$SCRATCH/pmctl-$VERSION" -j2 static CFLAGS=-O0 "$@"
}

@test "a cross-built CLI and marker library measure on an A64FX that has no pmctl installed" {
	CC=cc FC=gfortran static "O=$SCRATCH/cross" CROSS_COMPILE=aarch64-linux-gnu-
	aarch64-linux-gnu-gfortran -static -o marker "$FIXTURES/marker.f90" -Icross/static/include \
		-Lcross/static/lib -lpmctl-marker
	# shellcheck disable=SC2016 # the guest expands these
	"$ROOT/tests/vm/run" --machine a64fx-small --copy cross/static/bin/pmctl --copy marker -- '
		set -eu
		. /lab/lib.sh
		rm -r /usr/bin/pmctl /usr/lib/libpmctl* /usr/share/pmctl
		./pmctl stat -g ENERGY -o run.csv sh -c "echo armv8_pmuv3_0 0x3e0 5 1000000000 >$SIM/add"
		assert_csv run.csv 32 "name=Energy L2" scope=total
		as_member ./pmctl stat -m -g ENERGY -o regions.csv ./marker
		assert_eq "$(csv regions.csv value region=work name=calls scope=total)" 3
		./pmctl who'
}

@test "without libnl's archive the CLI is still built, says so, and has the same data and tables" {
	mkdir pkgconfig
	cp "$(pkg-config --variable=pcfiledir json-c)"/json-c.pc \
		"$(pkg-config --variable=pcfiledir zlib)"/zlib.pc pkgconfig
	PKG_CONFIG_LIBDIR=$SCRATCH/pkgconfig run -0 static "O=$SCRATCH/native"
	[[ $output == *"Left out"*libnl*"pmctl who"* ]]
	[[ $output == *"Left out"*libpfm4*NVML* ]]

	cp native/static/bin/pmctl alone
	[[ $(readelf --dynamic alone) == *"no dynamic section"* ]]
	for kind in events groups; do
		diff <(./alone list $kind --cpu a64fx --format csv) \
			<("$BUILD/bin/pmctl" list $kind --cpu a64fx --format csv)
	done
	has_data ./alone
	./alone stat -e task-clock,page-faults -r 2 -o run.json true
	diff <(./alone report run.json) <("$BUILD/bin/pmctl" report run.json)
	[[ $(./alone list components) == *static* ]]
	run -125 ./alone who
	[[ $output == *static* ]]
}

@test "a missing cross compiler is named" {
	run -2 static "O=$SCRATCH/none" CROSS_COMPILE=no-such-
	[[ $output == *"cannot run the compiler no-such-gcc"* ]]
}
