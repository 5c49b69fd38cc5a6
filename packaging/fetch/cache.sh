# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The cache of downloads and builds that all checkouts share.

set -euo pipefail
shopt -s inherit_errexit nullglob

# Tools' output is parsed here.
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin

CACHE=$(realpath -m "${PMCTL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pmctl}")

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 125
}

# Prints a short hash of standard input.
digest() {
	sha256sum | cut -c1-12
}

# quietly COMMAND...: runs a program, and shows its output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1 </dev/null) && return
	printf '%s\n' "$output" | tail -n 60 >&2
	die "$1 failed"
}

# cached NAME DESCRIPTION BUILDER ARG...: prints the directory of a cache entry.
#
# A missing entry is made by BUILDER, which fills its working directory and may keep
# absolute paths under $ENTRY. The entry appears whole or not at all, and never changes.
cached() {
	local ENTRY=$CACHE/$1 description=$2
	shift 2

	[[ -d $ENTRY ]] || (
		mkdir -p "$CACHE/locks"
		exec 8>"$CACHE/locks/${ENTRY##*/}"
		flock -n 8 || { say "waiting for another run, which is $description" && flock 8; }
		[[ ! -d $ENTRY ]] || exit 0

		say "$description"
		rm -rf "$ENTRY.part"
		mkdir "$ENTRY.part"
		cd "$ENTRY.part"
		"$@" >&2
		mv "$ENTRY.part" "$ENTRY"
	)
	printf '%s\n' "$ENTRY"
}

# Prints the GNU triplet of a Debian architecture.
triplet() {
	case $1 in
	arm64) echo aarch64-linux-gnu ;;
	amd64) echo x86_64-linux-gnu ;;
	*) die "unknown architecture '$1' (arm64, amd64)" ;;
	esac
}
