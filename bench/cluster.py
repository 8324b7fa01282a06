"""Many machines, beside scrapy-redis: `uv run bench/cluster.py`. Needs redis-server and nginx."""

import argparse
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import crawl_site
import polars as pl
import psutil
import redis
from crawl import CONNECTIONS, read_rows, write_flow
from harness import BENCH, PEERS, WINDROW, peer_python, timed

import windrow
from windrow.engine.runtime.ledger import Ledger
from windrow.engine.workers.cluster.heartbeats import live_workers

# Slow enough that four workers, Redis, the site and the coordinator do not run short of two cores.
LATENCY = 0.25
SIMULATED_WORKERS = 8


def wait_until(condition: Callable[[], object], watched: Sequence[subprocess.Popen]) -> None:
    deadline = time.monotonic() + 600
    while True:
        with suppress(redis.ConnectionError):
            if condition():
                return
        if time.monotonic() > deadline or any(each.poll() is not None for each in watched):
            sys.exit(f"{watched[0].args} ended, or took too long")
        time.sleep(0.02)


@contextmanager
def running(command: Sequence[object], count: int = 1) -> Iterator[list[subprocess.Popen]]:
    with ExitStack() as stack:
        processes = []
        for _ in range(count):
            processes.append(subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL))
            stack.enter_context(processes[-1])
            stack.callback(processes[-1].kill)
        yield processes


@contextmanager
def fresh_redis(folder: Path) -> Iterator[tuple[str, redis.Redis]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder]
    with running(command) as server, redis.Redis("127.0.0.1", port) as client:
        wait_until(client.ping, server)
        yield f"redis://127.0.0.1:{port}/0", client


@contextmanager
def workers(url: str, count: int, *options: object, command: Sequence[object] = ()) -> Iterator[None]:
    command = [*(command or [*WINDROW, "worker"]), "--broker", url, "--processes", 1, *options]
    with running(command, count) as processes:
        wait_until(lambda: len(live_workers(url)) == count, processes)
        yield


