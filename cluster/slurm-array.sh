#!/usr/bin/env bash
# A study as a Slurm array: a job for each seed, on threads, with no need of MPI.
#
#   sbatch --array=1-15 cluster/slurm-array.sh paper runs/study [--set KEY=VALUE]...
#
# Afterwards this finishes any seed that is left, and makes the table and summary.json:
#
#   gpmod study paper --seeds 1-15 --out runs/study --resume [--set KEY=VALUE]...
#
#SBATCH --job-name=gpmod-array
#SBATCH --array=1-15
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u
config=${1:?give CONFIG and DIR} study=${2:?give CONFIG and DIR} seed=$SLURM_ARRAY_TASK_ID
shift 2

# A job that is submitted from `srun --pty bash` inherits the variables of that step.
if [ "${SLURM_STEP_NUM_TASKS:-}" ]; then
    unset "${!SLURM_STEP@}" "${!SLURM_CPU_BIND@}" "${!PMI_@}" "${!PALS_@}" PMIX_RANK PMIX_NAMESPACE
fi

trap 'trap "" USR1; warned=yes; kill -USR1 $!' USR1
gpmod run "$config" --seed "$seed" --out "$study/seed-$seed" --resume \
    --threads "${SLURM_CPUS_PER_TASK:-1}" "$@" &
wait $! # the warning cuts this one short
wait $!
status=$?

if [ "${warned:-}" ] && [ $status = 75 ]; then
    task=${SLURM_ARRAY_JOB_ID}_$seed # the last task's own job id stands for the whole array
    trap '' TERM
    scontrol requeue "$task" && scontrol update JobId="$task" StartTime=now+10
fi
exit $status
