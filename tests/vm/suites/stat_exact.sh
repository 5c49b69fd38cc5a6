# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# Counts through the kernel's real Arm PMU driver.
# machines: a64fx-exact
# build: tests/vm/programs/known_loop.c

test_instructions_of_a_known_loop() {
	as_member pmctl stat -e inst_retired -o module.csv known_loop 100000000
	paranoid 2
	as_outsider pmctl stat -e inst_retired -o perf.csv known_loop 100000000
	for backend in module perf; do
		assert_csv $backend.csv $backend name=backend
		assert_near "$(csv $backend.csv value kind=event scope=total)" 200000000 1
	done
}

test_time_sliced_instructions_are_scaled_to_the_whole_loop() {
	as_member pmctl stat -C 0 -e inst_retired,r41,r42,r43,r44,r45,r46,r47,r48 -o out.csv \
		known_loop 200000000
	assert_eq "$(csv out.csv status name=INST_RETIRED scope=total)" scaled
	assert_between "$(csv out.csv coverage name=INST_RETIRED scope=total)" 0.1 0.95
	assert_near "$(csv out.csv value name=INST_RETIRED scope=total)" 400000000 1
}
