import os
import re
import sqlite3
import sys
import zipfile
from contextlib import closing

import pytest
from support.hawk import collector, element, lines, module, project, task
from support.sites import Reply

import windrow
from windrow.flow.workspace import Workspace


def test_a_collector_posts_with_its_headers_and_reads_a_list(hawk, serve):
    site = serve({"/s": "<ul><li><a href='/1'>甲</a></li><li><b>乙</b></li></ul>"})
    block = "POST /s HTTP/1.1\nHost: elsewhere\nContent_Type: text/plain\nOrigin: http://a\nX-Token: t0ken"
    fields = {"link": "/ul[1]/li[1]/a[1]/@href[1]", "bold": "/ul[1]/li[2]/b[1]"}
    rows = hawk.run(
        collector("login", http={"Parameters": "Cookie: id=s3cret"}, URL=site.url),
        collector("list", fields, {"Method": "POST", "Parameters": block}, ShareCookie="login"),
        task(
            "main",
            lines("url", f"{site.url[7:]}/s?q=茶"),
            lines("form", "k=茶"),
            module("CrawlerTF", "url", "form", CrawlerSelector="list", PostData="[form]"),
        ),
    )
    assert rows == [
        {"form": "k=茶", "link": "/1", "bold": None},
        {"form": "k=茶", "link": None, "bold": "乙"},
    ]
    sent = site.requests[-1]
    assert (sent.method, sent.query, sent.body) == ("POST", {"q": "茶"}, "k=茶".encode("gbk"))
    names = ("cookie", "x-token", "content-type", "origin", "host")
    assert [sent.headers[name] for name in names] == ["id=s3cret", "t0ken", "text/plain", None, site.url[7:]]
    written = "".join(path.read_text(encoding="utf-8") for path in hawk.folder.glob("*.yaml"))
    assert "s3cret" not in written
    assert "t0ken" not in written


def test_a_queue_becomes_a_crawl_and_a_redirect_can_be_read(hawk, serve):
    pages = {"/": "<a href=/n/1>1</a><a href=/ad>ad</a>", "/n/1": "<h1>one</h1><a href=/n/1>again</a>"}
    site = serve(
        {
            "/": "<h1>home</h1>" + pages["/"],
            "/n/1": pages["/n/1"],
            "/go": Reply("", 302, {"location": "/n/1"}),
        }
    )
    rows = hawk.run(
        collector("page", {"title": "//h1"}, {"Allowautoredirect": False}, IsMultiData="One"),
        task(
            "main",
            module("BfsGE", "url", StartURL=f"{site.url}/", Name="queue"),
            module("CrawlerTF", "url", Prefix="/n/", GEName="queue"),
            module("AddNewTF", "url", "go", NewValue=f"{site.url}/go"),
            module("ResponseTF", "go", HeaderFilter="Location"),
            old=True,
        ),
    )
    found = sorted((row["url"], row["title"], row["Location"]) for row in rows)
    assert found == [(f"{site.url}/", "home", "/n/1"), (f"{site.url}/n/1", "one", "/n/1")]


def test_databases_are_read_matched_and_changed(hawk):
    with closing(sqlite3.connect(hawk.folder / "shop.db")) as db, db:
        db.execute("create table known (id text, name text)")
        db.execute("insert into known values ('1', 'one'), ('2', 'two')")
        db.execute("create table stale as select * from known")
        db.execute("create table prices as select * from known")
    connection = element("Children", Name="shop", TypeName="SQLiteDatabase", DBName=r"D:\shop.db")
    main = task(
        "main",
        lines("id", "2", "3"),
        module("JoinDBTF", Connector="shop", TableName="known", KeyName="id", Columns="name"),
        module("DbEX", Connector="shop", Table="copies"),
        module("DbEX", "id", Connector="shop", Table="stale", ExecuteType="Delete"),
        module("AddNewTF", "id", "name", NewValue="new"),
        module("DbEX", Connector="shop", Table="copies"),
        module("DbEX", "id", Connector="shop", Table="prices", ExecuteType="OnlyUpdate"),
    )
    hawk.run(main, connections=[connection], paths={"D:": "."})
    with closing(sqlite3.connect(hawk.folder / "shop.db")) as db:
        stored = {
            name: db.execute(f"select * from {name}").fetchall() for name in ("copies", "stale", "prices")
        }
    assert stored == {
        "copies": [("2", "two"), ("3", None), ("2", "new"), ("3", "new")],
        "stale": [("1", "one")],
        "prices": [("1", "one"), ("2", "new")],
    }


