"""MySQL and MariaDB, through PyMySQL."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import polars as pl
import pymysql
from pymysql.cursors import SSCursor

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables.databases.database import OURS, SLOT, Database, Row
from windrow.tables.databases.mysql_connection import connect
from windrow.tables.databases.mysql_prepared import PreparedInserts
from windrow.tables.databases.mysql_rows import insert_values
from windrow.tables.databases.names import index_name, retired
from windrow.tables.databases.types import TEXT, Column, Index, Kind, Type

_BITS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
_TEXT_BYTES = {"tinytext": 2**8 - 1, "text": 2**16 - 1, "mediumtext": 2**24 - 1, "longtext": None}
_CLOCKS: dict[str, Kind] = {"datetime": "datetime", "timestamp": "datetime", "time": "time"}
# Bad data, a broken constraint, a trigger's objection; and such errors as have no SQLSTATE of their own.
_STATES_ABOUT_VALUES = ("22", "23", "45")
_CODES_ABOUT_VALUES = {1118, 1265, 1364, 1366, 1369, 1526, 1644, 3819, 3854, 3988}
# The best first. Older servers have only the last, which ignores spaces at the end.
_EXACT_COLLATIONS = ("utf8mb4_nopad_bin", "utf8mb4_0900_bin", "utf8mb4_bin")
_INDEX_CHARACTERS = 760  # InnoDB indexes 3072 bytes, and a character may take four


class MySQL(Database):
    driver_error = pymysql.Error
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

    def open(self) -> Any:
        connection = connect(self.address)
        cursor = connection.cursor()
        cursor.execute("SELECT version(), @@max_allowed_packet, @@lower_case_table_names")
        version, self.packet_bytes, self.table_names_ignore_case = cursor.fetchall()[0]
        self.prepared = PreparedInserts(connection, self.packet_bytes)
        self.is_mariadb = "MariaDB" in version
        self.scratch_definitions: dict[str, str] = {}
        cursor.execute(f"SHOW COLLATION WHERE Collation IN {_EXACT_COLLATIONS}")
        self.exact_collation = min((name for name, *_ in cursor), key=_EXACT_COLLATIONS.index)
        if self.access == "read":
            cursor.execute("SET SESSION TRANSACTION READ ONLY")
        else:
            # Strict mode refuses what would be cut off.
            cursor.execute(
                "SET sql_mode = CONCAT(@@sql_mode, ',STRICT_ALL_TABLES'), "
                "default_storage_engine = InnoDB, wait_timeout = 604800"
            )
            if self.is_mariadb:  # scratch rows need no undo log; MySQL may have this engine disabled
                cursor.execute("SET default_tmp_storage_engine = MyISAM")
        return connection

    def use_own_sql(self) -> None:
        # Other modes turn '' into null and 0 into the next id, or change escapes and SHOW CREATE TABLE.
        modes = "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION"
        self.run(f"SET sql_mode = '{modes}', sql_quote_show_create = 1")

    def explain(self, error: Exception) -> str:
        return str(error.args[-1]) if error.args else repr(error)

    def blames_values(self, error: Exception) -> bool:
        state = getattr(error, "sqlstate", None) or ""
        return bool(state) and (
            state.startswith(_STATES_ABOUT_VALUES) or error.args[0] in _CODES_ABOUT_VALUES
        )

    def is_lost(self) -> bool:
        return not self.connection.open

    def stream(self, sql: str, values: Row) -> Any:
        return self.cursor(sql, values, self.connection.cursor(SSCursor))

    def close(self) -> None:
        if self.connection._result:  # else the driver would first read every row that is left
            self.connection._result.unbuffered_active = False
        super().close()

    def begin(self) -> None:
        # Unlike BEGIN, this also covers what follows a statement that commits by itself, such as CREATE.
        self.run("SET autocommit = 0")

    def commit(self) -> None:
        super().commit()
        self.run("SET autocommit = 1")

    def rollback(self) -> None:
        super().rollback()
        self.run("SET autocommit = 1")

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def enter(self, schema: str) -> bool:
        if found := (schema,) in self.run("SHOW DATABASES"):
            self.run(f"USE {self.quote(schema)}")
        return found

    def tables(self) -> list[str]:
        return [name for (name,) in self.run("SHOW TABLES")]

    def columns(self, table: str) -> list[Column]:
        columns, definition, ours = [], self._definition(table), self.is_ours(table)
        for name, declared, _, _, default, extra in self.run(f"SHOW COLUMNS FROM {self.quote(table)}"):
            type = _type(declared)
            if f"CHECK (json_valid({self.quote(name)}))" in definition:  # MariaDB's JSON is text with a check
                type = Type("json")
            elif ours and declared == "tinyint(1)":  # in others' tables it often holds a status from 0 to 9
                type = Type("boolean")
            columns.append(Column(name, type, declared, default is not None or bool(extra)))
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
        return super().spell(type)

    def create(self, table: str, types: Mapping[str, Type], key: Sequence[str] = ()) -> None:
        # A primary key would store the rows in its own order rather than the source's.
        unique = f", UNIQUE KEY ({self.listed(key)})" if key else ""
        inherits = self.run("SELECT @@character_set_database")[0][0] == "utf8mb4"
        options = f"{'' if inherits else 'CHARSET=utf8mb4'} ROW_FORMAT=DYNAMIC COMMENT='{OURS}'"
        self.run(f"CREATE TABLE {self.quote(table)} ({self.definitions(types, key)}{unique}) {options}")

    def create_like(self, table: str, model: str) -> None:
        self.run(f"CREATE TABLE {self.quote(table)} LIKE {self.quote(model)}")

    def create_index(self, table: str, name: str, columns: Sequence[str], unique: bool = False) -> None:
        self.run(f"ALTER TABLE {self.quote(table)} {self._add_index(name, columns, self.columns(table))}")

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
        narrow = type.kind == "text" and "CHARSET=utf8mb4" not in self._definition(table)
        charset = " CHARACTER SET utf8mb4" if narrow else ""
        self.run(f"ALTER TABLE {self.quote(table)} ADD {self.definitions({name: type})}{charset}")

    def retype(self, table: str, column: Column, type: Type) -> None:
        alter, name = f"ALTER TABLE {self.quote(table)}", self.quote(column.name)
        if type.kind == "json":
            # Only the last statement touches the column, so a kill in between converts nothing twice.
            value = f"IF({name}, 'true', 'false')" if column.type.kind == "boolean" else f"CONCAT({name})"
            if column.type.kind not in ("boolean", "integer", "float", "decimal"):
                value = f"JSON_QUOTE({value})"
            if "_windrow_json" not in [each.name for each in self.columns(table)]:
                self.run(f"{alter} ADD _windrow_json LONGTEXT AFTER {name}")
            self.run(f"UPDATE {self.quote(table)} SET _windrow_json = {value} WHERE {name} IS NOT NULL")
            self.run(f"{alter} DROP {name}, CHANGE _windrow_json {name} JSON")
            return
        # MODIFY forgets whatever it is not told again: the collation, NOT NULL, the default, the comment.
        rest = self._line(table, re.escape(name)).removeprefix(f"{name} {column.declared}")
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
                self.prepared.insert(head, rows)

    def create_scratch(self, name: str, model: str, columns: Sequence[str], position: str) -> None:
        super().create_scratch(name, model, columns, position)
        self.scratch_definitions[name] = self._definition(name)

    def clear_scratch(self, name: str) -> None:
        # DELETE goes row by row, and TRUNCATE would commit. MySQL may refuse this within a transaction.
        if not self.is_mariadb:
            return super().clear_scratch(name)
        self.run(self.scratch_definitions[name].replace("CREATE", "CREATE OR REPLACE", 1))

    def drop_scratch(self, name: str) -> None:
        self.run(f"DROP TEMPORARY TABLE IF EXISTS {self.quote(name)}")

    def exactly(self, value: str, column: Column) -> str:
        return f"CAST({value} AS BINARY)" if column.type.kind in ("text", "json") else value

    def differ(self, first: str, second: str) -> str:
        return f"NOT ({first} <=> {second})"

    def update_from(
        self, table: str, scratch: str, columns: Sequence[str], key: Sequence[str], condition: str
    ) -> None:
        changes = ", ".join(f"t.{name} = s.{name}" for name in map(self.quote, columns))
        self.run(f"UPDATE {self.quote(scratch)} s JOIN {self.quote(table)} t ON {condition} SET {changes}")

    def _definition(self, table: str) -> str:
        return str(self.run(f"SHOW CREATE TABLE {self.quote(table)}")[0][1])

    def _line(self, table: str, start: str) -> str:
        found = re.search(rf"^  ({start} .*?),?$", self._definition(table), re.MULTILINE)
        return found[1] if found else ""


def _type(declared: str) -> Type:
    name = re.split(r"\W", declared)[0]
    size, scale, *_ = [*map(int, re.findall(r"\d+", declared)), None, None]
    if name in _BITS:
        return Type("integer", _BITS[name], unsigned="unsigned" in declared)
    if name == "bit":
        return Type("integer", size, unsigned=True, packed=True)
    if name in _TEXT_BYTES:
        return Type("text", most_bytes=_TEXT_BYTES[name])
    if name in _CLOCKS:
        return Type(_CLOCKS[name], scale=size or 0)
    if name == "decimal" or (name in ("float", "double") and scale is not None):
        return Type("decimal", size, scale)
    if name.endswith(("blob", "binary")):
        return Type("binary", size)
    plain = {"char": Type("text", size), "varchar": Type("text", size), "float": Type("float", 32)}
    plain |= {"double": Type("float", 64), "date": Type("date"), "json": Type("json")}
    return plain.get(name, Type("other"))
