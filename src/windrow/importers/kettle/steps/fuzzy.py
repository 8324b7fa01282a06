"""Kettle's fuzzy match."""

from dataclasses import replace

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field
from windrow.importers.kettle.settings import refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.phonetic import SOUNDS
from windrow.importers.kettle.stream import Stream

_DISTANCES = {"levenshtein": "Levenshtein.distance", "dameraulevenshtein": "OSA.distance"}
_SIMILARITIES = {"jaro": "Jaro.similarity", "jarowinkler": "JaroWinkler.similarity"}


def _near(step: Step, algorithm: str, closest: bool) -> str:
    """A script that lists as `near` the measure, place and text of each of `words` that fits `text`."""
    if algorithm in SOUNDS:  # the last one counts as the closest
        fitting = "[(code, at, word) for at, word in words if text and sound(word or '') == code]"
        return f"{SOUNDS[algorithm]}code = sound(text or '')\nnear = {fitting}{'[::-1]' * closest}\n"
    measure = (_DISTANCES | _SIMILARITIES).get(algorithm) or refuse_option("algorithm", algorithm)
    least, most = float(step.now("minimalValue", default="0")), float(step.now("maximalValue", default="5"))
    fold = "str" if step.flag("caseSensitive") else "str.lower"
    return f"""from rapidfuzz.distance import {measure.partition(".")[0]}
scores = [({measure}(text, word, processor={fold}), at, word) for at, word in words if text and word]
near = [each for each in scores if {least} <= each[0] <= {most}]
"""


def fuzzy_match(step: Step) -> None:
    table = step.side("from")
    rows, listed = step.rows, step.each("lookup/value")
    algorithm = step.text("algorithm")
    likeness = algorithm in _SIMILARITIES
    usual = "closest" if step.flag("closervalue") or algorithm in SOUNDS else "all_concat"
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
    script = f"text, words = row[{source!r}], enumerate(row[{words!r}] or ())\n"
    script += _near(step, algorithm, mode == "closest")
    taken = 1 if mode == "closest" else min(max(step.count("maxMatches", default=10), 1), 100)
    ranked = f"sorted(near, key=lambda each: each[0], reverse={likeness})[:{taken}]"
    match = rows.add(Field(step.now("outputmatchfield"), "String"))
    if mode == "all_concat":
        ranks = bool(step.text("matchMode"))  # before that option, all were given, and no measures
        shown = ranked if ranks else "near"
        for new, at in ((match, 2), (step.new("outputvaluefield", when=ranks), 0)):
            joined = f"{step.now('separator')!r}.join(str(each[{at}]) for each in {shown})"
            if new:
                rows.python(literal(f"{script}{joined} or None"), new)
        return
    type = "String" if algorithm in SOUNDS else "Number" if likeness else "Integer"
    score, chosen = step.new("outputvaluefield", type), rows.temporary("at")
    names = [score.name if score else rows.temporary("score"), chosen, match.name]
    best = f"{ranked} or [[None] * 3]"
    cells = ", ".join(f"{names[at]!r}: each[{at}]" for at in (2, 0, 1))
    rows.python(literal(f"{script}[{{{cells}}} for each in {best}]"))
    if values:
        copies = [table.temporary("v", each.sql) for each in values]
        rows.then("lookup", {"on": {chosen: number}, "columns": copies}, table).spare.extend(copies)
        for xml, value, copy in zip(listed, values, copies, strict=True):
            rows.derive(rows.add(replace(value, name=xml.text("rename", "name"))).name, copy)
