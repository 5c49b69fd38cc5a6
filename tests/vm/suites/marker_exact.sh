# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Instruction counts of regions, through the kernel's real driver, by each way of reading.
# machines: a64fx-exact
# build: tests/vm/programs/marked_loop.c tests/cli/programs/play.c

# counts_the_loop BACKEND CALLS LEAST [MOST]: the calls are made that often for 100 more pairs.
counts_the_loop() {
	for calls in 100 200; do
		as_member pmctl stat --backend "$1" -m -e INST_RETIRED,CPU_CYCLES -o out.csv \
			strace -o trace.$calls -e "trace=$2" marked_loop 100000 $calls
	done
	assert_eq "$(csv out.csv status kind=event scope=total | xargs)" 'ok ok'
	assert_near "$(csv out.csv value name=INST_RETIRED scope=total)" 40000000 1
	assert_between $(($(wc -l <trace.200) - $(wc -l <trace.100))) "$3" "${4:-$3}" "calls of $2"
}

test_the_module_takes_one_call_a_marker() {
	counts_the_loop module read,ioctl 200
}

# strace puts the thread to sleep, and an end then reads again to see that the counters still run.
test_perf_takes_one_call_a_marker_and_one_after_a_sleep() {
	paranoid 2
	counts_the_loop perf read,ioctl 200 350
}

allow_user_reads() {
	paranoid 2
	trap 'echo 0 >/proc/sys/kernel/perf_user_access' EXIT
	echo 1 >/proc/sys/kernel/perf_user_access
}

test_user_mode_reads_take_none() {
	allow_user_reads
	counts_the_loop auto read,ioctl 0
}

test_views_among_ranks_take_none() {
	allow_user_reads
	for calls in 100 200; do
		PMI_RANK=0 PMI_SIZE=2 as_outsider pmctl stat --backend perf --job j -m -g ENERGY \
			-o out.csv strace -o trace.$calls -e trace=read,ioctl,fcntl,getcpu \
			marked_loop 100000 $calls
	done
	assert_eq "$(wc -l <trace.200)" "$(wc -l <trace.100)" 'system calls'
}

test_the_pages_give_a_view_its_running_time() {
	allow_user_reads
	as_outsider pmctl stat --backend perf -m -g ENERGY -o out.csv \
		play begin half spin 50 sleep 50 end half
	assert_near "$(csv out.csv coverage name=EA_L2 scope=cmg stat=)" 0.5 5
}

test_user_mode_reads_notice_counters_that_were_stopped() {
	allow_user_reads
	as_member pmctl stat -m -e INST_RETIRED -o out.csv play begin a end a \
		begin inside counters off counters on end inside begin last counters off end last \
		begin after end after clone 1 [ begin child end child ]
	assert_eq "$(csv out.csv status kind=event scope=total | xargs)" \
		'ok not-counted not-counted ok ok'
}
