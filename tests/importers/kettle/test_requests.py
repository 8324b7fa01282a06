import json
from base64 import b64encode

import pytest
from support.kettle import grid, step, transformation
from support.sites import Reply

import windrow


def test_a_body_is_sent(tmp_path, serve):
    site = serve({"/a": "done"})
    rest = step(
        "Rest", urlInField=True, urlField="url", method="PUT", bodyField="body", applicationType="JSON",
        httpLogin="me", httpPassword="${KEY}", parameters__parameter={"name": "q", "field": "q"}, result__name="said",
    )  # fmt: skip
    path = transformation(
        tmp_path / "t.ktr", grid("url body q", [f"{site.url}/a?b=1", '{"茶": 1}', "x&y"]), rest
    )
    assert (
        windrow.run(windrow.import_file(path, tmp_path).flows[0], {"KEY": "k"}).dicts()[0]["said"] == "done"
    )
    (sent,) = site.requests
    assert (sent.method, sent.query, sent.body.decode()) == ("PUT", {"b": "1", "q": "x&y"}, '{"茶": 1}')
    assert sent.headers["Content-Type"] == "application/json"
    assert sent.headers["Authorization"] == f"Basic {b64encode(b'me:k').decode()}"


def test_status_time_and_headers(tmp_path, serve):
    site = serve({"/a": Reply("没有", 404, {"X-Why": "gone"}, delay=0.05)})
    result = {"name": "said", "code": "code", "response_time": "ms", "response_header": "headers"}
    post = step("HTTPPOST", url=f"{site.url}/a", lookup__arg={"name": "k", "parameter": "key"}, result=result)
    (row,) = windrow.run(transformation(tmp_path / "t.ktr", grid("k", ["v"]), post)).dicts()
    assert (row["said"], row["code"], json.loads(row["headers"])["X-Why"]) == ("没有", 404, "gone")
    assert row["ms"] >= 50
    assert site.requests[0].body == b"key=v"
    del result["code"]
    with pytest.raises(windrow.RunError, match="answered with an error"):
        windrow.run(transformation(tmp_path / "t.ktr", grid("k", ["v"]), post))


def test_whether_a_service_is_there(tmp_path, serve):
    site = serve({"/a": "yes"})
    asking = step("WebServiceAvailable", urlField="url", resultfieldname="up")
    path = transformation(tmp_path / "t.ktr", grid("url", [f"{site.url}/b"], [f"{site.url}/a"]), asking)
    assert [list(row.values())[1:] for row in windrow.run(path).dicts()] == [[False], [True]]


def test_a_mail_for_each_row(tmp_path, smtp):
    box = smtp(None, ("me", "p&ss"))
    (tmp_path / "out").mkdir()
    for name in ("报表.csv", "other.txt"):
        (tmp_path / "out" / name).write_text("1", encoding="utf-8")
    fields = "server port destination replyto subject comment auth_user auth_password"
    data = [
        [*box.place.split(":"), to, "etl@example.com", "完成", "<b>好</b>", "me", "p&ss"]
        for to in ("a@example.com", "b@example.com")
    ]
    mail = step(
        "Mail", use_auth=True, use_HTML=True, sourcefilefoldername="out", sourcewildcard=".*csv",
        **{name: name for name in fields.split()},
    )  # fmt: skip
    assert windrow.run(transformation(tmp_path / "t.ktr", grid(fields, *data), mail)).status == "complete"
    assert [envelope.rcpt_tos for envelope, _ in box.mails] == [["a@example.com"], ["b@example.com"]]
    sent = box.mails[0][1]
    assert [each.get_filename() for each in sent.iter_attachments()] == ["报表.csv"]
    assert "<b>好</b>" in sent.get_body(["html"]).get_content()
