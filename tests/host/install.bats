#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# An ordinary user installs from the tarball, deletes the sources and moves the prefix.

load packaging/helpers

setup_file() {
	make_scratch
	unpack_tarball
	export PREFIX=$SCRATCH/moved
	as_user make -s -C "$SCRATCH/pmctl-$VERSION" -j2 install CFLAGS=-O0 "PREFIX=$SCRATCH/prefix"
	mv "$SCRATCH/prefix" "$PREFIX"
	rm -r "$SCRATCH/pmctl-$VERSION"
}

teardown_file() {
	rm -rf "$SCRATCH"
}

setup() {
	cd "$SCRATCH" || return
	export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
	STRICT=(-Wall -Wextra -Wpedantic -Werror)
}

# build PACKAGE COMPILER ARG...: makes ./program with pkg-config's flags.
build() {
	local flags

	read -ra flags < <(pkg-config --cflags --libs "$1")
	"${@:2}" -o program "${flags[@]}"
}

@test "the moved CLI finds its library and data" {
	[[ $(as_user "$PREFIX/bin/pmctl" --version) == *"$VERSION"* ]]
	has_data "$PREFIX/bin/pmctl"
}

@test "the CLI works through a link from another directory" {
	ln -s "$PREFIX/bin/pmctl" link
	has_data ./link
}

@test "C and C++ programs use the library through pkg-config" {
	[ "$(pkg-config --modversion pmctl)" = "$VERSION" ]
	build pmctl cc -std=c99 "${STRICT[@]}" "$FIXTURES/library.c"
	[[ $(./program) == "$VERSION"*ENERGY* ]]
	build pmctl c++ -std=c++11 "${STRICT[@]}" -xc++ "$FIXTURES/library.c"
	[[ $(./program) == "$VERSION"*ENERGY* ]]
}

@test "the library finds its data after a relative LD_LIBRARY_PATH and a chdir" {
	cc -o program "$FIXTURES/library.c" -Imoved/include -Lmoved/lib -lpmctl
	[[ $(LD_LIBRARY_PATH=moved/lib ./program) == *ENERGY* ]]
}

@test "C, C++ and Fortran programs use the markers through pkg-config" {
	build pmctl-marker cc -std=c99 "${STRICT[@]}" "$FIXTURES/marker.c"
	shows_region "$PREFIX/bin/pmctl" ./program
	build pmctl-marker c++ -std=c++11 "${STRICT[@]}" -xc++ "$FIXTURES/marker.c"
	shows_region "$PREFIX/bin/pmctl" ./program
	build pmctl-marker gfortran "$FIXTURES/marker.f90"
	shows_region "$PREFIX/bin/pmctl" ./program
}

@test "plain -llikwid is enough, shared and static" {
	local flags=(-DLIKWID_PERFMON "-I$PREFIX/include/pmctl/likwid" "-L$PREFIX/lib/pmctl/likwid")

	cc -o program "$FIXTURES/likwid.c" "${flags[@]}" -llikwid "-Wl,-rpath,$PREFIX/lib/pmctl/likwid"
	shows_region "$PREFIX/bin/pmctl" ./program
	cc -o program "$FIXTURES/likwid.c" "${flags[@]}" -llikwid -static
	shows_region "$PREFIX/bin/pmctl" ./program
	build pmctl-likwid cc -DLIKWID_PERFMON "$FIXTURES/likwid.c"
	shows_region "$PREFIX/bin/pmctl" ./program
}

@test "the drop-in cannot shadow LIKWID, and answers to each of its sonames" {
	[ -z "$(find "$PREFIX"/{lib,include} -maxdepth 1 -name '*likwid*')" ]
	for minor in 2 3 4 5; do
		[ -f "$PREFIX/lib/pmctl/likwid/liblikwid.so.5.$minor" ]
	done
}

@test "the drop-in's directory is a prefix, to a find module, to CMake and to pkg-config" {
	local likwid=$PREFIX/lib/pmctl/likwid

	cmake -S "$FIXTURES/likwid" -B cmake-likwid "-DCMAKE_PREFIX_PATH=$likwid"
	cmake --build cmake-likwid
	shows_region "$PREFIX/bin/pmctl" cmake-likwid/by-search
	shows_region "$PREFIX/bin/pmctl" cmake-likwid/by-package
	PKG_CONFIG_PATH=$likwid/lib/pkgconfig build likwid cc -DLIKWID_PERFMON "$FIXTURES/likwid.c"
	shows_region "$PREFIX/bin/pmctl" ./program
	grep -F "LIKWID_VERSION \"$(pkg-config --modversion "$likwid/lib/pkgconfig/likwid.pc")\"" \
		"$likwid/include/likwid.h"
}

