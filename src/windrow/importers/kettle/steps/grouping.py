"""Steps that total, pivot and look along groups of rows."""

from dataclasses import replace

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import NUMERIC, Field, common_type, name_sql, text_sql, value_sql
from windrow.importers.kettle.settings import refuse, refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.rows import count_of
from windrow.importers.kettle.stream import Stream

_RANKED = "import math\nranked = sorted(float(each) for each in value or () if each is not None)\n"
_PERCENTILES = {
    "PERCENTILE": "at = min(max({} * (len(ranked) + 1) / 100, 1), len(ranked)) - 1\n"
    "ranked[int(at)] + (ranked[math.ceil(at)] - ranked[int(at)]) * (at % 1) if ranked else None",
    "PERCENTILE_NEAREST_RANK": "ranked[max(math.ceil({} * len(ranked) / 100), 1) - 1] if ranked else None",
}
_PLAIN = {  # the SQL, and the type if it is not the subject's
    "SUM": ("sum({})", ""),
    "COUNT_ALL": ("count({})", "Integer"),
    "COUNT_ANY": ("count(*)", "Integer"),
    "COUNT_DISTINCT": ("count(distinct binary {})", "Integer"),
    "STD_DEV": ("stddev_pop({})", "Number"),
    "STD_DEV_SAMPLE": ("stddev_samp({})", "Number"),
}
_SEPARATORS = {"CONCAT_COMMA": ", ", "CONCAT_STRING_CRLF": "\r\n"}
_ORDERS = {  # those that pick one row's value
    "FIRST": "{value} is null, {n}",
    "LAST": "{value} is null, {n} desc",
    "FIRST_INCL_NULL": "{n}",
    "LAST_INCL_NULL": "{n} desc",
}


