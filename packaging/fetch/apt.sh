# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Debian packages of any suite and architecture, through an apt state of our own: no root.

GUEST_SUITE=bookworm
export GUEST_SUITE

# mirror PATTERN: the address of the machine's first apt source whose suite matches.
mirror() {
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
		awk -v suite="^$1\$" '$1 ~ suite && !found++ { print $2 }'
}

apt_sources() {
	local suite=$1 releases='(bullseye|bookworm|trixie|forky|sid|(old|un)?stable|testing)'
	local main security

	main=${PMCTL_MIRROR:-$(mirror "$releases")}
	security=${PMCTL_SECURITY_MIRROR:-$(mirror "$releases-security")}
	[[ $main ]] || die "apt has no Debian source: set PMCTL_MIRROR to a Debian mirror"

	echo "deb $main ${suite%-backports} main"
	if [[ $suite == *-backports ]]; then
		echo "deb $main $suite main"
	elif [[ $suite == "$GUEST_SUITE" ]]; then
		echo "deb ${security:-${main%/}-security} $suite-security main"
	fi
}

apt_configure() {
	local state=$1 suite=$2 arch=$3

	mkdir -p "$state"/{lists/partial,cache/archives/partial,empty}
	apt_sources "$suite" >"$state/sources.list"
	cat >"$state/apt.conf" <<-END
		#clear APT::Architectures;
		#clear APT::Update;
		APT { Architecture "$arch"; Architectures { "$arch"; }; Install-Recommends "no"; };
		Acquire { Languages "none"; Retries "3"; GzipIndexes "no"; };
		Dir::Etc { SourceList "$state/sources.list"; SourceParts "$state/empty"; };
		Dir::Etc { Preferences "/dev/null"; PreferencesParts "$state/empty"; };
		Dir::State { Lists "$state/lists"; status "/dev/null"; extended_states "/dev/null"; };
		Dir::Cache "$state/cache" { pkgcache "pkgcache.bin"; srcpkgcache ""; };
	END
	[[ $suite != *-backports ]] || echo "APT::Default-Release \"$suite\";" >>"$state/apt.conf"
}

# with_apt SUITE ARCH PROGRAM ARG...: runs apt-get or apt-cache on that suite.
#
# Exact versions leave the mirror, so an index older than a day is fetched again.
with_apt() (
	local state=$CACHE/apt/$1-$2

	mkdir -p "$state"
	exec 7>"$state/lock"
	flock 7
	if [[ ! $(find "$state" -maxdepth 1 -name updated -mtime -1) ]]; then
		say "fetching the package index of Debian $1 for $2"
		apt_configure "$state" "$1" "$2"
		quietly apt-get -c "$state/apt.conf" update --error-on=any
		touch "$state/updated"
	fi
	"$3" -c "$state/apt.conf" "${@:4}"
)

# dependencies SUITE ARCH PACKAGE PATTERN: the package's direct dependencies that match.
dependencies() {
	with_apt "$1" "$2" apt-cache show --no-all-versions "$3" |
		sed -n 's/^Depends: //p' | tr ',' '\n' | awk '{ print $1 }' | grep -E "$4" ||
		die "Debian $1 has no $3 for $2"
}

# closure SUITE ARCH PACKAGE...: the packages, and all that they depend on.
closure() {
	with_apt "$1" "$2" apt-get --simulate install "${@:3}" | awk '$1 == "Inst" { print $2 }'
}

# download SUITE ARCH PACKAGE...: puts the packages in ./debs.
download() (
	mkdir -p debs
	cd debs || exit
	quietly with_apt "$1" "$2" apt-get download "${@:3}"
)

# unpack DIRECTORY [TAR-ARG...]: unpacks ./debs there, and removes them.
unpack() {
	local deb

	mkdir -p "$1"
	for deb in debs/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink --no-same-owner \
			--exclude=./usr/share/{doc,info,locale,man} -C "$@"
	done
	rm -r debs
}

# unpack_packages ARCH PACKAGE...: unpacks them here, without what they depend on.
unpack_packages() {
	download "$GUEST_SUITE" "$@"
	unpack .
}

# Makes the absolute symbolic links under a directory relative, so that the host can follow them.
confine_links() {
	local link target

	find "$1" -type l -lname '/*' -printf '%p\t%l\n' | while IFS=$'\t' read -r link target; do
		ln -sfn "$(realpath -ms --relative-to="$(realpath "${link%/*}")" "$1$target")" "$link"
	done
}
