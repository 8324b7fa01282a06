"""The option `per` of limit, filter and number_rows."""

import pytest

ROWS = "- rows: [{g: a, n: 1}, {g: a, n: 5}, {g: a, n: 2}, {g: null, n: 3}, {g: null, n: 4}, {g: a, n: 0}]\n"


@pytest.mark.parametrize("batch_rows", [1, 2, 100])
@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("limit: {rows: 1, per: g}", [1, 3, 0]),
        ("limit: {skip: 1, per: g}", [5, 2, 4]),
        ("filter: {column: n, max: 3, mode: until_miss, per: g}", [1, 3, 0]),
        ("filter: {column: n, min: 4, mode: from_first, per: g}", [5, 2, 4]),
        ("number_rows: {into: n, start: 0, per: g}", [0, 1, 2, 0, 1, 0]),
        ("number_rows: {into: place, per: [g], group_into: n}", [1, 1, 1, 2, 2, 3]),
    ],
)
def test_a_step_starts_again_when_the_column_changes(flows, step, expected, batch_rows):
    assert [row["n"] for row in flows.rows(f"{ROWS}- {step}", batch_rows=batch_rows)] == expected


@pytest.mark.parametrize(
    "stop", ["filter: {column: text, matches: full, mode: until_miss, per: n}", "limit: {rows: 2, per: n}"]
)
def test_a_group_that_has_ended_is_fetched_no_further(flows, serve, stop):
    pages = {"1": "full", "2": "full", "3": "last"}
    site = serve({"*": lambda request: pages.get(request.query["page"])})
    rows = flows.rows(f"""
        - rows: [a, b]
        - number_rows: n
        - range: {{end: 1500, into: page}}
          combine: cross
        - fetch: {{url: "{site.url}/{{value}}?page={{page}}", text_into: text, delay: 0.01}}
        - {stop}
    """)
    assert [(row["value"], row["page"]) for row in rows] == [("a", 1), ("a", 2), ("b", 1), ("b", 2)]
    assert len(site.paths) < 500
