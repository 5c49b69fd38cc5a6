# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# The shipped groups, and people's own, on the simulated machines and without root.
# machines: a64fx-small icelake epyc alderlake grace
# copy: tests/unit/group_values tests/vm/suites/groups.awk /usr/share/likwid/perfgroups/arm64fx
# build: tests/cli/programs/play.c
# timeout: 300

ARM=armv8_pmuv3_0
VALUES=$WORK/group_values

case $MACHINE in
a64fx-small) MODEL=a64fx FAMILY=a64fx ;;
icelake) MODEL=icelake-sp FAMILY=intel ;;
epyc) MODEL=zen3 FAMILY=amd ;;
grace) MODEL=grace-guest FAMILY=armv8 ;;
esac

# measure GROUP FILE: runs a program on CPU 1 that does what the file "lines" says.
measure() {
	as_member taskset -c 1 pmctl stat -g "$1" -o "$2" sh -c "cat lines >$SIM/add"
}

lines_from_table() {
	awk -F'\t' '$1 == "event" && $4 { print $4, $5, 1, $6 ? $6 : $3 }' "$VALUES/$FAMILY.tsv" >lines
}

# compare_with_table MODEL
compare_with_table() {
	awk -f "$WORK/groups.awk" -v model="$1" \
		-v nominal="$(awk '/^cpu MHz/ { print $4; exit }' /proc/cpuinfo)" \
		"$VALUES/$FAMILY.tsv" "$VALUES/common.tsv" ./*.csv
}

test_every_shipped_group_gives_the_values_of_the_table() {
	only_on a64fx-small icelake epyc grace
	lines_from_table
	as_member pmctl list groups --format csv >listing
	for group in $(csv listing name kind=group); do
		case $MACHINE:$group in
		*:ENERGY_GPU | *:GPU | *:ENERGY_NODE) ;; # the tests of their backends have these
		grace:ENERGY) ;; # it is ENERGY_NODE
		epyc:MEM | epyc:MEM_?P) ;; # time-sliced, see below
		*) measure "$group" "$group.csv" ;;
		esac
	done
	assert [ -f FLOPS_DP.csv ]
	compare_with_table "$MODEL"
}

test_likwids_a64fx_groups_give_the_values_of_the_table() {
	only_on a64fx-small
	lines_from_table
	for file in "$WORK"/arm64fx/*.txt; do
		measure "$file" "${file##*/}.csv"
	done
	compare_with_table likwid
}

test_eight_memory_channels_take_turns_on_four_counters() {
	only_on epyc
	for config in 0x3807 0x3847 0x3887 0x38c7 0x100003807 0x100003847 0x100003887 0x1000038c7; do
		sim_rate amd_df $config 1 125000000
	done
	echo "cpu 0xff03 1 9000000" >lines
	for group in MEM MEM_DP MEM_SP; do
		as_member taskset -c 1 pmctl stat -g $group -o out.csv \
			sh -c "cat lines >$SIM/add; sleep 1"
		assert_eq "$(csv out.csv status name='Memory bandwidth' scope=total)" scaled $group
		assert_near "$(csv out.csv value name='Memory bandwidth' scope=total)" 64000 10 $group
		[ $group = MEM ] || assert_near "$(csv out.csv value name='Operational intensity' scope=total)" \
			"0.009 / $(csv out.csv value name='Memory data volume' scope=total)"
	done
}

test_zen_3_says_why_it_has_no_double_precision_flops() {
	only_on epyc
	run as_member pmctl stat -g FLOPS_DP true
	assert_status 0
	assert_contains "$(xargs -0 <stderr | tr -s '\n ' ' ')" "cannot split flops by precision"
}

test_the_errata_never_give_negative_traffic() {
	only_on a64fx-small
	printf "$ARM %s 1 %s\n" 0x17 100 0x325 90 0x326 30 0x18 1000 >lines
	measure MEM out.csv
	assert_csv out.csv 0 name='Memory read data volume' scope=total
	assert_near "$(csv out.csv value name='Memory data volume' scope=total)" 0.000256
}

test_flops_follow_the_sve_vector_length() {
	only_on a64fx-small
	length=/proc/sys/abi/sve_default_vector_length
	trap 'echo 64 >$length' EXIT
	echo 32 >$length
	printf "$ARM %s 1 %s\n" 0x80c7 3000000000 0x80c6 1000000000 >lines
	measure FLOPS_DP out.csv
	assert_near "$(csv out.csv value name='DP operations' scope=total)" 5
}

test_eight_events_fit_and_nine_are_visibly_time_sliced() {
	only_on a64fx-small
	printf '%s\n' EVENTSET LD_SPEC ST_SPEC DP_SPEC ASE_SPEC VFP_SPEC BR_PRED L1D_CACHE L2D_CACHE \
		>eight.txt
	{ cat eight.txt && echo L1I_CACHE; } >nine.txt
	printf "$ARM %s 1 7\n" 0x70 0x71 0x73 0x74 0x75 0x12 0x04 0x16 >lines
	measure eight.txt out.csv
	assert_csv out.csv '7 7 7 7 7 7 7 7' kind=event scope=total
	assert_lacks "$(as_member pmctl list groups eight.txt)" time-sliced

	assert_contains "$(as_member pmctl list groups nine.txt)" time-sliced
	measure nine.txt out.csv
	assert_contains "$(csv out.csv note kind=event scope=total)" time-sliced
}

