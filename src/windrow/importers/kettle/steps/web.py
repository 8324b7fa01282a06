"""Steps that make a web request for each row."""

import base64
from typing import Any

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field, name_sql, text_sql
from windrow.importers.kettle.settings import Settings
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.variables import decrypted, has_variables, template
from windrow.language import tr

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
_ANSWER = {
    "name": ("String", "body"),
    "code": ("Integer", "status"),
    "response_time": ("Integer", "milliseconds"),
    "response_header": ("String", "headers"),
}
_LEAST_SECONDS = 120  # Kettle limits each silence, and we the whole answer


def download(step: Step, column: str) -> str:
    """The column with what each row's address holds."""
    text = step.rows.temporary("body")
    _fetch(step, {"url": f"{{{column}}}", "text_into": text})
    return text


def _fetch(step: Step, options: dict[str, Any]) -> None:
    step.rows.then("fetch", options | {"robots": False, "retries": 0}).spare.append("page_url")


def _cell(step: Step, name: str) -> str:
    return f"{{{step.rows.text(step.rows.field(name))}}}"


def _pairs(step: Step, fields: dict[str, str], joint: str) -> str:
    return joint.join(
        f"{template(step.variables.expand(name))}={_cell(step, fields[name])}" for name in fields
    )


def _listed(listed: list[Settings], name: str, field: str) -> dict[str, str]:
    return {xml.text(name): xml.text(field) for xml in listed if xml.text(field)}


def _request(step: Step, query: dict[str, str], fields: dict[str, str], **more: Any) -> None:
    """`query` and `fields` have the field for each parameter and for each header."""
    rows = step.rows_or_one()
    step.forbid("trustStoreFile")
    url = _cell(step, step.text("urlField")) if step.flag("urlInField") else template(step.expanded("url"))
    if matrix := _pairs(step, _listed(step.each("matrixParameters/*"), "name", "field"), ";"):
        url = f"{url};{matrix}" if "?" not in url else url.replace("?", f";{matrix}?", 1)
    if pairs := _pairs(step, query, "&"):
        if step.flag("urlInField"):  # each row's address may have a query already
            address = name_sql(rows.text(rows.field(step.text("urlField"))))
            joined = f"concat({address}, if(instr({address}, '?') > 0, '&', '?'))"
            url = f"{url}?" if matrix else f"{{{rows.temporary('url', joined)}}}"
        else:
            url += "&" if "?" in url else "?"
    headers = more.pop("headers", {})
    headers |= {step.variables.now(name): _cell(step, field) for name, field in fields.items()}
    if has_variables(step.expanded("httpLogin") + step.expanded("httpPassword")):
        password = step.variables.password(f"{step.name}_password", step.text("httpPassword"))
        pair = text_sql(f"{step.expanded('httpLogin')}:{password}")
        encoded = rows.temporary("token", f"replace(to_base64({pair}), '\\n', '')")
        headers["Authorization"] = f"Basic {{{encoded}}}"
    elif step.text("httpLogin"):
        login = f"{step.now('httpLogin')}:{decrypted(step.now('httpPassword'))}".encode()
        secret = step.variables.project.secret(f"{step.name}_login", base64.b64encode(login).decode())
        headers["Authorization"] = f"Basic {secret}"
    proxy = (
        step.text("proxyHost")
        and f"http://{step.expanded('proxyHost')}:{step.expanded('proxyPort', default='8080')}"
    )
    wait = max(step.count("socketTimeout", "readTimeout") / 1000, _LEAST_SECONDS)
    options = {"url": url + pairs, "headers": headers, "proxy": proxy, "timeout": wait} | more
    options = {key: value for key, value in options.items() if value}
    _answer(step, options | ({"verify": False} if step.flag("ignoreSsl") else {}))


def _answer(step: Step, options: dict[str, Any]) -> None:
    rows, answer = step.rows, step.rows.temporary("answer")
    if not step.text(*(f"result/{tag}" for tag in _ANSWER if tag != "name")):
        _fetch(step, options | {"text_into": answer})
        if new := step.new("result/name"):
            rows.derive(new.name, name_sql(answer))
        return
    rows.then("response_headers", options | {"into": answer, "whole": True, "robots": False, "retries": 0})
    if not step.text("result/code"):  # nothing later could tell an error's page from an answer
        step.reject(
            f"cast({answer}->>'$.status' as signed) >= 400",
            tr("The server answered with an error.", "服务器返回了错误。"),
        )
    for tag, (type, key) in _ANSWER.items():
        if new := step.new(f"result/{tag}", type):
            rows.compute(new, f"{answer}->>'$.{key}'")


def http(step: Step) -> None:
    query, headers = (_listed(step.each(f"lookup/{tag}"), "parameter", "name") for tag in ("arg", "header"))
    _request(step, query, headers)


def http_post(step: Step) -> None:
    step.forbid("postafile", "multipartupload")
    listed = step.each("lookup/arg")
    headers, form = (
        _listed([xml for xml in listed if xml.flag("header") == wanted], "parameter", "name")
        for wanted in (True, False)
    )
    more: dict[str, Any] = {"method": "POST"}
    if step.text("requestEntity"):
        more |= _body(step, step.now("requestEntity"), headers, "text/xml")
    else:
        more["form"] = {literal(name): _cell(step, field) for name, field in form.items()}
    _request(step, _listed(step.each("lookup/query"), "parameter", "name"), headers, **more)


def _body(step: Step, field: str, headers: dict[str, str], media: str) -> dict[str, Any]:
    typed = "content-type" in map(str.lower, headers)
    return {"body": _cell(step, field), "headers": {} if typed else {"Content-Type": media}}


def rest(step: Step) -> None:
    step.forbid("dynamicMethod")
    query, headers = (_listed(step.each(f"{tag}s/{tag}"), "name", "field") for tag in ("parameter", "header"))
    methods = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD")
    more: dict[str, Any] = {"method": step.choice("method", {each: each for each in methods}, "GET")}
    if step.text("bodyField") and more["method"] not in ("GET", "HEAD"):
        more |= _body(
            step, step.now("bodyField"), headers, step.choice("applicationType", _MEDIA, "TEXT PLAIN")
        )
    _request(step, query, headers, **more)


def available(step: Step) -> None:
    rows, url = step.rows, step.rows.text(step.rows.field(step.text("urlField")))
    order, new = rows.numbered(), rows.add(Field(step.now("resultfieldname"), "Boolean"))
    options = {"url": f"{{{url}}}", "into": rows.temporary("answer"), "robots": False, "retries": 0}
    failed = rows.then("response_headers", options).copy("errors")
    failed.spare.append("error")
    rows.derive(new.name, "true")
    failed.derive(new.name, "false")
    rows.then("union", "append", failed).then("sort", order).tidy(optional=True)
    rows.convert(new.name, new.reading())
