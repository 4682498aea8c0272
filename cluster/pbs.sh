#!/usr/bin/env bash
# A run under PBS, or with SEEDS a study. If time runs out, it saves and submits itself again.
#
#   qsub -v CONFIG=paper,OUT=runs/paper cluster/pbs.sh
#   qsub -v CONFIG=paper,OUT=runs/study,SEEDS=1-15 cluster/pbs.sh
#
# PBS gives no warning, so keep LIMIT some minutes under the wall time. Change the resources
# here and not on qsub's command line, which the next job would not inherit. On Torque, write
# nodes=2:ppn=8 for the select line.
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

mpiexec -machinefile "$PBS_NODEFILE" -n "$(grep -c . "$PBS_NODEFILE")" \
    gpmod "${job[@]}" --out "${OUT:?give qsub -v CONFIG=...,OUT=...}" --resume --time-limit "$limit"
status=$?
[ $status = 75 ] && exec qsub "$script" # -V hands CONFIG, OUT and SEEDS on
exit $status
