import pytest

from windrow.errors import WindrowError
from windrow.web.discovery.curl import read_curl

URL = "https://shop.example/api?q=%E8%8C%B6&f[a]=1"
BODY = '{"q":"茶 it\'s 5%a!","path":"a\\\\b",\n"n":1}'
COPIED = {
    "Chrome, bash": r"""curl 'https://shop.example/api?q=%E8%8C%B6&f\[a\]=1' \
  -H 'content-type: application/json' \
  -b 'a=1; b="2"' \
  --data-raw $'{"q":"茶 it\'s 5%a\u0021","path":"a\\\\b",\n"n":1}'""",
    "Chrome, cmd": r"""curl ^"https://shop.example/api?q=^%^E8^%^8C^%^B6^&f\^[a\^]=1^" ^
  -H ^"content-type: application/json^" ^
  -b ^"a=1; b=^\^"2^\^"^" ^
  --data-raw ^"^{^\^"q^\^":^\^"^茶 it's 5^%^a^!^\^",^\^"path^\^":^\^"a^\^\^\^\b^\^",^

^\^"n^\^":1^}^"
""".replace("\n", "\r\n"),
    "older Edge, cmd": r"""curl "https://shop.example/api?q=^%^E8^%^8C^%^B6&f\^[a\^]=1" ^
  -H "content-type: application/json" ^
  -H "cookie: a=1; b=^\^"2^\^"" ^
  --data-raw ^"^{^\^"q^\^":^\^"^茶 it's 5^%^a^!^\^",^\^"path^\^":^\^"a^\^\^\^\b^\^",^

^\^"n^\^":1^}^" ^
  --compressed""",
    "Firefox, POSIX": r"""curl 'https://shop.example/api?q=%E8%8C%B6&f[a]=1' --globoff --compressed -X POST \
 -H 'Content-Type: application/json' -H 'Cookie: a=1; b="2"' \
 --data-raw $'{"q":"\u8336 it\'s 5%a\041","path":"a\\\\b",\n"n":1}'""",
    "older Firefox, Windows": r'''curl.exe "https://shop.example/api?q="%"E8"%"8C"%"B6&f[a]=1" -X POST ^
 -H "Content-Type: application/json" -H "Cookie: a=1; b=""2""" ^
 --data-raw "{""q"":""茶 it's 5"%"a!"",""path"":""a\\\\b"","^
"""n"":1}"''',
}


@pytest.mark.parametrize("browser", COPIED)
def test_each_form_gives_the_same_request(browser):
    request = read_curl(COPIED[browser])
    assert (request.method, request.url) == ("POST", URL)
    assert request.headers == {"content-type": "application/json", "cookie": 'a=1; b="2"'}
    assert request.body.decode() == BODY


def test_options_typed_by_hand():
    request = read_curl("curl -sL -G -u me:pw -A bot --data-urlencode 'q=a b' -d n=1 http://shop.example/")
    assert (request.method, request.url, request.body) == ("GET", "http://shop.example/?q=a%20b&n=1", None)
    assert request.headers == {"authorization": "Basic bWU6cHc=", "user-agent": "bot"}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("wget http://shop.example/", "not a curl command"),
        ("curl 'http://shop.example/' -H 'token: hunter2", "not closed"),
        ('curl ^"http://shop.example/^" -H ^"token: hunter2', "not closed"),
        ("curl 'http://shop.example/' -d @hunter2.txt", "curl's -d cannot"),
        ("curl 'http://shop.example/' --oauth2-bearer=hunter2", "curl's --oauth2-bearer cannot"),
        ("curl 'http://shop.example/1' ; curl 'http://shop.example/2'", "one request"),
        ("curl -H 'a: b'", "no address"),
    ],
)
def test_refusals_quote_no_value(command, message):
    with pytest.raises(WindrowError, match=message) as raised:
        read_curl(command)
    assert "hunter2" not in str(raised.value)
