"""PostgreSQL, through psycopg. Rows go in by COPY."""

import io
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import orjson
import polars as pl
import psycopg
from psycopg.types.json import set_json_loads
from psycopg.types.string import TextLoader

from windrow.tables.databases.database import OURS, SLOT, Database, Row
from windrow.tables.databases.names import index_name
from windrow.tables.databases.types import TEXT, Column, Index, Kind, Type

_TYPES = {
    "text": TEXT,
    "character varying": TEXT,
    "character": TEXT,
    "smallint": Type("integer", 16),
    "integer": Type("integer", 32),
    "bigint": Type("integer", 64),
    "real": Type("float", 32),
    "double precision": Type("float", 64),
    "boolean": Type("boolean"),
    "date": Type("date"),
    "bytea": Type("binary"),
    "json": Type("json"),
    "jsonb": Type("json"),
}
_CLOCKS: dict[str, Kind] = {
    "timestamp without time zone": "datetime",
    "timestamp with time zone": "instant",
    "time without time zone": "time",
}
# Bad data, a broken constraint, a trigger's objection, a value too long for an index.
_ABOUT_VALUES = ("22", "23", "P0001", "54000")
_COPY_ROWS = 5000  # the server reads one piece while the next is written
_ESCAPES = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}

_ENTER = f"""
    SELECT set_config('search_path', quote_ident(nspname) || ', ' || current_setting('search_path'), false)
    FROM pg_namespace WHERE nspname = {SLOT}"""
_COLUMNS = f"""
    SELECT column_name, data_type, character_maximum_length, numeric_precision, numeric_scale,
        datetime_precision, column_default IS NOT NULL OR is_identity = 'YES' OR is_generated <> 'NEVER',
        format_type(atttypid, atttypmod)
    FROM information_schema.columns
    JOIN pg_attribute ON attrelid = to_regclass({SLOT}) AND attname = column_name
    WHERE table_schema = current_schema() AND table_name = {SLOT} ORDER BY ordinal_position"""
_INDEXES = f"""
    SELECT relname,
        ARRAY(SELECT coalesce(attname::text, '') FROM unnest(indkey) WITH ORDINALITY k(number, place)
            LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = number ORDER BY place),
        indisunique,
        coalesce(
            (SELECT format('ALTER TABLE %s ADD CONSTRAINT %I ', indrelid::regclass, conname)
                    || pg_get_constraintdef(c.oid)
                FROM pg_constraint c WHERE conindid = indexrelid AND conrelid = indrelid AND contype <> 'f'),
            pg_get_indexdef(indexrelid))
    FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid WHERE indrelid = to_regclass({SLOT})"""
_GRANTS_AND_TRIGGERS = f"""
    SELECT format('GRANT %s ON %s TO %s%s', privilege_type, oid::regclass,
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
        CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM pg_class, aclexplode(relacl) WHERE oid = to_regclass({SLOT})
    UNION ALL
    SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal AND tgrelid = to_regclass({SLOT})"""


