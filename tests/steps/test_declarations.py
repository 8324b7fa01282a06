import json
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML
from support.copied_steps import with_copied_steps
from support.declarations import require_both_languages

import windrow
from windrow.api import reference
from windrow.flow.values import typed
from windrow.flow.yaml_tree import read_tree
from windrow.steps.registry import step_class, step_groups
from windrow.studio.approval import powers

ROOT = Path(__file__).parents[2]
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


def with_its_needs(name):
    signs = {"${redis}": pytest.mark.server, "browse:": pytest.mark.browser}
    step = step_class(name).about.example.step
    return pytest.param(name, marks=[mark for sign, mark in signs.items() if sign in step])


@pytest.mark.parametrize("as_plugins", [False, True], ids=["built in", "plugins"])
@pytest.mark.parametrize("name", [with_its_needs(name) for name in STEPS])
def test_the_example_runs(name, as_plugins, plugin, tmp_path, practice_url, validator, request):
    example = step_class(name).about.example
    for file, text in example.files.items():
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(text, encoding="utf-8")
    redis = request.getfixturevalue("redis_url") if "${redis}" in example.step else ""
    text = example_flow(name, {"site": practice_url, "redis": redis})
    validator.validate(YAML(typ="safe").load(text))
    flow = windrow.Flow(text, tmp_path / "example.yaml")
    if as_plugins:
        flow, built_in = windrow.Flow(with_copied_steps(text, tmp_path), flow.path), flow
        assert powers(flow) == powers(built_in)
    rows = windrow.run(flow).dicts()
    assert json.loads(json.dumps(plain(rows)).replace(practice_url, "${site}")) == plain(example.after)


@pytest.mark.parametrize("name", STEPS)
def test_everything_is_explained_in_both_languages(name):
    require_both_languages(step_class(name))


@pytest.mark.parametrize(
    ("file", "language", "flags"),
    [
        (f"{page}{suffix}", language, flags)
        for page, flags in (("steps", []), ("job-entries", ["--jobs"]), ("steps-for-imports", ["--imports"]))
        for suffix, language in ((".md", "en"), (".zh.md", "zh"))
    ],
)
def test_the_reference_is_current(flows, monkeypatch, file, language, flags):
    """If not: python -m windrow.api.reference docs"""
    monkeypatch.setenv("WINDROW_LANG", language)
    assert flows.cli("steps", "--markdown", *flags).stdout == (ROOT / "docs" / file).read_text("utf-8")
