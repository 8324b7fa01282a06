"""Kettle's fuzzy match."""

from dataclasses import replace

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field
from windrow.importers.kettle.settings import refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.stream import Stream

_DISTANCES = {  # RapidFuzz's measure, and whether more is nearer
    "levenshtein": ("Levenshtein.distance", False),
    "dameraulevenshtein": ("OSA.distance", False),
    "jaro": ("Jaro.similarity", True),
    "jarowinkler": ("JaroWinkler.similarity", True),
}


def fuzzy_match(step: Step) -> None:
    table = step.side("from")
    rows, listed = step.rows, step.each("lookup/value")
    measure, likeness = _DISTANCES.get(step.text("algorithm")) or refuse_option(
        "algorithm", step.text("algorithm")
    )
    usual = "closest" if step.flag("closervalue") else "all_concat"
    mode = step.choice("matchMode", {each: each for each in ("closest", "all_concat", "all_rows")}, usual)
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
    if mode == "all_concat":
        rows.python(
            literal(f"{script}{step.now('separator')!r}.join(each[2] for each in near) or None"), match
        )
        return
    score, chosen = step.new("outputvaluefield", "Number" if likeness else "Integer"), rows.temporary("at")
    names = [score.name if score else rows.temporary("score"), chosen, match.name]
    taken = 1 if mode == "closest" else step.count("maxMatches", default=10)
    best = f"sorted(near, key=lambda each: each[0], reverse={likeness})[:{taken}] or [[None] * 3]"
    cells = ", ".join(f"{names[at]!r}: each[{at}]" for at in (2, 0, 1))
    rows.python(literal(f"{script}[{{{cells}}} for each in {best}]"))
    if values:
        copies = [table.temporary("v", each.sql) for each in values]
        rows.then("lookup", {"on": {chosen: number}, "columns": copies}, table).spare.extend(copies)
        for xml, value, copy in zip(listed, values, copies, strict=True):
            rows.derive(rows.add(replace(value, name=xml.text("rename", "name"))).name, copy)
