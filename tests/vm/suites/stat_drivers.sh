# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Whole runs on the less kind x86 drivers: RAPL that steps back, and a busy NMI watchdog.
# machines: granite skylake

JOULE=4294967296

test_a_wrap_gives_the_right_joules() {
	only_on granite
	for backend in module perf; do
		echo "power 2 0 $(((262144 - 500) * JOULE))" >"$SIM/set"
		pmctl stat --backend $backend -c 0 -e PWR_PKG_ENERGY -o out.csv \
			sh -c "echo power 2 0 $((1000 * JOULE)) >$SIM/add"
		assert_near "$(csv out.csv value kind=event scope=total)" 1000 0.1 $backend
		assert_eq "$(csv out.csv status kind=event scope=total)" ok $backend
	done
}

test_another_backward_step_is_a_gap() {
	only_on granite
	for backend in module perf; do
		echo "power 2 0 $((500 * JOULE))" >"$SIM/set"
		pmctl stat --backend $backend -c 0 -e PWR_PKG_ENERGY -o out.csv \
			sh -c "echo power 2 0 $((400 * JOULE)) >$SIM/set"
		assert_lacks "$(csv out.csv status kind=event scope=total)" ok $backend
		assert_contains "$(csv out.csv note kind=event scope=total)" went-backwards $backend
	done
}

test_groups_on_different_pmus_take_no_turns() {
	only_on skylake
	printf '%s\n' "power 2 0 $((50 * JOULE))" 'uncore_imc_0 0x304 0 1000' >counts
	as_member pmctl stat -c 0 -g ENERGY -g MEM -o out.csv sh -c "cat counts >$SIM/add"
	assert_csv out.csv 50 name=PWR_PKG_ENERGY scope=total
	assert_csv out.csv 1000 name=CAS_COUNT_RD scope=total
}

test_the_watchdogs_counter_is_left_out_of_the_plan() {
	only_on skylake
	as_member pmctl stat -c 0 -g FLOPS_DP -S 500ms -o out.csv
	assert_eq "$(csv out.csv status kind=event scope=total | grep -v ok | sort -u)" scaled
}
