"""Kettle's "Merge rows (diff)", with Hop's additions."""

from dataclasses import replace

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import NUMERIC, Field, name_sql
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.joins import key_copies, pairing
from windrow.importers.kettle.stream import Stream, merged


def _align(old: Stream, new: Stream) -> None:
    """Give both all the fields of either, in the reference's order and types."""
    fields = [*old.all_fields(), *(each for each in new.all_fields() if not old.find(each.name))]
    for rows in (old, new):
        for wanted in fields:
            if not (own := rows.find(wanted.name)):
                rows.derive(rows.add(wanted).name, "null")
            elif wanted.type and own.type != wanted.type:
                rows.compute(rows.update(replace(wanted, name=own.name)), own.sql, own.type)
        rows.select(rows.named(each.name for each in fields))


def _same(source: Field, copy: str) -> str:
    if source.type in NUMERIC:
        return f"{source.sql} <=> {copy}"
    return f"binary ifnull({source.sql}, '') = ifnull({copy}, '')"


def merge_rows(step: Step) -> None:
    old, new = step.side("reference"), step.side("compare")
    if step.flag("align_input_layouts"):
        _align(old, new)
    keys, values, passed = (
        step.texts("keys/key"),
        step.texts("values/value"),
        step.each("passthrough-fields/*"),
    )
    for rows in (old, new):
        rows.named([*keys, *values])
    flag, before = Field(step.text("flag_field"), "String"), old.copy()
    ours = key_copies(new, new.named(keys), old.named(keys))
    theirs = key_copies(before, old.named(keys), new.named(keys))
    copies = [before.temporary("old", each.sql) for each in before.named(values)]
    sides = [before if xml.flag("referenceField") else new for xml in passed]
    sources = [side.field(xml.text("sourceField")) for side, xml in zip(sides, passed, strict=True)]
    kept = [side.temporary("kept", source.sql) for side, source in zip(sides, sources, strict=True)]
    found = before.temporary("found", "1")
    brought = [*copies, *(name for name in kept if name in before.spare), found]
    gone = before.copy().then("join", pairing(theirs, ours) | {"how": "anti"}, new)
    gone.then("rename", dict(zip(theirs, ours, strict=True))).derive(flag.name, "'deleted'")
    new.then("lookup", pairing(ours, theirs) | {"columns": brought}, before)
    same = " and ".join(map(_same, new.named(values), copies)) or "true"
    new.derive(
        flag.name, f"case when {found} is null then 'new' when {same} then 'identical' else 'changed' end"
    )
    gone.spare, new.spare = [], [*new.spare, *brought]
    step.rows = rows = merged([new, gone]).then(
        "sort", [{"column": name, "compare": "exact"} for name in ours]
    )
    rows.add(flag)
    if changes := step.new("diff-field"):
        _describe_changes(rows, changes, flag, dict(zip(rows.named(values), copies, strict=True)))
    for xml, source, name in zip(passed, sources, kept, strict=True):
        rows.derive(rows.add(replace(source, name=xml.text("renameTo", "sourceField"))).name, name_sql(name))


def _describe_changes(rows: Stream, into: Field, flag: Field, copies: dict[Field, str]) -> None:
    def shown(source: Field) -> str:
        return source.name if source.type in ("Integer", "Number", "Boolean") else rows.text(source)

    texts = {each.name: (shown(replace(each, name=copy)), shown(each)) for each, copy in copies.items()}
    script = f"""import json
pairs = [(name, row[old], row[new]) for name, (old, new) in {texts!r}.items() if value == "changed"]
changes = [{{name: {{"from": old, "to": new}}}} for name, old, new in pairs if old != new]
json.dumps({{"changes": changes}}, ensure_ascii=False, separators=(",", ":"))"""
    rows.python(literal(script), into, flag.name)
