import json
import random
import time
from datetime import date, timedelta

import pytest
from support.kills import kill, start_run
from support.sites import Reply

import windrow

SIZE, PAGES = 5, 3
AREAS = ["东", "西", "北"]
EXTRACT = "- extract: {each: li, fields: {link: 'a::attr(href)'}, keep: []}"


def flats(count, seed=1, price=lambda dice: round(dice.uniform(0, 99.9), 1)):
    dice = random.Random(seed)
    return [{"id": n, "price": price(dice), "area": dice.choice(AREAS)} for n in range(count)]


def search(records, past="no link", count="共 {} 条", top_included=True):
    def answer(request):
        asked, page = request.query, int(request.query.get("page", 1))
        low, high = float(asked.get("min", 0)), float(asked.get("max", 999))
        found = [
            each
            for each in records
            if asked.get("area", "") in ("", each["area"])
            and (low <= each["price"] < high or (top_included and each["price"] == high))
        ]
        if page > PAGES and past == "error":
            return Reply("Result window is too large", 400)
        at = min(page, PAGES) if past == "repeat" else page
        shown = found[(at - 1) * SIZE : at * SIZE] if at <= PAGES else []
        more = page * SIZE < len(found) and (page < PAGES or past != "no link")
        query = "&".join(f"{name}={value}" for name, value in (asked | {"page": page + 1}).items())
        items = "".join(f"<li><a href=/flat/{each['id']}>房源{each['id']}</a></li>" for each in shown)
        return f"<html><body><ul>{items}</ul><div class=pager>{count.format(len(found))} {f'<a href=?{query}>下一页</a>' * more}</div></body></html>"

    return answer


def run(flows, site, split="price: {from: 0, to: 100}", query="min={price_from}&max={price_to}", more=""):
    fetch = f"- fetch: {{url: '{site.url}/?{query}', next: auto, split: {{{split}}}{more}}}"
    return flows.run(f"{fetch}\n{EXTRACT}", top="http: {per_host: 4, retries: 0}")


def ids(result):
    return sorted(int(row["link"].rpartition("/")[2]) for row in result.dicts())


@pytest.mark.parametrize(
    "site_is",
    [{}, {"past": "empty"}, {"past": "repeat"}, {"past": "error"}, {"count": ""}, {"top_included": False}],
    ids=str,
)
def test_a_range_is_split_until_every_record_is_there_once(flows, serve, site_is):
    site = serve({"/": search(flats(120, len(str(site_is))), **site_is)})
    result = run(flows, site)
    assert (result.status, ids(result)) == ("complete", list(range(120)))
    assert len(site.paths) < 90
    if "count" not in site_is:
        assert str(result.coverage["fetch"]) == "120 of the 120 that the site lists"


def test_a_search_that_fits_is_not_split(flows, serve):
    site = serve({"/": search(flats(15))})
    assert (ids(run(flows, site)), len(site.paths)) == (list(range(15)), 3)


def test_filters_and_then_a_range(flows, serve):
    site = serve({"/": search(flats(70, price=lambda dice: dice.choice([10, 20, 30, 40])))})
    result = run(
        flows,
        site,
        f"area: {AREAS}, price: {{from: 0, to: 100}}",
        "area={area}&min={price_from}&max={price_to}",
    )
    assert (result.status, ids(result)) == ("complete", list(range(70)))


def test_dates_in_the_body_of_a_counted_api(flows, serve):
    days = [str(date(2024, 1, 1) + timedelta(n // 3)) for n in range(150)]

    def answer(request):
        asked = json.loads(request.body)
        found = [{"id": n} for n, day in enumerate(days) if asked["from"] <= day <= asked["to"]]
        page = found[: SIZE * PAGES][(asked["page"] - 1) * SIZE : asked["page"] * SIZE]
        return json.dumps({"total": len(found), "list": page})

    body = "json: {from: '{day_from}', to: '{day_to}', page: '{page}'}"
    fetch = f"- fetch: {{url: {serve({'/': answer}).url}, {body}, paging: true, split: {{day: {{from: 2024-01-01, to: 2024-12-31}}}}}}"
    rows = flows.rows(
        f"{fetch}\n- extract: {{each: $.list, fields: {{id: $.id}}}}", top="http: {per_host: 4}"
    )
    assert sorted(int(row["id"]) for row in rows) == list(range(150))


@pytest.mark.parametrize(
    ("records", "split", "query", "problem"),
    [
        (
            flats(40, price=lambda dice: 7),
            "price: {from: 0, to: 100}",
            "min={price_from}&max={price_to}",
            "even the part price_from=7, price_to=7",
        ),
        (
            flats(40),
            "price: {from: 0, to: 1000000}",
            "a={price_from}&b={price_to}",
            "seems to ignore the split",
        ),
        (flats(30), "area: [东, 西]", "area={area}", "of the 30 that the site lists"),
    ],
    ids=["crowded", "ignored", "uncovered"],
)
def test_what_splitting_cannot_reach_leaves_the_run_incomplete(flows, serve, records, split, query, problem):
    site = serve({"/": search(records)})
    result = run(flows, site, split, query)
    assert result.status == "incomplete" and problem in result.problems[0]
    assert len(site.paths) < 60 and len(set(ids(result))) == len(ids(result)) >= 15


def test_a_retry_goes_on_from_the_part_that_failed(flows, serve):
    answer = search(flats(60))
    site = serve({"/": lambda request: Reply("", 404) if request.query["min"] == "50" else answer(request)})
    assert run(flows, site).status == "incomplete"
    site.routes["/"] = answer
    result = windrow.retry(flows.folder / "flow.yaml")
    assert (result.status, ids(result)) == ("complete", list(range(60)))


def test_a_killed_run_resumes_among_the_parts(flows, serve):
    site = serve({"/": search(flats(120))})
    fetch = f"- fetch: {{url: '{site.url}/?min={{price_from}}&max={{price_to}}', next: auto, split: {{price: {{from: 0, to: 100}}}}}}"
    flow = flows.write(f"{fetch}\n{EXTRACT}", top="http: {delay: 0.08}")
    process = start_run(flow)
    while len(site.paths) < 30 and process.poll() is None:
        time.sleep(0.01)
    kill(process)
    result = windrow.run(flow, resume=True)
    assert (str(result.coverage["fetch"]), ids(result)) == (
        "120 of the 120 that the site lists",
        list(range(120)),
    )
    assert site.paths.count(site.paths[0]) == 1


def test_max_pages_counts_all_parts(flows, serve):
    site = serve({"/": search(flats(120))})
    assert (run(flows, site, more=", max_pages: 7").status, len(site.paths)) == ("complete", 7)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("next: auto, split: {p: {from: 9, to: 1}}", "the lower one first"),
        ("next: auto, split: {p: {from: 2024-02-30, to: 2024-03-01}}", "two dates"),
        ("next: auto, split: {q: [a, b]}", "needs {q} in the address"),
        ("split: {p: {from: 1, to: 9}}", 'needs "next" or "paging"'),
    ],
)
def test_mistakes_are_named(flows, options, problem):
    assert (
        problem
        in flows.problems(
            f"- rows: [{{a: 1}}]\n- fetch: {{url: 'http://site.test/{{p_from}}-{{p_to}}', {options}}}"
        )[0]
    )


def test_it_needs_the_records(flows, serve):
    fetch = f"- fetch: {{url: '{serve({}).url}/{{a}}', next: auto, split: {{a: [x, y]}}}}"
    with pytest.raises(windrow.WindrowError, match='needs an extract with "each"'):
        flows.run(fetch)
