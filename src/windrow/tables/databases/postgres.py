"""PostgreSQL, through psycopg. Rows go in by COPY."""

import io
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

import polars as pl

from windrow.tables.databases.database import OURS, SLOT, Denied, Incoming
from windrow.tables.databases.names import index_name
from windrow.tables.databases.postgres_session import PostgresSession
from windrow.tables.databases.postgres_values import array_texts
from windrow.tables.databases.types import TEXT, Column, Index, Kind, Type, is_constant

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
    # The server cuts and rounds these without a word.
    "name": Type("text", most_bytes=63),
    '"char"': Type("text", most_bytes=1),
    "money": Type("other", pattern=r"[^.]*(\.[0-9]{0,2}0*[^0-9]*)?"),
}
_CLOCKS: dict[str, Kind] = {
    "timestamp without time zone": "datetime",
    "timestamp with time zone": "instant",
    "time without time zone": "time",
}
# Where the server's own conversion differs from `frames.as_text`.
_AS_TEXT: dict[Kind, str] = {
    "binary": "encode({0}, 'hex')",
    "float": "CASE WHEN abs({0}) >= 1e-5 AND abs({0}) < 1e16 THEN {0}::text::numeric::text "
    "ELSE replace(replace({0}::text, 'e-0', 'e-'), 'Infinity', 'inf') END",
}
_COPY_ROWS = 5000  # the server reads one piece while the next is written
_ESCAPES = {"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"}

