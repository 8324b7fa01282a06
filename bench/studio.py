"""The studio's four waits, measured in real Chromium: python bench/studio.py"""

import os
import re
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from companies import write_csv
from harness import WINDROW
from playwright.sync_api import Page, expect, sync_playwright

LABELLED = "addr phone fax mobile url email contactor emploies_nums reg_capital type product desc"
STEPS = [
    "read_file: companies.csv",
    "replace: {column: com_name, find: 有限公司, with: v}",
    *(f"strip_label: com_{name}" for name in LABELLED.split()),
    "trim: [com_name, com_addr]",
    "half_width: com_desc",
    "split: {column: com_industry, by: '-', into: [level1, level2, level3]}",
    "convert: {column: com_emploies_nums, to: integer}",
    "derive: {large: com_emploies_nums > 100}",
    "dedupe: id",
]

# From the next Enter to the frame that shows the text in the grid, and to the end of all work.
EDIT = """text => { window.took = new Promise(done =>
  addEventListener('keydown', ({ timeStamp }) => {
  const grid = document.querySelector('.grid-body'), bar = document.querySelector('.statusbar');
  window.counted = took.then(() => new Promise(function idle(done) {
    bar.ariaBusy === 'true' ? setTimeout(idle, 2, done) : done(performance.now() - timeStamp) }));
  const watcher = new MutationObserver(() => grid.textContent.includes(text) &&
    requestAnimationFrame(() => setTimeout(() => (
      watcher.disconnect(), done(performance.now() - timeStamp)))));
  watcher.observe(grid, { subtree: true, childList: true, characterData: true });
}, { once: true, capture: true })) }"""
# From each mouse movement to the frame after it.
HOVER = """() => { window.took = [];
  const page = document.querySelector('iframe').contentDocument;
  page.addEventListener('mouseover', ({ timeStamp, target }) => target.hasAttribute('data-windrow-hover') &&
    requestAnimationFrame(() => setTimeout(() => took.push(page.defaultView.performance.now() - timeStamp))));
  return page.querySelectorAll('*').length }"""
# The time between frames while scrolling, and how many frames lacked the rows in view.
SCROLL = """async () => { const grid = document.querySelector('.grid'), gaps = []; let blank = 0;
  grid.scrollTop = grid.scrollHeight / 2;
  await new Promise(done => setTimeout(done, 1000));
  for (let last = await new Promise(requestAnimationFrame); gaps.length < 300; ) {
    grid.scrollTop += 20;
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last); last = now;
    blank += !grid.querySelector('.grid-body > :nth-child(12) [role=gridcell]').textContent;
  }
  return [gaps, blank] }"""


def show(title: str, milliseconds: Sequence[float], target: str) -> None:
    ordered = sorted(milliseconds)
    middle, high = statistics.median(ordered), ordered[int(0.95 * len(ordered))]
    print(f"{title:<58} median {middle:6.0f} ms   95% {high:6.0f} ms   ({target})", flush=True)


@contextmanager
def studio(folder: Path) -> Iterator[str]:
    environment = os.environ | dict.fromkeys(["XDG_CONFIG_HOME", "APPDATA"], str(folder / "settings"))
    environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    command = [*WINDROW, "studio", "--port=0", "--no-browser", str(folder)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=environment) as process:
        try:
            assert process.stdout
            yield re.findall(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


def first_screen(page: Page, folder: Path) -> None:
    times = []
    for _ in range(6):
        start = time.perf_counter()
        with studio(folder) as address:
            page.goto(address)
            page.get_by_label("Web address").wait_for()
            times.append(1000 * (time.perf_counter() - start))
    show("Command to first screen", times[1:], "target 2,000")  # the first start compiles


def open_flow(page: Page, address: str, folder: Path, name: str, steps: Sequence[str]) -> None:
    text = "windrow: 1\nsteps:\n" + "".join(f"  - {step}\n" for step in steps)
    (folder / f"{name}.yaml").write_text(text, encoding="utf-8")
    page.goto(f"{address}#flow?path={name}.yaml")
    page.get_by_role("button", name="Allow and preview").click()
    page.get_by_role("gridcell").first.wait_for()


def edits(page: Page, address: str, folder: Path) -> None:
    write_csv(folder / "companies.csv", 1000)
    open_flow(page, address, folder, "edits", STEPS)
    page.get_by_role("listbox").get_by_role("option").nth(1).click()
    times, counted = [], []
    for number in range(23):
        page.get_by_role("textbox", name="With").fill(f"<{number}>")
        page.evaluate(EDIT, f"<{number}>")
        page.keyboard.press("Enter")
        times.append(page.evaluate("took"))
        counted.append(page.evaluate("counted"))
    expect(page.get_by_role("listbox").get_by_role("option").last).to_contain_text("1,000")
    show(f"Edit of step 2 of {len(STEPS)} to preview, 1,000 rows", times[3:], "target 150")
    show("  and until the 18 steps below have their new counts", counted[3:], "no target")


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def hover(page: Page, address: str, folder: Path) -> None:
    row = "<tr><td><a href=/{0}>Item {0}</a></td><td><b>{0}</b></td><td><i>x</i></td><td>2024-01-01</td></tr>"
    (folder / "big.html").write_text(
        f"<table>{''.join(map(row.format, range(625)))}</table>", encoding="utf-8"
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{site.server_port}/big.html"
        steps = [f"urls: {url}", "fetch:", "extract: {each: tr, fields: {name: a, number: b}}"]
        open_flow(page, address, folder, "hover", steps)
        site.shutdown()
    page.frame_locator("iframe").locator("[data-windrow-mark]").first.wait_for()
    nodes, box = page.evaluate(HOVER), page.locator(".frame").bounding_box()
    assert box
    for move in range(100):
        page.mouse.move(box["x"] + 20 + move % 2 * 60, box["y"] + 15 + move * 23 % 400)
        page.wait_for_timeout(30)
    show(f"Hover to highlight, {nodes:,} elements", page.evaluate("took"), "target 50")


def scrolling(page: Page, address: str, folder: Path) -> None:
    write_csv(folder / "million.csv", 1_000_000)
    open_flow(page, address, folder, "million", ["read_file: million.csv"])
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator(".results header")).to_contain_text("1,000,000 rows", timeout=300_000)
    gaps, blank = page.evaluate(SCROLL)
    show("Frame time while scrolling 1,000,000 rows", gaps, f"60 Hz is 17; {blank} of {len(gaps)} blank")
    page.get_by_role("grid").press("End")
    expect(page.locator(".grid-body [role=row]").last.get_by_role("gridcell").first).to_have_text("1000000")


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, folder = browser.new_page(locale="en", viewport={"width": 1366, "height": 768}), Path(name)
        first_screen(page, folder)
        with studio(folder) as address:
            for measure in (edits, hover, scrolling):
                measure(page, address, folder)


if __name__ == "__main__":
    main()
