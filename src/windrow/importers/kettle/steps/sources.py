"""Steps that make rows or values from nothing."""

import re
from dataclasses import replace
from typing import Any

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field, name_sql, text_sql, value_sql
from windrow.importers.kettle.settings import Settings, refuse_option, refuse_unknown_types
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.columns import constant, parse

_TODAY = "timestamp(curdate())"
_PERIODS = {  # the start of the present one, and its length
    "day": (_TODAY, "1 day"),
    "week": (f"{_TODAY} - interval weekday(now()) day", "7 day"),
    "week us": (f"{_TODAY} - interval (dayofweek(now()) - 1) day", "7 day"),
    "month": (f"{_TODAY} - interval (day(now()) - 1) day", "1 month"),
    "quarter": ("timestamp(makedate(year(now()), 1)) + interval (quarter(now()) * 3 - 3) month", "3 month"),
    "year": ("timestamp(makedate(year(now()), 1))", "1 year"),
}
_DAYS = {"yesterday": "last day", "today": "this day", "tomorrow": "next day"}
_RANGE_SOURCES = ("info/log/trans-log-table/table", "info/log/table", "info/maxdate/table")
_MACHINE = {
    "ip address": "import socket\nsocket.gethostbyname(socket.gethostname())",
    "hostname": "import socket\nsocket.gethostname()",
    "hostname real": "import socket\nsocket.gethostname()",
    "current pid": "import os\nos.getppid()",
}
_UUID = (Field("", "String", length=36), "import uuid\nstr(uuid.uuid4())")
_RANDOM = {
    "random number": (Field("", "Number", length=10, precision=5), "import random\nrandom.random()"),
    "random integer": (Field("", "Integer", length=10), "import random\nrandom.randrange(-2**31, 2**31)"),
    "random string": (
        Field("", "String", length=13),
        'import random\n"".join(random.choices("0123456789abcdefghijklmnopqrstuv", k=13))',
    ),
    "random uuid": _UUID,
    "random uuid4": _UUID,
}


def generate_rows(step: Step) -> None:
    step.forbid("never_ending")
    limit = step.expanded("limit", default="0")
    step.rows = step.script.blank(int(limit) if limit.isdecimal() else limit)
    constant(step)


def data_grid(step: Step) -> None:
    listed = step.each("fields/field")
    fields = [Field.read(each) for each in listed]
    lines = [line.texts("item") + [""] * len(fields) for line in step.each("data/line")]

    def cell(xml: Settings, text: str) -> str | None:
        if xml.flag("set_empty_string"):
            return ""
        # Only Hop fills in variables here.
        return (step.variables.expand(text) if step.is_hop else literal(text)) or None

    if not fields:
        step.rows = step.script.blank(len(lines))
        return
    step.rows = rows = step.script.start("rows", data := list[Any]())
    fields = [rows.add(each) for each in fields]
    for line in lines or [[""] * len(fields)]:
        data.append({new.name: cell(xml, text) for new, xml, text in zip(fields, listed, line, strict=False)})
    if not lines:
        rows.then("filter", "false")
    for each in (each for each in fields if each.type != "String"):
        rows.convert(each.name, each.reading())


def get_variables(step: Step) -> None:
    rows = step.rows_or_one()
    made = [(rows.add(Field.read(each)), each) for each in step.each("fields/field")]
    for new, xml in made:
        rows.derive(new.name, text_sql(step.variables.expand(xml.text("variable"))))
    for new, xml in made:
        parse(rows, new, xml)


def system_info(step: Step) -> None:
    rows = step.rows_or_one()
    for xml in step.each("fields/field"):
        name, kind = xml.text("name"), xml.text("type").lower()
        if kind.endswith("date range") and not step.pipeline.xml.text(*_RANGE_SOURCES) and "job" not in kind:
            # With no log of earlier runs, the range is all of the past.
            sql = "cast('1900-01-01' as datetime)" if kind.startswith("start") else "now()"
            rows.derive(rows.add(Field(name, "Date")).name, sql)
        elif moment := _moment(kind):
            rows.derive(rows.add(Field(name, "Date")).name, moment)
        elif kind == "system date (variable)":
            rows.python("import datetime\ndatetime.datetime.now()", rows.add(Field(name, "Date")))
        elif found := re.fullmatch(r"command line argument (\d+)", kind):
            step.variables.declared.setdefault(argument := f"argument{found[1]}", "")
            rows.derive(
                rows.add(Field(name, "String")).name, text_sql(step.variables.expand(f"${{{argument}}}"))
            )
        elif kind in _MACHINE:
            rows.python(_MACHINE[kind], rows.add(Field(name, "Integer" if "pid" in kind else "String")))
        else:
            names = dict.fromkeys(("transformation name", "pipeline name"), step.variables.name)
            names |= dict.fromkeys(
                ("transformation file name", "pipeline file name"), str(step.variables.file)
            )
            value = 0 if kind == "copy of step" else names.get(kind) or refuse_option("type", kind)
            rows.derive(rows.add(Field(name, "String" if value else "Integer")).name, value_sql(value))


def _moment(kind: str) -> str | None:
    if kind == "system date (fixed)":
        return "now()"
    first, _, rest = kind.partition(" ")
    pattern = r"(last|previous|this|next) (day|week|month|quarter|year) (start|end|open end)( us)?"
    if not (found := re.fullmatch(pattern, f"{_DAYS.get(first, first)} {rest}")):
        return None
    start, length = _PERIODS[found[2] + (found[4] or "")]
    amount, unit = length.split()
    ahead = {"this": 0, "next": 1}.get(found[1], -1) + (found[3] != "start")
    sql = f"{start} + interval {ahead * int(amount)} {unit}" if ahead else start
    # A working week ends on Friday.
    back = {"start": "", "end": "", "open end": " - interval 2 day"}[found[3]]
    return sql + back + " - interval 1000 microsecond" * (found[3] != "start")


def random_value(step: Step) -> None:
    rows = step.rows_or_one()
    step.forbid("seed")
    for xml in step.each("fields/field"):
        new, script = _RANDOM.get(xml.text("type")) or refuse_option("type", xml.text("type"))
        rows.python(script, rows.add(replace(new, name=xml.text("name"))))


def structure(step: Step) -> None:
    fields = step.rows.all_fields()
    if any(not each.type for each in fields):
        refuse_unknown_types()
    count = step.rows.then("group", {"totals": {(total := step.script.temporary("count")): "count"}})
    facts = ("position", "field", "comments", "type", "length", "precision", "origin")
    labels = ("Position", "Fieldname", "Comments", "Type", "Length", "Precision", "Origin")
    shown = {
        at: Field(step.text(f"{fact}Fieldname", default=label), "Integer" if at in (0, 4, 5) else "String")
        for at, (fact, label) in enumerate(zip(facts, labels, strict=True))
        if step.flag(f"include{label}Field", default=True)
    }
    data = []
    for number, each in enumerate(fields, 1):
        precision = {"Integer": 0, "String": -1, "Boolean": -1}.get(each.type, each.precision)
        values = (number, literal(each.name), None, each.type, each.length, precision, literal(each.origin))
        data.append({new.name: values[at] for at, new in shown.items()})
    step.rows = rows = step.script.start("rows", data, shown.values()).then("union", "cross", count)
    rows.spare = [total]
    if new := step.new("rowcountField", "Integer", when=step.flag("outputRowcount")):
        rows.derive(new.name, name_sql(total))
