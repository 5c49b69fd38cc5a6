# SPDX-License-Identifier: MIT
# Shared by the tests that set the last release beside this checkout.

# shellcheck source=tests/cli/stat.bash
. "$ROOT/tests/cli/stat.bash"

# Sets SOURCE to the release's source tree and RELEASE to its installed user space.
find_release() {
	SOURCE=$("$ROOT/tests/compat/release" source)
	RELEASE=$("$ROOT/tests/compat/release" user)
	export SOURCE RELEASE
}

# old ARG...: the release's command, on the release's library.
old() {
	"$RELEASE/bin/pmctl" "$@"
}

# build_old OUTPUT SOURCE FLAG...: compiles a source of the release against the release.
build_old() {
	local compiler=cc

	[[ $2 != *.f90 ]] || compiler=gfortran
	$compiler -O1 -fopenmp -pthread -DLIKWID_PERFMON -I"$RELEASE/include" \
		-I"$RELEASE/include/pmctl/likwid" -o "$1" "$SOURCE/$2" -L"$RELEASE/lib" \
		-L"$RELEASE/lib/pmctl/likwid" -Wl,-rpath-link="$RELEASE/lib" "${@:3}"
}

# upgraded COMMAND...: runs it on this checkout's shared libraries.
upgraded() {
	LD_LIBRARY_PATH=$BUILD/lib:$BUILD/lib/pmctl/likwid "$@"
}

# kept OLD NEW: the first file has lines, and the second has them all.
kept() {
	local old lost

	old=$(sort -u "$1")
	lost=$(comm -23 - <(sort -u "$2") <<<"$old")
	[ -n "$old" ] || lost='everything: the release gave no lines'
	[ -z "$lost" ] || {
		printf 'lost:\n%s\n' "$lost" >&2
		return 1
	}
}
