# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # the caller sets arch, kernel and root
# Building pmctl, the simulator and test programs for a guest.

USER_INPUTS=(Makefile dkms.conf packaging include kmod user docs/man)

# fingerprint PATH...: a hash that changes when a file under these paths of the checkout does.
fingerprint() {
	(cd "$ROOT" && find "$@" -type f -printf '%p %s %T@\n') | sort | digest
}

# remake DIRECTORY INPUTS MAKE-ARG...: runs make, unless INPUTS is what it was the last time.
# Returns with the directory locked, until the calling subshell ends.
remake() {
	local directory=$ROOT/$1 inputs=$2

	mkdir -p "$directory"
	exec 6>"$directory/lock"
	flock 6
	[[ -e $directory/inputs ]] || say "building $1"
	[[ ! -e $directory/inputs || $(<"$directory/inputs") != "$inputs" ]] || return 0
	rm -rf "$directory/stage"
	: >"$directory/inputs"
	# Where ccache is installed, checkouts share their objects.
	quietly env -u CFLAGS -u CPPFLAGS -u LDFLAGS "PATH=/usr/lib/ccache:$PATH" \
		"CCACHE_DIR=$CACHE/ccache" CCACHE_NOHASHDIR=1 \
		make -C "$ROOT" "-j$(nproc)" "O=$1" "${@:3}"
	echo "$inputs" >"$directory/inputs"
}

# install_user_space DESTINATION
install_user_space() (
	local build=build/guest/$arch sysroot
	sysroot=$(rootfs "$arch")/tree

	remake "$build" "$sysroot $(fingerprint "${USER_INPUTS[@]}")" \
		"CROSS_COMPILE=$(triplet "$arch")-" "SYSROOT=$sysroot" \
		install PREFIX=/usr "DESTDIR=$ROOT/$build/stage"
	cp -RP "$ROOT/$build/stage/." "$1"
)

# install_unit_tests DESTINATION: lays them out as in a checkout, with the files that they read.
install_unit_tests() (
	local build=build/guest/$arch sysroot source
	sysroot=$(rootfs "$arch")/tree

	remake "$build" "$sysroot $(fingerprint "${USER_INPUTS[@]}" tests/unit)" \
		"CROSS_COMPILE=$(triplet "$arch")-" "SYSROOT=$sysroot" unit-tests
	mkdir -p "$1/build/tests/unit"
	cd "$ROOT" || exit
	for source in tests/unit/test_*.c; do
		"$(triplet "$arch")-strip" -o "$1/build/${source%.c}" "$build/${source%.c}"
	done
	cp -RL "$build/share" "$1/build/tests"
	cp -R --parents user/data tests/unit tests/cli/results "$1"
)

# install_module FILE
install_module() (
	local build=build/guest/${kernel##*/} variables
	mapfile -t variables < <(kbuild_variables "$arch")

	PATH=$kernel/usr/bin:$PATH remake "$build" \
		"$kernel $(fingerprint Makefile Kbuild dkms.conf packaging/make include/uapi include/shared kmod)" \
		module "KDIR=$kernel/headers" "${variables[@]}"
	"$(triplet "$arch")-strip" --strip-debug -o "$1" "$ROOT/$build/kmod/pmctl.ko"
)

build_simulator() {
	local variables
	mapfile -t variables < <(kbuild_variables "$arch")

	cp -R "$ROOT/tests/sim" source
	PATH=$kernel/usr/bin:$PATH quietly make -C "$kernel/headers" "-j$(nproc)" "M=$PWD/source" "${variables[@]}" modules
	"$(triplet "$arch")-strip" --strip-debug -o pmctl_sim.ko source/pmctl_sim.ko
	rm -r source
}

# Prints the cache entry that holds pmctl_sim.ko.
simulator() {
	cached "sim-${kernel##*/}-$(cat "$ROOT"/tests/sim/{Kbuild,*.[ch]} | digest)" \
		"building the simulator for ${kernel##*/}" build_simulator
}

# compile SOURCE INSTALLED DIRECTORY: builds a program there, against the installed pmctl.
#
# A source asks for more with a comment that reads "Build flags: -lpapi". In it, $SYSROOT stands
# for the guest's root.
compile() {
	local source=$1 prefix=$2/usr name=${1##*/} compiler flags library extra libraries=()
	local libdir
	libdir=$root/tree/usr/lib/$(triplet "$arch")

	case $name in
	*.c) compiler=gcc ;;
	*.[Ff] | *.[Ff][0-9][0-9]) compiler=gfortran ;;
	*) die "--build takes C or Fortran, not $name" ;;
	esac
	flags=(-O2 -fopenmp -pthread -DLIKWID_PERFMON "-I$prefix/include"
		"-I$prefix/include/pmctl/likwid" "-L$prefix/lib" "-L$prefix/lib/pmctl/likwid" "-L$libdir"
		"--sysroot=$root/tree"
		-Xlinker "-rpath-link=$prefix/lib:$libdir" -Xlinker -rpath=/usr/lib/pmctl/likwid)
	if [[ $compiler == gcc ]]; then
		flags+=(-isystem "$root/tree/usr/include/libnl3" -idirafter "$root/tree/usr/include")
		if grep -qs kselftest "$source" "${source%/*}"/*.h; then
			flags+=(-isystem "$(kernel_source)/tools/testing/selftests")
		fi
	fi
	for library in "$prefix"/lib/{pmctl/likwid/,}lib*.so; do
		library=${library##*/lib}
		libraries+=("-l${library%.so}")
	done
	read -ra extra < <(sed -n 's|\*/||; s/.*Build flags://p' "$source") || true

	# In a directory of its own, since gfortran leaves module files behind.
	quietly env -C "$(mktemp -dp .)" "$(triplet "$arch")-$compiler" "${flags[@]}" \
		-o "$3/${name%.*}" "$source" -Wl,--as-needed "${extra[@]//\$SYSROOT/$root/tree}" \
		"${libraries[@]}" -lnl-genl-3 -lnl-3 -lm
}
