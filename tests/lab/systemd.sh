#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# A guest's first process. It sets up a node as a site would, with this package of shmwatch and with
# Slurm under /opt, and boots it with systemd. The command then runs as a service.
#
#   GUEST_INIT=1 guest.sh KERNEL v2 systemd.sh RPM COMMAND...
set -euo pipefail
package=$1
shift
units=/etc/systemd/system
if [ $$ -ne 1 ] || [ -z "${SHMWATCH_GUEST:-}" ]; then
	echo "systemd.sh rewrites /etc, so it runs only as a guest's first process." >&2
	exit 1
fi

# Nothing of the machine outside is to start.
rm -rf "${units:?}"/* /etc/fstab /etc/init.d /.dockerenv /etc/default/slurm* /etc/slurm/*
echo node1 >/etc/hostname
printf '127.0.0.1 localhost\n10.0.0.1 node1\n' >/etc/hosts
# Slurm resolves no name on a machine that has only its loopback address.
ip address add 10.0.0.1/32 dev lo
systemd-id128 new >/etc/machine-id
mkdir -p /var/lib/slurm-state /opt/slurm/{bin,etc}
mv /usr/bin/{squeue,scontrol,sbatch,scancel,sinfo,srun} /opt/slurm/bin
cat >/opt/slurm/etc/slurm.conf <<END
ClusterName=lab
SlurmctldHost=node1
SlurmUser=root
StateSaveLocation=/var/lib/slurm-state
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MailProg=/bin/true
Epilog=/usr/share/shmwatch/epilog.sh
NodeName=node1 CPUs=4 RealMemory=2000
PartitionName=main Nodes=node1 Default=YES State=UP
END
echo ConstrainRAMSpace=yes >/opt/slurm/etc/cgroup.conf
echo SLURM_CONF=/opt/slurm/etc/slurm.conf | tee /etc/default/slurmd >/etc/default/slurmctld
sed -i '/^ConditionPathExists=/d' /lib/systemd/system/slurm{d,ctld}.service
mungekey -cf && chown munge: /etc/munge/munge.key

rpm --install --nodeps "$package" 2>/dev/null
cat >>/etc/default/shmwatch <<'END'
OPTIONS="--publish /shared/shmwatch --textfile /var/lib/metrics/shmwatch.prom --interval 200ms"
PATH=$PATH:/opt/slurm/bin
SLURM_CONF=/opt/slurm/etc/slurm.conf
END
mkdir -p /shared /var/lib/metrics

{
	PATH=$PATH:/opt/slurm/bin SLURM_CONF=/opt/slurm/etc/slurm.conf SHMWATCH_SYSTEMD=1 bash -c "export -p"
	printf 'cd %q\n' "$PWD"
	printf '%q ' "$@"
	printf '\necho $? >/control/status\n'
} >/root/command
cat >$units/command.service <<END
[Unit]
After=slurmd.service slurmctld.service
SuccessAction=reboot-immediate
FailureAction=reboot-immediate
[Service]
ExecStart=/bin/bash -c 'bash /root/command 2>&1 | cat >/dev/console'
[Install]
WantedBy=multi-user.target
END
systemctl --quiet enable munge slurmctld slurmd shmwatch command
systemctl --quiet mask getty.target console-getty.service serial-getty@ttyS0.service systemd-tmpfiles-setup.service
exec /lib/systemd/systemd --unit=multi-user.target --show-status=no
