"""Steps that make a web request for each row."""

import base64
from typing import Any

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import name_sql
from windrow.importers.kettle.settings import refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.variables import decrypted, template

_MEDIA = {
    "TEXT PLAIN": "text/plain",
    "XML": "application/xml",
    "JSON": "application/json",
    "OCTET STREAM": "application/octet-stream",
    "XHTML": "application/xhtml+xml",
    "FORM URLENCODED": "application/x-www-form-urlencoded",
    "ATOM XML": "application/atom+xml",
    "SVG XML": "application/svg+xml",
    "TEXT XML": "text/xml",
}


def download(step: Step, column: str) -> str:
    """The column with what each row's address holds."""
    text = step.rows.temporary("body")
    _fetch(step, {"url": f"{{{column}}}", "text_into": text})
    return text


def _fetch(step: Step, options: dict[str, Any]) -> None:
    step.rows.then("fetch", options | {"robots": False, "retries": 0}).spare.append("page_url")


def _cell(step: Step, name: str) -> str:
    return f"{{{step.rows.text(step.rows.field(name))}}}"


def _request(step: Step, query: dict[str, str], headers: dict[str, str], **more: Any) -> None:
    rows = step.rows_or_one()
    step.forbid("proxyHost", "trustStoreFile", "result/response_time", "result/response_header")
    url = _cell(step, step.text("urlField")) if step.flag("urlInField") else template(step.expanded("url"))
    pairs = "&".join(f"{template(literal(name))}={_cell(step, field)}" for name, field in query.items())
    headers = more.pop("headers", {}) | {name: _cell(step, field) for name, field in headers.items()}
    if step.text("httpLogin"):
        login = f"{step.now('httpLogin')}:{decrypted(step.now('httpPassword'))}".encode()
        secret = step.variables.project.secret(f"{step.name}_login", base64.b64encode(login).decode())
        headers["Authorization"] = f"Basic {secret}"
    body = rows.temporary("body")
    options = {
        "url": url + (pairs and ("&" if "?" in url else "?") + pairs),
        "headers": headers,
        "text_into": body,
    }
    _fetch(step, {key: value for key, value in (options | more).items() if value})
    if new := step.new("result/name"):
        rows.derive(new.name, name_sql(body))
    if step.text("result/code"):
        refuse_option("result/code")  # an answer such as 404 fails its row here, and has no code to branch on


def http(step: Step) -> None:
    query, headers = (
        {xml.text("parameter"): xml.text("name") for xml in step.each(f"lookup/{tag}")}
        for tag in ("arg", "header")
    )
    _request(step, query, headers)


def rest(step: Step) -> None:
    step.forbid("dynamicMethod")
    if step.each("matrixParameters/*"):
        refuse_option("matrixParameters")
    query, headers = (
        {xml.text("name"): xml.text("field") for xml in step.each(f"{tag}s/{tag}")}
        for tag in ("parameter", "header")
    )
    method = step.choice(
        "method", {each: each for each in ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD")}, "GET"
    )
    more: dict[str, Any] = {"method": method}
    if step.text("bodyField") and method in ("POST", "PUT", "PATCH"):
        more["body"] = _cell(step, step.text("bodyField"))
        if "content-type" not in map(str.lower, headers):
            more["headers"] = {"Content-Type": step.choice("applicationType", _MEDIA, "TEXT PLAIN")}
    _request(step, query, headers, **more)
