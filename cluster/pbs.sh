#!/usr/bin/env bash
# A run under PBS, or with SEEDS a study. If time runs out, it saves and submits itself again.
#
#   qsub -v CONFIG=paper,OUT=runs/paper cluster/pbs.sh
#   qsub -v CONFIG=paper,OUT=runs/study,SEEDS=1-15 cluster/pbs.sh
#
# PBS gives no warning, so keep LIMIT some minutes under the wall time. Change the resources
# here and not on qsub's command line, which the next job would not inherit. On Torque, write
# nodes=2:ppn=8 for the select line. With fewer mpiprocs than ncpus, set THREADS to their ratio.
#
#PBS -N gpmod
#PBS -l select=2:ncpus=8:mpiprocs=8
#PBS -l walltime=04:00:00
#PBS -j oe
#PBS -V
set -u
limit=${LIMIT:-03:55:00}
script=$(realpath "$0")
cd "$PBS_O_WORKDIR" || exit
export PATH=${PBS_O_PATH:-$PATH}

job=(run "${CONFIG:?give qsub -v CONFIG=...,OUT=...}")
[ "${SEEDS:-}" ] && job=(study "$CONFIG" --seeds "$SEEDS")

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

mpiexec -machinefile "$PBS_NODEFILE" -n "$(grep -c . "$PBS_NODEFILE")" "${rank[@]}" "${job[@]}" \
    --out "${OUT:?give qsub -v CONFIG=...,OUT=...}" --resume --time-limit "$limit" \
    --threads "${THREADS:-1}"
status=$?
[ $status = 75 ] && exec qsub "$script" # -V hands CONFIG and the other variables on
exit $status
