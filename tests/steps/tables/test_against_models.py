"""Each step against a plain Python model, in memory and spilled to disk, with restarts along the way."""

from decimal import Decimal
from itertools import product, zip_longest
from random import Random

import pytest
from support.operators import shaken

from windrow.steps.tables import union
from windrow.tables.operators import spill, spool

KEYS = ["a", "A", "a ", "007", "7", "苏州", "", None, "x", "y", "z"]


@pytest.fixture(autouse=True, params=["in memory", "spilled"])
def memory(request, monkeypatch):
    if request.param == "spilled":
        monkeypatch.setattr(spill, "MEMORY", 900)
        monkeypatch.setattr(spill, "_PIECES_PER_RUN", 3)
        monkeypatch.setattr(spool, "_BATCH_ROWS", 12)
        monkeypatch.setattr(union, "_BATCH_ROWS", 8)


def table(count, seed, keys=KEYS, tag="n"):
    chance = Random(seed)
    return [
        {tag: n, "k": chance.choice(keys), "v": chance.choice([None, f"{chance.randint(-999, 999) / 10}"])}
        for n in range(count)
    ]


def groups(rows, key):
    found = {}
    for row in rows:
        found.setdefault(row[key], []).append(row)
    return found


def test_sort():
    rows = table(90, 1)
    expected = sorted(rows, key=lambda row: (row["v"] is None, -Decimal(row["v"] or 0)))
    expected.sort(key=lambda row: (not row["k"], row["k"] or ""))
    assert shaken("sort", {"by": ["k", "v desc"]}, rows) == (expected, [])


def test_group():
    rows = table(90, 2)
    functions = ["count", "count_distinct", "sum", "min", "max", "first", "last", "list", "join"]
    expected = []
    for key, members in groups(rows, "k").items():
        texts = [row["v"] for row in members if row["v"]]
        values = list(map(Decimal, texts))
        totals = [len(texts), len(set(texts)), sum(values), min(values), max(values), texts[0], texts[-1]]
        totals += [texts, ",".join(texts)]
        expected.append({"k": key, "rows": len(members), **dict(zip(functions, totals, strict=True))})
    options = {"by": "k", "totals": {"rows": "count", **{name: {name: "v"} for name in functions}}}
    assert shaken("group", options, rows) == (expected, [])


@pytest.mark.parametrize("how", ["left", "inner", "right", "full", "semi", "anti"])
def test_join(how):
    left, right = table(25, 3, KEYS[:-2]), table(20, 4, KEYS[2:], "m")
    expected, used = [], set()
    for row in left:
        found = [other for other in right if other["k"] == row["k"] and row["k"] is not None]
        used |= {other["m"] for other in found}
        if how in ("semi", "anti"):
            expected += [row] if bool(found) == (how == "semi") else []
        else:
            found = found or ([{"m": None, "v": None}] if how in ("left", "full") else [])
            expected += [{**row, "m": other["m"], "v_2": other["v"]} for other in found]
    if how in ("right", "full"):
        rest = [other for other in right if other["m"] not in used]
        expected += [
            {"n": None, "v": None, "k": each["k"], "m": each["m"], "v_2": each["v"]} for each in rest
        ]
    assert shaken("join", {"on": "k", "how": how}, left, right, restarts=0.08) == (expected, [])


def test_lookup():
    left, right = table(40, 5), table(60, 6, KEYS[2:], "m")
    first = {key: members[0] for key, members in groups(right, "k").items() if key is not None}
    expected = [{**row, "m": first[row["k"]]["m"]} for row in left if row["k"] in first]
    rows, causes = shaken("lookup", {"on": "k", "columns": "m", "missing": "fail"}, left, right)
    assert rows == expected
    quoted = ("" if row["k"] is None else f': "{row["k"]}"' for row in left if row["k"] not in first)
    assert causes == [f'column "k"{each} has no match' for each in quoted]


def test_pivot():
    rows = [{**row, "year": f"y{row['n'] % 4}"} for row in table(60, 7)]
    expected = []
    for key, members in groups(rows, "k").items():
        cells = {year: sum(row["n"] for row in some) for year, some in groups(members, "year").items()}
        expected.append({"k": key, **{f"y{i}": cells.get(f"y{i}") for i in range(4)}})
    assert shaken("pivot", {"by": "k", "names": "year", "values": "n", "total": "sum"}, rows) == (
        expected,
        [],
    )


@pytest.mark.parametrize("how", ["append", "cross", "interleave", "zip"])
@pytest.mark.parametrize("sizes", [(9, 2, 13), (3, 11, 2), (4, 0, 3)])
def test_union(how, sizes):
    tables = [[{name: n} for n in range(size)] for name, size in zip("abc", sizes, strict=True)]
    blank = {name: None for name, size in zip("abc", sizes, strict=True) if size}
    parts = {
        "append": [[row] for rows in tables for row in rows],
        "cross": product(*tables),
        "interleave": [[row] for turn in zip_longest(*tables) for row in turn if row],
        "zip": zip_longest(*tables, fillvalue={}),
    }[how]
    expected = [blank | {name: n for row in rows for name, n in row.items()} for rows in parts]
    assert shaken("union", {"how": how}, *tables, restarts=0.3) == (expected, [])


def test_profile():
    rows = table(90, 8)
    counts = {key: len(members) for key, members in groups(rows, "k").items() if key}
    (facts,), _ = shaken("profile", {"columns": "k", "top": 3}, rows)
    assert (facts["filled"], facts["distinct"]) == (sum(counts.values()), len(counts))
    assert list(facts["top"].items()) == sorted(counts.items(), key=lambda item: -item[1])[:3]


def test_streaming_steps():
    rows = table(50, 9)
    assert shaken("dedupe", {"columns": "k", "empty_matches": True}, rows)[0] == [
        members[0] for members in groups(rows, "k").values()
    ]
    assert shaken("limit", {"skip": 9, "rows": 20}, rows)[0] == rows[9:29]
    assert shaken("number_rows", {"into": "i", "start": 0}, rows)[0] == [
        {**row, "i": row["n"]} for row in rows
    ]
    assert shaken("delay", {"seconds": "0"}, rows)[0] == rows
    assert shaken("check", {"unique": "n", "action": "hold"}, rows, restarts=0.5)[0] == rows
    assert shaken("check_counts", {}, rows, table(50, 10), restarts=0.5)[0] == rows
