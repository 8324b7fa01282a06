"""A group chat with a bot that answers as DingTalk's does, to try alerts and digests on."""

import json
from collections import defaultdict, deque
from html import escape

from windrow.practice.pages import Reply, Request, Route, data, page

_messages: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=50))  # by the site's address


def _send(request: Request) -> Reply:
    try:
        _messages[request.site].append(str(json.loads(request.body)["text"]["content"]))
    except KeyError:
        return data({"errcode": 40035, "errmsg": "缺少参数 text"})
    return data({"errcode": 0, "errmsg": "ok"})


def _chat(request: Request) -> Reply:
    cards = "".join(f'<pre class="card">{escape(each)}</pre>' for each in _messages[request.site])
    return page("练习群", f"<p>机器人 · bot: {request.site}/robot/send?access_token=practice</p>{cards}")


ENTRANCES = [("/chat/", "群聊 · a chat that shows what its bot is sent")]
ROUTES: list[Route] = [("/chat/", _chat), ("/robot/send", _send)]
