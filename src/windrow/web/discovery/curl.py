"""Reads a curl command as browsers copy it, for bash or for cmd. Nothing is run, and no file is read."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from windrow.errors import WindrowError
from windrow.flow.credentials import basic_authorization
from windrow.language import tr
from windrow.web.http.exchange import Exchange

MAX_LETTERS = 2_000_000
_BASH = re.compile(
    r"""\$'((?:[^'\\]|\\.)*+)'|'([^']*+)'|"((?:[^"\\]|\\.)*+)"|\\(.)|(\s+)|([^\s'"\\$]++|\$)|(.)""", re.DOTALL
)
_ANSI = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([0-7]{1,3})|(.))", re.DOTALL)
_CMD_WORD = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|[^\s"])++|(")""", re.DOTALL)
_CMD_QUOTED = re.compile(r'"((?:[^"\\]|\\.|"")*+)"', re.DOTALL)

_HEADERS = {"-A": "user-agent", "--user-agent": "user-agent", "-e": "referer", "--referer": "referer"}
_HEADERS |= {"-b": "cookie", "--cookie": "cookie"}
_DATA = ("-d", "--data", "--data-raw", "--data-binary", "--data-ascii", "--data-urlencode", "--json")
_WITH_VALUE = (*_HEADERS, *_DATA, "-H", "--header", "-X", "--request", "--url", "-u", "--user")
# These change nothing that a flow would send. Certificates stay verified.
_IGNORED = re.compile(
    r"-[sSLkgiv]+|--(?:compressed|insecure|globoff|location|silent|include|verbose|http[\d.]+)"
)


def read_curl(command: str) -> Exchange:
    """Raises WindrowError, which never quotes a value, since any may be a credential."""
    command = command.strip().replace("\r\n", "\n")
    if len(command) > MAX_LETTERS:
        raise WindrowError(tr("The command is longer than 2 MB.", "命令超过 2 MB。"))
    if not re.match(r"curl(?:\.exe)?\s", command):
        raise WindrowError(
            tr(
                'This is not a curl command. In the browser\'s Network panel, choose "Copy as cURL".',
                "这不是 curl 命令。请在浏览器的“网络”面板中选择“以 cURL 格式复制”。",
            )
        )
    words = iter(_bash_words(command) if _is_for_bash(command) else _cmd_words(command))
    next(words)
    return _request(words)


def _is_for_bash(command: str) -> bool:
    """By its first single quote or line end, outside the double quotes that both forms have."""
    bare = re.sub(r'(?<=\s)"(?:[^"\\]|\\.|"")*+"', "", command)
    sign = re.search(r"""\s\$?'|\\\n|\^["\n]""", bare)
    return sign is not None and not sign[0].startswith("^")


def _bash_words(command: str) -> list[str]:
    # Firefox on Windows has put cmd's carets into this form too.
    if "^&" in command and not re.search(r"(?<!\^)&", command):
        command = re.sub(r"\^([&|])", r"\1", command)
    words: list[str] = []
    apart = True
    for match in _BASH.finditer(command):
        ansi, _, double, escaped, space, _, stray = match.groups()
        if stray:
            raise _unfinished()
        if space or escaped == "\n":
            apart = apart or bool(space)
            continue
        text = match[match.lastindex or 0]
        if ansi:
            # Firefox escapes each half of a surrogate pair.
            text = _ANSI.sub(_unescape, ansi).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        elif double:
            text = re.sub(r'\\([\\"$`])', r"\1", double)
        words.append(text if apart else words.pop() + text)
        apart = False
    return words


def _unescape(match: re.Match[str]) -> str:
    if match[4]:
        return {"n": "\n", "r": "\r", "t": "\t"}.get(match[4], match[4])
    return chr(int(match[3], 8) if match[3] else int(match[1] or match[2], 16))


def _cmd_words(command: str) -> list[str]:
    """Undoes what browsers write, which is not quite what cmd would make of it."""
    # Older browsers step out of the quotes for these.
    command = re.sub(r'"(?:(%)|\^(\n+))"', lambda match: match[1] or match[2], command)
    command = re.sub(
        r"\^(\n\n|.)", lambda m: {"\n\n": "\n", "\n": " "}.get(m[1], m[1]), command, flags=re.DOTALL
    )

    def unquote(match: re.Match[str]) -> str:
        return re.sub(r'\\([\\"$`])|"(")', lambda escape: escape[1] or escape[2], match[1])

    words = list(_CMD_WORD.finditer(command))
    if any(word[1] for word in words):
        raise _unfinished()
    return [_CMD_QUOTED.sub(unquote, word[0]) for word in words]


def _unfinished() -> WindrowError:
    return WindrowError(
        tr(
            "A quote in the command is not closed. Was all of it copied?",
            "命令中的引号没有配对，是否复制完整？",
        )
    )


def _request(words: Iterator[str]) -> Exchange:
    request, data, in_query = Exchange("", ""), [], False
    headers = request.headers
    for name, value in _options(words):
        if name == "--url":
            if request.url:
                raise WindrowError(tr("Copy one request, not several.", "请只复制一个请求。"))
            request.url = re.sub(r"\\([\[\]{}])", r"\1", value)
        elif name in ("-X", "--request"):
            request.method = value.upper()
        elif name in ("-H", "--header"):
            header, colon, text = value.partition(":")
            if (header and text.strip()) or not colon:
                headers[header.strip("; ").lower()] = text.strip()
        elif name in ("-u", "--user"):
            headers["authorization"] = basic_authorization(value.encode())
        elif name in ("-G", "--get"):
            in_query = True
        elif name in _HEADERS and (_HEADERS[name] != "cookie" or "=" in value):
            headers[_HEADERS[name]] = value
        elif name in _DATA and (name == "--data-raw" or not value.startswith("@")):
            if name == "--json":
                headers.setdefault("content-type", "application/json")
            if name == "--data-urlencode":
                key, equals, text = value.partition("=")
                value = f"{key}={quote(text, safe='')}" if equals else quote(key, safe="")
            data.append(value)
        else:
            raise WindrowError(
                tr(
                    f"This use of curl's {name} cannot be imported.",
                    f"无法导入 curl 选项 {name} 的这种用法。",
                )
            )
    if not request.url:
        raise WindrowError(tr("The command has no address.", "命令中没有网址。"))
    if data and in_query:
        request.url += ("&" if "?" in request.url else "?") + "&".join(data)
    elif data:
        request.body = "&".join(data).encode()
        headers.setdefault("content-type", "application/x-www-form-urlencoded")
    request.method = request.method or ("GET" if request.body is None else "POST")
    return request


def _options(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    for word in words:
        if word in _WITH_VALUE:
            yield word, next(words, "")
        elif word[:2] in _WITH_VALUE:
            yield word[:2], word[2:]
        elif not word.startswith("-"):
            yield "--url", word
        elif not _IGNORED.fullmatch(word):
            yield word.partition("=")[0] if word.startswith("--") else word[:2], ""
