#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Prometheus's text format. tests/host/promtool.bats has Prometheus's own check of it.
# shellcheck disable=SC2016 # jq expands

load views

# sample FAMILY PATTERN: the value of the one line of out.prom that matches.
sample() {
	grep -E "^pmctl_$1\{.*$2" out.prom | sed 's/.* //'
}

@test "joules and bytes are counters in base units, and rates are gauges" {
	energy_on_48_cores | pmctl report - -o out.prom
	grep -qx '# TYPE pmctl_energy_joules_total counter' out.prom
	[ "$(sample energy_joules_total 'name="Energy total",scope="total"')" = 1568 ]
	[ "$(sample energy_joules_total 'name="EA_L2",scope="cmg",id="3"')" = 40 ]
	grep -qx '# TYPE pmctl_power_watts gauge' out.prom
	[ "$(sample power_watts 'name="Power total",scope="total"')" = 392 ]
	[ "$(sample time_seconds_total 'name="time"')" = 4 ]

	kernels | pmctl report - -o out.prom
	[ "$(sample data_bytes_total 'region="triad"')" = 768000000000 ]
	[ "$(sample flops_per_second 'region="triad"')" = 192000000000 ]
	[ "$(sample metric 'region="triad",unit="FLOP/Byte"')" = 0.5 ]
	run -1 grep 'scope="thread"' out.prom
}

@test "a value that is missing has a status and no sample" {
	rank 0 1 '(.sections[].readings[] | select(.event == 2)) += { status: "denied", note: "paranoid" }' |
		pmctl report - -o out.prom
	[ -z "$(sample energy_joules_total 'name="Energy HBM"')" ]
	[ "$(sample status 'name="Energy HBM",region="loop1".*scope="total",status="denied"')" = 1 ]
	[ "$(sample inexact_intervals_total 'name="Energy HBM",region="loop1"')" = 1 ]
	[ "$(sample inexact_intervals_total 'name="Energy L2",region="loop1"')" = 0 ]
}

@test "metrics of one name give no series twice, and are not added" {
	whole_run 1 '{ "name": "G", "events": ["E"], "metrics": [
		{ "name": "X", "unit": "MBytes", "formula": "1E-6*E" },
		{ "name": "X", "unit": "GBytes", "formula": "1E-9*E" },
		{ "name": "X", "unit": "J", "formula": "E" }] }' | pmctl report - -o out.prom
	[ "$(sample data_bytes_total 'scope="total"')" = 1000000000 ]
	[ -z "$(sed 's/ [^ ]*$//' out.prom | sort | uniq -d)" ]
}

@test "a timeline's counters add up its intervals, and the file holds each series once" {
	pmctl stat -t 20ms -e page-faults -o out.prom sleep 0.3
	[ -z "$(sed 's/ [^ ]*$//' out.prom | sort | uniq -d)" ]
	awk -v seconds="$(sample time_seconds_total 'scope="total"')" 'BEGIN { exit seconds < 0.3 }'
	(($(sample events_total 'name="page-faults".*scope="total"') > 10))
}
