# SPDX-License-Identifier: GPL-2.0-only
"""--html in a real browser, and --perfetto. SHMWATCH_SCREENSHOTS names a directory for pictures."""

import shutil

from casebook import *
from daemons import public  # noqa: F401
from test_cluster import cluster, eth0_drops, run_case_c  # noqa: F401

pytestmark = [pytest.mark.slow, pytest.mark.skipif(IN_GUEST, reason="a browser takes too long under emulation")]

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    driver = need(shutil.which("chromedriver"), "chromium-driver")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "window-size=1280,1150"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=webdriver.chrome.service.Service(driver), options=options) as chrome:
        yield chrome


class Page:
    def __init__(self, browser, path, *source):
        self.browser, self.path = browser, path
        output_of(SHMWATCH, "export", "--html", path, *source)
        browser.get_log("performance")
        browser.get(path.as_uri())

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.browser.execute_script("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def seconds_shown(self):
        start, end = re.findall(r"[\d.]+", self.one("#range").text)
        return float(end) - float(start)

    def photograph(self, name):
        if directory := os.environ.get("SHMWATCH_SCREENSHOTS"):
            self.browser.save_screenshot(f"{directory}/{name}.png")

    def assert_quiet(self):
        assert self.browser.get_log("browser") == []
        messages = [json.loads(entry["message"])["message"] for entry in self.browser.get_log("performance")]
        requests = {m["params"]["request"]["url"] for m in messages if m["method"] == "Network.requestWillBeSent"}
        assert {url for url in requests if not url.startswith(("data:", "blob:", "chrome"))} == {self.path.as_uri()}

    def exercise(self, name, code, evidence, word):
        """Clicks the finding, zooms, and filters by a word that only some rows have."""
        self.photograph(name)
        assert "failed after" in self.one("h1").text and "What to do" in self.one(".finding").text
        assert code in self.one(".finding.cause button").text
        whole = self.seconds_shown()
        self.one(".finding button").click()
        assert evidence in self.one("#details").text and self.all("#lanes .ring")
        assert self.seconds_shown() <= whole
        self.one("#zoom-all").click()
        self.one("#zoom-in").click()
        assert self.seconds_shown() == pytest.approx(whole / 2, rel=0.1)
        self.one("#timeline").send_keys("0")
        assert self.seconds_shown() == whole
        height = self.one("#spacer").size["height"]
        self.one("#filter").send_keys(word)
        assert self.one("#spacer").size["height"] < height and any(word in label for label in self.texts("#lanes .label"))
        self.assert_quiet()


def page_of(browser, jobs):
    jobs.run()
    return Page(browser, jobs.directory / "page.html", jobs.directory / "recording")


def test_case_a(browser, jobs):
    job = jobs.variant("sharing", "not-shared", "fails", options=["-n2"])
    page = page_of(browser, jobs)
    assert sum(label.startswith("never mapped by") for label in page.texts("#lanes .label")) == 2
    page.exercise("a", "not-shared", job["master"], "srun")


def test_case_b(browser, jobs, tmp_path):
    (tmp_path / "job0000.out").touch()
    winner, loser = (jobs.add(f"/bin/true; exec {case('files', 'clear-outputs', 'fails', tmp_path)}") for _ in range(2))
    jobs.start()
    for job in jobs.all:
        job.gate.await_arrival()
    winner.gate.open()
    until(lambda: not (tmp_path / "job0000.out").exists(), "it is deleted")
    loser.gate.open()
    jobs.finish()
    page = Page(browser, tmp_path / "page.html", tmp_path / "recording")
    assert "file job0000.out" in page.texts("#lanes .label") and page.all("#lanes rect.file + rect.absent")
    page.exercise("b", "unlink-race", f"job {winner.id}", "true")


def test_case_c(browser, jobs, node):
    node.add_other_host()
    node.set(Path("/proc/sys/net/ipv4/tcp_syn_retries"), 1)
    jobs.variant("network", "wrong-network", "fails")
    page_of(browser, jobs).exercise("c", "connect-timeout", "case_network", "10.78.1.2")


def test_case_d(browser, jobs):
    jobs.variant("sharing", "retained", "fails", options=["--mem=64M"])
    page = page_of(browser, jobs)
    assert len(page.all("#lanes rect.deleted")) >= 10 and page.all("#memory .limit") and page.all("#memory .kill")
    page.exercise("d", "shm-retained", "case_sharing", "0003")


def test_case_e(browser, jobs):
    jobs.add(f"/bin/true; exec {case('memory', 'four-programs', 'fails')}", "--mem=64M")
    page = page_of(browser, jobs)
    assert bool(page.all("#memory .unsampled")) == ("0 samples" in page.texts("#memory text"))
    page.exercise("e", "oom-kill", "oom_kill", "true")


def test_a_job_on_two_nodes(browser, public, cluster, eth0_drops, tmp_path):
    job = run_case_c(public, cluster[0])
    page = Page(browser, tmp_path / "page.html", "-j", job, "--dir", cluster[1]["directory"])
    assert {"node1, step batch", "node2, step 0"} <= set(page.texts("#lanes .heading"))
    page.exercise("two-nodes", "connect-timeout", "bash", "case_network")


def test_names_stay_text_and_the_keyboard_and_the_tables_work(browser, tmp_path):
    os.mkdir("/dev/shm/<")
    names = [f"deleted=/dev/shm/</script>{HOSTILE}", "deleted=/dev/shm/plain"]
    watch = Watch(tmp_path, "run", f"--html={tmp_path}/live.html", "--", workload("keeper"), *names)
    watch.process.stdin.close()
    watch.finish()
    os.rmdir("/dev/shm/<")
    page = Page(browser, tmp_path / "page.html", tmp_path / "recording")
    assert page.path.read_bytes() == (tmp_path / "live.html").read_bytes()
    assert f"/dev/shm/</script>{HOSTILE}" in page.texts("#segments td") and not page.all("img")

    page.one("#timeline").send_keys("\ue015" * 9, "\ue007")  # down to the last row, and Enter
    assert "/dev/shm/plain" in page.one("#details").text and page.texts("#lanes .label")[-1].startswith("held by keeper")

    orders = []
    for _ in range(2):
        page.all("#segments th button")[3].click()
        orders.append(page.texts("#segments td:nth-child(4)"))
    assert orders[0] == orders[1][::-1] != orders[1]
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path / "got")})
    page.one("#segments h2 button").click()
    until((tmp_path / "got/segments.csv").exists, "it is downloaded")
    by_id = lambda rows: sorted(rows, key=lambda row: row["segment"])
    assert by_id(read_csv(tmp_path / "got/segments.csv")) == by_id(watch.table("segments"))

    light = page.one("body").value_of_css_property("background-color")
    page.one("#theme").click()
    assert page.one("body").value_of_css_property("background-color") != light
    page.assert_quiet()


