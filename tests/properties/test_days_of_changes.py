"""Days of changes, with interruptions and failed pages, against a plain model of each way to follow them."""

import json
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import count
from random import Random
from unittest.mock import patch

import pytest
from support.databases import Db
from support.sites import Reply

import windrow
from windrow.engine.runtime.ledger import Ledger
from windrow.engine.runtime.stages.operators import WriterStage
from windrow.steps.sources import _since
from windrow.tables.databases.journal import Journal
from windrow.tables.databases.mongo_store import MongoStore
from windrow.tables.databases.sql_store import SqlStore

DAYS, PAGES = 5, 3
KEYS = ["a", "A", "a ", "甲", *"bcdefghi"]
VALUES = ["x", "X", "x ", "乙", None]
# Just after a checkpoint, before a database's commit, after one, and once a sink has published.
MOMENTS = [
    (Ledger, "commit"),
    (Journal, "save"),
    (SqlStore, "write"),
    (MongoStore, "write"),
    (WriterStage, "deliver"),
]


class Killed(BaseException):
    """Nothing in the engine catches it, so the run is left as a kill would leave it."""


def run_with_kills(flow, chance):
    """Die up to twice. Each time, go on with a resume or with a new run."""
    resume = False
    for _ in range(chance.choice([0, 1, 1, 2])):
        with suppress(Killed), dying(chance.randint(3, 18)):
            return windrow.run(flow, resume=resume, batch_rows=3)
        resume = chance.random() < 0.5
    return windrow.run(flow, resume=resume, batch_rows=chance.choice([2, 100]))


def dying(nth):
    stack, calls = ExitStack(), count(1)

    def fatal(real):
        def call(*arguments, **options):
            result = real(*arguments, **options)
            if next(calls) == nth:
                raise Killed
            return result

        return call

    for owner, name in MOMENTS:
        stack.enter_context(patch.object(owner, name, fatal(getattr(owner, name))))
    return stack


class Model:
    def __init__(self, mode):
        self.mode, self.current, self.ended, self.changes = mode, {}, [], []

    def publish(self, rows):
        old, now = self.current, dict(rows)
        gone = [] if self.mode == "upsert" else [key for key in old if key not in now]
        changed = [key for key in now if key in old and now[key] != old[key]]
        self.changes += [("new", key, now[key], None) for key in now if key not in old]
        self.changes += [("changed", key, now[key], old[key]) for key in changed]
        self.changes += [("gone", key, None, old[key]) for key in gone]
        self.ended += [(key, old[key]) for key in changed + gone if self.mode == "history"]
        self.current = {key: value for key, value in (old | now).items() if key not in gone}


def next_day(rows, chance):
    kept = [(key, chance.choice(VALUES) if chance.random() < 0.3 else value) for key, value in rows]
    more = [(key, chance.choice(VALUES)) for key in chance.sample(KEYS, 3)]  # some repeat a key
    return [row for row in kept if chance.random() > 0.25] + more


def lines(file):
    return [tuple(json.loads(line).values()) for line in file.read_text("utf-8").splitlines()]


@pytest.mark.parametrize(
    ("kind", "mode", "from_site"),
    [
        *((kind, mode, False) for kind in ("mariadb", "postgres", "mongodb") for mode in ("sync", "history")),
        ("sqlite", "upsert", False),
        ("sqlite", "sync", False),
        ("sqlite", "history", True),
    ],
)
def test_a_table_and_its_changes_follow_the_model(flows, serve, request, kind, mode, from_site):
    chance, db, model = Random(request.node.name), Db(kind, flows.folder, request), Model(mode)
    site = serve({})
    fetching = [
        f"range: {{start: 0, end: {PAGES - 1}, into: n}}",
        f'fetch: "{site.url}/{{n}}"',
        'extract: {each: "$.items[*]", fields: {k: $.k, v: $.v}, keep: []}',
    ]
    steps = [
        *(fetching if from_site else ["read_file: '*.page.jsonl'"]),
        f'write_table: {{id: t, db: "{db.url}", table: t, mode: {mode}, key: k}}',
        "write_file: {from: t.changes, path: changes.jsonl, append: true}",
    ]
    flow = flows.write("\n".join(f"- {step}" for step in steps))
    rows = [(key, "x") for key in KEYS[:8]]
    for day in range(DAYS):
        pages = [rows[number::PAGES] for number in range(PAGES)]
        failed = chance.randrange(PAGES) if day in (1, 3) else None
        for number, page in enumerate(pages):
            items = [{"k": k, "v": v} for k, v in page]
            body = json.dumps({"items": items})
            site.routes[f"/{number}"] = Reply("", 404) if number == failed else body
            text = "{broken\n" if number == failed else "".join(json.dumps(each) + "\n" for each in items)
            (flows.folder / f"{number}.page.jsonl").write_text(text)
        result = run_with_kills(flow, chance)
        assert result.verdict == ("complete" if failed is None else "missing"), result.problems
        if failed is None or mode == "upsert":
            model.publish(row for number, page in enumerate(pages) if number != failed for row in page)
        stored = db.read().to_dicts()
        assert Counter((row["k"], row["v"], not row.get("valid_to")) for row in stored) == Counter(
            [*((*row, True) for row in model.current.items()), *((*row, False) for row in model.ended)]
        )
        assert Counter(lines(flows.folder / "changes.jsonl")) == Counter(model.changes)
        rows = next_day(rows, chance)
    assert db.tables() == ["t"]


@pytest.mark.parametrize("kind", ["sqlite", "mariadb"])
def test_since_copies_each_row_once(flows, request, monkeypatch, kind):
    monkeypatch.setattr(_since, "_AGAIN_ROWS", 2)
    chance, db = Random(request.node.name), Db(kind, flows.folder, request)
    db.sql("create table t (id int primary key, at int, v varchar(9))")
    flow = flows.write(f"""
        - read_table: {{db: "{db.url}", table: t, since: at}}
        - convert: {{column: v, to: integer}}
        - write_table: {{db: "{db.url}", table: copy}}
    """)
    for day in range(DAYS):
        db.sql("update t set v = '1'")
        for id in range(day * 6, day * 6 + 6):
            at, fails = day * 3 + chance.choice([0, 1, 2, 3, -1, -8]), chance.random() < 0.07
            db.sql(f"insert into t values ({id}, {at}, '{'x' if fails else 1}')")
        run_with_kills(flow, chance)
        assert sorted(db.rows("copy")) == sorted(db.sql("select id, at, 1 from t where v = '1'"))


def test_rows_that_wait_for_a_unique_value_survive_kills(flows, request):
    db = Db("sqlite", flows.folder, request)
    db.sql("create table t (k int primary key, v int unique)")
    flow = flows.write(f"""
        - read_file: rows.csv
        - write_table: {{id: t, db: "{db.url}", table: t, mode: sync, key: k}}
        - write_file: {{from: t.changes, path: changes.jsonl, append: true}}
    """)
    for day in range(12):
        (flows.folder / "rows.csv").write_text("k,v\n" + "".join(f"{day * 4 + v},{v}\n" for v in range(4)))
        with suppress(Killed), dying(day + 1):
            windrow.run(flow, batch_rows=3)
        assert windrow.run(flow, resume=day % 2 == 1).status == "complete"
        assert sorted(db.rows()) == [(day * 4 + v, v) for v in range(4)]
    changes = Counter((change, int(k)) for change, k, *_ in lines(flows.folder / "changes.jsonl"))
    assert changes == Counter([*(("new", k) for k in range(48)), *(("gone", k) for k in range(44))])
