"""Plugins that extend a step, or declare nothing. Tests marked `also_as_plugins` cover copies of each step."""

import ast
from pathlib import Path

import pytest
from support.crashes import run_with_crashes
from support.jobs import Shop, stored
from support.sites import Reply

import windrow
from windrow.steps.registry import built_in, step_class
from windrow.studio.approval import powers

HEAD = """
import os
import polars as pl
from windrow.language import Text
from windrow.steps.base import *
from windrow.steps.options import option
from windrow.steps.runtime import Chunk, Outcome, Writer

ABOUT = About(Text("Mine", "我的"), Text("Mine.", "我的。"), Example("mine", None, []))
"""


def mine(parents, body):
    return f"{HEAD}\nclass Mine({parents}):\n    about = ABOUT\n{body}"


def extending(name, body=""):
    model = step_class(name)
    return f"from {model.__module__} import {model.__name__}\n" + mine(model.__name__, body)


@pytest.mark.parametrize("package", ["engine", "api", "jobs", "scheduling", "studio"])
def test_no_step_is_known_by_its_name_or_its_module(package):
    modules = {f"windrow.steps.{group}.{name}" for name, group in built_in().items()}
    found = []
    for path in (Path(windrow.__file__).parent / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module in modules and "entries" not in path.parts:
                found.append(f"{path.name}: {node.module}")
            elif isinstance(node, ast.Compare) and ast.unparse(node.left).endswith(".name"):
                texts = {each.value for each in ast.walk(node) if isinstance(each, ast.Constant)}
                found += [f"{path.name}: {name}" for name in texts & built_in().keys()]
    assert found == []


@pytest.mark.parametrize("name", ["fetch", "crawl"])
def test_extending_a_request_step_keeps_the_http_section_and_hides_secrets(flows, plugin, serve, name):
    site = serve({"*": "<p>x</p>"})
    plugin("mine", extending(name))
    windrow.set_secret("KEY", "s3cr3t", workspace=flows.folder)
    steps = f'- mine: {{url: "{site.url}/?key=${{secret.KEY}}"}}\n- write_file: out.csv'
    flows.rows(steps, "http: {headers: {x-from: flow}}")
    assert (site.requests[-1].query, site.requests[-1].headers["x-from"]) == ({"key": "s3cr3t"}, "flow")
    written = (flows.folder / "out.csv").read_text("utf-8")
    assert site.url in written and "s3cr3t" not in written


def test_a_page_step_with_an_apply_of_its_own_is_not_bypassed(flows, plugin, serve):
    body = """
    def apply(self, rows, context):
        outcome = super().apply(rows, context)
        outcome.rows = outcome.rows.with_columns(pl.col("p") + "!")
        return outcome
"""
    plugin("mine", extending("extract", body))
    steps = f"- fetch: {serve({'*': '<p>x</p>'}).url}\n- mine: {{fields: {{p: p}}, keep: []}}"
    assert flows.rows(steps) == [{"p": "x!"}]


def test_a_silent_source_shows_no_secret_and_needs_approval(flows, plugin):
    body = """
    url: str = option("Where.", "网址", "网址。")

    def read(self, context, cursor):
        yield Chunk(pl.DataFrame({"from": [self.url]}), 1)

    def makes(self, inputs, site):
        return Columns(open=True)
"""
    plugin("mine", mine("Source", body))
    windrow.set_secret("KEY", "s3cr3t", workspace=flows.folder)
    flow = flows.write('- mine: {url: "https://api.example/?key=${secret.KEY}"}\n- write_table: t')
    windrow.run(flow)
    assert "s3cr3t" not in stored(flows.folder, "select * from t")[0][0]
    assert ("host", "https://api.example") in [
        (each.kind, each.text) for each in powers(windrow.Flow.load(flow))
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_silent_step_may_give_other_rows_after_a_resume(flows, plugin, seed):
    body = """
    def apply(self, rows, context):
        return Outcome(rows.with_columns(token=pl.lit(os.urandom(8).hex())))
"""
    plugin("mine", mine("Transform", body))
    flow = flows.write("- range: {end: 40, into: n}\n- mine\n- write_table: t")
    rows = run_with_crashes(flow, seed, crashes=6).dicts()
    assert stored(flows.folder, "select n, token from t") == [(row["n"], row["token"]) for row in rows]


GROUPS = """
- rows: [{a: x}, {a: y}]
- number_rows: g
- range: {end: 4, into: page, combine: cross}
- fetch: "%s/{page}"
- mine%s
- limit: {rows: 1, per: g}
"""


def test_a_silent_step_may_change_the_column_of_the_groups(flows, plugin, serve):
    body = """
    def apply(self, rows, context):
        return Outcome(rows.with_columns(g=pl.col("page")))
"""
    plugin("mine", mine("Transform", body))
    site = serve({"/4": Reply("gone", 404), "*": "<p>x</p>"})
    result = flows.run(GROUPS % (site.url, ""))
    assert (result.failed, [row["page"] for row in result.dicts()]) == (2, [1, 2, 3] * 2)


@pytest.mark.parametrize(
    ("parents", "options", "body"),
    [
        ("CellStep", ": {column: a}", "    def cell(self, value, context):\n        return value"),
        ("Transform, Predictable", "", "    def apply(self, rows, context):\n        return Outcome(rows)"),
    ],
)
def test_a_step_that_leaves_the_groups_alone_lets_their_failures_go(
    flows, plugin, serve, parents, options, body
):
    plugin("mine", mine(parents, body))
    site = serve({"/4": Reply("gone", 404), "*": "<p>x</p>"})
    assert [row["page"] for row in flows.rows(GROUPS % (site.url, options))] == [1, 1]


def test_a_retry_gives_a_silent_sink_just_the_rows_that_it_lacks(flows, plugin, serve):
    body = """
    column: str = option("A column of note, though all are stored.", "列", "列。", default="city")

    def reads(self, input):
        return [self.column]

    def start(self, context):
        return Lines(context.path("names.txt"))

class Lines(Writer):
    def __init__(self, path):
        self.path = path

    def push(self, rows, input):
        with self.path.open("a") as file:
            file.writelines(name + "\\n" for name in rows["name"])
        return Outcome(rows)

    def publish(self, complete):
        return []
"""
    plugin("mine", mine("Sink", body))
    shop = Shop(serve, 5)
    shop.broken = {"/item/1"}
    assert flows.run(shop.steps + "- mine", Shop.HTTP).failed == 1
    shop.broken = set()
    assert windrow.retry(flows.folder / "flow.yaml").status == "complete"
    assert sorted((flows.folder / "names.txt").read_text().splitlines()) == shop.names()


def test_a_step_needs_approval_once_its_plugin_can_run(flows, plugin):
    flow = windrow.Flow.load(flows.write("- rows: [a]\n- mine: {script: '1', into: b}"))
    assert powers(flow) == []
    plugin("mine", extending("python"))
    assert [(each.kind, each.text) for each in powers(flow)] == [("script", "1")]