class _Totals:
    """One query that makes a row of each group."""

    def __init__(self, rows: Stream, keys: list[Field], neighbours: bool) -> None:
        self.rows, self.keys = rows, keys
        self.by = [f"binary {each.sql}" if each.type in ("String", "") else each.sql for each in keys]
        if neighbours and keys:  # Kettle starts a new group wherever the key changes
            self.by = [rows.temporary("run")]
            per = [literal(each.name) for each in keys]
            rows.then("number_rows", {"into": rows.temporary("n"), "per": per, "group_into": self.by[0]})
        self.windows: dict[str, str] = {}
        self.totals: list[tuple[Field, str]] = []
        self.scripts: dict[str, str] = {}
        self._number = ""
        self.ignored = ""  # SQL for the rows that count in no total

    @property
    def number(self) -> str:
        self._number = self._number or self.rows.numbered()
        return self._number

    def window(self, function: str, order: str = "", within: str = "") -> str:
        by = ", ".join(filter(None, (*self.by, within)))
        partition = by and f"partition by {by}"
        self.windows[name := self.rows.temporary("w")] = (
            f"{function} over ({partition}{order and f' order by {order}'})"
        )
        return name

    def counted(self, subject: Field) -> Field:
        """The field, with null in the rows that are ignored."""
        if not self.ignored:
            return subject
        kept = replace(subject, name=self.rows.temporary("v", f"if({self.ignored}, null, {subject.sql})"))
        if kept.type == "Boolean":
            self.rows.convert(kept.name, kept.reading())
        return kept

    def moving_average(self, subject: Field, size: int) -> str:
        """Of the last so many values. A row without a value repeats the one above."""
        frame = f"{self.number} rows between {size - 1} preceding and current row"
        mean = self.window(f"avg(cast({subject.sql} as double))", frame, f"{subject.sql} is null")
        seen = self.window(f"count({subject.sql})", self.number)
        self.spread()
        return self.window(f"first_value(if({seen} >= {size}, {mean}, null))", self.number, seen)

    def add(self, name: str, kind: str, subject: Field, extra: str = "") -> None:
        value, type = subject.sql, subject.type
        if kind == "STD_DEV_SAMPLE":
            self.scripts[name] = 'float("nan") if value is None else value'
        if kind in _PLAIN:
            sql, type = _PLAIN[kind][0].format(value), _PLAIN[kind][1] or type
        elif kind in ("MIN", "MAX"):
            sql = (
                f"{kind.lower()}({value} collate utf8mb4_bin)"
                if type == "String"
                else f"{kind.lower()}({value})"
            )
        elif kind == "AVERAGE":
            sql = f"sum({value}) div count({value})" if type == "Integer" else f"avg(cast({value} as double))"
            type = "Integer" if type == "Integer" else "Number"
        elif kind in _ORDERS:
            order = _ORDERS[kind].format(value=value, n=self.number)
            sql = self.window(f"first_value({value})", f"{self.ignored}, {order}" if self.ignored else order)
        elif kind in ("CONCAT_STRING", "CONCAT_DISTINCT", *_SEPARATORS):
            text = name_sql(self.rows.text(subject))
            if kind == "CONCAT_DISTINCT":  # each value once, in the order of its type
                key = f"binary {value}" if type in ("String", "") else value
                turn = self.window("row_number()", within=key)
                text = f"if({turn} = 1, {text}, null) order by {value}" + " collate utf8mb4_bin" * (
                    type == "String"
                )
            sql, type = f"group_concat({text} separator {text_sql(_SEPARATORS.get(kind, extra))})", "String"
        elif kind == "MEDIAN" or kind in _PERCENTILES:
            script = _PERCENTILES.get(kind, _PERCENTILES["PERCENTILE"])
            self.scripts[name] = _RANKED + script.format(50 if kind == "MEDIAN" else extra or 0)
            sql, type = f"json_arrayagg({value})", "Number"
        else:
            refuse_option("type", kind)
        made = replace(subject, name=name, origin="") if type == subject.type else Field(name, type)
        self.totals.append((made, sql))

    def spread(self) -> None:
        """Give each row its windows' values."""
        if self.windows:
            listed = ",\n".join(f"{sql} as {name}" for name, sql in self.windows.items())
            self.rows.then("sql", f"select *,\n{listed}\nfrom input")
            self.windows = {}

    def grouped(self, kept: list[Field], *spare: str, empty_row: bool = False) -> Stream:
        rows = self.rows.copy()
        rows.fields, rows.unknown, rows.spare = list(kept), [], list(spare)
        listed = [*(each.sql for each in kept), *spare]
        made = [(rows.add(new), sql) for new, sql in self.totals]
        listed += [f"{sql} as {new.sql}" for new, sql in made]
        end = f"\ngroup by {', '.join(self.by)}" if self.by else "" if empty_row else "\nhaving count(*) > 0"
        if empty_row and self.by:  # a row of nulls and zeros stands for no rows
            counted, count = count_of(self.rows)
            counted.then("filter", f"{count} = 0")
            for new, sql in made:
                counted.derive(new.name, "0" if sql.startswith("count") else "null")
            counted.then("drop", count) if made else None
            counted.spare = []
        rows.then("sql", "select " + ",\n".join(listed) + f"\nfrom input{end}")
        if empty_row and self.by and made:
            rows.then("union", "append", counted)
        for new, sql in made:
            if new.name in self.scripts:
                rows.python(self.scripts[new.name], column=new.name)
            elif new.type == "Boolean" or (new.type == "Integer" and sql.startswith("sum")):
                rows.convert(new.name, new.reading())
        return rows


