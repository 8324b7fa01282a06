"""Writing job files, and waiting for what happens in the background."""

import sqlite3
import sys
import textwrap
import time
from contextlib import closing

from support.sites import Reply


def write_job(folder, entries, top="", name="job.yaml"):
    entries = textwrap.indent(textwrap.dedent(entries).strip("\n"), "  ")
    path = folder / name
    path.write_text(f"windrow: 1\n{top}\nentries:\n{entries}\n", encoding="utf-8")
    return path


def until(find, seconds=600 if sys.platform == "win32" else 60):  # there, on an emulated processor
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def stored(folder, sql):
    """From the workspace's own database."""
    with closing(sqlite3.connect(folder / ".windrow" / "workspace.db")) as db, db:
        return db.execute(sql).fetchall()


class Shop:
    """List pages of ten items, and a page for each item. Tests change it between runs."""

    STEPS = """
- urls: ["%s/list?page=1"]
- fetch: {next: a.next}
- extract: {each: div.item, fields: {name: a, link: "a::attr(href)"}, keep: []}
- fetch: {url: "{link}"}
- extract: {fields: {phone: p.tel, city: p.city}, keep: [name]}
"""
    HTTP = "http: {per_host: 8, retries: 0}"

    def __init__(self, serve, items):
        self.items, self.broken = items, set()
        self.item_class, self.phone_class = "item", "tel"
        self.site = serve({"*": self.answer})
        self.steps = self.STEPS % self.site.url

    def answer(self, request):
        if request.target in self.broken:
            return Reply("sorry", 500)
        if request.path != "/list":
            number = int(request.path.rpartition("/")[2])
            return f'<h1>Firm</h1><p class="{self.phone_class}">0635-{number:04}</p><p class="city">Liaocheng</p>'
        page = int(request.query["page"])
        numbers = range(10 * page - 10, min(10 * page, self.items))
        cards = (
            f'<div class="{self.item_class}"><a href="/item/{n}">Firm number {n}</a></div>' for n in numbers
        )
        pager = f'<a class="next" href="/list?page={page + 1}">next</a>' if 10 * page < self.items else ""
        return f"<main>{''.join(cards)}</main>{pager}"

    def names(self):
        return [f"Firm number {number}" for number in range(self.items)]

    def asked(self):
        """Since the last call."""
        paths = self.site.paths
        self.site.requests.clear()
        return sorted(paths)
