# SPDX-License-Identifier: GPL-2.0-only
"""The page of a job on many nodes."""

import shutil
import subprocess
from pathlib import Path

import table
from growth import replay
from settings import BUILD, Effort, Failure

# From asking for the file to the first frame after its scripts have run.
UNTIL_DRAWN = "const done = arguments[0]; requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000)))"


def seconds_to_open(path: Path) -> float:
    """In a browser of its own, so that nothing is cached."""
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "window-size=1366,650"):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:
        browser.get(path.resolve().as_uri())
        seconds = float(browser.execute_async_script(UNTIL_DRAWN))
        if not browser.find_elements("css selector", ".row.chosen.evidence"):
            raise Failure("the page does not open on its failure")
    return seconds


def many_nodes(effort: Effort) -> None:
    directory, path = Path("page-nodes"), Path("page.html")
    directory.mkdir()
    subprocess.run([BUILD / "bench/nodes", str(effort.scaled(100)), directory], check=True)
    costs = [replay("export", "--html", str(path), recordings=sorted(directory.iterdir())) for _ in range(effort.rounds)]
    table.show("writing it", [cost.seconds for cost in costs], "s")
    table.at_most("its size", [path.stat().st_size], 5_000_000, "MiB")
    table.at_most("opening it", [seconds_to_open(path) for _ in range(effort.rounds)], 2, "s")
