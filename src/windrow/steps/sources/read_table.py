import uuid
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any, Self

import polars as pl
from pydantic import model_validator

from windrow.errors import OptionError
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Source
from windrow.steps.options import Columns, Name, Value, database_option, option
from windrow.steps.runtime import Chunk, Context, Site
from windrow.steps.sources import _since
from windrow.steps.versions import digest
from windrow.tables.databases import reading
from windrow.tables.databases.address import Address, Url, locate
from windrow.tables.databases.increments import MongoIncrements, SqlIncrements, no_such_column
from windrow.tables.databases.pasting import pasted
from windrow.tables.databases.schemas import NoSuchTable
from windrow.tables.databases.statements import Statement, split
from windrow.tables.frames import CAUSE, visible
from windrow.tables.operators.spool import Spool


class ReadTable(Source):
    about = About(
        label=Text("Read a table", "读取数据表"),
        help=Text(
            "Reads a database's table, or the result of a query that the database runs. It never writes.",
            "读取数据库中的表，或由数据库执行的查询的结果。不会写入任何内容。",
        ),
        main="table",
        example=Example(
            'read_table: {db: "sqlite:///shop.db", query: "select \'青禾农业\' as name, 12 as staff"}',
            before=None,
            after=[{"name": "青禾农业", "staff": 12}],
            files={"shop.db": ""},
        ),
    )

    db: Url | None = database_option()
    table: Template | None = option(
        "The table, view or collection.", "表名", "表、视图或集合。", default=None
    )
    query: Template | None = option(
        "A query in the database's own SQL. {column} and ${parameter} are bound as values.",
        "查询",
        "用该数据库自己的 SQL 写的查询。{列名} 和 ${参数} 作为值绑定。",
        default=None,
    )
    match: dict[str, Value] | None = option(
        "For MongoDB: which documents to read, such as {staff: {$gt: 10}}.",
        "筛选条件",
        "仅用于 MongoDB：要读取哪些文档，如 {staff: {$gt: 10}}。",
        default=None,
    )
    since: Name | None = option(
        "A column whose values rise, such as an id or the time of the last change. "
        "Each run then gives only the rows that earlier runs have not stored.",
        "增量列",
        "值不断增大的列，如自增编号或最后修改时间。此后每次运行只给出之前的运行尚未保存的行。",
        default=None,
    )

    paste: bool = option(
        "Put parameters into the query as text, instead of binding them. Only for values you trust.",
        "直接拼入 SQL",
        "把参数作为文字拼入查询，而不是绑定。只可用于可信的值。",
        default=False,
        for_imports=True,
    )
    optional: bool = option(
        "A table that does not exist yet gives no rows.",
        "允许不存在",
        "表还不存在时视为没有行。",
        default=False,
        for_imports=True,
    )

    @model_validator(mode="after")
    def _table_or_query(self) -> Self:
        if (self.table is None) == (self.query is None):
            raise ValueError(tr('Give either "table" or "query".', "“table”和“query”须填且只填一个。"))
        if self.since and self.reads(0):
            raise ValueError(tr('"since" cannot be used with {column}.', "“since”不能与 {列名} 同时使用。"))
        return self

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        address = locate(self.db, site.folder, site.workspace)
        if address.kind == "mongodb" and self.query:
            raise OptionError(
                "query",
                tr(
                    'MongoDB has no SQL. Use "table" and "match".',
                    "MongoDB 不支持 SQL。请用“table”和“match”。",
                ),
            )
        if address.kind != "mongodb" and self.match is not None:
            raise OptionError(
                "match", tr('This is for MongoDB. Use "query".', "此选项仅用于 MongoDB。请用“query”。")
            )
        if self.query:
            if self.paste and self.query.columns:
                raise OptionError(
                    "paste", tr("With {column}, use lookup_table.", "含 {列名} 时请用 lookup_table。")
                )
            _only_statement(pasted(self.query, self.paste), address)
        return Columns(open=True)

    def repeatable(self) -> bool:
        return False

    def incremental(self) -> bool:
        return self.since is not None

    def key_columns(self) -> list[str] | None:
        return [self.since] if self.since else None

    def unread(self, rows: pl.DataFrame, context: Context) -> pl.DataFrame:
        return _since.unread(rows, context)

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        if context.preview:
            yield from (_chunk(rows, None) for rows in self._batches(context, self._read))
            return
        if self.since:
            yield from self._read_since(self.since, context, cursor)
            return
        # The rows are copied to disk first. So a resumed run sees the same ones whatever became of the table,
        # and no lock or server timeout hangs on how fast later steps are.
        if not cursor:
            spool = Spool(context.scratch / f"{uuid.uuid4().hex}.spool")
            for rows in (batches := self._batches(context, self._read)):
                if not spool.size and rows.height < reading.FIRST_BATCH_ROWS:
                    batches.close()  # a later step may need the connection, if a pooler has few
                    yield _chunk(rows, {"file": None})
                    return
                spool.append(rows)
                yield Chunk(pl.DataFrame(), None)  # gives the run a chance to stop
            cursor = {"file": spool.path.name, "size": spool.save(), "sent": 0}
        elif cursor["file"]:
            spool = Spool(context.scratch / cursor["file"], cursor["size"])
        else:
            return
        yield from _unsent(spool, cursor)

    def _read_since(self, column: str, context: Context, cursor: Any) -> Iterator[Chunk]:
        address = locate(self.db, context.folder, context.workspace)
        table, origin = self._increments(address, column), f"{address.shown} {self.table and self.table.text}"
        if not cursor:
            source = digest(repr([origin, self.query and self.query.text, self.match, column]))
            last = _since.Bookmark.load(context.bookmark, source)
            # Counted first: a row that commits between the two then shows in the next run's count.
            below = 0 if last.floor is None else table.count_below(last.start)
            last = last.from_start() if below > last.below else replace(last, below=below)
            spool = Spool(context.scratch / f"{uuid.uuid4().hex}.spool")
            for rows in self._batches(context, lambda _: table.read(last.start)):
                spool.append(rows)
                yield Chunk(pl.DataFrame(), None)
            if not spool.height:
                return
            if column not in spool.schema:
                raise no_such_column(address, column, visible(spool.schema))
            cursor = {"file": spool.path.name, "size": spool.save(), "sent": 0}
            cursor |= {"key": asdict(_since.RowKey.of(spool, column, table.unique_key())), "mark": last.mark}
            yield Chunk(pl.DataFrame(), cursor, bookmark=last.after(_since.values_of(spool, column)).dump())
        spool = Spool(context.scratch / cursor["file"], cursor["size"])
        key = _since.RowKey(**cursor["key"])
        yield from _unsent(_since.identified(spool, column, key, origin, cursor["mark"]), cursor)

    def _increments(self, address: Address, column: str) -> SqlIncrements | MongoIncrements:
        if self.query:
            return SqlIncrements(address, _only_statement(pasted(self.query, self.paste), address), column)
        assert self.table
        if address.kind == "mongodb":
            return MongoIncrements(address, self.table.render(), self.match or {}, column)
        return SqlIncrements(address, self.table, column)

    def _batches(
        self, context: Context, read: Callable[[Address], Iterator[pl.DataFrame]]
    ) -> Generator[pl.DataFrame]:
        address = locate(self.db, context.folder, context.workspace)
        try:
            if not self.optional or address.may_exist():
                yield from read(address)
        except NoSuchTable:
            if not self.optional:
                raise

    def _read(self, address: Address) -> Iterator[pl.DataFrame]:
        if self.query:
            return reading.read_query(address, _only_statement(pasted(self.query, self.paste), address))
        assert self.table
        if address.kind == "mongodb":
            from windrow.tables.databases.mongo import read_collection

            return read_collection(address, self.table.render(), self.match or {})
        return reading.read_table(address, self.table)


def _unsent(batches: Iterable[pl.DataFrame], cursor: dict[str, Any]) -> Iterator[Chunk]:
    passed = 0
    for rows in batches:
        unsent = rows.slice(max(0, cursor["sent"] - passed))
        passed += rows.height
        if unsent.height:
            yield _chunk(unsent, {**cursor, "sent": passed})


def _chunk(rows: pl.DataFrame, cursor: Any) -> Chunk:
    if CAUSE not in rows.columns:
        return Chunk(rows, cursor)
    good = rows[CAUSE].is_null()
    return Chunk(rows.filter(good).drop(CAUSE), cursor, None if good.all() else rows.filter(~good))


def _only_statement(query: Template, address: Address) -> Statement:
    first, *others = split(query, address.kind, "query")
    if others or not first.starts_with(r"[(\s]*(?:select|with|values|table|show|describe|explain)"):
        raise OptionError(
            "query",
            tr(
                'This must be one query that only reads. Other SQL belongs in a "run_sql" step.',
                "这里只能写一条只读查询。其他 SQL 请放在“run_sql”步骤中。",
            ),
        )
    return first
