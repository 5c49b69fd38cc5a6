# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# machines: a64fx-small epyc

# hold USER OPTION...: measures in the background until release is called.
hold() {
	user=$1
	shift
	mkfifo -m 666 "$user.gate"
	as_user "$user" pmctl stat -o "$user.csv" "$@" sh -c ": >$user.ready; read -r _ <$user.gate" &
	wait_until test -e "$user.ready"
}

release() {
	for gate in *.gate; do
		echo >"$gate"
	done
	wait
}

# The rows without their pids, on one line.
rows() {
	"$@" pmctl who | sed -n '2,/^$/s/ \+[0-9]\+ \+/ /p' | tr -s ' \n' ' |'
}

test_root_sees_all_holders_and_a_user_only_their_own() {
	only_on a64fx-small
	hold member -c 2-9 -e EA_CORE,EA_L2
	hold colleague -e INST_RETIRED,r7f
	member="member pmctl EA_CORE ok cpu 2-9|member pmctl EA_L2 ok cmg 0-2|"
	colleague="colleague pmctl INST_RETIRED ok 1 thread|"
	colleague="${colleague}colleague pmctl armv8_pmuv3_0/config=0x7f/ ok 1 thread|"
	colleague="${colleague}colleague pmctl task-clock ok|"
	# How many clocks of its own pmctl needs depends on the kernel.
	assert_eq "$(rows | sed 's/task-clock ok [^|]*/task-clock ok/')" "$member$colleague"
	assert_eq "$(rows as_member)" "$member"
	assert_contains "$(as_outsider pmctl who)" "No counters are held"
	release
	assert_contains "$(pmctl who)" "No counters are held"
}

test_counter_without_a_slot_is_busy() {
	only_on a64fx-small
	hold member -c 3 -e r1,r2,r3,r4,r5,r9,ra,r10
	hold colleague -c 3 -e EA_CORE
	assert_eq "$(rows as_user colleague)" "colleague pmctl EA_CORE busy cpu 3|"
	release
}

test_domains_have_the_ids_that_results_use() {
	only_on epyc
	hold member -c 6 -e energy-pkg,L3_ACCESS
	text=$(rows)
	release
	assert_contains "$text" "L3_ACCESS ok l3 1|"
	assert_eq "$(csv member.csv id scope=l3)" 1
	assert_contains "$text" "PWR_PKG_ENERGY ok package 1|"
}
