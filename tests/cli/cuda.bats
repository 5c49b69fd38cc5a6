#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The cuda component, against a stand-in for CUDA and CUPTI. tests/cupti has the real library.

load cuda

READ=cuda::dram__bytes_read.sum

setup_file() {
	build_stand_ins
}

@test "a metric is the sum of its samples, for each GPU and for all" {
	echo GH100 GH100 >chips
	measure 'echo 1000 >>samples.0; sleep 0.25; echo 234 >>samples.0; echo 5e12 >>samples.1' -e $READ
	[ "$(csv out.csv id,value,unit,status name=$READ scope=device | xargs)" = \
		'0,1234,B,ok 1,5000000000000,B,ok' ]
	[ "$(total $READ)" = 5000000001234 ]
}

@test "a GPU has NVML's id, whatever CUDA's order" {
	echo GH100 GH100 >chips
	echo 0 0 >gpus
	echo b H100 a H100 >models
	measure 'echo 7 >>samples.0' -e $READ
	[ "$(csv out.csv value name=$READ id=1)" = 7 ]
}

@test "the group takes the names that the chip has, and leaves out a link that it lacks" {
	echo GH100 >chips
	measure 'echo 3e9 >>samples.0' -g GPU
	[ "$(total 'GPU memory data volume' value,status)" = 6,ok ]
	[ "$(total 'SM activity') $(total 'FP64 activity') $(total 'Tensor activity')" = '50 50 50' ]
	[ -z "$(total 'NVLink bandwidth')" ]
}

@test "the helper is neither in the program nor counted with it, and is gone afterwards" {
	echo GH100 >chips
	# shellcheck disable=SC2016 # for the measured shell
	measure 'cat /proc/$$/maps /proc/$PPID/maps >maps; pgrep -P $PPID pmctl-cupti >helper' -e $READ
	run -1 grep libcupti maps
	[ -s helper ]
	[ ! -e "/proc/$(<helper)" ]
}

@test "a metric that needs another pass is refused alone" {
	echo GH100 >chips
	measure 'echo 5 >>samples.0' -e $READ,cuda::lts__t_bytes.sum,cuda::sm__cycles_active.sum
	[ "$(total cuda::lts__t_bytes.sum status,note)" = not-counted,several-passes ]
	[ "$(total $READ) $(total cuda::sm__cycles_active.sum value,status)" = '5 5,ok' ]
}

@test "refusals have their causes" {
	measure true -e $READ
	[ "$(total $READ status,note)" = unsupported,no-cupti ]
	echo GH100 >chips
	measure true -e $READ.per_second
	[ "$(total $READ.per_second status,note)" = unsupported,not-a-count ]
	run -125 measure true -e cuda::nothing.sum
	[[ $output == *"unknown event 'cuda::nothing.sum'"* ]]
	echo 35 >refuse
	measure true -e $READ
	[ "$(total $READ status,note)" = denied,gpu-counters-denied ]
	echo 26 >refuse
	measure true -e $READ
	[ "$(total $READ status,note)" = busy,gpu-counters-busy ]
}

@test "lost samples make the value partial" {
	echo GH100 >chips
	for loss in overflow nan; do
		measure "echo 5 >>samples.0; echo $loss >>samples.0" -e $READ
		[[ $(total $READ value,status,note) == 5,partial,*samples-lost* ]]
	done
}

@test "a crash of CUPTI is a status, and costs neither the program nor other events" {
	echo GH100 >chips
	run -3 measure 'echo crash >>samples.0; exit 3' -e $READ,page-faults
	[[ $(total $READ status,note) == partial,*cupti-crashed* ]]
	[ "$(total page-faults status)" = ok ]
	run -125 pmctl list events --gpu CRASH
	[[ $output == *'CUPTI crashed'* ]]
}

@test "a chip's metrics are listed without a GPU" {
	pmctl list events --gpu gh100 -O >out.csv
	[ "$(grep -c 'cuda::' out.csv)" = 24 ]
	[ "$(pmctl list events --gpu GH100 '*dram*.sum' | grep -c ^cuda::)" = 2 ]
	run -125 pmctl list events --gpu H100
	[[ $output == *"unknown GPU chip 'H100'; CUPTI knows GH100"* ]]
	echo GH100 >chips
	pmctl list events --component cuda | grep "^$READ "
	pmctl list components cuda | grep ' available.*GH100'
}

@test "nothing else loads CUPTI" {
	echo GH100 >chips
	pmctl list >/dev/null
	pmctl list components
	pmctl list groups
	pmctl list groups GPU
	pmctl list events dram__ || true
	pmctl doctor || true
	pmctl stat -g ENERGY_GPU true
	PMCTL_DISABLE_COMPONENTS=cuda pmctl stat -g GPU true
	[ ! -e loaded ]
}
