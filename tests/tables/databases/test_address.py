import json
from contextlib import nullcontext

import pytest
from support import servers
from support.databases import Run

from windrow.errors import OptionError, WindrowError
from windrow.flow.credentials import hide_passwords
from windrow.flow.params import Variables
from windrow.flow.workspace import Workspace
from windrow.steps.sinks.write_table import WriteTable
from windrow.tables.databases.address import locate

PASSWORD = "p@ss/w:rd#%41?密"


@pytest.mark.parametrize("db", ["mariadb"], indirect=True)
def test_a_substituted_password_works_and_is_never_shown(db):
    db.sql(f"create user loader@localhost identified by '{PASSWORD}'", "grant all on *.* to loader@localhost")
    workspace, url = Workspace(db.folder), db.url.replace("root@", "loader:${secret.pw}@")
    workspace.write("secrets", "pw", PASSWORD)
    workspace.write("connections", "warehouse", url)
    for place in ("warehouse", Variables({}, workspace).expand(url)):
        assert "p@ss" not in db.load([{"n": 1}], db=place).deliveries[0].target
    assert db.rows() == [(1,), (1,)]
    workspace.write("secrets", "pw", "wrong-secret")
    with pytest.raises(WindrowError, match="cannot connect: Access denied") as raised:
        db.start(db="warehouse")
    assert "wrong-secret" not in str(raised.value)


@pytest.mark.parametrize("scheme", ["mysql", "postgresql", "mongodb", "nosuchdialect"])
def test_a_server_that_is_down_is_named_without_the_password(tmp_path, scheme):
    place = f"127.0.0.1:{servers.free_port()}/shop"
    quickly = "?serverSelectionTimeoutMS=50" * (scheme == "mongodb")
    with pytest.raises(WindrowError, match=f"{place}: cannot connect") as raised:
        Run(tmp_path, WriteTable(db=f"{scheme}://me:hunter2@x/y@{place}{quickly}", table="t")).start()
    assert "hunter2" not in str(raised.value)


def test_sqlite_paths(tmp_path):
    workspace, folder = Workspace(tmp_path), tmp_path / "flows"
    assert locate("sqlite:///数据 #1?.db", folder, workspace).database == str(folder / "数据 #1?.db")
    assert locate(f"sqlite:///{tmp_path}/a.db", folder, workspace).database == str(tmp_path / "a.db")
    assert locate(None, folder, workspace).database == str(workspace.database)


@pytest.mark.parametrize(
    ("db", "message"),
    [
        ("warehuose", 'Did you mean "warehouse"'),
        ("data.db", "write sqlite:///data.db"),
        ("mysql://me:hunter2@127.0.0.1", "names no database"),
        ("Server=x;Password=hunter2", "neither a database URL"),
    ],
)
def test_a_wrong_db_says_what_to_write(tmp_path, db, message):
    workspace = Workspace(tmp_path)
    workspace.write("connections", "warehouse", "sqlite:///w.db")
    with pytest.raises(OptionError, match=message) as raised:
        locate(db, tmp_path, workspace)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("password", ["hunter2", "a@hunter2/x", "hunter2%zz"])
def test_a_password_among_the_options_is_never_shown(flows, postgres_url, password):
    url = f"{postgres_url}?password={password}&sslmode=disable"
    steps = '- range: {start: 1, end: 2, into: k}\n- write_table: {db: "${target}", table: t}'
    with pytest.raises(WindrowError, match=r'token: "\*\*\*"') if "%" in password else nullcontext():
        flows.run(steps, 'params: {target: ""}', params={"target": url})
    summaries = [path.read_text(encoding="utf-8") for path in flows.folder.rglob("summary.json")]
    assert summaries and "hunter2" not in "".join(summaries)
    assert json.loads(hide_passwords(json.dumps([url, 1]))) == [url.replace(password, "***"), 1]


def test_spellings_of_one_database_are_one_target(tmp_path):
    def identity(url):
        return locate(url, tmp_path, Workspace(tmp_path)).identity

    same = ["mysql://localhost/shop", "mariadb://me:pw@127.0.0.1:3306/shop", "mysql://LOCALHOST:3306/shop"]
    others = ["mysql://localhost:3307/shop", "mysql://localhost/other", "postgresql://localhost/shop"]
    assert len(set(map(identity, same))) == 1
    assert len(set(map(identity, [same[0], *others]))) == 4
