"""Steps that change a database."""

from typing import Any

from windrow.flow.escaping import literal
from windrow.flow.template import Template
from windrow.importers.kettle.connections import Connection, marked
from windrow.importers.kettle.fields import NUMERIC, Field, value_sql
from windrow.importers.kettle.settings import Settings, refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.database_reads import cell, key_tests, same, sql_of, table_of
from windrow.importers.kettle.variables import REFERENCE, template
from windrow.language import tr
from windrow.tables.databases.statements import split

# The cattle platform's scripts have this in a table's name, where the workbook's name is to go.
YEAR_MARKER = "tableYearTemplate"
ONE_ROW = "(select 1 as one{}) just_one"
# What follows an insert to get its key. PostgreSQL's driver gives Kettle the table's first column too.
_GENERATED = {
    "mysql": ";\nselect last_insert_id()",
    "mariadb": ";\nselect last_insert_id()",
    "sqlite": ";\nselect last_insert_rowid()",
    "mssql": ";\nselect @@identity",
    "postgresql": " returning *",
}
_STATISTICS = {
    "update_field": "update",
    "insert_field": "insert",
    "delete_field": "delete",
    "read_field": "select",
}


def one_row(db: Connection) -> str:
    return ONE_ROW.format(" from dual" * db.scheme.startswith("oracle"))


def table_output(step: Step) -> None:
    step.forbid("auto_update_table_structure")
    rows = step.rows
    listed = step.each("fields/field") if step.flag("specify_fields") else []
    columns = [(rows.field(xml.text("stream_name")), xml.text("column_name")) for xml in listed]
    table = template(step.expanded("table"))
    if step.flag("tablename_in_field"):
        source = rows.field(step.text("tablename_field"))
        year = _workbook_name(step)
        dated = year and rows.temporary("table", f"replace({source.sql}, '{YEAR_MARKER}', {year})")
        table = f"{{{dated or source.name}}}"
        if not listed and (year or not step.flag("tablename_in_table")):
            kept = [each for each in rows.all_fields() if each != source or step.flag("tablename_in_table")]
            columns = [(each, each.name) for each in kept]
    elif step.flag("partitioning_enabled") or (YEAR_MARKER in table and _workbook_name(step)):
        columns = columns or [(each, each.name) for each in rows.all_fields()]
        if step.flag("partitioning_enabled"):
            part = rows.temporary("part", rows.field(step.text("partitioning_field")).sql)
            rows.convert(
                part, {"to": "text", "mask": "yyyyMMdd" if step.flag("partitioning_daily") else "yyyyMM"}
            )
            table += f"_{{{part}}}"
        else:
            table = table.replace(YEAR_MARKER, f"{{{rows.temporary('year', _workbook_name(step))}}}")
    if step.flag("return_keys") and step.text("return_field"):
        _insert_for_key(step, columns or [(each, each.name) for each in rows.all_fields()])
    else:
        _write(step, table, columns, step.flag("truncate") and not step.flag("tablename_in_field"))
    if step.flag("ignore_errors") and not step.error_target:
        rows.link.entry.tolerant = True


def _insert_for_key(step: Step, columns: list[tuple[Field, str]]) -> None:
    step.forbid("truncate", "tablename_in_field", "partitioning_enabled")
    db = step.database()
    if db.kind not in _GENERATED:
        refuse_option("return_keys", db.kind or step.text("connection"))
    names = ", ".join(db.name(literal(name)) for _, name in columns)
    cells = ", ".join(f"{{{source.name}}}" for source, _ in columns)
    insert = f"insert into {table_of(step, db)} ({names}) values ({cells})"
    statements = (insert + _GENERATED[db.kind]).rsplit(";\n", 1)
    key = step.rows.add(Field(step.text("return_field"), "Integer"))
    run_each(step, db, *statements, answers={key.name: len(statements)})


def sequence_values(step: Step, new: Field) -> None:
    db = step.database()
    name = ".".join(filter(None, (step.expanded("schema"), step.expanded("seqname"))))
    query = f"select {db.next_value(template(name))}" + " from dual" * (db.kind == "oracle")
    run_each(step, db, query, answers={new.name: 1})


def _workbook_name(step: Step) -> str | None:
    """SQL for the base name of the file that a row came from, in a script that has the marker."""
    steps = step.pipeline.steps.values()
    if not any(YEAR_MARKER in text for each in steps for text in each.element.itertext()):
        return None
    named = (step.rows.find(each.text("filefield")) for each in steps if each.type == "ExcelInput")
    if (file := next(filter(None, named), None)) is None:
        return None
    return f"substring_index(substring_index(replace({file.sql}, '\\\\', '/'), '/', -1), '.', 1)"


