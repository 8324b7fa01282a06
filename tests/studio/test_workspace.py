"""Connections and secrets: edited, tested, and not replaced or removed unawares."""

from urllib.parse import urlsplit

from playwright.sync_api import expect
from support.jobs import write_job
from support.screen import button

from windrow.flow.workspace import Workspace


def test_a_connection_is_edited_without_retyping_the_rest(studio, page, mariadb_url):
    server = urlsplit(mariadb_url)
    studio.call("PUT", "/workspace/connections", {"name": "库存", "value": f"{mariadb_url}_mistyped"})
    flow = studio.write("- read_table: {db: 库存, table: t}")
    page.reload()
    page.get_by_role("link", name="工作区").click()
    row, dialog = page.get_by_role("listitem").filter(has_text="库存"), page.get_by_role("dialog")
    button(row, "编辑").click()
    expect(dialog.get_by_label("端口")).to_have_value(str(server.port))
    button(dialog, "测试连接").click()
    expect(page.get_by_role("alert")).to_contain_text("无法连接")
    dialog.get_by_label("数据库名").fill(server.path[1:])
    button(dialog, "测试连接").click()
    expect(page.get_by_role("alert")).to_contain_text("连接成功")
    button(dialog, "保存").click()
    expect(row).not_to_contain_text("mistyped")
    assert Workspace(studio.folder).read("connections")["库存"] == mariadb_url

    button(row, "编辑").click()
    dialog.get_by_label("密码").fill("new p@ss")
    button(dialog, "保存").click()
    expect(dialog).to_have_count(0)
    assert urlsplit(Workspace(studio.folder).read("connections")["库存"]).password == "new%20p%40ss"
    button(row, "删除").click()
    expect(dialog).to_contain_text(f"流程：{flow}")
    button(dialog, "删除").click()
    expect(row).to_have_count(0)


def test_a_secret_is_not_replaced_without_a_word(studio, page):
    studio.call("PUT", "/workspace/secrets", {"name": "ERP", "value": "first"})
    studio.call("PUT", "/workspace/connections", {"name": "erp", "value": "mysql://u:${secret.ERP}@h/db"})
    page.reload()
    page.get_by_role("link", name="工作区").click()
    button(page, "新建密钥").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("名称").fill("a/b")
    dialog.get_by_label("内容").fill("second")
    button(dialog, "保存").click()
    expect(dialog).to_contain_text("其中不能含有")
    dialog.get_by_label("名称").fill("ERP")
    expect(dialog).to_contain_text("连接：erp")
    button(dialog, "替换").click()
    expect(dialog).to_have_count(0)
    assert Workspace(studio.folder).read("secrets")["ERP"] == "second"


def test_a_connection_is_found_behind_a_parameter_and_in_a_job(studio):
    flow = studio.write("- read_table: {db: '${from}', table: t}\nparams: {from: ledger}")
    studio.write("- read_table: {table: ledger}")
    job = write_job(studio.folder, "- sql: {sql: select 1, db: ledger}", name="ledger-job.yaml").name
    users = studio.call("GET", "/dependents", kind="connections", name="ledger")
    assert [each["name"] for each in users] == [flow, job]


def test_a_file_that_is_not_there_does_not_test_as_connected(studio):
    def tried(url):
        return studio.post("/api/connections/test", json={"name": "new", "value": url})

    assert "does not exist" in tried("sqlite:///no folder/a.db").json()["message"]
    assert "no such file yet" in tried("sqlite:///not-yet.db").json()
    refused = studio.put("/api/workspace/connections", json={"name": "ado", "value": "Server=h;Pwd=tiger"})
    assert (refused.status_code, "tiger" in refused.text) == (400, False)
