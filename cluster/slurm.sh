#!/usr/bin/env bash
# A run or a study under Slurm. Before the wall time it saves, and then queues itself again.
#
#   sbatch cluster/slurm.sh run paper --out runs/paper
#   sbatch --ntasks=15 cluster/slurm.sh study paper --seeds 1-15 --out runs/study
#
# gpmod must be on the PATH. GPMOD_LAUNCHER replaces mpiexec, as in "srun --mpi=pmix".
#
#SBATCH --job-name=gpmod
#SBATCH --ntasks=16
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u
read -ra launcher <<<"${GPMOD_LAUNCHER:-mpiexec}"

# Only this shell gets the warning, and it hears it only while the job is in the background.
warned=
trap 'warned=yes; trap "" USR1; kill -USR1 $!' USR1
"${launcher[@]}" -n "$SLURM_NTASKS" gpmod "$@" --resume &
wait $!
status=$?
[ "$warned" ] || exit $status

wait $!
status=$?
if [ $status = 75 ]; then
    trap '' TERM # which the requeue sends
    # Slurm holds the job for two minutes, unless its start is still ahead when this one has ended.
    scontrol requeue "$SLURM_JOB_ID" && scontrol update JobId="$SLURM_JOB_ID" StartTime=now+10
fi
exit $status
