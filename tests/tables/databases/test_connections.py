import pytest

import windrow
from windrow.errors import WindrowError
from windrow.flow.credentials import hide_passwords
from windrow.flow.workspace import Workspace
from windrow.tables.databases.connections import masked_url, require_url, unmasked_url


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("mysql://u:my pass@h/db", "mysql://u:***@h/db"),
        ("mysql://u:12 a@b/c#?@h:3307/db", "mysql://u:***@h:3307/db"),
        ("mysql://u:${secret.P}@h:${env.PORT}/db", "mysql://u:***@h:${env.PORT}/db"),
        ("postgresql://u@[::1]:5432/db?sslmode=require", "postgresql://u@[::1]:5432/db?sslmode=require"),
        ("postgresql://h/db?user=u&password=a b", "postgresql://h/db?user=u&password=***"),
        ("mongodb://u:p@a:1,b:2/db?authSource=admin", "mongodb://u:***@a:1,b:2/db?authSource=admin"),
        ("mssql+pyodbc:///?odbc_connect=Server%3Dh%3BPwd%3Dx", "mssql+pyodbc:///?odbc_connect=***"),
        ("sqlite:///D:/数据 1/a.db", "sqlite:///D:/数据 1/a.db"),
        ("${secret.URL}", "${secret.URL}"),
    ],
)
def test_a_url_is_shown_without_its_password_and_an_edit_keeps_that(url, shown):
    require_url(url)
    assert masked_url(url) == shown
    assert unmasked_url(shown, url) == url


@pytest.mark.parametrize(
    "text",
    [
        "Server=h;Uid=u;Pwd=tiger",
        "host=h password=tiger",
        "scott/tiger@orcl",
        "jdbc:mysql://h/db?password=tiger",
        "sqlserver://h;password=tiger",
        "db2://h/db:user=u;password=tiger;",
        "mysql://u:tiger/db",
    ],
)
def test_what_is_no_url_is_refused_and_if_stored_is_hidden_whole(text, flows):
    with pytest.raises(WindrowError, match="no database URL") as refusal:
        windrow.set_connection("shop", text, workspace=flows.folder)
    assert "tiger" not in str(refusal.value)
    assert masked_url(text) == "***"


def test_the_command_lists_no_password(flows):
    Workspace(flows.folder).write("connections", "old", "Server=h;Pwd=tiger")
    assert flows.cli("connection").stdout.split() == ["old", "***"]


def test_a_password_with_spaces_is_hidden_in_text_and_a_port_is_not():
    assert hide_passwords("db: mysql://u:my pass@h/db") == "db: mysql://u:***@h/db"
    assert hide_passwords(text := "mysql://h:3306/db is down, tell ops@example.com") == text
