# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The guests' user space. An entry holds "tree", which is also the cross compiler's sysroot,
# and the same as a disk, "image". Packages are unpacked; their install scripts do not run.

# libsmartcols is for building the last release, which the tests of compatibility run.
GUEST_PACKAGES=(busybox-static dash bash gawk util-linux libc-bin linux-perf strace libgomp1
	libgfortran5 libstdc++6 libc6-dev libjson-c-dev libsmartcols-dev libnl-genl-3-dev libpfm4-dev
	zlib1g-dev libcmocka-dev)

# A saved machine remembers the size of its disks, so all are equally large, and sparse.
DISK_SIZE=4G

# Records ./debs as installed, so that dpkg in a guest can check dependencies.
register_packages() {
	local deb name

	mkdir -p tree/var/lib/dpkg/{info,updates}
	echo 1 >tree/var/lib/dpkg/info/format
	for deb in debs/*.deb; do
		name=${deb#debs/}
		printf '%s\nStatus: install ok installed\n\n' \
			"$(dpkg-deb --field "$deb" | grep -v '^Multi-Arch: same')"
		: >"tree/var/lib/dpkg/info/${name%%_*}.list"
	done >>tree/var/lib/dpkg/status
}

# install_packages ARCH PACKAGE...: adds to ./tree those that ./packages does not list.
install_packages() {
	local wanted new

	wanted=$(closure "$GUEST_SUITE" "$@" | sort)
	mapfile -t new < <(comm -23 - packages <<<"$wanted")
	((${#new[@]})) || return 0
	download "$GUEST_SUITE" "$1" "${new[@]}"
	register_packages
	unpack tree
	confine_links tree
	printf '%s\n' "$wanted" >packages
}

# busybox stands in for every command that no package provides. The host cannot ask a foreign
# busybox for its applets, so it asks its own build of the same package.
link_applets() {
	local applet

	download "$GUEST_SUITE" "$(dpkg --print-architecture)" busybox-static
	unpack native
	ln -s gawk tree/usr/bin/awk
	for applet in $(native/bin/busybox --list); do
		[[ -e tree/usr/bin/$applet || -e tree/usr/sbin/$applet ]] ||
			ln -s busybox "tree/usr/bin/$applet"
	done
	rm -r native
}

make_image() {
	# Through fakeroot, every file belongs to root.
	quietly fakeroot mke2fs -q -t ext2 -b 4096 -N 131072 -E root_owner=0:0 -d tree image "$DISK_SIZE"
}

make_base_root() {
	local directory

	mkdir -p tree/{dev,proc,sys,tmp,run,root,home,etc,var/tmp}
	for directory in bin sbin lib lib64; do
		mkdir -p "tree/usr/$directory"
		ln -s "usr/$directory" "tree/$directory"
	done
	: >packages
	install_packages "$1" "${GUEST_PACKAGES[@]}"
	# These linker scripts name absolute paths, which on the host lead out of the tree.
	find tree/usr/lib -type f \( -name libc.so -o -name libm.so -o -name libm.a \) -size -2 \
		-exec sed -i -E 's| /[^ ]*/| |g' {} +
	link_applets
	make_image
}

make_extended_root() {
	local base
	base=$(rootfs "$1")

	cp -a "$base/tree" "$base/packages" .
	install_packages "$1" "${GUEST_PACKAGES[@]}" "${@:2}"
	make_image
}

# rootfs ARCH [PACKAGE...]: prints the cache entry of a root with these further packages.
rootfs() {
	local arch=$1 key
	shift

	triplet "$arch" >/dev/null
	need fakeroot mke2fs
	key=$(printf '%s\n' "${GUEST_PACKAGES[@]}" "$@" | sort -u | digest)
	if (($#)); then
		rootfs "$arch" >/dev/null
		cached "root-$arch-$key" "fetching $* for $arch guests" make_extended_root "$arch" "$@"
	else
		cached "root-$arch-$key" "fetching Debian for $arch guests" make_base_root "$arch"
	fi
}
