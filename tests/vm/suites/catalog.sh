# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# shellcheck disable=SC2016 # inner shells expand
# Event names and listings against a kernel's PMUs.
# machines: a64fx-small icelake epyc

# verdict FILE EVENT: its status and note in a listing.
verdict() {
	csv "$1" status,note "name=$2"
}

test_the_listing_follows_what_really_opens() {
	only_on a64fx-small
	as_member pmctl list events -O >member.csv
	assert_eq "$(csv member.csv name scope=cmg status=ok | wc -l)" 18
	assert_eq "$(verdict member.csv INST_RETIRED)" ok,
	assert_eq "$(verdict member.csv ref-cycles)" unsupported,no-event
	assert_eq "$(verdict member.csv PWR_PKG_ENERGY)" unsupported,no-energy-counter

	as_outsider pmctl list events -O >outsider.csv
	assert_eq "$(csv outsider.csv name status=ok)" ""
	assert_contains "$(verdict outsider.csv L2_MISS_COUNT)" denied,
	as_outsider pmctl list groups -O ENERGY >group.csv
	assert_eq "$(csv group.csv status kind=group)" denied

	paranoid 2
	as_outsider pmctl list events -O >outsider.csv
	assert_eq "$(csv outsider.csv status name=L2_MISS_COUNT)" ok
	assert_eq "$(csv outsider.csv status name=context-switches)" denied
}

test_a_capability_counts_for_more_than_the_paranoid_level() {
	only_on icelake
	paranoid 2
	as_outsider pmctl list events -O >plain.csv
	assert_eq "$(csv plain.csv status name=L1D_REPLACEMENT)" ok
	assert_eq "$(csv plain.csv status name=CAS_COUNT_RD)" denied
	assert_eq "$(csv plain.csv status name=PWR_PKG_ENERGY)" denied
	assert_eq "$(verdict plain.csv TOR_INSERTS_IA)" unsupported,no-pmu

	setpriv --reuid outsider --regid outsider --clear-groups --inh-caps +perfmon \
		--ambient-caps +perfmon pmctl list events -O >capable.csv
	assert_eq "$(csv capable.csv status name=CAS_COUNT_RD)" ok
	assert_eq "$(csv capable.csv scope,unit,status name=uncore_imc/cas_count_read/)" \
		package,MiB,ok
}

test_a_cmg_code_is_counted_once_however_it_is_written() {
	only_on a64fx-small
	as_member pmctl stat -e 'ea_l2,r3e0,armv8_pmuv3/event=0x3e0/,branches' -o out.csv sh -c \
		'. /lab/lib.sh; sim_add armv8_pmuv3_0 0x3e0 5 1000'
	for name in EA_L2 r3e0 armv8_pmuv3/event=0x3e0/; do
		assert_csv out.csv '0 32000 0 0' "name=$name" scope=cmg
	done
	assert_csv out.csv 0 name=branches scope=total
}

test_a64fx_energy_looks_at_no_other_pmu() {
	only_on a64fx-small
	strace -o trace -e trace=openat pmctl stat -g ENERGY -o out.csv true
	assert_eq "$(grep -o 'event_source/devices/[^/"]*' trace | sort -u)" \
		event_source/devices/armv8_pmuv3_0
	refute grep -E 'libpfm|libnvidia|powercap' trace
}

test_boxes_add_up_and_an_alias_is_scaled_once() {
	only_on icelake
	printf 'EVENTSET\nMBOX0C0 CAS_COUNT_RD\nMBOX3C0 CAS_COUNT_RD\nMBOX4C0 CAS_COUNT_RD\n' >boxes.txt
	add='. /lab/lib.sh; sim_add uncore_imc_0 0xf04 1 16384; sim_add uncore_imc_3 0xf04 2 32768
		sim_add uncore_imc_3 0xf04 6 65536'
	as_member pmctl stat -e cas_count_rd,uncore_imc/cas_count_read/ -o out.csv sh -c "$add"
	assert_csv out.csv '49152 65536' name=CAS_COUNT_RD scope=package
	assert_csv out.csv '3 4' name=uncore_imc/cas_count_read/ scope=package

	as_member pmctl stat -g ./boxes.txt -o out.csv sh -c "$add"
	assert_csv out.csv '16384 0' name=CAS_COUNT_RD:MBOX0C0 scope=package
	assert_csv out.csv '32768 65536' name=CAS_COUNT_RD:MBOX3C0 scope=package
	assert_eq "$(csv out.csv value,status name=CAS_COUNT_RD:MBOX4C0 scope=total)" ,unsupported
}

test_libpfm4_names_are_counted() {
	only_on icelake
	as_member pmctl stat -C 1 -e ILD_STALL:LCP,ILD_STALL_LCP:uk -o out.csv sh -c \
		'. /lab/lib.sh; sim_add cpu 0x187 1 77'
	assert_csv out.csv 77 name=ILD_STALL:LCP scope=total
	assert_csv out.csv 77 name=ILD_STALL_LCP:uk scope=total
}

# zone DIRECTORY NAME
zone() {
	mkdir "/sys/class/powercap/$1"
	echo "$2" >"/sys/class/powercap/$1/name"
	echo 262143328850 >"/sys/class/powercap/$1/max_energy_range_uj"
	echo 10000000 >"/sys/class/powercap/$1/energy_uj"
}

test_powercap_counts_no_joule_twice() {
	only_on icelake
	paranoid 2
	mount -t tmpfs none /sys/class
	trap 'umount /sys/class' EXIT
	mkdir /sys/class/powercap
	zone intel-rapl:0 package-0
	zone intel-rapl-mmio:0 package-0
	zone intel-rapl:0:0 core
	zone intel-rapl:0:1 dram
	zone intel-rapl:1 psys
	chmod -R a+rw /sys/class/powercap
	as_outsider taskset -c 0 pmctl stat -g ENERGY -o out.csv sh -c 'cd /sys/class/powercap
		for gain in :0=60 -mmio:0=60 :0:0=40 :0:1=18 :1=99; do
			echo "${gain#*=}000000" 1<>"intel-rapl${gain%=*}/energy_uj"
		done'
	assert_csv out.csv 58 'name=Energy total' scope=total
	assert_csv out.csv 30 name=PWR_PP0_ENERGY scope=total
	assert_csv out.csv 89 name=PWR_PLATFORM_ENERGY scope=system
}

test_amd_shared_events_have_their_scopes() {
	only_on epyc
	as_member pmctl list -O >out.csv
	assert_eq "$(csv out.csv scope,status name=L3_MISS kind=event)" l3,ok
	assert_eq "$(csv out.csv scope,status name=DRAM_CHANNEL_7 kind=event)" package,ok
	assert_eq "$(csv out.csv scope,status name=PWR_PKG_ENERGY kind=event)" package,ok
	assert_eq "$(csv out.csv status name=PWR_DRAM_ENERGY kind=event)" unsupported
	assert_contains "$(csv out.csv detail kind=component name=cpu)" zen3
}
