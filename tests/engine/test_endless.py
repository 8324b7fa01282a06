import random
import sqlite3
from contextlib import closing

import pytest
from support.sites import Reply

import windrow
from windrow.web import pages


def run_until(flow, rows, **options):
    def stop(progress):
        if progress.rows >= rows:
            raise KeyboardInterrupt

    with pytest.raises(windrow.RunError, match="stopped") as stopped:
        windrow.run(flow, progress=stop, **options)
    return stopped.value.result


def test_old_pages_go_but_not_those_of_waiting_or_failed_rows(flows, serve, monkeypatch):
    monkeypatch.setattr(pages, "_SEGMENT_BYTES", 200_000)
    assert flows.cli("config", "keep_pages_mb", 1).returncode == 0
    (flows.folder / "gate.py").write_text(
        "import os, time\ndef wait():\n    while not os.path.exists('open'): time.sleep(0.01)", "utf-8"
    )

    def page(request):
        number = int(request.path[1:])
        if number == 150:  # by now the rows that wait hold three times the limit
            (flows.folder / "open").touch()
        noise = random.Random(number).randbytes(10_000).hex()
        return Reply(f"<h1>{'?' if number == 3 else number}</h1><!--{noise}-->")

    site = serve({"*": page})
    flow = flows.write(
        f"""
        - range: {{start: 1}}
        - delay: 0.005
        - fetch: "{site.url}/{{value}}"
        - python: "import gate; gate.wait()"
        - extract: {{n: h1}}
        - convert: {{column: n, to: integer}}
        - select: n
        - write_file: {{path: out.csv, append: true, header: false, encoding: utf-8}}
        """,
        top="http: {per_host: 4, delay: 0}",
    )
    run_until(flow, 200)
    result = run_until(flow, 500, resume=True)
    stored = (flows.folder / "out.csv").read_text("utf-8").split()
    assert stored == [str(number) for number in range(1, len(stored) + 2) if number != 3]
    assert (
        sum(file.stat().st_size for file in (result.folder / "pages").iterdir()) < result.pages * 20_000 / 2
    )
    (failure,) = result.failures()
    assert result.page(failure).text.startswith("<h1>?</h1>")
    with closing(sqlite3.connect(result.folder / "ledger.db")) as db:
        assert db.execute("select count(*) from kept").fetchone()[0] < result.pages / 2
    assert not (result.folder / "stored").exists()
    with pytest.raises(windrow.FlowError, match="never ends"):
        windrow.replay(flow)
