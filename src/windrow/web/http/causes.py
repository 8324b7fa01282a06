"""Says in plain words why an exchange failed, and which setting would allow it."""

import re

from windrow.language import Text, tr
from windrow.web.failure import FetchFailure, ProxyFailure, Untrusted

_OLD_TLS = Text(
    'the site offers only outdated encryption (TLS 1.0 or 1.1). To allow that, set "old_tls: true" in "http"',
    "网站只支持过时的加密方式（TLS 1.0 或 1.1）。如需允许，请在“http”中设置“old_tls: true”",
)
_NO_TLS = Text(
    "the site does not speak TLS at this address. Write it with http:// in place of https://",
    "该地址不支持 TLS 加密。请把网址中的 https:// 改为 http://",
)
_CLIENT_CERTIFICATE = Text(
    "the site asks for a client certificate, which Windrow cannot present",
    "网站要求出示客户端证书，Windrow 不支持",
)
# By the names that wreq's parser gives to what it refuses.
_MALFORMED = {
    "TooLarge": Text("its headers are too large", "响应头过大"),
    "Version": Text("it does not begin with HTTP/1.0 or HTTP/1.1", "开头不是 HTTP/1.0 或 HTTP/1.1"),
    "Status": Text("its status line is malformed", "状态行格式有误"),
    "ContentLength": Text("its Content-Length is not one number", "Content-Length 不是唯一的数字"),
    "TransferEncoding": Text(
        "it is HTTP/1.0 with a Transfer-Encoding", "HTTP/1.0 中出现了 Transfer-Encoding"
    ),
    "": Text("a header is malformed", "响应头格式有误"),
}


def cut_short(detail: str = "") -> FetchFailure:
    cause = tr("the body was truncated or damaged", "响应内容不完整或已损坏")
    return FetchFailure(f"{cause} ({detail})" if detail else cause, transient=True)


def untrusted(reason: str = "") -> Untrusted:
    because = reason and tr(f": {reason}", f"：{reason}")
    return Untrusted(
        tr(
            f"the site's TLS certificate is not trusted{because}. "
            'To go on without knowing who answers, set "verify: false" in "http"',
            f"网站的 TLS 证书不可信{because}。如不必确认对方身份，可在“http”中设置“verify: false”",
        )
    )


def explain(
    error: Exception, *, timeout: float, proxied: bool, old_tls: bool, answered: bool
) -> FetchFailure:
    """`error` is wreq's, whose text dumps nested Rust errors. `answered` says that the headers came."""
    kind = type(error).__name__
    # The dump holds the URL, and so perhaps a secret, and the paths of the machine that built wreq.
    dump = re.sub(r'uri: \S+ ?|https?://\S+|file: "[^"]*"|connect_info: .*', "", str(error))
    tls = next(iter(re.findall(r'reason: "(\w+)"', dump)), "")
    detail = tls or next(reversed(re.findall(r'"([^"]+)"', dump)), "")
    if kind == "TimeoutError":
        return FetchFailure(
            tr(f"timed out after {timeout:g} s", f"{timeout:g} 秒内未完成响应"), transient=True, down=True
        )
    if kind == "BuilderError":
        return FetchFailure(tr(f"the request is not valid ({detail})", f"请求无效（{detail}）"))
    if answered:
        return cut_short(detail)
    if kind != "ProxyConnectionError" and (tls or ("code: SYSCALL" in dump and not proxied)):
        return _handshake(tls, old_tls)
    if proxied and kind in ("ProxyConnectionError", "ConnectionError"):
        detail = detail or kind
        return ProxyFailure(tr(f"the proxy failed ({detail})", f"代理不可用（{detail}）"), transient=True)
    if parsing := re.search(r"Parse\(.*", dump):
        fault = next(text for name, text in _MALFORMED.items() if name in parsing[0])
        return FetchFailure(
            tr(f"the site's answer is not valid HTTP: {fault}", f"网站的响应不符合 HTTP 规范：{fault}"),
            transient=True,
        )
    if kind == "ConnectionError":
        cause = tr("could not connect", "无法连接")
    else:
        cause = tr("the connection broke before the site answered", "网站尚未响应，连接就已中断")
    return FetchFailure(f"{cause} ({detail})" if detail else cause, transient=True, down=True)


def _handshake(reason: str, old_tls: bool) -> FetchFailure:
    """`reason` is BoringSSL's, or empty if the site just hung up."""
    if reason == "CERTIFICATE_VERIFY_FAILED":
        return untrusted()
    if reason == "WRONG_VERSION_NUMBER":
        return FetchFailure(str(_NO_TLS))
    if reason.endswith(("CERTIFICATE_REQUIRED", "ALERT_BAD_CERTIFICATE")):
        return FetchFailure(str(_CLIENT_CERTIFICATE))
    if reason.endswith(("PROTOCOL_VERSION", "UNSUPPORTED_PROTOCOL")) and not old_tls:
        return FetchFailure(str(_OLD_TLS))
    detail = reason or tr("the site hung up", "网站断开了连接")
    cause = tr(f"no TLS connection could be agreed on ({detail})", f"无法建立 TLS 加密连接（{detail}）")
    if not old_tls:
        cause += tr(
            '. If the site is old, try "old_tls: true" in "http"',
            "。如果网站较旧，可在“http”中设置“old_tls: true”",
        )
    return FetchFailure(cause, transient=True, down=not reason)
