# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests of building, installing and packaging share.

bats_require_minimum_version 1.5.0

VERSION=$(sed -n 's/^PACKAGE_VERSION="\(.*\)"$/\1/p' "$ROOT/dkms.conf")
FIXTURES=$ROOT/tests/host/packaging
export VERSION FIXTURES

# Sets SCRATCH to a directory that an ordinary user owns, which bats's own need not be.
make_scratch() {
	SCRATCH=$(mktemp -d)
	export SCRATCH
	give_away "$SCRATCH"
}

give_away() {
	[ "$(id -u)" -ne 0 ] || chown -R 65534:65534 "$1"
}

# Runs a command without privileges, and with no trace of the build tree in its environment.
as_user() {
	local drop=()

	[ "$(id -u)" -ne 0 ] || drop=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	"${drop[@]}" env -i PATH=/usr/bin:/bin "HOME=$SCRATCH" "$@"
}

# Leaves the source tarball in $SCRATCH/dist, and unpacks it as $SCRATCH/pmctl-$VERSION.
unpack_tarball() {
	make -s -C "$ROOT" dist "O=$SCRATCH"
	tar -xf "$SCRATCH/dist/pmctl-$VERSION.tar.gz" -C "$SCRATCH"
	give_away "$SCRATCH"
}

# has_data PMCTL: that CLI finds both its groups and its event tables.
has_data() {
	as_user "$1" list groups ENERGY --cpu a64fx | grep EA_MEMORY
	as_user "$1" list events --cpu a64fx | grep L2D_SWAP_DM
}

# shows_region PMCTL COMMAND...: the program's markers reach that CLI.
shows_region() {
	as_user "$1" stat -m -e task-clock -O "${@:2}" 2>&1 | grep -E ',work,.*,info,calls,total,,,3,'
}
