#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Results are written and read alike with the oldest and the newest json-c that sites have.

# with_json_c VERSION SOVERSION
with_json_c() {
	local build=$BUILD/tests/json-c-$1 programs=(tests/unit/test_result_{merge,rows}.c)

	command -v micromamba || skip "micromamba, which fetches json-c $1, is not installed"
	cd "$ROOT" || return
	programs=("${programs[@]/#/$build/}")
	tests/host/make-with "json-c-$1" -s CFLAGS=-O0 cli "${programs[@]%.c}"
	[[ $(ldd "$build/bin/pmctl") == *"/json-c-$1-"*"/libjson-c.so.$2 "* ]]

	for program in "${programs[@]%.c}"; do
		"$program"
	done
	export BUILD=$build PATH=$build/bin:$PATH
	cd "$BATS_TEST_TMPDIR" || return
	pmctl stat -e task-clock -o run.json true 'größe 計算 🔥' $'\xff'
	[[ $(pmctl report run.json) == *'größe 計算 🔥'* ]]
	env -i "PATH=$BUILD/bin:/usr/bin:/bin" "BUILD=$BUILD" "ROOT=$ROOT" \
		bats "$ROOT/tests/cli/report_files.bats" 3>&-
}

@test "json-c 0.13, as in RHEL 8" {
	with_json_c 0.13 4
}

@test "json-c 0.18, as in Debian 13" {
	with_json_c 0.18 5
}
