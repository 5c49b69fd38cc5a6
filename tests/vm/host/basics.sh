# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What every script on the host's side of a guest starts with.

ROOT=$(realpath "${BASH_SOURCE[0]%/*}/../../..")
VM=$ROOT/tests/vm
export ROOT VM

# shellcheck source=packaging/fetch/cache.sh
. "$ROOT/packaging/fetch/cache.sh"
# shellcheck source=packaging/fetch/apt.sh
. "$ROOT/packaging/fetch/apt.sh"

# The builds must not join a calling make's job.
unset MAKEFLAGS MAKELEVEL MFLAGS

# need PROGRAM...: installs the guests' host packages if one of the programs is missing.
need() {
	hash "$@" 2>/dev/null || "$ROOT/packaging/install-packages" build vm >&2
	hash "$@" || die "a program that the guests need is missing"
}
