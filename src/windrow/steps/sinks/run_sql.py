import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import cached_property
from itertools import groupby
from typing import Literal, Self

import polars as pl
from pydantic import model_validator

from windrow.errors import OptionError, WindrowError
from windrow.flow.template import Template
from windrow.flow.workspace import write_atomically
from windrow.language import Text, tr
from windrow.steps.base import About, Effect, Example, Predictable, Sink
from windrow.steps.options import Column, Columns, as_it_goes_option, database_option, option
from windrow.steps.runtime import Context, Delivery, Outcome, Site, Writer
from windrow.steps.sinks._database import COUNTERS, ReceiptWriter, table_target, token
from windrow.steps.target import Target
from windrow.tables.databases.address import Url, locate
from windrow.tables.databases.connecting import connect
from windrow.tables.databases.database import Database, Denied, Rejected, Row
from windrow.tables.databases.marks import Marks, isolating
from windrow.tables.databases.pasting import bindings, pasted
from windrow.tables.databases.statements import Statement, split
from windrow.tables.databases.store import POSITION, Receipt

_MAY_DEFINE = "call|create|alter|drop|truncate|rename"
_ONLY_ROWS = "insert|update|delete|merge"
_SETS_UP_SESSION = r"set|create\s+temp\w*|select\s[\s\S]*(?:set_config|advisory_lock\w*)"
_NO_TRANSACTION = r"vacuum|pragma|attach|detach|(?:create|drop) database|\w+\s+(?:\w+\s+){1,2}concurrently"


class RunSql(Sink, Predictable):
    about = About(
        label=Text("Run SQL on a database", "在数据库中执行 SQL"),
        help=Text(
            "Has a database run your SQL: once, or for each row if it holds a {column}.",
            "由数据库执行您的 SQL：执行一次；若其中含 {列名}，则逐行执行。",
        ),
        main="sql",
        example=Example(
            "run_sql: 'delete from companies where name = {name}'\nafter: create",
            before=[{"name": "青禾农业"}],
            after=[{"name": "青禾农业"}],
            setup="[{id: create, run_sql: 'create table companies (name text)'}]",
        ),
    )

    sql: Template = option(
        "Statements in the database's own SQL. {column} and ${parameter} are bound as values.",
        "SQL",
        "用该数据库自己的 SQL 写的语句。{列名} 和 ${参数} 作为值绑定。",
    )
    db: Url | None = database_option()
    when: Literal["start", "each_row", "end"] | None = option(
        "By default: each_row if the SQL holds a {column}; else start for a step without input, or end, "
        "which is after all rows were stored.",
        "执行时机",
        "默认：SQL 含 {列名} 时为 each_row（逐行）；否则，没有输入的步骤为 start（开始时），"
        "有输入的为 end（所有行写入之后）。",
        default=None,
    )

    paste: bool | list[Column] = option(
        "true puts parameters into the SQL as text; a list, these columns too. Only for values you trust.",
        "直接拼入 SQL",
        "true：把参数作为文字拼入 SQL；写成列表则这些列也拼入。只可用于可信的值。",
        default=False,
        for_imports=True,
    )
    answers: dict[Column, int] = option(
        "Columns to overwrite, each with a statement's number from 1: they get the whole number that it "
        "returns, or else how many rows it affected.",
        "写回的列",
        "要覆盖的列及语句的序号（从 1 起）：该列得到语句返回的整数，或它影响的行数。",
        default={},
        for_imports=True,
    )
    as_it_goes: bool = as_it_goes_option()

    @model_validator(mode="after")
    def _cells_need_rows(self) -> Self:
        if self.sql.columns and self.when in ("start", "end"):
            raise ValueError(tr("{column} needs when: each_row.", "{列名} 须配合 when: each_row。"))
        if self.answers and not (self.as_it_goes and self.when == "each_row"):
            raise ValueError(
                tr(
                    '"answers" needs when: each_row and as_it_goes: true.',
                    "“answers”须配合 when: each_row 和 as_it_goes: true。",
                )
            )
        return self

    def moment(self, inputs: list[Columns]) -> str:
        return self.when or ("each_row" if self.sql.columns else "end" if inputs else "start")

    def arity(self) -> tuple[int, int | None]:
        return int(self.moment([]) == "each_row"), 1

    def statements(self, site: Site, texts: Mapping[str, str | None] | None = None) -> list[Statement]:
        kind = locate(self.db, site.folder, site.workspace).kind
        if kind == "mongodb":
            raise OptionError("db", tr("MongoDB has no SQL.", "MongoDB 不支持 SQL。"))
        # They all run in one transaction anyway.
        own = r"(?:begin(?: transaction)?|start transaction|commit)\s*$"
        return [
            each
            for each in split(pasted(self.sql, self.paste, texts), kind, "sql")
            if not re.match(own, each.code.strip(), re.IGNORECASE)
        ]

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        count = len(self.statements(site))
        if not all(1 <= number <= count for number in self.answers.values()):
            raise OptionError("answers", tr(f"There are {count} statement(s).", f"只有 {count} 条语句。"))
        return inputs[0] if inputs else Columns()

    def fingerprint(self, site: Site) -> Mapping[str, str]:
        return {"db": locate(self.db, site.folder, site.workspace).shown}

    def target_effect(self, inputs: list[Columns]) -> Effect:
        moment = self.moment(inputs)
        return "prepare" if moment == "start" else "conclude" if moment == "end" else "append"

    def locked_places(self, site: Site, inputs: list[Columns]) -> list[Target]:
        # SQL that runs along the way would keep its tables from others for the whole run.
        moment = self.moment(inputs)
        if moment == "start" or (moment == "each_row" and self.as_it_goes):
            return []
        return self._tables_of(self.statements(site), site)

    def may_empty(self, targets: list[Target], site: Site) -> bool:
        statements = self.statements(site)
        removing = [each for each in statements if each.starts_with("with|delete|truncate|drop")]
        emptied = {each.address().casefold() for each in self._tables_of(removing, site)}
        addresses = [each.address().casefold() for each in targets if each.on_server]
        is_unknown = any(each.starts_with("call|do") for each in statements)
        return any(is_unknown or each in emptied or (removing and "{}" in each) for each in addresses)

    def _tables_of(self, statements: list[Statement], site: Site) -> list[Target]:
        address = locate(self.db, site.folder, site.workspace)
        return [table_target(address, name) for each in statements for name in each.changed_tables()]

    def identifying_columns(self) -> list[str] | None:
        return self.reads(0)

    def may_change_column(self, name: str) -> bool:
        return name in self.answers

    def destination(self, site: Site) -> str:
        return f"{locate(self.db, site.folder, site.workspace).shown}: SQL"

    def only_adds(self) -> bool:
        return not re.search(
            rf"\b(?:update|delete|merge|replace|{_MAY_DEFINE})\b", self.sql.text, re.IGNORECASE
        )

    def waits_for_verdict(self) -> bool:
        return not self.as_it_goes

    def rehearse(self, context: Context) -> Writer:
        return _SqlChecker(self, context)

    def start(self, context: Context) -> Writer:
        return _SqlRunner(self, context)