def _write(step: Step, table: str, columns: list[tuple[Field, str]], replaces: bool) -> None:
    rows, schema, mapping = step.rows, template(step.expanded("schema") or step.database().schema), {}
    for source, name in columns:
        mapping[rows.temporary("copy", source.sql) if source.name in mapping else source.name] = literal(name)
    options: dict[str, Any] = {"db": step.database().db, "table": f"{schema}.{table}" if schema else table}
    options |= {"mode": "replace"} if replaces else {}
    if mapping:
        options["columns"] = (
            list(mapping.values()) if all(old == new for old, new in mapping.items()) else mapping
        )
    rows.then("write_table", options | {"alter": False})


def bulk_load(step: Step) -> None:
    step.forbid("replace", "ignore")
    columns = []
    for xml in step.each("mapping"):
        source = step.rows.field(xml.text("field_name"))
        if xml.text("date_mask", "field_format_ok") == "DATE":
            source = Field(step.rows.temporary("date", f"date({source.sql})"))
        columns.append((source, xml.text("stream_name")))
    _write(step, template(step.expanded("table")), columns, step.text("load_action").upper() == "TRUNCATE")


def run_each(step: Step, db: Connection, *statements: str, answers: dict[str, int] | None = None) -> None:
    """`answers` has new columns, each with the number of the statement that fills it."""
    _run(step, db.options("sql", ";\n".join(statements)), answers or {})


def _run(step: Step, options: dict[str, Any], answers: dict[str, int]) -> None:
    for name in answers:  # a preview runs no SQL, and shows these
        step.rows.derive(name, "cast(null as signed)")
    step.rows.then("run_sql", options | {"when": "each_row"} | ({"answers": answers} if answers else {}))


def _run_counted(step: Step, db: Connection, *statements: tuple[str, str]) -> None:
    """Each statement comes with the metric that its answer adds to. Queries run only if that is wanted."""
    measured = step.pipeline.is_measured(step.name)
    listed = [
        (sql, metric) for sql, metric in statements if sql and (measured or not sql.startswith("select"))
    ]
    columns = {
        at: step.rows.temporary(metric) for at, (_, metric) in enumerate(listed, 1) if metric and measured
    }
    run_each(step, db, *(sql for sql, _ in listed), answers={name: at for at, name in columns.items()})
    step.counts = {listed[at - 1][1]: (step.rows.copy(), name) for at, name in columns.items()}


def _values(step: Step, db: Connection, listed: list[Settings]) -> dict[str, str]:
    return {db.name(literal(xml.text("name"))): cell(step, xml.text("rename", "name")) for xml in listed}


def _statements(step: Step, db: Connection) -> dict[str, str]:
    table, where = table_of(step, db, "lookup/"), key_tests(step, db, step.each("lookup/key"))
    listed = step.each("lookup/value")
    values = _values(step, db, listed)
    changed = _values(step, db, [xml for xml in listed if xml.flag("update", default=True)])
    insert = (
        f"insert into {table} ({', '.join(values)})\nselect {', '.join(values.values())} from {one_row(db)}"
    )
    sets = ", ".join(f"{column} = {value}" for column, value in changed.items())
    unchanged = " and ".join(same(column, value) for column, value in changed.items())
    return {
        "changing": sets
        and f"select count(*) from {table} where {where} and case when {unchanged} then 0 else 1 end = 1",
        "find": f"select 1 from {table} where {where}",
        "insert": insert,
        "insert_new": f"{insert}\nwhere not exists (select 1 from {table} where {where})",
        "update": sets and f"update {table} set {sets}\nwhere {where}",
        "delete": f"delete from {table} where {where}",
    }


def insert_update(step: Step) -> None:
    sql = _statements(step, db := step.database())
    updates = [] if step.flag("update_bypassed") else [(sql["changing"], "updated"), (sql["update"], "")]
    _run_counted(step, db, *updates, (sql["insert_new"], "output"))


def _look_up(step: Step, db: Connection, query: str) -> str:
    """A column that is null where the query finds nothing."""
    found = step.rows.temporary("found")
    step.rows.then("lookup_table", db.options("query", query) | {"into": [found], "rows": 1})
    return found


def _reject_missing(step: Step, where: str, code: str) -> None:
    step.reject(where, tr("The row to update was not found.", "没有找到要更新的行。"), code=code)


