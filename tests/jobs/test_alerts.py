import base64
import hmac
import json
import subprocess
import sys

import apprise
import pytest
from support.jobs import until, write_job
from support.sites import Reply

import windrow
from windrow.messaging import bots, sending


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(sending, "_RETRY_SECONDS", 0)


def tell(folder, recipient):
    result = windrow.run(
        write_job(folder, "- log: 你好", f"name: 夜间\nalerts: [{{{recipient}, on: complete}}]")
    )
    return result.warnings


def test_only_the_failing_jobs_hook_gets_a_signed_message_with_true_counts(flows, serve):
    hooks = {name: serve({"*": "ok"}) for name in ("good", "bad")}
    for name, value in (("good", "3"), ("bad", "x")):
        flows.write(
            f"- rows: [{{n: '1'}}, {{n: '2'}}, {{n: '{value}'}}]\n- convert: {{column: n, to: integer}}"
        )
        top = f"alerts: [{{to: '{hooks[name].url}/hook', secret: key-{name}}}]"
        windrow.run(write_job(flows.folder, "- flow: flow.yaml", top, f"{name}.yaml"))
    assert hooks["good"].requests == []
    (request,) = hooks["bad"].requests
    signed = f"{request.headers['windrow-timestamp']}.".encode() + request.body
    assert request.headers["windrow-signature"] == hmac.digest(b"key-bad", signed, "sha256").hex()
    run = json.loads(request.body)["run"]
    assert (run["flow"], run["state"], run["rows"], run["failed"]) == ("bad.yaml", "incomplete", 2, 1)


@pytest.mark.parametrize("password", ["plain", "Pa#s?s/1", "p@ss[1]", "密码", "12#34"])
def test_a_login_in_a_hooks_address_is_sent_as_a_header(tmp_path, serve, password):
    hook = serve({"*": "ok"})
    address = hook.url.replace("//", f"//me@co.cn:{password}@") + "/in/a@b?to=c@d.cn"
    assert tell(tmp_path, f"to: '{address}'") == []
    assert hook.paths == ["/in/a@b?to=c@d.cn"]
    assert base64.b64decode(hook.requests[0].headers["authorization"][6:]).decode() == f"me@co.cn:{password}"


def test_an_at_sign_after_the_host_is_no_login(tmp_path, serve):
    hook = serve({"*": "ok"})
    assert tell(tmp_path, f"to: '{hook.url}/in/a@b/c'") == []
    assert (hook.paths, "authorization" in hook.requests[0].headers) == (["/in/a@b/c"], False)


def test_dingtalk_is_signed(tmp_path, serve):
    bot = serve({"/robot/send": '{"errcode": 0}'})
    assert tell(tmp_path, f"to: '{bot.url}/robot/send?access_token=abc123', secret: SECabc") == []
    (request,) = bot.requests
    digest = hmac.digest(b"SECabc", f"{request.query['timestamp']}\nSECabc".encode(), "sha256")
    assert (request.query["access_token"], request.query["sign"]) == (
        "abc123",
        base64.b64encode(digest).decode(),
    )
    assert "夜间" in json.loads(request.body)["text"]["content"]


def test_feishu_with_and_without_a_signature(tmp_path, serve):
    bot = serve({"*": '{"code": 0}'})
    for more in ("", ", secret: key"):
        assert tell(tmp_path, f"to: '{bot.url}/open-apis/bot/v2/hook/abc-123'{more}") == []
    plain, signed = (json.loads(each.body) for each in bot.requests)
    assert "夜间" in plain["content"]["text"]
    digest = hmac.digest(f"{signed['timestamp']}\nkey".encode(), b"", "sha256")
    assert signed["sign"] == base64.b64encode(digest).decode()


def test_a_refusal_by_wecom_is_tried_again_and_reported_without_the_key(tmp_path, serve):
    bot = serve({"*": ['{"errcode": 45009}', '{"errcode": 0}', '{"errcode": 93000, "errmsg": "invalid"}']})
    recipient = f"to: '{bot.url}/cgi-bin/webhook/send?key=secret-key'"
    assert tell(tmp_path, recipient) == []
    assert "夜间" in json.loads(bot.requests[1].body)["text"]["content"]
    (warning,) = tell(tmp_path, recipient)
    assert ("was not sent" in warning, "secret-key" in warning) == (True, False)


