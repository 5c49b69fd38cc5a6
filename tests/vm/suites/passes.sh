# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# machines: a64fx-small

# Two groups of five events, of which a core counts eight.
write_groups() {
	printf 'EVENTSET\nA r70\nB r71\nC r72\nD r73\nE r74\n' >one.txt
	printf 'EVENTSET\nA r75\nB r76\nC r77\nD r78\nE r79\n' >two.txt
}

WORK="echo >>runs; echo armv8_pmuv3_0 0x70 0 100 >$SIM/add; echo armv8_pmuv3_0 0x75 0 200 >$SIM/add"

test_groups_that_do_not_fit_get_a_run_each() {
	write_groups
	pmctl stat --passes -r 2 -C 0 -g ./one.txt -g ./two.txt -o out.csv sh -c "$WORK"
	assert_eq "$(wc -l <runs)" 4
	assert_csv out.csv 100 name=r70 scope=total
	assert_csv out.csv 200 name=r75 scope=total
}

test_failed_pass_is_left_out() {
	write_groups
	run pmctl stat --passes -C 0 -g ./one.txt -g ./two.txt -o out.csv sh -c "$WORK; mkdir once"
	assert_status 1
	assert_contains "$(cat stderr)" "pass 2 of 2 ended with status 1"
	assert_eq "$(csv out.csv value name=r70 scope=total)" 100
	assert_lacks "$(cat out.csv)" r75
}
