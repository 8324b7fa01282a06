import json
import re
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

import windrow
from windrow.api import reference
from windrow.flow.values import typed
from windrow.flow.yaml_tree import read_tree
from windrow.steps.registry import step_class, step_groups

ROOT = Path(__file__).parents[2]
CHINESE = re.compile("[\u4e00-\u9fff]")
STEPS = list(step_groups())


def plain(rows):
    return json.loads(json.dumps([dict(row) for row in rows], default=str))


def example_flow(name, params):
    example = step_class(name).about.example
    steps = [
        f"- {json.dumps(step, ensure_ascii=False)}" for step in typed(read_tree(example.setup, name)) or ()
    ]
    if example.before is not None:
        steps.append(f"- {json.dumps({'id': 'input', 'rows': plain(example.before)}, ensure_ascii=False)}")
    steps.append("- " + example.step.strip().replace("\n", "\n  "))
    return f"windrow: 1\nparams: {json.dumps(params)}\nsteps:\n" + "\n".join(steps)


@pytest.fixture(scope="module")
def validator():
    return jsonschema.Draft202012Validator(reference.flow_schema())


@pytest.mark.parametrize("name", STEPS)
def test_the_example_runs(name, tmp_path, practice_url, validator, request):
    example = step_class(name).about.example
    for file, text in example.files.items():
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(text, encoding="utf-8")
    redis = request.getfixturevalue("redis_url") if "${redis}" in example.step else ""
    text = example_flow(name, {"site": practice_url, "redis": redis})
    validator.validate(YAML(typ="safe").load(text))
    rows = windrow.run(windrow.Flow(text, tmp_path / "example.yaml")).dicts()
    assert json.loads(json.dumps(plain(rows)).replace(practice_url, "${site}")) == plain(example.after)


@pytest.mark.parametrize("name", STEPS)
def test_everything_is_explained_in_both_languages(name):
    declared = step_class(name)
    schema = declared.model_json_schema()
    options = [
        option
        for part in (schema, *schema.get("$defs", {}).values())
        for option in part.get("properties", {}).values()
    ]
    assert all(option["description"] for option in options)
    assert all(CHINESE.search(option["x-zh"]["description"]) for option in options)
    assert CHINESE.search(declared.about.help.zh)
    assert not CHINESE.search(declared.about.label.en)


def test_the_schema_refuses_an_unknown_step_or_option(validator):
    for step in ({"trimm": "a"}, {"trim": {"column": "a", "iner": "keep"}}):
        assert not validator.is_valid({"windrow": 1, "steps": [step]})


@pytest.mark.parametrize(("file", "language"), [("steps.md", "en"), ("steps.zh.md", "zh")])
def test_the_reference_is_current(flows, monkeypatch, file, language):
    monkeypatch.setenv("WINDROW_LANG", language)
    assert flows.cli("steps", "--markdown").stdout == (ROOT / "docs" / file).read_text("utf-8")
