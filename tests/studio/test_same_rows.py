"""The studio computes each step on a sample of the one above; `windrow preview` runs the flow. They must agree."""

import random

import pytest
from support.copied_steps import with_copied_steps
from support.jobs import Shop

import windrow
from windrow.studio.cells import as_texts

STEPS = [
    "trim: name",
    "case: {column: name, to: upper}",
    "replace: {column: city, find: 州, with: ''}",
    "convert: {column: price, to: integer}",
    "fill: {column: city, value: 无}",
    "filter: {column: city, empty: false}",
    "dedupe: [name, city]",
    "limit: 30",
    "number_rows: number",
    "split: {column: name, by: '-', to_rows: true}",
    "sort: city",
    "sql: select * from input order by id desc",
    "join: {on: id, how: left}\n    from: [ABOVE, others]",
    "write_file: never.csv",
]


def random_flow(studio, seed):
    chance = random.Random(seed)
    prices, cities = ["5", "12", "面议", ""], ["青州", "云州", ""]
    lines = (f"{n}, a{n % 7}-b ,{chance.choice(cities)},{chance.choice(prices)}\n" for n in range(60))
    (studio.folder / f"same-{seed}.csv").write_text("id,name,city,price\n" + "".join(lines), "utf-8")
    others = ", ".join(f"{{id: '{n}', extra: e{n}}}" for n in reversed(range(60)))
    steps = chance.sample(STEPS, 4)
    text = f"  - rows: [{others}]\n    id: others\n" if any("others" in step for step in steps) else ""
    text += f"  - read_file: same-{seed}.csv\n    id: s0\n"
    for number, step in enumerate(steps):
        text += f"  - {step.replace('ABOVE', f's{number}')}\n    id: s{number + 1}\n"
    return studio.flow(text)


def shown(studio, flow, **request):
    preview = studio.preview(flow, **request)
    assert [step["problems"] for step in preview["steps"] if step["problems"]] == []
    table = preview["table"]
    return table, dict(zip((column["name"] for column in table["columns"]), table["values"], strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_the_studio_shows_the_rows_of_the_preview_command(studio, seed):
    flow = random_flow(studio, seed)
    wanted = as_texts(windrow.preview(studio.folder / flow, rows=None).frame())
    table, values = shown(studio, flow)
    assert not table["rough"] and values == wanted.to_dict(as_series=False)

    table, values = shown(studio, flow, rows=20)
    assert table["rough"] or values == wanted.head(table["height"]).to_dict(as_series=False)

    table, values = shown(studio, flow, rows=20, exact=True)
    assert not table["rough"] and values == wanted.head(20).to_dict(as_series=False)


LIST = "extract: {each: div.item, fields: {name: a, link: 'a::attr(href)'}}"
REQUESTS = {
    "pager and details": [
        "fetch: {url: 'SITE/list?page=1', next: a.next}",
        LIST,
        "limit: 12",
        "fetch: '{link}'",
        "extract: {tel: .tel}",
    ],
    "paging to an empty page": [
        "fetch: {url: 'SITE/list?page={page}', paging: true}",
        "extract: {first: div.item}",
    ],
    "paging through lists": ["fetch: {url: 'SITE/list?page={page}', paging: true}", LIST],
    "a failing row": [
        "range: {end: 5, into: n}",
        "fetch: {url: 'SITE/item/{n}', retries: 0}",
        "extract: {tel: .tel}",
    ],
    "a named page": [
        "fetch: {url: SITE/item/1, into: first}",
        "fetch: SITE/item/2",
        "extract: {column: first, fields: {tel: .tel}}",
    ],
    "crawl": ["crawl: {url: 'SITE/list?page=1', detail: /item/1}", "extract: {tel: .tel}", "sort: tel"],
    "download": ["range: {end: 2, into: n}", "download: {url: 'SITE/item/{n}', name: '{n}.html'}"],
    "attachments": [
        "range: {end: 2, into: n}",
        "download: {url: 'SITE/item/{n}', name: '{n}.html'}",
        "read_file: {path: '{file}', format: text}",
    ],
    "headers": [
        "range: {end: 2, into: n}",
        "response_headers: {url: 'SITE/item/{n}', names: Content-Length}",
    ],
}


@pytest.mark.parametrize("as_plugins", [False, True], ids=["built in", "plugins"])
@pytest.mark.parametrize("case", REQUESTS)
def test_they_agree_on_steps_that_make_requests(studio, serve, case, as_plugins):
    shop = Shop(serve, 15)
    shop.broken = {"/item/3"} if case == "a failing row" else set()
    path = studio.folder / studio.write(
        "".join(f"  - {step}\n" for step in REQUESTS[case]).replace("SITE", shop.site.url)
    )
    result = windrow.preview(path, rows=None)
    if as_plugins:
        windrow.plugins(allow=True, workspace=studio.folder)
        path.write_text(with_copied_steps(path.read_text("utf-8"), studio.folder), encoding="utf-8")
    flow = studio.approve(path.name)
    try:
        preview = studio.preview(flow, requests=50)
        assert result.rows and shown(studio, flow, requests=50)[1] == as_texts(result.frame()).to_dict(
            as_series=False
        )
        assert sum(step["counts"]["failed"] for step in preview["steps"]) == result.failed
    finally:
        windrow.plugins(allow=False, workspace=studio.folder)


def test_a_total_of_a_sample_says_so_until_it_is_made_exact(studio):
    flow = studio.flow("  - range: 5000\n  - group: {totals: {n: count}}\n  - rename: {n: total}\n")
    table, values = shown(studio, flow)
    assert (table["rough"], values) == (True, {"total": ["1000"]})
    assert shown(studio, flow, exact=True)[1] == {"total": ["5000"]}
    cell = studio.call("POST", "/preview/cell", {"flow": flow, "exact": True}, row=0, column="total")
    assert cell["stages"][-1]["value"] == "5000"
