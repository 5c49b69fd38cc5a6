#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The recipes of docs/mpi.md under real launchers: MPICH's, and Slurm with two hosts on loopback.

# shellcheck source=tests/cli/stat.bash
. "$ROOT/tests/cli/stat.bash"

# recipe NAME: that script of docs/mpi.md, made to count what any machine can.
recipe() {
	sed -n "/^# $1/,/^\`\`\`/p" "$ROOT/docs/mpi.md" | sed -e '1i #!/bin/sh' -e '$d' \
		-e "s,/usr/bin/pmctl,$BUILD/bin/pmctl,; s,-g ENERGY,-e cpu-clock," \
		-e "s,/var/log/energy,$CLUSTER/energy,; s,/run/,$CLUSTER/,"
}

start_cluster() {
	local namespaces=(unshare --net --mount --uts --pid --fork --mount-proc --kill-child)

	"${namespaces[@]}" true || return 0
	CLUSTER=$(mktemp -d)
	export CLUSTER
	recipe Prolog >"$CLUSTER/prolog"
	recipe Epilog >"$CLUSTER/epilog"
	chmod +x "$CLUSTER"/{prolog,epilog}
	"${namespaces[@]}" "$ROOT/tests/host/slurm/cluster" "$CLUSTER" >"$CLUSTER/log" 2>&1 3>&- &
	export UNSHARE=$!
	patiently test -e "$CLUSTER/ready" || { tail "$CLUSTER"/*log && false; }
}

setup_file() {
	mpicc.mpich -O1 -I"$BUILD/include" -o "$BATS_FILE_TMPDIR/ranks" "$ROOT/tests/host/slurm/ranks.c" \
		-L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lpmctl-marker
	# MPI must keep to loopback.
	export PATH=$BATS_FILE_TMPDIR:$PATH UCX_TLS=self,sm,tcp UCX_NET_DEVICES=lo
	export MEASURE='pmctl stat -m -e page-faults -o results/'
	start_cluster
}

teardown_file() {
	[ -z "${UNSHARE-}" ] || kill -KILL "$UNSHARE"
	rm -rf "${CLUSTER-}"
}

# patiently COMMAND...: polls for five minutes at most.
patiently() {
	local deadline=$((SECONDS + 300))

	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 0.2
	done
}

# slurm COMMAND...: runs it on the cluster's head node.
slurm() {
	[ -n "${CLUSTER-}" ] || skip 'a cluster needs namespaces of its own, and so root'
	SLURM_CONF=$CLUSTER/slurm.conf timeout 600 nsenter --target "$(pgrep -P "$UNSHARE")" \
		--net --mount --uts --pid env -C "$PWD" "$@" 3>&-
}

is_over() {
	[ -z "$(slurm squeue --noheader --jobs "$1")" ]
}

# batch SCRIPT OPTION...: runs a job on both hosts to its end, and sets job.
batch() {
	slurm true
	job=$(slurm sbatch --parsable --nodes 2 --output log "${@:2}" --wrap "$1")
	patiently is_over "$job"
	cat log
}

# has_faults DIRECTORY FAULTS STATUS: the job's total, in which each rank may have a few of its own.
has_faults() {
	local total

	pmctl report "$1" -o job.csv
	total=$(csv job.csv value,status region=work name=page-faults scope=total rank=)
	echo "expected $2,$3, got $total"
	[ "${total#*,}" = "$3" ] && ((${total%,*} >= $2 && ${total%,*} < $2 + 400))
}

# saved FAULTS: the unfinished results hold all the work.
saved() {
	has_faults results/ "$1" partial >/dev/null 2>&1
}

hosts() {
	csv job.csv host,rank region=work name=calls scope=total | grep -v '^,' | xargs
}

@test "MPICH: the ranks of a launch are merged, and launches are kept apart" {
	# shellcheck disable=SC2086 # a command line
	mpirun.mpich -n 3 $MEASURE ranks 1000
	has_faults results/ 6000 ok
	# shellcheck disable=SC2086
	mpirun.mpich -n 1 $MEASURE ranks 1000 : -n 1 $MEASURE ranks 5000
	pmctl report results/ -o each.csv
	[ "$(csv each.csv value region=work name=page-faults scope=total | cut -c1-2 | xargs)" = '60 11' ]
}

@test "MPICH: what was saved before MPI_Abort survives" {
	# shellcheck disable=SC2086
	mpirun.mpich -n 2 $MEASURE ranks 1000 abort 3>&- &
	patiently saved 3000
	touch go
	run ! wait $!
	saved 3000
}

@test "MPICH: a name without the rank does not hang the job" {
	timeout 300 mpirun.mpich -n 2 pmctl stat -m -e page-faults -o out.json ranks 1000
	mkdir results
	mv out*.json results
	has_faults results/ 3000 ok
}

@test "MPICH: a rank cannot be repeated, and pmctl says why" {
	run ! timeout 300 mpirun.mpich -n 2 pmctl stat -r 2 -e page-faults -o results/ ranks 10
	[[ $output == *pmctl:*launcher* ]]
}

@test "Slurm: two lines measure an MPI program on two hosts" {
	# shellcheck disable=SC2086
	slurm srun --nodes 2 --ntasks-per-node 2 --distribution cyclic --mpi pmi2 $MEASURE ranks 1000
	has_faults results/ 10000 ok
	[ "$(hosts)" = 'one,0 two,1 one,2 two,3' ]
}

@test "Slurm: a batch job's steps, one of them MPMD, stand side by side with their sum" {
	printf '%s\n' "0 $MEASURE ranks 1000" "1 $MEASURE ranks 5000" >programs
	batch "srun --mpi pmi2 $MEASURE ranks 1000; srun --mpi pmi2 --multi-prog programs"
	has_faults "results/$job.0" 3000 ok
	has_faults "results/$job.1" 11000 ok
	pmctl report results/ -o each.csv
	[ "$(csv each.csv value region=work name=page-faults scope=total | cut -c1-2 | xargs)" = '30 11 14' ]

	# The prolog and the epilog have measured both hosts meanwhile.
	pmctl report "$CLUSTER/energy/$job" -o hosts.csv
	grep cpu-clock,total hosts.csv
	[ "$(csv hosts.csv host,status name=cpu-clock scope=total | sort | xargs)" = ',ok one,ok two,ok' ]
}

@test "Slurm: the elements of a job array are not merged" {
	batch "srun --mpi pmi2 $MEASURE ranks \${SLURM_ARRAY_TASK_ID}000" --array 1-2
	pmctl report results/ -o each.csv
	csv each.csv value region=work name=page-faults scope=total | cut -c1-2 >totals
	[ "$(head -n 2 totals | sort | xargs)" = '30 60' ]
	run -125 pmctl report results/*/one/*
}

@test "Slurm: what was saved before MPI_Abort survives" {
	slurm true
	# shellcheck disable=SC2086
	slurm srun --nodes 2 --mpi pmi2 $MEASURE ranks 1000 abort &
	patiently saved 3000
	touch go
	run ! wait $!
	saved 3000
}

@test "Slurm: a time limit leaves the regions, and says how the program ended" {
	slurm true
	job=$(slurm sbatch --parsable --nodes 2 --time 60 --output log \
		--wrap "srun --mpi pmi2 --unbuffered $MEASURE --save-every 0 ranks 1000 hang")
	patiently grep -qs 'rank 0 has worked' log
	# Slurm looks at the limits twice a minute.
	slurm scontrol update "JobId=$job" EndTime=now+2
	patiently is_over "$job"
	grep 'TIME LIMIT' log
	has_faults results/ 3000 partial || has_faults results/ 3000 ok
	pmctl report results/ | grep -iE 'signal|SIGTERM'
}
