from urllib.parse import parse_qsl

import pytest
from support.flows import also_as_plugins
from support.sites import Reply

from windrow import RunError

FORM = """<title>登录</title><form action="/search"><input name="q"></form>
<form method="post" action="/enter"><input type="hidden" name="token" value="t&amp;1">
<input name="user"><input type="password" name="pw"></form>"""


@pytest.fixture
def site(serve):
    sessions = {}  # the pages that each may still see

    def enter(request):
        if dict(parse_qsl(request.body.decode())) != {"token": "t&1", "user": "李", "pw": "right"}:
            return "密码错误" + FORM
        sessions[f"sid={len(sessions)}"] = 10
        return Reply("", 302, {"location": "/home", "set-cookie": f"sid={len(sessions) - 1}"})

    def member(request):
        cookie = request.headers["cookie"]
        if sessions.get(cookie, 0) <= 0:
            return Reply("", 302, {"location": "/login?back=1"})
        sessions[cookie] -= 1
        return f"<h1>{request.path}</h1>"

    return serve({"/login": FORM, "/enter": enter, "/home": "欢迎", "*": member})


def run(flows, site, form):
    top = f"http: {{per_host: 4, backoff: 0.01, login: {{url: {site.url}/login, form: {{{form}}}}}}}"
    return flows.rows(f"- range: 35\n- fetch: '{site.url}/{{value}}'\n- extract: {{title: h1}}", top=top)


@also_as_plugins
def test_logs_in_with_the_hidden_token_and_again_on_expiry(flows, site):
    assert [row["title"] for row in run(flows, site, "user: 李, pw: right")] == [
        f"/{n}" for n in range(1, 36)
    ]
    assert 4 <= site.paths.count("/enter") <= 10


def test_a_wrong_password_ends_the_run_after_one_try(flows, site):
    with pytest.raises(RunError, match=r"login at .* failed: check the name and password.*密码错误"):
        run(flows, site, "user: 李, pw: wrong")
    assert site.paths == ["/login", "/enter"]


def test_a_field_that_the_form_lacks(flows, site):
    with pytest.raises(RunError, match='no field "usr". Did you mean "user"'):
        run(flows, site, "usr: 李, pw: right")


def test_a_refusal_that_looks_like_a_success_is_not_tried_again(flows, site):
    site.routes["/enter"] = "<script>alert('密码错误'); history.back()</script>"
    with pytest.raises(RunError, match="check the name and password"):
        run(flows, site, "user: 李, pw: wrong")
    assert site.paths.count("/enter") == 1


def test_a_form_that_a_script_sends(flows, site):
    site.routes["/login"] = FORM.replace("/enter", "javascript:go()")
    with pytest.raises(RunError, match="a script sends its form"):
        run(flows, site, "user: 李, pw: right")


def test_a_session_that_lasts_fewer_pages_than_are_in_flight(flows, site):
    top = f"http: {{per_host: 24, backoff: 0.01, retries: 9, login: {{url: {site.url}/login, form: {{user: 李, pw: right}}}}}}"
    assert len(flows.rows(f"- range: 100\n- fetch: '{site.url}/{{value}}'", top=top)) == 100


@also_as_plugins
def test_a_resumed_run_is_still_logged_in(flows, site):
    site.routes["/login"] = lambda request: "您已登录" if request.headers["cookie"] else FORM
    site.routes["/3"] = [Reply("", 404, delay=0.5), "<h1>back</h1>"]
    top = f"http: {{login: {{url: {site.url}/login, form: {{user: 李, pw: right}}}}}}"
    steps = f"- range: 3\n- fetch: {{url: '{site.url}/{{value}}', on_error: stop}}"
    with pytest.raises(RunError, match="HTTP 404"):
        flows.run(steps, top)
    assert len(flows.rows(steps, top, resume=True)) == 3


def test_logs_in_again_when_an_api_says_so(flows, site):
    expired = Reply('{"code": 401, "msg": "登录已过期"}', headers={"content-type": "application/json"})
    site.routes["/7"] = [expired, "<h1>back</h1>"]
    assert run(flows, site, "user: 李, pw: right")[6]["title"] == "back"


def test_a_site_that_sends_us_to_its_login_by_script(flows, site):
    member = site.routes["*"]
    stub = "<meta charset=utf-8><script>alert('请先登录！'); location.href = '/login'</script>"
    site.routes["*"] = lambda request: page if isinstance(page := member(request), str) else stub
    assert [row["title"] for row in run(flows, site, "user: 李, pw: right")] == [
        f"/{n}" for n in range(1, 36)
    ]
