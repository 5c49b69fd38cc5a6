# SPDX-License-Identifier: MIT
# Shared by the tests of the cuda component.

# shellcheck source=tests/cli/stat.bash
. "$ROOT/tests/cli/stat.bash"

# build_stand_ins [FLAG]...
build_stand_ins() {
	"${CC:-cc}" -D_GNU_SOURCE -shared -fPIC -I"$ROOT/user" "$@" \
		-o "$BATS_FILE_TMPDIR/libcupti.so.13" "$ROOT/tests/cli/programs/cupti.c" -ldl
	ln -s libcupti.so.13 "$BATS_FILE_TMPDIR/libcuda.so.1"
	"${CC:-cc}" -shared -fPIC -o "$BATS_FILE_TMPDIR/libnvidia-ml.so.1" \
		"$ROOT/tests/cli/programs/nvml.c"
	export LD_LIBRARY_PATH=$BATS_FILE_TMPDIR
	unset CUDA_VISIBLE_DEVICES
}

# measure SCRIPT OPTION...
measure() {
	pmctl stat "${@:2}" -o out.csv sh -c "$1; sleep 0.05"
}

# total NAME [COLUMNS]
total() {
	csv out.csv "${2:-value}" "name=$1" scope=total
}