def test_a_redirect_is_no_delivery(tmp_path, serve):
    hook = serve({"/old": Reply("", 302, {"location": "/new"}), "/new": "ok"})
    assert "302" in tell(tmp_path, f"to: '{hook.url}/old'")[0]


@pytest.mark.parametrize(
    "path, answer, reason",
    [
        (
            "/robot/send?access_token=",
            {"errcode": 310000, "errmsg": "关键词不匹配 token-12345"},
            "关键词不匹配 *** (310000)",
        ),
        (
            "/cgi-bin/webhook/send?key=",
            {"errcode": 93000, "errmsg": "invalid webhook url"},
            "invalid webhook url (93000)",
        ),
        ("/open-apis/bot/v2/hook/", {"code": 19021, "msg": "sign match fail"}, "sign match fail (19021)"),
        ("/robot/send?access_token=", "请先登录网关", "请先登录网关"),
    ],
)
def test_a_bots_reason_is_passed_on(tmp_path, serve, path, answer, reason):
    bot = serve({"*": json.dumps(answer, ensure_ascii=isinstance(answer, dict))})
    assert reason in tell(tmp_path, f"to: '{bot.url}{path}token-12345'")[0]


@pytest.mark.parametrize("scheme", ["http", "json"])
def test_other_services_reasons_are_passed_on(tmp_path, serve, scheme):
    hook = serve({"*": Reply("频道已归档", 410)})
    (warning,) = tell(tmp_path, f"to: '{hook.url.replace('http', scheme)}/in'")
    assert ("410" in warning, "频道已归档" in warning) == (True, True)


def test_long_messages_keep_within_each_services_bytes(tmp_path, serve):
    bot = serve({"*": '{"errcode": 0, "code": 0}'})
    paths = "/cgi-bin/webhook/send?key=k", "/robot/send?access_token=k", "/open-apis/bot/v2/hook/k"
    entry = json.dumps(
        {"text": '行"😀\n' * 9000, "to": [bot.url + path for path in paths]}, ensure_ascii=False
    )
    assert windrow.run(write_job(tmp_path, f"- alert: {entry}")).status == "complete"
    wecom, *others = (each.body for each in bot.requests)
    content = json.loads(wecom)["text"]["content"]
    assert (2040 < len(content.encode()) <= 2048, content.endswith("(shortened)")) == (True, True)
    assert [19_990 < len(body) <= 20_000 for body in others] == [True, True]


@pytest.mark.parametrize(
    "address, url",
    [
        (
            "dingtalk://SECa@abc123/13800138000",
            "https://oapi.dingtalk.com/robot/send?access_token=abc123&timestamp=",
        ),
        ("wecombot://abc-123", "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=abc-123"),
        ("feishu://abc-123", "https://open.feishu.cn/open-apis/bot/v2/hook/abc-123"),
        ("lark://abc-123", "https://open.larksuite.com/open-apis/bot/v2/hook/abc-123"),
    ],
)
def test_apprises_short_addresses_lead_to_the_same_bots(address, url):
    assert bots.of_service(apprise.Apprise.instantiate(address), None).address().startswith(url)


def test_a_long_run_reports_on_its_way_and_an_entry_can_speak(tmp_path, serve):
    hook = serve({"*": "ok"})
    windrow.run(
        write_job(tmp_path, "- alert: starting\n- wait: 1.5", f"alerts: [{{to: '{hook.url}', every: 1s}}]")
    )
    messages = [json.loads(each.body) for each in hook.requests]
    assert (messages[0]["text"], messages[1]["run"]["state"]) == ("starting", "running")


@pytest.mark.parametrize("killed", [True, False])
def test_a_job_that_is_killed_is_reported_once(tmp_path, serve, killed):
    hook = serve({"*": "ok"})
    entries = f"- create: begun.txt\n- wait: {'60s' if killed else '0s'}"
    job = write_job(tmp_path, entries, f"alerts: [{{to: '{hook.url}/', on: [interrupted, complete]}}]")
    with subprocess.Popen(
        [sys.executable, "-m", "windrow", "run", job], stdout=subprocess.DEVNULL
    ) as process:
        until((tmp_path / "begun.txt").exists)
        if killed:
            process.kill()
    until(lambda: "Sent an alert" in windrow.run_log(job))
    states = [json.loads(request.body)["run"]["state"] for request in hook.requests]
    assert states == ["interrupted" if killed else "complete"]
