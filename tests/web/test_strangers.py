"""A page that is unlike its siblings fails its row. All notices but one lack words that Windrow knows."""

import json
import time
from hashlib import sha256

import pytest
from support.crashes import run_with_crashes
from support.listings import CAPTCHA, layout, records
from support.sites import Reply

import windrow
from windrow.engine.audit import siblings
from windrow.engine.runtime.stages import visits
from windrow.web.detect.strangers import Portrait

QUICK = "http: {per_host: 4, retries: 1, backoff: 0.001}"
ONE_BY_ONE = QUICK.replace("per_host: 4", "per_host: 1")
FIELDS = "extract: {name: h1, price: .price, buyer: .buyer, agent: .agent}"
OUTAGE = "<h1>Gleich zurück</h1><p>Wir arbeiten daran.</p>"


@pytest.fixture(autouse=True)
def slow_release(monkeypatch):
    """On a busy machine a row could go on just before its twin comes, which is told in another way."""
    monkeypatch.setattr(visits, "_RELEASE_SECONDS", 20)


def record(n, rest=None):
    whole = f"<p class=price>{n}00</p><p class=buyer>School {n}</p><p class=agent>Agent {n}</p>"
    return layout(
        f"<div class=record><h1>Tender {n}</h1>{whole if rest is None else rest}</div>", f"Tender {n}"
    )


def site_of(serve, odd, usual=record):
    """`odd` has the pages that differ, by number."""

    def answer(request):
        n = int(request.path.rpartition("/")[2])
        page = odd.get(n, usual)
        return page(n) if callable(page) else page

    return serve({"*": answer})


def steps(site, reading=FIELDS, count=30, fetch=""):
    return f"- range: {count}\n- fetch: {{url: '{site.url}/item/{{value}}', {fetch}}}\n- {reading}"


def failed(result):
    assert result.verdict == ("missing" if result.failed else "complete"), result.problems
    return sorted(each.row for each in result.failures())


NOTICES = {
    "a form in the site's frame": (layout(CAPTCHA.replace("<h1>", "<div class=record><h1>")), [17]),
    "a heading elsewhere": (layout(f"<div class=sorry>{OUTAGE}</div>"), [17]),
    "a slider under known words": (record(0, "<div id=slider></div>").replace("Tender 0", "安全验证"), [17]),
    "no frame": (OUTAGE, [17]),
    "the first page": (layout(CAPTCHA), [1]),
    "the last page": (layout(CAPTCHA), [30]),
    "all but the first three": (layout(CAPTCHA), list(range(4, 31))),
    "every page": (layout(CAPTCHA), list(range(1, 31))),
    "the same, in a record's place": (layout(f"<div class=record>{OUTAGE}</div>"), [11, 12]),
    "the same but for the time": (
        lambda _: layout(f"<div class=record>{OUTAGE}<i>{time.time()}</i></div>"),
        [11, 13],
    ),
    "the same record": (record(777), [11, 12, 13, 14, 15, 16]),
}


@pytest.mark.parametrize(("notice", "numbers"), NOTICES.values(), ids=NOTICES)
def test_a_stranger_fails_and_is_requested_again(flows, serve, notice, numbers):
    odd = dict.fromkeys(numbers, notice)
    site = site_of(serve, odd)
    result = flows.run(steps(site), top=QUICK)
    assert (failed(result), result.rows) == (numbers, 30 - len(numbers))
    odd.clear()
    site.requests.clear()
    again = windrow.retry(flows.folder / "flow.yaml")
    assert (again.status, [row["price"] for row in again.dicts()]) == (
        "complete",
        [f"{n}00" for n in range(1, 31)],
    )
    assert sorted(site.paths) == sorted(f"/item/{n}" for n in numbers)