class _SqlRunner(ReceiptWriter):
    def __init__(self, step: RunSql, context: Context) -> None:
        super().__init__(context)
        self.step = step
        self.address = locate(step.db, context.folder, context.workspace)
        self.statements = step.statements(context)
        self.moment = step.moment(context.inputs)
        self.marks_table = f"_windrow_marks_{token(context)}"
        # Once the script has run this file says so, since the receipts are then dropped.
        self.done = context.scratch / "done"
        self.answers: dict[int, list[int | None]] = {}  # of the batch that is being run, by position

    @cached_property
    def db(self) -> Database:
        return connect(self.address, "write")

    @cached_property
    def marks(self) -> Marks:
        marks = Marks(self.db, self.marks_table, self.context.scratch)
        self.recover(marks.read())
        return marks

    def pull(self) -> None:
        if self.moment == "start" and not self.state.get("ran"):
            self._run_once()

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        if self.moment != "each_row":
            return Outcome(rows)
        rows = self.numbered(rows)
        if not self.context.dry:
            marks = self.marks
            if unseen := (fresh := rows.filter(pl.col(POSITION) >= self.written)).height:
                receipt = Receipt(self.written, self.written + unseen)
                self.answers = receipt.answers

                def reject(row: pl.DataFrame, cause: str) -> None:
                    why = tr(f"The row was rejected by the database: {cause}", f"该行被数据库拒绝：{cause}")
                    receipt.rejected[row[POSITION][0]] = why

                pastes = isinstance(self.step.paste, list)
                defines = pastes or any(each.starts_with(_MAY_DEFINE) for each in self.statements)
                with self._transaction(self.statements, defines, self.settled):
                    # Changing a definition ends MySQL's savepoints, so no row can fail alone then.
                    receipt.counts["affected"] = (
                        self._run_rows(fresh)
                        if defines
                        else sum(isolating(self.db, fresh, self._run_rows, reject))
                    )
                    marks.add(receipt)
                self.ahead.append(receipt)
        return self.settle(self._answered(rows) if self.step.answers else rows, {})

    def _answered(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The receipts keep the answers, since a resumed run does not ask again."""
        known = {at: numbers for receipt in self.ahead for at, numbers in receipt.answers.items()}
        found = [known.get(position) for position in rows[POSITION]]
        return rows.with_columns(
            pl.Series(name, [numbers and numbers[at] for numbers in found], pl.Int64)
            for at, name in enumerate(self.step.answers)
        )

    @contextmanager
    def _transaction(self, statements: list[Statement], defines: bool, settled: int = -1) -> Iterator[None]:
        plain = not defines and all(each.starts_with(_ONLY_ROWS) for each in statements)
        self.marks.create()
        with nullcontext() if plain else self.db.private_session(), self.marks.transaction(settled, defines):
            yield

    def _refuse_settings_that_would_be_lost(self) -> None:
        setting = None
        for number, statement in enumerate(self.statements, 1):
            if setting and statement.starts_with(_NO_TRANSACTION) and self.db.shares_sessions():
                raise self.address.error(
                    tr(
                        f"statement {number} runs outside a transaction, so behind a pooler it would lose "
                        f"what statement {setting} sets up. Give it a step of its own, or connect directly.",
                        f"第 {number} 条语句须在事务之外执行，经连接池时第 {setting} 条语句的设置对它无效。"
                        "请把它放到单独的步骤中，或直接连接数据库。",
                    )
                )
            if statement.starts_with(_SETS_UP_SESSION):
                setting = number

    def _run_rows(self, rows: pl.DataFrame) -> int:
        affected, varies = 0, isinstance(self.step.paste, list)
        for position, row in zip(rows[POSITION], bindings(self.step.sql, rows, self.db), strict=True):
            statements = self.step.statements(self.context, row[1]) if varies else self.statements
            results = [self.db.execute(each.sql, *each.values(*row)) for each in statements]
            affected += sum(max(count, 0) for _, count in results)
            if self.step.answers:
                self.answers[position] = [_answer(*results[at - 1]) for at in self.step.answers.values()]
        return affected

    def _run_once(self) -> None:
        if not self.context.dry and not self.done.exists():
            self._refuse_settings_that_would_be_lost()
            numbered = list(enumerate(self.statements))
            for apart, group in groupby(numbered, key=lambda each: each[1].starts_with(_NO_TRANSACTION)):
                self._run_together(list(group), apart)
            affected = sum(receipt.counts["affected"] for receipt in self.marks.read())
            self.done.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.done, str(affected))
        if not self.context.dry and (affected := int(self.done.read_text(encoding="utf-8"))):
            self.context.count(COUNTERS["affected"], affected)
        self.state["ran"] = True

    def _run_together(self, statements: list[tuple[int, Statement]], apart: bool) -> None:
        """Each statement has a receipt, because MySQL commits in mid-script when a definition changes."""
        marks = self.marks
        marks.create()
        plain = [statement for _, statement in statements]
        defines = any(each.starts_with(_MAY_DEFINE) for each in plain)
        with nullcontext() if apart else self._transaction(plain, defines):
            for number, statement in statements:
                if number < self.written and not statement.starts_with("set|use|pragma|attach"):
                    continue
                try:
                    sql = statement.sql, *statement.values({}, {})
                    affected = self.db.execute_alone(*sql) if apart else self.db.execute(*sql)[1]
                except WindrowError as error:
                    start = " ".join(statement.code.split())[:60]
                    raise WindrowError(
                        tr(
                            f"Statement {number + 1} ({start}): {error}",
                            f"第 {number + 1} 条语句（{start}）：{error}",
                        )
                    ) from None
                if number >= self.written:
                    marks.add(Receipt(number, number + 1, Counter(affected=max(affected, 0))))

    def ready(self, *, alone: bool) -> None:
        if not (alone or self.context.dry or self.moment == "start"):
            self.db.tables()

    def publish(self, complete: bool) -> list[Delivery]:
        target = self.step.destination(self.context)
        if self.context.dry:
            times = self.consumed if self.moment == "each_row" else 1
            self.context.warn(
                tr(
                    f"Would run its SQL {times} time(s). What that changes is not part of this plan.",
                    f"将会执行 {times} 次 SQL。其造成的改动不在本计划之内。",
                )
            )
            return []
        if self.moment == "end":
            # Such SQL often deletes whatever the run did not bring, so it waits as a `replace` does.
            if not complete and not self.done.exists():
                return [Delivery(target, 0, Delivery.IN_RUN)]
            self._run_once()
        self.discard()
        return [Delivery(target, self.consumed)] if self.moment == "each_row" else []

    def accept(self) -> list[Delivery]:
        return self.publish(complete=True)

    def discard(self) -> None:
        if self.address.may_exist():
            known = vars(self).get("marks")  # reading the receipts may refuse
            (known or Marks(self.db, self.marks_table, self.context.scratch)).drop()

    def close(self) -> None:
        if "db" in vars(self):
            self.db.close()


def _answer(found: list[Row], affected: int) -> int | None:
    value = found[0][0] if found else max(affected, 0)
    try:
        return None if value is None else int(value)
    except (TypeError, ValueError):
        raise WindrowError(
            tr(f'The database gave "{value}", which is no whole number.', f"数据库返回的“{value}”不是整数。")
        ) from None


class _SqlChecker(_SqlRunner):
    """Has the database explain the statements for one row, which shows a wrong name and runs nothing."""

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        plain = all(each.starts_with(_ONLY_ROWS) for each in self.statements) and not self.step.paste
        if plain and self.address.kind in ("sqlite", "mysql", "postgres"):
            with closing(connect(self.address, "plan")) as db, suppress(Rejected, Denied):
                for row in bindings(self.step.sql, rows.head(1), db):
                    for statement in self.statements:
                        db.execute(f"EXPLAIN {statement.sql}", *statement.values(*row))
        return Outcome(rows)
