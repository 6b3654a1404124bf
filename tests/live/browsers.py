# SPDX-License-Identifier: GPL-2.0-only
"""Opens pages in real browsers, and works them with the pointer and the keys. SHMWATCH_SCREENSHOTS names a directory for pictures."""

import shutil

from lab import *

RECORDINGS = SOURCE / "tests/cases/recordings"
LAPTOP, PHONE = (1366, 650), (390, 780)
ENTER, CONTROL, ESCAPE, END, RIGHT, DOWN, BACKSPACE = "\ue007", "\ue009", "\ue00c", "\ue010", "\ue014", "\ue015", "\ue003"

in_a_browser = [pytest.mark.slow, pytest.mark.skipif(IN_GUEST, reason="a browser takes too long under emulation")]


def recorded(case):
    return sorted(RECORDINGS.glob(f"{case}@*"))


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    driver = need(shutil.which("chromedriver"), "chromium-driver")
    from selenium import webdriver

    downloads = tmp_path_factory.mktemp("downloads")
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "disable-smooth-scrolling"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=webdriver.chrome.service.Service(driver), options=options) as browser:
        browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(downloads)})
        browser.downloads = downloads
        yield browser


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    driver = need(shutil.which("geckodriver"), "geckodriver in PATH")
    from selenium import webdriver

    downloads = tmp_path_factory.mktemp("downloads")
    options = webdriver.FirefoxOptions()
    options.binary_location = need(shutil.which("firefox-esr"), "firefox-esr")
    options.add_argument("-headless")
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(downloads), "general.smoothScroll": False}
    for name, value in preferences.items():
        options.set_preference(name, value)
    home = {**os.environ, "HOME": str(tmp_path_factory.mktemp("home"))}
    with webdriver.Firefox(service=webdriver.firefox.service.Service(driver, log_path=os.devnull, env=home), options=options) as browser:
        browser.downloads = downloads
        yield browser


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    return request.getfixturevalue(request.param)


def export_page(path, *source):
    output_of(SHMWATCH, "export", "--html", path, *source)
    return path


class Page:
    def __init__(self, browser, path, size=LAPTOP):
        self.browser, self.path = browser, path
        self.is_chromium = browser.name != "firefox"
        browser.set_script_timeout(TIMEOUT)
        browser.get("about:blank")
        self.resize(*size)
        if self.is_chromium:
            browser.get_log("performance")
        browser.get(path.as_uri())
        self.run("window.errors = []; addEventListener('error', error => errors.push(error.message))")

    def resize(self, width, height):
        """Firefox has a least width for its window, of about 500 pixels."""
        if self.is_chromium:
            metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
            self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        else:
            frame = self.run("return [outerWidth - innerWidth, outerHeight - innerHeight]")
            self.browser.set_window_size(width + frame[0], height + frame[1])
        until(lambda: self.run("return innerHeight") == height, "the window has its size")

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.innerText ?? e.textContent)", selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def count(self, selector):
        return len(self.texts(selector))

    def labels(self, row=".row"):
        """Of the lanes that are in sight."""
        return [label.replace("\n", "").strip("▸▾ ") for label in self.texts(f"#lanes {row} .label")]

    def box(self, selector, text=""):
        script = "return [...document.querySelectorAll(arguments[0])].find(e => e.textContent.includes(arguments[1]))?.getBoundingClientRect().toJSON()"
        box = self.run(script, selector, text)
        assert box, f"no {selector} has {text!r}"
        return box

    def is_in_view(self, selector, text="", within=None):
        box = self.box(selector, text)
        window = {"left": 0, "top": 0, **self.run("return {right: innerWidth, bottom: innerHeight}")}
        return all(
            frame["left"] - 1 <= box["left"] and box["right"] <= frame["right"] + 1 and frame["top"] - 1 <= box["top"] and box["bottom"] <= frame["bottom"] + 1
            for frame in [window, *([self.box(within)] if within else [])]
        )

    def middle(self, selector, text=""):
        box = self.box(selector, text)
        return round((box["left"] + box["right"]) / 2), round((box["top"] + box["bottom"]) / 2)

    def actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.browser, duration=0)

    def point_at(self, x, y):
        actions = self.actions()
        actions.w3c_actions.pointer_action.move_to_location(x, y)
        actions.w3c_actions.key_action.pause()
        return actions

    def tip_at(self, x, y):
        self.point_at(x, y).perform()
        return self.text("#tip")

    def scroll_at(self, x, y, sideways, down, held=None):
        from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

        before = self.period()
        if held:
            self.actions().key_down(held).perform()
        self.actions().scroll_from_origin(ScrollOrigin.from_viewport(x, y), sideways, down).perform()
        if held:
            self.actions().key_up(held).perform()
        until(lambda: self.period() != before, "the wheel has moved the view")

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def choose(self, control, text):
        from selenium.webdriver.support.select import Select

        menu = Select(self.one(control))
        menu.select_by_visible_text(next(option.text for option in menu.options if text in option.text))

    def filter(self, text):
        self.one("#filter").send_keys(CONTROL, "a")
        self.one("#filter").send_keys(text or BACKSPACE)

    def period(self):
        return tuple(map(float, re.findall(r"-?[\d.]+", self.text("#range"))))

    def seconds_shown(self):
        start, end = self.period()
        return end - start

    def column(self, table, title):
        return self.texts(f"#{table} td:nth-child({[head.strip() for head in self.texts(f'#{table} th')].index(title) + 1})")

    def click(self, selector, text):
        next(element for element in self.browser.find_elements("css selector", selector) if text in element.text).click()

    def download(self, table, name):
        path = self.browser.downloads / name
        path.unlink(missing_ok=True)
        self.click(f"#{table} h2 button", "Download")
        until(lambda: path.exists() and path.stat().st_size and not list(path.parent.glob("*.part")), f"{name} is downloaded")
        return read_csv(path)

    def photograph(self, name):
        if directory := os.environ.get("SHMWATCH_SCREENSHOTS"):
            self.browser.save_screenshot(f"{directory}/{name}.png")

    def await_address(self, choice):
        until(lambda: choice in self.run("return location.hash.slice(1)").split("&"), f"the address has {choice}")

    def assert_quiet(self):
        """No error, and in Chromium, which can tell, no request."""
        assert self.run("return window.errors || []") == []
        if self.is_chromium:
            assert self.browser.get_log("browser") == []
            messages = [json.loads(entry["message"])["message"] for entry in self.browser.get_log("performance")]
            requests = {m["params"]["request"]["url"] for m in messages if m["method"] == "Network.requestWillBeSent"}
            assert {url for url in requests if not url.startswith(("data:", "blob:", "chrome", "about:"))} == {self.path.as_uri()}
