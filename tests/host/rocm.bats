#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The energy of AMD GPUs, through Debian's librocm_smi64 on a made-up sysfs.

load sensors

# set_count CARD COUNT: the firmware's table, version 1.3, with its energy in steps of 15.3 µJ.
set_count() {
	perl -e 'print pack("vCC x20 Q< x88", 120, 1, 3, shift)' "$2" >"sys/pci/0000:0$1:00.0/gpu_metrics"
}
export -f set_count

# gpu CARD NODE: the two numberings need not agree.
gpu() {
	local pci=sys/pci/0000:0$1:00.0 node=sys/class/kfd/kfd/topology/nodes/$2 name

	put "$pci/vendor" 0x1002
	put "$pci/vbios_version" 113-TEST
	put "$pci/hwmon/hwmon$1/name" amdgpu
	put "$pci/hwmon/hwmon$1/temp1_label" edge
	put "$pci/hwmon/hwmon$1/in0_label" vddgfx
	set_count "$1" 0
	for name in "card$(($1 - 1))" "renderD$((127 + $1))"; do
		mkdir -p sys/class/drm "$pci/drm/$name"
		ln -s "../../../${pci##*/}" "$pci/drm/$name/device"
		ln -s "../../${pci#sys/}/drm/$name" "sys/class/drm/$name"
	done
	mkdir -p "$node/io_links/0"
	printf '%s\n' 'type 2' "node_from $2" 'node_to 0' 'weight 20' 'min_bandwidth 0' \
		'max_bandwidth 0' >"$node/io_links/0/properties"
	put "$node/gpu_id" "100$1"
	put "$node/name" gfx90a
	printf '%s\n' 'cpu_cores_count 0' 'simd_count 440' 'array_count 8' 'simd_arrays_per_engine 1' \
		'cu_per_simd_array 14' "location_id $(($1 << 8))" 'domain 0' \
		"drm_render_minor $((127 + $1))" 'hive_id 0' "unique_id $((0xabc0 + $1))" >"$node/properties"
}

setup() {
	local cpu=sys/class/kfd/kfd/topology/nodes/0

	cd "$BATS_TEST_TMPDIR" || return
	unset {ROCR,HIP,CUDA}_VISIBLE_DEVICES
	# The library leaves files in /dev/shm.
	mkdir -p dev $cpu/io_links
	put $cpu/gpu_id 0
	put $cpu/name ''
	put $cpu/properties $'cpu_cores_count 8\nsimd_count 0\nlocation_id 0\ndomain 0'
	gpu 1 2
	gpu 2 1
}

# charged: the ids and joules of the GPUs that a job is charged for.
charged() {
	set_count 1 0
	set_count 2 0
	made_up pmctl stat -g ENERGY_GPU -o out.csv \
		bash -c 'set_count 1 1000000; set_count 2 10000000; sleep 0.35'
	csv out.csv id,value name=GPU_ENERGY scope=device | xargs
}

@test "each GPU is a domain, and the total adds them" {
	[ "$(charged)" = '0,15.3 1,153' ]
	[ "$(total 'Energy total' value,status)" = 168.3,ok ]
	made_up pmctl list components rocm | grep ' available'
}

@test "the job's variables count in the runtime's order" {
	[ "$(ROCR_VISIBLE_DEVICES=0 charged)" = 1,153 ]
	[ "$(ROCR_VISIBLE_DEVICES=GPU-000000000000abc1 charged)" = 0,15.3 ]
	[ "$(ROCR_VISIBLE_DEVICES=1,0 HIP_VISIBLE_DEVICES=0 charged)" = 0,15.3 ]
	[ "$(ROCR_VISIBLE_DEVICES=1 CUDA_VISIBLE_DEVICES=1 charged)" = 0,15.3 ]
}

@test "a GPU whose device file the job lacks is left out" {
	put dev/kfd ''
	put dev/dri/renderD128 ''
	[ "$(ROCR_VISIBLE_DEVICES=0 charged)" = 0,15.3 ]
	[ "$(total 'Energy total' status)" = ok ]
}
