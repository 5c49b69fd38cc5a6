#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Programs that take away what markers rely on. A value is then right, or not ok.
# shellcheck disable=SC2016 # inner shells expand

load marker

setup_file() {
	build_play
}

@test "a file that gets a counter's number is neither read nor reported" {
	ulimit -n 256
	run -0 measure begin a end a close-from 3 reuse 150 begin b touch 1000 end b \
		begin cut close-from 160 end cut
	equal "$output" ''
	faults b 1000
	run -0 measure begin a end a begin cut replace 129 end cut begin b touch 1000 end b
	equal "$output" ''
	equal "$(total cut page-faults status)" not-counted
	faults b 1000
}

@test "a child counts for itself, however it was forked" {
	run -0 measure begin a touch 1000 end a begin parent \
		clone 2 [ begin a touch 2000 end a end parent ] end parent
	equal "$output" $'end parent: -2\nend parent: -2'
	equal "$(total a threads)" 3
	faults a 5000
	equal "$(total parent calls value,status)" 1,ok
}

@test "a span in which the program stopped its counters is lost, and no other" {
	measure begin before touch 1000 end before \
		begin inside counters off touch 1000 counters on end inside \
		begin at-end touch 1000 counters off touch 1000 end at-end \
		counters off begin throughout touch 1000 end throughout \
		counters off counters on begin after touch 1000 end after
	faults before 1000
	faults after 1000
	for region in inside at-end throughout; do
		equal "$(total $region page-faults status)" not-counted
		noted $region missed-span
	done
}

@test "threads with one id stay apart" {
	unshare -pf true || skip 'no PID namespaces for this user'
	pmctl stat -m -e page-faults -o out.csv sh -c 'for i in 1 2 3; do
		unshare -pf play begin a touch 1000 end a; done'
	equal "$(total a threads)" 3
	equal "$(csv out.csv id name=page-faults scope=thread | xargs)" '1 10000000 10000001'
	faults a 3000
}

@test "a marked worker that outlives the program makes the totals partial" {
	measure detach 1 [ begin a touch 1000 end a post up await go post gone ] await up 3>&-
	mkdir go
	wait_until test -d gone
	equal "$(total a page-faults status)" partial
	equal "$(total a calls status)" partial
	noted a still-running
}

@test "calls that are refused for lack of memory make the totals partial" {
	ulimit -f 1024
	pmctl stat -m -e page-faults -o >(grep ,r0, >out.part && mkdir written) --format csv \
		play repeat 3 [ threads 1 [ repeat 900 [ begin r%i end r%i ] ] ] >/dev/null
	wait_until test -d written
	grep -q ',calls,total,.*,partial,' out.part
	grep -q ',page-faults,total,.*,partial,' out.part
}

@test "stray writes into the shared memory give an error or the right result" {
	# The header, its list heads, the plan, and then all that the markers have made.
	for where in '0 1' '256 1' '304 3' $(seq -f '%.0f+6' 66048 104 69900); do
		rm -f out.csv
		run measure begin a touch 1000 end a scribble "${where/+/ }"
		if [ "$status" = 125 ]; then
			[[ $output == *"overwritten the markers' totals"* ]]
			errors=$((${errors:-0} + 1))
		else
			equal "$status" 0
			[ "$(total a page-faults status)" != ok ] || faults a 1000
		fi
	done
	[ "$errors" -gt 10 ]
}

@test "totals that change while they are copied are not taken for damaged" {
	run -0 measure threads 3 [ thread 0 [ repeat 10 [ snapshot /dev/null ] ] \
		repeat 200 [ register r%i ] repeat 200 [ begin r%i touch 1 end r%i ] ]
	equal "$output" ''
	equal "$(total r199 calls value,status)" 3,ok
}

@test "a snapshot that does not fit leaves the previous one" {
	run -0 pmctl stat -m -e page-faults -o out.csv sh -c 'trap "" XFSZ; ulimit -f 64
		exec play begin a end a snapshot now.json \
		repeat 300 [ begin r%i end r%i ] snapshot now.json'
	equal "$output" 'snapshot now.json: -27'
	pmctl report now.json -o out.csv
	equal "$(regions)" a
	equal "$(find . -name '.pmctl-*')" ''
}

@test "a snapshot keeps a link, and the file's permissions" {
	install -m 640 /dev/null real.json
	ln -s real.json link.json
	measure begin a end a snapshot link.json
	[ -L link.json ]
	equal "$(stat -c %a real.json)" 640
	pmctl report real.json >/dev/null
}

@test "a plugin that has the static library in it may be unloaded" {
	cat >plugin.c <<-'END'
		#include <pmctl/marker.h>
		void work(void) { pmctl_region_begin("a"); pmctl_region_end("a"); }
	END
	cat >main.c <<-'END'
		#include <dlfcn.h>
		#include <pthread.h>
		static void *run(void *path) {
			void *plugin = dlopen(path, RTLD_NOW);
			((void (*)(void))dlsym(plugin, "work"))();
			dlclose(plugin);
			return 0;
		}
		int main(void) {
			pthread_t id;
			return pthread_create(&id, 0, run, "./plugin.so") || pthread_join(id, 0);
		}
	END
	# shellcheck disable=SC2086 # a list of flags
	"${CC:-cc}" ${TEST_CFLAGS-} -shared -fPIC -I"$BUILD/include" -o plugin.so plugin.c \
		"$BUILD/lib/libpmctl-marker.a"
	# shellcheck disable=SC2086
	"${CC:-cc}" ${TEST_CFLAGS-} -pthread -o main main.c -ldl
	ASAN_OPTIONS=detect_leaks=0 pmctl stat -m -e page-faults -o out.csv ./main
	equal "$(total a calls value,status)" 1,ok
}
