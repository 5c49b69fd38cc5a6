#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# GPU energy in regions, against a stand-in for NVIDIA's library.

load marker

setup_file() {
	build_play
	"${CC:-cc}" -shared -fPIC -o "$BATS_FILE_TMPDIR/libnvidia-ml.so.1" \
		"$ROOT/tests/cli/programs/nvml.c"
	export LD_LIBRARY_PATH=$BATS_FILE_TMPDIR
}

@test "a region gets the GPU's energy as last sampled, and says so" {
	echo 5000 >gpus
	mkfifo answers
	# The program waits until its own reading shows that the collector has seen the change.
	pmctl stat -m -g ENERGY_GPU -o out.csv play begin a end a begin a post inside \
		repeat 3000 [ sleep 10 read a ] >answers 3>&- &
	{
		wait_until test -d inside
		echo 7500 >after
		mv after gpus
		grep -qm 1 ' 2.5$'
	} <answers
	wait $! || true
	[ "$(csv out.csv value name=GPU_ENERGY scope=device)" = 2.5 ]
	noted a sampled
}

@test "spans shorter than the sensor's period are estimates, however long they last together" {
	echo 5000 >gpus
	pmctl stat --marker=process -g ENERGY_GPU -o out.csv play repeat 25 [ begin a sleep 10 end a ]
	# If a busy machine makes that a second, the sensor counts as dead.
	[[ $(csv out.csv status,note name=GPU_ENERGY scope=device) == @(estimated,*sensor-period*|*dead-counter*) ]]
}
