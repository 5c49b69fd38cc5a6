#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Every encoding in the event tables, against those that the kernel's perf tool ships.

setup_file() {
	PMU_EVENTS=$("$ROOT/tests/vm/fetch" source tools/perf/pmu-events/arch)
	export PMU_EVENTS
	mkdir "$BATS_FILE_TMPDIR/arm"
	jq -s add "$PMU_EVENTS"/arm64/{common-and-microarch,recommended}.json \
		>"$BATS_FILE_TMPDIR/arm/events.json"
	# The mesh's driver has the type of node in its macro's name.
	for directory in arch/x86/events/intel drivers/perf; do
		grep -rhE 'INTEL_UNCORE_EVENT_DESC|ARM_CSPMU_EVENT_ATTR|CMN_EVENT_HNF' \
			"$("$ROOT/tests/vm/fetch" source $directory)"
	done | sed -E 's/CMN_EVENT_HNF\([^,]*, */CMN(0x5, hnf_/' >"$BATS_FILE_TMPDIR/drivers"
}

# kernel_events DIRECTORY: Arm's tables only refer to the architecture's events.
kernel_events() {
	local cache=$BATS_FILE_TMPDIR/${1//\//-}

	[ -f "$cache" ] || jq -r --slurpfile common "$BATS_FILE_TMPDIR/arm/events.json" '
		.[] | objects | . as $event
		| if .ArchStdEvent then $common[0][] | select(.EventName == $event.ArchStdEvent)
		  else . end
		| select(.EventName)
		| [.EventName, .Unit // "cpu",
		   ({event: (.EventCode // "0"), umask: .UMask, cmask: .CounterMask,
		     edge: .EdgeDetect, inv: .Invert, any: .AnyThread, rdwrmask: .RdWrMask,
		     msr: .MSRValue}
		    | to_entries | map(select(.value) | "\(.key)=\(.value)") | join(",")),
		   .Counter // ""]
		| @tsv' "$(cd "$PMU_EVENTS" && realpath "$1")"/*.json >"$cache"
	cat "$cache"
}

# compare MODEL DIRECTORY...: MODEL is a name or an alias, and may end in :KIND for one kind of
# core. Later directories fill in what the first lacks.
compare() {
	local model=${1%:*} kind=${1#*:} directory tables

	cd "${DATA:-$ROOT/user/data}/events" || return
	read -ra tables < <(awk -F'\t' -v model="$model" '
		$1 == model { tables = $6 }
		" " $11 " " ~ " " model " " { tables = $6; exit }
		END { print tables }' ../cpus.tsv | sed -E "s/\\b$kind://g; s/[a-z]+:[^ ]+//g")
	for directory in "${@:2}"; do
		kernel_events "$directory"
	done | awk -F'\t' -v kind="cpu_$kind" '$2 !~ /^cpu_/ || $2 == kind' |
		awk -v drivers="$BATS_FILE_TMPDIR/drivers" -f "$ROOT/tests/host/event_tables.awk" - \
			"${tables[@]/%/.tsv}"
}

agrees() {
	run compare "$@"
	echo "$output"
	[[ $status == 0 && $output =~ ^[1-9][0-9]*' compared'$ ]]
}

@test "Intel's encodings are the kernel's" {
	agrees broadwell x86/broadwellx
	agrees skylake-sp x86/skylakex x86/cascadelakex
	agrees skylake-sp x86/cascadelakex
	agrees icelake-sp x86/icelakex x86/icelake
	agrees sapphire-rapids x86/sapphirerapids
	agrees sapphire-rapids x86/emeraldrapids
	agrees xeon-max x86/sapphirerapids
	agrees granite-rapids x86/graniterapids
	agrees sierra-forest x86/sierraforest
	agrees skylake-client x86/skylake
	agrees icelake-client x86/icelake x86/icelakex
	agrees icelake-client x86/rocketlake x86/icelakex
	agrees tigerlake x86/tigerlake x86/icelakex
	agrees alderlake:core x86/alderlake
	agrees alderlake:atom x86/alderlake
	agrees alderlake-n x86/alderlaken
	agrees meteorlake:core x86/meteorlake
	agrees meteorlake:atom x86/meteorlake
	# This kernel has only the first few events of Lunar Lake.
	agrees arrowlake:core x86/lunarlake x86/meteorlake
	agrees arrowlake:atom x86/lunarlake x86/meteorlake
	agrees generic-intel x86/skylake
}

@test "AMD's encodings are the kernel's" {
	for generation in 2 3 4 5; do
		agrees zen$generation x86/amdzen$generation
	done
}

@test "the A64FX's encodings are the kernel's" {
	agrees a64fx arm64/fujitsu/a64fx
	[ "$output" = '183 compared' ]
}

@test "the other Arm CPUs' encodings are the kernel's" {
	agrees neoverse-n1 arm64/arm/neoverse-n1
	agrees neoverse-v1 arm64/arm/neoverse-v1
	agrees neoverse-n2 arm64/arm/neoverse-n2-v2
	agrees neoverse-v2 arm64/arm/neoverse-n2-v2
	agrees grace arm64/arm/neoverse-n2-v2
	agrees monaka "$BATS_FILE_TMPDIR/arm"
}

@test "no model is left out above" {
	for model in $(tail -n +4 "$ROOT/user/data/cpus.tsv" | cut -f1); do
		[[ $model == zen[2-5] ]] || grep -q "agrees ${model}[ :-]" "$BATS_TEST_FILENAME"
	done
}

@test "a wrong unit mask and an unknown event are noticed" {
	cp -R "$ROOT/user/data" "$BATS_TEST_TMPDIR"
	sed -i 's/event=0x04,umask=0x30/event=0x04,umask=0x0c/; s/^UOPS_ISSUED_ANY/UOPS_MADE_UP/' \
		"$BATS_TEST_TMPDIR"/data/events/icelake{,-sp}.tsv
	sed -i 's/0x14,umask=0x09,cmask=1,edge/0x14,umask=0x49,cmask=1,edge/; s/umask=0x21/umask=0x31/' \
		"$BATS_TEST_TMPDIR"/data/events/icelake{,-sp}.tsv
	DATA=$BATS_TEST_TMPDIR/data run compare icelake-sp x86/icelakex
	[[ $output == *'UOPS_MADE_UP: is not in'*'CAS_COUNT_WR: has event=4 umask=12 but'* ]]
	[[ $output == *'ARITH_DIVIDER_COUNT: is not made of'*'DDR_WRITE_BYTES: is not write'* ]]
}