@test "a program may repeat the macros of LIKWID's own header" {
	# LIKWID gives the GPU's GET five or six parameters, by its switch; pmctl's takes both.
	sed -e 's/LIKWID_MARKER_H/REPEATED_H/' -e 's/LIKWID_NVMARKER_GET/OTHER_GET/' \
		/usr/include/likwid-marker.h >repeated.h
	for switch in -DLIKWID_PERFMON -ULIKWID_PERFMON; do
		cc -Werror -fsyntax-only $switch "-I$PREFIX/include/pmctl/likwid" -include likwid.h \
			-xc repeated.h
	done
}

@test "a binary that was linked with LIKWID itself runs with the drop-in preloaded" {
	cc -DLIKWID_PERFMON -o program "$FIXTURES/likwid.c" -llikwid
	run ! shows_region "$PREFIX/bin/pmctl" ./program
	shows_region "$PREFIX/bin/pmctl" env "LD_PRELOAD=$PREFIX/lib/pmctl/likwid/liblikwid.so.5" ./program
}

@test "Python finds the libraries from the prefix's package, and from one that pip installed" {
	local script='import pmctl
for _ in range(3):
    with pmctl.region("work"): pass'

	shows_region "$PREFIX/bin/pmctl" env "PYTHONPATH=$PREFIX/lib/pmctl/python" python3 -Bc "$script"
	tar -xf "dist/pmctl-$VERSION.tar.gz" --strip-components=2 "pmctl-$VERSION/user/python"
	/usr/bin/python3 -m pip install -q --no-index --no-build-isolation --target site ./python
	[ -d "site/pmctl-$VERSION.dist-info" ]
	[ -f site/pmctl/py.typed ]
	shows_region "$PREFIX/bin/pmctl" env PYTHONPATH=site "PATH=$PREFIX/bin" /usr/bin/python3 -Bc "$script"
}

@test "CMake finds the package and all its targets" {
	cmake -S "$FIXTURES" -B cmake "-DCMAKE_PREFIX_PATH=$PREFIX"
	cmake --build cmake
	[[ $(cmake/library) == "$VERSION"*ENERGY* ]]
	for program in marker marker-static likwid; do
		shows_region "$PREFIX/bin/pmctl" "cmake/$program"
	done
}

@test "CMake accepts an installation that has no Fortran modules" {
	cp -a "$PREFIX" no-fortran
	rm -r no-fortran/include/{pmctl.mod,pmctl/fortran,pmctl/likwid/likwid.mod}
	cmake -S "$FIXTURES" -B cmake-c "-DCMAKE_PREFIX_PATH=$PWD/no-fortran"
	cmake --build cmake-c --target marker marker-static
}

@test "man finds the pages, and no placeholder is left" {
	for page in pmctl libpmctl pmctl-marker; do
		MANPATH=$PREFIX/share/man man "$page" | grep "pmctl $VERSION"
	done
	run -1 grep -rIE '@[A-Z_]+@' "$PREFIX"
}

@test "the tarball has every tracked file, and is the same each time" {
	[ -e "$ROOT/.git" ] || skip "not a git checkout"
	tar -tf "dist/pmctl-$VERSION.tar.gz" | sed 's,[^/]*/,,' | sort >packed
	[ -z "$(git -C "$ROOT" -c core.quotePath=false ls-files | sort | comm -23 - packed)" ]
	make -s -C "$ROOT" dist "O=$SCRATCH/again"
	cmp {,again/}"dist/pmctl-$VERSION.tar.gz"
}

@test "a clone installs to any layout, stays clean, and uninstalls all but other people's files" {
	[ -e "$ROOT/.git" ] || skip "not a git checkout"
	local prefix="$SCRATCH/it's a prefix" clone="$SCRATCH/a clone"
	local settings=("PREFIX=$prefix" LIBDIR=lib/triplet "DATADIR=$SCRATCH/data" CFLAGS=-O0
		FFLAGS=-std=f2003)

	git clone -q "$ROOT" "$clone"
	give_away "$clone"
	as_user make -s -C "$clone" -j2 install "${settings[@]}"
	[ -z "$(as_user git -C "$clone" status --porcelain)" ]
	as_user make -s -C "$clone" clean
	mv "$clone" hidden
	has_data "$prefix/bin/pmctl"
	# A compiler held to Fortran 2003 gets the module that holds code, with the same flags.
	for linkage in -pie -static; do
		gfortran -o program $linkage "$FIXTURES/marker.f90" "-I$prefix/include" \
			"-L$prefix/lib/triplet" "-Wl,-rpath,$prefix/lib/triplet" -lpmctl-marker
		shows_region "$prefix/bin/pmctl" ./program
	done

	touch data/pmctl/groups/mine.txt
	as_user make -s -C hidden uninstall "${settings[@]}"
	[ "$(find "$prefix" data ! -type d)" = data/pmctl/groups/mine.txt ]
}
