#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
# Makes a Debian package of a tree that `make install` has filled.
#
#   deb.sh TREE VERSION OUTPUT
set -euo pipefail
tree=$1 version=$2 output=$3

# dpkg-shlibdeps insists on a source package's control file, even an empty one.
mkdir -p "$tree/debian" "$tree/DEBIAN"
touch "$tree/debian/control"
depends=$(cd "$tree" && dpkg-shlibdeps -O usr/bin/shmwatch 2>/dev/null | cut -d= -f2-)
rm -r "$tree/debian"
gzip -9nf "$tree/usr/share/man/man1/shmwatch.1"
install -D -m 644 "$(dirname "$0")/../LICENSE" "$tree/usr/share/doc/shmwatch/copyright"

cat >"$tree/DEBIAN/control" <<END
Package: shmwatch
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The shmwatch project
Section: admin
Priority: optional
${depends:+Depends: $depends
}Description: flight recorder for Slurm jobs
 Follows a job's shared memory, unlinks, TCP connects, processes and OOM kills
 with eBPF, and says why the job failed and what to change.
END
echo /etc/default/shmwatch >"$tree/DEBIAN/conffiles"
# The service is not started until the site enables it; one that runs is restarted on an upgrade.
cat >"$tree/DEBIAN/postinst" <<'END'
#!/bin/sh
[ ! -d /run/systemd/system ] || { systemctl daemon-reload && systemctl try-restart shmwatch.service; } || true
END
cat >"$tree/DEBIAN/prerm" <<'END'
#!/bin/sh
[ "$1" != remove ] || [ ! -d /run/systemd/system ] || systemctl disable --now shmwatch.service || true
END
chmod 755 "$tree"/DEBIAN/{postinst,prerm}
dpkg-deb -Zxz --root-owner-group --build "$tree" "$output" >/dev/null
