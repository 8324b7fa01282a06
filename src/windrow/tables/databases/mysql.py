"""The tables of MySQL, MariaDB and TiDB."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property
from typing import Any, ClassVar

import polars as pl

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables.databases.database import OURS, SLOT, Denied, Incoming
from windrow.tables.databases.mysql_rows import insert_values, too_large
from windrow.tables.databases.mysql_session import MySQLSession
from windrow.tables.databases.mysql_types import JSON_COMMENT, declared_type
from windrow.tables.databases.names import index_name, retired
from windrow.tables.databases.types import DOCUMENT, TEXT, Column, Index, Kind, Type, is_constant

_INDEX_CHARACTERS = 760  # InnoDB indexes 3072 bytes, and a character may take four
# Invisible primary keys: the one that is added here where the server demands one, and the server's own.
_ROW_IDS = ("_windrow_row", "my_row_id")
_MOST_NUMBERS = 1000
_MOST_CHARACTERS = 5000
_FRACTION = "SUBSTRING_INDEX({0}, '.', -1)"
_DIGITS = f"TRIM(LEADING '0' FROM {_FRACTION})"
# The server writes 1e+21 as 1e21, 1000000000000000 as 1e15, and 1e-7 as 0.0000001.
_FLOAT_TEXT = f"""CASE
    WHEN ABS({{0}}) >= 1e16 THEN REPLACE({{0}}, 'e', 'e+')
    WHEN ABS({{0}}) >= 1e15 THEN TRIM(TRAILING '.0' FROM CAST({{0}} AS DECIMAL(17, 1)))
    WHEN ABS({{0}}) >= 1e-5 OR {{0}} = 0 OR LOCATE('e', {{0}}) THEN CONCAT({{0}})
    ELSE CONCAT(IF({{0}} < 0, '-', ''), LEFT({_DIGITS}, 1), IF(LENGTH({_DIGITS}) > 1, '.', ''),
        SUBSTRING({_DIGITS}, 2), 'e-', LENGTH({_FRACTION}) - LENGTH({_DIGITS}) + 1) END"""
# Where the server's own conversion differs from `frames.as_text`.
_AS_TEXT: dict[Kind, str] = {
    "boolean": "IF({}, 'true', 'false')",
    "datetime": "TRIM(TRAILING '.000000' FROM {})",
    "time": "TRIM(TRAILING '.000000' FROM {})",
    "float": _FLOAT_TEXT,
    "binary": "LOWER(HEX({}))",
}
_CLOCKS: tuple[Kind, ...] = ("date", "datetime", "time")


def _default_in(definition: str, quoted_column: str) -> str | None:
    value = r"'(?:[^']|'')*'|[^ ,\n]+"
    found = re.search(rf"^  {re.escape(quoted_column)} .*? DEFAULT ({value})", definition, re.MULTILINE)
    return found[1] if found else None


class MySQL(MySQLSession):
    type_names: ClassVar[Mapping[Kind, str]] = {
        "text": "LONGTEXT",
        "integer": "BIGINT",
        "decimal": "DECIMAL(65,{scale})",
        "float": "DOUBLE",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "datetime": "DATETIME(6)",
        "instant": "DATETIME(6)",
        "time": "TIME(6)",
        "binary": "LONGBLOB",
        "json": "JSON",
        "other": "LONGTEXT",
    }

    def tables(self) -> list[str]:
        return [name for (name,) in self.run("SHOW TABLES")]

    def columns(self, table: str) -> list[Column]:
        columns, definition, ours = [], self._definition(table), self.is_ours(table)
        found = self.run(f"SHOW FULL COLUMNS FROM {self.quote(table)}")
        for name, declared, collation, _, _, default, extra, _, comment in found:
            if name in _ROW_IDS and "INVISIBLE" in extra:
                continue
            type = declared_type(declared)
            # MariaDB's JSON is text with a check.
            if f"CHECK (json_valid({self.quote(name)}))" in definition or comment == JSON_COMMENT:
                type = DOCUMENT
            elif ours and declared == "tinyint(1)":  # in others' tables it often holds a status from 0 to 9
                type = Type("boolean")
            charset = collation.partition("_")[0] if collation and type.kind in ("text", "json") else None
            filling = default is not None or bool(extra)
            # MySQL marks an expression in `extra`. Only the definition tells MariaDB's from a text.
            constant = filling and not extra and is_constant(_default_in(definition, self.quote(name)))
            charset = None if charset == "utf8mb4" else charset
            columns.append(Column(name, type, declared, filling, charset, constant))
        return columns

    def indexes(self, table: str) -> list[Index]:
        found: dict[tuple[str, bool], list[str]] = {}
        for _, repeats, name, _, column, *_ in self.run(f"SHOW INDEX FROM {self.quote(table)}"):
            found.setdefault((name, not int(repeats)), []).append(column or "")
        return [
            Index(
                name, tuple(columns), unique, self._line(table, rf"(\w+ )?KEY {re.escape(self.quote(name))}")
            )
            if name != "PRIMARY"
            else Index(name, tuple(columns), unique, self._line(table, "PRIMARY KEY"))
            for (name, unique), columns in found.items()
            if not (columns[0] in _ROW_IDS and "INVISIBLE" in self._definition(table))
        ]

    def is_ours(self, table: str) -> bool:
        return f"COMMENT='{OURS}'" in self._definition(table)

    def referrers(self, table: str) -> list[str]:
        found = self.run(
            "SELECT table_name FROM information_schema.referential_constraints "
            f"WHERE unique_constraint_schema = database() AND referenced_table_name = BINARY {SLOT} "
            "AND table_name <> referenced_table_name",
            table,
        )
        return [name for (name,) in found]

    def with_rule(self, table: str, cause: str) -> str:
        found = re.match(r"Check constraint '(.+)' is violated", cause)
        line = found and self._line(table, f"CONSTRAINT {re.escape(self.quote(found[1]))}")
        return f"{cause} {line[line.index(' CHECK ') + 1 :]}" if line else cause

    def can_drop(self, table: str) -> bool:
        sql = "SELECT 1 FROM information_schema.triggers WHERE event_object_schema = database()"
        return not self.run(f"{sql} AND event_object_table = {SLOT}", table)

    def require_transactions(self, table: str) -> None:
        engine = re.search(r"^\) ENGINE=(\w+)", self._definition(table), re.MULTILINE)
        if engine and (engine[1], "NO") in [(row[0], row[3]) for row in self.run("SHOW ENGINES")]:
            cure = f"ALTER TABLE {self.quote(table)} ENGINE=InnoDB"
            raise self.address.error(
                tr(
                    f'table "{table}" uses {engine[1]}, which cannot undo half a write. Convert it: {cure}',
                    f"表“{table}”使用 {engine[1]} 引擎，写到一半时无法撤销。请先转换：{cure}",
                )
            )

    def spell(self, type: Type, key_width: int = 0) -> str:
        if key_width and type.kind == "text":
            return f"VARCHAR({_INDEX_CHARACTERS // key_width}) COLLATE {self.exact_collation}"
        if key_width and type.kind == "binary":
            return f"VARBINARY({_INDEX_CHARACTERS // key_width})"
        if type.kind == "json" and not self.is_mariadb:
            return f"LONGTEXT COMMENT '{JSON_COMMENT}'"
        return super().spell(type)

    def create(self, table: str, types: Mapping[str, Type], key: Sequence[str] = ()) -> None:
        # A primary key would store the rows in its own order rather than the source's.
        unique = f", UNIQUE KEY ({self.listed(key)})" if key else ""
        if self.demands_primary_key:
            unique += f", {_ROW_IDS[0]} BIGINT NOT NULL AUTO_INCREMENT {self.invisible} PRIMARY KEY"
        inherits = self.run("SELECT @@character_set_database")[0][0] == "utf8mb4"
        options = f"{'' if inherits else 'CHARSET=utf8mb4'} ROW_FORMAT=DYNAMIC COMMENT='{OURS}'"
        self.run(f"CREATE TABLE {self.quote(table)} ({self.definitions(types, key)}{unique}) {options}")

    def create_like(self, table: str, model: str) -> None:
        self.run(f"CREATE TABLE {self.quote(table)} LIKE {self.quote(model)}")

    def create_index(self, table: str, name: str, columns: Sequence[str], unique: bool = False) -> None:
        self.run(f"ALTER TABLE {self.quote(table)} {self._add_index(name, columns, self.columns(table))}")

    def drop_index(self, table: str, name: str) -> None:
        self.run(f"ALTER TABLE {self.quote(table)} DROP INDEX {self.quote(name)}")

    def _add_index(self, name: str, indexed: Sequence[str], columns: Sequence[Column]) -> str:
        room = min(191, _INDEX_CHARACTERS // len(indexed))
        long = {
            each.name
            for each in columns
            if each.type.kind in ("text", "binary", "json") and (each.type.size or room + 1) > room
        }
        parts = ", ".join(self.quote(each) + (f"({room})" if each in long else "") for each in indexed)
        return f"ADD INDEX {self.quote(name)} ({parts})"

    def add_column(self, table: str, name: str, type: Type) -> None:
        spelled = self.spell(type)
        if "CHARSET=utf8mb4" not in self._definition(table):
            spelled = spelled.replace("LONGTEXT", "LONGTEXT CHARACTER SET utf8mb4")
        self.run(f"ALTER TABLE {self.quote(table)} ADD {self.quote(name)} {spelled}")

    def retype(self, table: str, column: Column, type: Type) -> None:
        alter, name = f"ALTER TABLE {self.quote(table)}", self.quote(column.name)
        indexed = any(column.name in index.columns for index in self.indexes(table))
        if type == TEXT and column.type.kind in _AS_TEXT and not indexed:
            # Only the last statement touches the column, so a kill in between converts nothing twice.
            value, text = _AS_TEXT[column.type.kind].format(name), "LONGTEXT CHARACTER SET utf8mb4"
            if "_windrow_text" not in [each.name for each in self.columns(table)]:
                self.run(f"{alter} ADD _windrow_text {text} AFTER {name}")
            self.run(f"UPDATE {self.quote(table)} SET _windrow_text = {value} WHERE {name} IS NOT NULL")
            self.run(f"{alter} DROP {name}, CHANGE _windrow_text {name} {text}")
            return
        # MODIFY forgets whatever it is not told again: the collation, NOT NULL, the default, the comment.
        rest = self._line(table, re.escape(name)).removeprefix(f"{name} {column.declared}")
        if column.type == DOCUMENT:
            rest = rest.replace(f" COMMENT '{JSON_COMMENT}'", "").replace(f" CHECK (json_valid({name}))", "")
        if type.kind != "text":
            rest = re.sub(r"^( CHARACTER SET \w+)?( COLLATE \w+)?", "", rest)
        changes = [f"MODIFY {name} {self.spell(type)}{' unsigned' * type.unsigned}{rest}"]
        if type == TEXT:  # of long text, only the start can be indexed
            after = [replace(each, type=type) if each == column else each for each in self.columns(table)]
            for index in self.indexes(table):
                if column.name in index.columns:
                    if index.unique and not self.is_ours(table):
                        raise self.address.error(tr("a unique index covers it.", "该列上有唯一索引。"))
                    changes += [f"DROP INDEX {self.quote(index.name)}"]
                    changes += [self._add_index(index_name(table), index.columns, after)]
        self.run(f"{alter} {', '.join(changes)}")
        if type == TEXT and column.type.kind == "float":
            self.run(f"UPDATE {self.quote(table)} SET {name} = {_FLOAT_TEXT.format(f'({name} + 0e0)')}")

    def swap(self, table: str, staged: str, indexes: Sequence[Index]) -> None:
        # Grants go by name, so they stay.
        taken = {index.name for index in self.indexes(staged)}
        for index in indexes:
            name = index_name(table) if index.name in taken else index.name
            try:
                self.run(f"ALTER TABLE {self.quote(staged)} ADD {index.definition}")
            except WindrowError:
                if index.unique:
                    raise
                self.create_index(staged, name, index.columns)  # its column now has another type
        old = self.quote(retired(staged))
        self.run(f"RENAME TABLE {self.quote(table)} TO {old}, {self.quote(staged)} TO {self.quote(table)}")
        self.drop(retired(staged))

    def insert(self, table: str, rows: pl.DataFrame, types: Mapping[str, Type]) -> None:
        rows = rows.with_columns(pl.selectors.boolean().cast(pl.Int8))
        head = f"INSERT INTO {self.quote(table)} ({self.listed(rows.columns)})"
        with self.translating():
            if any(type.packed for type in types.values()):
                insert_values(self.connection, head, rows, self.packet_bytes)
            else:
                self.prepared.insert(head, rows, lambda: self._utf8_columns(table))

    def _utf8_columns(self, table: str) -> list[str]:
        return [each.name for each in self.columns(table) if each.type.kind == "text" and not each.charset]

    def in_own_words(self, values: pl.Series, column: Column) -> pl.Series:
        if column.declared.startswith("year") and values.dtype.is_integer():
            return values.cast(pl.String).replace("0", "0000")  # as text, 0 is the year 2000
        return values

    @cached_property
    def _known_characters(self) -> dict[str, str]:
        """By character set, those beyond ASCII that it was seen to have."""
        return {}

    def lacks_characters(self, text: pl.Series, charset: str) -> pl.Series:
        def unknown() -> str:
            return rf"[^\x00-\x7f{self._known_characters.setdefault(charset, '')}]"

        new = text.str.extract_all(unknown()).explode().drop_nulls().unique().to_list()
        # The server is asked, because its sets are not quite those of the same names elsewhere.
        sql = f"SELECT CONVERT(CONVERT({SLOT} USING {charset}) USING utf8mb4)"
        for start in range(0, len(new), _MOST_CHARACTERS):
            some = new[start : start + _MOST_CHARACTERS]
            back = self.run(sql, ",".join(some))[0][0].split(",")
            self._known_characters[charset] += "".join(a for a, b in zip(some, back, strict=True) if a == b)
        return text.str.contains(unknown()) if new else pl.repeat(False, len(text), eager=True)

    def inexact_numbers(self, numbers: Sequence[str]) -> list[str]:
        # The server is asked, because it misreads the last digit even of some numbers that a double holds.
        inexact = []
        for start in range(0, len(numbers), _MOST_NUMBERS):
            some = numbers[start : start + _MOST_NUMBERS]
            ((kept,),) = self.run(f"SELECT CAST({SLOT} AS JSON)", f"[{','.join(some)}]")
            inexact += [
                number
                for number, back in zip(some, json.loads(kept, parse_float=Decimal), strict=True)
                if Decimal(number) != back or (number.lstrip("-").isdigit() and not isinstance(back, int))
            ]
        return inexact

    def empty(self, table: str) -> None:
        # The account may not see every table that refers to this one. No deletion must cascade there.
        self.run("SET foreign_key_checks = 0")
        try:
            super().empty(table)
        finally:
            self.run("SET foreign_key_checks = DEFAULT")

    def create_scratch(self, name: str, model: str, columns: Sequence[str], position: str) -> None:
        if self.is_tidb:
            raise Denied("CREATE TABLE ... SELECT")
        key = f"(PRIMARY KEY ({self.quote(position)}))" if self.demands_primary_key else ""
        self.run(
            f"CREATE TEMPORARY TABLE {self.quote(name)} {key} AS {self.no_rows(model, columns, position)}"
        )
        self.scratch_definitions[name] = self._definition(name)

    def clear_scratch(self, name: str) -> None:
        # DELETE goes row by row, and TRUNCATE would commit. MySQL may refuse this within a transaction.
        if not self.is_mariadb:
            return super().clear_scratch(name)
        self.run(self.scratch_definitions[name].replace("CREATE", "CREATE OR REPLACE", 1))

    def drop_scratch(self, name: str) -> None:
        self.run(f"DROP TEMPORARY TABLE IF EXISTS {self.quote(name)}")

    def inline(self, rows: pl.DataFrame, model: str, columns: Sequence[Column]) -> Incoming:
        if rows.height == 1 and rows.rechunk().estimated_size() > self.packet_bytes // 2:
            raise too_large(self.packet_bytes)
        return super().inline(rows, model, columns)

    def inline_type(self, column: Column) -> str:
        return self.quote(column.name) if column.type.kind in ("text", "json", "other") else "NULL"

    def inline_slot(self, column: Column) -> str:
        type = column.type
        if type.kind in _CLOCKS or type.parsed:
            return f"CAST({SLOT} AS {self.type_names[type.kind]})"
        if type.kind == "float" and type.size == 32:
            return f"CAST({SLOT} AS FLOAT)"
        return f"RTRIM({SLOT})" if column.declared.startswith("char") else SLOT

    def bindable(self, values: pl.Series, type: Type) -> list[Any]:
        if type.kind == "decimal":  # text would be compared as a double
            return [None if text is None else Decimal(text) for text in values]
        return values.to_list()

    def exactly(self, value: str, column: Column) -> str:
        return f"CAST({value} AS BINARY)" if column.type.kind in ("text", "json") else value

    def differ(self, first: str, second: str, column: Column) -> str:
        return f"NOT ({first} <=> {second})"

    def update_from(
        self, table: str, rows: Incoming, columns: Sequence[Column], key: Sequence[str], condition: str
    ) -> None:
        changes = ", ".join(f"t.{name} = s.{name}" for name in (self.quote(each.name) for each in columns))
        self.run(f"UPDATE {rows.sql} s JOIN {self.quote(table)} t ON {condition} SET {changes}", *rows.values)

    def delete_from(self, table: str, rows: Incoming, key: Sequence[Column], condition: str) -> None:
        self.run(f"DELETE t FROM {rows.sql} s JOIN {self.quote(table)} t ON {condition}", *rows.values)

    def _definition(self, table: str) -> str:
        return str(self.run(f"SHOW CREATE TABLE {self.quote(table)}")[0][1])

    def _line(self, table: str, start: str) -> str:
        found = re.search(rf"^  ({start} .*?),?$", self._definition(table), re.MULTILINE)
        return found[1] if found else ""
