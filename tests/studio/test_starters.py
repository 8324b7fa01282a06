import shutil
import sqlite3
from contextlib import closing

import openpyxl
import pytest
from support import kettle


def test_a_curl_command_becomes_a_flow_without_its_cookie(studio, practice_url):
    command = f"curl '{practice_url}/api/products?page=1' \\\n  -H 'Cookie: session=abcdef123456'"
    document = studio.call("POST", "/flows", {"kind": "curl", "value": command})
    assert "abcdef123456" not in document["text"]
    preview = studio.preview(document["path"])
    assert preview["steps"][1]["counts"]["emitted"] == 3
    assert preview["table"]["height"] > 3


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_api_behind_a_page_becomes_a_flow(studio, practice_url):
    start = {"kind": "discover", "value": f"{practice_url}/shop/more", "text": "普洱 001号"}
    assert "普洱 001号" in studio.rows(studio.call("POST", "/flows", start)["path"])[0].values()


def test_a_table_of_a_connection_becomes_a_flow(studio):
    with closing(sqlite3.connect(studio.folder / "shop.db")) as db:
        db.executescript("create table 订单 (编号 text); insert into 订单 values ('007')")
    studio.call("PUT", "/workspace/connections", {"name": "orders", "value": "sqlite:///shop.db"})
    assert studio.call("POST", "/tables", {"db": "orders"}) == ["订单"]
    flow = studio.call("POST", "/flows", {"kind": "table", "db": "orders", "value": "订单"})["path"]
    assert studio.rows(flow) == [{"编号": "007"}]


def test_a_file_is_read_whatever_its_name(studio):
    path = studio.post("/api/uploads", files={"file": ("${a} [1]*.csv", "名,数\n甲,1".encode("gbk"))}).json()[
        "path"
    ]
    assert studio.rows(studio.call("POST", "/flows", {"kind": "file", "value": path})["path"]) == [
        {"名": "甲", "数": "1"}
    ]


def test_a_sheet_that_holds_only_a_note_does_not_keep_like_sheets_apart(studio, tmp_path):
    book = openpyxl.Workbook()
    for month in (1, 2):
        sheet = book.create_sheet(f"{month}月")
        sheet.append(["姓名", "工资"])
        sheet.append(["甲", month])
    book.create_sheet("说明").append(["仅供内部使用"])
    book.save(tmp_path / "pay.xlsx")
    path = studio.post(
        "/api/uploads", files={"file": ("pay.xlsx", (tmp_path / "pay.xlsx").read_bytes())}
    ).json()["path"]
    rows = studio.rows(studio.call("POST", "/flows", {"kind": "file", "value": path})["path"])
    assert [list(row.values()) for row in rows] == [["甲", "1", "1月"], ["甲", "2", "2月"]]


def test_a_hawk_project_is_converted_and_waits_for_approval_but_other_xml_is_data(studio):
    def opened(text):
        path = studio.post("/api/uploads", files={"file": ("工程.xml", text.encode())}).json()["path"]
        return studio.call("POST", "/flows", {"kind": "file", "value": path})

    source = '<Children Type="TextGE" Column="a" Content="x" Enabled="True"/>'
    script = (
        '<Children Type="PythonTF" Column="a" Script="value*2" ScriptWorkMode="NoTransform" Enabled="True"/>'
    )
    project = opened(
        f'<root><Doc Name="p"><Children Name="main" Type="SmartETLTool">{source}{script}</Children></Doc></root>'
    )
    assert project["path"] == "工程/main.yaml"
    assert [power["kind"] for power in project["unapproved"]] == ["script"]
    data = opened("<rows><row><a>1</a></row><row><a>2</a></row></rows>")
    assert studio.rows(data["path"]) == [{"a": "1"}, {"a": "2"}]


def open_folder(studio, files):
    sent = [("files", pair) for pair in files.items()]
    path = studio.post("/api/uploads/folder", params={"title": "folder"}, files=sent).json()["path"]
    return path, studio.call("POST", "/flows", {"kind": "file", "value": path})


def test_a_folder_is_read_with_its_subfolders_and_no_file_leaves_it(studio):
    files = {"a.csv": b"n,m\n1,2", "old/b.csv": b"n,m\n3,4", "../../c.csv": b"n,m\n5,6", "notes.txt": b"x"}
    path, document = open_folder(studio, files)
    assert sorted(row["file"] for row in studio.rows(document["path"])) == ["a.csv", "b.csv", "c.csv"]
    assert [file.is_relative_to(studio.folder / path) for file in studio.folder.parent.rglob("c.csv")] == [
        True
    ]


def test_a_kettle_job_is_converted_with_the_files_that_it_calls(studio, tmp_path):
    kettle.transformation(tmp_path / "inside.ktr", kettle.grid("a", "x"), kettle.step("Dummy"))
    kettle.job(tmp_path / "nightly.kjb", kettle.step("TRANS", filename="D:/etl/inside.ktr"))
    _, document = open_folder(studio, {file.name: file.read_bytes() for file in tmp_path.iterdir()})
    assert (document["path"], document["is_job"]) == ("nightly/nightly.yaml", True)
    assert studio.rows(studio.approve("nightly/inside.yaml")) == [{"a": "x"}]
    assert not (studio.folder / "inside").exists()


def test_what_is_no_address_makes_no_flow(studio):
    before = studio.call("GET", "/flows")
    for value in ("", "file:///notes.txt", "not an address"):
        assert studio.post("/api/flows", json={"kind": "url", "value": value}).status_code == 400
    assert studio.call("GET", "/flows") == before


def test_parameter_sets_are_kept_and_a_deleted_flow_goes_to_the_bin(studio):
    flow = studio.flow("  - rows: [a]\n")
    studio.call("PUT", "/flow/parameter-sets", {"北京": {"city": "110000"}}, flow=flow)
    assert studio.call("GET", "/flow/parameter-sets", flow=flow) == {"北京": {"city": "110000"}}
    text = (studio.folder / flow).read_text("utf-8")
    studio.call("DELETE", "/flow", flow=flow)
    assert flow not in [each["path"] for each in studio.call("GET", "/flows")]
    binned = (studio.folder / ".windrow/deleted").glob(f"{flow.removesuffix('.yaml')} *")
    assert [path.read_text("utf-8") for path in binned] == [text]


def test_an_address_typed_without_its_scheme_opens_a_site_with_no_tls(studio, serve):
    site = serve({"*": "<h1>plain</h1>"})
    document = studio.call("POST", "/flows", {"kind": "url", "value": site.url.removeprefix("http://")})
    assert f"{site.url}/" in document["text"]
