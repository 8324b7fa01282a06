"""A workspace as a release left it, and the site that its flows read.

To store the workspace of a new format, run this file with that release's Python:

    PYTHONPATH=tests python tests/support/released.py tests/promises/format-N.zip

The flows reach the site through a proxy, so their addresses do not depend on a free port.
"""

import os
import shutil
import sys
import tempfile
import textwrap
import threading
import time
from pathlib import Path

from support.kills import kill, start_run
from support.sites import Reply, Site

import windrow

ADDRESS = "http://127.0.0.1:18471"
KEY = "k-20481"
FIRMS = 12

_TOP = f"""\
windrow: 1
params: {{site: "{ADDRESS}"}}
http: {{proxy: "${{env.SITE_PROXY}}", retries: 0, delay: 0, headers: {{X-Key: "${{secret.KEY}}"}}}}
"""
_LIST = """\
steps:
  - urls: ["${site}/list?p=1"]
  - fetch: {next: a.next}
  - extract: {each: li, fields: {name: a, link: "a::attr(href)"}}
"""
_DETAILS = """\
  - fetch: "{link}"
  - extract: {phone: p.tel}
  - select: [name, phone]
"""
FILES = {
    "known.yaml": _TOP
    + _LIST
    + "  - only_new: link\n"
    + _DETAILS
    + "  - write_table: {db: store, table: known, mode: append}\n",
    "killed.yaml": _TOP
    + _LIST
    + _DETAILS
    + "  - dedupe: name\n  - number_rows: n\n"
    + "  - write_file: {path: killed.csv, append: true}\n"
    + "  - write_table: {db: store, table: killed, mode: append}\n"
    + "  - write_table: {db: store, table: killed_whole, mode: replace}\n"
    + "  - sort: n desc\n  - write_file: killed.xlsx\n",
    "crawled.yaml": _TOP
    + textwrap.dedent("""\
        steps:
          - crawl: {url: "${site}/list?p=1", follow: /list, detail: /firm/}
          - extract: {name: h1, phone: p.tel}
          - write_table: {db: store, table: crawled, mode: upsert, key: [name]}
        """),
    "failed.yaml": _TOP
    + _LIST
    + _DETAILS
    + "  - write_file: {path: failed.jsonl, append: true}\n"
    + "  - write_table: {db: store, table: failed, mode: append}\n",
    "held.yaml": _TOP + _LIST + _DETAILS + "  - write_table: {db: store, table: held, mode: replace}\n",
    "plain.yaml": _TOP + _LIST + _DETAILS,
    "part.yaml": "windrow: 1\nsteps:\n  - range: {start: 1, end: 3, into: n}\n  - write_file: {path: part.csv, append: true}\n",
    "job.yaml": textwrap.dedent("""\
        windrow: 1
        entries:
          - {flow: part.yaml, id: part}
          - exists: ready.txt
          - log: "part gave ${part.rows} rows"
        """),
}


class Directory:
    """Firms in pages of four. `broken` ones answer 404, and `stalled` ones never."""

    def __init__(self, firms=FIRMS):
        self.firms, self.broken, self.stalled = firms, set(), set()
        self.routes = {"/list": self._list, "*": self._firm}

    def _list(self, request):
        page = int(request.query["p"])
        numbers = range(4 * page - 3, min(4 * page, self.firms) + 1)
        items = "".join(f'<li><a href="/firm/{n}">公司{n}</a></li>' for n in numbers)
        more = f'<a class="next" href="/list?p={page + 1}">下一页</a>' if 4 * page < self.firms else ""
        return f"<ul>{items}</ul>{more}"

    def _firm(self, request):
        n = int(request.path.rpartition("/")[2])
        if n in self.broken or request.headers["X-Key"] != KEY:
            return None
        return Reply(f'<h1>公司{n}</h1><p class="tel">0571-{n:04}</p>', delay=600 * (n in self.stalled))


def firms(numbers):
    return [{"name": f"公司{n}", "phone": f"0571-{n:04}"} for n in numbers]


def _fill(folder, directory):
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    os.chdir(folder)
    windrow.set_secret("KEY", KEY)
    windrow.set_connection("store", "sqlite:///store.db")
    windrow.schedule("known.yaml", cron="0 9 * * 1-5", zone="Asia/Shanghai", name="mornings")
    windrow.schedule("job.yaml", every="6h", missed="skip")

    directory.firms = 8
    windrow.run("known.yaml")
    windrow.run("held.yaml")
    directory.firms = FIRMS
    windrow.wait(windrow.submit("known.yaml").id)
    windrow.run("plain.yaml")
    windrow.export_run("plain.yaml", "exported.zip")

    directory.broken = {3, 10}
    assert windrow.run("failed.yaml").failed == windrow.run("held.yaml").failed == 2
    directory.broken, directory.stalled = set(), {9}
    for flow in ("killed.yaml", "crawled.yaml"):
        process = start_run(folder / flow)
        time.sleep(8)  # several checkpoints
        kill(process)
    try:
        windrow.run("job.yaml")
    except windrow.RunError:
        return
    raise AssertionError("the job should have failed")


if __name__ == "__main__":
    archive, directory = Path(sys.argv[1]).resolve(), Directory()
    site = Site(directory.routes, "127.0.0.1", None)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    os.environ |= {"SITE_PROXY": site.url, "WINDROW_LANG": "en"}
    with tempfile.TemporaryDirectory() as folder:
        _fill(Path(folder), directory)
        shutil.make_archive(str(archive.with_suffix("")), "zip", folder)
