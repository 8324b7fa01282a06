"""A real worker whose processes are stand-ins: they answer at once, as if a page took LATENCY seconds.

cluster_simulated.py LATENCY --broker URL ...
"""

import secrets
import sys
import time
from queue import SimpleQueue

import crawl_site
from msgspec import msgpack

from windrow.cli import main
from windrow.engine.workers import pool, wire
from windrow.web.messages import Knowledge, Report, Unit, Visit
from windrow.web.pages import Page

LATENCY = float(sys.argv[1])
BODY = crawl_site.sample_page()
RECORD = Page("http://127.0.0.1/", BODY).pack()
ROWS = [[f"{name} 某某科技有限公司" for name in crawl_site.FIELDS]]


class StandIn(pool.Process):
    def __init__(self, kind: str, language: str) -> None:
        pool.Worker.__init__(self, secrets.token_hex(6))
        self.jobs, self.orders, self.informed = {}, {}, 0
        self.answers = SimpleQueue()

    def send(self, kind: int, number: int, body: bytes) -> None:
        if kind == wire.PING:
            self.answers.put((kind, number, body))
        elif kind == wire.UNIT:
            tasks = msgpack.decode(wire.unaddress(body)[1], type=Unit).tasks
            visits = [Visit(each.row, 1, each.url, RECORD, fetched=time.time(), rows=ROWS) for each in tasks]
            report = Report(visits, LATENCY * len(visits), Knowledge())
            self.answers.put((wire.RESULT, number, msgpack.encode(report)))

    def messages(self):
        return iter(self.answers.get, None)

    def status(self) -> str:
        return "stopped"

    def kill(self) -> None:
        self.answers.put(None)

    stop = kill


pool.Process = StandIn
sys.argv[1] = "worker"
main()
