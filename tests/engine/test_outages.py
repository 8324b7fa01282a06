"""The disk fills up, or the database goes away, in mid-run."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import closing, suppress
from urllib.parse import urlsplit

import pytest
from support import servers
from support.flows import WINDROW, Flows
from support.outputs import written

import windrow

ROWS = "- range: 3000\n- hash: {column: value, into: text}\n"
FILLING = """
- write_file: out.csv
- write_file: {path: out.jsonl, append: true}
- write_table: {db: "sqlite:///out.db", table: t}
- sort: text
- dedupe: text
- write_file: out.parquet
- write_file: out.xlsx
"""


@pytest.fixture
def small_disk(tmp_path):
    """A folder, and a function that sets its size."""
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a disk that fills up needs the right to mount a tmpfs")
    yield folder, lambda kb: subprocess.run(["mount", "-o", f"remount,size={kb}k", folder], check=True)
    subprocess.run(["umount", "--lazy", folder], check=True)


def outputs(folder):
    return {path.name: written(path) for path in folder.glob("out*")}


def test_wherever_the_disk_fills_up_it_is_named_and_the_run_resumes(flows, small_disk):
    folder, resize = small_disk
    flows.run(ROWS + FILLING)
    flow, refusals = Flows(folder).write(ROWS + FILLING), 0
    for kb in [4, 16, 40, 80, *range(120, 9000, 90)]:
        resize(kb)
        try:
            result = windrow.run(flow, resume=True, batch_rows=500)
            break
        except windrow.WindrowError as error:
            assert "disk is full" in str(error) and "fault in" not in str(error), kb
            refusals += 1
    assert refusals > 10
    assert (result.status, result.rows) == ("complete", 3000)
    assert outputs(folder) == outputs(flows.folder)


def test_a_disk_full_of_pages_leaves_the_old_file(small_disk, serve):
    folder, resize = small_disk
    site = serve({"*": lambda request: f"<h1>{request.path}</h1><!--{os.urandom(5000).hex()}-->"})
    flow = Flows(folder).write(
        f"- range: 300\n- fetch: '{site.url}/{{value}}'\n- extract: {{h: h1}}\n- select: h\n- write_file: out.jsonl",
        top="http: {per_host: 4}",
    )
    (folder / "out.jsonl").write_text("old\n", encoding="utf-8")
    failed = subprocess.run([*WINDROW, "run", flow], capture_output=True, encoding="utf-8")
    assert failed.returncode == 1
    assert "disk is full" in failed.stderr and "Traceback" not in failed.stderr
    assert (folder / "out.jsonl").read_text("utf-8") == "old\n"
    resize(50_000)
    assert windrow.run(flow, resume=True).status == "complete"
    assert (folder / "out.jsonl").read_text("utf-8") == "".join(f'{{"h":"/{n}"}}\n' for n in range(1, 301))


class Cutter:
    """Relays connections to a server, and cuts one off once it has passed on so many messages."""

    def __init__(self, url):
        self.listener, self.port, self.left = socket.create_server(("127.0.0.1", 0)), urlsplit(url).port, -1
        self.url = url.replace(f":{self.port}/", f":{self.listener.getsockname()[1]}/")
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        with suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.port))
                for pair in (ends, ends[::-1]):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                    threading.Thread(target=self._relay, args=pair, daemon=True).start()

    def _relay(self, source, target):
        with suppress(OSError):
            while data := source.recv(1 << 20):
                self.left -= 1
                if self.left == 0:
                    break
                target.sendall(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        source.close()


@pytest.mark.parametrize(("kind", "mode"), [("mariadb", "replace"), ("postgres", "append")])
def test_wherever_the_connection_drops_it_is_named_and_the_run_resumes(flows, request, kind, mode):
    url = request.getfixturevalue(f"{kind}_url")
    servers.query(url, "create table source (n integer)", "insert into source values (1), (2), (3), (4), (5)")
    with closing(Cutter(url)) as cutter:
        flow = flows.write(f"""
            - read_table: {{db: "{cutter.url}", query: "select n from source order by n"}}
            - write_table: {{db: "{cutter.url}", table: t, mode: {mode}, key: n}}
        """)
        for messages in range(1, 1000, 7):
            cutter.left = messages
            try:
                result = windrow.run(flow, resume=True, batch_rows=2)
                break
            except windrow.WindrowError as error:
                assert "connect" in str(error).lower() and "fault in" not in str(error), messages
    assert messages > 20
    assert (result.status, result.deliveries[0].rows) == ("complete", 5)
    assert servers.query(url, "select n from t order by n") == [(n,) for n in range(1, 6)]
    listing = (
        "show tables" if kind == "mariadb" else "select tablename from pg_tables where schemaname = 'public'"
    )
    assert sorted(servers.query(url, listing)) == [("source",), ("t",)]
