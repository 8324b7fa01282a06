"""An endless flow (Redis list, fetch, dedupe, two sinks), watched for growth in memory and on disk.

python bench/endless.py [--minutes 20] [--rate 60] [--keep-pages-mb 50]

It needs `redis-server`. The exit status is 1 if memory or the run's folder grew in the second half.
"""

import argparse
import random
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import redis
from harness import WINDROW

FLOW = """
windrow: 1
params: {redis: ""}
http: {per_host: 4, delay: 0}
steps:
  - redis_list: {url: "${redis}", key: urls}
  - fetch: "{url}"
  - extract: {title: h1, text: p}
  - dedupe: title
  - write_table: {db: "sqlite:///out.db", table: pages}
  - write_file: {path: out.jsonl, append: true}
"""
# The titles come round, since dedupe must remember each new one for ever.
TITLES = 20_000
SAMPLES = 20
MOST_GROWTH = 1.1


class Page(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        number = self.path[1:]
        noise = random.Random(number).randbytes(3000).hex()
        title = int(number) % TITLES if number.isdecimal() else ""
        body = f"<h1>{title}</h1><p>{noise[:1500]}</p><!--{noise}-->".encode()
        self.send_response(200)
        self.send_header("content-type", "text/html")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: object) -> None:
        pass


def start_redis(stack: ExitStack, folder: Path) -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    server = stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL))
    stack.callback(server.kill)
    time.sleep(1)
    return f"redis://127.0.0.1:{port}/0"


def measure(run: psutil.Process, client: redis.Redis, folder: Path) -> dict[str, float]:
    """In megabytes, but for the open files."""
    sizes: Counter[str] = Counter()
    for path in filter(Path.is_file, (folder / ".windrow").rglob("*")):
        kind = next((each for each in ("pages", "ledger.db-wal", "ledger.db") if each in path.parts), "other")
        sizes[kind] += path.stat().st_size
    return {
        "coordinator": run.memory_info().rss / 1e6,
        "workers": sum(each.memory_info().rss for each in run.children(recursive=True)) / 1e6,
        "redis": client.info("memory")["used_memory"] / 1e6,
        "files": run.num_fds(),
        **{kind: sizes[kind] / 1e6 for kind in ("pages", "ledger.db", "ledger.db-wal", "other")},
        "disk": sizes.total() / 1e6,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rate", type=int, default=60, help="addresses a second")
    parser.add_argument("--keep-pages-mb", default="50")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = start_redis(stack, folder)
        client = stack.enter_context(closing(redis.Redis.from_url(url)))
        site = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Page))
        threading.Thread(target=site.serve_forever, daemon=True).start()
        (folder / "flow.yaml").write_text(FLOW, encoding="utf-8")
        subprocess.run([*WINDROW, "config", "keep_pages_mb", options.keep_pages_mb], cwd=folder, check=True)
        command = [*WINDROW, "run", "flow.yaml", "-p", f"redis={url}"]
        run = stack.enter_context(psutil.Popen([*command, "--json"], cwd=folder))
        stack.callback(run.terminate)
        samples, pushed, start = [], 0, time.monotonic()
        while len(samples) < SAMPLES:
            seconds = time.monotonic() - start
            due = range(pushed, int(seconds * options.rate) + 1)
            if due:
                client.lpush("urls", *(f"http://127.0.0.1:{site.server_port}/{number}" for number in due))
                pushed = due.stop
            if seconds >= (len(samples) + 1) * options.minutes * 60 / SAMPLES:
                samples.append(measure(run, client, folder))
                cells = (f"{name} {value:.1f}" for name, value in samples[-1].items())
                print(f"{seconds:5.0f} s  {pushed} pushed ", *cells, sep="  ", flush=True)
            time.sleep(0.5)
        time.sleep(5)
        with closing(sqlite3.connect(folder / "out.db")) as db:
            (stored,) = db.execute("select count(*) from pages").fetchone()
    print(f"{stored} rows stored of {min(pushed, TITLES)}")
    # Old pages go a file at a time, so the peaks of two quarters are compared.
    quarter = SAMPLES // 4
    grown = [
        name
        for name in ("coordinator", "workers", "files", "disk")
        if max(each[name] for each in samples[-quarter:])
        > MOST_GROWTH * max(each[name] for each in samples[quarter : 2 * quarter])
    ]
    sys.exit(f"Grew: {', '.join(grown)}" if grown else stored != min(pushed, TITLES))


if __name__ == "__main__":
    main()
