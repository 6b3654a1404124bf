# SPDX-License-Identifier: GPL-2.0-only
"""Real jobs' pages under the pointer and the keys, in Chromium and in Firefox."""

import base64
from types import SimpleNamespace

from browsers import *
from casebook import MIB, WORKLOADS

# The group keeps the jobs from being run in each lab.
pytestmark = [*in_a_browser, pytest.mark.xdist_group("pages")]

# A page, its finding, and the row that is blamed.
FAILURES = {
    "noisy": ("oom-kill", "growing_workers.py"),
    "two_nodes": ("oom-kill on node2", "reduce.py (rank 3"),
    "hang": ("hang", "python3"),
    "several": ("oom-kill", "growing_workers.py"),
    "busy": ("program-error", "unlink"),
}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    work = tmp_path_factory.mktemp("pages")
    scripts = {
        "healthy": "true",
        "noisy": f"{WORKLOADS}/noisy.sh /usr/bin/python3 {WORKLOADS}/growing_workers.py",
    }
    jobs = {name: submit(work, script, f"--job-name={name}", "--mem=200M") for name, script in scripts.items()}
    (work / "noisy").mkdir()
    several, noisy = Watch(work, "-j", ",".join(jobs.values())), Watch(work / "noisy", "-j", jobs["noisy"])
    for job in jobs.values():
        release(job)
    several.finish(), noisy.finish()
    end_jobs()
    busy = f"{workload('flood')} segments 20000; for i in $(seq 500); do /bin/true; done; unlink {work}/results.lock; exit"
    assert shmwatch("run", "--ring-size=64M", "--record", work / "busy", "--", "bash", "-c", busy).returncode == 1
    sources = {
        "noisy": [work / "noisy/recording"],
        "several": [work / "recording"],
        "busy": [work / "busy"],
        "two_nodes": recorded("oom-on-the-smaller-node"),
        "hang": recorded("queue-deadlock"),
    }
    paths = {name: export_page(work / f"{name}.html", *source) for name, source in sources.items()}
    kill = select(noisy.table("events"), event="oom_kill")[0]
    return SimpleNamespace(**paths, watch=noisy, kill=kill, job=jobs["noisy"])


@pytest.mark.parametrize("name", FAILURES)
def test_it_opens_with_the_failure_in_view(browser, pages, name):
    finding, blamed = FAILURES[name]
    for size in (PHONE, LAPTOP):
        page = Page(browser, getattr(pages, name), size)
        assert page.is_in_view("#outcome.cause") and page.is_in_view(".finding.cause h2", finding) and page.is_in_view(".finding.cause p")
        assert page.run("return document.documentElement.scrollWidth <= innerWidth") and page.box("#axis")["width"] > 190
        assert page.is_in_view("#memory .moment.cause")
        for theme in ("Dark", "Light") if os.environ.get("SHMWATCH_SCREENSHOTS") else ():
            page.choose("#theme", theme)
            page.photograph(f"{name}-{browser.name}-{size[0]}-{theme}")
    assert page.is_in_view(".row.chosen .label.cause", blamed, within="#scroller") and page.is_in_view(".row.chosen .plot .cause")
    page.assert_quiet()


def test_a_noisy_script_shows_the_victim_its_siblings_and_their_growth(browser, pages):
    page = Page(browser, pages.noisy)
    assert re.fullmatch(r"Name noisy\s+User root\s+Started \d{4}-\d\d-\d\d [\d:]+ UTC\S*\s+Slurm's state [A-Z_]+", page.text("#facts"))
    assert "MiB loaded" in page.text(".quote") and f"pid {pages.kill['pid']}" in page.text(".finding .evidence")
    page.one(".finding h2 button").click()
    assert any(re.fullmatch(r"1[78]\d short commands", label) for label in page.labels()) and len(page.labels()) <= 12 and page.count("#lanes .cross") == 1
    assert len([note for note in page.texts(".note") if re.fullmatch(r"\d\d+ MiB before the kill", note)]) >= 2
    assert page.count("#memory-label .share") >= 3 and page.count("#cpu polygon") and page.count("#memory .sample")
    assert page.period()[0] == 0 and {"blamed", "sample", "minor or folded"} <= set(page.texts("#key > span"))

    page.point_at(*page.middle(".row", "short commands")).click().perform()
    assert any(label.startswith("readlink") for label in page.labels()) and page.count("#lanes .cross") == 0


