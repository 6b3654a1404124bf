# SPDX-License-Identifier: GPL-2.0-only
"""The static build on nodes with an older glibc, whose users are in a directory."""

from daemons import *
from test_packaging import make

pytestmark = [
    pytest.mark.slow,
    pytest.mark.xdist_group("static"),
    pytest.mark.skipif(IN_GUEST, reason="a guest cannot write to the build directory"),
    pytest.mark.skipif(os.uname().machine != "x86_64", reason="the old glibcs are for x86-64"),
]


def old_glibc(version):
    root = Path(f"/var/cache/shmwatch/glibc-{version}/x86_64-conda-linux-gnu/sysroot")
    need(root.exists(), f"glibc {version}, which tests/lab/old-glibcs.sh fetches with micromamba")
    return root


@pytest.fixture(params=["2.28", "2.34"])
def on_old_node(request, public):
    """A prefix for a command whose root has only that glibc, busybox, and the test's directory."""
    glibc, root = old_glibc(request.param), public / "root"
    make("static", f"BUILD={BUILD}")
    shutil.copy(BUILD / "static/shmwatch", public)
    for directory in ("etc", "usr/bin", "usr/lib/locale", "proc", "sys", "dev", "run", "mnt", str(public)[1:]):
        (root / directory).mkdir(parents=True)
    shutil.copytree(glibc / "lib64", root / "lib64", symlinks=True)
    shutil.copytree(glibc / "usr/lib/locale/C.utf8", root / "usr/lib/locale/C.utf8")
    shutil.copy(glibc / "usr/bin/getent", root / "usr/bin")
    shutil.copy(need(shutil.which("busybox"), "busybox-static"), root / "usr/bin")
    output_of("gcc", "-shared", "-fPIC", "-nostdlib", "-o", root / "lib64/libnss_directory.so.2",
              SOURCE / "tests/workloads/nss/directory.c", root / "lib64/libc.so.6")  # fmt: skip
    (root / "etc/nsswitch.conf").write_text("passwd: files directory\ngroup: files directory\nhosts: files dns directory\n")
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")
    shutil.copy("/etc/hosts", root / "etc")
    output_of(glibc / "sbin/ldconfig", "-r", root, stderr=subprocess.DEVNULL)
    binds = "".join(f"mount --rbind {path} {root}{path}; " for path in ("/proc", "/sys", "/dev"))
    return after_mounting(f"{binds} mount --bind {public} {root}{public}; set -- chroot {root} \"$@\"")


def run(prefix, public, *arguments, env=None):
    result = subprocess.run([*prefix, public / "shmwatch", *map(str, arguments)], text=True, capture_output=True,
                            timeout=TIMEOUT, env={**os.environ, **(env or {})})  # fmt: skip
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_it_records_publishes_and_reports_a_job(on_old_node, public):
    published = public / "published"
    published.mkdir()
    published.chmod(0o1777)
    daemon = Daemon(public, "--publish", published, before=on_old_node, program=public / "shmwatch")
    job = run_job(public, "exec ./endings null fails")
    daemon.await_metric("published_recordings_total", 1)
    (copy,) = published.glob("*/*/*.shmwatch")
    assert (copy.stat().st_uid, copy.stat().st_gid) == (ALICE, 4242)
    (report,) = json.loads(run(on_old_node, public, "report", "--json", "-j", job, "--dir", published))["jobs"]
    assert causes(report) == ["crash"] and "endings.c:" in report["findings"][0]["message"]
    assert run(on_old_node, public, "jobs", "-nP", "-u", "ldap-user", "-o", "user,cause", "--dir", published) == "ldap-user|crash\n"


def test_it_knows_a_user_who_is_only_in_the_directory(on_old_node, public):
    script = "echo user $USER $HOME $(/usr/bin/busybox id -G)"
    printed = run(on_old_node, public, "run", "--", "/usr/bin/busybox", "sh", "-c", script, env={"SUDO_UID": "1", "SUDO_GID": "4242"})
    assert "user ldap-user /home/ldap-user 4242 4343\n" in printed
    with tempfile.NamedTemporaryFile(dir="/dev/shm", prefix="données-") as segment:
        os.chown(segment.name, ALICE, 0)
        (line,) = [line for line in run(on_old_node, public, "ls").splitlines() if segment.name in line]
    assert "ldap-user" in line


def test_a_build_beside_old_libraries_stops_with_one_line(tmp_path):
    """libbpf before 0.6 has no header with its version."""
    glibc = old_glibc("2.28")
    result = subprocess.run(["make", "-s", f"BUILD={tmp_path}", f"CPPFLAGS=--sysroot={glibc}"], cwd=SOURCE, text=True,
                            capture_output=True, env={"PATH": os.environ["PATH"]})  # fmt: skip
    said, made = result.stderr.splitlines()
    assert all(words in said for words in ("glibc 2.32", "libbpf 1.0", "make portable")) and made.startswith("make: ***")
    assert result.returncode and not list(tmp_path.iterdir())
