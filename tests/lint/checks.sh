# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2153
# The checks of tests/lint/run, which sets LINUX (a kernel source tree), USER_FLAGS, RECORDS (a
# directory) and SETTINGS (a hash of all else that a check's verdict depends on).

MAX_LINES=800
declare -A TRIPLET=([amd64]=x86_64-linux-gnu [arm64]=aarch64-linux-gnu)
declare -A KERNEL_ARCH=([amd64]=x86 [arm64]=arm64)

# checkpatch's advice that holds only inside the kernel: each names a helper, a type or a macro
# that user space lacks, or a rule about memory, logging or concurrency that is the kernel's own.
KERNEL_ONLY_ADVICE=(ARRAY_SIZE AVOID_EXTERNS CONST_STRUCT NAKED_SSCANF SSCANF_TO_KSTRTO STRCPY
	STRNCPY STRLCPY VOLATILE PREFER_DEFINED_ATTRIBUTE_MACRO PREFER_FALLTHROUGH ENOSYS ENOTSUPP
	VSPRINTF_POINTER_EXTENSION SYMBOLIC_PERMS USE_NEGATIVE_ERRNO OOM_MESSAGE DATE_TIME
	EMBEDDED_FUNCTION_NAME EMBEDDED_FILENAME)
# User space also splits long strings to fit the column limit, and keeps tables as X macros,
# which make declarations and whole functions.
USER_IGNORES=("${KERNEL_ONLY_ADVICE[@]}" SPLIT_STRING QUOTED_WHITESPACE_BEFORE_NEWLINE
	COMPLEX_MACRO MACRO_ARG_UNUSED TRAILING_SEMICOLON MACRO_WITH_FLOW_CONTROL)
# A module outside the kernel tree has to know which kernel it is built for.
KERNEL_IGNORES=(LINUX_VERSION_CODE)

is_shell() {
	case $1 in
	*.sh | *.bash | *.bats) ;;
	*) head -n 1 "$1" | grep -aqE '^#!.*[/ ](ba|da)?sh\b' ;;
	esac
}

is_python() {
	[[ $1 == *.py || $1 == *.pyi ]] || head -n 1 "$1" | grep -aqE '^#!.*[/ ]python3?\b'
}