def test_memory_falls_at_the_kill_and_on_its_own_node(browser, pages):
    page = Page(browser, pages.two_nodes)
    kill, y = page.middle("#memory .kill")
    sizes = [re.search(r"([\d.]+) MiB private", page.tip_at(x, y))[1] for x in (kill - 6, kill + 6)]
    assert float(sizes[0]) > 170 and float(sizes[1]) < 10 and "node2 at" in page.text("#tip")
    assert page.box("#memory polygon.cause")["top"] < page.box("#memory .limit")["top"] + 10
    assert re.search(r"out of memory.*\n.*\nreduce.py \(rank 3, pid 168\) on node2", page.tip_at(*page.middle("#lanes .cross")))
    page.choose("#node", "node1")
    page.await_address("node=node1")
    browser.refresh()
    assert "node1" in page.text("#memory-label") and page.text("#node :checked") == "node1" and not page.count("#chart .cause")


def test_a_hang_shows_where_each_process_waits(browser, pages):
    page = Page(browser, pages.hang)
    assert page.text("#outcome") == "Stopped" and "waits to write to a full pipe" in page.tip_at(*page.middle(".chosen .wait.cause"))
    assert "waits for a child" in page.text(".finding .evidence") and "waiting" in page.texts("#key > span")


def test_the_pointer_works_as_in_a_map(browser, pages):
    page = Page(browser, pages.noisy)
    whole, labels = page.seconds_shown(), page.labels()
    x, y = page.middle(".row .plot")[0], page.middle(".row", "short commands")[1]
    page.point_at(x, y).double_click().perform()
    assert page.seconds_shown() == pytest.approx(whole / 2, rel=0.1) and page.labels() == labels

    before = page.period()
    page.point_at(x, y).click_and_hold().move_by_offset(20, 0).move_by_offset(20, 10 - y).move_by_offset(60, 0).release().perform()
    assert before[0] - page.period()[0] == pytest.approx(100 * whole / 2 / page.box("#axis")["width"], rel=0.2) and page.labels() == labels

    before = page.period()
    page.scroll_at(x, y, 60, 0)
    assert page.period()[0] > before[0]
    before = page.seconds_shown()
    for _ in range(4):  # a trackpad's pinch is many small steps
        page.scroll_at(x, y, 0, -5, held=CONTROL)
    assert 1.1 < before / page.seconds_shown() < 1.4
    page.point_at(x, y).context_click().perform()
    assert page.labels() == labels
    page.press(ESCAPE)
    page.assert_quiet()


def test_two_fingers_zoom(chromium, pages):
    page = Page(chromium, pages.noisy)
    whole, (x, y) = page.seconds_shown(), page.middle("#memory")
    for kind, gap in [("touchStart", 40), ("touchMove", 60), ("touchMove", 80), ("touchEnd", 0)]:
        points = [{"x": x + side * gap, "y": y, "id": side + 1} for side in (-1, 1) if gap]
        chromium.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    until(lambda: page.seconds_shown() == pytest.approx(whole / 2, rel=0.15), "it has zoomed")


def test_a_command_is_selected_and_zoom_and_keys_follow_the_finding(browser, pages):
    page = Page(browser, pages.two_nodes)
    whole = page.period()
    page.point_at(*page.middle(".finding code")).double_click().perform()
    assert page.run("return getSelection().toString()") == "--mem-per-cpu=400M" and page.period() == whole
    page.one(".finding h2 button").click()
    assert page.period()[1] < whole[1] / 2
    page.press("+++")
    for _ in range(3):
        page.one("#zoom-in").click()
    assert page.seconds_shown() < 0.05 and page.is_in_view(".chosen .cross", within="#scroller")

    page.press(RIGHT * 6)
    assert not page.count(".chosen .cross")
    page.press("0", "+", RIGHT * 12)
    assert whole[1] / 2 - 0.2 < page.period()[0] < page.period()[1] == whole[1]
    page.one(".finding h2 button").send_keys(ENTER)
    assert page.period()[1] < whole[1] / 2


def test_the_chosen_row_its_holders_and_its_details_stay_in_view(browser, pages):
    page = Page(browser, pages.busy)
    page.filter("anon")
    page.one("#timeline").send_keys(DOWN * 20)
    assert page.is_in_view(".chosen", within="#scroller") and page.is_in_view("#details", "anon")
    page.press(END, ENTER)
    assert all(page.is_in_view(*row, within="#scroller") for row in [(".chosen", "anon"), (".chosen + .row", "held by flood")])
    assert page.is_in_view("#details")


