from functools import cached_property
from typing import Any, Literal

import polars as pl

from windrow.errors import OptionError
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Stateful, mentions
from windrow.steps.options import Column, Columns, Name, database_option, option
from windrow.steps.runtime import Context, Operator, Outcome, Site
from windrow.steps.tables._joining import UNMATCHED, unmatched
from windrow.tables import frames, late_columns
from windrow.tables.databases.address import Url, locate
from windrow.tables.databases.connecting import connect
from windrow.tables.databases.database import Database, Rejected, Row
from windrow.tables.databases.pasting import bindings, pasted
from windrow.tables.databases.reading import odd_cells, typed
from windrow.tables.databases.statements import Statement, split
from windrow.tables.keys import free_name


class LookupTable(Stateful):
    about = About(
        label=Text("Look up in a database", "查询数据库"),
        help=Text(
            "Runs a query for each row, and adds the columns of each row that it finds. It never writes.",
            "对每一行执行一次查询，把查到的各行的列加到该行。不会写入任何内容。",
        ),
        main="query",
        example=Example(
            'lookup_table: {db: "sqlite:///shop.db", query: "select {staff} * 2 as hands"}',
            before=[{"staff": 12}],
            after=[{"staff": 12, "hands": 24}],
            files={"shop.db": ""},
        ),
    )

    query: Template = option(
        "A query in the database's own SQL. {column} and ${parameter} are bound as values.",
        "查询",
        "用该数据库自己的 SQL 写的查询。{列名} 和 ${参数} 作为值绑定。",
    )
    db: Url | None = database_option()
    into: list[Name] | None = option(
        "Names for the query's columns, in order. By default their own; one that is taken gets _2.",
        "输出列",
        "依次给查询的各列命名。默认用原名，重名的加上 _2。",
        default=None,
    )
    rows: int | None = option(
        "The most matches to take for a row.", "最多匹配数", "每行最多取多少条结果。", default=None, ge=1
    )
    missing: Literal["keep", "drop", "fail"] = option(
        "A row with no match: keep it with nulls, drop it, or fail it.",
        "找不到时",
        "没有结果的行：保留并填空值（keep）、丢弃（drop），或算作失败（fail）。",
        default="keep",
    )
    count: Name | None = option(
        "A column for the number of matches.", "匹配数列", "存放匹配条数的列。", default=None
    )
    keep: list[Column] | None = option(
        "The input columns to keep. By default, all.",
        "保留的列",
        "要保留的输入列。默认全部保留。",
        default=None,
    )
    paste: bool | list[Column] = option(
        "true puts parameters into the SQL as text; a list, these columns too. Only for values you trust.",
        "直接拼入 SQL",
        "true：把参数作为文字拼入 SQL；写成列表则这些列也拼入。只可用于可信的值。",
        default=False,
        for_imports=True,
    )

    def statement(self, kind: str, texts: dict[str, Any] | None = None) -> Statement:
        first, *others = split(pasted(self.query, self.paste, texts), kind, "query")
        if others or not first.starts_with(r"[(\s]*(?:select|with|values|table|show|describe|explain)"):
            raise OptionError(
                "query", tr("This must be one query that only reads.", "这里只能写一条只读查询。")
            )
        return first

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        kind = locate(self.db, site.folder, site.workspace).kind
        if kind == "mongodb":
            raise OptionError("db", tr("MongoDB has no SQL.", "MongoDB 不支持 SQL。"))
        self.statement(kind)
        kept = inputs[0] if self.keep is None else inputs[0].only(*self.keep)
        return kept.plus(*(self.into or ()), *filter(None, [self.count]), open=self.into is None)

    def is_self_contained(self) -> bool:
        return False

    def repeatable(self) -> bool:
        return False

    def may_change_column(self, name: str) -> bool:
        return mentions(self, name)

    def may_read(self, destination: str, site: Site) -> bool:
        return destination.startswith(f"{locate(self.db, site.folder, site.workspace).shown}: ")

    def start(self, context: Context) -> Operator:
        return _Asker(self, context)


class _Asker(Operator):
    def __init__(self, step: LookupTable, context: Context) -> None:
        self.count = context.count
        self.step, self.address = step, locate(step.db, context.folder, context.workspace)
        self.fixed = None if isinstance(step.paste, list) else step.statement(self.address.kind)
        self.names: list[str] = step.into or []

    @cached_property
    def db(self) -> Database:
        return connect(self.address, "read")

    def needs_all_columns(self, input: int) -> bool:
        return not self.step.into

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        step = self.step
        answers: dict[tuple[Any, ...], list[Row] | str] = {}
        parents, found, counts, causes = [], [], [], {}
        lacking = []
        for place, row in enumerate(bindings(step.query, rows, self.db)):
            if (key := tuple(row[1].values())) not in answers:
                answers[key] = self._ask(*row)
            answer = answers[key]
            if isinstance(answer, str):
                causes[place] = answer
                continue
            if not answer:
                lacking.append(row[1])
            matches = answer[: step.rows] or ([()] if step.missing == "keep" else [])
            parents += [place] * len(matches)
            counts += [len(answer)] * len(matches)
            found += matches
        self.close()  # so that the next batch sees what was written meanwhile
        if lacking:
            self.count(unmatched(lacking[0]) if step.missing == "keep" else UNMATCHED, len(lacking))
        kept = rows if step.keep is None else rows[[*step.keep, *frames.hidden(rows.columns)]]
        made = kept[pl.Series(parents, dtype=pl.Int64)]
        given, names = made.columns, []
        for index, name in enumerate(self.names):
            names.append(name if step.into else free_name(name, made.columns))
            made = made.with_columns(typed(names[-1], [row[index] if row else None for row in found]))
        if step.count:
            made = made.with_columns(pl.Series(step.count, counts, pl.Int64))
        mark = late_columns.written([[*names, *filter(None, [step.count])]], given, text=False)
        made = made.with_columns(mark.new_from_index(0, made.height))
        failed = rows[list(causes)].with_columns(pl.Series(frames.CAUSE, causes.values())) if causes else None
        return Outcome.kept(rows, made, failed)

    def _ask(self, cells: dict[str, Any], texts: dict[str, Any]) -> list[Row] | str:
        """The matches, or why the row fails."""
        statement = self.fixed or self.step.statement(self.address.kind, texts)
        try:
            cursor = self.db.ask(statement.sql, statement.values(cells, texts))
            with self.db.translating():
                matches = list(cursor.fetchall())
        except Rejected as error:
            self.close()
            return str(error)
        names = self.db.names_in(cursor)
        self.names = self.names or names
        if len(names) < len(self.names):
            message = tr(f"The query returns only {len(names)} column(s).", f"查询只返回了 {len(names)} 列。")
            raise OptionError("into", message)
        for name, column in zip(self.names, zip(*matches[: self.step.rows], strict=True), strict=False):
            if odd := odd_cells(name, column):
                return next(iter(odd.values()))
        if not matches and self.step.missing == "fail":
            shown = ", ".join(f"{name} = {text}" for name, text in texts.items())
            return tr(f"The database has no match for {shown}.", f"数据库中没有匹配的行：{shown}。")
        return matches

    def close(self) -> None:
        if "db" in vars(self):
            vars(self).pop("db").close()