is_test() {
	[[ $1 == tests/* ]]
}

# The two slow checks, checkpatch and clang-tidy, are not repeated on what they have passed.
# record_of CHECK FILE...: prints the file that exists if it passed with inputs of these contents.
record_of() {
	local key

	key=$({ echo "$1 $SETTINGS" && sha256sum "${@:2}"; } | sha256sum) || return
	echo "$RECORDS/${key%% *}"
}

check_layout() {
	if ! head -n 2 "$1" | grep -q SPDX-License-Identifier:; then
		echo "$1: no SPDX line at the top"
		return 1
	fi
	if [ "$(wc -l <"$1")" -gt $MAX_LINES ]; then
		echo "$1: longer than $MAX_LINES lines"
		return 1
	fi
}

check_format() {
	clang-format "$1" | diff -u --label "$1" --label "after make format" "$1" -
}

# check_patch FILE...: all of a module, or all of user space. It is slow to start, so it takes many.
check_patch() {
	local ignores=("${USER_IGNORES[@]}") IFS=, file record files=() records=()

	[ -z "$(module_of "$1")" ] || ignores=("${KERNEL_IGNORES[@]}")
	for file; do
		record=$(record_of checkpatch "$file") || return
		[ -e "$record" ] || files+=("$file") records+=("$record")
	done
	[ ${#files[@]} -gt 0 ] || return 0
	"$LINUX/scripts/checkpatch.pl" --no-tree --quiet --terse --show-types --no-summary \
		--typedefsfile tests/lint/typedefs --ignore "${ignores[*]}" --file "${files[@]}" &&
		touch "${records[@]}"
}

check_shell() {
	local dialect=()

	# A sourced file has no #! line; those of the guests are POSIX sh.
	[[ $1 != *.sh ]] || grep -qE '^#!|^# shellcheck .*shell=' "$1" || dialect=(--shell=sh)
	shellcheck --external-sources --source-path=SCRIPTDIR:. --format=gcc "${dialect[@]}" "$1"
}

check_flake8() {
	flake8 --max-line-length=100 "$@"
}

check_mypy() {
	mypy --strict --scripts-are-modules "--cache-dir=$BUILD/tests/lint/mypy" "$@"
}

# Runs a command with the flags of user space after its arguments. The headers of the other
# libraries are the same on every architecture, so the host's serve both.
with_user_flags() {
	"$@" "${USER_FLAGS[@]}" -DLIKWID_PERFMON -isystem "$LINUX/tools/testing/selftests" \
		-idirafter /usr/include
}

# The objects are kept for check_layers.
check_compiler() {
	local object=$BUILD/tests/lint/$1/${2%.c}.o

	mkdir -p "${object%/*}"
	with_user_flags "${TRIPLET[$1]}-gcc" -O2 -fopenmp -Werror -c -o "$object" "$2"
}

# check_layers ARCH user|kmod
check_layers() {
	local directory=$BUILD/tests/lint/$1 source objects=()

	[ "$2" = user ] || directory=$(kbuild_directory "$1" kmod)
	while read -r source; do
		objects+=("$directory/${source%.c}.o")
	done < <(tests/lint/files "$2" | grep '\.c$')
	tests/lint/layers "$directory" "${objects[@]}"
}

# Style warnings about the system's headers do not count. Errors there do: they silence sparse.
check_sparse() {
	local search output

	mapfile -t search < <("${TRIPLET[$1]}-gcc" -E -v -xc /dev/null 2>&1 |
		sed -n 's,^ \(/[^ ]*\)$,-isystem\n\1,p')
	if ! output=$(with_user_flags sparse "--arch=${TRIPLET[$1]%%-*}" -nostdinc "${search[@]}" \
		-include tests/lint/sparse.h -Wno-unknown-attribute -Wno-transparent-union \
		-Wno-memcpy-max-count -fmax-warnings=unlimited "$2" 2>&1); then
		echo "$output"
		return 1
	fi
	! grep -E '^[^/].*: warning: |: error: ' <<<"$output"
}

check_tidy() {
	local flags=("--target=${TRIPLET[$1]}" -fopenmp) rule inputs record

	rule=$(with_user_flags clang "${flags[@]}" -M "$2") || return
	read -ra inputs <<<"${rule//$'\\\n'/}"
	record=$(record_of "clang-tidy $1" "${inputs[@]:1}") || return
	[ ! -e "$record" ] || return 0
	with_user_flags clang-tidy --quiet "$2" -- "${flags[@]}" && touch "$record"
}

# Prints the directory in which a module is built for an architecture.
kbuild_directory() {
	echo "$BUILD/tests/lint/$1/$2"
}

# Builds a module, pmctl's own with kbuild's extra warnings and sparse; any diagnostic fails.
check_kbuild() {
	local directory kdir output
	local settings=("ARCH=${KERNEL_ARCH[$1]}" "CROSS_COMPILE=${TRIPLET[$1]}-")

	directory=$(kbuild_directory "$1" "$2")
	kdir=$(tests/vm/fetch headers "$1" 6.1) || return
	if [ "$2" = kmod ]; then
		output=$(make -s module "O=${directory%/kmod}" "KDIR=$kdir" "${settings[@]}" W=1 C=2 \
			KCFLAGS=-Werror 2>&1)
	else
		mkdir -p "$directory"
		ln -sf "$PWD/$2"/* "$directory"
		output=$(make -s -C "$kdir" "M=$directory" "${settings[@]}" modules 2>&1)
	fi || {
		echo "$output"
		return 1
	}
	! grep -E "^$directory/[^ ]*:[0-9]+:([0-9]+:)? (warning|error)" <<<"$output"
}

check_kernel_tidy() {
	local directory source record flags

	directory=$(kbuild_directory "$1" "$2")
	source=$directory/${3##*/}
	[ "$2" != kmod ] || source=$directory/$3
	record=${source%/*}/.$(basename "$3" .c).o.cmd
	# A file that is built for the other architecture alone is checked there.
	[ -e "$record" ] || [ "$1" = amd64 ] || {
		check_kernel_tidy amd64 "$2" "$3"
		return
	}
	mapfile -t flags < <(head -n 1 "$record" | xargs -n 1 |
		awk 'path { print; path = 0; next } /^-(include|isystem)$/ { print; path = 1 }
		     /^-([DI]|std=|nostdinc)/')
	cd "$(tests/vm/fetch headers "$1" 6.1)" || return
	clang-tidy --quiet "--config-file=$ROOT/.clang-tidy" "--checks=$(kernel_tidy_exceptions)" \
		--header-filter="^$directory/" "$source" -- "--target=${TRIPLET[$1]}" -O2 -w \
		-fshort-wchar "${flags[@]}"
}

# These checks fire inside the kernel's own macros: container_of(), WARN_ON(), READ_ONCE() and kin.
kernel_tidy_exceptions() {
	printf -- '-%s,' bugprone-sizeof-expression bugprone-branch-clone bugprone-too-small-loop-variable \
		misc-redundant-expression readability-function-size 'clang-analyzer-security.*' \
		clang-analyzer-core.NullDereference clang-analyzer-deadcode.DeadStores
}
