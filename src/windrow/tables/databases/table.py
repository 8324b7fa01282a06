"""A table that rows are written to: created, given columns and widened as the rows need."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from windrow.errors import WindrowError, did_you_mean
from windrow.language import tr
from windrow.tables.databases import fitting
from windrow.tables.databases.database import Database, Denied
from windrow.tables.databases.names import choose, index_name
from windrow.tables.databases.store import POSITION, Job, TableNotes, cell_fault
from windrow.tables.databases.types import DOCUMENT, NUMBERS, TEXT, Column, Type
from windrow.tables.databases.versions import VALID_FROM
from windrow.tables.databases.widening import Widening
from windrow.tables.frames import JSON


@dataclass
class Table:
    db: Database
    job: Job
    name: str  # where the rows go: for `replace`, the staging table
    notes: TableNotes
    save_notes: Callable[[], None]
    exists: bool
    unique: Sequence[str] = ()  # for `replace`: the old table's key, so that a duplicate fails alone
    columns: dict[str, Column] = field(default_factory=dict)
    ours: bool = True
    frozen: bool = False  # the definition stays as it is, whatever the step allows
    # For a plan: the columns that it would add or change, and what the real table has in their place.
    imagined: dict[str, Column | None] = field(default_factory=dict)
    _filled: set[str] = field(default_factory=set)
    _fixed: set[str] = field(default_factory=set)  # columns that the database would not widen
    _indexed: bool = False

    def __post_init__(self) -> None:
        if self.exists:
            self.db.require_transactions(self.name)
            self.ours = self.db.is_ours(self.name)
            self._read_columns()

    @property
    def key(self) -> list[str]:
        return [self.notes.columns[name] for name in self.job.key]

    @property
    def _may_alter(self) -> bool:
        return self.job.alter and not self.frozen

    def prepare(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, dict[int, str]]:
        """Make room for rows. Returns those that fit, as they will be stored, and the others' faults."""
        given = {values.name: values for values in rows.drop(POSITION)}
        self._name_columns(list(given))
        self._shape({self.notes.columns[name]: values for name, values in given.items()})
        fitted, faults = [rows[POSITION]], dict[int, str]()
        for source, name in self.notes.columns.items():
            values = given.get(source, pl.Series(source, [None]).new_from_index(0, rows.height))
            column = self.columns[name]
            if column.type.kind == "text" and self._is_ours(name) and name not in self.key:
                values = fitting.mixed_text(values)
            result = fitting.fit(values, column, self.db, self._is_ours(name))
            fitted.append(result.values.alias(name))
            why = result.faults
            if (padded := self._note_losses(values, column)) is not None:
                why = pl.select(pl.coalesce(why, padded)).to_series()
            if name in self.key and result.values.has_nulls():  # blank text is null in a column of numbers
                empty = pl.when(result.values.is_null()).then(pl.lit(tr("is no key", "不能作为键")))
                why = pl.select(pl.coalesce(why, empty)).to_series()
            if why is not None:
                found = pl.DataFrame({"at": rows[POSITION], "value": fitting.text_of(values), "why": why})
                for at, value, cause in found.drop_nulls("why").iter_rows():
                    faults.setdefault(at, cell_fault(source, value, cause))
        good = pl.DataFrame(fitted)
        return (good.filter(~good[POSITION].is_in(list(faults))) if faults else good), faults

    def insert(self, rows: pl.DataFrame) -> Counter[str]:
        types = {name: column.type for name, column in self.columns.items()}
        self.db.insert(self.name, rows.drop(POSITION), types)
        return Counter(new=rows.height)

    def _is_ours(self, name: str) -> bool:
        return self.ours or name in self.notes.made

    def _read_columns(self) -> None:
        self.columns = {column.name: column for column in self.db.columns(self.name)}

    def _name_columns(self, sources: list[str]) -> None:
        new = [source for source in sources if source not in self.notes.columns]
        given = dict(self.notes.columns)
        # A name that the table has in just this spelling goes first, so that no other case takes its column.
        for source in sorted(new, key=lambda source: source not in self.columns):
            name = given[source] = choose(source, self.columns, given, self.db.longest_name)
            if name.lower() != source.lower():
                self.job.warn(
                    tr(
                        f'Column "{source}" is stored as "{name}": the database cannot take that name here.',
                        f"列“{source}”保存为“{name}”：数据库在此处无法使用原名。",
                    )
                )
        if new:
            self.notes.columns |= {source: given[source] for source in new}
            self.save_notes()

    def _shape(self, given: dict[str, pl.Series]) -> None:
        missing = {name: self._new_type(name, given[name]) for name in given if name not in self.columns}
        if missing:
            self._add(missing)
        for name, values in given.items():
            if name not in self._fixed and self.db.can_retype and values.null_count() < len(values):
                wanted = self._wanted_type(self.columns[name], values)
                if wanted and (self._may_alter or name in self.notes.made):
                    self._retype(self.columns[name], wanted, values)
        if not self._indexed:
            self._index()

    def _new_type(self, name: str, values: pl.Series) -> Type:
        marked = values.dtype == JSON and values.name in self.job.documents
        type = DOCUMENT if marked else fitting.natural_type(values)
        return TEXT if type == DOCUMENT and name in self._index_columns() else type

    def _index_columns(self) -> set[str | None]:
        return {self.notes.columns.get(name) for names in (self.job.key, *self.job.indexes) for name in names}

    def _add(self, types: dict[str, Type]) -> None:
        table, listed = self.notes.target, ", ".join(types)
        if self.columns and not self._may_alter and not self.notes.made:
            raise self._lacks(types)
        if not self.columns:
            self._tell(f'create table "{table}" ({listed})', f"创建表“{table}”（{listed}）", usual=True)
        else:
            self._tell(
                f'add to table "{table}": {listed}', f"为表“{table}”添加列：{listed}", bool(self.notes.made)
            )
        made_before = list(self.notes.made)
        self.notes.made += types
        self.save_notes()
        if self.job.dry:
            self._imagine(types)
            return
        if self.exists:
            try:
                for name, type in types.items():
                    self.db.add_column(self.name, name, type)
            except Denied:
                self.notes.made = made_before  # if someone else adds them, they are not ours to retype
                self.save_notes()
                raise self._lacks(types) from None
        else:
            key = [*self.key, VALID_FROM] if self.job.mode == "history" else self.key
            self.db.create(self.name, types, key or (self.unique if {*self.unique} <= {*types} else ()))
            self.exists = True
        self._read_columns()

    def _lacks(self, columns: Iterable[str]) -> WindrowError:
        table, name = self.notes.target, next(iter(columns))
        why = (
            tr("the account may not add one", "该账号无权添加列")
            if self.job.alter
            else tr('"alter" is off', "“alter”已关闭")
        )
        return self.db.address.error(
            tr(f'table "{table}" has no column "{name}", and {why}.', f"表“{table}”没有列“{name}”，而{why}。")
            + did_you_mean(name, self.columns)
        )

    def _imagine(self, types: dict[str, Type]) -> None:
        self.imagined = {name: self.columns.get(name) for name in types} | self.imagined
        self.columns |= {name: Column(name, type, self.db.spell(type)) for name, type in types.items()}

    def _wanted_type(self, column: Column, values: pl.Series) -> Type | None:
        name, ours = column.name, self._is_ours(column.name)
        widening = Widening(
            self.db,
            ours,
            made_now=name in self.notes.made,
            is_key=name in self.key,
            is_empty=partial(self._is_empty, name),
            has_value=partial(self._has_value, name),
        )
        return widening.wanted_type(column, values, self._new_type(name, values) if ours else column.type)

    def _is_empty(self, name: str) -> bool:
        if name not in self._filled and self._has_value(name, "IS NOT NULL"):
            self._filled.add(name)
        return name not in self._filled

    def _has_value(self, name: str, test: str) -> bool:
        return name not in self.imagined and self.db.has_row(self.name, f"{self.db.quote(name)} {test}")

    def _retype(self, column: Column, type: Type, values: pl.Series) -> None:
        table, name, new = self.notes.target, column.name, self.db.spell(type)
        if self.job.dry:
            self._imagine({name: type})
        else:
            try:
                self.db.retype(self.name, column, type)
            except WindrowError as error:
                if self.db.is_lost():
                    raise
                self._fixed.add(name)  # the values that need the room fail their rows
                if fitting.fit(values, column, self.db, True).faults is not None:
                    self.job.warn(
                        tr(f'Column "{name}" cannot be widened. {error}', f"无法加宽列“{name}”。{error}")
                    )
                return
            self._read_columns()
        self._tell(
            f'change column "{name}" of table "{table}" from {column.declared} to {new}',
            f"将表“{table}”的列“{name}”从 {column.declared} 改为 {new}",
            usual=name in self.notes.made,
        )

    def _index(self) -> None:
        self._indexed = True
        present = [index.columns for index in self.db.indexes(self.name)] if self.exists else []
        wanted = [[self.notes.columns[name] for name in names] for names in self.job.indexes]
        # Without an index, each batch would read the whole table to find its keys.
        served = any(
            set(columns) <= set(self.key) or set(columns[: len(self.key)]) == set(self.key)
            for columns in present
        )
        if self.key and self.exists and not served and self._may_alter:
            wanted.insert(0, self.key)
        for columns in wanted:
            if tuple(columns) not in [each[: len(columns)] for each in present]:
                table, listed = self.notes.target, ", ".join(columns)
                try:
                    if not self.job.dry:
                        self.db.create_index(self.name, index_name(table), columns)
                except Denied as denied:
                    self.job.warn(
                        tr(
                            f'The account may not index table "{table}" on {listed}. {denied}',
                            f"该账号无权为表“{table}”的 {listed} 建立索引。{denied}",
                        )
                    )
                    continue
                usual = columns != self.key
                self._tell(f'index table "{table}" on {listed}', f"为表“{table}”的 {listed} 建立索引", usual)
                present.append(tuple(columns))

    def _tell(self, en: str, zh: str, usual: bool) -> None:
        """A plan reports every change of a definition; a run, only those that the user may not expect."""
        if self.job.dry:
            self.job.warn(tr(f"Would {en}.", f"将会{zh}。"))
        elif not usual:
            self.job.warn(tr(f"Had to {en}.", f"已{zh}。"))

    def _note_losses(self, values: pl.Series, column: Column) -> pl.Expr | None:
        """Warn of what the column's type leaves out. Returns the fault where that is no mere spelling."""
        name, kind = values.name, column.type.kind
        if kind == "datetime" and (zone := getattr(values.dtype, "time_zone", None)):
            self.job.warn(
                tr(
                    f'Column "{name}" keeps no time zone in the table. It holds the time in {zone}.',
                    f"列“{name}”在表中不带时区，保存的是 {zone} 时间。",
                )
            )
        if kind not in NUMBERS or values.dtype not in (pl.String, JSON):
            return None
        padded = fitting.text_of(values).str.contains(r"^\s*0[0-9]+\s*$")
        if not padded.any():
            return None
        # Someone who defines a month as a number wants 03 to be 3. But 007 and 7 must not become one key.
        if self._is_ours(column.name) or column.name in self.key:
            why = tr(f"would lose its zeros as {column.declared}", f"存为 {column.declared} 会丢失前导零")
            return pl.when(padded).then(pl.lit(why))
        self.job.warn(
            tr(
                f'Column "{name}" is {column.declared} in the table, which keeps no leading zeros.',
                f"列“{name}”在表中的类型是 {column.declared}，不会保留前导零。",
            )
        )
        return None
