"""The options of a request that has a body."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from windrow.flow import encodings
from windrow.flow.credentials import names_credential
from windrow.flow.template import Template
from windrow.flow.values import typed
from windrow.language import tr
from windrow.steps.options import option
from windrow.steps.runtime import Context
from windrow.steps.web._http import template_parts
from windrow.steps.web._request_step import RequestStep
from windrow.web.messages import FetchSpec

Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"]


def _json_templates(node: Any) -> Any:
    if isinstance(node, dict):
        return {str(name): _json_templates(child) for name, child in node.items()}
    if isinstance(node, list):
        return [_json_templates(child) for child in node]
    value = typed(node)
    return Template(value) if isinstance(value, str) else value


def _plain_json(node: Any) -> Any:
    if isinstance(node, dict):
        return {name: _plain_json(child) for name, child in node.items()}
    if isinstance(node, list):
        return [_plain_json(child) for child in node]
    return {"$parts": template_parts(node)} if isinstance(node, Template) else node


class Sending(RequestStep):
    method: Annotated[Method, BeforeValidator(lambda name: str(name).upper())] | None = option(
        "By default GET, or POST when there is a body.",
        "请求方法",
        "默认 GET；有请求体时默认 POST。",
        default=None,
    )
    form: dict[str, Template] | None = option(
        "Fields to send as a form.", "表单", "以表单形式发送的字段。", default=None
    )
    json_body: Annotated[Any, BeforeValidator(_json_templates)] = option(
        "A value to send as JSON. Its texts are templates.",
        "JSON",
        "以 JSON 形式发送的值，其中的文字可引用列。",
        default=None,
        alias="json",
    )
    body: Template | None = option("A body to send as it is.", "请求体", "原样发送的请求体。", default=None)
    encoding: Annotated[str, AfterValidator(encodings.widest)] | None = option(
        "The encoding of what is sent in the query and the form, such as gbk. By default, UTF-8.",
        "发送编码",
        "查询参数和表单所用的编码，如 gbk。默认为 UTF-8。",
        default=None,
    )

    redirects: bool = option(
        "Follow redirects. Otherwise one fails its row.",
        "跟随跳转",
        "是否跟随跳转。不跟随时，遇到跳转该行即失败。",
        default=True,
    )

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        if sum(body is not None for body in (self.form, self.json_body, self.body)) > 1:
            raise ValueError(
                tr('Give only one of "form", "json" and "body".', "“form”“json”“body”只能选其一。")
            )
        return self

    def only_asks(self) -> bool:
        return self._method() in ("GET", "HEAD")

    def sends_password(self) -> bool:
        fields = self.form or self.json_body
        return isinstance(fields, dict) and any(map(names_credential, fields))

    def _method(self) -> str:
        has_body = any(body is not None for body in (self.form, self.json_body, self.body))
        return self.method or ("POST" if has_body else "GET")

    def spec(self, context: Context) -> FetchSpec:
        spec = super().spec(context)
        spec.method = self._method()
        spec.form = (
            None if self.form is None else {name: template_parts(text) for name, text in self.form.items()}
        )
        spec.json = _plain_json(self.json_body)
        spec.body = template_parts(self.body) if self.body else None
        spec.encoding, spec.redirects = self.encoding, self.redirects
        return spec
