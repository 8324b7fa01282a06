"""What a run says of each list, and what the property test over generated listings leaves out."""

import json

import pytest
from support.crashes import run_with_crashes
from support.listings import Listing, layout, records
from support.sites import Reply

import windrow

QUICK = "http: {per_host: 4, retries: 1, backoff: 0.001}"


def flow_of(flows, serve, listing, fetch="", then=""):
    site = serve({"/list": listing})
    steps = listing.steps(site.url).replace("fetch: {", f"fetch: {{{fetch}")
    return site, flows.write(f"{steps}\n{then}", top=QUICK)


def capped(**options):
    return Listing(total=265, count="total", fault="capped", at=3, broken=True, **options)


@pytest.mark.parametrize(
    ("count", "said"),
    [
        ("total", "47 of the 47 that the site lists"),
        ("pages", "5 of the 5 pages that the site lists"),
        ("rough", "47 of the roughly 54 that the site lists"),
        (None, "47 records; the site gives no count"),
    ],
)
def test_the_result_has_the_count(flows, serve, count, said):
    result = windrow.run(flow_of(flows, serve, Listing(count=count))[1])
    assert (result.status, str(result.coverage["fetch"])) == ("complete", said)
    assert windrow.last_run(flows.folder / "flow.yaml").coverage == result.coverage


def test_a_shortfall_names_the_listing_and_retry_asks_from_its_end(flows, serve):
    listing = capped()
    site, flow = flow_of(flows, serve, listing, then="- write_file: out.csv")
    done = flows.cli("run", flow)
    assert (done.returncode, "fetch: 30 of the 265 that the site lists" in done.stdout) == (3, True)
    assert f"{site.url}/list gave 30 of the 265" in done.stderr
    listing.broken = False
    site.requests.clear()
    again = windrow.retry(flow)
    assert (again.status, again.deliveries[0].rows, site.paths[0]) == ("complete", 265, "/list?page=3")


@pytest.mark.parametrize(
    ("fetch", "then"), [("max_pages: 2, ", ""), ("total: none, ", ""), ("", "- limit: 15")]
)
def test_asking_for_a_part_is_no_shortfall(flows, serve, fetch, then):
    assert windrow.run(flow_of(flows, serve, capped(), fetch, then)[1]).status == "complete"


def test_an_each_that_picks_some_records(flows, serve):
    site = serve({"/list": Listing(count="total")})
    steps = f"- fetch: {{url: '{site.url}/list', next: a.next}}\n- extract: {{each: 'li.item:nth-child(odd)', fields: {{a: a}}}}"
    assert len(flows.rows(steps, top=QUICK)) == 24


def test_a_selector_checks_a_page_with_no_pager(flows, serve):
    site = serve({"/": layout(f"<b id=n>Anzahl: 12</b>{records(range(10))}")})
    result = flows.run(
        f"- fetch: {{url: '{site.url}/', total: '#n'}}\n- extract: {{each: li.item, fields: {{a: a}}}}"
    )
    (listing,) = result.coverage["fetch"].first
    assert (result.verdict, listing.found, listing.listed, listing.short) == ("missing", 10, 12, True)


def test_many_lists_are_summed_and_the_short_one_is_named(flows, serve):
    site = serve({"/a": Listing(count="total"), "/b": capped(), "/c": Listing(total=3)})
    urls = json.dumps([f"{site.url}/{name}" for name in "abc"])
    result = flows.run(
        f"- urls: {urls}\n- fetch: {{next: a.next}}\n- extract: {{each: li.item, fields: {{a: a}}}}",
        top=QUICK,
    )
    assert (
        str(result.coverage["fetch"])
        == "3 lists: 77 of the 312 that the site lists; the site gives no count for 1"
    )
    assert result.problems == [f"fetch: {site.url}/b gave 30 of the 265 that the site lists."]


def test_a_list_that_shrinks_while_it_is_read(flows, serve):
    listing = Listing(count="total")

    def shrinking(request):
        listing.total = 44 if request.query else 47
        return listing(request)

    result = flows.run(listing.steps(serve({"/list": shrinking}).url), top=QUICK)
    assert (result.status, result.rows, "shrank" in result.warnings[0]) == ("complete", 44, True)


@pytest.mark.parametrize(("ending", "total"), [("empty", 30), ("words", 30), ("404", 40), ("404", 27)])
def test_a_list_that_has_become_shorter(flows, serve, ending, total):
    listing = Listing("number", total=50, ending=ending)
    _, flow = flow_of(flows, serve, listing)
    windrow.run(flow)
    listing.total = total
    assert windrow.run(flow).status == "complete"


def test_an_early_end_stays_a_failure_until_it_is_accepted(flows, serve):
    listing = Listing("number", total=100, fault="notice", at=8)
    _, flow = flow_of(flows, serve, listing, then="- write_file: out.csv")
    windrow.run(flow)
    listing.broken = True
    for _ in range(2):
        (failure,) = windrow.run(flow).failures()
        assert "stops after 70 records, where it had 100 last time" in failure.cause
    windrow.accept(flow, yes=True)
    assert windrow.run(flow).status == "complete"


def test_a_page_after_a_doubtful_end_shows_the_gap(flows, serve):
    listing = Listing("number", total=50, fault="notice", lasting=False, broken=True)
    result = windrow.run(flow_of(flows, serve, listing)[1])
    assert (result.rows, "page 3 had no records" in result.problems[0]) == (40, True)


def test_a_page_that_the_server_breaks_off_with_its_length_right(flows, serve):
    listing = Listing()
    site = serve(
        {"/list": lambda request: listing(request)[: 900 if request.query.get("page") == "3" else None]}
    )
    (failure,) = flows.run(listing.steps(site.url), top=QUICK).failures()
    assert "page=3" in failure.cause


def test_an_error_past_a_count_that_is_reached_is_the_end(flows, serve):
    listing = Listing("json number", total=30, count="total")
    site = serve(
        {"/list": lambda request: Reply("", 400) if request.query["page"] == "4" else listing(request)}
    )
    assert len(flows.rows(listing.steps(site.url), top=QUICK)) == 30


@pytest.mark.parametrize("hard", [False, True])
def test_the_count_outlasts_crashes(flows, serve, hard):
    listing = Listing(total=265, count="total", quirks={"pinned"}, fault="capped", at=12, broken=True)
    site = serve({"/list": lambda request: Reply(listing(request), delay=0.02)})
    result = run_with_crashes(flows.write(listing.steps(site.url), top=QUICK), 1, crashes=2, hard=hard)
    assert (result.verdict, str(result.coverage["fetch"])) == (
        "missing",
        "120 of the 265 that the site lists, plus 12 pinned or repeated rows",
    )
