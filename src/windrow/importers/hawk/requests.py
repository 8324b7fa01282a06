"""A collector's HTTP settings as the options of a request."""

import re
from typing import Any
from urllib.parse import parse_qsl, quote

from windrow.flow.escaping import literal, literal_template
from windrow.importers.hawk.builder import NO, Builder, Cell, Parts, constant
from windrow.importers.hawk.project import CREDENTIAL, Module, Record, Untranslatable

_ORIGIN = re.compile(
    r"\s*(https?://)?([\w-]+\.[\w.-]+(?::\d+)?|localhost(?::\d+)?)(?=[/?]|\s*$)", re.IGNORECASE
)
_SPELLINGS = {"content_type": "Content-Type", "contenttype": "Content-Type", "user_agent": "User-Agent"}
_NEVER_SENT = (
    "host",
    "content-length",
    "content_length",
    "connection",
    "proxy-connection",
    "accept-encoding",
)
_MAY_HOLD_COLON = ("user-agent", "accept", "referer", "content-type", "cookie")
_PUBLIC = re.compile(
    r"user-agent|accept(-.*)?|referer|origin|content-type|x-requested-with|cache-control|pragma|dnt"
    r"|upgrade-insecure-requests|sec-.*|if-.*"
)
_HAWK_AGENT = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/41.0.2272.89 Safari/537.36"
)
_QUOTED = (
    "from string import punctuation\nfrom urllib.parse import quote\nquote(value.strip(), safe=punctuation)"
)


def address(flow: Builder, column: str) -> dict[str, Any]:
    """The options `url` and `trust`. Hawk puts http:// before an address that has no scheme."""
    known, name = flow.known(column), flow.read(column)
    start = known.parts[0] if known.parts and isinstance(known.parts[0], str) else ""
    if known.start == "path":
        raise Untranslatable(
            "It requests a local file. Use read_file.", "它请求的是本地文件，请改用 read_file。"
        )
    if known.start != "url" and not re.match(r"\s*https?:", start, re.IGNORECASE):
        options = {"column": name, "find": r"^\s*([\w-]+\.[\w.-]+(?:[:/?]|$))", "with": "http://$1"}
        flow.add("replace", {**options, "regex": True, "into": (name := flow.temporary("url"))})
    found = _ORIGIN.match(start)
    return {"url": f"{{{name}}}", "trust": [_site(found)] if found else []}


def _site(found: re.Match[str]) -> str:
    return (found[1] or "http://") + found[2].rstrip(".")


def request(flow: Builder, module: Module, collector: Record) -> dict[str, Any]:
    http = collector.part("HttpSet")
    options = address(flow, module.column)
    _fill_from_sample(flow, options, collector["URL"])
    donor = flow.project.collectors.get(collector["ShareCookie"] or collector["Crawler"])
    headers, lent = _headers(http), _headers(donor.part("HttpSet")) if donor else {}
    headers |= {name: lent[name] for name in ("Cookie", *["Referer"] * module.old) if lent.get(name)}
    owner = collector["Name"]
    if cookie := headers.pop("Cookie", ""):
        options["cookies"] = flow.project.secret(f"{(donor or collector)['Name']}_cookie", cookie)
    if (cookie or not all(_PUBLIC.fullmatch(name.lower()) for name in headers)) and (
        sample := _ORIGIN.match(collector["URL"])
    ):
        options["trust"].append(_site(sample))
    if cookie and any(isinstance(part, Cell) for part in _host_of(flow.known(module.column).parts)):
        flow.warn(
            "cookies go only to the flow's first sites and those under trust. Add any others there.",
            "Cookie 只会发给流程最先请求的网站和 trust 中列出的网站，其他网站请自行添加。",
        )
    if http["Method"].upper() == "POST":
        headers.setdefault("Content-Type", "application/x-www-form-urlencoded")
        options |= _posting(flow, options["url"], flow.dynamic(module["PostData"] or http["Postdata"]), owner)
    options["headers"] = {
        name: literal_template(value)
        if _PUBLIC.fullmatch(name.lower())
        else flow.project.secret(f"{owner}_{name}", value)
        for name, value in headers.items()
    } or None
    options["proxy"] = _proxy(flow, (donor or collector).part("HttpSet"), owner) or _proxy(flow, http, owner)
    if (timeout := http.integer("Timeout", 100_000)) != 100_000 and timeout > 0:
        options["timeout"] = min(timeout / 1000, 86400)
    if (tries := module.integer("MaxTryCount", 1)) > 1:
        options |= {
            "retries": tries - 1,
            "backoff": min(max(module.integer("ErrorDelay", 3000), 0) / 1000, 3600),
        }
    if (delay := module.integer("DelayTime")) > 0:
        options["delay"] = min(delay / 1000, 86400)
    elif module["DelayTime"].strip().startswith(("[", "{")):
        flow.warn(
            "its varying delay is left out; set delay under http.",
            "未迁移其可变延时，请在 http 中设置 delay。",
        )
    if not http.flag("Allowautoredirect", True):
        options["redirects"] = NO
    return options


