"""Steps that bring several streams together."""

from dataclasses import replace

from windrow.importers.kettle.conditions import condition, is_stated
from windrow.importers.kettle.fields import NUMERIC, Field
from windrow.importers.kettle.settings import refuse
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.stream import Stream, merged

_JOINS = {"INNER": "inner", "LEFT OUTER": "left", "RIGHT OUTER": "right", "FULL OUTER": "full"}


def append(step: Step) -> None:
    step.rows = merged([step.side("head_name"), step.side("tail_name")])


def _beside(left: Stream, right: Stream) -> None:
    """Note the right one's fields on the left, first giving _1 to the names that are taken."""
    joined = left.copy()
    right.rename({each.name: joined.add(each).name for each in list(right.fields)})
    left.fields, left.unknown = joined.fields, left.unknown + right.unknown


def key_copies(rows: Stream, fields: list[Field], like: list[Field]) -> list[str]:
    """Copies of key fields, in their partners' types."""
    names = [rows.temporary("key", each.sql) for each in fields]
    for name, own, other in zip(names, fields, like, strict=True):
        if own.type == "String" and other.type not in ("String", ""):
            rows.convert(name, replace(other, mask=own.mask or other.mask).reading())
        elif own.type == "String" or (other.type == "String" and own.type not in ("", *NUMERIC)):
            rows.to_text(replace(own, name=name))
    return names


def pairing(ours: list[str], theirs: list[str]) -> dict[str, object]:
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
    keys = key_copies(left, ours, theirs), key_copies(right, theirs, ours)
    right.spare = [name for name in right.spare if name not in keys[1]]
    _beside(left, right)
    left.then("join", pairing(*keys) | {"how": how}, right)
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
    keys = key_copies(rows, ours, theirs), key_copies(table, theirs, ours)
    copies, order = [table.temporary("v", each.sql) for each in values], table.numbered()
    table.then("sort", f"{order} desc")  # the last row of a key is the one that counts
    if ours:
        rows.then("lookup", pairing(*keys) | {"columns": [*copies, order]}, table)
    else:
        rows.then("union", "cross", table.then("limit", 1).then("select", [*copies, order]))
    rows.spare = [*(name for name in rows.spare if name not in table.spare), *copies, order]
    for xml, value, copy in zip(listed, values, copies, strict=True):
        stated = Field.read(xml, type=value.type)
        new = rows.add(replace(value, name=xml.text("rename", "name"), origin=""))
        default = step.constant(replace(stated, type=value.type or stated.type), xml.text("default"))
        rows.compute(
            new, f"if({order} is null, {default}, {copy})" if xml.text("default") else copy, new.type
        )


def prioritize(step: Step) -> None:
    step.rows = merged(
        [step.side_named(name) for name in step.texts("steps/step/name", "transforms/transform/name")]
    )