def group_by(step: Step) -> None:
    rows = step.rows
    keys = step.names("group/field/name")
    totals = _Totals(rows, keys, neighbours=step.type == "GroupBy")
    listed = step.each("fields/field")
    if step.flag("ignore_aggregate") and step.is_hop:  # Kettle saves the option, and never acts on it
        mark = rows.temporary("ignored", rows.field(step.text("field_ignore")).sql)
        rows.convert(mark, {"to": "boolean"})
        totals.ignored = f"ifnull({mark}, false)"
    running, places = {}, {xml.text("aggregate"): at for at, xml in enumerate(listed)}
    for xml in listed:
        kind, name = xml.text("type"), xml.text("aggregate")
        subject = Field("") if kind == "COUNT_ANY" else rows.field(xml.text("subject"))
        if kind == "COUNT_ANY" and totals.ignored:
            kind, subject = "COUNT_ALL", Field(totals.number, "Integer")
        subject = totals.counted(subject)
        if kind == "MOVING_AVG" and step.flag("all_rows"):
            if (size := int(step.variables.now(xml.text("valuefield", default="0")))) < 1:
                refuse_option("valuefield", str(size))
            running[name] = (totals.moving_average(subject, size), "Number")
        elif kind in ("CUM_SUM", "CUM_AVG") and step.flag("all_rows"):
            function = f"sum({subject.sql})" if kind == "CUM_SUM" else f"avg(cast({subject.sql} as double))"
            running[name] = (
                totals.window(function, totals.number),
                subject.type if kind == "CUM_SUM" else "Number",
            )
        else:
            totals.add(name, kind, subject, step.variables.expand(xml.text("valuefield")))
    if not step.flag("all_rows"):
        totals.spread()
        step.rows = totals.grouped(keys, empty_row=step.flag("give_back_row"))
        return
    line = step.flag("add_linenr") and totals.window("row_number()", totals.number)
    totals.spread()
    asked = [*(new.name for new, _ in totals.totals), *running]
    if totals.totals:
        totals.totals = [(replace(new, name=rows.add(new).name), sql) for new, sql in totals.totals]
        groups = totals.grouped([], *totals.by)
        rows.then(*(("lookup", totals.by[0]) if totals.by else ("union", "cross")), groups)
    for name, (window, type) in running.items():
        rows.compute(rows.add(Field(name, type)), window, "")
    if (wanted := sorted(asked, key=places.__getitem__)) != asked and not rows.unknown:
        made = dict(zip(asked, rows.fields[-len(asked) :], strict=True))
        rows.select([*rows.fields[: -len(asked)], *(made[name] for name in wanted)], *rows.spare)
    if line:
        rows.derive(rows.add(Field(step.text("linenr_fieldname"), "Integer")).name, line)


def analytic_query(step: Step) -> None:
    rows = step.rows
    totals = _Totals(rows, step.names("group/field/name"), neighbours=True)
    made = []
    for xml in step.each("fields/field"):
        subject, function = (
            rows.field(xml.text("subject")),
            xml.choice("type", {"LAG": "lag", "LEAD": "lead"}),
        )
        window = totals.window(f"{function}({subject.sql}, {xml.number('valuefield')})", totals.number)
        made.append((replace(subject, name=xml.text("aggregate"), origin=""), window))
    totals.spread()
    for new, window in made:
        rows.compute(rows.add(new), window, new.type)


def denormaliser(step: Step) -> None:
    rows = step.rows
    key, listed = rows.field(step.text("key_field")), step.each("fields/field")
    values = rows.named(xml.text("field_name") for xml in listed)
    keys, text = step.names("group/field/name"), name_sql(rows.text(key))
    kept = [each for each in rows.all_fields() if each != key and each not in values]
    subjects = []
    for xml, value in zip(listed, values, strict=True):
        chosen = (
            f"if(binary {text} = {text_sql(step.variables.expand(xml.text('key_value')))}, {value.sql}, null)"
        )
        subjects.append(
            replace(Field.read(xml, prefix="target_", type=value.type), name=rows.temporary("v", chosen))
        )
    for subject, value, xml in zip(subjects, values, listed, strict=True):
        if subject.type == "String" and value.type != "String":
            rows.to_text(replace(value, name=subject.name, mask=subject.mask or value.mask))
        elif subject.type != value.type:
            null = (
                {"null_if": literal(xml.text("target_null_string"))} if xml.text("target_null_string") else {}
            )
            rows.convert(subject.name, subject.reading() | null)
    totals = _Totals(rows, keys, neighbours=True)
    for xml, subject in zip(listed, subjects, strict=True):
        kind = xml.text("target_aggregation_type", default="-")
        kinds = {"-": "LAST", "CONCAT_COMMA": "CONCAT_STRING"}
        totals.add(xml.text("target_name"), kinds.get(kind, kind), subject, ",")
    totals.spread()
    step.rows = totals.grouped(kept)


