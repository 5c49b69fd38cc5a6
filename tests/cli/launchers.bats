#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Rank and job, as each launcher's environment gives them.

load stat

# named EXPECTED VARIABLE=VALUE...: the job and the rank come out as "JOB_RANK".
named() {
	env "${@:2}" pmctl stat -e page-faults -o '%j_%r.csv' true
	[ "$(csv "$1.csv" rank kind=event scope=total)" = "${1##*_}" ]
}

@test "Open MPI, whatever Slurm step its daemons run in" {
	named 77_3 OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 OMPI_MCA_ess_base_jobid=77
	named 5.ns_2 OMPI_COMM_WORLD_RANK=2 PMIX_NAMESPACE=ns SLURM_JOB_ID=5 SLURM_STEP_ID=0 \
		SLURM_PROCID=1
}

@test "MPICH" {
	named 5.1_6 PMI_RANK=6 PMI_SIZE=8 SLURM_JOB_ID=5 SLURM_STEP_ID=1 SLURM_PROCID=1
	named 9.head_0 PMI_RANK=0 PMI_SIZE=8 PBS_JOBID=9.head
}

@test "Intel MPI, whatever Slurm step its proxies run in" {
	named 5.abc_1 PMI_RANK=1 PMI_SIZE=2 I_MPI_HYDRA_UUID=abc SLURM_JOB_ID=5 SLURM_STEP_ID=0
}

@test "Flux, with PMI or without, and inside a Slurm step" {
	named f1_1 FLUX_TASK_RANK=1 FLUX_JOB_SIZE=2 FLUX_JOB_ID=f1
	named 5.f2_1 FLUX_TASK_RANK=1 FLUX_JOB_ID=f2 PMI_RANK=1 SLURM_JOB_ID=5 SLURM_STEP_ID=0 \
		SLURM_PROCID=0
}

@test "Cray PALS and MVAPICH" {
	named 9.ab_3 PALS_RANKID=3 PALS_APID=ab PBS_JOBID=9
	named 9.cd_3 PALS_RANKID=3 PMI_RANK=3 PALS_APID=cd PBS_JOBID=9
	named 9.4321_1 MV2_COMM_WORLD_RANK=1 MV2_COMM_WORLD_SIZE=2 MPIRUN_ID=4321 PBS_JOBID=9
}

@test "the elements of a job array, and a job's restarts, are jobs of their own" {
	named 7_2_0 PMI_RANK=0 LSB_JOBID=7 LSB_JOBINDEX=2
	named 7_0 PMI_RANK=0 LSB_JOBID=7 LSB_JOBINDEX=0
	named 5-restart1.0_1 SLURM_JOB_ID=5 SLURM_RESTART_COUNT=1 SLURM_STEP_ID=0 SLURM_PROCID=1
}

@test "Slurm" {
	named 5.2_7 SLURM_JOB_ID=5 SLURM_STEP_ID=2 SLURM_PROCID=7 SLURM_NTASKS=8
}

@test "PMIx and Fujitsu's launcher" {
	named a_b_1 PMIX_RANK=1 PMIX_NAMESPACE=a/b
	named 123.456_4 PMIX_RANK=4 PJM_JOBID=123 PMIX_NAMESPACE=456
}

@test "a batch script is no rank" {
	SLURM_JOB_ID=5 SLURM_PROCID=0 SLURM_NTASKS=4 pmctl stat -e page-faults -o %j.csv true
	[ "$(csv 5.csv rank,name kind=event scope=total)" = ,page-faults ]
}

@test "--job wins, and without any each run is a job of its own" {
	PMI_RANK=1 PMI_JOBID=other pmctl stat --job mine -e page-faults -o '%j.%r.%h.%%' true
	[ -s "mine.1.$(uname -n).%" ]
	mkdir runs
	pmctl stat -e page-faults -o runs/%j true
	pmctl stat -e page-faults -o runs/%j true
	[ "$(find runs -type f | wc -l)" = 2 ]
}

# as_rank RANK ARGUMENT...: pmctl stat as one of two ranks.
as_rank() {
	PMI_RANK=$1 PMI_SIZE=2 PMI_JOBID=j pmctl stat -e page-faults "${@:2}"
}

@test "a directory gets a compressed file for each rank, under its job and host" {
	as_rank 0 -o deep/results/ true
	as_rank 1 -o deep/results true
	for rank in 0 1; do
		[ "$(gzip -dc "deep/results/j/$(uname -n)/$rank".*.json.gz | jq -c '[.rank, .rows]')" = \
			"[$rank,null]" ]
	done
	pmctl report deep -o job.csv
	[ "$(csv job.csv rank,status name=page-faults scope=total stat= | xargs)" = ',ok 0,ok 1,ok' ]
	run -125 pmctl report deep -o "$(echo deep/results/j/*/0.*)"
	[[ $output == *"also an input"* ]]
	pmctl stat --job .. -e page-faults -o inner/results/ true
	[ "$(ls inner)" = results ]
}

@test "ranks that are given one name all run, and none loses its result" {
	run -0 as_rank 0 -o out.csv env PMI_RANK=1 pmctl stat -e page-faults -o out.csv touch ran
	[[ $output == *"rank 1 writes out.1.csv; put %r"* ]]
	[ -e ran ]
	[ "$(csv out.csv rank kind=event scope=total)$(csv out.1.csv rank kind=event scope=total)" = 01 ]
}

@test "a rank does not replace the JSON of another that has finished, but a later job does" {
	as_rank 1 -o out.json true
	as_rank 0 -o out.json true
	[ "$(jq .rank out.json out.0.json | xargs)" = '1 0' ]
	as_rank 0 --job later -o out.json true
	[ "$(jq -r .job out.json)" = later ]
}

@test "--brief leaves the totals, and --each and several launches are not compared" {
	pmctl stat --brief -c N -e cpu-clock -o brief.csv true
	[ "$(csv brief.csv scope kind=event)" = total ]
	as_rank 0 -o results/ true
	as_rank 1 -o results/ true
	pmctl report --brief results -o brief.csv
	[ "$(csv brief.csv rank,status name=page-faults stat=)" = ,ok ]
	run -125 pmctl report --each results --baseline results
	[[ $output == *"do not go together"* ]]
	as_rank 0 --job second -o results/ true
	run -125 pmctl report results --baseline results
	[[ $output == *"several launches"* ]]
	run -125 pmctl report results -o out.prom
	[[ $output == *"holds one result"* ]]
}

@test "a second run that fails under PMI is explained, and a first one is not" {
	PMI_FD=99 run -1 as_rank 0 -r 2 -o out.csv mkdir once
	[[ $output == *"start MPI only once"* ]]
	PMI_FD=99 run -1 as_rank 0 -r 2 -o out.csv false
	[[ $output != *MPI* ]]
}
