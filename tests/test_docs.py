"""The manual against the product. The tutorial, jobs, plugins and the step reference have their own tests too."""

import inspect
import re
import shlex
from datetime import date, timedelta
from textwrap import indent

import pytest
import typer
from support.manual import FENCED, PAGES, ROOT, blocks, read

import windrow
from windrow.cli.app import app
from windrow.engine.graph.entries import WIRING, option_names
from windrow.flow.yaml_tree import read_tree
from windrow.practice import documents, notices
from windrow.steps.registry import step_class, step_groups

WRITTEN = [
    page.relative_to(ROOT).as_posix() for page in PAGES if not page.name.startswith(("steps", "job-entries"))
]
TWINS = [page for page in WRITTEN if page.startswith("docs/") and page.endswith(".zh.md")]
# Examples that are only some steps get this row, and the files and settings of `around`.
ROW = {
    "url": "https://example.com/",
    "link": "a",
    "word": "龙井",
    "phone": "电 话：1",
    "address": "地 址：杭州市西湖区示例路1号",
    "pay": "8-12K",
    "posted": "2024年3月5日",
    "price": "1.5",
    "数量": "2",
    "amount": "3",
}
FILES = {
    "sites.csv": blocks("docs/many-sites.md", "csv")[0],
    "orders.csv": "day,total\n" + "".join(f"{date.today() + timedelta(days)},9\n" for days in range(-2, 2)),
    "scrapy.cfg": "",
    "cities.csv": "city,code,province\n杭州,01,浙江\n",
    "areas.csv": "code,city\n01,杭州\n",
    "firms.csv": "name,city\n青禾,01\n",
}
# Flows with these name other people's machines, so they are only checked.
OUTSIDE = re.compile(
    r"\b(?:fetch|crawl|scrapy|browse|download|login|mysql|postgresql|mongodb|rediss?|send_digest)\b"
)
# What the first row holds after each example that is run.
EXPECTED = {
    "docs/cleaning.md": [{"phone": "0571-88886666", "district": "西湖区", "low": 8000, "high": 12000}],
    "docs/databases.md": [{"code": "01"}, {"link": "a"}],
    "docs/dates.md": [{"total": "9"}],
    "docs/documents.md": [{"序号": "1", "file": "1.pdf"}],
    "docs/files.md": [{"city": "杭州", "file": "1.xlsx"}],
    "docs/flow-file.md": [{"city": "杭州", "province": "浙江"}],
    "docs/python-step.md": [{"yuan": 3}, {"running_total": 3}],
    "docs/rows-and-tables.md": [{"city": "杭州", "sales": 45}, {"name": "青禾", "city": "杭州"}],
    "docs/sql.md": [{"province": "浙江", "firms": 1}],
}


@pytest.fixture(scope="module")
def around(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "reports").mkdir()
    (folder / "reports/1.pdf").write_bytes(documents.pdf("名单", [notices.HEADER, *notices.firms(2)]))
    windrow.set_connection("warehouse", "sqlite:///warehouse.db", workspace=folder)
    for name in {*re.findall(r"\$\{secret\.(\w+)", "".join(map(read, WRITTEN)))}:
        windrow.set_secret(name, "a=abc123", workspace=folder)
    steps = [
        {"rows": [{"city": "杭州", "price": "9.5"}, {"city": "杭州", "price": "面议"}]},
        {"write_file": "shops.xlsx"},
        {"write_file": "sales/1.xlsx"},
        {"rows": [{"name": "青禾", "area_code": "01", "link": "a", "phone": "0", "seen": "2024"}]},
        {"write_file": "firms.xlsx"},
        {"write_table": {"db": "warehouse", "table": "companies"}},
    ]
    windrow.run(windrow.Flow.build(steps, name="around", folder=folder))
    return folder


def as_flow(example):
    """A whole flow, from an example that may be only its steps or its settings."""
    if example.startswith("windrow:"):
        return example
    head = "windrow: 1\nparams: {since: 2020, least: 1}\n"
    if example.startswith("steps:"):
        return head + example
    steps = f"steps:\n  - rows: [{ROW}]\n"
    if not example.startswith("- "):
        return head + example + steps + "  - fetch\n"
    return head + ("steps:\n" if "read_file" in example else steps) + indent(example, "  ")


