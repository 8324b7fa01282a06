"""Drives the file steps without the engine, so that a test chooses the batches and the moment of a kill."""

import json
from collections import Counter
from datetime import datetime

import polars as pl

from windrow.flow.workspace import Workspace
from windrow.steps.options import Columns
from windrow.steps.runtime import Chunk, Context
from windrow.steps.sinks.write_file import WriteFile
from windrow.steps.sources.read_file import ReadFile
from windrow.tables import frames


class Desk:
    """A folder, and what the steps reported while working in it."""

    def __init__(self, folder):
        self.folder = folder
        self.warnings, self.counts, self.failed = [], Counter(), []
        self.runs = 0

    def context(self, saved=None, columns=(), dry=False):
        return Context(
            folder=self.folder,
            workspace=Workspace(self.folder),
            run_id=str(self.runs),
            step_id="step",
            started=datetime.now().astimezone(),
            seed=0,
            scratch=self.folder / ".windrow" / str(self.runs),
            pages=self.folder / ".windrow" / "pages",
            inputs=[Columns(tuple(columns))],
            preview=False,
            dry=dry,
            saved=json.loads(json.dumps(saved)),
            warn=self.warnings.append,
            count=lambda label, amount: self.counts.update({label.en: amount}),
            first_seen=None,
        )

    def put(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def text(self, name):
        return (self.folder / name).read_bytes().decode("utf-8-sig")

    def listing(self):
        files = (path.relative_to(self.folder) for path in self.folder.rglob("*") if path.is_file())
        return sorted(path.as_posix() for path in files if path.parts[0] != ".windrow")

    def chunks(self, path, cursor=None, **options):
        chunks = list(ReadFile(path=path, **options).read(self.context(), json.loads(json.dumps(cursor))))
        return [
            Chunk(each.rows.drop(frames.FILE, frames.FILE_ROW), each.cursor, each.failed) for each in chunks
        ]

    def frame(self, path, **options):
        chunks = self.chunks(path, **options)
        self.failed = [row for chunk in chunks if chunk.failed is not None for row in chunk.failed.rows()]
        return frames.concat([chunk.rows for chunk in chunks])

    def read(self, path, content=None, **options):
        if content is not None:
            self.put(path, content)
        return frames.to_dicts(self.frame(path, **options))

    def writer(self, path, saved=None, columns=(), dry=False, **options):
        """A new run's writer; with `saved`, the last run's, resumed."""
        self.runs += saved is None
        return WriteFile(path=path, **options).start(self.context(saved, columns, dry))

    def push(self, writer, rows):
        outcome = writer.push(rows if isinstance(rows, pl.DataFrame) else frames.from_dicts(rows), 0)
        self.failed += [] if outcome.failed is None else outcome.failed[frames.CAUSE].to_list()

    def write(self, path, *batches, complete=True, **options):
        writer = self.writer(path, **options)
        try:
            for rows in batches:
                self.push(writer, rows)
            writer.save()
            return writer.publish(complete)
        finally:
            writer.close()
