# SPDX-License-Identifier: MIT
# machines: a64fx-small
# A guest suite, for which guest.bats builds what comes from the release: its user space (in
# $WORK/release) and module, cmg_energy, and play with the markers linked statically.

OLD=$WORK/release/bin/pmctl
# 32 J in the L2 of CMG 1.
SPEND='armv8_pmuv3_0 0x3e0 5 1000000000'

# share PMCTL: two ranks on one CMG are in a region while it spends.
share() {
	PMI_RANK=0 PMI_SIZE=2 as_member "$1" stat -m -C 4 -g ENERGY --job j -o rank.%r.json \
		play begin r post inside await spent end r &
	PMI_RANK=1 PMI_SIZE=2 as_member "$1" stat -m -C 5 -g ENERGY --job j -o rank.%r.json \
		play await inside begin r add "$SPEND" post spent end r
	wait $!
	pmctl report rank.?.json -o job.csv
	assert_csv job.csv '32 16 16' 'name=Energy L2' scope=total
}

test_bare_ioctls() {
	assert_contains "$(as_member cmg_energy sh -c "echo $SPEND >$SIM/add")" 'CMG 1:  L2 32.000 J  memory'
}

test_static_markers_with_the_module() {
	as_member pmctl stat -m -C 5 -e EA_L2,INST_RETIRED -o out.csv \
		play begin r add "$SPEND" add 'armv8_pmuv3_0 8 5 77' end r
	assert_csv out.csv 32000000000 name=EA_L2 scope=total
	assert_csv out.csv 77 name=INST_RETIRED scope=total
	share pmctl
}

test_static_markers_without_the_module() {
	paranoid 2
	as_outsider pmctl stat -m -C 5 -e EA_L2,INST_RETIRED -o out.csv \
		play begin r add "$SPEND" add 'armv8_pmuv3_0 8 5 77' end r
	assert_csv out.csv 77 name=INST_RETIRED scope=total
	# The thread's view is scaled up if the thread was off its CPU for a while.
	assert_contains "$(csv out.csv value name=EA_L2 scope=cmg)
$(csv out.csv value name=EA_L2 scope=cmg stat=raw)" 32000000000
}

test_the_old_user_space_on_this_module() {
	share "$OLD"
	assert_contains "$(as_member "$OLD" stat -C 5 -e EA_L2 -o out.csv "$OLD" who)" EA_L2
	assert_eq "$("$OLD" topology --format csv)" "$(module_unload && "$OLD" topology --format csv)"
}

test_this_user_space_on_the_old_module() {
	: >/run/module-changed
	module_unload
	insmod "$WORK/release.ko"
	device_to_group
	share pmctl
	as_member pmctl stat -c 4-7 -g ENERGY -o out.csv play add "$SPEND"
	assert_csv out.csv 32 'name=Energy L2' scope=total
	assert_contains "$(as_member pmctl stat -C 5 -e EA_L2 -o out.csv pmctl who)" EA_L2
}