def busy_seconds() -> float:
    """CPU time of all the processes that we started, and of theirs."""
    total = sum(psutil.Process().cpu_times()[2:4])
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def race(folder: Path, pages: int) -> None:
    """Both are timed from the order to start, with their two workers waiting, until the last row is out."""
    peer = [*peer_python("scrapy", "scrapy-redis"), PEERS / "cluster_scrapy_redis.py"]
    size = crawl_site.build(folder / "site", pages)
    with crawl_site.serve(folder / "site") as site:
        with fresh_redis(folder) as (url, _), workers(url, 2):
            write_flow(folder, site)
            before = busy_seconds()
            ours = timed([*WINDROW, "run", "flow.yaml", "--broker", url], folder).seconds
            our_cpu = busy_seconds() - before
        with (
            fresh_redis(folder) as (url, client),
            running([*peer, url, json.dumps(crawl_site.FIELDS), CONNECTIONS // 2], 2) as spiders,
        ):
            wait_until(lambda: client.get("ready") == b"2", spiders)
            start, before = time.perf_counter(), busy_seconds()
            client.lpush("start", json.dumps({"url": f"{site}/list/1.html"}))
            wait_until(lambda: client.llen("directory:items") >= pages, spiders)
            theirs, their_cpu = time.perf_counter() - start, busy_seconds() - before
            (folder / "peer.jsonl").write_bytes(b"\n".join(client.lrange("directory:items", 0, -1)))
    if read_rows(folder / "windrow.jsonl", pages) != read_rows(folder / "peer.jsonl", pages):
        sys.exit("scrapy-redis and windrow give different rows")
    print(f"\n{pages:,} pages of {size / 1000:.0f} KB on two workers; equal outputs; CPU of all parts")
    print(f"  windrow       {ours:6.2f} s  {our_cpu:6.2f} s of CPU")
    print(
        f"  scrapy-redis  {theirs:6.2f} s  {their_cpu:6.2f} s of CPU  windrow is {theirs / ours:.2f}x as fast"
    )


def scaling(folder: Path, pages: int) -> None:
    """One worker could keep all these requests in flight, so each is held to what a small machine might."""
    pages = pages * 4 // 25 // crawl_site.PER_LIST * crawl_site.PER_LIST
    crawl_site.build(folder / "site", pages)
    print(f"\n{pages:,} pages at {LATENCY * 1000:.0f} ms, with {CONNECTIONS} connections a worker")
    seconds, rates = {}, {}
    with crawl_site.serve(folder / "site", LATENCY) as site:
        write_flow(folder, site, 4 * CONNECTIONS, pages // crawl_site.PER_LIST)
        for count in (1, 2, 4):
            samples: list[windrow.Progress] = []
            with fresh_redis(folder) as (url, _), workers(url, count, "--connections", CONNECTIONS):
                seconds[count] = windrow.run(
                    folder / "flow.yaml", broker=url, progress=samples.append
                ).seconds
            read_rows(folder / "windrow.jsonl", pages)
            first, *_, last = (each for each in samples if 0.1 < each.pages / pages < 0.9)
            rates[count] = (last.pages - first.pages) / (last.seconds - first.seconds)
            print(
                f"  {count} worker(s): {seconds[count]:5.2f} s in all ({seconds[1] / seconds[count]:.2f}x), "
                f"{rates[count]:5,.0f} pages/s in mid-run ({rates[count] / rates[1]:.2f}x)",
                flush=True,
            )


def ceiling(folder: Path, pages: int) -> None:
    """The coordinator's CPU time sets the ceiling, since here it shares cores with Redis and the workers."""
    pages *= 2
    steps = [
        {"range": {"end": pages, "into": "n"}},
        {"fetch": "http://127.0.0.1/{n}"},  # never asked: the stand-ins make no requests
        {"extract": {"fields": crawl_site.FIELDS}},
        {"write_file": "rows.jsonl"},
    ]
    flow = windrow.Flow.build(steps, http={"per_host": 1024}, folder=folder)
    print(f"\nThe coordinator with {SIMULATED_WORKERS} simulated workers: {pages:,} pages, kept and written")
    for latency in (1.0, 0.1, 0.01):
        command = [sys.executable, BENCH / "cluster_simulated.py", latency]
        with fresh_redis(folder) as (url, client), workers(url, SIMULATED_WORKERS, command=command):
            before = time.process_time()
            result = windrow.run(flow, broker=url)
            cpu, memory = time.process_time() - before, client.info()["used_memory_peak"]
        if result.rows != pages:
            sys.exit(f"{result.rows} rows came of {pages} pages")
        kept = sum(path.stat().st_size for path in result.folder.rglob("*.pages"))
        print(
            f"  as if {latency * 1000:4.0f} ms a page: {pages / result.seconds:6,.0f} pages/s here, "
            f"{pages / cpu:6,.0f} a second of its CPU; {kept / pages:,.0f} bytes a page; "
            f"Redis {memory / 1e6:.0f} MB",
            flush=True,
        )


def seen(folder: Path, pages: int) -> None:
    count, batch = 1_000_000, 50_000
    with closing(Ledger(folder / "ledger.db")) as ledger:
        for start in range(0, count, batch):
            numbers = (number * 7919 % count for number in range(start, start + batch))
            urls = pl.Series([f"https://www.example.com/company/{number:08}.html" for number in numbers])
            ledger.first_seen("crawl", urls)
            ledger.commit()
    size = (folder / "ledger.db").stat().st_size
    print(f"\n{count:,} seen URLs of {len(urls[0])} characters: {size / count:.0f} bytes each, on disk")


def main() -> None:
    parts = {part.__name__: part for part in (race, scaling, ceiling, seen)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--pages", type=int, default=20_000)
    options = parser.parse_args()
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder), options.pages)


if __name__ == "__main__":
    main()
