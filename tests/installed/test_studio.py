import re
from urllib.parse import urljoin

import httpx
from support.jobs import until


def client(address, token):
    headers = {"authorization": f"Bearer {token}"}
    return httpx.Client(base_url=address, headers=headers, timeout=300, trust_env=False)


def call(studio, method, path, body=None, **query):
    response = studio.request(method, f"/api{path}", json=body, params=query)
    assert response.is_success, response.text
    return response.json()


def test_the_studio_serves_its_front_end_and_previews_and_runs_a_flow(plain, serve):
    site = serve({"/": "<h1>龙井</h1>"})
    flow = plain.flow(
        f"urls: [{site.url}]", "fetch:", "extract: {tea: h1}", "select: [tea]", "write_file: out.csv"
    )
    with (
        plain.running(
            "studio", "--port", "0", "--no-browser", ready=r"(http://\S+)/\?token=(\S+)\s"
        ) as found,
        client(*found.groups()) as studio,
    ):
        script = re.search(r'src="([^"]+\.js)"', studio.get("/").text)[1]
        assert "javascript" in studio.get(urljoin("/", script)).raise_for_status().headers["content-type"]
        document = call(studio, "GET", "/flow", flow=flow)
        approval = {"version": document["version"], "powers": document["unapproved"]}
        call(studio, "POST", "/flow/approval", approval, flow=flow)
        assert call(studio, "POST", "/preview", {"flow": flow})["table"]["values"] == [["龙井"]]
        run = call(studio, "POST", "/history", {"flow": flow})["id"]
        until(lambda: call(studio, "GET", f"/history/{run}", wait=30)["state"] == "complete", 240)
        assert studio.get(f"/api/history/{run}/rows", params={"format": "xlsx"}).content[:2] == b"PK"
    assert plain.lines("out.csv") == ["tea", "龙井"]


def test_the_server_fires_a_schedule_and_counts_its_run(plain):
    flow = plain.flow("range: 3", "write_file: out.csv")
    plain.run("schedule", flow, "--every", "2s", "--zone", "Asia/Shanghai")
    with (
        plain.running("serve", "--port", "0", ready=r"(http://\S+?)/? ?\nThe token") as found,
        client(found[1], plain.lines(".windrow/token")[0]) as server,
    ):
        until(lambda: "windrow_last_complete_timestamp_seconds{" in server.get("/api/metrics").text, 240)
        plain.run("schedule", "flow", "--remove")
        plain.run("cancel", "--all", "--force")
    assert plain.lines("out.csv") == ["value", "1", "2", "3"]
