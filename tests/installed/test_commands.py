"""The commands that need no server, and the checks that nothing is left out."""

import json
import re
import subprocess
from pathlib import Path

from support import hawk, kettle
from support.jobs import until
from support.sites import Reply

IMPORT_ALL = """
import importlib, importlib.util, pkgutil, windrow
assert not importlib.util.find_spec("pytest") and not importlib.util.find_spec("playwright")
for module in pkgutil.walk_packages(windrow.__path__, "windrow."):
    try:
        module.name.endswith(".__main__") or importlib.import_module(module.name)
    except ModuleNotFoundError as error:
        print(error.name)
"""


def test_every_command_is_run_in_this_folder(plain):
    listed = set(
        re.findall(r"^  ([a-z][\w-]*)  ", plain.run("--help").partition("Commands:")[2], re.MULTILINE)
    )
    tests = "".join(file.read_text("utf-8") for file in Path(__file__).parent.glob("test_*.py"))
    assert listed == set(re.findall(r'plain\.run(?:ning)?\(\s*"([a-z][\w-]*)"', tests))


def test_every_module_imports_but_for_the_extras(plain):
    command = [plain.programs / "python", "-I", "-c", IMPORT_ALL]
    missing = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    assert set(missing.split()) <= {"cv2", "itemadapter", "playwright", "py_mini_racer", "scrapy"}


def test_a_flow_is_written_checked_previewed_and_run(plain):
    assert "strip_label" in plain.run("steps")
    plain.run("secret", "who", input="张三")
    (plain.folder / "in.csv").write_bytes("名称,资金\n青禾农业有限公司,1.2亿\n".encode("gbk"))
    flow = plain.flow(
        "read_file: in.csv",
        "convert: {column: 资金, to: integer}",
        "sql: select 名称, 资金 * 2 as 两倍 from input",
        "python: {script: len(名称), into: 字数}",
        "write_file: out.xlsx",
    )
    plain.run("check", flow)
    assert "240000000" in plain.run("preview", flow)
    plain.run("run", flow)
    plain.run("rows", flow, "-o", "rows.csv")
    assert plain.lines("rows.csv") == ["名称,两倍,字数", "青禾农业有限公司,240000000,8"]
    plain.run("rename", flow, "公司.yaml")
    assert "240000000" in plain.run("rows", "公司.yaml")


def test_settings_and_plugins_are_listed(plain):
    assert re.search(r"concurrency +5", plain.run("config", "concurrency", "5"))
    assert "No plugins" in plain.run("plugins")


def test_a_run_is_retried_replayed_exported_repaired_and_accepted(plain, serve):
    def page(request):
        number = int(request.path[1:])
        return (
            Reply("sorry", 500)
            if number in broken
            else f'<h1>Firm</h1><p class="{name}">0635-{number:04}</p>'
        )

    broken, name = {7}, "tel"
    site = serve({"*": page})
    flow = plain.flow(
        "range: 30",
        f"fetch: '{site.url}/{{value}}'",
        "extract: {name: h1, phone: p.tel}",
        "write_file: out.csv",
    )
    plain.run("run", flow, status=3)
    broken.clear()
    plain.run("retry", flow)
    assert len(plain.lines("out.csv")) == 31
    plain.run("export", flow, "-o", "run.zip")
    assert "30 the same" in plain.run("replay", "run.zip")
    name = "phone"
    plain.run("run", flow, status=3)
    plain.run("repair", flow, "--yes")
    assert "p.phone" in "".join(plain.lines(flow))
    plain.run("accept", flow, "--yes")
    assert "0635" not in "".join(plain.lines("out.csv"))


def test_a_queued_job_is_paused_resumed_and_cancelled(plain):
    def state():
        return json.loads(plain.run("runs", "--json"))["state"]

    plain.write("job.yaml", "windrow: 1\nentries:\n  - create: begun\n  - wait: 10m")
    plain.run("queue", "job.yaml")
    until((plain.folder / "begun").exists, 240)
    try:
        plain.run("pause", "job.yaml")
        until(lambda: state() == "paused")
        plain.run("resume", "job.yaml")
        assert state() in ("queued", "running")
    finally:
        plain.run("cancel", "job.yaml")
    until(lambda: state() == "cancelled")


def test_a_failed_job_sends_its_alerts(plain, serve):
    """One by Windrow's own client, and one by Apprise."""
    hook = serve({"*": "ok"})
    addresses = [f"{hook.url}/own", f"{hook.url.replace('http', 'json')}/apprise"]
    plain.write("job.yaml", f"windrow: 1\nalerts: {addresses}\nentries:\n  - fail: 没有数据")
    plain.run("run", "job.yaml", status=1)
    told = {request.path for request in hook.requests if "没有数据" in str(json.loads(request.body))}
    assert told == {"/own", "/apprise"}


def test_a_curl_command_becomes_a_flow(plain, serve):
    teas = json.dumps({"data": [{"name": f"tea {number}", "price": number} for number in range(5)]})
    site = serve({"/api": Reply(teas, headers={"content-type": "application/json"})})
    plain.run("discover", "-", "--save", "teas.yaml", input=f"curl '{site.url}/api'")
    assert "tea 4" in plain.run("preview", "teas.yaml")


def test_hawk_and_kettle_files_are_imported_and_run(plain):
    upper = hawk.module("PythonTF", "tea", Script="value.upper()")
    plain.write("hawk.xml", hawk.project(hawk.task("teas", hawk.lines("tea", "oolong"), upper)))
    kettle.transformation(plain.folder / "cities.ktr", kettle.grid("city", ["聊城"]))
    for source, flow, cell in (("hawk.xml", "teas.yaml", "OOLONG"), ("cities.ktr", "cities.yaml", "聊城")):
        plain.run("import", source)
        plain.run("run", flow)
        assert cell in plain.run("rows", flow)


def test_past_days_are_filled_in(plain):
    flow = plain.flow("rows: ['${date.yesterday}']", "write_file: {path: days.csv, append: true}")
    plain.run("backfill", flow, "--from", "2024-03-01", "--to", "2024-03-02")
    assert plain.lines("days.csv") == ["value", "2024-02-29", "2024-03-01"]


def test_a_run_is_recorded_as_a_test_that_needs_no_site(plain, serve):
    site = serve({"*": "<h1>青禾农业</h1><h2>聊城</h2>"})
    flow = plain.flow(f"fetch: '{site.url}/'", "extract: {name: h1}")
    plain.run("run", flow)
    plain.run("test", flow, "--record")
    site.requests.clear()
    plain.run("test", flow)
    plain.flow(f"fetch: '{site.url}/'", "extract: {name: h2}")
    assert "聊城" in plain.run("test", flow, status=1)
    assert not site.requests