HEALTHY = {
    "only a heading": {n: lambda n: record(n, "") for n in (1, 2, 17)},
    "a note in place of the values": {
        n: lambda n: record(n, "<em class=note>To follow</em>") for n in (9, 17, 18)
    },
    "one attachment": {17: record(17, "<iframe src=a.pdf></iframe>")},
    "most are sparse": {n: lambda n: record(n, "") for n in range(1, 28)},
    "a second template": {
        n: lambda n: layout(f"<div class=film><h1>Film {n}</h1><video></video></div>") for n in (12, 14)
    },
    "sold out": {17: record(17, "<input type=email name=tell>")},
    "a form in place of one value": {
        17: record(17).replace("<p class=agent>Agent 17</p>", "<input name=ask>")
    },
    "all its values in another template": {17: record(17).replace("class=record", "class=old")},
    "a record about captchas": {17: record(17).replace("Tender", "验证码识别系统")},
    "two sparse ones of one name": {n: record("corrected", "") for n in (17, 18)},
    "a record under two addresses": {17: record(5)},
    "redirects to one record": {n: Reply("", 302, {"location": "/item/5"}) for n in range(11, 20)},
}


@pytest.mark.parametrize("odd", HEALTHY.values(), ids=HEALTHY)
def test_healthy_pages_pass(flows, serve, odd):
    assert len(flows.rows(steps(site_of(serve, odd)), top=QUICK)) == 30


def story(n):
    text = f"<p>The town of {'abcdefghij'[n % 10] * 5} opens bridge {n}, which took years to build.</p>"
    body = f"<h1>Story {n}</h1><time>2024-03-{n % 28 + 1:02}</time><div class=text>{text * (2 + n % 5)}</div>"
    return layout(f"<div class=story>{body}</div>", f"Story {n}")


def wall(n, more=""):
    """Never the same twice."""
    mark = sha256(str(n).encode()).hexdigest()[: 16 + n % 2]
    return f"<h1>Einen Moment</h1><div class=text>Vorgang {mark} für /item/{n}. {more}</div>"


READINGS = {
    "some fields": "extract: {name: h1, day: time, text: .text}",
    "all fields": "extract: {name: h1, text: .text}",
    "article": "article: {}",
}
WALLS = {
    "bare": wall,
    "with a code to copy": lambda n: wall(n, f"{chr(65 + n % 26) * 4} <form><input name=code></form>"),
    "in a frame of its own": lambda n: (
        f"<div id=guard><header><b>Guard</b></header><section>{wall(n)}</section><ul><li>Help</ul></div>"
        f"<script>{'check();' * 2000}</script>"
    ),
    "in the frame": lambda n: layout(f"<div class=halt>{wall(n)}</div>"),
}
SPELLS = {
    "from the 7th": ("some fields", range(7, 41)),
    "from the 4th": ("all fields", range(4, 41)),
    "first 5": ("some fields", range(1, 6)),
    "first 30": ("all fields", range(1, 31)),
}


@pytest.mark.parametrize(("reading", "spell"), SPELLS.values(), ids=SPELLS)
@pytest.mark.parametrize("notice", WALLS.values(), ids=WALLS)
def test_block_pages_do_not_become_the_norm_by_their_number(flows, serve, reading, notice, spell):
    odd = dict.fromkeys(spell, notice)
    result = flows.run(steps(site_of(serve, odd, story), READINGS[reading], 40), top=QUICK, serial=True)
    assert result.verdict in ("missing", "wrong")
    assert {each.row for each in result.failures()} <= set(spell)
    assert spell[0] == 1 or failed(result) == list(spell)
    odd.clear()
    again = windrow.retry(flows.folder / "flow.yaml")
    assert (again.status, [row["name"] for row in again.dicts()]) == (
        "complete",
        [f"Story {n}" for n in range(1, 41)],
    )


@pytest.mark.parametrize(
    "notice", [lambda n: wall(n).replace("Einen Moment", "安全验证"), Reply("", 302, {"location": "/"})]
)
def test_a_site_that_gives_no_record_at_all(flows, serve, notice):
    site = serve(
        {"/": HOME} | {f"/item/{n}": notice(n) if callable(notice) else notice for n in range(1, 13)}
    )
    assert flows.run(steps(site, READINGS["all fields"], 12), top=QUICK, serial=True).verdict in (
        "missing",
        "wrong",
    )


