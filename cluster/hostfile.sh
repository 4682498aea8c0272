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

# A login by ssh has neither this shell's PATH nor its variables.
gpmod=$(command -v gpmod) || { echo "gpmod is not on the PATH" >&2 && exit 2; }
passed=()
for name in MPI4PY_LIBMPI GPMOD_CACHE LD_LIBRARY_PATH; do
    [ "${!name:-}" ] && passed+=("$name=${!name}")
done
exec mpiexec -host "$hosts" -n "$total" env "${passed[@]}" "$gpmod" "$@"
