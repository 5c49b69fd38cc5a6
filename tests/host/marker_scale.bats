#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Markers at their limits, and under a real mpirun.
# shellcheck disable=SC2016 # inner shells expand

load ../cli/marker

setup_file() {
	build_play
}

@test "memory does not grow with the number of calls" {
	run -0 measure memory RssAnon repeat 10000 [ begin a end a ] memory RssAnon memory RssShmem \
		repeat 1000000 [ begin a end a ] memory RssAnon memory RssShmem
	equal "${lines[3]} ${lines[4]}" "${lines[1]} ${lines[2]}"
	equal "$(total a calls)" 1010000
}

@test "a program that locks its memory does not fill the room for totals" {
	[ "$(ulimit -l)" = unlimited ] || [ "$(ulimit -l)" -ge 8192 ] || skip 'too little may be locked'
	run -0 measure limit paging begin a end a memory RssShmem
	[ "$output" -lt 1024 ]
	equal "$(total a calls)" 1
}

# A job that has filled its memory cannot fork, and a limit on processes does not bind root.
@test "markers have no way to start a process or thread" {
	nm --dynamic --undefined-only "$BUILD"/lib/{libpmctl-marker.so,pmctl/likwid/liblikwid.so} >imports
	run -1 grep -wE 'v?fork|clone|system|popen|posix_spawnp?|pthread_create' imports
}

@test "4,096 threads can be inside at once" {
	[ "$(ulimit -Hn)" -gt 5200 ] || skip 'the hard limit on open files is too low'
	ulimit -Sn 1024
	run -0 measure threads 4096 [ begin a barrier end a ]
	equal "$output" ''
	equal "$(total a threads)" 4096
	equal "$(total a page-faults status)" ok
}

@test "past the limit on regions a call fails, the report says so, and the rest is kept" {
	run -0 measure repeat 32769 [ begin r%i end r%i ] begin r0 end r0
	equal "$output" $'begin r32768: -28\nend r32768: -2'
	equal "$(grep -c ',info,calls,total,' out.csv)" 32768
	grep -q ',r0,.*,info,calls,total,,,2,' out.csv
	grep -q 'limit of 32768 regions' out.csv
}

@test "past the limit on threads a call fails, and the report says so" {
	run -0 measure init repeat 65535 [ threads 1 [ init ] ] threads 1 [ begin a ] begin a end a
	equal "$output" 'begin a: -28'
	equal "$(total a calls)" 1
	[[ $(messages) == *'limit of 65536 threads'* ]]
}

@test "markers work under a limit on address space, and say when memory runs out" {
	pmctl stat -m -e page-faults -o out.csv sh -c 'ulimit -v 30000
		exec play begin a touch 1000 end a repeat 10000 [ begin r%i end r%i ]' >failures
	equal "$(total a page-faults status)" partial
	about "$(total a page-faults)" 1000
	grep -q ': -12$' failures
	grep -q 'memory ran out' out.csv
}

@test "MPI ranks are measured under one pmctl, or each under its own" {
	cat >ranks.c <<-'EOF'
		#include <mpi.h>
		#include <pmctl/marker.h>

		int main(int argc, char **argv)
		{
			int rank, err = MPI_Init(&argc, &argv) || MPI_Comm_rank(MPI_COMM_WORLD, &rank);

			for (int i = 0; !err && i <= rank; i++)
				err = pmctl_region_begin("solve") || pmctl_region_end("solve");
			return MPI_Finalize() || err;
		}
	EOF
	mpicc.mpich -I"$BUILD/include" -o ranks ranks.c -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" \
		-lpmctl-marker
	pmctl stat -m -e task-clock -o out.csv mpirun.mpich -launcher fork -np 4 ./ranks </dev/null
	equal "$(total solve calls) $(total solve threads)" '10 4'

	mpirun.mpich -launcher fork -np 4 pmctl stat -m -e task-clock -o rank.%r.json ./ranks </dev/null
	pmctl report rank.{0..3}.json -o out.csv
	equal "$(csv out.csv rank,value name=calls scope=total | sort | xargs)" ',10 0,1 1,2 2,3 3,4'
}
