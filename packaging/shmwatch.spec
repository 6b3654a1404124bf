# SPDX-License-Identifier: GPL-2.0-only
# make rpm builds it from the checkout. make portable gives it a tree with the static build, in
# "staged", for systems that cannot build it.
Name:           shmwatch
Version:        %{shmwatch_version}
Release:        1%{?dist}
Summary:        Flight recorder for Slurm jobs
License:        GPL-2.0-only
%if %{defined staged}
Requires:       /usr/bin/getent
# Every rpm reads this.
%define _binary_payload w9.gzdio
%define debug_package %{nil}
%define _build_id_links none
%define __brp_compress %{nil}
%else
Source0:        shmwatch-%{version}.tar.gz
BuildRequires:  make gcc clang >= 14 bpftool >= 7.0 libbpf-devel >= 2:1.0 glibc-devel >= 2.32
BuildRequires:  json-c-devel >= 0.14 elfutils-devel zlib-devel libzstd-devel libcap-devel uthash-devel
%endif

%description
Follows a job's shared memory, unlinks, TCP connects, processes and OOM kills
with eBPF, and says why the job failed and what to change.

%if %{defined staged}
%install
cp -a "%{staged}/." %{buildroot}
cp "%{checkout}/LICENSE" .
%else
%prep
%setup -q

%build
make %{?_smp_mflags}

%install
make install DESTDIR=%{buildroot} PREFIX=%{_prefix}
install -D -m 644 packaging/shmwatch.default %{buildroot}/etc/default/shmwatch
%endif

# The service is not started until the site enables it. $1 is the number of versions that are left.
%preun
if [ "$1" -eq 0 ]; then
	systemctl disable --now shmwatch.service
fi >/dev/null 2>&1 || :

%postun
if systemctl daemon-reload && [ "$1" -ge 1 ]; then
	systemctl try-restart shmwatch.service
fi >/dev/null 2>&1 || :

%files
%license LICENSE
%config(noreplace) /etc/default/shmwatch
%{_bindir}/shmwatch
%{_prefix}/lib/systemd/system/shmwatch.service
%{_datadir}/shmwatch
%{_datadir}/bash-completion/completions/shmwatch
%{_mandir}/man1/shmwatch.1*
