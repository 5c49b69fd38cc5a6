# SPDX-License-Identifier: MIT
# Shared by the tests of pmctl stat.

bats_require_minimum_version 1.5.0

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	# The tests may themselves run in a batch job.
	unset "${!SLURM_@}" "${!OMPI_@}" "${!PMI@}" "${!PJM_@}" "${!PBS_@}" "${!LSB_@}" "${!OMP_@}" \
		"${!FLUX_@}" "${!PALS_@}" "${!MV2_@}" "${!I_MPI_@}"
}

# csv FILE COLUMN [COLUMN=VALUE]...
csv() {
	awk -f "$ROOT/tests/vm/guest/csv.awk" "$@"
}

wait_until() {
	local tries

	for ((tries = 0; tries < 3000; tries++)); do
		"$@" && return
		sleep 0.01
	done
	echo "never came true: $*" >&2
	return 1
}
