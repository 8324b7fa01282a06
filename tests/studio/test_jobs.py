import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import httpx
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families
from support.flows import WINDROW
from support.jobs import Shop, until, write_job

import windrow
from windrow.flow.plugins import is_allowed
from windrow.flow.workspace import Workspace
from windrow.scheduling.schedules import tick


@contextmanager
def served(folder, *arguments):
    command = [*WINDROW, "serve", "--port", "0", "--workspace", folder, *arguments]
    environment = os.environ | dict.fromkeys(["XDG_CONFIG_HOME", "APPDATA", "HOME"], str(folder / "settings"))
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=environment) as process:
        try:
            address = re.search(r"http://127\S+", process.stdout.readline())[0]
            headers = {"authorization": f"Bearer {(folder / '.windrow' / 'token').read_text('utf-8')}"}
            with httpx.Client(
                base_url=f"{address}api", headers=headers, timeout=60, trust_env=False
            ) as client:
                yield client
        finally:
            process.terminate()


def test_a_server_runs_flows_for_other_programs_and_keeps_its_token_and_schedules(flows):
    flows.write('- rows: [{city: "${city}"}]', top="params: {city: }")
    with served(flows.folder, "--public-url", "https://data.example.com") as api:
        token = api.headers["authorization"]
        assert api.post("/history", json={"flow": "flow.yaml"}).status_code == 400
        id = api.post("/history", json={"flow": "flow.yaml", "params": {"city": "聊城"}}).json()["id"]
        assert api.get(f"/history/{id}", params={"wait": 30}).json()["state"] == "complete"
        assert json.loads(api.get(f"/history/{id}/rows").text) == {"city": "聊城"}
        assert api.get("/history/00000000").status_code == 404

        families = text_string_to_metric_families(api.get("/metrics").text)
        samples = {
            (each.name, *each.labels.values()): each.value for family in families for each in family.samples
        }
        assert samples["windrow_runs", "complete"] == samples["windrow_last_run_rows", "flow.yaml"] == 1

        proxied = {"host": "data.example.com", "origin": "https://data.example.com"}
        assert api.get("/history", headers=proxied).status_code == 200
        assert api.get("/history", headers=proxied | {"origin": "http://data.example.com"}).status_code == 403
        assert api.get("/metrics", headers={"authorization": ""}).status_code == 401
        api.put("/schedules", json={"flow": "flow.yaml", "every": "2s", "params": {"city": "北京"}})
    before = len(windrow.runs(workspace=flows.folder))
    with served(flows.folder) as api:
        assert api.headers["authorization"] == token
        until(lambda: len(api.get("/history").json()) > before)
        api.post("/schedules/switch", params={"name": "flow", "enabled": False})
    for run in windrow.runs(workspace=flows.folder):
        assert windrow.wait(run.id, workspace=flows.folder).state == "complete"
    assert windrow.runs(workspace=flows.folder)[0].by == "schedule flow"


def test_a_copied_workspace_brings_no_live_schedule_and_no_allowed_plugin(flows, tmp_path_factory):
    windrow.schedule(flows.write("- rows: [{a: 1}]"), every="1h")
    windrow.plugins(allow=True, workspace=flows.folder)
    copy = shutil.copytree(flows.folder, tmp_path_factory.mktemp("other") / "copy")
    tick(Workspace(copy), windrow.schedules(workspace=copy)[0].due)
    assert (windrow.runs(workspace=copy), is_allowed(Workspace(copy))) == ([], False)
    assert not windrow.schedules(workspace=copy)[0].enabled
    assert windrow.schedules(workspace=flows.folder)[0].enabled


def test_a_job_from_elsewhere_is_reviewed_with_its_flows(studio):
    flow = studio.write("- rows: [{a: 1}]\n- write_file: job-output.csv")
    name = write_job(studio.folder, f"- flow: {flow}", name="foreign-job.yaml").name
    assert studio.post("/api/history", json={"flow": name}).status_code == 403
    assert studio.put("/api/schedules", json={"flow": name, "every": "1h"}).status_code == 403
    shown = [each["text"] for each in studio.get("/api/runnable", params={"path": name}).json()["unapproved"]]
    assert ("job-output.csv" in shown, any("entries:" in each for each in shown)) == (True, False)


def test_failed_rows_are_retried_and_a_schedule_is_made_by_clicking(studio, page, serve):
    shop = Shop(serve, 10)
    shop.broken = {"/item/4"}
    flow = studio.write(shop.steps.replace('"{link}"', '"{link}", retries: 0'))
    page.get_by_role("link", name="运行", exact=True).click()
    page.get_by_role("button", name="开始运行").click()
    page.get_by_label("流程或作业").select_option(flow)
    page.get_by_role("button", name="允许并运行").click()
    # Not in the list of runs, where another test's may say the same before this one has run.
    expect(page.locator("main.detail").get_by_text("1 行失败")).to_be_visible()
    shop.broken = set()
    shop.asked()
    page.get_by_role("button", name="重试失败的行").click()
    expect(page.get_by_text("已完成")).to_be_visible()
    assert shop.asked() == ["/item/4"]

    page.get_by_role("link", name="计划", exact=True).click()
    page.get_by_role("button", name="新建计划").click()
    page.get_by_label("流程或作业").select_option(flow)
    page.get_by_label("时区").fill("Asia/Shanghai")
    expect(page.get_by_text("09:00 Asia/Shanghai (UTC+08:00)")).to_be_visible()
    page.get_by_role("button", name="保存").click()
    page.get_by_role("checkbox", name=flow.removesuffix(".yaml")).click()
    expect(page.locator(".schedule", has_text=flow)).to_contain_text("已停用")


def test_queued_runs_use_the_workers_that_are_listed(flows, serve, redis_url, tmp_path_factory):
    site = serve({"*": lambda request: f"<p>{request.headers['x-hook']}</p>"})
    (flows.folder / "plugins").mkdir()
    hook = "import os\ndef on_request(request):\n    request.headers['x-hook'] = os.environ['PLACE']"
    (flows.folder / "plugins" / "place.py").write_text(hook, encoding="utf-8")
    flows.write(
        f"- urls: {site.url}/\n- fetch: {{hooks: place}}\n- extract: {{fields: {{place: p}}, keep: []}}"
    )
    command, elsewhere = [*WINDROW, "worker", "--broker", redis_url], tmp_path_factory.mktemp("worker")
    with (
        subprocess.Popen(command, cwd=elsewhere, env=os.environ | {"PLACE": "afar"}) as worker,
        served(flows.folder) as api,
    ):
        try:
            api.post("/plugins", params={"allow": True})
            api.put("/settings", json={"name": "broker", "value": redis_url})
            assert len(until(lambda: api.get("/workers").json()["workers"])) == 1
            id = api.post("/history", json={"flow": "flow.yaml"}).json()["id"]
            assert api.get(f"/history/{id}", params={"wait": 30}).json()["state"] == "complete"
            assert api.get(f"/history/{id}/rows").json() == {"place": "afar"}
            worker.terminate()
            assert len(until(lambda: api.get("/workers").json()["silent"])) == 1
        finally:
            worker.terminate()
