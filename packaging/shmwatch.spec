# SPDX-License-Identifier: GPL-2.0-only
# make rpm builds it from the checkout.
Name:           shmwatch
Version:        %{shmwatch_version}
Release:        1%{?dist}
Summary:        Flight recorder for Slurm jobs
License:        GPL-2.0-only
Source0:        shmwatch-%{version}.tar.gz
BuildRequires:  make gcc clang bpftool libbpf-devel elfutils-devel zlib-devel
BuildRequires:  json-c-devel libzstd-devel libcap-devel uthash-devel

%description
Follows a job's shared memory, unlinks, TCP connects, processes and OOM kills
with eBPF, and says why the job failed and what to change.

%prep
%setup -q

%build
make %{?_smp_mflags}

%install
make install DESTDIR=%{buildroot} PREFIX=%{_prefix}

%postun
if [ "$1" -ge 1 ]; then
	systemctl daemon-reload && systemctl try-restart shmwatch.service
fi >/dev/null 2>&1 || :

%files
%license LICENSE
%{_bindir}/shmwatch
%{_prefix}/lib/systemd/system/shmwatch.service
%{_datadir}/shmwatch
%{_datadir}/bash-completion/completions/shmwatch
%{_mandir}/man1/shmwatch.1*
