import base64
import email
import email.policy
import hmac
import json
import socketserver
import subprocess
import sys
import threading

import pytest
from support.jobs import until, write_job
from support.sites import Reply

import windrow
from windrow.scheduling import alerts


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(alerts, "_RETRY_SECONDS", 0)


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


class Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 test\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.mails.append(email.message_from_bytes(data, policy=email.policy.default))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


def test_mail(tmp_path):
    with socketserver.TCPServer(("127.0.0.1", 0), Smtp) as server:
        server.mails = []
        threading.Thread(target=server.handle_request, daemon=True).start()
        address = f"mailto://127.0.0.1:{server.server_address[1]}?from=windrow@example.com&to=ops@example.com"
        assert tell(tmp_path, f"to: '{address}'") == []
    (mail,) = server.mails
    assert (mail["to"], mail["subject"]) == ("ops@example.com", "Windrow · 夜间: complete")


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