def flattener(step: Step) -> None:
    rows = step.rows
    source, names = rows.field(step.text("field_name")), step.texts("fields/field/name")
    kept = [each for each in rows.all_fields() if each != source]
    number = rows.numbered(start=0)
    group = Field(rows.temporary("group", f"{number} div {len(names)}"), "Integer")
    subjects = [
        rows.temporary("v", f"if({number} % {len(names)} = {at}, {source.sql}, null)")
        for at in range(len(names))
    ]
    totals = _Totals(rows, [group], neighbours=False)
    for each in kept:
        totals.add(each.name, "LAST_INCL_NULL", each)
    for name, subject in zip(names, subjects, strict=True):
        totals.add(name, "FIRST", replace(source, name=subject))
    totals.spread()
    step.rows = totals.grouped([])


def normaliser(step: Step) -> None:
    rows = step.rows
    listed = [
        (rows.field(xml.text("name")), xml.text("value"), xml.text("norm"))
        for xml in step.each("fields/field")
    ]
    if not listed and (name := step.now("valuefield")):  # Hop then takes all fields but the keys
        keys = step.names("keys/key/name")
        listed = [(each, each.name, name) for each in rows.all_fields() if each not in keys]
    if not listed:
        refuse("It lists no fields.", "它没有列出任何字段。")
    sources = [source for source, _, _ in listed]
    kinds = list(dict.fromkeys(label for _, label, _ in listed))
    kind = rows.temporary("kind")
    rows.then("union", "cross", step.script.start("rows", [{kind: literal(each)} for each in kinds]))
    made = {}
    for norm in dict.fromkeys(norm for _, _, norm in listed):
        mine = {label: source for source, label, own in listed if own == norm}
        types = {each.type for each in mine.values()} - {""}
        if len(types) > 1 and not types <= set(NUMERIC):
            mine = {label: Field(rows.text(each), "String") for label, each in mine.items()}
        cases = (f"when binary {kind} = {value_sql(label)} then {each.sql}" for label, each in mine.items())
        new = replace(next(iter(mine.values())), name=norm, origin="")
        new = replace(new, type=common_type(types)) if len(types) > 1 else new
        made[rows.temporary("v", "\n".join(["case", *cases, "end"]))] = new
    rows.remove(sources)
    rows.spare = [name for name in rows.spare if name != kind and name not in made]
    rows.fields += [Field(kind, "String"), *(replace(new, name=name) for name, new in made.items())]
    rows.tidy().rename({kind: step.text("typefield")} | {name: new.name for name, new in made.items()})


def closure(step: Step) -> None:
    rows = step.rows
    parent, child = rows.named([step.text("parent_id_field"), step.text("child_id_field")])
    distance = Field(step.text("distance_field"), "Integer")
    rows.then("sql", f"select json_arrayagg(json_array({child.sql}, {parent.sql})) as pairs from input")
    names = [each.name for each in (parent, child, distance)]
    root = "0" if step.flag("is_root_zero") else "None"
    script = f"""parents, found = dict(pairs or ()), []
for child in parents:
    line = [child]
    while (above := parents.get(line[-1])) not in (None, {root}):
        if above in line:
            raise ValueError(f"{{child}} is its own ancestor")
        line.append(above)
    found += [(above, child, far) for far, above in enumerate(line)][::-1]
[dict(zip({names!r}, each)) for each in found]"""
    rows.python(literal(script), keep=[], timeout=3600)
    rows.fields, rows.unknown, rows.spare = [parent, child, distance], [], []
