# SPDX-License-Identifier: GPL-2.0-only
"""What the kernel side keeps of a process's end: its last words, its crash, and who it was."""

import re
import shutil
import sys

from lab import *

ENDINGS = workload("endings")
WORDS = "error: the secret recipe is wrong\n"
FAULT = "write_to_page (endings.c:%d)" % next(
    number for number, line in enumerate((SOURCE / "tests/workloads/endings.c").open(), 1) if "the faulting line" in line
)


def start(directory, *command, options=(), env=None):
    return Watch(directory, "run", *options, "--", *command, env=env, cwd=directory)


def finish(watch):
    watch.process.stdin.close()
    watch.process.wait(TIMEOUT)
    (report,) = watch.report()["jobs"]
    return report


def cause_of(watch):
    (cause,) = select(finish(watch)["findings"], severity="cause")
    return cause


def recorded_bytes(watch):
    return subprocess.run(["zstd", "-dc", watch.directory / "recording"], check=True, capture_output=True).stdout


@pytest.mark.parametrize("how", ["duplicate", "vectors", "pieces"])
def test_last_words_are_kept_however_they_are_written(tmp_path, how):
    cause = cause_of(start(tmp_path, ENDINGS, how, "fails", f"starting\n{WORDS}"))
    assert (cause["code"], cause["quote"], cause["stderr"]) == ("program-error", WORDS, f"starting\n{WORDS}")


@pytest.mark.parametrize("how, options", [("elsewhere", []), ("succeed", []), ("pieces", ["--no-messages"])])
def test_no_other_text_leaves_the_kernel(tmp_path, how, options):
    watch = start(tmp_path, ENDINGS, how, "fails", WORDS, options=options, env={"TOKEN": "secret"})
    assert not select(finish(watch)["findings"], severity="cause")
    assert b"endings" in recorded_bytes(watch) and b"secret" not in recorded_bytes(watch)


def test_a_stopped_process_has_its_words_kept_although_it_exits_with_0(tmp_path):
    watch = start(tmp_path, ENDINGS, "until-stopped", "fails", WORDS)
    watch.out.wait_for("ready")
    watch.process.terminate()
    watch.finish()
    assert WORDS.encode() in recorded_bytes(watch)


def test_a_flood_of_messages_leaves_its_end_and_fills_no_ring(tmp_path):
    report = finish(start(tmp_path, ENDINGS, "flood", "fails", options=["--ring-size=64K"]))
    tail = report["findings"][0]["stderr"]
    assert report["lost_events"] == 0 and 2000 < len(tail) <= 2048
    assert "".join(f"error {line}\n" for line in range(199000, 200001)).endswith(f"\n{tail}")


def test_a_message_stays_text_and_its_files_are_private(tmp_path):
    hostile = b"error: \033]0;title\007 </script><img src=x> \xff \xe2\x80\xae\n"
    command = [ENDINGS, "duplicate", "fails", os.fsdecode(hostile)]
    watch = start(tmp_path, "sh", "-c", 'exec "$@" 2>/dev/null', "sh", *command, options=["--html=page.html"])
    assert cause_of(watch)["quote"] == "error: \\x1b]0;title\\x07 </script><img src=x> \\xff \\xe2\\x80\\xae\n"
    assert "\\x1b]0;title" in watch.err.whole() and "\033" not in watch.err.whole()
    page = (tmp_path / "page.html").read_text()
    assert "img src=x" in page and "<img" not in page
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("page.html", "recording")] == [0o600] * 2
    assert not any("title" in path.read_text() for path in tmp_path.glob("*.csv"))


@pytest.mark.parametrize("how", ["null", "caught", "child"])
def test_a_crash_has_its_function_and_line(tmp_path, how):
    cause = cause_of(start(tmp_path, ENDINGS, how, "fails"))
    assert cause["code"] == "crash" and all(part in cause["message"] for part in ("SIGSEGV", FAULT, "null pointer"))


