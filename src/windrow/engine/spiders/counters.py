"""A spider's counters, by the names under which its processes report them."""

from windrow.language import Text, tr
from windrow.steps.runtime import Notice

_PLAIN = {
    "responses": Text("responses", "响应"),
    "dropped": Text("items that a pipeline dropped", "被管道丢弃的条目"),
    "empty": Text("items with no field", "没有任何字段的条目"),
    "handled": Text("errors that the spider handled", "爬虫自行处理的错误"),
}
# Rows may be missing for these, though the project asked for it.
_NOTICES = {
    "forbidden": Text("requests that robots.txt forbids", "robots.txt 禁止的请求"),
    "ignored": Text("requests that a middleware ignored", "被中间件忽略的请求"),
    "merged": Text("redirects to a page that was requested already", "重定向到已请求页面的请求"),
    "downloads": Text(
        "failed downloads of images, files or awaited requests", "下载失败的图片、文件或 await 请求"
    ),
}


def label(name: str) -> Text:
    if name in _PLAIN:
        return _PLAIN[name]
    text = _NOTICES[name]
    return Notice.of(text, tr(f"There were {{count}} {text.en}.", f"有 {{count}} 个{text.zh}。"))
