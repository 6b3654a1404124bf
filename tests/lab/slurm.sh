#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Runs a command as root beside a real Slurm cluster that lasts only as long as it does.
# The cluster has its own PID, mount, network, host-name and IPC namespaces. On cgroup v1 it has a
# cgroup namespace too, beneath the caller's cgroups. On v2, Slurm needs the true root, so its
# cgroups go where a real node has them, in system.slice, and are removed afterwards.
#
#   slurm.sh COMMAND...
#
# Inside, this machine is node1. node2 is a second slurmd with a network and a host name of its own,
# which `nsenter --net=/run/netns/node2 --uts=/run/node2` enters. Both have the networks eth0 and ib0.
# Slurm's own traffic takes ib0, so that a test can break eth0. With SHMWATCH_LAB_CONTAINERS=1 each
# job gets a /dev/shm of its own, from job_container/tmpfs.
set -euo pipefail
cgroups=/sys/fs/cgroup
v1_controllers=(memory freezer cpuset cpuacct)
# Slurm 22.05 overlooks the memory controller if it is listed last.
v2_controllers='+cpu +cpuset +memory +pids'
v2_service=$cgroups/system.slice/shmwatch-lab.service

is_v2() { [ -e $cgroups/cgroup.controllers ]; }
own_cgroup() { awk -F: -v c="$1" '$2 ~ "(^|,)" c "(,|$)" { sub("/$", "", $3); print $3 }' /proc/self/cgroup; }

make_cgroups() {
	local controller own
	if is_v2; then
		mkdir -p $v2_service
		echo "$v2_controllers" >$cgroups/cgroup.subtree_control
		echo "$v2_controllers" >$cgroups/system.slice/cgroup.subtree_control
		groups=("$cgroups")
		return
	fi
	for controller in "${v1_controllers[@]}"; do
		own=$cgroups/$controller$(own_cgroup "$controller")
		mkdir "$own/shmwatch-lab.$$"
		groups+=("$own/shmwatch-lab.$$")
		if [ "$controller" = cpuset ]; then
			cat "$own/cpuset.cpus" >"${groups[-1]}/cpuset.cpus"
			cat "$own/cpuset.mems" >"${groups[-1]}/cpuset.mems"
		fi
	done
	if [ -e $cgroups/unified/cgroup.controllers ]; then
		groups+=("$cgroups/unified$(own_cgroup '')/shmwatch-lab.$$")
		mkdir "${groups[-1]}"
	fi
}

