#!/usr/bin/env bash
# Runs the job scripts on a cluster of two hosts, which are network namespaces joined only to
# each other: the hostfile launch under both MPIs, and the Slurm scripts on a real Slurm.
#
#   sudo cluster/rehearse.sh [hostfile] [slurm] [pmix] [walltime] [array] [mismatch] [shell]
#
# It needs Debian's openmpi-bin, libpmix-dev, slurm-wlm, munge and iproute2, and .venv with the
# mpich extra. It leaves the machine's own Slurm and network alone, and removes all that it makes.
set -euo pipefail
cluster=$(cd "$(dirname "$0")" && pwd)
venv=$(dirname "$cluster")/.venv/bin
work=$(mktemp -d)
net=gpmod-$$
small=(--set evolution.population=100 --set task.replicas=1024 --set final.report_replicas=1024)
endless=(--set evolution.generations=1000000)

export PATH=$work/bin:$venv:$PATH SLURM_CONF=$work/slurm.conf UCX_TLS=tcp,self
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

clean_up() {
    local status=$?
    for host in node1 node2; do
        ip netns pids "$net-$host" | xargs -r kill -KILL || true
        ip netns delete "$net-$host" || true
    done 2>/dev/null
    if [ $status = 0 ]; then rm -rf "$work"; else echo "FAILED; the logs are in $work" >&2; fi
}

await() {
    local deadline=$((SECONDS + 110))
    until "$@" &>/dev/null; do
        ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2 && return 1; }
        sleep 0.2
    done
}

make_hosts() {
    mkdir "$work/bin" "$work/openmpi"
    ln -s "$(command -v mpiexec.openmpi)" "$work/openmpi/mpiexec"
    printf '127.0.0.1 localhost\n192.0.2.1 node1\n192.0.2.2 node2\n' >"$work/hosts"
    printf 'hosts: files\npasswd: files\ngroup: files\n' >"$work/nsswitch.conf"
    ip netns add "$net-node1"
    ip netns add "$net-node2"
    ip link add wire netns "$net-node1" type veth peer wire netns "$net-node2"
    for n in 1 2; do
        ip -n "$net-node$n" address add "192.0.2.$n/24" dev wire
        ip -n "$net-node$n" link set wire up
        ip -n "$net-node$n" link set lo up
    done
    # `ip netns exec` gives the command mounts of its own, so nothing else sees these.
    cat >"$work/bin/on" <<END
#!/bin/sh
exec ip netns exec "$net-\$1" unshare --uts sh -ec 'hostname "\$0"
    for file in hosts nsswitch.conf; do mount --bind "$work/\$file" "/etc/\$file"; done
    exec "\$@"' "\$@"
END
    cat >"$work/bin/ssh" <<END
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
host=\$1 && shift
exec "$work/bin/on" "\$host" env -i HOME="$HOME" PATH=/usr/bin:/bin sh -c "cd; \$*"
END
    chmod +x "$work/bin/on" "$work/bin/ssh"
}

start_slurm() {
    [ -e "$SLURM_CONF" ] && return
    chmod 755 "$work"
    mkdir "$work/state" "$work"/tmp-node{1,2}
    mungekey --create --keyfile "$work/munge.key"
    on node1 munged --key-file "$work/munge.key" --socket "$work/munge.socket" \
        --pid-file "$work/munge.pid" --log-file "$work/munge.log" --seed-file "$work/munge.seed"
    echo CgroupPlugin=cgroup/v1 >"$work/cgroup.conf"
    cat >"$SLURM_CONF" <<END
ClusterName=rehearsal
SlurmctldHost=node1
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool-%n
TmpFS=$work/tmp-%n
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd-%n.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
NodeName=node[1-2] CPUs=1
PartitionName=all Nodes=ALL Default=YES State=UP
END
    on node1 slurmctld
    on node1 slurmd -N node1
    on node2 slurmd -N node2
    await idle
}

open_mpi() { PATH=$work/openmpi:$PATH MPI4PY_LIBMPI=libmpi.so.40 "$@"; }
mpich() { "$@"; }
submit() { on node1 sbatch --parsable "$@"; }
idle() { [ "$(on node1 sinfo -h -t idle -o %D)" = 2 ]; }
drained() { [ -z "$(on node1 squeue -h)" ]; }
ended_as() { on node1 scontrol show job "$1" | grep "JobState=$2" >/dev/null; }
records() { wc -l <"$1/history.jsonl"; }
longer_than() { (($(records "$1") > $2)); }
started() { [ "$(grep -c '"from_step"' "$1/provenance.json")" = "$2" ]; }
sent() { ip netns exec "$net-node2" cat /sys/class/net/wire/statistics/tx_bytes; }

