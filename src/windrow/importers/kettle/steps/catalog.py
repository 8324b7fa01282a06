"""Kettle's "Get table names"."""

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field, text_sql
from windrow.importers.kettle.settings import refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.variables import template

_TABLES = (
    "select table_schema as owner, table_name as name from information_schema.tables where table_type = "
)
_STANDARD = {  # in the order that Kettle gives them
    "Schema": "select schema_name as owner, schema_name as name from information_schema.schemata",
    "Table": _TABLES + "'BASE TABLE'",
    "View": _TABLES + "'VIEW'",
    "Procedure": "select routine_schema as owner, routine_name as name from information_schema.routines"
    " where routine_type = 'PROCEDURE'",
}
_SQLITE = "select 'main' as owner, name from sqlite_master where name not glob 'sqlite_*' and type = "
_USERS = "owner not in ('pg_catalog', 'information_schema')"
_QUERIES = {  # with the test for a schema, where none is named. A kind that is missing does not exist there
    "mysql": (_STANDARD, "owner = database()"),
    "mariadb": (_STANDARD, "owner = database()"),
    "postgresql": (_STANDARD, _USERS),
    "mssql": (
        _STANDARD | {"Synonym": "select schema_name(schema_id) as owner, name from sys.synonyms"},
        _USERS,
    ),
    "sqlite": ({"Table": _SQLITE + "'table'", "View": _SQLITE + "'view'"}, _USERS),
}


def table_names(step: Step) -> None:
    step.forbid("includeCatalog", "sqlcreationfieldname", "dynamicSchema", "addSchemaInOutput")
    db, schema = step.database(), template(step.expanded("schemaname"))
    queries, usual = _QUERIES.get(db.kind) or refuse_option("connection", db.kind or step.text("connection"))
    where = f"owner = {text_sql(schema)}" if schema else usual
    name = Field(step.now("tablenamefieldname"), "String")
    kind = step.script.temporary("kind")
    parts = [
        step.script.start(
            "read_table",
            db.options("query", f"select name from ({query}) listed where {where} order by owner, name"),
        ).then("derive", {kind: f"'{label.upper()}'"})
        for label, query in queries.items()
        if step.flag(f"include{label}")
    ] or refuse_option("includeTable", "N")
    step.rows = rows = parts[0].then("union", "append", *parts[1:]) if parts[1:] else parts[0]
    rows.then("rename", {"columns": {"name": literal(rows.add(name).name)}, "ignore_case": True})
    rows.spare.append(kind)
    if new := step.new("objecttypefieldname"):
        rows.derive(new.name, kind)
    if new := step.new("issystemobjectfieldname", "Boolean"):
        rows.compute(new, "false", "Boolean")
