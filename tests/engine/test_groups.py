"""A step with `per` ends each group early, and spares the requests for the rest of it."""

import pytest
from support.crashes import run_with_crashes
from support.flows import also_as_plugins
from support.sites import Reply

import windrow

HTTP = "http: {per_host: 1, delay: 0.003, retries: 0}"


def shelf(request):
    """Group g has stock on its first g pages. After the first page without, every other one is missing."""
    group, page = map(int, request.path[1:].split("/"))
    if page > group + 1 and page % 2:
        return Reply("gone", 404)
    return f"<p>{int(page <= group)}</p>"


def steps(site, pages, between="- trim: stock"):
    return f"""
        - rows: [{{a: x}}, {{a: y}}, {{a: z}}]
        - number_rows: g
        - range: {{end: {pages}, into: page, combine: cross}}
        - fetch: "{site.url}/{{g}}/{{page}}"
        - extract: {{stock: p}}
        {between}
        - filter: {{where: stock > 0, mode: until_miss, per: g}}
    """


def places(result):
    return [(row["g"], row["page"]) for row in result.dicts()]


@also_as_plugins
def test_an_ended_group_is_spared_and_forgiven_through_crashes_and_a_replay(flows, serve):
    site = serve({"*": shelf})
    flow = flows.write(steps(site, 300), top=HTTP)
    result = run_with_crashes(flow, seed=1, crashes=3)
    wanted = [(group, page) for group in (1, 2, 3) for page in range(1, group + 1)]
    assert (result.status, places(result)) == ("complete", wanted)
    assert len(site.paths) < 600
    site.requests.clear()
    replayed = windrow.replay(flow).result
    assert (replayed.failed, places(replayed), site.paths) == (0, wanted, [])


@pytest.mark.parametrize(
    ("between", "column", "wanted"),
    [
        ("- number_rows: n", "n", [1, 81, 161]),  # it counts the rows that would have been spared
        ("- derive: {g: g + (page > 70) * 10}", "page", [1, 71] * 3),  # other groups, by the same name
    ],
)
@also_as_plugins
def test_nothing_is_spared_where_that_would_change_the_rows(flows, serve, between, column, wanted):
    site = serve({"*": "<p>1</p>"})
    text = steps(site, 80, between).replace(
        "filter: {where: stock > 0, mode: until_miss,", "limit: {rows: 1,"
    )
    assert [row[column] for row in flows.rows(text, HTTP)] == wanted


@pytest.mark.parametrize(
    "numbering",
    ["{into: g, start: 1}", "{into: g, per_whole_row: false}", "{into: n, per: a, group_into: g}"],
)
def test_however_the_groups_are_numbered(flows, serve, numbering):
    text = steps(serve({"*": shelf}), 9).replace("number_rows: g", f"number_rows: {numbering}")
    assert len(flows.rows(text, HTTP)) == 6
