#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# pmctl stat on any machine: software events, options and output files.
# shellcheck disable=SC2016,SC2154 # inner shells expand; bats sets stderr

load stat

# refused TEXT ARGUMENT...: stat fails with that in its message, before the program starts.
refused() {
	run -125 --separate-stderr pmctl stat "${@:2}" touch ran
	[[ $stderr == *"$1"* ]]
	[ ! -e ran ]
}

@test "software events give real counts, descendants included" {
	pmctl stat -e page-faults,task-clock -o small.csv true
	pmctl stat -e page-faults -e task-clock -o large.csv sh -c 'for i in $(seq 50); do env true; done'
	small=$(csv small.csv value name=page-faults scope=total)
	((small > 0))
	(($(csv large.csv value name=page-faults scope=total) > 20 * small))
	[ "$(csv large.csv status name=task-clock scope=total)" = ok ]
}

@test "energy that cannot be counted shows no zero, and the program still runs" {
	export PMCTL_DISABLE_COMPONENTS=energy,cpu
	pmctl stat -g ENERGY -o out.csv touch ran
	[ -e ran ]
	[ "$(csv out.csv value,status 'name=Energy total' scope=total)" = ,unsupported ]
	rm ran
	refused "cannot count" --strict -g ENERGY
}

@test "with no group there is a default" {
	pmctl stat -o out.csv true
	[[ $(csv out.csv status kind=event scope=total) == *ok* ]]
}

@test "results go to standard error, and the program keeps its streams" {
	run -0 --separate-stderr pmctl stat -O -e page-faults sh -c 'echo out; echo err >&2'
	[ "$output" = out ]
	[[ $stderr == err$'\n'host,rank,time_s,* ]]
}

@test "bad requests are named before the program starts" {
	refused NO_SUCH -g NO_SUCH
	refused no-such-event -e no-such-event
	refused "two groups" -g ENERGY -g energy
	refused "not a time" -t soon
	refused "between 1ms" -S -1s
	refused "between 1ms" -T nan
	refused "number of runs" -r 0
	refused "unknown format" --format xml
	refused "unknown backend" --backend msr
	refused "'-z'" -zO
	refused "process or openmp" --marker=threads
	refused "JSON only" -O -o results/
	refused "'--frob'" --frob
	refused "only one" -c 0 -C 0
	refused "-m and -t" -m -t 1s
	refused "-r and -t" -r 2 -t 1s
	refused "--passes and -t" --passes -t 1s
	refused "process ids" -p 12x
	refused "process ids" -p ''
	refused "process ids" -p 1,-2
	refused "-p and -m" -p $$ -m
	refused "takes no -C" -p $$ -C 0
	refused "run again" --cgroup / -r 2
	refused "-m and -D" -m -D 1s
	refused "job key" --job ''
	refused "%q" -o out.%q
	refused "pmctl report" -o out.html
	refused missing/out.csv -o missing/out.csv
	run -125 pmctl stat -g
	[[ $output == *"a value must follow '-g'"* ]]
	run -125 pmctl stat -g ENERGY
	[[ $output == *"name a program"* ]]
}

@test "LIKWID's -f is accepted, and options after the program are the program's" {
	run -0 --separate-stderr pmctl stat -f -e page-faults echo -g --help
	[ "$output" = "-g --help" ]
}

@test "options of perf and LIKWID work where they have a plain equivalent" {
	pmctl stat -M 1 -V 0 -s 0x0 -B --stats -x, -e page-faults -o out true
	[ "$(csv out status name=page-faults scope=total)" = ok ]
	pmctl stat -j -e page-faults -o out true
	pmctl report out
	pmctl stat -a -e cpu-clock -o all.csv true
	pmctl stat -c N -e cpu-clock -o same.csv true
	[ "$(csv all.csv scope,id kind=event)" = "$(csv same.csv scope,id kind=event)" ]
	pmctl stat -I 10 -e page-faults -o line.csv \
		timeout 9 sh -c 'until [ "$(grep -c ,event, line.csv)" -ge 2 ]; do sleep 0.01; done'
}

@test "their other options name what to use" {
	refused "list groups" -d
	refused "list groups" -M IPC
	refused "-a or -c" --per-socket
	refused "-S TIME" --timeout=100
	refused "OMP_PLACES" -s 0x1
	refused "use -O" -x ';'
}