@pytest.mark.parametrize("page", [page for page in WRITTEN if blocks(page, "yaml")])
def test_flows_are_valid_and_those_that_need_no_site_run(page, around):
    expected = list(EXPECTED.get(page, ()))
    for example in blocks(page, "yaml"):
        if re.search(r"^(?:scrape_configs|entries| *hooks):", example, re.MULTILINE):
            continue  # Prometheus's, or run in jobs/test_manual.py
        flow = windrow.Flow(as_flow(example), around / "flow.yaml")
        assert windrow.check(flow) == []
        if not OUTSIDE.search(flow.text):
            result = windrow.run(flow)
            assert result.status == "complete"
            assert not expected or expected.pop(0).items() <= result.dicts()[0].items()
    assert expected == []


@pytest.mark.parametrize(
    ("page", "rows"),
    {
        "README.md": 200,
        "README.zh.md": 200,
        "docs/completeness.md": 45,
        "docs/digests.md": 3,
        "docs/flow-file.md": 200,
        "docs/many-sites.md": 51,
        "docs/prose.md": 6,
        "docs/targets.md": 6,
        "docs/web.md": 200,
    }.items(),
)
def test_the_first_flow_on_a_page(tmp_path, practice_url, page, rows):
    (tmp_path / "sites.csv").write_text(FILES["sites.csv"], encoding="utf-8")
    flow = windrow.Flow(blocks(page, "yaml")[0], tmp_path / "flow.yaml")
    result = windrow.run(flow, {"site": practice_url})
    assert (result.status, result.deliveries[0].rows) == ("complete", rows)


def test_the_prices_that_fell(tmp_path, practice_url):
    flow = windrow.Flow(blocks("docs/changes.md", "yaml")[0], tmp_path / "flow.yaml")
    first, second = (windrow.run(flow, {"site": practice_url, "day": day}).dicts() for day in (1, 2))
    assert first == []
    assert second
    assert all(row["price"] < row["price_old"] for row in second)


def test_the_python_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/python.md", "python")[0], {})
    assert windrow.run("companies.yaml").deliveries[0].rows == 1


def test_the_python_page_has_every_name_and_only_real_arguments():
    page = FENCED.sub("", read("docs/python.md"))
    assert [name for name in windrow.__all__ if not re.search(rf"`{name}[`(]", page)] == []
    for name, arguments in re.findall(r"`(\w+)\(([^)]*)\)`", page):
        if name in windrow.__all__:
            assert {*re.findall(r"\w+", arguments)} <= {*inspect.signature(getattr(windrow, name)).parameters}


def spans(page):
    return re.findall(r"`([^`\n]+)`", FENCED.sub("", read(page)))


@pytest.mark.parametrize("page", WRITTEN)
def test_commands_and_their_options_exist(page):
    commands = typer.main.get_command(app).commands
    lines = [line for language in ("sh", "") for text in blocks(page, language) for line in text.splitlines()]
    for text in [*lines, *spans(page)]:
        if not (found := re.match(r"(?:uv run )?windrow ([a-z]+)\b(.*)", text)):
            continue
        command, words = commands[found[1]], shlex.split(found[2], comments=True)
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {*re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(words))} <= known, text
        if text in lines and "[" not in text:  # a whole command, not a synopsis
            command.make_context(found[1], words)


@pytest.mark.parametrize("page", WRITTEN)
def test_steps_in_running_text_have_those_options(page):
    for text in spans(page):
        if (found := re.fullmatch(r"(\w+): \{\w+: .*\}", text)) and found[1] in step_groups():
            known = {*option_names(step_class(found[1])), *WIRING}
            assert {*read_tree(text, page)[found[1]]} <= known, text


@pytest.mark.parametrize("page", TWINS)
def test_a_chinese_page_follows_its_english_one(page):
    def outline(each):
        return re.findall(r"^#+(?= )", FENCED.sub("", read(each)), re.MULTILINE)

    def examples(each):  # of a comment, only a number that it starts with must agree
        return [re.sub(r"(?m) +# \D.*| +(# \d+).*", r"\1", text) for _, text in FENCED.findall(read(each))]

    english = page.replace(".zh.md", ".md")
    assert outline(page) == outline(english)
    assert examples(page) == examples(english)
    assert f"({page.removeprefix('docs/')})" in read(english)
    assert f"({english.removeprefix('docs/')})" in read(page)
    assert f"({page})" in read("README.zh.md")


@pytest.mark.parametrize(
    "page",
    [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", read(page)))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                path
            )
