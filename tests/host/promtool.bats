#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Prometheus's own parser and linter, on what pmctl writes for it.
# shellcheck disable=SC2016 # jq expands

load ../cli/stat

@test "promtool accepts every kind of result, whatever its names" {
	local promtool

	promtool=$("$ROOT/tests/vm/fetch" promtool)
	for sample in "$ROOT"/tests/cli/results/v1-*.json; do
		pmctl report "$sample" --format prom >out.prom
		grep -q '^pmctl_time_seconds_total{' out.prom
		"$promtool" check metrics <out.prom
	done
	jq '.sections[0].region = "a\"} 1\nb\\c größe \\xff"' "$ROOT/tests/cli/results/v1-regions.json" |
		pmctl report - -o out.prom
	grep -qF 'region="a\"} 1\\x0ab\\c größe \\xff"' out.prom
	"$promtool" check metrics <out.prom
	pmctl stat -t 20ms -e page-faults,task-clock -o out.prom sleep 0.1
	"$promtool" check metrics <out.prom
	echo 'pmctl_broken{ 1' >>out.prom
	run ! "$promtool" check metrics <out.prom
}