def _host_of(parts: Parts) -> Parts:
    """What follows a beginning that stops short of the host's end."""
    return parts[1:2] if parts and re.fullmatch(r"https?://([\w-]+\.)*", str(parts[0])) else ()


def _fill_from_sample(flow: Builder, options: dict[str, Any], sample: str) -> None:
    """[key] in an address stands for that parameter of the collector's sample address."""
    written = " ".join(value for module in flow.task.modules for value in module.attributes.values())
    for key, value in parse_qsl(sample.partition("?")[2]):
        if f"[{key}]" in written and not flow.has(key):
            change = {"column": options["url"][1:-1], "find": literal(f"[{key}]"), "with": literal(value)}
            flow.add("replace", {**change, "into": (name := flow.temporary("url"))})
            options["url"] = f"{{{name}}}"


def _headers(http: Record) -> dict[str, str]:
    headers = {}
    for line in http.get("Parameters", f"User-Agent: {_HAWK_AGENT}").splitlines():
        name, colon, value = (piece.strip() for piece in line.partition(":"))
        name = _SPELLINGS.get(name.lower(), name).title()
        sent = name.lower() not in _NEVER_SENT and (":" not in value or name.lower() in _MAY_HOLD_COLON)
        if colon and value and sent and re.fullmatch(r"[\w-]+", name, re.ASCII):
            headers[name] = value
    return headers


def _posting(flow: Builder, url: str, body: Parts, owner: str) -> dict[str, Any]:
    text = constant(body)
    if text and CREDENTIAL.search(text):
        options = {"method": "POST", "body": flow.project.secret(f"{owner}_body", text)}
    else:
        options = {"method": "POST", "body": flow.template(body)}
    if not _is_ascii(flow, body):
        # Hawk sends the body in the code page of Chinese Windows, but the address in UTF-8.
        options["encoding"] = "gbk"
        if not _is_ascii(flow, (Cell(flow.module.column),)):
            flow.add(
                "python", {"script": _QUOTED, "column": url[1:-1], "into": (name := flow.temporary("url"))}
            )
            options["url"] = f"{{{name}}}"
    return options


def _is_ascii(flow: Builder, parts: Parts) -> bool:
    def is_ascii(part: Any) -> bool:
        if isinstance(part, Cell) and part.column:
            known = flow.known(part.column)
            return known.kind in ("int", "range") or _is_ascii(flow, known.parts)
        return isinstance(part, str) and part.isascii()

    return all(map(is_ascii, parts))


def _proxy(flow: Builder, http: Record, owner: str) -> str | None:
    if not (host := http["ProxyIP"].strip()):
        return None
    server = f"{host}:{http['ProxyPort']}" if http.integer("ProxyPort") else host
    if not http["UserName"]:
        return literal(f"http://{server}")
    login = ":".join(quote(http[name], safe="") for name in ("UserName", "Password"))
    return flow.project.secret(f"{owner}_proxy", f"http://{login}@{server}")
