import random

import polars as pl
import pytest
from support import cells

from windrow.tables.values import patterns
from windrow.tables.values.patterns import Pattern
from windrow.tables.values.work import Work

ATOMS = [
    r"a",
    r"b",
    r"中",
    r"\d",
    r"\w",
    r"\s",
    r"\W",
    r".",
    r"[ab]",
    r"[^a]",
    r"[a&&b]",
    r"[[a]",
    r"\<",
    r"\.",
    r"\n",
    r"(a)",
    r"(b|)",
    r"(a|ab)",
    r"(?:\d中)",
    r"(?<n>\w)",
    r"\p{Han}",
]


def answers(pattern, texts):
    work, text = Work(pl.LazyFrame({"text": texts})), pl.col("text")
    results = [
        pattern.first(text, pattern.groups, work),
        pattern.all(text, 0, work),
        pattern.all(text, pattern.groups, work),
        pattern.split(text, work),
        pattern.replace(text, ["<$", pattern.groups, "1>"], work),
    ]
    return work.rows.select(result.alias(str(i)) for i, result in enumerate(results)).collect().rows()


def test_both_engines_give_the_same_answers():
    chance = random.Random(1)
    texts = ["".join(chance.choices("aabA1２中 \u3000\n.<&[_", k=chance.randrange(7))) for _ in range(40)]
    compared = 0
    for _ in range(250):
        pieces = [
            chance.choice(ATOMS) + chance.choice(["", "", "*", "+", "?", "*?", "{1,2}"]) for _ in range(3)
        ]
        source = (
            chance.choice(["", "", "", "^", r"\b", "(?i)", "(?s)", "(?m)^"])
            + "".join(pieces[: chance.randint(1, 3)])
            + chance.choice(["", "", "", "$", r"\b", r"\Z", "|a"])
        )
        in_polars, in_python = Pattern(source), Pattern(source)
        in_python.native = None
        compared += in_polars.native is not None
        assert answers(in_polars, [*texts, None]) == answers(in_python, [*texts, None]), source
    assert compared > 200


@pytest.mark.parametrize("source", [r"(?<=a)b", r"(a)\1", r"a++a", r"a(?!b)"])
def test_what_polars_cannot_do_goes_to_python(source):
    assert Pattern(source).native is None


def test_a_runaway_pattern_fails_only_its_row(monkeypatch):
    monkeypatch.setattr(patterns, "TIMEOUT", 0.2)
    outcome = cells.apply("regex", ["a" * 60 + "!", "aa"], pattern=r"^(?=a)(?:a|aa)+$")
    assert outcome.rows["a"].to_list() == ["aa"]
    assert "more than 0.2 seconds" in outcome.failed.row(0)[-1]