same_as_unbroken() {
    gpmod run "$1/config.toml" --out "$1.unbroken" &>>log
    cmp "$1/history.jsonl" "$1.unbroken/history.jsonl"
    cmp "$1/result.json" "$1.unbroken/result.json"
}

# A run on both hosts is warned, queues itself again, goes on, and stays away once cancelled.
requeued() {
    local out=$1 job
    shift
    job=$(submit --ntasks=2 "$cluster/slurm.sh" run paper --out "$out" "${small[@]}" "${endless[@]}")
    await longer_than "$out" 2
    "$@" "$job"
    await started "$out" 2
    grep -q 'stopped by SIGUSR1' "slurm-$job.out"
    await longer_than "$out" "$(records "$out")"
    on node1 scancel "$job"
    await drained
    ended_as "$job" CANCELLED
    gpmod resume "$out" --set evolution.generations=$(($(records "$out") + 3)) &>>log
    same_as_unbroken "$out"
    echo "ok: slurm.sh, $out"
}
warn_now() { on node1 scancel --batch --signal=USR1 "$1"; }
near_the_wall_time() { on node1 scontrol update JobId="$1" TimeLimit=2; }

trial_hostfile() {
    printf 'node1 1\nnode2 2 # the larger one\n' >hosts.txt
    local launch=(on node1 "$cluster/hostfile.sh" hosts.txt) before
    for mpi in open_mpi mpich; do
        $mpi "${launch[@]}" doctor >"$mpi.doctor"
        [ "$(grep -c 'node2.*passed' "$mpi.doctor")" = 2 ]
        before=$(sent)
        $mpi "${launch[@]}" run paper --out "$mpi" "${small[@]}" \
            --set evolution.generations=10 &>>log
        (($(sent) - before > 100000)) # the curves went over the link
        same_as_unbroken "$mpi"
        echo "ok: hostfile.sh, $mpi"
    done
}

trial_slurm() {
    start_slurm
    open_mpi requeued open-mpi-mpiexec warn_now
    GPMOD_LAUNCHER="srun --mpi=pmi2" requeued mpich-srun-pmi2 warn_now
}

trial_pmix() {
    start_slurm
    GPMOD_LAUNCHER="srun --mpi=pmix" open_mpi requeued open-mpi-srun-pmix warn_now
}

trial_mismatch() {
    start_slurm
    local pair job
    for pair in mpich:none mpich:pmix open_mpi:none open_mpi:pmi2; do
        job=$(GPMOD_LAUNCHER="srun --mpi=${pair#*:}" "${pair%:*}" \
            submit --ntasks=2 "$cluster/slurm.sh" run paper --out refused)
        await ended_as "$job" FAILED
        # Open MPI notices this itself, and aborts before gpmod can speak.
        grep -Eq 'every task would be rank 0|direct launched using "srun"' "slurm-$job.out"
        [ ! -e refused ]
        echo "ok: ${pair%:*} under srun --mpi=${pair#*:} is refused"
    done
}

# Two commands typed into an interactive step, of one task or of two, load no MPI.
trial_shell() {
    start_slurm
    local tasks typed
    for tasks in 1 2; do
        typed="gpmod run paper --out shell-$tasks ${small[*]} --set evolution.generations=1 &&
            gpmod resume shell-$tasks --set evolution.generations=2; exit"
        script -qec "on node1 srun --mpi=pmi2 -n $tasks --pty bash --norc" /dev/null \
            <<<"$typed" &>>log
        [ "$(grep -c '"mpi": null' "shell-$tasks/provenance.json")" = 2 ]
        echo "ok: a shell under srun --mpi=pmi2 -n $tasks --pty"
    done
}

trial_walltime() {
    start_slurm
    requeued mpich-mpiexec-wall-time near_the_wall_time
}

trial_array() {
    start_slurm
    local settings=("${small[@]}" --set evolution.generations=200) array table
    array=$(submit --array=1-2 --cpus-per-task=1 "$cluster/slurm-array.sh" paper study "${settings[@]}")
    table=$(submit --dependency="afterany:$array" --ntasks=2 "$cluster/slurm.sh" \
        study paper --seeds 1-2 --out study "${settings[@]}")
    await longer_than study/seed-2 2
    warn_now "${array}_2"
    await ended_as "$table" COMPLETED
    ended_as "${array}_2" COMPLETED
    started study/seed-1 1
    started study/seed-2 2
    grep -q '2 of 2 finished' "slurm-$table.out"
    same_as_unbroken study/seed-2
    echo "ok: slurm-array.sh, and slurm.sh for its table"
}

trap clean_up EXIT
cd "$work"
make_hosts
gpmod run paper --out warm "${small[@]}" --set evolution.generations=2 &>>log
(($#)) || set -- hostfile slurm pmix walltime array mismatch shell
for trial; do "trial_$trial"; done
