import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.kettle import grid, step, transformation

import windrow
from windrow.flow.workspace import Workspace
from windrow.flow.yaml_tree import read_tree
from windrow.importers.yaml_text import to_yaml

SERVER = {"name": "dw", "type": "MYSQL", "server": "db.invalid", "database": "shop", "username": "etl"}
SERVER["password"] = "Encrypted 2be98afc86aa7f2e4cb79bd75dd80aace"
QUERY = step("TableInput", "表输入", connection="dw", sql="select 1 as n")


def test_the_flow_is_readable_and_holds_no_password(flows):
    source = transformation(
        flows.folder / "a.ktr",
        QUERY,
        step("TableOutput", "表输出", connection="dw", table="t"),
        connection=SERVER,
    )
    done = flows.cli("import", source, "-o", "out", "--json")
    assert json.loads(done.stdout)["unsupported"] == []
    assert (flows.folder / "out" / "a.yaml").read_text(encoding="utf-8") == (
        "windrow: 1\nname: a\nsteps:\n"
        "  - id: 表输入\n    read_table: {db: dw, query: select 1 as n}\n"
        "  - id: 表输出\n    write_table: {db: dw, table: t, alter: false, as_it_goes: true}\n    on_error: stop\n"
    )
    workspace = Workspace(flows.folder / "out")
    assert workspace.read("secrets") == {"dw_password": "secret"}
    assert workspace.read("connections") == {"dw": "mysql://etl:${secret.dw_password}@db.invalid/shop"}


@pytest.mark.parametrize(
    ("stored", "own"),
    [("dw", SERVER), ("jdbc/shop", {"name": "dw", "access": "JNDI", "database": "jdbc/shop"})],
)
def test_the_workspaces_connection_wins(tmp_path, stored, own):
    (tmp_path / "a.db").touch()
    Workspace(tmp_path).write("connections", stored, "sqlite:///a.db")
    assert windrow.run(transformation(tmp_path / "a.ktr", QUERY, connection=own)).dicts() == [{"n": 1}]


def test_what_cannot_be_translated_blocks_the_run(tmp_path):
    steps = (
        grid("n", [1]),
        step("TextFileOutput", "write", separator=",", file__name="out"),
        step("SSH", "远程"),
        step("SSH", "idle"),
    )
    source = transformation(tmp_path / "a.ktr", *steps, hops=["grid>write>远程"])
    made = windrow.import_file(source, tmp_path)
    assert [(each.step, each.type) for each in made.unsupported] == [("远程", "SSH")]
    for path in (source, made.flows[0]):
        with pytest.raises(windrow.FlowError, match="远程: SSH was not translated"):
            windrow.run(path)
    assert not (tmp_path / "out").exists()


def test_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("KETTLE_HOME", str(tmp_path))
    (tmp_path / "kettle.properties").write_text("FROM_FILE=\\u4e2d\n", encoding="utf-8")
    Workspace(tmp_path).write("secrets", "KEY", "hidden")
    text = "${A} %%B%% ${FROM_FILE} ${UNSET} ${secret.KEY} $[41] {x} '"
    source = transformation(
        tmp_path / "a.ktr",
        step("GetVariable", fields__field={"name": "v", "variable": text}),
        params={"A": "a", "B": "b"},
    )
    assert windrow.run(source, {"B": "it's"}).dicts() == [{"v": "a it's 中 ${UNSET} ${secret.KEY} A {x} '"}]


def test_windows_paths_are_mapped(tmp_path):
    (tmp_path / "a.csv").write_text("1\n", encoding="utf-8")
    source = transformation(
        tmp_path / "a.ktr",
        step("CsvInput", filename="D:\\数据\\a.csv", separator=",", fields__field={"name": "n"}),
    )
    made = windrow.import_file(source, tmp_path / "out", paths={"d:/数据": str(tmp_path)})
    assert windrow.run(made.flows[0]).dicts() == [{"n": "1"}]


def test_an_edited_flow_is_not_overwritten(tmp_path):
    source = transformation(tmp_path / "a.ktr", grid("n", [1]))
    windrow.import_file(source, tmp_path).flows[0].write_text("edited", encoding="utf-8")
    with pytest.raises(windrow.FlowError, match="--overwrite"):
        windrow.import_file(source, tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("<transformation>\n<step>", "a.ktr:2: This is not well-formed"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><job/>', "entities"),
        ("<html/>", "root element is <html>"),
        ("<transformation/>", "no steps"),
        ("<job/>", "no START"),
    ],
)
def test_a_malformed_file(tmp_path, text, cause):
    (tmp_path / "a.ktr").write_text(text, encoding="utf-8")
    with pytest.raises(windrow.FlowError, match=cause):
        windrow.import_file(tmp_path / "a.ktr", tmp_path)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(st.sampled_from("a 1\n\t:#'\"\\{[,-中\x85\u2028"), max_size=8))
def test_any_text_survives_as_yaml(text):
    document = {"steps": [{"a": text, "b": {text or "c": [text]}}]}
    assert read_tree(to_yaml(document), "flow") == document


@pytest.mark.parametrize(
    ("type", "options", "url"),
    [
        ("MSSQLNATIVE", {"EXTRA_OPTION_MSSQLNATIVE.instance": "ERP"}, "mssql+pymssql://etl@db.invalid\\ERP/shop"),
        ("MSSQL", {"EXTRA_OPTION_MSSQL.domain": "HQ"}, "mssql+pymssql://HQ\\etl@db.invalid:1433/shop"),
        ("MSSQLNATIVE", {"MSSQLUseIntegratedSecurity": "true"}, None),
        ("MYSQL", {"EXTRA_OPTION_MSSQL.instance": "ERP"}, "mysql://etl@db.invalid:1433/shop"),
        ("MYSQL", {"EXTRA_OPTION_MYSQL.sslMode": "REQUIRED"}, None),
        ("GENERIC", {"CUSTOM_URL": "jdbc:postgresql://b.invalid/c?currentSchema=dw"}, "postgresql://etl@b.invalid/c?options=-csearch_path%3Ddw"),
    ],
)  # fmt: skip
def test_a_connections_details_are_kept_or_asked_for(tmp_path, type, options, url):
    attributes = [{"code": code, "attribute": value} for code, value in options.items()]
    server = SERVER | {"type": type, "port": 1433, "password": "", "attributes/attribute": attributes}
    made = windrow.import_file(transformation(tmp_path / "a.ktr", QUERY, connection=server), tmp_path)
    assert Workspace(tmp_path).read("connections").get("dw") == url
    assert bool(made.warnings) == (url is None)


def test_a_translator_that_fails_names_its_step(tmp_path):
    source = transformation(
        tmp_path / "a.ktr",
        grid("n", [1]),
        step("Formula", formula={"field_name": "x", "formula_string": "-" * 5000 + "1"}),
    )
    (refused,) = windrow.import_file(source, tmp_path).unsupported
    assert (refused.step, "RecursionError" in refused.reason) == ("Formula", True)
