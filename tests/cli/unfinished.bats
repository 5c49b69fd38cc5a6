#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What the file of -o holds when a run is cut short.
# shellcheck disable=SC2016 # inner shells expand

load stat

teardown() {
	[ -z "${wrapper-}" ] || kill_pmctl 2>/dev/null
}

# start SCRIPT OPTION...: measures the script, and returns once that is at its last command.
start() {
	pmctl stat -e page-faults "${@:2}" sh -c "$1; touch up; exec sleep 600" 3>&- &
	wrapper=$!
	wait_until test -e up
}

kill_pmctl() {
	kill -KILL "$wrapper"
	wait "$wrapper" 2>/dev/null || true
	wrapper=
}

# faults_above COUNT: whether out.json has a partial total of more than that.
faults_above() {
	local total

	pmctl report out.json -o now.csv 2>/dev/null || return
	total=$(csv now.csv value,status name=page-faults scope=total stat=)
	[[ $total == *,partial ]] && ((${total%%[.,]*} > $1))
}

WORK='for i in $(seq 50); do env true; done'

@test "SIGKILL leaves what was saved last, marked partial" {
	start "sleep 0.2; $WORK" -o out.json
	wait_until faults_above 2000
	kill_pmctl
	faults_above 2000
}

@test "the first save is at the start" {
	start true --save-every 1h -o out.json
	wait_until faults_above -1
}

@test "with --save-every 0 the old file stays until SIGTERM" {
	echo earlier >out.json
	start "trap '' TERM; $WORK" --save-every 0 -o out.json
	[ "$(cat out.json)" = earlier ]
	kill -TERM "$wrapper"
	wait_until faults_above 2000
}

@test "repeats save the runs that were done, and end unmarked" {
	start '[ -e two ] || { [ ! -e one ] || touch two; touch one; exit 0; }' \
		-r 5 --save-every 10ms -o out.csv
	wait_until grep -q ,runs,total,,,2, out.csv
	kill_pmctl
	[ "$(csv out.csv status name=page-faults scope=total stat=)" = partial ]
	pmctl stat -r 2 --save-every 1ms -e page-faults -o out.csv sleep 0.05
	[ "$(csv out.csv status name=page-faults scope=total stat=)" = ok ]
}

@test "the file stays locked from one version to the next" {
	start true --save-every 1ms -o out.json
	wait_until faults_above -1
	for _ in 1 2 3 4 5; do
		run -125 pmctl stat -e page-faults -o out.json true
	done
}

@test "a pipe gets the final result only" {
	pmctl stat --save-every 1ms -O -e page-faults -o - sleep 0.05 | cat >out.csv
	[ "$(csv out.csv status name=page-faults scope=total)" = ok ]
}
