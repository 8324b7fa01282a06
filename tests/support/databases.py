"""Drives the database steps as the engine does, so that a test decides where batches and checkpoints fall."""

import json
import uuid
from collections import Counter
from contextlib import closing
from datetime import datetime

import polars as pl
from support import servers

from windrow.flow.workspace import Workspace
from windrow.steps.options import Columns
from windrow.steps.runtime import Context
from windrow.steps.sinks.write_table import WriteTable
from windrow.steps.sources.read_table import ReadTable
from windrow.tables import frames

SQL = ["sqlite", "mariadb", "postgres", "pgbouncer"]
ALL = [*SQL, "mongodb"]


class Run:
    """One run of a step. `kill` forgets all since the last `checkpoint`, as the ledger would."""

    def __init__(self, folder, step, dry=False, inputs=None):
        self.folder, self.step, self.dry = folder, step, dry
        self.inputs = [Columns(open=True)] if inputs is None else inputs
        self.id, self.started = uuid.uuid4().hex, datetime.now().astimezone()
        self.counts, self.failures, self.warnings, self.consumed = Counter(), {}, [], 0
        self.saved = self.writer = None

    def context(self):
        return Context(
            folder=self.folder,
            workspace=Workspace(self.folder),
            run_id=self.id,
            step_id="step",
            started=self.started,
            seed=1,
            scratch=self.folder / "scratch" / self.id,
            pages=self.folder / "runs" / self.id / "pages",
            inputs=self.inputs,
            preview=False,
            dry=self.dry,
            saved=self.saved,
            warn=lambda message: self.warnings.append(message),
            count=lambda label, amount: self.counts.update({label.en: amount}),
            first_seen=None,
        )

    def start(self):
        self.writer = self.step.start(self.context())
        self.checkpoint()
        self.writer.pull()
        return self

    def checkpoint(self):
        self.saved = json.loads(json.dumps(self.writer.save()))
        self._ledger = self.counts.copy(), dict(self.failures), self.consumed

    def kill(self):
        self.writer.close()
        self.counts, self.failures, self.consumed = self._ledger
        return self.start()

    def push(self, rows):
        rows = rows if isinstance(rows, pl.DataFrame) else frames.from_dicts(rows)
        outcome = self.writer.push(rows.with_row_index(frames.ROW, self.consumed + 1), 0)
        self.consumed += rows.height
        if outcome.failed is not None:
            self.failures |= dict(outcome.failed.select(frames.ROW, frames.CAUSE).iter_rows())
        return outcome

    def finish(self):
        with closing(self.writer):
            self.checkpoint()
            self.deliveries = self.writer.publish(complete=not self.failures)
        return self

    def then(self, action):
        """Accept or discard, in a later process."""
        with closing(self.step.start(self.context())) as writer:
            return getattr(writer, action)()


class Db:
    """A database under test. `rows` and `tables` look at it without Windrow."""

    def __init__(self, kind, folder, request):
        self.kind, self.folder = kind.replace("pgbouncer", "postgres"), folder
        self.url = (
            f"sqlite:///{folder}/data.db" if kind == "sqlite" else request.getfixturevalue(f"{kind}_url")
        )

    def start(self, dry=False, inputs=None, **options):
        return Run(self.folder, WriteTable(**{"db": self.url, "table": "t", **options}), dry, inputs).start()

    def load(self, *batches, **options):
        run = self.start(**options)
        for rows in batches:
            run.push(rows)
        return run.finish()

    def read(self, **options):
        step = ReadTable(db=self.url, **(options or {"table": "t"}))
        chunks = step.read(Run(self.folder, step).context(), None)
        rows = frames.concat([chunk.rows for chunk in chunks if chunk.rows.width])
        return rows.drop("_id", strict=False)

    def sql(self, *statements):
        return servers.query(self.url, *statements)

    def rows(self, table="t"):
        if self.kind != "mongodb":
            quote = "`" if self.kind == "mariadb" else '"'
            return self.sql(f"select * from {quote}{table.replace(quote, quote * 2)}{quote}")
        with closing(servers.connect(self.url)) as client:
            return [tuple(each.values())[1:] for each in client.get_database()[table].find().sort("_id")]

    def tables(self):
        if self.kind == "mongodb":
            with closing(servers.connect(self.url)) as client:
                return sorted(client.get_database().list_collection_names())
        listing = {
            "sqlite": "select name from sqlite_master where type = 'table'",
            "mariadb": "show tables",
            "postgres": "select tablename from pg_tables where schemaname = 'public'",
        }
        return sorted(name for (name,) in self.sql(listing[self.kind]))
