"""Steps that bring several streams together."""

from dataclasses import replace

from windrow.flow.escaping import literal
from windrow.importers.kettle.conditions import condition, is_stated
from windrow.importers.kettle.fields import NUMERIC, Field
from windrow.importers.kettle.settings import refuse, refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.stream import Stream, merged

_JOINS = {"INNER": "inner", "LEFT OUTER": "left", "RIGHT OUTER": "right", "FULL OUTER": "full"}
_DISTANCES = {  # RapidFuzz's measure, and whether more is nearer
    "levenshtein": ("Levenshtein.distance", False),
    "dameraulevenshtein": ("OSA.distance", False),
    "jaro": ("Jaro.similarity", True),
    "jarowinkler": ("JaroWinkler.similarity", True),
}


def append(step: Step) -> None:
    step.rows = merged([step.side("head_name"), step.side("tail_name")])


def _beside(left: Stream, right: Stream) -> None:
    """Note the right one's fields on the left, first giving _1 to the names that are taken."""
    joined = left.copy()
    right.rename({each.name: joined.add(each).name for each in list(right.fields)})
    left.fields, left.unknown = joined.fields, left.unknown + right.unknown


def _keys(rows: Stream, fields: list[Field], like: list[Field]) -> list[str]:
    """Copies of key fields, in their partners' types."""
    names = [rows.temporary("key", each.sql) for each in fields]
    for name, own, other in zip(names, fields, like, strict=True):
        if own.type == "String" and other.type not in ("String", ""):
            rows.convert(name, replace(other, mask=own.mask or other.mask).reading())
        elif own.type == "String" or (other.type == "String" and own.type not in ("", *NUMERIC)):
            rows.to_text(replace(own, name=name))
    return names


def _on(ours: list[str], theirs: list[str]) -> dict[str, object]:
    return {"on": dict(zip(ours, theirs, strict=True)), "nulls_match": True}


def cross(step: Step) -> None:
    main = [step.side("main")] if step.text("main") in step.incoming else []
    step.rows, *others = [*main, *step.incoming.values()] or [step.rows]
    for other in others:
        _beside(step.rows, other)
    step.rows.then("union", "cross", *others)
    if is_stated(stated := step.child("compare/condition")):
        step.rows.then("filter", condition(stated, step))


def _join(left: Stream, right: Stream, ours: list[Field], theirs: list[Field], how: str) -> list[str]:
    if not ours or len(ours) != len(theirs):
        refuse("Its two lists of keys do not pair up.", "它的两组关键字段不能一一对应。")
    keys = _keys(left, ours, theirs), _keys(right, theirs, ours)
    right.spare = [name for name in right.spare if name not in keys[1]]
    _beside(left, right)
    left.then("join", _on(*keys) | {"how": how}, right)
    if how in ("right", "full"):  # a merge gives its rows in the order of the keys
        left.then("sort", [{"column": name, "compare": "exact"} for name in keys[0]])
    return keys[0]


def merge_join(step: Step) -> None:
    step.rows, right = step.side("step1", "transform1"), step.side("step2", "transform2")
    how = step.choice("join_type", _JOINS, "INNER")
    _join(step.rows, right, step.names("keys_1/key"), right.named(step.texts("keys_2/key")), how)


def multiway(step: Step) -> None:
    listed = step.texts("transforms/transform")
    names = listed or [step.text(f"step{at}", f"transform{at}") for at in range(step.number("number_input"))]
    if len(names) < 2 or not set(names) <= set(step.incoming) or len(step.texts("keys/key")) < len(names):
        refuse("Its inputs and its keys do not pair up.", "它的输入与关键字段不能一一对应。")
    streams = [step.incoming[name] for name in names]
    keys = [
        rows.named(map(str.strip, key.split(",")))
        for rows, key in zip(streams, step.texts("keys/key"), strict=False)
    ]
    step.rows, ours = streams[0], keys[0]
    for right, theirs in zip(streams[1:], keys[1:], strict=True):
        ours = [
            Field(name)
            for name in _join(step.rows, right, ours, theirs, step.choice("join_type", _JOINS, "INNER"))
        ]


def stream_lookup(step: Step) -> None:
    table = step.side("from")
    rows, listed = step.rows, step.each("lookup/value")
    ours, theirs = step.names("lookup/key/name"), table.named(step.texts("lookup/key/field"))
    values = table.named(xml.text("name") for xml in listed)
    keys = _keys(rows, ours, theirs), _keys(table, theirs, ours)
    copies, order = [table.temporary("v", each.sql) for each in values], table.numbered()
    table.then("sort", f"{order} desc")  # the last row of a key is the one that counts
    if ours:
        rows.then("lookup", _on(*keys) | {"columns": [*copies, order]}, table)
    else:
        rows.then("union", "cross", table.then("limit", 1).then("select", [*copies, order]))
    rows.spare = [*(name for name in rows.spare if name not in table.spare), *copies, order]
    for xml, value, copy in zip(listed, values, copies, strict=True):
        stated = Field.read(xml, type=value.type)
        new = rows.add(replace(value, name=xml.text("rename", "name"), origin=""))
        default = replace(stated, type=value.type or stated.type).constant(xml.text("default"))
        rows.compute(
            new, f"if({order} is null, {default}, {copy})" if xml.text("default") else copy, new.type
        )


