"""Steps that query a database."""

from dataclasses import replace
from typing import Any

from windrow.flow.escaping import literal
from windrow.importers.kettle.connections import Connection, count_marks, marked
from windrow.importers.kettle.fields import Field, name_sql, text_sql
from windrow.importers.kettle.other_files import included_text
from windrow.importers.kettle.settings import Settings, refuse, refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.columns import trimming
from windrow.importers.kettle.stream import Stream
from windrow.importers.kettle.variables import REFERENCE, template

_DIALECTS = {
    "mysql": "mysql",
    "mariadb": "mysql",
    "postgresql": "postgres",
    "sqlite": "sqlite",
    "oracle": "oracle",
}
_WRITERS = ("TableOutput", "Dummy")


def table_of(step: Step, db: Connection, within: str = "") -> str:
    return db.table(step.expanded(f"{within}schema"), step.expanded(f"{within}table"))


def cell(step: Step, name: str) -> str:
    return f"{{{step.rows.field(name).name}}}"


def key_tests(step: Step, db: Connection, keys: list[Settings]) -> str:
    """The WHERE of a lookup, an update or a delete."""
    tests = []
    for key in keys:
        column, test = db.name(literal(key.text("field"))), key.text("condition", default="=").upper()
        if test in ("IS NULL", "IS NOT NULL"):
            tests.append(f"{column} {test.lower()}")
            continue
        value = cell(step, key.text("name"))
        if test == "BETWEEN":
            tests.append(f"{column} between {value} and {cell(step, key.text('name2'))}")
        elif test == "= ~NULL":
            tests.append(same(column, value))
        elif test in ("=", "<>", "<", "<=", ">", ">=", "LIKE"):
            tests.append(f"{column} {test.lower()} {value}")
        else:
            refuse_option("condition", test)
    return " and ".join(tests) or refuse("It has no keys.", "它没有关键字段。")


def same(column: str, value: str) -> str:
    return f"({column} = {value} or {column} is null and {value} is null)"


def sql_of(step: Step, substitutes: bool) -> str:
    text = (
        included_text(step.variables, step.text("sql_from_file"))
        if step.text("sql_from_file")
        else step.text("sql")
    )
    if not (text := text.replace("\r\n", "\n").strip()):
        refuse("It has no SQL.", "它没有 SQL。")
    return step.variables.expand(text) if substitutes else literal(text)


def _column_names(sql: str, db: Connection) -> list[str] | None:
    """The names of a query's columns, if its text alone tells them."""
    import sqlglot
    from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

    dialect = _DIALECTS.get(db.scheme.partition("+")[0])
    try:
        tree = sqlglot.parse_one(REFERENCE.sub("x__", sql), read=dialect)
    except sqlglot.errors.SqlglotError:
        return None
    if not isinstance(tree, sqlglot.exp.Query) or tree.is_star:
        return None
    tree = normalize_identifiers(tree, dialect) if dialect in ("postgres", "oracle") else tree
    named = all(isinstance(each, sqlglot.exp.Alias | sqlglot.exp.Column) for each in tree.selects)
    names = tree.named_selects
    return (
        names
        if named and "x__" not in "".join(names) and len({*map(str.lower, names)}) == len(names)
        else None
    )


def _add_columns(rows: Stream, options: dict[str, Any], sql: str, db: Connection) -> None:
    """Query for each row."""
    if names := _column_names(sql, db):
        rows.then("lookup_table", options | {"into": [literal(rows.add(Field(name)).name) for name in names]})
    else:
        rows.then("lookup_table", options).opened()


