#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --marker=openmp, on programs that have no markers.

load ../cli/marker

CONSTRUCTS=$BATS_TEST_DIRNAME/openmp/constructs.c

# watch COMMAND...
watch() {
	pmctl stat --marker=openmp -e page-faults -o out.csv "$@"
}

# region_of FUNCTION: gcc's are FUNCTION._omp_fn.0, and LLVM's FUNCTION+0xOFFSET.
region_of() {
	regions | tr ' ' '\n' | grep -E "^$1(\._omp_fn\.0|\+0x[0-9a-f]+)$"
}

# check_constructs [FUNCTION]...: those of constructs.c, and these too.
check_constructs() {
	local name

	for name in two_loops dynamic_loop runtime_loop sections one_thread outer "$@"; do
		faults "$(region_of "$name")" 4000
	done
	faults "$(region_of inner)" 2000
	equal "$(regions | wc -w)" $((7 + $#))
	equal "$(total "$(region_of two_loops)" calls)" 4
}

@test "gcc: each kind of construct is a region, named after its function" {
	gcc -O2 -fopenmp -o app "$CONSTRUCTS"
	nm -D app | grep GOMP_parallel_loop_
	equal "$(watch ./app)" 24000
	check_constructs
}

@test "gcc: tasks that are left at a region's end count in it" {
	gcc -O2 -fopenmp -DTASKS -o app "$CONSTRUCTS"
	equal "$(watch ./app)" 32000
	check_constructs tasks task_reduction
}

@test "clang: the same through OMPT" {
	clang -O2 -fopenmp -DTASKS -o app "$CONSTRUCTS"
	equal "$(watch ./app)" 32000
	check_constructs tasks task_reduction
}

@test "a worker's span ends with its work, not when it next wakes" {
	cat >app.c <<-'EOF'
		#include <unistd.h>
		int main(void)
		{
		#pragma omp parallel num_threads(2)
			getpid();
			_exit(0);
		}
	EOF
	clang -fopenmp -o app app.c
	KMP_BLOCKTIME=0 watch ./app
	equal "$(total "$(region_of main)" calls value,status)" 2,ok
}

@test "a gcc program on LLVM's runtime has each region once, and the user's preload stays" {
	gcc -O2 -fopenmp -o app "$CONSTRUCTS"
	LD_PRELOAD=libomp.so.5 KMP_VERSION=1 run -0 watch ./app
	[[ $output == *'LLVM OMP version'* ]]
	check_constructs
}

@test "a stripped program's regions are named by addresses that addr2line takes" {
	gcc -O2 -g -fopenmp -o full "$CONSTRUCTS"
	strip -o app full
	watch ./app
	read -r first _ < <(regions)
	[[ $first == app+0x* ]]
	equal "$(addr2line -fe full "${first#app+}" | head -n 1)" two_loops._omp_fn.0
}

@test "C++ names are demangled, and static functions of one name stay apart" {
	cat >part.cc <<-'EOF'
		#include <string>
		static void work(int)
		{
		#pragma omp parallel num_threads(THREADS)
			std::to_string(1);
		}
		void ENTRY() { work(0); }
	EOF
	c++ -fopenmp -c -DENTRY=a -DTHREADS=2 -o a.o part.cc
	c++ -fopenmp -c -DENTRY=b -DTHREADS=3 -o b.o part.cc
	c++ -fopenmp -o app a.o b.o -xc++ - <<<'void a(), b(); int main() { a(); b(); }'
	watch ./app
	run -0 csv out.csv region,value name=calls scope=total
	equal "${lines[0]}" 'work(int) [clone ._omp_fn.0],2'
	[[ ${lines[1]} == 'work(int) [clone ._omp_fn.0] app+0x'*,3 ]]
}

@test "a plug-in that brings the runtime with it is measured" {
	gcc -O2 -fopenmp -shared -fPIC -o plugin.so "$CONSTRUCTS"
	watch /usr/bin/python3 -c 'import ctypes; ctypes.CDLL("./plugin.so").sections(4000)'
	faults sections._omp_fn.0 4000
}

@test "a static program, and one without OpenMP, say so" {
	gcc -static -o app -xc - <<<'int main(void) { return 3; }'
	PATH=$PWD:$PATH run -3 watch app
	[[ $output == *'app is linked statically'* ]]
	run -0 watch true
	[[ $output != *'linked statically'* ]]
	[[ $(messages) == 'No OpenMP parallel region was seen'* ]]
}

@test "Debian's msgmerge has its one parallel loop measured, and gives the same output" {
	for i in {1..200}; do
		printf 'msgid "old message %d"\nmsgstr "alt %d"\n\n' "$i" "$i" >>old.po
		printf 'msgid "new message %d"\nmsgstr ""\n\n' "$i" >>new.pot
	done
	msgmerge -q old.po new.pot >expected
	OMP_NUM_THREADS=3 watch msgmerge -q old.po new.pot | cmp - expected
	[[ $(regions) == msgmerge+0x* ]]
	equal "$(total "$(regions)" calls value,status)" 3,ok
}
