from urllib.parse import quote

import pytest
from support.jobs import write_job
from support.tls import Certificate

import windrow
from windrow.errors import WindrowError
from windrow.messaging import messengers
from windrow.messaging.mail import Account

pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH", "ignore:Session.login_data")


def fail(folder, address):
    """The warnings of a job that fails."""
    with pytest.raises(windrow.RunError) as caught:
        windrow.run(write_job(folder, "- fail: 没有数据", f"name: 夜间\nalerts: ['{address}']"))
    return caught.value.result.warnings


def send(address):
    messengers.require_address(address, None)
    messengers.deliver(address, None, "标题", "正文", {})


@pytest.mark.parametrize("tls", ["implicit", "starttls"])
def test_a_job_mails_with_a_password_from_the_environment(tmp_path, smtp, monkeypatch, tls):
    box = smtp(tls, ("me@co.cn", "Pass#1@3"))
    monkeypatch.setenv("MAIL_PASSWORD", box.login[1])
    address = f"mailtos://me@co.cn:${{env.MAIL_PASSWORD}}@{box.place}?to=ops@co.cn"
    warnings = fail(tmp_path, address)
    ((envelope, mail),) = box.mails
    assert (warnings, envelope.mail_from, envelope.rcpt_tos) == ([], "me@co.cn", ["ops@co.cn"])
    assert (mail["subject"], "没有数据" in mail.get_content()) == ("Windrow · 夜间: failed", True)


@pytest.mark.parametrize("without", ["PLAIN", "LOGIN"])
def test_any_login_and_password_as_typed_or_escaped(smtp, without):
    box = smtp("implicit", ("", ""), auth_exclude_mechanism=[without])
    passwords = [
        "Pass#123",
        "Pass@123",
        "a/b?c=d&e",
        "p@a.b/c",
        "[x]:y z+",
        "100%",
        "%41b",
        "密码123",
        "123456",
    ]
    for user, password in zip(["me@co.cn", "CO\\me", "张三"] * 3, passwords, strict=True):
        box.login = user, password
        for login in (f"{user}:{password}", f"{quote(user, safe='')}:{quote(password, safe='')}"):
            send(f"mailtos://{login}@{box.place}?from=me@co.cn&to=ops@co.cn")
            assert messengers.shown(f"mailtos://{login}@{box.place}") == "mailtos://…"
    assert len(box.mails) == 2 * len(passwords)


def test_apprises_other_forms(smtp):
    plain, box = smtp(None), smtp("starttls", ("me@co.cn", "a@b"))
    send(f"mailto://{plain.place}?from=me@co.cn&to=a@co.cn,b@co.cn")
    assert [envelope.rcpt_tos for envelope, _ in plain.mails] == [["a@co.cn"], ["b@co.cn"]]
    send(f"mailtos://me@co.cn:a@b@{box.place}/ops@co.cn")
    send(f"mailtos://{box.place}?user=me@co.cn&pass=a%40b&from=me@co.cn&cc=c@co.cn&mode=starttls")
    assert [envelope.rcpt_tos for envelope, _ in box.mails] == [["ops@co.cn"], ["me@co.cn", "c@co.cn"]]


@pytest.mark.parametrize(
    "address, server, sender, ways",
    [
        ("mailtos://1234@qq.com:code@smtp.qq.com:465", "smtp.qq.com", "1234@qq.com", [(465, "ssl")]),
        ("mailto://me:code@smtp.163.com:465?to=a@b.cn", "smtp.163.com", "me@163.com", [(465, "ssl")]),
        ("mailtos://me:code@163.com", "smtp.163.com", "me@163.com", [(465, "ssl")]),
        (
            "mailtos://me@co.cn:a@smtp.exmail.qq.com",
            "smtp.exmail.qq.com",
            "me@co.cn",
            [(587, "starttls"), (465, "ssl")],
        ),
    ],
)
def test_what_an_address_implies(address, server, sender, ways):
    account = Account(address)
    assert (account.service.smtp_host, account.service.from_addr[1], account._ways()) == (
        server,
        sender,
        ways,
    )


def test_a_refusal_gives_the_servers_reason_and_is_not_repeated(tmp_path, smtp):
    box = smtp("implicit", ("me@co.cn", "right"))
    (warning,) = fail(tmp_path, f"mailtos://me@co.cn:wrong#1@{box.place}")
    assert ("535 Login Fail. Use your code" in warning, "wrong#1" in warning, len(box.tries)) == (
        True,
        False,
        1,
    )
    with pytest.raises(WindrowError, match="550 用户不存在.*nobody@co.cn"):
        send(f"mailtos://me@co.cn:right@{box.place}?to=nobody@co.cn,ops@co.cn")
    assert len(box.mails) == 1


@pytest.mark.parametrize(
    "tls, words", [("implicit", "certificate"), ("starttls", "certificate"), (None, "STARTTLS")]
)
def test_the_password_goes_to_no_stranger_and_never_in_clear(tmp_path, smtp, tls, words):
    box = smtp(tls, ("me@co.cn", "right"), Certificate(tmp_path, host="127.0.0.1"))
    with pytest.raises(WindrowError, match=words):
        send(f"mailtos://me@co.cn:right@{box.place}")
    assert box.tries == []


@pytest.mark.parametrize(
    "address",
    ["mailtos://me:Pass#123", "mailtos://me:a@", "mailtos://smtp.co.cn", "mailtos://a:b@c.cn:99999"],
)
def test_an_address_that_cannot_work_fails_the_check(address):
    with pytest.raises(WindrowError, match="mailtos://"):
        messengers.require_address(address, None)
