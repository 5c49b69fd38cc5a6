# SPDX-License-Identifier: MIT
# Shared by the tests of tables and pages.
# shellcheck disable=SC2016 # jq expands

load report

fits() {
	run -1 grep -E '^.{81}' "$1"
}

# on_terminal ARGUMENT...: what pmctl prints on a terminal of 80 columns, or of TERMINAL_WIDTH.
on_terminal() {
	script -qec "stty cols ${TERMINAL_WIDTH:-80} && pmctl ${*@Q}" /dev/null </dev/null | tr -d '\r'
}

# regions COUNT: one process, which uses 68k J in 4k s in the region loopk.
regions() {
	awk -v rank=0 -v ranks=1 -v regions="$1" -f "$ROOT/tests/bench/rank.awk"
}

# In 4 s each core uses 8 J, and each CMG 40 J in its L2 and 256 J in its HBM.
energy_on_48_cores() {
	regions 1 | jq '.rank = null | .ranks = null | .cpus = "0-47" |
		.sections = [{ region: "", group: 0, time_ns: 4e9, status: "ok", readings: [
			(range(48) | { event: 0, scope: "cpu", id: ., cpu: ., count: 1e9 }),
			(range(4) | { event: 1, scope: "cmg", id: ., cpu: (12 * .), count: 125e7 }),
			(range(4) | { event: 2, scope: "cmg", id: ., cpu: (12 * .), count: 1e9 })
			| .status = "ok"] }]'
}

# Two regions of 48 threads: dgemm does 1,536 GFLOP on 76.8 GB in 1 s, triad 384 on 768 in 2 s.
kernels() {
	whole_run 48 '{ "name": "MEM_DP", "events": ["R", "W", "F"], "metrics": [
		{ "name": "DP", "unit": "MFLOP/s", "formula": "1E-6*F/time" },
		{ "name": "Memory read bandwidth", "unit": "MBytes/s", "formula": "1E-6*R/time" },
		{ "name": "Memory write bandwidth", "unit": "MBytes/s", "formula": "1E-6*W/time" },
		{ "name": "Memory bandwidth", "unit": "MBytes/s", "formula": "1E-6*(R+W)/time" },
		{ "name": "Memory data volume", "unit": "GBytes", "formula": "1E-9*(R+W)" },
		{ "name": "Operational intensity", "unit": "FLOP/Byte", "formula": "F/(R+W)" }] }' |
		jq '.sections[0] as $whole | .sections = [
			(["dgemm", 1e9, [8e8, 8e8, 32e9]], ["triad", 2e9, [8e9, 8e9, 8e9]]) as $kernel |
			$whole + { region: $kernel[0], time_ns: $kernel[1], calls: 48, threads: 48 } |
			.readings[] |= . + { scope: "thread", count: $kernel[2][.event] }]'
}
