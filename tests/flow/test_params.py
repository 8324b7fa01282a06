import pytest

from windrow import FlowError
from windrow.flow.workspace import Workspace


def test_parameters_environment_and_secrets(flows, monkeypatch):
    monkeypatch.setenv("CITY", "杭州")
    Workspace(flows.folder).write("secrets", "word", "sesame")
    rows = flows.rows(
        '- rows: [{a: "${a}", b: "${b}", c: "${env.CITY}", d: "${secret.word}", e: "$${a}"}]',
        top='params: {a: 007, b: "${env.CITY}-${a}"}',
    )
    assert rows == [{"a": "007", "b": "杭州-007", "c": "杭州", "d": "sesame", "e": "${a}"}]


def test_a_value_is_never_expanded_again(flows):
    steps = """
        - rows: [{x: "{y}", y: 1}]
        - template: {text: "${p}|{x}|{{y}}", into: z}
    """
    (row,) = flows.rows(steps, top="params: {p: ''}", params={"p": "{y} ${env.HOME}"})
    assert row["z"] == "{y} ${env.HOME}|{y}|{y}"


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("${sight}", 'The parameter "sight" has no value. Did you mean "site"?'),
        ("${env.NOT_SET_ANYWHERE}", 'The environment variable "NOT_SET_ANYWHERE" is not set.'),
        ("${secret.key}", "windrow secret key"),
    ],
)
def test_a_reference_to_nothing(flows, reference, message):
    (problem,) = flows.problems(f'- rows: [{{a: "{reference}"}}]', top="params: {site: x}")
    assert "flow.yaml:4: step rows" in problem
    assert message in problem


def test_a_required_and_an_unknown_parameter(flows):
    with pytest.raises(FlowError, match="-p city="):
        flows.run("- rows: [{a: 1}]", top="params: {city: }")
    with pytest.raises(FlowError, match='no parameter "cty". Did you mean "city"'):
        flows.run("- rows: [{a: 1}]", top="params: {city: x}", params={"cty": "y"})


def test_a_store_from_a_newer_release_is_refused(flows):
    workspace = Workspace(flows.folder)
    (workspace.prepare() / "secrets.json").write_text('{"format": 2, "values": {}}', encoding="utf-8")
    assert "newer Windrow" in flows.problems('- rows: [{a: "${secret.x}"}]')[0]
