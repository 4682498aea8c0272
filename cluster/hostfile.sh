#!/usr/bin/env bash
# gpmod on machines with no scheduler, under Open MPI or MPICH.
#
#   cluster/hostfile.sh hosts.txt doctor
#   cluster/hostfile.sh hosts.txt run paper --out runs/paper --resume
#
# Each line of the file is a host and its number of ranks, as in "node1 8". The hosts need ssh
# without a password, and this environment and this folder at the same paths.
set -euo pipefail
hostfile=${1:?give a hostfile, and then the arguments of gpmod}
shift

hosts='' total=0
while read -r host ranks _ || [ "$host" ]; do
    [[ -z $host || $host == \#* ]] && continue
    [[ $ranks == \#* ]] && ranks=1
    if ! [[ $host =~ ^[[:alnum:]][[:alnum:]._-]*$ && ${ranks:=1} =~ ^[1-9][0-9]*$ ]]; then
        echo "$hostfile: expected a host and its ranks, as in 'node1 8', not '$host $ranks'" >&2
        exit 2
    fi
    hosts+=${hosts:+,}$host:$ranks total=$((total + ranks))
done <"$hostfile"
[ "$hosts" ] || { echo "$hostfile names no host" >&2 && exit 2; }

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

exec mpiexec -host "$hosts" -n "$total" "${rank[@]}" "$@"
