import re

import httpx
import pytest


def routes(studio):
    described = studio.get("/api/openapi.json").json()["paths"]
    found = [
        (method, re.sub(r"\{\w+\}", "secrets", path)) for path in described for method in described[path]
    ]
    assert len(found) > 30
    return [*found, ("get", "/api/openapi.json"), ("get", "/api/unknown"), ("post", "/")]


def test_every_route_needs_the_token(studio):
    for headers in ({}, {"authorization": "Bearer wrong"}, {"cookie": f"token={studio.token}"}):
        with httpx.Client(base_url=studio.base_url, headers=headers, trust_env=False) as stranger:
            assert {stranger.request(*route).status_code for route in routes(studio)} == {401}


@pytest.mark.parametrize(
    "header",
    [
        {"host": "other.example"},
        {"origin": "http://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1"},
    ],
)
def test_every_route_refuses_another_site_even_with_the_token(studio, header):
    answers = {
        studio.request(*route, headers=header).status_code for route in [*routes(studio), ("get", "/")]
    }
    assert answers == {403}


def test_the_front_end_is_public_and_loads_nothing_from_elsewhere(studio):
    page = httpx.get(studio.base_url, trust_env=False)
    assert "script-src 'self'" in page.headers["content-security-policy"]
    assert studio.token not in page.text
    addresses = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert addresses
    assert {httpx.get(f"{studio.base_url}{each}", trust_env=False).status_code for each in addresses} == {200}


def test_files_outside_the_workspace_are_out_of_reach(studio):
    outside = studio.folder.parent / "outside.yaml"
    outside.write_text("windrow: 1\nsteps: [{rows: [a]}]", encoding="utf-8")
    for name in ("../outside.yaml", str(outside), ".windrow/secrets.json", "a\0.yaml"):
        assert studio.get("/api/flow", params={"flow": name}).status_code == 404
    stored = studio.post("/api/uploads", files={"file": ("../../上传.csv", b"a")}).json()
    assert stored["path"] == "uploads/上传.csv"
    again = studio.post("/api/uploads", files={"file": ("上传.csv", b"b")}).json()
    assert (again["path"], (studio.folder / stored["path"]).read_bytes()) == ("uploads/上传 2.csv", b"a")


def test_secrets_and_passwords_never_come_back(studio, serve):
    site = serve({"*": "<p>x</p>"})
    studio.call("PUT", "/workspace/secrets", {"name": "KEY", "value": "hunter22"})
    studio.call(
        "PUT", "/workspace/connections", {"name": "shop", "value": "mysql://me:hunter22@db.example/shop"}
    )
    flow = studio.flow(f"  - urls: '{site.url}/?key=${{secret.KEY}}'\n  - fetch:\n")
    preview = studio.preview(flow)
    page = studio.call("GET", "/page", flow=flow, page=preview["table"]["pages"][0])
    assert site.paths == ["/?key=hunter22"]
    shown = [studio.call("GET", "/workspace"), studio.preview(flow, step=0), preview, page]
    assert "hunter22" not in str(shown)


def test_messages_follow_the_browser(studio):
    flow = studio.flow("  - rows: [{a: 1}]\n  - trim: b\n")
    for language, words in (("zh-CN,zh;q=0.9", "前面的步骤没有生成列"), ("en-GB", "No earlier step makes")):
        answer = studio.post("/api/preview", json={"flow": flow}, headers={"accept-language": language})
        assert words in answer.json()["steps"][1]["problems"][0]
