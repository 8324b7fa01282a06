import jsonschema
import pytest
from ruamel.yaml import YAML
from support.declarations import require_both_languages
from support.jobs import write_job

import windrow
from windrow.api import reference
from windrow.flow.document import Flow
from windrow.jobs.document import Job
from windrow.jobs.registry import entry_class, entry_names


@pytest.fixture(scope="module")
def validator():
    return jsonschema.Draft202012Validator(reference.flow_schema())


@pytest.mark.parametrize("name", entry_names())
def test_the_example_runs(name, tmp_path, serve, validator):
    example, bot = entry_class(name).about.example, serve({"*": "{}"})
    for file, text in example.files.items():
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(text, encoding="utf-8")
    job = write_job(tmp_path, example.entries, f"params: {{bot: '{bot.url}'}}")
    assert entry_class(name) in [entry.kind for entry in Job(Flow.load(job)).entries.values()]
    validator.validate(YAML(typ="safe").load(job))
    try:
        result = windrow.run(job)
    except windrow.RunError as error:
        result = error.result
    assert result.status == example.status, result.problems
    assert [entry.message.strip() for entry in result.entries if entry.message] == list(example.messages)
    for file, text in example.files_after.items():
        assert ((tmp_path / file).read_text("utf-8") if (tmp_path / file).exists() else None) == text
    assert len(bot.requests) == example.entries.count("${bot}")
    assert example.messages or example.files_after or bot.requests, "the example shows nothing"


@pytest.mark.parametrize("name", entry_names())
def test_everything_is_explained_in_both_languages(name):
    require_both_languages(entry_class(name))


@pytest.mark.parametrize(
    ("entries", "line", "message"),
    [
        ("- log: {text: a, on_falure: end}", 4, 'Did you mean "on_failure"?'),
        ("- log: a\n- wait: 1\n  enabled: perhaps", 6, '"enabled" must be true or false'),
        ("- log:\n  text: a", 4, "indent options further"),
        ("- succeed: now", 4, "succeed has no options"),
        ("- unsupported: FTP", 4, "takes named options: type, reason"),
        ("- log: a\n- {log: b, id: end}", 5, 'The id "end" is taken'),
    ],
)
def test_mistakes_are_explained_as_for_steps(tmp_path, entries, line, message):
    (problem,) = windrow.check(write_job(tmp_path, entries))
    assert (problem.line, message in problem.message) == (line, True), problem