@test "-t with a thread's id says what it understood" {
	run -0 pmctl stat -t $$ -e page-faults -o out.csv true
	[[ $output == *"intervals of $$ seconds"*"use -p" ]]
	run -0 pmctl stat -t 1 -e page-faults -o out.csv true
	[ -z "$output" ]
}

@test "with no program and no -S, a timeline runs until a signal or a failed write" {
	pmctl stat -t 10ms -e cpu-clock -o out.csv 3>&- &
	wait_until grep -qs ,event, out.csv
	kill -TERM $!
	wait $! || status=$?
	[ "$status" = 143 ]
	grep -q '^[^,]*,,,,CUSTOM,event,cpu-clock,total,' out.csv
	run -125 pmctl stat -t 10ms -e cpu-clock -o /dev/full
}

@test "a run that never starts leaves the output file as it was" {
	echo earlier >old.csv
	run -127 pmctl stat -e page-faults -o old.csv ./missing
	run -125 pmctl stat -g NO_SUCH -o old.csv true
	[ "$(cat old.csv)" = earlier ]
	run -127 pmctl stat -e page-faults -o new.csv ./missing
	[ ! -e new.csv ]
}

@test "a longer old file is replaced whole" {
	seq 100000 >out.json
	pmctl stat -e page-faults -o out.json true
	pmctl report out.json
}

@test "two runs cannot write to one file" {
	run -0 pmctl stat -e page-faults -o out.csv sh -c '! pmctl stat -e task-clock -o out.csv true'
	[[ $output == *"%r"* ]]
	[ "$(csv out.csv name kind=event scope=total)" = page-faults ]
}

@test "-o /dev/stdout keeps what the program wrote there" {
	pmctl stat -O -e page-faults -o /dev/stdout echo first >both
	[ "$(head -n 1 both)" = first ]
	grep -q page-faults both
}

@test "a final write that fails keeps the old file, and the result goes to standard error" {
	echo earlier >out.json
	sh -c 'ulimit -f 1; pmctl stat -e page-faults -o out.json true; echo $? >status' 2>&1 | cat >errors
	[ "$(cat status out.json)" = $'125\nearlier' ]
	grep -q 'cannot write to out.json: File too large' errors
	grep -v '^pmctl: ' errors | pmctl report -O - | grep -q ,page-faults,total,
	[ -z "$(find . -name '.pmctl*')" ]
}

@test "a replaced file keeps its mode and its links, and a descriptor's file is written in place" {
	mkdir real
	install -m 640 /dev/null real/out.csv
	ln -s real/out.csv link.csv
	pmctl stat -e page-faults -o link.csv true
	[ -L link.csv ]
	[ "$(stat -c %a real/out.csv)" = 640 ]
	grep -q page-faults real/out.csv
	{ pmctl stat -e page-faults -o /dev/fd/7 true && grep -q page-faults /dev/fd/7; } 7>held
}

@test "a file that is mounted by itself, as into a container, is written in place" {
	unshare -rm true || skip "no mount namespaces"
	touch outside.csv inside.csv
	unshare -rm sh -c 'mount --bind outside.csv inside.csv && pmctl stat -e page-faults -o inside.csv true'
	[ "$(csv outside.csv status name=page-faults scope=total)" = ok ]
}

@test "a name that ends in .gz is compressed, a timeline's as it grows" {
	pmctl stat -e page-faults -o out.csv.gz true
	gzip -dc out.csv.gz | grep -q ,page-faults,total,
	pmctl stat -t 10ms -e page-faults -o line.JSON.gz \
		sh -c 'until [ "$(zcat line.JSON.gz 2>&1 | grep -c "[e]nd_ns")" -ge 4 ]; do sleep 0.01; done'
	gzip -dc line.JSON.gz >line.json
	pmctl report line.json -o again.json.gz
	gzip -dc again.json.gz | pmctl report -O - | grep -q ,page-faults,total,
}

@test "a failed write is pmctl's failure" {
	run -125 pmctl stat -e page-faults -o /dev/full touch ran
	[[ $output == *"No space left"* ]]
	[ -e ran ]
	run -125 sh -c 'pmctl stat -e page-faults -o - true >/dev/full'
	[[ $output == *"standard output: No space left"* ]]
}