class Postgres(Database):
    driver_error = psycopg.Error
    holds_nan = True
    _streaming: Any = None
    type_names: ClassVar[Mapping[Kind, str]] = {
        "text": "text",
        "integer": "bigint",
        "decimal": "numeric",
        "float": "double precision",
        "boolean": "boolean",
        "date": "date",
        "datetime": "timestamp",
        "instant": "timestamptz",
        "time": "time",
        "binary": "bytea",
        "json": "json",  # jsonb would reorder keys and refuse \u0000
        "other": "text",
    }

    def open(self) -> psycopg.Connection[Any]:
        defaults: dict[str, Any] = {"connect_timeout": 15, "keepalives_idle": 60}
        connection = psycopg.connect(
            "postgresql://" + self.address.url.partition("://")[2],
            autocommit=True,
            client_encoding="utf8",
            cursor_factory=psycopg.ClientCursor,
            **{name: value for name, value in defaults.items() if name not in self.address.options},
        )
        set_json_loads(orjson.Fragment, connection)
        connection.adapters.register_loader("interval", TextLoader)  # a month is no number of days
        # The driver reads only ISO dates, and a server may be set to round floats.
        connection.execute("SET DateStyle = ISO; SET extra_float_digits = 3")
        if self.access == "read":
            connection.execute("BEGIN READ ONLY")
        return connection

    def explain(self, error: Exception) -> str:
        assert isinstance(error, psycopg.Error)
        report = error.diag
        # "COPY t, line 3, column price: ..." names the column. Its line number means nothing to the user.
        column = (report.context or "").partition(", column ")[2]
        parts = [report.message_primary or str(error), report.message_detail, column and f"({column})"]
        return " ".join(" ".join(filter(None, parts)).split())

    def blames_values(self, error: Exception) -> bool:
        state = getattr(error, "sqlstate", None)
        return state.startswith(_ABOUT_VALUES) if state else isinstance(error, psycopg.DataError)

    def is_lost(self) -> bool:
        return bool(self.connection.closed)

    def begin(self) -> None:
        self.run("BEGIN; SET CONSTRAINTS ALL IMMEDIATE")

    def stream(self, sql: str, values: Row) -> Any:
        with self.translating():
            bound = self.connection.cursor().mogrify(self.with_placeholders(sql), values) if values else sql
        self._streaming = self.connection.cursor("windrow")
        return self.cursor(bound, cursor=self._streaming)

    def close(self) -> None:
        super().close()
        if self._streaming:
            self._streaming.close()

    def enter(self, schema: str) -> bool:
        return bool(self.run(_ENTER, schema))

    def tables(self) -> list[str]:
        found = self.run(
            "SELECT relname FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') "
            "AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())"
        )
        return [name for (name,) in found]

    def columns(self, table: str) -> list[Column]:
        found = self.run(_COLUMNS, self.quote(table), table)
        return [Column(name, _type(*type), declared, filling) for name, *type, filling, declared in found]

    def indexes(self, table: str) -> list[Index]:
        found = self.run(_INDEXES, self.quote(table))
        return [Index(name, tuple(columns), unique, sql) for name, columns, unique, sql in found]

    def is_ours(self, table: str) -> bool:
        return self.run(f"SELECT obj_description(to_regclass({SLOT}), 'pg_class')", self.quote(table)) == [
            (OURS,)
        ]

    def referrers(self, table: str) -> list[str]:
        found = self.run(
            "SELECT conrelid::regclass::text FROM pg_constraint "
            f"WHERE confrelid = to_regclass({SLOT}) AND conrelid <> confrelid",
            self.quote(table),
        )
        return [name for (name,) in found]

    def can_drop(self, table: str) -> bool:
        views_and_policies = "classid IN ('pg_rewrite'::regclass, 'pg_policy'::regclass)"
        sql = f"SELECT 1 FROM pg_depend WHERE refobjid = to_regclass({SLOT}) AND {views_and_policies}"
        return not self.run(sql, self.quote(table))

    def spell(self, type: Type, key_width: int = 0) -> str:
        # Bytewise order makes the key's index far quicker to keep than a language's order.
        return super().spell(type) + (' COLLATE "C"' if key_width and type.kind == "text" else "")

    def create(self, table: str, types: Mapping[str, Type], key: Sequence[str] = ()) -> None:
        with self.transaction():
            self.run(f"CREATE TABLE {self.quote(table)} ({self.definitions(types, key)})")
            self.run(f"COMMENT ON TABLE {self.quote(table)} IS {SLOT}", OURS)
            if key:
                self.create_index(table, index_name(table), key, unique=True)

    def create_like(self, table: str, model: str) -> None:
        self.run(f"CREATE TABLE {self.quote(table)} (LIKE {self.quote(model)} INCLUDING ALL)")

    def retype(self, table: str, column: Column, type: Type) -> None:
        name, spelled = self.quote(column.name), self.spell(type)
        value = f"to_json({name})" if type.kind == "json" else f"{name}::{spelled}"
        self.run(f"ALTER TABLE {self.quote(table)} ALTER {name} TYPE {spelled} USING {value}")

    def swap(self, table: str, staged: str, indexes: Sequence[Index]) -> None:
        with self.transaction():
            kept = self.run(_GRANTS_AND_TRIGGERS, *[self.quote(table)] * 2)
            self.drop(table)
            self.rename(staged, table)
            for sql in [*(index.definition for index in indexes), *(sql for (sql,) in kept)]:
                self.run(sql)

    def insert(self, table: str, rows: pl.DataFrame, types: Mapping[str, Type]) -> None:
        rows = rows.with_columns(pl.selectors.binary().bin.encode("hex").str.replace("^", r"\x"))
        sql = f"COPY {self.quote(table)} ({self.listed(rows.columns)}) FROM STDIN"
        with self.translating(), self.connection.cursor().copy(sql) as copy:
            for piece in rows.iter_slices(_COPY_ROWS):
                copy.write(_copy_text(piece))

    def create_scratch(self, name: str, model: str, columns: Sequence[str], position: str) -> None:
        # Left to its defaults the planner reads the whole table for each batch, and compiles the query too.
        self.run("SET random_page_cost = 1; SET jit = off")
        super().create_scratch(name, model, columns, position)

    def clear_scratch(self, name: str) -> None:
        self.run(f"TRUNCATE {self.quote(name)}")

    def exactly(self, value: str, column: Column) -> str:
        # json has no equality, and that of citext ignores case.
        return f'{value}::text COLLATE "C"' if column.type.kind in ("text", "json", "other") else value


def _copy_text(rows: pl.DataFrame) -> memoryview:
    """COPY's own format, which the server reads far quicker than CSV."""
    # Looking is quicker than replacing, and most columns have nothing to escape.
    found = rows.select(pl.selectors.string().str.contains(r"[\\\t\n\r]").any())
    rows = rows.with_columns(rows[each.name].str.replace_many(_ESCAPES) for each in found if each.item())
    text = io.BytesIO()
    rows.write_csv(text, include_header=False, separator="\t", quote_style="never", null_value=r"\N")
    return text.getbuffer()


def _type(name: str, length: int | None, digits: int | None, scale: int | None, seconds: int | None) -> Type:
    if name == "numeric":
        return Type("decimal", digits, scale)
    if name in _CLOCKS:
        return Type(_CLOCKS[name], scale=seconds)
    known = _TYPES.get(name, Type("other"))
    return Type("text", length) if known == TEXT else known
