from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from windrow.errors import OptionError
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Effect, Example, Predictable, Sink
from windrow.steps.changes import CHANGES, change_name, old_name
from windrow.steps.options import Columns
from windrow.steps.runtime import Context, Site, Writer
from windrow.steps.sinks._changes import as_all_new
from windrow.steps.sinks._database import table_target
from windrow.steps.sinks._keyed_writer import KeyedWriter
from windrow.steps.sinks._table_options import TableOptions
from windrow.steps.sinks._table_writer import TableWriter
from windrow.steps.target import Target
from windrow.tables.databases.address import locate
from windrow.tables.databases.identity import whole_name


class WriteTable(Sink, Predictable, TableOptions):
    about = About(
        label=Text("Write to a table", "写入数据表"),
        help=Text(
            "Stores rows in SQLite, MySQL, MariaDB, PostgreSQL or MongoDB, creating the table if need be.",
            "把行写入 SQLite、MySQL、MariaDB、PostgreSQL 或 MongoDB，表不存在时自动创建。",
        ),
        main="table",
        example=Example(
            'write_table: {db: "sqlite:///companies.db", table: companies, mode: upsert, key: name}',
            before=[{"name": "青禾农业", "city": "聊城"}],
            after=[{"name": "青禾农业", "city": "聊城"}],
        ),
    )

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        locate(self.db, site.folder, site.workspace)
        if not self.table.text.strip():
            raise OptionError("table", tr("The table's name is empty.", "表名为空。"))
        if self.columns is not None:
            if len(set(self.columns.values())) < max(len(self.columns), 1):
                raise OptionError(
                    "columns", tr("Each column needs a name of its own.", "每一列须有各自不同的列名。")
                )
            for name in (
                name for names in (self.key or [], self.within or [], *(self.index or [])) for name in names
            ):
                if name not in self.columns:
                    raise OptionError(
                        "columns",
                        tr(
                            f'"{name}" is in "key", "within" or "index", so list it.',
                            f"“{name}”用于“key”、“within”或“index”，须列在其中。",
                        ),
                    )
        self.require_free_names(self.columns.values() if self.columns else inputs[0].names)
        return inputs[0]

    def named_outputs(self) -> list[str]:
        return [CHANGES] if self.by_key() else []

    def output_columns(self, output: str, main: Columns) -> Columns:
        names = list(dict.fromkeys([*(self.columns or main.names), *self.table.columns]))
        fixed = {*(self.key or ()), *self.table.columns}
        pairs = ([name] if name in fixed else [name, old_name(name, names)] for name in names)
        both = (change_name(names), *(str(name) for pair in pairs for name in pair))
        return Columns(both, open=main.open and not self.columns)

    def previewed(self, output: str, rows: pl.DataFrame) -> pl.DataFrame:
        return as_all_new(self, rows)

    def tells_changes(self, output: str) -> bool:
        return output == CHANGES

    def removes_absent(self) -> bool:
        return self.mirrors()

    def needs_end(self) -> bool:
        return self.mode == "replace"

    def stops_early(self) -> bool:
        return self.stop_at_known

    def targets(self, site: Site) -> list[str]:
        return [f"{locate(self.db, site.folder, site.workspace).shown}: {self.table.text}"]

    def places(self, site: Site) -> list[Target]:
        return [table_target(locate(self.db, site.folder, site.workspace), self.table.text)]

    def may_have_been(self, address: str, site: Site) -> bool:
        from windrow.tables.databases.emptiness import has_no_rows
        from windrow.tables.databases.schemas import NoSuchTable

        db, (target,) = locate(self.db, site.folder, site.workspace), self.places(site)
        place, name = whole_name(db, self.table.text)
        old = address.removeprefix(replace(target, name=place).address())
        if old == address or "{" in old:
            return super().may_have_been(address, site)
        # Only the server knows whether case counts, and in which schema it finds a bare name.
        first, second = sorted([old.casefold(), name.casefold()], key=len)
        try:
            return first in (second, second.partition(".")[2]) or has_no_rows(db, Template(old))
        except NoSuchTable:
            return True

    def key_columns(self) -> list[str] | None:
        return list(self.key or ())

    def is_empty(self, site: Site) -> bool:
        from windrow.tables.databases.emptiness import has_no_rows

        return has_no_rows(locate(self.db, site.folder, site.workspace), self.table)

    def fingerprint(self, site: Site) -> Mapping[str, str]:
        return {"db": locate(self.db, site.folder, site.workspace).shown}

    def target_effect(self, inputs: list[Columns]) -> Effect:
        # Given its own rows again, it would take the first of them for a reason to stop.
        return "merge" if self.by_key() and not self.stop_at_known else super().target_effect(inputs)

    def identifying_columns(self) -> list[str] | None:
        return list(self.key or ()) if self.by_key() else self.reads(0) if self.columns else None

    def waits_for_verdict(self) -> bool:
        return not self.as_it_goes

    def rehearse(self, context: Context) -> Writer:
        return self.start(context)

    def start(self, context: Context) -> Writer:
        return (KeyedWriter if self.by_key() else TableWriter)(self, context)