_COLUMNS = f"""
    SELECT column_name, data_type, character_maximum_length, numeric_precision, numeric_scale,
        datetime_precision, column_default IS NOT NULL OR is_identity = 'YES' OR is_generated <> 'NEVER',
        format_type(atttypid, atttypmod), column_default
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
_REFUSES_COPY = (
    f"SELECT relkind = 'v' OR row_security_active(oid) FROM pg_class WHERE oid = to_regclass({SLOT})"
)
_MAY_CREATE_SCRATCH = """
    SELECT has_database_privilege(current_database(), 'TEMPORARY')
        AND current_setting('transaction_read_only') = 'off'"""
_GRANTS_AND_TRIGGERS = f"""
    SELECT format('GRANT %s ON %s TO %s%s', privilege_type, oid::regclass,
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
        CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM pg_class, aclexplode(relacl) WHERE oid = to_regclass({SLOT})
    UNION ALL
    SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal AND tgrelid = to_regclass({SLOT})"""


class Postgres(PostgresSession):
    holds_nan = True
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

    @cached_property
    def _scratch_queries(self) -> dict[str, str]:
        return {}

    @cached_property
    def _refuses_copy(self) -> dict[str, bool]:
        return {}

    def later_schema_with(self, table: str) -> str | None:
        found = self.run(
            "SELECT nspname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace "
            f"WHERE pg_class.oid = to_regclass({SLOT}) AND relkind IN ('r', 'p', 'v', 'm', 'f') "
            "AND nspname <> current_schema() AND nspname = ANY(current_schemas(false)) "
            "AND relpersistence <> 't'",
            self.quote(table),
        )
        return found[0][0] if found else None

    def anchored(self, table: str) -> str:
        ((schema,),) = self.run("SELECT current_schema()")
        return f"{self.quote(schema)}.{self.quote(table)}" if schema else self.quote(table)

    def tables(self) -> list[str]:
        found = self.run(
            "SELECT relname FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f') "
            "AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())"
        )
        return [name for (name,) in found]

    def columns(self, table: str) -> list[Column]:
        found = self.run(_COLUMNS, self.quote(table), table)
        return [
            Column(
                name,
                _array_type(declared) if type[0] == "ARRAY" else _type(*type),
                declared,
                filling,
                constant_default=is_constant(default),
            )
            for name, *type, filling, declared, default in found
        ]

    def indexes(self, table: str) -> list[Index]:
        found = self.run(_INDEXES, self.quote(table))
        return [Index(name, tuple(columns), unique, sql) for name, columns, unique, sql in found]

    def is_ours(self, table: str) -> bool:
        return self.run(f"SELECT obj_description(to_regclass({SLOT}), 'pg_class')", self.quote(table)) == [
            (OURS,)
        ]

    def may_alter(self, table: str) -> bool:
        sql = f"SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = to_regclass({SLOT})"
        return self.run(sql, self.quote(table)) != [(False,)]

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
        value = _AS_TEXT.get(column.type.kind, "{0}").format(name) if type.kind == "text" else name
        value = f"({value})::{spelled}"
        self.run(f"ALTER TABLE {self.quote(table)} ALTER {name} TYPE {spelled} USING {value}")

    def swap(self, table: str, staged: str, indexes: Sequence[Index]) -> None:
        with self.transaction():
            kept = self.run(_GRANTS_AND_TRIGGERS, *[self.quote(table)] * 2)
            self.drop(table)
            self.rename(staged, table)
            for sql in [*(index.definition for index in indexes), *(sql for (sql,) in kept)]:
                self.run(sql)

    def insert(self, table: str, rows: pl.DataFrame, types: Mapping[str, Type]) -> None:
        rows = _bytes_as_text(rows)
        into = f"{self.quote(table)} ({self.listed(rows.columns)})"
        if table not in self._refuses_copy:
            self._refuses_copy[table] = self.run(_REFUSES_COPY, self.quote(table))[0][0]
        if self._refuses_copy[table]:
            for piece in rows.iter_slices(_COPY_ROWS):
                values = _values(piece)
                self.run(f"INSERT INTO {into} VALUES {values.sql}", *values.values)
            return
        with self.translating(), self.connection.cursor().copy(f"COPY {into} FROM STDIN") as copy:
            for piece in rows.iter_slices(_COPY_ROWS):
                copy.write(_copy_text(piece))

    def in_own_words(self, values: pl.Series, column: Column) -> pl.Series:
        return array_texts(values, column.declared in ("json[]", "jsonb[]")) if column.type.array else values

    def create_scratch(self, name: str, model: str, columns: Sequence[str], position: str) -> None:
        # Left to its defaults the planner reads the whole table for each batch, and compiles the query too.
        self.settings |= {"random_page_cost": "1", "jit": "off"}
        if self.run(_MAY_CREATE_SCRATCH) != [(True,)]:
            raise Denied("TEMPORARY")
        self._scratch_queries[name] = self.no_rows(model, columns, position)

    def clear_scratch(self, name: str) -> None:
        # It lasts for one transaction: the next may run in another session.
        table, query = self.quote(name), self._scratch_queries[name]
        self.run(f"CREATE TEMPORARY TABLE IF NOT EXISTS {table} ON COMMIT DROP AS {query}; TRUNCATE {table}")

    def drop_scratch(self, name: str) -> None:
        pass

    def inline(self, rows: pl.DataFrame, model: str, columns: Sequence[Column]) -> Incoming:
        # A first row of nulls gives the others the table's types.
        typed = ", ".join(
            f"(SELECT {name} FROM {self.quote(model)} LIMIT 0)" for name in map(self.quote, rows.columns[1:])
        )
        values = _values(_bytes_as_text(rows))
        listing = f"(VALUES (NULL::bigint, {typed}), {values.sql}) v ({self.listed(rows.columns)})"
        return Incoming(
            f"(SELECT * FROM {listing} WHERE {self.quote(rows.columns[0])} IS NOT NULL)", values.values
        )

    def exactly(self, value: str, column: Column) -> str:
        # json has no equality, and that of citext ignores case.
        return f'{value}::text COLLATE "C"' if column.type.kind in ("text", "json", "other") else value


def _bytes_as_text(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.selectors.binary().bin.encode("hex").str.replace("^", r"\x"))


def _values(rows: pl.DataFrame) -> Incoming:
    """The rows of a VALUES list. All cells are text, which takes on the type of its place."""
    row = f"({', '.join(SLOT * rows.width)})"
    cells = [cell for each in rows.cast(pl.String).iter_rows() for cell in each]
    return Incoming(", ".join([row] * rows.height), cells)


def _copy_text(rows: pl.DataFrame) -> memoryview:
    """COPY's own format, which the server reads far quicker than CSV."""
    # Looking is quicker than replacing, and most columns have nothing to escape.
    found = rows.select(pl.selectors.string().str.contains(r"[\\\t\n\r]").any())
    rows = rows.with_columns(rows[each.name].str.replace_many(_ESCAPES) for each in found if each.item())
    text = io.BytesIO()
    rows.write_csv(text, include_header=False, separator="\t", quote_style="never", null_value=r"\N")
    return text.getbuffer()


def _array_type(declared: str) -> Type:
    """The server would round the items of numeric(4,2)[] or timestamp(0)[]."""
    scale = re.match(r"(?:numeric\(\d+,|time\w*\()(\d+)\)", declared)
    unrounded = scale and rf"([^.eE]|[eE][^-]|\.[0-9]{{0,{scale[1]}}}0*[^0-9.eE])*"
    return Type("other", array=True, pattern=unrounded or None)


def _type(name: str, length: int | None, digits: int | None, scale: int | None, seconds: int | None) -> Type:
    if name == "numeric":
        return Type("decimal", digits, scale)
    if name in _CLOCKS:
        return Type(_CLOCKS[name], scale=seconds)
    known = _TYPES.get(name, Type("other"))
    return Type("text", length) if known == TEXT else known
