#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The measured program cannot tell that it is wrapped.
# shellcheck disable=SC2016,SC2030,SC2031 # inner shells expand; each test sets its own wrapper

load stat

setup_file() {
	"${CC:-cc}" -o "$BATS_FILE_TMPDIR/count_signals" "$ROOT/tests/cli/programs/count_signals.c"
}

teardown() {
	[ -z "${wrapper-}" ] || kill -KILL "$wrapper" 2>/dev/null || true
}

stat=(pmctl stat -e page-faults -o out.csv)

# Starts the signal counter under pmctl, in a process group of their own.
start_counter() {
	set -m
	"${stat[@]}" "$BATS_FILE_TMPDIR/count_signals" >signals 3>&- &
	wrapper=$!
	set +m
	wait_until grep -q ready signals
	read -r _ program <signals
}

# pmctl takes the lowest pending signal first, so the last one flushes the others.
finish_counter() {
	kill -RTMAX "$wrapper"
	wait "$wrapper"
	grep -q page-faults out.csv
}

state_is() {
	[[ $(sed 's/.*) //' "/proc/$1/stat" 2>/dev/null || echo gone) == $2* ]]
}

@test "arguments, environment, descriptors, limits, affinity and signal state are the same" {
	cat >look <<-'EOF'
		printf '[%s]' "$@"
		env | grep -v '^_=' | sort
		ls /proc/$$/fd
		ulimit -a
		umask
		cat
	EOF
	look() {
		"$@" sh look 'a b' '' -x <<<input 7>/dev/null
		"$@" grep -E '^(SigBlk|SigIgn|Cpus_allowed|Threads|TracerPid)' /proc/self/status
	}
	ulimit -Sn 200
	odd=(env "--ignore-signal=CHLD,INT,PIPE" --block-signal=USR1)
	look "${odd[@]}" >plain
	look "${odd[@]}" "${stat[@]}" >wrapped
	diff plain wrapped
}

@test "a closed standard stream stays closed" {
	"${stat[@]}" sh -c '[ ! -e /proc/$$/fd/0 ] && [ ! -e /proc/$$/fd/1 ]' <&- >&-
	grep -q page-faults out.csv
}

@test "the exit status is the program's" {
	run -7 "${stat[@]}" sh -c 'exit 7'
	run -7 env --ignore-signal=CHLD "${stat[@]}" sh -c 'exit 7'
	run -139 "${stat[@]}" sh -c 'ulimit -c 0; kill -SEGV $$'
	grep -q page-faults out.csv
	run -127 "${stat[@]}" ./missing
	touch plain-file
	run -126 "${stat[@]}" ./plain-file
}

@test "a signal to pmctl reaches the program once" {
	start_counter
	kill -RTMIN "$wrapper"
	kill -TERM "$wrapper"
	wait_until grep -qx 15 signals
	finish_counter
	[ "$(tail -n +2 signals | sort | xargs)" = "15 $(kill -l RTMIN)" ]
}

@test "a signal to the process group reaches the program once" {
	start_counter
	kill -RTMIN -- "-$wrapper"
	finish_counter
	[ "$(tail -n +2 signals)" = "$(kill -l RTMIN)" ]
}

@test "a program that dies of a passed-on signal still has results" {
	run -143 "${stat[@]}" sh -c 'kill -TERM $PPID; exec sleep 60'
	(($(csv out.csv value name=page-faults scope=total) > 0))
}

@test "a closed pipe for the results does not signal the program" {
	run -125 bash -o pipefail -c \
		'pmctl stat -t 1ms -O -e page-faults -o - sh -c "sleep 0.3; touch lived" | true'
	[ -e lived ]
}

@test "a reader that has stalled holds up no signal, and costs no total" {
	mkfifo pipe
	exec 7<>pipe
	dd if=/dev/zero of=pipe oflag=nonblock bs=4096 2>/dev/null || true
	pmctl stat -t 1ms -O -e page-faults -o pipe sh -c 'sleep 0.1; touch up; exec sleep 600' \
		2>errors 3>&- 7>&- &
	wrapper=$!
	wait_until test -e up
	kill -TERM "$wrapper"
	wait "$wrapper" || status=$?
	[ "$status" = 125 ]
	grep -q 'cannot write to pipe' errors
	grep -q '^[^,]*,,,,CUSTOM,event,page-faults,total,' errors
}

@test "with no program, a closed pipe ends the measurement" {
	run -141 bash -o pipefail -c 'pmctl stat -S 10min -t 1ms -O -e page-faults -o - | head -n 1'
}

@test "killing pmctl kills the program" {
	start_counter
	kill -KILL "$wrapper"
	wait_until state_is "$program" '[gZ]'
}

@test "the job stops and continues as one" {
	set -m
	"${stat[@]}" sh -c 'echo $$ >pid; exec sleep 60' 3>&- &
	wrapper=$!
	set +m
	wait_until test -s pid
	kill -TSTP "$wrapper"
	wait_until state_is "$wrapper" T
	state_is "$(cat pid)" T
	kill -CONT "$wrapper"
	wait_until state_is "$(cat pid)" S
}