GONE = layout("<div class=hint><h1>Hinweis</h1><div class=text>Dieser Eintrag wurde entfernt.</div></div>")
RULES = "<p>Every office shall see to it that these rules are followed from today on.</p>" * 9
DECREE = layout(f"<div class=decree><h1>New rules</h1><section>{RULES}</section></div>")
HOME = layout(f"<h1>Our town</h1><time>2024-01-01</time><div class=text>{RULES * 3}</div>")
# What comes for the 17th record, at which address, and whether it is one.
ODD_ONES = {
    "removed": (GONE, None, False),
    "an error page": (
        story(0).replace("<time>2024-03-01</time>", "<hr>"),
        "/error.html?from=/item/17",
        False,
    ),
    "the home page": (HOME, "/", False),
    "the section's page": (HOME, "/item/", False),
    "a long text in another template": (DECREE, None, True),
    "a film": (layout(f"<div class=film><h1>Film</h1><video></video>{RULES[:80]}</div>"), None, True),
    "moved": (story(17), "/archive/old/the-bridge", True),
    "moved to another template": (DECREE.replace(RULES, RULES * 3), "/rules", True),
}


@pytest.mark.parametrize(("page", "address", "is_record"), ODD_ONES.values(), ids=ODD_ONES)
@pytest.mark.parametrize("reading", ["some fields", "article"])
def test_one_page_that_differs(flows, serve, reading, page, address, is_record):
    routes = {f"/item/{n}": story(n) for n in range(1, 21)} | {"/item/17": page}
    if address:
        routes |= {"/item/17": Reply("", 302, {"location": address}), address.partition("?")[0]: page}
    result = flows.run(steps(serve(routes), READINGS[reading], 20), top=QUICK, serial=True)
    assert failed(result) == ([] if is_record else [17])


def test_records_that_all_redirect_or_differ_only_in_numbers_pass(flows, serve):
    def rate(n):
        return layout(f"<div class=rate><h1>Rates</h1><div class=text>{n}.5</div></div>")

    routes = {f"/item/{n}": Reply("", 302, {"location": f"/day/{n}/rates"}) for n in range(1, 31)}
    routes |= {f"/day/{n}/rates": rate(n) for n in range(1, 31)}
    assert failed(flows.run(steps(serve(routes), READINGS["all fields"]), top=QUICK)) == []
    site = site_of(serve, {17: wall, 18: wall, 20: DECREE, 25: story}, rate)
    assert failed(flows.run(steps(site, READINGS["all fields"]), top=QUICK, serial=True)) == [17, 18]


def figures(n):
    return layout(f"<h1>Rates</h1><div class=text>{n} {'7 ' * 400 * (n % 2)}</div>")


@pytest.mark.parametrize("usual", [story, figures])
def test_few_healthy_pages_are_parsed_again(flows, serve, monkeypatch, usual):
    drawn = []
    monkeypatch.setattr(siblings, "Portrait", lambda *given: drawn.append(1) or Portrait(*given))
    assert len(flows.rows(steps(site_of(serve, {}, usual), READINGS["all fields"], 400), top=QUICK)) == 400
    assert 0 < len(drawn) < 100


def test_few_values_that_repeat_and_links_with_marks_pass(flows, serve):
    site = site_of(serve, {}, lambda n: record(n, f"<p class=price>{n % 3}</p>"))
    assert len(flows.rows(steps(site, "extract: {price: .price}"), top=QUICK)) == 30
    links = [f"{site.url}/item/{n}" for n in range(1, 12)] + [f"{site.url}/item/5?from={n}" for n in range(9)]
    assert len(flows.rows(f"- urls: {json.dumps(links)}\n- fetch:\n- {FIELDS}", top=QUICK)) == 20


