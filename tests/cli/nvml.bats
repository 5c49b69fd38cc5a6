#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# GPU energy, against a stand-in for NVIDIA's library.

load stat

setup_file() {
	"${CC:-cc}" -shared -fPIC -o "$BATS_FILE_TMPDIR/libnvidia-ml.so.1" \
		"$ROOT/tests/cli/programs/nvml.c"
	export LD_LIBRARY_PATH=$BATS_FILE_TMPDIR
	unset CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER
}

# measure BEFORE AFTER [FILE]: the GPUs' millijoules change while the program runs.
measure() {
	echo "$1" >gpus
	echo "$2" >after
	pmctl stat -g ENERGY_GPU -o "${3:-out.csv}" sh -c 'mv after gpus; sleep 0.35'
}

# charged: the ids and joules of the GPUs that a job is charged for, out of 1, 2 and 4 J.
charged() {
	measure '0 0 0' '1000 2000 4000'
	csv out.csv id,value name=GPU_ENERGY scope=device | xargs
}

@test "each GPU is a domain, and the total adds them" {
	measure '5000 9000000000' '7500 9000040000'
	[ "$(csv out.csv id,value,unit,status name=GPU_ENERGY scope=device | xargs)" = \
		'0,2.5,J,ok 1,40,J,ok' ]
	[ "$(csv out.csv value 'name=Energy total' scope=total)" = 42.5 ]
	[ "$(xargs <calls)" = 'init shutdown' ]
}

@test "a GPU without an energy counter makes the total partial" {
	measure '1000 -3' '4000 -3'
	[ "$(csv out.csv value,status name=GPU_ENERGY scope=total)" = 3,partial ]
	[ "$(csv out.csv value,status name=GPU_ENERGY id=1)" = ,unsupported ]
}

@test "CUDA_VISIBLE_DEVICES chooses by number, UUID or MIG slice, up to its first bad entry" {
	[ "$(CUDA_VISIBLE_DEVICES=2,0,2 charged)" = '0,1 2,4' ]
	[ "$(CUDA_VISIBLE_DEVICES=GPU-b0 charged)" = 1,2 ]
	[ "$(CUDA_VISIBLE_DEVICES=MIG-2 charged)" = 2,4 ]
	[ "$(CUDA_VISIBLE_DEVICES=MIG-GPU-a0000000-0000-0000-0000-000000000000/1/0 charged)" = 0,1 ]
	[ "$(CUDA_VISIBLE_DEVICES=1,-1,2 charged)" = 1,2 ]
	for none in '' 3 GPU- NoDevFiles; do
		[ -z "$(CUDA_VISIBLE_DEVICES=$none charged)" ]
		[ "$(csv out.csv status,note name=GPU_ENERGY)" = unsupported,no-gpu ]
	done
	CUDA_VISIBLE_DEVICES=3 pmctl list -O components nvml | grep "CUDA_VISIBLE_DEVICES='3'"
}

@test "a GPU outside the device cgroup is left out, and has no number in CUDA" {
	echo a withheld b H100 c H100 >models
	[ "$(charged)" = '1,2 2,4' ]
	[ "$(csv out.csv value,status name=GPU_ENERGY scope=total)" = 6,ok ]
	[ "$(CUDA_VISIBLE_DEVICES=0 charged)" = 1,2 ]
}

@test "among unlike GPUs, a number is certain only in PCI order" {
	echo a T4 b H100 c H100 >models
	CUDA_VISIBLE_DEVICES=0 charged
	[[ $(csv out.csv status,note name=GPU_ENERGY scope=total) == estimated,*gpu-order* ]]
	CUDA_VISIBLE_DEVICES=0 CUDA_DEVICE_ORDER=PCI_BUS_ID charged
	[ "$(csv out.csv status name=GPU_ENERGY scope=total)" = ok ]
}

@test "a span shorter than the sensor's period says so" {
	echo 1000 >gpus
	# The machine may be too busy to keep any one run that short.
	for _ in {1..20}; do
		pmctl stat -g ENERGY_GPU -o out.csv true
		[[ $(csv out.csv value name=time scope=total) != 0.0* ]] || break
	done
	[[ $(csv out.csv status,note name=GPU_ENERGY scope=total) == estimated,*sensor-period* ]]
}

# rank NUMBER UUIDS BEFORE AFTER
rank() {
	echo "$2" >models
	SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=3 SLURM_PROCID=$1 measure "$3" "$4" "$1.json"
}

@test "a merge knows a GPU by its UUID, not by each rank's number for it" {
	rank 0 'a H100' 0 1000
	rank 1 'b H100' 0 2000
	rank 2 'c H100 d H100' '0 0' '4000 8000'
	pmctl report ./?.json -o out.csv
	[ "$(csv out.csv value,status name=GPU_ENERGY scope=total rank= host=)" = 15,ok ]
}

@test "ranks that share a GPU count it once" {
	local job=(SLURM_JOB_ID=$$ SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2)

	# The inner rank's cgroup shows it the second GPU alone, as its GPU 0.
	mkdir inner
	echo 0 0 >gpus
	echo a H100 b H100 >models
	echo 0 >inner/gpus
	echo b H100 >inner/models
	env "${job[@]}" SLURM_PROCID=0 pmctl stat -g ENERGY_GPU -o 0.json \
		env -C inner SLURM_PROCID=1 pmctl stat -g ENERGY_GPU -o ../1.json \
		sh -c 'echo 1000 8000 >a; echo 8000 >b; mv a ../gpus; mv b gpus; sleep 0.35'
	pmctl report 0.json 1.json -o out.csv
	[ "$(csv out.csv id name=GPU_ENERGY scope=device rank= | wc -l)" = 2 ]
	csv out.csv value name=GPU_ENERGY scope=total rank= host= | awk '{ print; exit $1 < 8 || $1 > 12 }'
}

@test "a driver that is not loaded gives no value, and the reason" {
	pmctl stat -g ENERGY_GPU -o out.csv true
	[ "$(csv out.csv value,status,note name=GPU_ENERGY scope=total)" = ,unsupported,no-gpu ]
	pmctl list components nvml | grep 'unavailable.*error 9'
}

@test "the listing follows what can be read" {
	echo 1 2 >gpus
	pmctl list components nvml | grep ' available.*2 GPUs'
	pmctl list events --component nvml | grep -E '^GPU_ENERGY +device +J +ok'
	echo -4 >gpus
	pmctl list events --component nvml | grep -E '^GPU_ENERGY +device +J +denied'
}

@test "the library is not started unless it is asked for" {
	echo 1 >gpus
	pmctl stat -g ENERGY true
	pmctl stat true
	pmctl list groups
	pmctl list --component cpu,software
	pmctl list --exclude-component nvml
	pmctl list events page-faults
	PMCTL_DISABLE_COMPONENTS=nvml pmctl list
	PMCTL_DISABLE_COMPONENTS=nvml pmctl stat -g ENERGY_GPU true
	[ ! -e calls ]
}
