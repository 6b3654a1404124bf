# SPDX-License-Identifier: GPL-2.0-only
"""What --html shows of each kind of failure, in Chromium."""

from browsers import *
from casebook import *
from daemons import public  # noqa: F401
from test_cluster import cluster, eth0_drops, run_case_c  # noqa: F401

pytestmark = in_a_browser

HOSTILE = "<img src=x onerror=alert(1)>"


def page_in(browser, directory):
    return Page(browser, export_page(directory / "page.html", directory / "recording"))


def page_of(browser, jobs):
    jobs.run()
    return page_in(browser, jobs.directory)


def assert_shows(page, code, evidence):
    page.photograph(code)
    assert page.text("#outcome") == "Failed" and "What to do" in page.text(".finding")
    assert code in page.texts(".finding.cause h2")[0] and evidence in page.text(".finding .evidence")
    assert page.is_in_view(".row.chosen.evidence", within="#scroller")
    page.one(".finding h2 button").click()
    assert page.is_in_view(".row.chosen .mark", within="#scroller")
    page.assert_quiet()


def test_case_a_shows_only_the_workers_that_never_mapped(chromium, jobs):
    job = jobs.variant("sharing", "not-shared", "fails", options=["-n2"])
    page = page_of(chromium, jobs)
    workers = job.saw("pid", event="listen", comm="case_sharing")
    absent = [re.search(r"pid (\d+)", label)[1] for label in page.labels() if label.startswith("never mapped by")]
    assert len(absent) == 2 and sorted(absent) == sorted(workers)
    assert_shows(page, "not-shared", job["master"])


def test_case_b_shows_the_other_job_and_the_file(chromium, jobs, tmp_path):
    (tmp_path / "job0000.out").touch()
    winner, loser = (jobs.add(f"/bin/true; exec {case('files', 'clear-outputs', 'fails', tmp_path)}") for _ in range(2))
    jobs.start()
    for job in jobs.all:
        job.gate.await_arrival()
    winner.gate.open()
    until(lambda: not (tmp_path / "job0000.out").exists(), "it is deleted")
    loser.gate.open()
    jobs.finish()
    page = page_in(chromium, tmp_path)
    assert "file job0000.out" in page.labels() and page.count("#lanes .file + .absent")
    assert_shows(page, "unlink-race", f"job {winner.id}")


def test_case_c_says_that_no_listener_was_seen(chromium, jobs, node):
    node.add_other_host()
    node.set(Path("/proc/sys/net/ipv4/tcp_syn_retries"), 1)
    jobs.variant("network", "wrong-network", "fails")
    page = page_of(chromium, jobs)
    assert re.fullmatch(r"→ 10\.78\.1\.2:\d+", *page.labels(".chosen")) and page.labels(".chosen + .row") == ["no listener was seen"]
    assert_shows(page, "connect-timeout", "10.78.1.2")
    page.filter("eth1")
    assert set(page.column("connections", "interface")) == {"eth1"}


def test_case_d_has_stripes_and_one_answer_to_a_filter(chromium, jobs):
    job = jobs.variant("sharing", "retained", "fails", options=["--mem=64M"])
    page = page_of(chromium, jobs)
    assert page.count("#lanes .bar.deleted") >= 3 and page.count("#memory polygon.deleted") and page.count("#memory .limit.cause")
    assert_shows(page, "shm-retained", "case_sharing")
    page.resize(1366, 1600)
    holder = job.saw("pid", event="mmap")[-1]
    for words, wanted in {"case_sharing": job.saw("segment", event="create"), holder: job.saw("segment", event="mmap", pid=holder)}.items():
        page.filter(words)
        assert page.count("#lanes .path") == len(page.column("segments", "segment")) >= 10
        assert set(page.column("segments", "segment")) == set(wanted)


def test_case_e_is_drawn_without_samples(chromium, jobs):
    jobs.add(f"/bin/true; exec {case('memory', 'four-programs', 'fails')}", "--mem=64M")
    page = page_of(chromium, jobs)
    assert page.count("#memory polygon.cause") and bool(page.count("#memory.guess")) == ("guess" in page.text("#memory-label"))
    assert_shows(page, "oom-kill", "out of memory")


def test_both_ends_of_a_connect_between_nodes_are_named(chromium, public, cluster, eth0_drops, tmp_path):
    job = run_case_c(public, cluster[0])
    page = Page(chromium, export_page(tmp_path / "page.html", "-j", job, "--dir", cluster[1]["directory"]))
    port = page.labels(".chosen")[0].rpartition(":")[2]
    assert re.search(rf"listener \S+:{port}\s+case_network \(.*\) on node2 listened", page.text(".chosen + .row"))
    assert_shows(page, "connect-timeout", "on node2")


def test_names_stay_text_and_a_live_page_is_the_same(chromium, tmp_path):
    os.mkdir("/dev/shm/<")
    watch = Watch(tmp_path, "run", f"--html={tmp_path}/live.html", "--", workload("keeper"), f"deleted=/dev/shm/</script>{HOSTILE}")
    watch.process.stdin.close()
    watch.finish()
    os.rmdir("/dev/shm/<")
    page = page_in(chromium, tmp_path)
    assert page.path.read_bytes() == (tmp_path / "live.html").read_bytes()
    page.filter("onerror")
    assert page.column("segments", "name") == [f"/dev/shm/</script>{HOSTILE}"] == page.texts("#lanes .path") and not page.count("img")
    assert page.download("segments", "job-0-segments.csv") == watch.table("segments")
    page.assert_quiet()


