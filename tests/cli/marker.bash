# SPDX-License-Identifier: MIT
# Shared by the tests of marker regions, which count page faults: any machine can.

# shellcheck source=tests/cli/stat.bash
. "$ROOT/tests/cli/stat.bash"

build_play() {
	# shellcheck disable=SC2086 # a list of flags
	"${CC:-cc}" ${TEST_CFLAGS-} -O1 -g -fopenmp -pthread -I"$BUILD/include" \
		-o "$BATS_FILE_TMPDIR/play" "$ROOT/tests/cli/programs/play.c" \
		-L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lpmctl-marker
	export PATH=$BATS_FILE_TMPDIR:$PATH
}

# measure STEP...: plays the steps into out.csv.
measure() {
	pmctl stat -m -e page-faults -o out.csv play "$@"
}

# total REGION NAME [COLUMNS]
total() {
	csv out.csv "${3:-value}" "region=$1" "name=$2" scope=total
}

equal() {
	[ "$1" = "$2" ] || {
		echo "got '$1', expected '$2'" >&2
		return 1
	}
}

# about ACTUAL EXPECTED: a program takes a few page faults of its own, and more if sanitized.
about() {
	if [ "$1" -lt "$2" ] || [ "$1" -gt $(($2 + ${OWN_FAULTS:-300})) ]; then
		echo "got $1, expected $2 or a little more" >&2
		return 1
	fi
}

# faults REGION EXPECTED
faults() {
	equal "$(total "$1" page-faults status)" ok
	about "$(total "$1" page-faults)" "$2"
}

regions() {
	csv out.csv region name=calls scope=total | xargs
}

messages() {
	csv out.csv value name=message
}

# noted REGION CODE
noted() {
	csv out.csv note "region=$1" | grep -qw -- "$2"
}
