# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Regions on a RAPL driver whose count steps back when its register wraps.
# machines: granite
# build: tests/cli/programs/play.c

# counts JOULES
counts() {
	printf %u $(($1 << 32))
}

# energy REGION COLUMNS
energy() {
	csv out.csv "$2" "region=$1" name=PWR_PKG_ENERGY scope=total
}

test_a_wrap_inside_a_region_is_added_back() {
	for backend in module perf; do
		echo "power 2 0 $(counts $((262144 - 500)))" >"$SIM/set"
		pmctl stat --backend $backend -m -e PWR_PKG_ENERGY -o out.csv play pin 1 \
			begin wraps add "power 2 0 $(counts 1000)" end wraps \
			begin later add "power 2 0 $(counts 10)" end later
		assert_near "$(energy wraps value)" 1000 0.2 $backend
		assert_eq "$(energy wraps status) $(energy later value,status)" 'ok 10,ok' $backend
	done
}

test_any_other_step_back_is_a_gap() {
	for backend in module perf; do
		echo "power 2 0 $(counts 1000)" >"$SIM/set"
		pmctl stat --backend $backend -m -e PWR_PKG_ENERGY -o out.csv play pin 1 \
			begin r add "power 2 0 $(counts 10)" end r \
			begin r add "power 2 0 $(counts -3)" end r
		assert_eq "$(energy r value,status)" 10,partial $backend
		assert_contains "$(energy r note)" went-backwards
	done
}