@test "-C confines the program and fills in unset OpenMP variables" {
	cpu=$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)
	show='echo "$OMP_NUM_THREADS $OMP_PLACES $OMP_PROC_BIND $(taskset -cp $$ | sed "s/.* //")"'
	[ "$(pmctl stat -C "$cpu" -e page-faults -o out sh -c "$show")" = "1 {$cpu} close $cpu" ]
	[ "$(OMP_NUM_THREADS=7 pmctl stat -C "$cpu" -e page-faults -o out sh -c "$show")" = \
		"7 {$cpu} close $cpu" ]
}

@test "-S writes its results while the program goes on" {
	run -3 pmctl stat -S 10ms --save-every 0 -e page-faults -o out.csv \
		sh -c 'until grep -q page-faults out.csv; do sleep 0.01; done; exit 3'
}

@test "-D leaves out the start, and says so if that is all there was" {
	run -0 pmctl stat -D 600000 -e page-faults -o out.csv true
	[[ $output == *"600000ms"*"nothing was counted"* ]]
	[ "$(csv out.csv value name=page-faults scope=total)" = 0 ]
	# The first save shows that the delay is over.
	run -0 pmctl stat -D 10ms -e page-faults -o late.csv \
		sh -c 'until [ -s late.csv ]; do sleep 0.01; done; env true'
	(($(csv late.csv value name=page-faults scope=total) > 0))
}

@test "-p counts a running process until it ends, or as long as a program runs" {
	sh -c 'until [ -s out.csv ]; do sleep 0.01; done; for _ in $(seq 20); do env true; done' 3>&- &
	pmctl stat -p $! -e page-faults -o out.csv
	(($(csv out.csv value name=page-faults scope=total) > 1000))
	sleep 600 3>&- &
	run -3 pmctl stat -p $! -e page-faults -o out.csv sh -c 'for _ in $(seq 20); do env true; done; exit 3'
	kill $!
	(($(csv out.csv value name=page-faults scope=total) < 500))
}

@test "a timeline is written as it happens, and its intervals add up" {
	pmctl stat -t 10ms -e page-faults -o out.csv \
		sh -c 'until [ "$(grep -c ,event, out.csv)" -ge 5 ]; do sleep 0.01; done'
	csv out.csv time_s,value kind=event scope=total >values
	[ "$(awk -F, '$1 != "" { sum += $2 } END { print sum }' values)" = \
		"$(sed -n 's/^,//p' values)" ]
}

# Once the fourth record shows, three are whole. The file also holds the command, hence the [e].
@test "a timeline survives SIGKILL" {
	run -137 pmctl stat -t 10ms -e page-faults -o out.json \
		sh -c 'until [ "$(grep -c "[e]nd_ns" out.json)" -ge 4 ]; do sleep 0.01; done; kill -9 $PPID'
	pmctl report --format csv out.json >out.csv
	(($(csv out.csv time_s kind=event scope=total | grep -c .) >= 3))
}

@test "repeats stop at the first failure and keep the good runs" {
	run -9 pmctl stat -r 5 -e page-faults -o out.csv \
		sh -c 'echo >>runs; [ "$(wc -l <runs)" -lt 3 ] || exit 9'
	[[ $output == *"run 3 of 5"* ]]
	[ "$(wc -l <runs)" = 3 ]
	[ "$(csv out.csv value name=runs)" = 2 ]
}

@test "groups that fit together take one pass" {
	pmctl stat --passes -r 2 -g page-faults:A -e task-clock -o out.csv sh -c 'echo >>runs'
	[ "$(wc -l <runs)" = 2 ]
	[ "$(csv out.csv status kind=event scope=total | xargs)" = 'ok ok' ]
}

@test "repeats show progress on a terminal only" {
	run -0 pmctl stat -r 2 -e page-faults -o out.csv true
	[ -z "$output" ]
	run -0 script -qec "pmctl stat -r 2 -e page-faults -o out.csv true" /dev/null </dev/null
	[[ $output == *"run 2 of 2"* ]]
}

@test "work under srun draws a note" {
	ln -s "$(command -v env)" srun
	pmctl stat -e page-faults -o out.csv ./srun true
	grep -q under-srun out.csv
}

@test "a group file that changes between repeats is named as the cause" {
	printf 'EVENTSET\nA page-faults\n' >mine.txt
	run -125 pmctl stat -r 3 -g ./mine.txt -o out.csv sh -c 'echo B task-clock >>mine.txt'
	[[ $output == *"run 2 cannot be added"*group* ]]
	[ "$(csv out.csv value name=runs)" = 1 ]
}
