# SPDX-License-Identifier: GPL-2.0-only
"""What is installed works away from the checkout."""

import re
import shutil

from daemons import *

pytestmark = pytest.mark.skipif(IN_GUEST, reason="a guest cannot write to the build directory")


def make(*arguments, cwd=SOURCE):
    env = {key: value for key, value in os.environ.items() if not key.startswith(("MAKE", "MFLAGS"))}
    subprocess.run(["make", "-s", "-j2", *map(str, arguments)], cwd=cwd, env=env, check=True, stdout=subprocess.DEVNULL)


def assert_watches_a_job(program, directory):
    job = submit(directory, "rm -f /mark")
    watch = subprocess.Popen([program, "-j", job, "--csv=-"], cwd="/", text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    Watch.running.append(watch)
    Lines(watch.stderr).wait_for("shmwatch: waiting")
    release(job)
    assert column(list(csv.DictReader(watch.stdout)), "name", event="unlink") == ["/mark"]


@pytest.fixture
def installed(tmp_path):
    make("install", f"BUILD={BUILD}", f"PREFIX={tmp_path}/usr")
    return tmp_path / "usr"


@pytest.mark.slow
def test_the_debian_package(tmp_path, slurm):
    need(shutil.which("dpkg-shlibdeps"), "dpkg-dev")
    make("deb", f"BUILD={BUILD}")
    (package,) = BUILD.glob("*.deb")
    assert {"libbpf1", "libcap2"} <= set(output_of("dpkg-deb", "--field", package, "Depends").split())
    output_of("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_watches_a_job(tmp_path / "root/usr/bin/shmwatch", tmp_path)


@pytest.mark.slow
def test_a_clone(tmp_path, slurm):
    need((SOURCE / ".git").exists(), "a git checkout")
    output_of("git", "clone", "-q", f"file://{SOURCE}", tmp_path / "clone", env={"PATH": os.environ["PATH"], "SUDO_UID": str(SOURCE.stat().st_uid)})
    make("install", f"DESTDIR={tmp_path}/root", cwd=tmp_path / "clone")
    shutil.rmtree(tmp_path / "clone")
    assert_watches_a_job(tmp_path / "root/usr/local/bin/shmwatch", tmp_path)


@pytest.mark.slow
@pytest.mark.xdist_group("static")
def test_the_static_build(tmp_path, slurm):
    make("static", f"BUILD={BUILD}")
    assert "INTERP" not in output_of("readelf", "--program-headers", BUILD / "static/shmwatch")
    assert_watches_a_job(shutil.copy(BUILD / "static/shmwatch", tmp_path), tmp_path)


@pytest.mark.slow
def test_systemd_accepts_the_unit_and_finds_it_hardened(installed):
    analyze = need(shutil.which("systemd-analyze"), "systemd")
    unit = installed / "lib/systemd/system/shmwatch.service"
    assert output_of(analyze, "verify", "--man=no", unit, stderr=subprocess.STDOUT) == ""
    output_of(analyze, "security", "--offline=true", "--threshold=50", unit)


def test_the_epilog_tells_the_verdict_and_never_fails(installed, public):
    daemon = Daemon(public)
    job = run_job(public, "exec ./hog 200")
    until(lambda: job_field(job, "State") not in ("PENDING", "RUNNING"), "it has ended")
    epilog = installed / "share/shmwatch/epilog.sh"
    verdict = output_of(epilog, "--timeout=60s", env={"SLURM_JOB_ID": job, "SHMWATCH_DIR": daemon.directory})
    assert re.fullmatch(rf"Job {job} on node1 failed after .*\. Cause: oom-kill\.", verdict)
    assert output_of(epilog, env={}) == ""
    (installed / "bin/shmwatch").unlink()
    assert output_of(epilog, env={}) == ""


def complete(*words):
    script = f"""source {SOURCE}/packaging/shmwatch.bash
        COMP_WORDS=({SHMWATCH} {shlex.join(words)}); COMP_CWORD={len(words)}; _shmwatch; echo "${{COMPREPLY[@]}}" """
    return set(output_of("bash", "-c", script).split())


def test_the_help_the_man_page_and_the_completion_agree():
    commands = set(re.findall(r'\{"(\w+)", command_', (SOURCE / "user/cli/main.c").read_text()))
    page = (SOURCE / "packaging/shmwatch.1").read_text().replace("\\-", "-")
    sections = dict(re.findall(r"^\.SS (.*)\n((?:(?!\.S[SH] ).*\n)*)", page, re.M))
    assert set(re.findall(r"^  (\w+)  +\w", output_of(SHMWATCH, "--help"), re.M)) == commands == complete("") - {"help"}
    for command in [*commands, "-j"]:
        words = [] if command == "-j" else [command]
        text = output_of(SHMWATCH, *words, "--help")
        options = set(re.findall(r"^ +(?:-., )?(--[\w-]+)", text, re.M))
        assert complete(*words, "--") == options and "Examples:\n" in text
        # A command's section names the sections that it shares with others.
        own = sections[f"shmwatch {command}"]
        documented = own + "".join(sections[name] for name in re.findall(r"^\.I (.*)", own, re.M))
        headings = " ".join(re.findall(r"^\.TP\n(.*)", documented, re.M))
        assert set(re.findall(r"--\w[\w-]*", headings)) == options - {"--help", "--usage", "--version"}, command
    assert complete("jobs", "--by", "") == {"cause", "user", "program", "node"} and complete("jobs", "--cause", "oom") == {"oom-kill", "oom-outside"}
