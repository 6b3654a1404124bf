"""What a job calls its files and itself stays text in every output, and never changes whose it is."""

import re
import sys

from lab import *

# As the job writes it, and as every output must.
NAMES = {
    b"new\nline\r": r"new\x0aline\x0d",
    b'"quoted", \'too\'': "\"quoted\", 'too'",
    b"\x1b[31mred\x1b]0;title\x07": r"\x1b[31mred\x1b]0;title\x07",
    b"=cmd()+1": "=cmd()+1",
    b"bad\xff\xc0\xaf\xed\xa0\x80": r"bad\xff\xc0\xaf\xed\xa0\x80",
    "gr\u00fc\u00df\u202e\u009b".encode(): "gr\u00fc\u00df" + r"\xe2\x80\xae\xc2\x9b",
    b"back\\x41slash": r"back\\x41slash",
    b"$(touch pwned);`touch pwned` *": "$(touch pwned);`touch pwned` *",
    b"n" * 255: "n" * 255,
}
MAKE_FILES = """
import ctypes, mmap, os, sys
ctypes.CDLL(None).prctl(15, b"=1+1\\n\\x1b[2J\\xff")  # PR_SET_NAME
os.chdir(sys.argv[1])
kept = []
for name in eval(sys.argv[2]):
    fd = os.open(name, os.O_RDWR | os.O_CREAT)
    os.write(fd, bytes(1 << 20))
    kept.append(mmap.mmap(fd, 0))
os.write(2, b"made\\n")
input()
"""
DESCEND = """
import os, sys
os.chdir(sys.argv[1])
for _ in range(int(sys.argv[3])):
    os.mkdir(sys.argv[2])
    os.chdir(sys.argv[2])
open("leaf", "w").close()
os.unlink("leaf")
"""
CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202e]")


@pytest.fixture
def shared():
    os.mkdir("/dev/shm/names")
    yield "/dev/shm/names"
    output_of("rm", "-rf", "/dev/shm/names")


def test_odd_names_are_the_same_text_in_every_output(tmp_path, shared):
    files = [f"--{name}={tmp_path}/{name}" for name in ("jsonl", "html", "perfetto")]
    watch = Watch(tmp_path, "run", *files, "--", sys.executable, "-Sc", MAKE_FILES, shared, repr(list(NAMES)))
    watch.err.wait_for("made")
    wanted = {f"{shared}/{name}" for name in NAMES.values()}
    assert set(column(watch.holders(), "name")) == wanted
    assert wanted <= set(column(listing()["segments"], "name"))
    texts = {f"ls {option}": shmwatch("ls", option).stdout for option in ("-a", "-P")}
    watch.tell()
    rows = watch.finish()

    assert set(column(rows, "name", event="create")) == set(column(watch.table("segments"), "name")) == wanted
    assert set(column(rows, "comm", event="create")) == {r"\x3d1+1\x0a\x1b[2J\xff"}
    events = [json.loads(line) for line in (tmp_path / "jsonl").read_text().splitlines()]
    assert set(column(events, "name", event="create")) == wanted
    assert wanted <= {event.get("name") for event in json.loads((tmp_path / "perfetto").read_text())["traceEvents"]}
    parsable = shmwatch("export", "-nP", "-o", "event,name", "--events=create", tmp_path / "recording").stdout
    assert set(parsable.splitlines()) == {f"create|{name}" for name in wanted}

    texts |= {"table": watch.out.whole(), "report": watch.err.whole()}
    texts |= {path.name: path.read_bytes().decode() for path in tmp_path.iterdir() if path.name != "recording"}
    assert [name for name, text in texts.items() if CONTROLS.search(text) or "new\nline" in text] == []
    assert max(map(len, texts["table"].splitlines())) <= 100


def test_advice_is_safe_to_paste(tmp_path, shared):
    names = [b"$(touch pwned)", b"a b;touch pwned", b"plain"]
    watch = Watch(tmp_path, "run", "--", sys.executable, "-Sc", MAKE_FILES, shared, repr(names))
    watch.tell()
    watch.finish()
    (finding,) = select(watch.report()["jobs"][0]["findings"], code="shm-leftover")
    assert re.findall("`(.*?)`", finding["advice"]) == [f"rm {shared}/plain", "shmwatch ls --leftover"]


@pytest.mark.parametrize("width, levels, is_cut", [(40, 100, False), (255, 40, True), (1, 300, True)])
def test_a_deep_path_is_whole_or_marked_as_cut(tmp_path, shared, width, levels, is_cut):
    watch = Watch(tmp_path, "run", "--", sys.executable, "-Sc", DESCEND, shared, "d" * width, levels)
    rows = watch.finish()
    path = shared + f"/{'d' * width}" * levels + "/leaf"
    assert len(path) > 4096 or levels > 255
    for event in ("create", "unlink"):
        (name,) = column(rows, "name", event=event)
        assert name.startswith("...") == is_cut and path.endswith(name.removeprefix("..."))
        assert is_cut or name == path
    assert max(map(len, watch.out.whole().splitlines())) <= 100


@pytest.mark.parametrize("layout", ["numbered", "sluid"])
def test_a_job_cannot_pass_for_another_by_its_environment_or_its_title(tmp_path, tree, layout):
    unified = CGROUPS if IS_V2 else CGROUPS / "unified"
    if layout == "numbered":
        step = memory_jobs(tree)[0] / "job_601/step_batch"
    elif unified.exists():
        step = unified / "test.slice/slurmstepd.scope/sEKNKTV3WPV500/step_batch"
    else:
        pytest.skip("this kernel is booted without cgroup v2")
    script = "printf slurmstepd >/proc/$$/comm; echo; read _; : >/dev/shm/mark"
    forgery = ["setpriv", f"--reuid={NOBODY}", "env", "SLURM_JOB_ID=602", "SLURM_JOBID=602"]
    forgery += ["bash", "-c", 'exec -a "slurmstepd: [602.batch]" sh -c "$0"', script]
    forger = tree.start(step / "user/task_0", *forgery, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    forger.stdout.readline()
    if layout == "sluid":
        tree.start_daemon(step / "slurm", "slurmstepd: [601.batch]")
    watch = Watch(tmp_path, "-j", "601,602", env=NO_SLURM)
    forger.communicate("\n", TIMEOUT)
    os.unlink("/dev/shm/mark")
    watch.process.terminate()
    rows = watch.finish()
    assert set(column(rows, "job")) == {"601"} and column(rows, "comm", event="create", pid=forger.pid) == ["slurmstepd"]
