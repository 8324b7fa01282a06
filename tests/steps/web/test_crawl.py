import gzip
from collections import Counter

import pytest
from support.flows import also_as_plugins
from support.kills import run_with_kills
from support.sites import Reply

import windrow

QUICK = "http: {per_host: 4, retries: 0}"


def links(*targets):
    return "<h1>page</h1>" + "".join(f'<a href="{target}">x</a>' for target in targets)


@pytest.fixture
def site(serve):
    return serve(
        {
            "/": links("/list/1", "/about", "mailto:a@example.com", "/logo.png", "http://elsewhere.invalid/"),
            "/about": links("/item/9", "/"),
            "/list/1": links("2", "/item/1", "/item/2#top", "/old/2", "/item/1?print=1"),
            "/list/2": "<nav>" + links("/item/3") + "</nav>" + links("1", "/item/2"),
            "/old/2": Reply("", 301, {"location": "/item/2"}),
            "*": links("/"),
        }
    )


def crawled(flows, site, options="", start="/"):
    rows = flows.rows(
        f"- crawl: {{url: '{site.url}{start}', {options}}}\n- extract: {{title: h1}}", top=QUICK
    )
    return sorted(row["page_url"].removeprefix(site.url) for row in rows)


@also_as_plugins
def test_every_page_once_within_the_site(flows, site):
    items = ["/item/1", "/item/1?print=1", "/item/2", "/item/3", "/item/9"]
    assert crawled(flows, site) == ["/", "/about", *items, "/list/1", "/list/2"]
    assert [path for path, times in Counter(site.paths).items() if times > 1] == ["/item/2"]  # by a redirect


def test_patterns_depth_and_area(flows, site):
    assert crawled(flows, site, "follow: /list/, detail: /item/, exclude: print") == [
        "/item/1",
        "/item/2",
        "/item/3",
    ]
    assert "/about" not in site.paths
    assert crawled(flows, site, "depth: 1") == ["/", "/about", "/list/1"]
    assert crawled(flows, site, "links: nav", start="/list/2") == ["/item/3", "/list/2"]
    assert len(crawled(flows, site, "max_pages: 3")) == 3


def test_a_pattern_that_fits_no_page_is_not_a_success(flows, site):
    result = flows.run(f"- crawl: {{url: '{site.url}', detail: /product/}}", top=QUICK)
    assert result.problems == ['crawl: No page matched "detail".']


def test_entries_that_differ_only_in_their_body(flows, serve):
    site = serve({"/search": lambda request: links(f"/item/{request.body.decode()[2:]}"), "*": links()})
    steps = f"- rows: [{{q: a}}, {{q: b}}, {{q: a}}]\n- crawl: {{url: {site.url}/search, form: {{q: '{{q}}'}}, detail: item}}"
    assert sorted((row["q"], row["page_url"][-1]) for row in flows.rows(steps)) == [("a", "a"), ("b", "b")]
    assert sorted(request.method for request in site.requests[1:]) == ["GET", "GET", "POST", "POST"]


def sitemap(kind, entry, urls):
    entries = "".join(f"<{entry}><loc> {url} </loc></{entry}>" for url in urls)
    return (
        f'<?xml version="1.0"?><{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'
    )


def test_sitemaps_and_feeds(flows, site):
    site.routes |= {
        "/robots.txt": f"Sitemap: {site.url}/index.xml",
        "/index.xml": sitemap("sitemapindex", "sitemap", [f"{site.url}/a.xml.gz"]),
        "/a.xml.gz": gzip.compress(sitemap("urlset", "url", [f"{site.url}/item/1?a=1&amp;b=2"]).encode()),
        "/rss": f"<rss><channel><link>{site.url}/</link><item><link><![CDATA[{site.url}/item/2]]></link></item></channel></rss>",
        "/atom": '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/item/3"/></entry></feed>',
    }
    for start, found in (("/robots.txt", "/item/1?a=1&b=2"), ("/rss", "/item/2"), ("/atom", "/item/3")):
        assert crawled(flows, site, "follow: nothing, detail: /item/", start) == [found]


@also_as_plugins
def test_a_killed_sitemap_crawl_goes_on(flows, serve):
    site = serve({"*": Reply(links(), delay=0.1)})
    site.routes["/index.xml"] = sitemap("sitemapindex", "sitemap", [f"{site.url}/{n}.xml" for n in range(4)])
    for n in range(4):
        site.routes[f"/{n}.xml"] = Reply(
            sitemap("urlset", "url", [f"{site.url}/{n}/{i}" for i in range(40)]), delay=0.3
        )
    flow = flows.write(f"- crawl: {site.url}/index.xml\n- write_file: out.jsonl", top=QUICK)
    assert run_with_kills(flow, kills=4, seed=1, longest=1.5) == 4
    found = [row["page_url"] for row in windrow.last_run(flow).dicts()]
    assert sorted(found) == sorted(f"{site.url}/{n}/{i}" for n in range(4) for i in range(40))


@pytest.mark.parametrize("instead", ["<h1>Members</h1><input type=password>", "<p>gone</p>"])
def test_details_that_redirect_to_a_page_seen_before_are_failures(flows, serve, instead):
    routes = {"/": links("/other", "/item/1", "/item/2", "/item/3"), "/other": instead, "/item/1": links()}
    site = serve(routes | {"*": Reply("", 302, {"location": "/other"})})
    result = flows.run(f"- crawl: {{url: {site.url}, detail: /item/}}\n- extract: {{title: h1}}", top=QUICK)
    assert (result.rows, result.failed) == (1, 2)


def test_a_login_link_that_redirects_is_no_failure(flows, serve):
    moved = Reply("", 302, {"location": "/door"})
    site = serve(
        {"/": links("/login", "/item/1"), "/login": moved, "/door": "<input type=password>", "*": links()}
    )
    assert crawled(flows, site, "detail: /item/") == ["/item/1"]


def test_a_forbidden_link_fails_only_if_it_was_asked_for(flows, site):
    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /about"
    result = flows.run(f"- crawl: {site.url}", top=QUICK)
    assert (result.status, result.steps["crawl"].counters) == (
        "complete",
        {"links that robots.txt forbids": 1},
    )
    assert flows.run(f"- crawl: {{url: {site.url}, detail: about}}", top=QUICK).failed == 1
    assert "/about" not in site.paths


def test_a_domain_may_be_written_as_an_address(flows, site):
    for domain in (f"{site.url}/", site.url.removeprefix("http://")):
        assert crawled(flows, site, f"depth: 1, domains: '{domain}'") == ["/", "/about", "/list/1"]
