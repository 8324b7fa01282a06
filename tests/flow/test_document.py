import pytest

import windrow
from windrow import Flow, FlowError
from windrow.flow.yaml_tree import read_tree

COMMENTED = """\
# Why this flow exists
windrow: 1
params: {code: 007}  # a text
steps:
  # first
  - rows: [{name: "青禾", price: 1.50}]
  - trim: name  # tidy
"""


def test_an_edit_keeps_comments_and_spelling(tmp_path):
    flow = Flow(COMMENTED, tmp_path / "flow.yaml")
    with flow.edit() as document:
        document["steps"].append({"drop": ["price"]})
    flow.save()
    assert Flow.load(flow.path).text == COMMENTED + "  - drop:\n      - price\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_flow_saved_by_notepad(tmp_path, encoding):
    path = tmp_path / "flow.yaml"
    path.write_bytes(COMMENTED.replace("\n", "\r\n").encode(encoding))
    assert windrow.run(path).dicts() == [{"name": "青禾", "price": "1.50"}]


def test_a_flow_built_in_python(tmp_path):
    steps = [{"rows": [{"id": "007", "n": 7, "word": "null"}]}, {"write_file": tmp_path / "out.jsonl"}]
    result = windrow.run(Flow.build(steps, folder=tmp_path))
    assert result.dicts() == [{"id": "007", "n": 7, "word": "null"}]
    assert (tmp_path / "out.jsonl").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps: [{rows: [{a: 1}]}]", '1: The line "windrow: 1" is missing'),
        ("windrow: 2\nsteps: []", "1: This flow has format 2"),
        ("windrow: 1\nstep: []", '2: "step" is no part of a flow. Did you mean "steps"?'),
        ("windrow: 1\nsteps:\n\t- rows: []", "Indent with spaces"),
        ('windrow: 1\nsteps:\n  - regex: {pattern: "\\d"}', "3: This is not valid YAML"),
        ("windrow: 1\nname: a\nname: b", '3: "name" is given twice'),
        ("- just\n- a list", 'A flow starts with "windrow: 1"'),
        ("windrow: 1\nsteps: &a [*a]", "nested 50 deep"),
    ],
)
def test_a_file_that_is_no_flow(tmp_path, text, message):
    assert message in "\n".join(map(str, windrow.check(Flow(text, tmp_path / "flow.yaml"))))


def test_a_missing_file_suggests_its_neighbour(flows):
    flows.write("- rows: [{a: 1}]", name="companies.yaml")
    with pytest.raises(FlowError, match=r'Did you mean "companies\.yaml"'):
        windrow.run(flows.folder / "company.yaml")


def test_anchors_and_merges(flows):
    rows = flows.rows("""
        - rows: [{a: x-y, b: y-z}]
        - replace: &dash {column: a, find: "-", with: "+"}
        - replace: {<<: *dash, column: b}
    """)
    assert rows == [{"a": "x+y", "b": "y+z"}]


@pytest.mark.parametrize("path", [r"D:\new\table.csv", r"C:\Users\a.csv", r"sqlite:///D:\temp\a.db"])
def test_a_windows_path_in_double_quotes_is_refused(path):
    with pytest.raises(FlowError, match="single quotes"):
        read_tree(f'file: "{path}"', "flow.yaml")
    assert read_tree(f"file: '{path}'", "flow.yaml") == {"file": path}


@pytest.mark.parametrize("line", ["name:\u3000a", "\xa0\xa0- rows"])
def test_a_space_that_yaml_does_not_know_is_named(line):
    with pytest.raises(FlowError, match="Line 2 has a no-break or full-width space"):
        read_tree(f"windrow: 1\n{line}\nsteps: []\n", "flow.yaml")