def test_a_password_moves_to_the_secrets_and_replaces_none(hawk):
    for password in ("p@ss/1", "other"):
        text = f"server=127.0.0.1;port=1;User Id=app;Password={password};Database=shop"
        connection = element("Children", Name="db", TypeName="MySQLConnector", ConnectString=text)
        hawk.convert(task("main", module("DbGE", Connector="db", Table="t")), connections=[connection])
    workspace = Workspace(hawk.folder)
    assert workspace.read("secrets") == {"project_db_password": "p@ss/1", "project_db_password_2": "other"}
    assert (
        workspace.read("connections")["db_2"]
        == "mysql://app:${secret.project_db_password_2}@127.0.0.1:1/shop"
    )


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (module("BaiduLocation", "a"), "online service"),
        (module("Invented", "a"), "unknown"),
        (module("CrawlerTF", "a", CrawlerSelector="gone"), '"gone"'),
        (module("EtlTF", ETLSelector="main", ETLRange="2:3"), "calls itself"),
        (module("RegexTF", "a", Script="("), "not a valid pattern"),
        (module("XPathTF", "a", XPath="//a["), "not valid XPath"),
        (module("PythonTF", "a", Script="open('ran', 'w'); missing"), '"missing"'),
        (module("MergeTF", "a", Format="{1}"), "{1}"),
        (module("SaveFileEX", "a", SavePath="[b]"), "folder comes from the data"),
    ],
)
def test_what_cannot_be_translated_is_reported_and_blocks_the_run(hawk, bad, reason):
    made = hawk.convert(
        task("main", lines("a", "x"), module("TrimTF", "a", "b"), bad, module("TableEX", Table="t"))
    )
    (left,) = made.unsupported
    assert left.step == "main #3"
    assert reason in left.reason
    with pytest.raises(windrow.FlowError, match="was not translated"):
        windrow.run(hawk.folder / "main.yaml")
    assert not (hawk.folder / "ran").exists()


def test_a_companion_script_is_reported_and_not_run(hawk):
    (hawk.folder / "set.py").write_text("raise SystemExit", encoding="utf-8")
    made = hawk.convert(task("main", lines("a", "x"), ScriptPath="set.py"))
    assert [each.type for each in made.unsupported] == ["ScriptPath"]


def test_an_archive_with_tabs_control_characters_and_a_conflict(tmp_path):
    ours, theirs = lines("a", "x\ty@z", Remark="mine"), lines("a", "theirs")
    text = project(task("main", f"\n<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> other\n"))
    with zipfile.ZipFile(tmp_path / "p.hproj", "w") as archive:
        archive.writestr("p.xml", text.replace("@", "&#x1E;"))
    (flow,) = windrow.import_file(tmp_path / "p.hproj", tmp_path).flows
    assert windrow.run(flow).dicts() == [{"a": "x\ty\x1ez"}]
    assert "note: mine" in flow.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<root><Doc a="1"/><Doc a="2"/></root>', "table that Hawk exported"),
        ("<root><Doc>", "not well-formed"),
        ("PK\x05\x06" + "\0" * 18, "archive cannot be read"),
    ],
)
def test_a_file_that_is_no_project_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "p.hproj").write_text(content, encoding="utf-8")
    with pytest.raises(windrow.FlowError, match=cause):
        windrow.import_file(tmp_path / "p.hproj", tmp_path)


def test_a_flow_skips_what_it_stored_before(hawk):
    main = task(
        "main",
        lines("id", "1", "2"),
        module("JoinDBTF", TableName="done", KeyName="id", Columns="mark"),
        module("NullFT", "mark", Revert=True),
        module("AddNewTF", "id", "mark", NewValue="yes"),
        module("DbEX", Table="done"),
    )
    assert hawk.run(main) == [{"id": "1", "mark": "yes"}, {"id": "2", "mark": "yes"}]
    assert hawk.run(main) == []


def test_a_setting_that_is_a_credential_becomes_a_secret(hawk):
    settings = element("Parameters", element("Children", Name="a", ParameterString="token: t0ken"))
    assert hawk.run(settings, task("main", lines("a", "{token}"))) == [{"a": "t0ken"}]
    assert "t0ken" not in (hawk.folder / "main.yaml").read_text(encoding="utf-8")


def test_credentials_typed_into_an_address_or_a_body_become_secrets(hawk, serve):
    site = serve({"*": "<p>ok</p>"})
    hawk.run(
        collector("c", {"p": "//p"}, {"Method": "POST"}, IsMultiData="One"),
        task(
            "main",
            lines("url", f"{site.url}/a?access_token=first%2B1&q=1"),
            module("AddNewTF", "url", "pwd", NewValue="second-2"),
            module("MergeTF", "url", "url", Format="{0}&apikey=third-3&own_token={1}", MergeWith="pwd"),
            module("MergeTF", "pwd", "body", Format='{{"user": "{0}", "password": "fourth 4"}}'),
            module("CrawlerTF", "url", CrawlerSelector="c", PostData="[body]"),
        ),
    )
    sent = site.requests[-1]
    assert sent.query == {"access_token": "first+1", "q": "1", "apikey": "third-3", "own_token": "second-2"}
    assert sent.body == b'{"user": "second-2", "password": "fourth 4"}'
    assert not re.search("first%|second-|third-|fourth", (hawk.folder / "main.yaml").read_text("utf-8"))


@pytest.mark.skipif(sys.platform != "linux", reason="only there can file names be ASCII")
def test_a_locale_that_cannot_spell_a_flows_name_is_named(flows):
    (flows.folder / "p.xml").write_text(project(task("链家", lines("a", "1"))), encoding="utf-8")
    ascii = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    shown = flows.cli("import", "p.xml", env=os.environ | ascii)
    assert (shown.returncode, "PYTHONUTF8=1" in shown.stderr) == (2, True)
