# SPDX-License-Identifier: MIT
# Runs pmctl on a made-up /sys, which is the directory "sys" with this machine's CPUs and PMUs.

# shellcheck source=tests/cli/stat.bash
. "$ROOT/tests/cli/stat.bash"

# put PATH TEXT: replaces the file in one step, as a read of sysfs never sees half of one.
put() {
	mkdir -p "$(dirname "$1")"
	echo "$2" >"$1.new"
	mv "$1.new" "$1"
}
export -f put

# made_up COMMAND...: a directory "dev" stands in for /dev too.
made_up() {
	mkdir -p sys/{devices,bus,fs}
	# shellcheck disable=SC2016 # for the inner shell
	unshare --map-root-user --mount bash -ec '
		for part in devices bus fs; do mount --rbind /sys/$part sys/$part; done
		mount --rbind sys /sys
		if [ -d dev ]; then
			mkdir -p dev/shm
			touch dev/null
			mount --bind /dev/null dev/null
			mount --rbind dev /dev
		fi
		exec "$@"' bash "$@"
}

# total NAME [COLUMNS]
total() {
	csv out.csv "${2:-value}" "name=$1" scope=total
}

# near VALUE EXPECTED PERCENT
near() {
	awk -v a="$1" -v b="$2" -v p="$3" 'BEGIN { print a; exit (a - b) ^ 2 > (b * p / 100) ^ 2 }'
}