def test_articles_of_any_length_pass_and_a_notice_among_them_does_not(flows, serve):
    def article(n):
        text = "".join(
            f"<p>Sentence {k} of story {n}, which says something.</p>" for k in range(n % 5 * 40 + 1)
        )
        return layout(f"<article><h1>Story {n}</h1>{text}</article>")

    site = site_of(serve, {17: OUTAGE}, article)
    assert failed(flows.run(steps(site, "extract: {title: h1, text: p}"), top=QUICK)) == [17]


def test_a_page_that_comes_right_at_the_second_try(flows, serve):
    answers = [record(17), OUTAGE]
    site = site_of(serve, {17: lambda _: answers.pop()})
    assert len(flows.rows(steps(site), top=QUICK, serial=True)) == 30


@pytest.mark.parametrize(
    ("reading", "fetch"),
    [("extract: {fields: {name: h1, price: .price}, allow_empty: true}", ""), (FIELDS, "expect: h1")],
)
def test_a_rule_of_the_users_own_replaces_the_check(flows, serve, reading, fetch):
    assert len(flows.rows(steps(site_of(serve, {17: OUTAGE}), reading, fetch=fetch), top=QUICK)) == 30


def test_an_outage_among_list_pages_is_no_search_without_results(flows, serve):
    odd = {
        5: layout("<p class=none>Leider nichts</p>"),
        6: "<p>没有找到</p>",
        17: OUTAGE,
        18: layout(CAPTCHA),
    }
    site = site_of(serve, odd, lambda n: layout(records([n, n + 100])))
    assert failed(flows.run(steps(site, "extract: {each: li.item, fields: {name: a}}"), top=QUICK)) == [
        17,
        18,
    ]


def test_an_apis_refusal_among_its_lists(flows, serve):
    odd = {5: '{"ret": 0, "hits": []}', 17: '{"ret": 7, "why": "Kontingent"}'}
    site = site_of(serve, odd, lambda n: json.dumps({"ret": 0, "hits": [{"id": n}]}))
    result = flows.run(steps(site, "extract: {each: $.hits, fields: {id: $.id}}"), top=ONE_BY_ONE)
    assert failed(result) == [17]


def test_in_a_crawl(flows, serve):
    routes = {f"/list/{n}": layout(records(range(10 * n, 10 * n + 10))) for n in range(5)}
    routes |= {f"/item/{n}": record(n) for n in range(50)}
    routes |= {
        "/": "".join(f"<a href=/list/{n}>x</a>" for n in range(5)),
        "/list/4": OUTAGE,
        "/item/17": layout(CAPTCHA),
    }
    site = serve(routes)
    result = flows.run(
        f"- crawl: {{url: '{site.url}/', follow: /list/, detail: /item/}}\n- {FIELDS}", top=QUICK
    )
    causes = " ".join(each.cause for each in result.failures())
    assert (result.rows, result.failed, "/list/4" in causes, "/item/17" in causes) == (39, 2, True, True)


def test_a_stranger_that_was_let_through_makes_the_rows_doubtful(flows, serve):
    notice = layout(f"<div class=record>{OUTAGE}</div>")
    odd = {12: notice, 30: Reply(notice, delay=1)}
    result = flows.run(steps(site_of(serve, odd)), top=QUICK, serial=True)
    assert (result.verdict, [each.row for each in result.failures()]) == ("wrong", [30])
    assert "/item/12: the same page came for several addresses" in " ".join(result.problems)
    odd.clear()
    again = windrow.retry(flows.folder / "flow.yaml")
    assert (again.status, again.dicts()[11]["name"]) == ("complete", "Tender 12")


@pytest.mark.parametrize("seed", range(2))
def test_siblings_are_remembered_across_crashes(flows, serve, seed):
    site = site_of(serve, {17: layout(CAPTCHA), 29: OUTAGE}, lambda n: Reply(record(n), delay=0.02))
    result = run_with_crashes(flows.write(steps(site), top=QUICK), seed, crashes=4)
    assert (failed(result), result.rows) == ([17, 29], 28)
