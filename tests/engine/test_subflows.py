import pytest
from support.flows import also_as_plugins

TIDY = """
    - rows: [{text: " sample "}]
    - trim: text
    - case: {column: text, to: upper}
    - template: {text: "${prefix}{text}", into: label}
"""


@pytest.fixture(autouse=True)
def tidy(flows):
    flows.write(TIDY, "tidy.yaml", top="params: {prefix: '#'}")


@also_as_plugins
def test_as_a_transform_with_mapped_columns(flows):
    rows = flows.rows("""
        - rows: [{name: " a ", n: 1}]
        - call: {flow: tidy.yaml, columns: {name: text, tag: label}, params: {prefix: "@"}}
    """)
    assert rows == [{"name": "A", "n": 1, "tag": "@A"}]


def test_a_range_of_steps(flows):
    rows = flows.rows("- rows: [{text: ' a '}]\n- call: {flow: tidy.yaml, first: case, last: case}")
    assert rows == [{"text": " A "}]


@also_as_plugins
def test_as_a_source(flows):
    assert flows.rows("- call: tidy.yaml") == [{"text": "SAMPLE", "label": "#SAMPLE"}]


def test_as_a_sink_with_paths_relative_to_its_own_file(flows):
    (flows.folder / "lib").mkdir()
    flows.write("- rows: [{text: x}]\n- trim: text\n- write_file: out.jsonl", "lib/store.yaml")
    rows = flows.rows("- rows: [{a: ' y '}]\n- call: {flow: lib/store.yaml, as: sink, columns: {a: text}}")
    assert rows == [{"a": " y "}]
    assert (flows.folder / "lib/out.jsonl").read_text("utf-8") == '{"text":"y"}\n'


def test_a_cycle_is_refused(flows):
    flows.write("- call: flow.yaml", "other.yaml")
    assert "flow.yaml → other.yaml → flow.yaml" in flows.problems("- call: other.yaml")[-1]


def test_a_mistake_inside_names_the_called_file(flows):
    (problem,) = flows.problems("- rows: [{name: a}]\n- call: tidy.yaml")
    assert 'tidy.yaml:5: step call/trim: No earlier step makes the column "text"' in problem


def test_an_unknown_step_in_the_range(flows):
    assert 'Did you mean "trim"?' in flows.problems("- call: {flow: tidy.yaml, last: trin}")[0]