def update(step: Step) -> None:
    rows, sql = step.rows, _statements(step, db := step.database())
    flags = step.flag("error_ignored") and step.text("ignore_flag_field")
    if flags or not (step.flag("skip_lookup") or step.flag("error_ignored")):
        found = _look_up(step, db, sql["find"])
        if flags:
            rows.compute(rows.add(Field(str(flags), "Boolean")), f"{found} is not null", "Boolean")
        else:
            _reject_missing(step, f"{found} is null", "UPD001")
    _run_counted(step, db, (sql["changing"], "updated"), (sql["update"] or refuse_option("lookup/value"), ""))


def delete(step: Step) -> None:
    run_each(step, db := step.database(), _statements(step, db)["delete"])


def synchronize(step: Step) -> None:
    step.forbid("tablename_in_field")
    db, order = step.database(), step.rows.field(step.text("operation_order_field"))
    sql, statements = _statements(step, db), []
    if step.flag("perform_lookup"):
        inserts = f"binary {order.sql} <=> {value_sql(step.now('order_insert'))}"
        _reject_missing(step, f"{_look_up(step, db, sql['find'])} is null and not ({inserts})", "SUYNC002")
    for action, joint in (("insert", "where"), ("update", "and"), ("delete", "and")):
        if sql[action] and (word := step.now(f"order_{action}")):
            flag = step.rows.temporary(action, f"ifnull(binary {order.sql} = {value_sql(word)}, 0)")
            statements.append(f"{sql[action]} {joint} {{{flag}}} = 1")
    run_each(step, db, *statements)


def execute(step: Step) -> None:
    db, sql = step.database(), sql_of(step, step.flag("replace_variables"))
    if not step.flag("execute_each_row") and step.text(*_STATISTICS):
        step.rows = step.script.blank()
        _run_with_statistics(step, db, db.options("sql", marked(sql, [])[0]))
        return
    if not step.flag("execute_each_row"):
        step.rows = step.script.blank().then(
            "run_sql", db.options("sql", marked(sql, [])[0]) | {"when": "start"}
        )
        return
    rows, arguments = step.rows, step.names("arguments/argument/name")
    binds = step.flag("set_params")
    names = [
        each.name if binds or each.type in ("String", *NUMERIC) else rows.text(each) for each in arguments
    ]
    statement, bare = marked(sql, names, in_quotes=not binds)
    options = db.options("sql", statement)
    # Kettle pastes the values in. Those that stand as values anyway are bound instead.
    texts = {name for name, each in zip(names, arguments, strict=True) if each.type not in NUMERIC}
    if not (binds or step.flag("quoteString")) and (pasted := [name for name in bare if name in texts]):
        options["paste"] = [*map(literal, dict.fromkeys(pasted))]
    _run_with_statistics(step, db, options)


def _run_with_statistics(step: Step, db: Connection, options: dict[str, Any]) -> None:
    """Kettle tells what a statement does by its first word."""
    rows, wanted = step.rows, [tag for tag in _STATISTICS if step.text(tag)]
    kind = {"postgresql": "postgres", "mariadb": "mysql"}.get(db.kind, db.kind)
    statements = split(Template(REFERENCE.sub("0", options["sql"])), kind, "sql") if wanted else []
    if any(
        each.starts_with("begin|start|commit" + "|select" * ("read_field" in wanted)) for each in statements
    ):
        step.forbid(*wanted)
    parts = {
        tag: {
            rows.temporary("count"): at
            for at, each in enumerate(statements, 1)
            if each.starts_with(_STATISTICS[tag])
        }
        for tag in wanted
    }
    _run(step, options, {name: at for part in parts.values() for name, at in part.items()})
    for tag, part in parts.items():
        rows.derive(rows.add(Field(step.text(tag), "Integer")).name, " + ".join(part) or "0")


def execute_row(step: Step) -> None:
    step.forbid("sqlFromfile", "insert_field", "update_field", "delete_field", "read_field")
    name = step.rows.field(step.text("sql_field")).name
    step.rows.then("run_sql", {"db": step.database().db, "sql": f"{{{name}}}", "paste": [literal(name)]})


def procedure(step: Step) -> None:
    db, listed, rows = step.database(), step.each("lookup/arg"), step.rows_or_one()
    for xml in (xml for xml in listed if xml.text("direction", default="IN") != "IN"):
        refuse_option("direction", xml.text("direction"))
    call = (
        f"{template(step.expanded('procedure'))}({', '.join(cell(step, xml.text('name')) for xml in listed)})"
    )
    if not step.text("result/name"):
        run_each(step, db, f"call {call}")
        return
    new = rows.add(Field.read(step.child("result")))
    query = f"select {call} from {one_row(db)}"
    rows.then("lookup_table", db.options("query", query) | {"into": [literal(new.name)]})
    rows.convert(new.name, new.reading())