def test_a_fault_that_was_handled_is_no_crash(tmp_path):
    report = finish(start(tmp_path, ENDINGS, "handled", "fails"))
    assert (report["outcome"], report["findings"]) == ("failed", [])


def test_a_stack_overflow_gives_the_limit(tmp_path):
    assert "`ulimit -s` allows 1 MiB" in cause_of(start(tmp_path, ENDINGS, "stack", "fails"))["message"]


def start_crash(directory, program):
    watch = start(directory, shutil.copy(ENDINGS, program), "caught", "fails")
    watch.out.wait_for("caught")
    return watch


def test_a_program_that_was_built_again_gives_no_wrong_function(tmp_path):
    watch = start_crash(tmp_path, tmp_path / "solver")
    os.replace(shutil.copy(workload("case_files"), tmp_path / "new"), tmp_path / "solver")
    assert "It was in solver, at offset 0x" in cause_of(watch)["message"]


def test_a_hung_filesystem_costs_a_crash_only_its_function(tmp_path):
    (tmp_path / "home").mkdir()
    watch = start_crash(tmp_path, tmp_path / "home/fit")
    with fuse_server(tmp_path / "home") as server:
        stop_answering(server)
        assert "It was in fit, at offset 0x" in cause_of(watch)["message"]
        assert server.stdout.readline() == "a look-up is waiting\n"


def test_only_the_script_and_the_rank_are_taken_from_a_command(tmp_path):
    for name in ("train.py", "tool"):
        (tmp_path / name).touch()
    python = f"{sys.executable} -S"
    commands = {
        f"{python} -u -W ignore ./train.py secret.py": ("train.py", ""),
        f"{sys.executable} tool secret.py": ("tool", ""),
        f"{python} -m this secret.py": ("this", ""),
        f"{python} tool secret.py": ("python3", ""),
        f"{python} -uc 'secret = 0 # .py'": ("python3", ""),
        f"{python} - secret.py": ("python3", ""),
        "/bin/true secret.py": ("true", ""),
        "SLURM_PROCID=1 PMIX_RANK=12 /bin/true": ("true", "12"),
        "RANK=3 OMPI_COMM_WORLD_RANK=1 /bin/true": ("true", "3"),
        "RANK=secret LOCAL_RANK=5 /bin/true": ("true", ""),
    }
    watch = start(tmp_path, "sh", "-c", "; ".join([*commands, ":"]))
    finish(watch)
    assert [(row["program"], row["rank"]) for row in watch.table("processes")] == [*commands.values(), ("sh", "")]
    assert b"secret" not in recorded_bytes(watch)


@pytest.mark.skipif(not IS_V2, reason="the lab has the pids controller only on cgroup v2")
def test_threads_run_into_pids_max(tmp_path, tree):
    scope = memory_jobs(tree)[0]
    (scope / "cgroup.subtree_control").write_text("+pids")
    watch = Watch(tmp_path, "-j", 700, env=NO_SLURM)
    (tree.make(scope / "job_700") / "pids.max").write_text("20")
    # Only a child of slurmstepd is the job's script.
    (tmp_path / "slurmstepd").symlink_to("/bin/sh")
    script = [*tree.entering(scope / "job_700/step_batch/user"), ENDINGS, "threads", "fails"]
    assert subprocess.run([tmp_path / "slurmstepd", "-c", '"$@"; exit', "-", *script], timeout=TIMEOUT).returncode == 1
    watch.out.wait_for("exit")
    watch.process.terminate()
    cause = cause_of(watch)
    assert cause["code"] == "kernel-limit" and re.search(r"pids\.max.* 20 ", cause["message"])


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="calls are decoded on x86-64 only")
@pytest.mark.parametrize("how, caller", [("abort", "give_up"), ("library", "fault_in_library")])
def test_a_crash_in_a_library_names_the_call_that_had_not_returned(tmp_path, how, caller):
    assert f"probably in the function {caller} (endings.c:" in cause_of(start(tmp_path, ENDINGS, how, "fails"))["message"]