def merge_rows(step: Step) -> None:
    step.forbid("diff-field")
    if step.each("passthrough-fields/*"):
        refuse_option("passthrough-fields")
    old, new = step.side("reference"), step.side("compare")
    keys, values = step.texts("keys/key"), step.texts("values/value")
    for rows in (old, new):
        rows.named([*keys, *values])
    if step.flag("align_input_layouts") and [each.name for each in old.fields] != [
        e.name for e in new.fields
    ]:
        refuse_option("align_input_layouts")
    flag, before = Field(step.text("flag_field"), "String"), old.copy()
    ours, theirs = (
        _keys(new, new.named(keys), old.named(keys)),
        _keys(before, old.named(keys), new.named(keys)),
    )
    copies, found = (
        [before.temporary("old", each.sql) for each in before.named(values)],
        before.temporary("found", "1"),
    )
    gone = before.copy().then("join", _on(theirs, ours) | {"how": "anti"}, new)
    gone.then("rename", dict(zip(theirs, ours, strict=True))).derive(flag.name, "'deleted'")
    new.then("lookup", _on(ours, theirs) | {"columns": [*copies, found]}, before)
    same = (
        f"{each.sql} <=> {copy}"
        if each.type in NUMERIC
        else f"binary ifnull({each.sql}, '') = ifnull({copy}, '')"
        for each, copy in zip(new.named(values), copies, strict=True)
    )
    new.derive(
        flag.name,
        f"case when {found} is null then 'new' "
        f"when {' and '.join(same) or 'true'} then 'identical' else 'changed' end",
    )
    gone.spare, new.spare = [], [*new.spare, *copies, found]
    step.rows = merged([new, gone]).then("sort", [{"column": name, "compare": "exact"} for name in ours])
    step.rows.add(flag)


def fuzzy_match(step: Step) -> None:
    table = step.side("from")
    rows, listed = step.rows, step.each("lookup/value")
    measure, likeness = _DISTANCES.get(step.text("algorithm")) or refuse_option(
        "algorithm", step.text("algorithm")
    )
    if step.text("matchMode", default="closest") != "closest":
        refuse_option("matchMode", step.text("matchMode"))
    source = rows.text(rows.field(step.text("mainstreamfield")))
    word = Field(table.text(table.field(step.text("lookupfield"))))
    values = table.named(xml.text("name") for xml in listed)
    number, words = table.numbered(start=0), rows.temporary("words")
    rows.then(
        "union",
        "cross",
        Stream(
            rows.script,
            table.copy().then("sql", f"select json_arrayagg({word.sql}) as {words} from input").link,
            [],
        ),
    )
    least, most = (
        float(step.now(tag, default=bound)) for tag, bound in (("minimalValue", "0"), ("maximalValue", "5"))
    )
    fold = "str" if step.flag("caseSensitive") else "str.lower"
    script = f"""from rapidfuzz.distance import {measure.partition(".")[0]}
text, words = row[{source!r}], enumerate(row[{words!r}] or ())
scores = [({measure}(text, word, processor={fold}), at, word) for at, word in words if text and word]
near = [each for each in scores if {least} <= each[0] <= {most}]
"""
    match = rows.add(Field(step.now("outputmatchfield"), "String"))
    if not step.flag("closervalue"):
        rows.python(
            literal(f"{script}{step.now('separator')!r}.join(each[2] for each in near) or None"), match
        )
        return
    score, chosen = step.new("outputvaluefield", "Number" if likeness else "Integer"), rows.temporary("at")
    names = [score.name if score else rows.temporary("score"), chosen, match.name]
    best = f"{'max' if likeness else 'min'}(near, key=lambda each: each[0], default=[None] * 3)"
    rows.python(
        literal(f"{script}best = {best}\n{{{', '.join(f'{names[at]!r}: best[{at}]' for at in (2, 0, 1))}}}")
    )
    if values:
        copies = [table.temporary("v", each.sql) for each in values]
        rows.then("lookup", {"on": {chosen: number}, "columns": copies}, table).spare.extend(copies)
        for xml, value, copy in zip(listed, values, copies, strict=True):
            rows.derive(rows.add(replace(value, name=xml.text("rename", "name"))).name, copy)
