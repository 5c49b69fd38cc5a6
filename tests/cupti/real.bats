#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Names, passes and layouts against NVIDIA's own CUPTI, which needs no GPU for those. The GPU and
# its samples are still the stand-in's. `make test-cupti CUPTI=DIRECTORY` runs this.

load ../cli/cuda

setup_file() {
	LIBRARY=$(find "$CUPTI/" -name libcupti.so.13 | head -n 1)
	HEADER=$(find "$CUPTI/" -name cupti_pmsampling.h | head -n 1)
	if [ -z "$LIBRARY" ] || [ -z "$HEADER" ]; then
		echo "CUPTI=$CUPTI must hold libcupti.so.13 and its headers; see docs/gpu.md" >&2
		return 1
	fi
	export LIBRARY HEADER
	build_stand_ins "-DREAL_CUPTI=\"$LIBRARY\""
	LD_LIBRARY_PATH+=:${LIBRARY%/*}
}

# 13.1 has added a member to one, and still takes the size without it.
@test "each call's struct has the size of NVIDIA's" {
	local cuda
	cuda=$(find "$CUPTI/" -name cuda.h | head -n 1)
	c++ -fsyntax-only -I"${HEADER%/*}" -I"${cuda%/*}" -I"$ROOT/user" -xc++ - <<-'EOF'
		#include <cupti_pmsampling.h>
		#include <cupti_profiler_host.h>
		#include <cupti_profiler_target.h>
		#include <cupti_target.h>
		namespace pmctl {
		#include "cuda/cupti.h"
		#define CHECK(function, nvidia, ...) \
			static_assert(sizeof(function##_args) == sizeof(nvidia) && \
				      function##_size <= nvidia##_STRUCT_SIZE, #nvidia);
		CUPTI_CALLS(CHECK)
		}
	EOF
}

@test "a chip's metrics are listed by the library alone" {
	LD_LIBRARY_PATH=${LIBRARY%/*} pmctl list events --gpu GH100 -O >out.csv
	[ "$(grep -c 'cuda::' out.csv)" -gt 25000 ]
	grep 'cuda::dram__bytes_read.sum,.*bytes read from DRAM' out.csv
	LD_LIBRARY_PATH=${LIBRARY%/*} run -125 pmctl list events --gpu GV100
	[[ $output == *'cannot sample a GV100'* || $output == *"unknown GPU chip 'GV100'"* ]]
}

@test "the group GPU fits in one pass on the data centre's chips" {
	for chip in GA100 GH100 GB100; do
		echo $chip >chips
		measure 'echo 1000 >>samples.0' -g GPU
		[ "$(csv out.csv status kind=event scope=total | uniq -c | xargs)" = '12 ok' ]
	done
}

@test "on other chips it loses only a pipe's activity" {
	for chip in TU104 GA102 AD102 GB202; do
		echo $chip >chips
		measure 'echo 1000 >>samples.0' -g GPU
		[ "$(total 'GPU memory bandwidth' status) $(total 'SM activity' status)" = 'ok ok' ]
		csv out.csv note kind=metric scope=total | grep several-passes
	done
}

@test "GH100's plain FP64 counter needs a second pass beside the SM's cycles" {
	echo GH100 >chips
	measure true -e cuda::sm__cycles_active.sum,cuda::sm__pipe_fp64_cycles_active.sum
	[ "$(total cuda::sm__pipe_fp64_cycles_active.sum note)" = several-passes ]
}
