#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# People's own groups, through the real binary and the kernel's software events.

bats_require_minimum_version 1.5.0

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export HOME=$PWD
	unset PMCTL_GROUP_PATH XDG_CONFIG_HOME
	printf '%s\r\n' 'short Mine' eventset $'F\tpage-faults' 'G page-fault' '' metrics \
		'Seven [x] F * 0 + 7 # always' 'Typo F / tmie' 'Unknown G' >mine.txt
}

# metric NAME: the value and status of its total in out.csv.
metric() {
	awk -F, -v name="$1" '$6 == "metric" && $7 == name && $8 == "total" { print $11, $13 }' out.csv
}

@test "a bad formula or an unknown event fails only the metrics that need it" {
	pmctl stat -g mine.txt -o out.csv true
	[ "$(metric Typo)" = " undefined" ]
	[ "$(metric Unknown)" = " unsupported" ]
	[ "$(metric Seven)" = "7 ok" ]
}

@test "a measurement names the place of each fault in a group, in every format" {
	for format in table csv json; do
		run -0 pmctl stat -g mine.txt --format "$format" true
		output=$(tr -s '\n ' ' ' <<<"$output")
		[[ $output == *"mine.txt:8:10: unknown name 'tmie'; did you mean 'time'?"* ]]
		[[ $output == *"mine.txt:4:3: "*page-faults* ]]
	done
}

@test "the listing shows the formulas that are evaluated, and the faults" {
	run pmctl list groups mine.txt
	[[ $output == *"F * 0 + 7"* && $output != *always* ]]
	[[ $output == *mine.txt:8:10:* && $output == *mine.txt:4:3:* ]]
}

@test "a broken or unknown group stops the run before the program starts" {
	printf 'SHORT x\n\nEVENTSTE\n' >broken.txt
	run -125 pmctl stat -g broken.txt touch started
	[[ $output == *"broken.txt:3:1: "*"did you mean EVENTSET?"* ]]
	run -125 pmctl stat -g enregy touch started
	[[ $output == *"did you mean ENERGY?"* ]]
	[ ! -e started ]
}

@test "one broken file hides no other group from the listing" {
	mkdir -p .config/pmctl/groups
	mkfifo .config/pmctl/groups/AAA.txt
	cp mine.txt .config/pmctl/groups/
	run pmctl list groups
	[[ $output == *AAA* && $output == *ENERGY* && $output == *Mine* ]]
}

@test "with no group there are values even without a PMU" {
	pmctl stat -o out.csv sh -c :
	[[ $(metric 'CPUs utilized') == [0-9]*' ok' ]]
}

@test "a metric may name an earlier one, and groups may be joined" {
	printf '%s\n' EVENTSET 'F page-faults' METRICS 'Half way F * 0 + 3' 'Whole 2 * Half_way' >two.txt
	pmctl stat -g two.txt+mine.txt -o out.csv true
	[ "$(metric Whole)" = "6 ok" ]
	[ "$(metric Seven)" = "7 ok" ]
	[ "$(grep -c ',two+mine,event,page-faults,total,' out.csv)" = 1 ]
}

@test "an earlier metric is an operand after a unit, but not if its name has several units" {
	printf '%s\n' EVENTSET 'F page-faults' METRICS 'Front [%] F*0+5' 'Back [%] F*0+3' \
		'Gap [%] Front -Back' 'Size [B] 1000' 'Size [kB] 1' 'Size [b] 8000' 'Twice [B] 2*Size' >two.txt
	pmctl stat -g two.txt -o out.csv true
	[ "$(metric Gap)" = "2 ok" ]
	[[ $(metric Twice) == *undefined ]]
}

@test "under a launcher, N means the rank's own CPUs where they are enough" {
	[ "$(nproc)" -ge 2 ] || skip "needs two CPUs"
	cpus_of() {
		PMI_RANK=1 PMI_SIZE=2 taskset -c "$last" pmctl stat -C "$1" -e task-clock -o /dev/null \
			sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status
	}
	last=$(awk -F'[-,\t]' '/Cpus_allowed_list/ { print $NF }' /proc/self/status)
	[ "$(cpus_of N:0)" = "$last" ]
	[ "$(cpus_of E:N:1)" = "$last" ]
	[[ $(cpus_of N) == *[-,]* ]]
	[[ $(cpus_of N:0-1) == *[-,]* ]]
	[[ $(cpus_of E:N:2) == *[-,]* ]]
}
