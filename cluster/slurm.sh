#!/usr/bin/env bash
# A run or a study under Slurm. Before the wall time it saves, and then queues itself again.
#
#   sbatch cluster/slurm.sh run paper --out runs/paper
#   sbatch --ntasks=128 cluster/slurm.sh run archive --set evolution.islands=128 --out runs/islands
#   sbatch --ntasks=15 cluster/slurm.sh study paper --seeds 1-15 --out runs/study
#
# gpmod must be on the PATH. GPMOD_LAUNCHER replaces mpiexec, as in "srun --mpi=pmix". Each rank has
# as many threads as sbatch's --cpus-per-task.
#
#SBATCH --job-name=gpmod
#SBATCH --ntasks=16
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -u
read -ra launcher <<<"${GPMOD_LAUNCHER:-mpiexec}"
threads=${SLURM_CPUS_PER_TASK:-1}
export SRUN_CPUS_PER_TASK=$threads # some versions of srun do not take it from sbatch

# A job that is submitted from `srun --pty bash` inherits the variables of that step.
if [ "${SLURM_STEP_NUM_TASKS:-}" ]; then
    unset "${!SLURM_STEP@}" "${!SLURM_CPU_BIND@}" "${!PMI_@}" "${!PALS_@}" PMIX_RANK PMIX_NAMESPACE
fi

# A launcher may start ranks by ssh, whose login has neither this shell's PATH nor its variables.
gpmod=$(command -v gpmod) || { echo "gpmod is not on the PATH" >&2 && exit 2; }
rank=(env)
for name in MPI4PY_LIBMPI GPMOD_CACHE LD_LIBRARY_PATH PYTHONPATH; do
    [ "${!name:-}" ] && rank+=("$name=${!name}")
done
rank+=("$gpmod")

# Open MPI 4 and 5 would bind a rank, with all its threads, to one core.
export OMPI_MCA_hwloc_base_binding_policy=${OMPI_MCA_hwloc_base_binding_policy:-none}
export PRTE_MCA_hwloc_default_binding_policy=${PRTE_MCA_hwloc_default_binding_policy:-none}

# Intel's mpirun is a shell script, which USR1 would kill. The launcher proper is its child.
warn() { pkill -USR1 -P "$1" -x mpiexec.hydra || kill -USR1 "$1"; }

# Only this shell gets the warning, and it hears it only while the job is in the background.
warned=
trap 'warned=yes; trap "" USR1; warn $!' USR1
"${launcher[@]}" -n "$SLURM_NTASKS" "${rank[@]}" "${1:?give the arguments of gpmod}" \
    --threads "$threads" "${@:2}" --resume &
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
