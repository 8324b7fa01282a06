"""What the lists and the reference fold away, and what the JSON Schema takes."""

import json

import jsonschema
import pytest
from ruamel.yaml import YAML
from support.manual import blocks

from windrow.api import reference
from windrow.errors import FlowError

FOLDED = [
    "mask",
    "read_cells",
    "json_rows",
    "xml",
    "hand_over",
    "handed_rows",
    "set_variables",
    "unsupported",
]


@pytest.mark.parametrize("name", FOLDED)
def test_a_step_for_imports_is_listed_apart_and_still_explained(name):
    assert f"  {name} " not in reference.overview()
    assert f"  {name} " in reference.imports_overview()
    assert f"### {name}\n" in reference.step_page(name)


def test_the_reference_has_a_page_apart():
    main, entries, apart = reference.manual(), reference.entries_manual(), reference.imports_manual()
    options = ["reserved", "spaced", "as_written", "unnest", "per_whole_row", "by.compare", "row_arguments"]
    for text in [*(f"### {name}\n" for name in FOLDED), *(f"| `{name}` |" for name in options)]:
        assert (text in main, text in entries, text in apart) == (False, False, True), text
    assert "| `each` |" in main


def test_a_step_s_own_page_has_its_options_for_imports_last():
    everyday, apart = reference.step_page("extract").split("For Hawk and Kettle imports:")
    assert ("`each`" in everyday, "`spaced`" in everyday, "`spaced`" in apart) == (True, False, True)


def test_entries_on_the_command_line(flows):
    listed = flows.cli("steps", "--jobs").stdout
    assert ("Pack into a zip file" in listed, "handed_rows" in listed) == (True, False)
    assert "as the step run_sql" in " ".join(flows.cli("steps", "--jobs", "sql").stdout.split())
    assert "windrow steps --jobs sql" in reference.step_page("sql")
    assert reference.step_page("zip") == reference.entry_page("zip")
    with pytest.raises(FlowError, match='Did you mean "unzip"'):
        reference.entry_page("unzipp")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_printed_schema_is_small_and_in_the_reader_s_language(flows, monkeypatch, language):
    monkeypatch.setenv("WINDROW_LANG", language)
    text = flows.cli("steps", "--schema").stdout
    jsonschema.Draft202012Validator.check_schema(json.loads(text))
    assert len(text.encode()) < 175_000
    assert text.count("Obey robots.txt." if language == "en" else "是否遵守网站的 robots.txt。") == 1


@pytest.fixture(scope="module")
def is_valid():
    validator = jsonschema.Draft202012Validator(reference.flow_schema())
    return lambda text: validator.is_valid(YAML(typ="safe").load(text))


@pytest.mark.parametrize(
    ("body", "valid"),
    [
        ("steps: [dedupe, {trim: a}, {trim: [a, 7]}, {fetch: , id: x}]", True),
        ("steps: [{fetch: {retries: '${n}', method: '${how}', from: [a], on_error: route}}]", True),
        ("steps: [{extract: {fields: {a: b}, spaced: true}}, {hand_over: }]", True),
        ("steps: [{trimm: a}]", False),
        ("steps: [{trim: {column: a, iner: keep}}]", False),
        ("steps: [{trim: {column: a, on_error: shrug}}]", False),
        ("steps: [{trim: a, on_success: end}]", False),
        ("steps: [{trim: []}]", False),
        ("steps: [{fetch: {retries: many}}]", False),
        ("steps: [{fetch: {retries: -1}}]", False),
        ("steps: [{zip: {path: a, to: b}}]", False),
        ("steps: [dedupe]\nalerts: https://example.com/", False),
        ("entries: [succeed, {wait: 5m, on_success: []}, {wait: {time: 3, on_failure: end}}]", True),
        ("entries: [{trim: a}]", False),
        ("entries: [{log: a, from: b}]", False),
        ("entries: [{zip: {path: a}}]", False),
        ("entries: [succeed]\nsteps: [dedupe]", False),
        ("name: nothing", False),
    ],
)
def test_what_the_schema_takes(is_valid, body, valid):
    assert is_valid(f"windrow: 1\n{body}") == valid


def test_the_schema_takes_the_manual_s_job(is_valid):
    assert is_valid(blocks("docs/jobs.md", "yaml")[1])
