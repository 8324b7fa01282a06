"""Dimension tables, kept up by SQL that the database runs for each row."""

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field
from windrow.importers.kettle.settings import Settings, refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.database_reads import cell, same, table_of
from windrow.importers.kettle.steps.database_writes import one_row, run_each

_KINDS = (
    "Insert",
    "Update",
    "Punch through",
    "DateInsertedOrUpdated",
    "DateInserted",
    "DateUpdated",
    "LastVersion",
)


class _Table:
    def __init__(self, step: Step) -> None:
        self.step, self.db = step, step.database()
        self.name, self.key = table_of(step, self.db), self.column(step, "fields/return/name")
        self.keys = self.values(step.each("fields/key"))
        self.method = step.text("fields/return/creation_method") or (
            "autoinc" if step.flag("fields/return/use_autoinc") else "tablemax"
        )

    def column(self, xml: Settings, tag: str = "lookup") -> str:
        return self.db.name(literal(xml.text(tag)))

    def values(self, listed: list[Settings]) -> dict[str, str]:
        return {self.column(xml): cell(self.step, xml.text("name")) for xml in listed}

    def insert(self, values: dict[str, str], source: str, where: str) -> str:
        """With the next technical key."""
        if self.method == "tablemax":
            values = {self.key: "next_key"} | values
            source += f", (select coalesce(max({self.key}), 0) + 1 as next_key from {self.name}) counted"
        elif self.method == "sequence":
            values = {self.key: self.db.next_value(self.step.expanded("sequence"))} | values
        columns, cells = ", ".join(values), ", ".join(values.values())
        return f"insert into {self.name} ({columns})\nselect {cells}\nfrom {source}\nwhere {where}"

    def update(self, values: dict[str, str], where: str) -> str:
        changes = ", ".join(f"{column} = {value}" for column, value in values.items())
        return f"update {self.name} set {changes}\nwhere {where}"

    def fetch(self, columns: list[str], where: str, into: list[Field]) -> None:
        query = f"select {', '.join(columns)} from {self.name} where {where}"
        options = {"into": [literal(each.name) for each in into], "rows": 1}
        self.step.rows.then("lookup_table", self.db.options("query", query) | options)


def combination(step: Step) -> None:
    step.forbid("crc")
    table, rows = _Table(step), step.rows
    where = " and ".join(same(column, value) for column, value in table.keys.items())
    stamp = (
        {table.column(step, "last_update_field"): "current_timestamp"}
        if step.text("last_update_field")
        else {}
    )
    absent = f"not exists (select 1 from {table.name} where {where})"
    run_each(step, table.db, table.insert(table.keys | stamp, one_row(table.db), absent))
    table.fetch([table.key], where, [rows.add(Field(step.text("fields/return/name"), "Integer"))])
    if step.flag("replace"):
        rows.remove(step.names("fields/key/name"))


def dimension(step: Step) -> None:
    if step.flag("use_start_date_alternative") and step.flag("update"):
        step.forbid("start_date_alternative")
    table, rows, listed = _Table(step), step.rows, step.each("fields/field")
    start, end = table.column(step, "fields/date/from"), table.column(step, "fields/date/to")
    moment = (
        cell(step, step.text("fields/date/name"))
        if step.text("fields/date/name")
        else f"{{{rows.temporary('now', 'now()')}}}"
    )
    keys = " and ".join(f"{column} = {value}" for column, value in table.keys.items())
    current = f"{keys} and ({start} is null or {start} <= {moment}) and {end} > {moment}"
    if step.flag("update"):
        run_each(step, table.db, *_versions(table, listed, keys, current, moment))
        listed = []
    key = rows.add(Field(step.text("fields/return/rename", "fields/return/name"), "Integer"))
    made = [rows.add(Field(xml.text("name", "lookup"))) for xml in listed]
    table.fetch([table.key, *map(table.column, listed)], current, [key, *made])
    rows.derive(key.name, f"ifnull({key.sql}, 0)")  # the key of the unknown member


def _versions(table: _Table, listed: list[Settings], keys: str, current: str, moment: str) -> list[str]:
    step, name, just_one = table.step, table.name, one_row(table.db)
    start, end, version = (
        table.column(step, f"fields/{tag}") for tag in ("date/from", "date/to", "return/version")
    )
    kinds: dict[str, dict[str, str]] = {kind: {} for kind in _KINDS}
    for xml in listed:
        kind = {"Y": "Insert", "N": "Update", "PunchThrough": "Punch through"}.get(
            xml.text("update"), xml.text("update")
        )
        if kind not in kinds:
            refuse_option("update", kind)
        value = (
            "current_timestamp"
            if "Date" in kind
            else "'Y'"
            if kind == "LastVersion"
            else cell(step, xml.text("name"))
        )
        kinds[kind][table.column(xml)] = value
    first, last = (
        f"'{step.number('min_year', default=1900)}-01-01 00:00:00'",
        f"'{step.number('max_year', default=2199)}-12-31 23:59:59'",
    )
    if table.db.scheme.startswith(("postgres", "oracle")):
        first, last = f"timestamp {first}", f"timestamp {last}"
    values = table.keys | {
        column: value for kind in _KINDS if kind != "DateUpdated" for column, value in kinds[kind].items()
    }
    stamps = kinds["DateInsertedOrUpdated"] | kinds["DateUpdated"]

    def differs(columns: dict[str, str]) -> str:
        tests = " and ".join(same(column, value) for column, value in columns.items())
        return f"case when {tests} then 0 else 1 end = 1"

    statements = []
    if table.method != "autoinc":
        unknown = f"not exists (select 1 from {name} where {table.key} = 0)"
        statements.append(
            f"insert into {name} ({table.key}, {version}) select 0, 1 from {just_one} where {unknown}"
        )
    if kinds["Insert"]:
        changed = f"{current} and {differs(kinds['Insert'])}"
        statements.append(
            table.insert({version: f"{version} + 1", start: moment, end: end} | values, name, changed)
        )
        statements.append(
            table.update({end: moment} | stamps | dict.fromkeys(kinds["LastVersion"], "'N'"), changed)
        )
    absent = f"not exists (select 1 from {name} where {current})"
    statements.append(table.insert({version: "1", start: first, end: last} | values, just_one, absent))
    for kind, where in (("Update", current), ("Punch through", keys)):
        if kinds[kind]:
            statements.append(table.update(kinds[kind] | stamps, f"{where} and {differs(kinds[kind])}"))
    return statements