def table_input(step: Step) -> None:
    db, sql = step.database(), sql_of(step, step.flag("variables_active"))
    if step.text("lookup") in step.incoming and (marks := count_marks(sql)):
        step.rows = rows = step.side("lookup")
        columns = _by_position(rows, marks) if rows.unknown else [each.name for each in rows.fields]
        if not step.flag("execute_each_row") and 0 < len(columns) < marks:
            columns = _side_by_side(rows, -(-marks // len(columns)))
        elif not step.flag("execute_each_row"):
            rows.limit(1)
        rows.fields, rows.spare = [], []
        options = db.options("query", marked(sql, columns)[0]) | {"missing": "drop", "keep": []}
        _add_columns(rows, options | ({"rows": limit} if (limit := step.count("limit")) > 0 else {}), sql, db)
        return
    step.rows = rows = step.script.start("read_table", db.options("query", marked(sql, [])[0]))
    rows.link.entry.after += [each.link.entry for each in step.incoming.values()]
    # Reading the query takes time, and is of no use to steps that take the rows as they are.
    simple = all(each.type in ("TableInput", *_WRITERS) for each in step.pipeline.steps.values())
    if not simple and (names := _column_names(sql, db)):
        rows.fields = [Field(name, origin=step.name) for name in names]
        if db.scheme.partition("+")[0] not in _DIALECTS:
            rows.then("rename", {"columns": {name: literal(name) for name in names}, "ignore_case": True})
    else:
        rows.opened()
    rows.limit(step.count("limit"))


def _by_position(rows: Stream, count: int) -> list[str]:
    """Names for the fields of rows whose own names only a run can tell, as after `select max(id)`."""
    names = [rows.script.temporary("p") for _ in range(count)]
    rows.python(f"dict(zip({names!r}, row.values(), strict=True))", keep=[])
    rows.unknown = []
    return names


def _side_by_side(rows: Stream, count: int) -> list[str]:
    """The fields of several rows as one, since Kettle fills the marks from all its rows in turn."""
    number = rows.numbered(start=0)
    picks = {rows.script.temporary("p"): (at, each) for at in range(count) for each in rows.fields}
    listed = (f"max(if({number} = {at}, {each.sql}, null)) as {name}" for name, (at, each) in picks.items())
    rows.then("sql", f"select {', '.join(listed)} from input")
    return list(picks)


def _joining(step: Step) -> dict[str, Any]:
    limit = {"rows": step.number("rowlimit")} if step.number("rowlimit") > 0 else {}
    return limit | ({} if step.flag("outer_join") else {"missing": "drop"})


def join(step: Step) -> None:
    db, sql = step.database(), sql_of(step, step.flag("replace_vars"))
    query, _ = marked(sql, [each.name for each in step.names("parameter/field/name")])
    _add_columns(step.rows, db.options("query", query) | _joining(step), sql, db)


def dynamic_sql(step: Step) -> None:
    db, name = step.database(), step.rows.field(step.text("sql_fieldname")).name
    step.forbid("replace_vars")
    options = {"db": db.db, "query": f"{{{name}}}", "paste": [literal(name)]}
    _add_columns(step.rows, options | _joining(step), sql_of(step, False), db)


def lookup(step: Step) -> None:
    db, rows, listed = step.database(), step.rows, step.each("lookup/value")
    columns = ", ".join(db.name(literal(xml.text("name"))) for xml in listed) or "1"
    where = key_tests(step, db, step.each("lookup/key"))
    query = f"select {columns} from {table_of(step, db, 'lookup/')} where {where}"
    query += f" order by {marked(step.expanded('lookup/orderby'), [])[0]}" * bool(step.text("lookup/orderby"))
    made = [rows.add(replace(Field.read(xml, type=""), name=xml.text("rename", "name"))) for xml in listed]
    count = rows.temporary("matches")
    options = {
        "into": [literal(each.name) for each in made] or [rows.temporary("one")],
        "rows": 1,
        "count": count,
    }
    dropping = {"missing": "drop"} if step.flag("lookup/eat_row_on_failure") else {}
    if dropping and step.error_target:
        dropping = {}
    rows.then("lookup_table", db.options("query", query) | options | dropping)
    if step.flag("lookup/eat_row_on_failure") and step.error_target:
        step.reject(f"{count} = 0", "No lookup found", code="DBL001")
    if step.flag("lookup/fail_on_multiple"):
        step.reject(f"{count} > 1", "The lookup found more than one row.")
    for new in (new for new in made if new.type):
        rows.convert(new.name, new.reading())
    for new, xml in zip(made, listed, strict=True):
        if xml.text("default"):
            rows.compute(
                new, f"if({count} = 0, {step.constant(new, xml.text('default'))}, {new.sql})", new.type
            )
        if new.type == "String" and (trim := trimming(xml)):
            rows.convert(new.name, {"to": "text", "trim": trim})


def table_test(db: Connection, schema: str, table: str) -> str:
    """A query that finds a row if the table exists. `schema` and `table` are SQL."""
    kind = db.scheme.partition("+")[0]
    if kind == "sqlite":
        return f"select 1 as found from sqlite_master where lower(name) = lower({table})"
    if kind == "oracle":
        owner = f"owner = upper({schema or 'user'})"
        return f"select 1 as found from all_tables where table_name = upper({table}) and {owner}"
    here = {"mysql": "database()", "mariadb": "database()", "mssql": "schema_name()"}.get(
        kind, "current_schema"
    )
    return (
        "select 1 as found from information_schema.tables "
        f"where lower(table_name) = lower({table}) and lower(table_schema) = lower({schema or here})"
    )


def column_test(db: Connection, schema: str, table: str, column: str) -> str:
    if db.kind == "sqlite":
        return f"select 1 as found from pragma_table_info({table}) where lower(name) = lower({column})"
    query = table_test(db, schema, table).replace("all_tables", "all_tab_columns", 1)
    return f"{query.replace('.tables ', '.columns ', 1)} and lower(column_name) = lower({column})"


def column_exists(step: Step) -> None:
    db, schema = step.database(), step.expanded("schemaname")
    in_field = step.flag("istablenameInfield")
    table = (
        cell(step, step.text("tablenamefield"))
        if in_field
        else template(text_sql(step.expanded("tablename")))
    )
    _found(
        step, db, column_test(db, schema and f"'{schema}'", table, cell(step, step.text("columnnamefield")))
    )


def table_exists(step: Step) -> None:
    db, schema = step.database(), step.expanded("schemaname")
    _found(step, db, table_test(db, schema and f"'{schema}'", cell(step, step.text("tablenamefield"))))


def _found(step: Step, db: Connection, query: str) -> None:
    rows, found = step.rows, step.rows.temporary("found")
    rows.then("lookup_table", db.options("query", query) | {"into": [found], "rows": 1})
    rows.compute(
        rows.add(Field(step.now("resultfieldname"), "Boolean")), f"{name_sql(found)} is not null", "Boolean"
    )