# Every process in the lab dies with its first, but takes a moment to leave its cgroup.
# shellcheck disable=SC2317 # a trap calls it
clean_up() {
	if is_v2; then
		shopt -s nullglob
		groups=("$v2_service" "$cgroups"/system.slice/*slurmstepd.scope)
	fi
	for _ in $(seq 100); do
		[ ${#groups[@]} -gt 0 ] || break
		[ -n "$(find "${groups[@]}" -name cgroup.procs -exec cat {} +)" ] || break
		sleep 0.1
	done
	[ ${#groups[@]} -eq 0 ] || find "${groups[@]}" -depth -type d -exec rmdir {} +
	rm -rf "$SHMWATCH_LAB"
}

mount_cgroups() {
	local controller hybrid=false
	if is_v2; then
		plugin=$'cgroup/v2\nIgnoreSystemd=yes'
		# Slurm 23.02 and later take the first process's cgroup for the root, so that one stays.
		in_service=(sh -c "echo 0 >$v2_service/cgroup.procs && exec \"\$@\"" sh)
		return
	fi
	plugin=cgroup/v1
	[ ! -e $cgroups/unified/cgroup.controllers ] || hybrid=true
	# Mounted together, as cpu,cpuacct often are, controllers can only be mounted together again.
	umount -R $cgroups
	mount -t tmpfs tmpfs $cgroups
	for controller in "${v1_controllers[@]}"; do
		mkdir "$cgroups/$controller"
		mount -t cgroup -o "$(awk -F: -v c="$controller" '$2 ~ "(^|,)" c "(,|$)" { print $2 }' /proc/self/cgroup)" \
			cgroup "$cgroups/$controller"
	done
	if $hybrid; then
		mkdir $cgroups/unified
		mount -t cgroup2 cgroup2 $cgroups/unified
	fi
}

# 10.77.0.9 and fd77::9 are hosts that never answer: their frames go to an address nobody has.
make_network() {
	hostname node1
	ip netns add node2
	touch /run/node2
	unshare --uts=/run/node2 hostname node2
	ip -batch - <<-END
		link set lo up
		link add eth0 type veth peer name eth0 netns node2
		link add ib0 type veth peer name ib0 netns node2
		address add 10.77.0.1/24 dev eth0
		address add fd77::1/64 dev eth0 nodad
		address add 10.79.0.1/24 dev ib0
		link set eth0 up
		link set ib0 up
		neighbour add 10.77.0.9 lladdr 02:00:00:00:00:09 dev eth0
		neighbour add fd77::9 lladdr 02:00:00:00:00:09 dev eth0
	END
	ip -netns node2 -batch - <<-END
		link set lo up
		address add 10.77.0.2/24 dev eth0
		address add 10.79.0.2/24 dev ib0
		link set eth0 up
		link set ib0 up
	END
	# Slurm's commands look up the host's name, which one test changes to "login".
	printf '127.0.0.1 localhost login\n10.77.0.1 node1\n10.77.0.2 node2\n10.79.0.1 node1i\n10.79.0.2 node2i\n' >"$SHMWATCH_LAB/hosts"
	mount --bind "$SHMWATCH_LAB/hosts" /etc/hosts
}

start_slurm() {
	local lab=$SHMWATCH_LAB node
	mkdir -p /run/munge "$lab/state" "$lab"/spool/node{1,2}
	mungekey -c -k "$lab/munge.key"
	munged -f --key-file="$lab/munge.key" --log-file="$lab/munged.log" --seed-file="$lab/munge.seed" 2>/dev/null
	# The hang cases must all start at once, as one of them drains its node.
	cat >"$lab/slurm.conf" <<-END
		ClusterName=lab
		SlurmctldHost=node1(node1i)
		SlurmUser=root
		StateSaveLocation=$lab/state
		SlurmdSpoolDir=$lab/spool/%n
		SlurmctldPidFile=$lab/slurmctld.pid
		SlurmdPidFile=$lab/%n.pid
		SlurmctldLogFile=$lab/slurmctld.log
		SlurmdLogFile=$lab/%n.log
		ProctrackType=proctrack/cgroup
		TaskPlugin=task/cgroup
		JobAcctGatherType=jobacct_gather/cgroup
		SelectType=select/cons_tres
		SelectTypeParameters=CR_CPU_Memory
		SlurmdParameters=config_overrides
		SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
		DefMemPerCPU=600
		MpiDefault=none
		MailProg=/bin/true
		NodeName=node1 NodeAddr=node1i CPUs=64 RealMemory=16000
		NodeName=node2 NodeAddr=node2i CPUs=64 RealMemory=16000
		PartitionName=main Nodes=node1 Default=YES State=UP
		PartitionName=both Nodes=node[1-2] State=UP
		PartitionName=spare Nodes=node2 State=UP
	END
	if [ -n "${SHMWATCH_LAB_CONTAINERS:-}" ]; then
		printf 'JobContainerType=job_container/tmpfs\nPrologFlags=Contain\n' >>"$lab/slurm.conf"
		for node in node1 node2; do
			echo "NodeName=$node AutoBasePath=true BasePath=/run/$node-containers"
		done >"$lab/job_container.conf"
	fi
	printf 'CgroupPlugin=%s\nConstrainRAMSpace=yes\nConstrainSwapSpace=yes\n' "$plugin" >"$lab/cgroup.conf"
	export SLURM_CONF=$lab/slurm.conf
	"${in_service[@]}" "$(dirname "$0")/restart-slurm.sh"
}

if [ -z "${SHMWATCH_LAB:-}" ] || [ $$ -ne 1 ]; then
	"$(dirname "$0")/refuse-real-node.sh"
	groups=()
	# Not in /tmp, which job_container/tmpfs hides from jobs.
	SHMWATCH_LAB=$(mktemp -d -p /var/tmp)
	export SHMWATCH_LAB
	trap clean_up EXIT
	chmod 755 "$SHMWATCH_LAB"
	make_cgroups
	# Only the lab's first process enters the cgroups, which then become its roots.
	# shellcheck disable=SC2016 # the inner shell expands them
	SHMWATCH_LAB_GROUPS=${groups[*]} unshare --pid --fork --kill-child --mount-proc --net --uts --ipc \
		sh -c 'for g in $SHMWATCH_LAB_GROUPS; do echo 0 >$g/cgroup.procs; done; exec unshare --cgroup "$@"' \
		sh "$0" "$@"
	exit
fi

in_service=()
mount_cgroups
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs tmpfs /run
make_network
start_slurm
# Not exec: as the first process, this shell has orphans to reap.
"${in_service[@]}" "$@"
exit
