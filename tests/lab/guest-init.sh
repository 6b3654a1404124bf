#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
# The guest's first process. The kernel's command line sets $cgroup and $is_init.
/bin/busybox --install -s /bin
for module in /modules/*.ko; do insmod "$module" 2>/dev/null; done

ip link set lo up

mkdir /host /changes /new
mount -t virtiofs -o ro host /host
mount -t tmpfs tmpfs /changes
mkdir /changes/upper /changes/work
mount -t overlay -o lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work overlay /new

cd /new || exit
mount -t proc proc proc
mount -t sysfs sys sys
mount -t devtmpfs dev dev
mkdir -p dev/shm dev/pts control mnt
mount -t devpts devpts dev/pts
mount -t tmpfs tmpfs dev/shm
mount -t tmpfs tmpfs run
mount -t virtiofs control control
mount -t securityfs securityfs sys/kernel/security
mkdir -p ".$(cat control/directory)"
mount -t virtiofs -o ro work ".$(cat control/directory)"
# The overlay lies on a tmpfs, and the tests need somewhere that is no shared memory.
mount -t ext4 dev/vda var/tmp
chmod 1777 var/tmp
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr

if [ "${cgroup:-}" = v2 ]; then
	mount -t cgroup2 cgroup2 sys/fs/cgroup
else
	mount -t tmpfs tmpfs sys/fs/cgroup
	for controller in memory freezer cpuset cpuacct; do
		mkdir sys/fs/cgroup/$controller
		mount -t cgroup -o $controller cgroup sys/fs/cgroup/$controller
	done
	# As systemd does. From Linux 5.11 it is always so.
	echo 1 >sys/fs/cgroup/memory/memory.use_hierarchy
fi

[ -z "${is_init:-}" ] || exec switch_root /new /bin/bash /control/command
# shellcheck disable=SC2016 # the new root's shell expands it
exec switch_root /new /bin/bash -c '
	bash /control/command </dev/null 2>&1 | cat
	echo "${PIPESTATUS[0]}" >/control/status
	# The taints of a machine check, a bad page, an oops and a warning.
	if (($(cat /proc/sys/kernel/tainted) & (16 | 32 | 128 | 512))); then
		/bin/busybox dmesg | grep -A 40 -E "WARNING|BUG|Oops"
		echo "The kernel has warned, which fails the run."
		echo 124 >/control/status
	fi
	sync
	/bin/busybox reboot -f'