def test_past_the_row_limit_it_says_so_and_stays_usable(browser, pages):
    page = Page(browser, pages.busy)
    assert page.text("#segments h2").startswith("Segments (1,000 of 20,000)") and "--segments-csv" in page.text("#segments p")
    assert "19,000 segments like anon" in page.labels() and page.count("*") < 5000 and page.path.stat().st_size < MIB
    page.click("#segments th button", "segment")
    page.click("#segments h2 button", "Next")
    assert page.column("segments", "segment") == [str(number) for number in range(101, 201)]
    assert len(page.download("segments", "job-0-segments-part.csv")) == 1000

    for words in ("results.lock", "ENOENT", " Results.LOCK  enoent"):
        page.filter(words)
        assert page.column("processes", "program") == ["unlink"] and page.labels()[-1] == "unlink ENOENT"
    page.one(".finding h2 button").click()
    assert page.one("#filter").get_property("value") == words
    page.filter(os.uname().nodename.partition(".")[0])
    assert page.text("#processes h2").startswith("Processes (504)")
    page.filter("no such thing")
    assert page.text("#notice") == 'Nothing matches "no such thing".' and not page.labels() and not page.count("td")


def test_processes_sort_and_download(browser, pages):
    page = Page(browser, pages.noisy)
    assert page.column("processes", "pid")[0] == pages.kill["pid"] and page.column("processes", "status")[0] == "SIGKILL"
    for order in (True, False):
        page.click("#processes th button", "life")
        lives = [float(life.removesuffix(" s")) for life in page.column("processes", "life")]
        assert lives == sorted(lives, reverse=order)
    by_pid = lambda rows: sorted(rows, key=lambda row: row["pid"])
    assert by_pid(page.download("processes", f"job-{pages.job}-processes.csv")) == by_pid(pages.watch.table("processes"))

    page.choose("#clock", "Time of day")
    killed = datetime.fromtimestamp(seconds(pages.kill)).strftime("%H:%M:%S.%f")[:-3]
    assert killed in page.text(".finding h2") and killed in page.text(".finding .evidence")
    assert all(re.search(r"\d\d:\d\d:\d\d", tick) for tick in page.texts(".tick"))


def test_a_narrow_table_scrolls_and_breaks_no_value(browser, pages):
    page = Page(browser, pages.two_nodes, PHONE)
    assert max(page.run("return [...document.querySelectorAll('td')].map(cell => cell.offsetHeight)")) < 30
    assert page.run("const table = document.querySelector('#segments .table'); return table.scrollWidth > table.clientWidth")


def test_back_and_reload_keep_the_choices(browser, pages):
    page = Page(browser, pages.several)
    light = page.one("body").value_of_css_property("background-color")
    page.choose("#job", "healthy")
    page.filter("script")
    page.choose("#theme", "Dark")
    page.await_address("filter=script")
    browser.get(pages.hang.as_uri())
    for come_back in (browser.back, browser.refresh):
        come_back()
        assert "healthy" in page.text("#job :checked") and "Name healthy" in page.text("#facts") and "Nothing went wrong" in page.text(".finding")
        assert page.one("#filter").get_property("value") == "script" and page.column("processes", "program") == ["slurm_script"]
        assert page.one("body").value_of_css_property("background-color") != light
    page.choose("#theme", "System")
    assert page.one("body").value_of_css_property("background-color") == light


def test_the_address_keeps_up_with_fast_typing(browser, pages):
    page, text = Page(browser, pages.hang), "x" * 250 + "y"
    page.filter(text)
    page.await_address(f"filter={text}")
    page.assert_quiet()


def test_it_follows_the_systems_theme_and_prints_every_row_in_ink(chromium, pages):
    page = Page(chromium, pages.noisy)
    emulate = lambda media, theme: chromium.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media, "features": [{"name": "prefers-color-scheme", "value": theme}]})
    ink = lambda: page.one("h1").value_of_css_property("color")
    dark_ink = ink()
    emulate("", "dark")
    until(lambda: ink() != dark_ink, "it has turned dark")
    page.filter("readlink")
    page.run("addEventListener('beforeprint', () => (window.printed = document.querySelectorAll('#lanes .row').length))")
    pdf = base64.b64decode(chromium.execute_cdp_cmd("Page.printToPDF", {})["data"])
    assert page.run("return printed") == 60 > len(page.labels()) and pdf.count(b"/Type /Page\n") >= 3
    emulate("print", "dark")
    assert ink() == dark_ink
    emulate("", "light")