test_energy_is_complete_without_the_domains_that_the_machine_lacks() {
	only_on a64fx-small icelake epyc alderlake
	run as_member pmctl stat --strict -g ENERGY true
	assert_status 0
}

test_a_likwid_event_set_stands_for_a_group() {
	only_on a64fx-small
	printf "$ARM %s 1 %s\n" 0x70 11 0x71 22 >lines
	measure LD_SPEC:PMC0,ST_SPEC:PMC1 out.csv
	assert_csv out.csv '11 22' kind=event scope=total
}

# on_both_kinds GROUP: does p-lines on a P-core, and then e-lines on an E-core.
on_both_kinds() {
	as_member taskset -c 1,5 pmctl stat -g "$1" -o out.csv sh -c \
		"taskset -c 1 sh -c 'cat p-lines >$SIM/add'; taskset -c 5 sh -c 'cat e-lines >$SIM/add'"
}

test_top_down_adds_the_slots_of_both_kinds_of_core() {
	only_on alderlake
	printf 'cpu_core %s 1 %s\n' 0x400 6000 0x19c 1100 0x10ad 100 0x2c2 3000 0x2a4 1500 >p-lines
	printf 'cpu_atom %s 5 %s\n' 0x3c 800 0x71 1000 0xc2 1000 0x74 1500 >e-lines
	on_both_kinds TMA
	for share in 'Front End:20' Speculation:10 Retiring:40 'Back End:30'; do
		assert_near "$(csv out.csv value name="${share%:*}" scope=total)" "${share#*:}"
		assert_eq "$(csv out.csv status name="${share%:*}" scope=total)" ok
	done
}

test_a_cgroup_is_counted_on_both_kinds_of_core() {
	only_on alderlake
	mkfifo go
	in_cpuset 1,5 sh -c ": >up; read -r _ <go
		taskset -c 1 sh -c 'echo cpu_core 0xc0 1 30 >$SIM/add'
		taskset -c 5 sh -c 'echo cpu_atom 0xc0 5 12 >$SIM/add'" &
	wait_until test -e up
	pmctl stat --cgroup cpus-1,5 -e instructions -o out.csv &
	wait_until test -s out.csv
	echo >go
	wait
	assert_csv out.csv 42 name=instructions scope=total
}

test_flops_are_partial_if_the_program_ran_on_cores_that_cannot_count_them() {
	only_on alderlake
	echo "cpu_core 0x10c7 1 250000000" | tee lines >p-lines
	echo "cpu_atom 0x10c7 5 250000000" >e-lines
	measure FLOPS_DP out.csv
	assert_csv out.csv 1 name='DP operations' scope=total status=ok
	on_both_kinds FLOPS_DP
	assert_eq "$(csv out.csv value,status name='DP operations' scope=total)" 1,partial
}

# Some kernels forget that time at the thread's exit; `make test-kernels` runs this on them.
test_time_without_the_counter_is_missing_also_if_it_lasts_until_the_exit() {
	only_on alderlake
	for backend in module perf; do
		taskset -c 1 taskset -c 0-7 pmctl stat --backend $backend -e cpu_core/event=0xc0/ \
			-o out.csv play pin 1 spin 20 pin 5 spin 300
		assert_eq "$(csv out.csv status kind=event scope=total | sort -u)" partial $backend
		assert_between "$(csv out.csv coverage kind=event scope=total | sort -u)" 0.001 0.8
	done
}

test_a_cgroup_on_both_kinds_of_core_is_ok_unless_one_cannot_count() {
	only_on alderlake
	for expected in instructions,ok cpu_core/event=0xc0/,partial; do
		rm -rf up go out.csv
		in_cpuset 3-4 play post up await go repeat 300 [ pin 3 pin 4 ] &
		wait_until test -d up
		pmctl stat --cgroup cpus-3-4 -e "${expected%,*}" -o out.csv &
		wait_until test -s out.csv
		mkdir go
		wait
		assert_eq "$(csv out.csv status kind=event scope=total | sort -u)" "${expected#*,}"
	done
}

test_a_laptops_free_running_memory_counters_add_up() {
	only_on alderlake
	printf 'uncore_imc_free_running_%s 1 %s\n' '0 0x20ff' 10000000 '1 0x30ff' 5625000 >lines
	measure MEM out.csv
	assert_csv out.csv 1 name='Memory data volume' scope=total status=ok
}

test_joined_groups_give_the_metrics_of_both() {
	only_on icelake
	lines_from_table
	measure DATA+MEM out.csv
	assert_near "$(csv out.csv value group=DATA+MEM name='Load ratio' scope=total)" 0.3
	assert_near "$(csv out.csv value name='Memory data volume' scope=total)" 0.000256
	assert_csv out.csv 2.5 name=CPI scope=total
}
