import json
import subprocess
import sys

import pytest
from support.layouts import day, hanzi, repeat
from support.sites import Reply

import windrow
from windrow.api.grab import grab
from windrow.errors import FlowError, WindrowError


def notices(number, last=3):
    items = repeat(
        4, lambda n: f'<li><a href="/n/{n}">{hanzi(n)}</a><span>{day(n)}</span></li>', number * 4 - 4
    )
    pager = f'<a href="/{number + 1}">下一页</a>' if number < last else "<span>下一页</span>"
    return f'<meta charset="gb2312"><ul class="news">{items}</ul>{pager}'


def expected(site, count):
    return [{"title": hanzi(n), "link": f"{site}/n/{n}", "date": day(n)} for n in range(count)]


def command(*arguments):
    program = [sys.executable, "-c", "from windrow.cli import main; main()", "grab"]
    return subprocess.run([*program, *map(str, arguments)], capture_output=True, encoding="utf-8")


@pytest.fixture
def site(serve):
    return serve({f"/{number}": notices(number) for number in (1, 2, 3)})


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "page.html"
    path.write_text(notices(1), encoding="utf-8")
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_a_saved_page_is_read_whatever_it_declares(saved, encoding):
    saved.write_text(notices(1), encoding=encoding)
    grabbed = grab(saved, base_url="http://site.test/1")
    assert grabbed.as_json() == {"rows": expected("http://site.test", 4), "next": "http://site.test/2"}


def test_the_command_prints_json(saved):
    done = command(saved, "--base-url", "http://site.test/1", "--json")
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == {"rows": expected("http://site.test", 4), "next": "http://site.test/2"}


def test_one_page_costs_one_request(site):
    grabbed = grab(f"{site.url}/1")
    assert (grabbed.rows, grabbed.next, site.paths) == (expected(site.url, 4), f"{site.url}/2", ["/1"])


def test_pages_are_followed_up_to_the_limit(site):
    grabbed = grab(f"{site.url}/1", pages=2)
    assert (grabbed.rows, grabbed.next) == (expected(site.url, 8), f"{site.url}/3")


def test_the_saved_flow_gives_the_same_rows_and_adds_no_duplicates(site, tmp_path):
    output, flow = tmp_path / "rows {a}.json", tmp_path / "notices.yaml"
    grabbed = grab(f"{site.url}/1", pages=0, output=output, save=flow)
    assert grabbed.next is None
    assert grabbed.rows == json.loads(output.read_text(encoding="utf-8")) == expected(site.url, 12)
    assert "upsert" in flow.read_text(encoding="utf-8")
    for _ in range(2):
        assert windrow.run(flow).dicts() == grabbed.rows
    stored = windrow.run(windrow.Flow.build([{"read_table": {"table": "notices"}}], folder=tmp_path))
    assert stored.rows == 12


@pytest.mark.parametrize(
    ("text", "article"),
    [
        (notices(1), False),
        (
            '<script>var state = {"list": [{"a": 1, "b": 2}, {"a": 3, "b": 4}, {"a": 5, "b": 6}]}</script>',
            False,
        ),
        ('[{"${env.HOME}": "a", "$${x}": "b"}, {"${env.HOME}": "c", "$${x}": "d"}]', False),
        (f"<h1>春茶</h1><article><p>{hanzi(1, 60)}。</p></article>", True),
    ],
    ids=["list", "script", "keys like parameters", "article"],
)
def test_the_flow_for_a_saved_page_gives_the_same_rows(saved, text, article):
    saved.write_text(text, encoding="utf-8")
    flow = saved.with_name("page.yaml")
    grabbed = grab(saved, base_url="http://site.test/1", article=article, save=flow)
    assert grabbed.rows
    assert windrow.run(flow).dicts() == grabbed.rows


def test_a_missing_later_page_is_a_failure_and_spares_the_old_file(site, tmp_path):
    site.routes["/2"] = Reply("gone", 404)
    output = tmp_path / "rows.csv"
    output.write_text("old", encoding="utf-8")
    done = command(f"{site.url}/1", "--pages", "3", "-o", output)
    assert done.returncode == 3
    assert "404" in done.stderr
    assert output.read_text(encoding="utf-8") == "old"


def test_a_missing_page_or_a_login_is_an_error(serve):
    site = serve({"/in": "<title>Log in</title><form><input type=password></form>"})
    with pytest.raises(WindrowError, match="404"):
        grab(f"{site.url}/none")
    with pytest.raises(WindrowError, match="login"):
        grab(f"{site.url}/in")


def test_a_page_without_a_list_writes_nothing(saved):
    saved.write_text("<p>Hello</p>", encoding="utf-8")
    assert grab(saved).as_json() == {"rows": [], "next": None}
    with pytest.raises(WindrowError, match="No list"):
        grab(saved, output=saved.with_suffix(".csv"))
    assert not saved.with_suffix(".csv").exists()


def test_bad_usage_names_its_cause(saved):
    for options, cause in [
        ({"pages": 2}, "needs a web address"),
        ({"base_url": "site.test"}, "not a web address"),
        ({"save": saved}, "exists already"),
    ]:
        with pytest.raises(FlowError, match=cause):
            grab(saved, **options)
    with pytest.raises(FlowError, match="no file"):
        grab(saved.with_name("other.html"))