def test_a_programs_words_are_shown_as_text(chromium, tmp_path):
    watch = Watch(tmp_path, "run", "--", workload("endings"), "pieces", "fails", f"step 1\nerror: {HOSTILE}\n")
    watch.finish(status=1)
    page = page_in(chromium, tmp_path)
    page.one(".stderr summary").click()
    assert [page.one(part).text for part in (".quote", ".stderr pre")] == [f"error: {HOSTILE}", f"step 1\nerror: {HOSTILE}"]
    assert not page.count("img")


def test_the_kernels_late_figures_are_not_drawn_after_a_kill(chromium, tmp_path):
    """retained.jl on Linux 7.3, whose samples show 1.4 GiB for a second after all was freed. It is the README's picture."""
    recording = SOURCE / "tests/live/late-figures.shmwatch"
    output_of(SHMWATCH, "export", "--memory-csv", tmp_path / "memory", recording)
    assert int(read_csv(tmp_path / "memory")[-1]["shmem"]) == 1 << 30
    page = Page(chromium, export_page(tmp_path / "page.html", recording))
    page.one(".finding h2 button").click()
    chromium.execute_script("document.activeElement.blur()")
    page.photograph("julia-leak")
    (kill, y), freed = page.middle("#memory .kill"), page.box(".bar.deleted")["right"]
    assert re.search(r"\d{3} MiB deleted but held", page.tip_at(kill - 20, y))
    assert "0 B private, 0 B shared, 0 B deleted" in page.tip_at(round(freed) + 6, y)


def test_a_healthy_mpi_job_has_no_alarm_and_a_pid_is_no_address(chromium, tmp_path):
    page = Page(chromium, export_page(tmp_path / "page.html", *recorded("mpi-two-nodes-clean")), (1366, 1600))
    assert (page.text("#outcome.well"), page.text(".finding")) == ("Completed", "Nothing went wrong.")
    assert "harmless error" in page.text("#lanes") and not page.count(".cause, .warning, .cross")
    assert "the limit is 500 MiB" in page.text("#memory")
    page = Page(chromium, export_page(tmp_path / "page.html", *recorded("noisy-script"), *recorded("mpich-window")))
    page.choose("#job", "noisy-script")
    page.filter("127")
    assert page.column("processes", "pid") == ["127"]


def test_a_job_of_100_nodes_opens_on_the_first_to_fail(chromium, tmp_path):
    (tmp_path / "nodes").mkdir()
    output_of(BUILD / "bench/nodes", "100", tmp_path / "nodes")
    page = Page(chromium, export_page(tmp_path / "page.html", *(tmp_path / "nodes").iterdir()))
    assert page.path.stat().st_size < 5_000_000
    assert page.labels(".heading") == ["98 like nodes: node[0000-0048,0051-0099]", "node0050"] and "node0050" in page.text("#memory-label")
    assert_shows(page, "connect-timeout", "on node0049")
    assert re.fullmatch(r"Connections \([\d,]+ of 161,600\).*", page.text("#connections h2"), re.DOTALL)
    page.filter("node0050 pid 7")
    assert (page.column("processes", "node"), page.column("processes", "pid")) == (["node0050"], ["7"])
    assert set(page.column("connections", "node")) == {"node0050"} and "are not in this page" in page.text("#notice")


def test_a_job_of_days_has_one_unit(chromium, tmp_path):
    """The page's data is edited, so that the job ends three days later."""
    path = export_page(tmp_path / "page.html", *recorded("queue-deadlock"))
    path.write_text(re.sub(r'(?<="end":)\d+', lambda end: str(int(end[0]) + 3 * 86400 * 10**6), path.read_text()))
    page = Page(chromium, path)
    for _ in range(3):
        times = [*page.texts(".tick"), *page.text("#range").split(" to "), *page.column("processes", "life"), *page.column("processes", "CPU time")]
        assert page.count(".tick") and all(re.fullmatch(r"[0-3]-\d\d:\d\d:\d\d(\.\d+)?", time) for time in times), times
        page.one("#timeline").send_keys("+" * 8)
    page.choose("#clock", "Time of day")
    assert all(re.fullmatch(r"\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?", time) for time in page.texts(".tick"))


def test_every_recorded_job_opens_with_its_cause_in_view(chromium, tmp_path):
    everything = [*RECORDINGS.iterdir(), *(SOURCE / "tests/cases/casebook").glob("*.shmwatch"), SOURCE / "tests/fixtures/v1.shmwatch"]
    page = Page(chromium, export_page(tmp_path / "page.html", *everything))
    faults = page.run("""
        const [menu, faults] = [document.getElementById("job"), []];
        const box = selector => document.querySelector(selector)?.getBoundingClientRect();
        for (const option of menu.options) {
            menu.value = option.value;
            menu.dispatchEvent(new Event("change"));
            const [row, lanes, cause] = [".row.chosen", "#scroller", ".finding.cause"].map(box);
            const shown = document.getElementById("first-screen").outerHTML.replace(/<select.*?<.select>/gs, "");
            if (/NaN|undefined|Infinity|\\bnull\\b(?!-)/.test(shown.replace(/<div id="answer">.*<div id="picture">/s, ""))) faults.push(`${option.text}: no value`);
            if (row && (row.top < lanes.top - 1 || row.bottom > Math.min(lanes.bottom, innerHeight) + 1)) faults.push(`${option.text}: out of view`);
            if (!cause && document.querySelector("#lanes .cause")) faults.push(`${option.text}: red, with no cause`);
        }
        return [menu.length, faults];""")
    assert faults[0] > 150 and faults[1] == []
    page.assert_quiet()
