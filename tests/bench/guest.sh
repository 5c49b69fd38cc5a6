# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The measurements that tests/bench/run takes inside its guests. Each prints lines of "KEY FIGURE".

# shellcheck source=tests/vm/lib.sh
. /lab/lib.sh
set -eu

EVENTS=INST_RETIRED,CPU_CYCLES,SW_INCR,STALL_FRONTEND

# figure KEY COMMAND...
figure() {
	local value

	value=$("${@:2}") || fail "$1: ${*:2} failed"
	echo "$1 $value"
}

# pair BACKEND OPTION... COMMAND...: a figure counts only if every event was really counted.
pair() {
	pmctl stat -m -o pair.csv "${@:2}" || return
	[ "$(csv pair.csv status kind=event scope=total | sort -u)" = ok ] &&
		[ "$(csv pair.csv value name=backend | sort -u)" = "$1" ]
}

user_reads() {
	echo "$1" >/proc/sys/kernel/perf_user_access
}

# as_rank COMMAND...
as_rank() {
	PMI_RANK=0 PMI_SIZE=2 "$@"
}

# views OPTION... COMMAND...: without the module, perf keeps an ordinary user from whole CPUs.
views() {
	mkdir -p -m 777 outsider
	as_outsider pmctl stat -m --backend perf --job j -g ENERGY -o outsider/pair.csv "$@" || return
	[ "$(csv outsider/pair.csv status kind=event scope=total stat= | sort -u)" = ok ]
}

markers() {
	paranoid 2
	user_reads 1
	figure user pair perf -e $EVENTS ./marker_pair
	figure names-1 pair perf -e $EVENTS ./marker_pair 1
	figure names-5000 pair perf -e $EVENTS ./marker_pair 5000
	figure user-rank as_rank pair perf --job j -e $EVENTS ./marker_pair
	figure views as_rank views ./marker_pair
	figure openmp-bare ./openmp_region
	figure openmp pair perf --marker=openmp -e $EVENTS ./openmp_region
	export OMP_WAIT_POLICY=passive
	for threads in 1 8 96; do
		figure start-$threads pair perf -e $EVENTS ./marker_threads $threads start
		figure threads-$threads pair perf -e $EVENTS ./marker_threads $threads
	done
	user_reads 0
	figure module pair module -e $EVENTS ./marker_pair
	figure perf pair perf --backend perf -e $EVENTS ./marker_pair
	figure views-calls as_rank views ./marker_pair
	figure energy pair module -g ENERGY ./marker_pair
	figure off ./marker_pair
}

# median COMMAND...: of five runs, since addresses are random and move a command's cost by 2%.
median() {
	for _ in 1 2 3 4 5; do
		"$@"
	done | sort -n | sed -n 3p | grep .
}

one_cpu() {
	markers
	export PAPI_EVENTS=$EVENTS
	figure papi-reads ./papi_pair reads
	figure papi-regions ./papi_pair regions

	figure stat median ./command_cost pmctl stat -g ENERGY true
	figure perf-stat median ./command_cost perf stat -e r1e0,r3e0,r3e8 true
	figure list median ./command_cost pmctl list events
	figure perf-list median ./command_cost perf list
	figure papi-list ./command_cost papi_native_avail
}

# The collector's CMG counter starts on CPU 0.
two_cpus() {
	figure remote pair module -g ENERGY taskset -c 1 ./marker_pair
}

# interrupts KEY: another rank has put the counters on CPU 0.
interrupts() {
	taskset -c 0 pmctl stat -g ENERGY --job j -o /dev/null \
		sh -c ': >holding; until [ -e finished ]; do sleep 1; done' &
	wait_until test -e holding
	figure "$1" taskset -c 2 pmctl stat -m -g ENERGY --job j -o /dev/null ./marker_interrupts
	: >finished
	wait
}

# calls_made TRACED COMMAND...
calls_made() {
	strace -o trace -e "trace=$1" "${@:2}" >/dev/null 2>&1 && wc -l <trace
}

# Ten more readings cost the difference between two runs.
all_cpus() {
	local perf=(perf stat -a -e 'r1e0,r3e0,r3e8' -I 100 --interval-count) few many

	few=$(calls_made all ./read_cpus 2)
	many=$(calls_made all ./read_cpus 12)
	echo "read $(((many - few + 5) / 10))"
	few=$(calls_made read "${perf[@]}" 2)
	many=$(calls_made read "${perf[@]}" 12)
	echo "perf-read $(((many - few + 5) / 10))"
}