def test_very_many_segments_are_grouped(browser, tmp_path):
    flood = [workload("flood"), "segments", "100000"]
    assert shmwatch("run", "--ring-size=128M", "--record", tmp_path / "recording", "--", *flood).returncode == 0
    page = Page(browser, tmp_path / "page.html", tmp_path / "recording")
    page.photograph("many")
    assert "99,000 segments" in page.one("#grouped").text and "Segments (1,000)" in page.one("#segments h2").text
    assert len(page.all("*")) < 5000 and page.path.stat().st_size < MIB
    page.assert_quiet()


def test_a_perfetto_trace_has_every_object(tmp_path):
    tables = [f"--{table}-csv={tmp_path}/{table}" for table in ("segments", "connections", "processes", "memory")]
    output_of(SHMWATCH, "export", *tables, f"--perfetto={tmp_path}/trace", SOURCE / "tests/fixtures/v1.shmwatch")
    events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
    for table, wanted in {"segments": {"ph": "b", "cat": "segment"}, "connections": {"ph": "b", "cat": "connect"},
                          "processes": {"ph": "X"}, "memory": {"ph": "C"}}.items():  # fmt: skip
        found = [event for event in events if wanted.items() <= event.items() and "args" in event]
        assert len(found) == len(read_csv(tmp_path / table)) > 0
    stacks = {}
    for event in (event for event in events if event["ph"] in "be"):
        stack = stacks.setdefault((event["pid"], event["cat"], event["id2"]["local"]), [])
        if event["ph"] == "b":
            stack.append(event)
        else:
            begun = stack.pop()
            assert begun["name"] == event["name"] and begun["ts"] <= event["ts"]
    assert not any(stacks.values())
    assert "cause: shm-retained" in [event["name"] for event in events if event.get("cat") == "finding"]


def test_a_programs_words_are_shown_as_text(browser, tmp_path):
    watch = Watch(tmp_path, "run", "--", workload("endings"), "pieces", "fails", f"step 1\nerror: {HOSTILE}\n")
    watch.finish(status=1)
    page = Page(browser, tmp_path / "page.html", tmp_path / "recording")
    page.one("summary").click()
    assert [page.one(part).text for part in (".quote", "details pre")] == [f"error: {HOSTILE}", f"step 1\nerror: {HOSTILE}"]
    assert not page.all("img")
