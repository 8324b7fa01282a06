"""The `login` of a flow's `http` section."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from windrow.flow.values import typed
from windrow.language import tr
from windrow.steps.options import Options, option
from windrow.steps.web._http_types import Url, header_names
from windrow.steps.web._selector import SelectorText
from windrow.web import urls
from windrow.web.messages import Login


def _token_place(text: str) -> str:
    if not re.fullmatch(r"(?:\?[\w.-]+=|[\w-]+:)[ -~]*", text, re.ASCII) or "{token}" not in text:
        raise ValueError(
            tr(
                'Write a header, as in "X-Token: {token}", or a parameter, as in "?access_token={token}".',
                "请写成请求头，如“X-Token: {token}”；或网址参数，如“?access_token={token}”。",
            )
        )
    return text


def _plain_values(node: Any) -> Any:
    if isinstance(node, dict):
        return {str(name): _plain_values(child) for name, child in node.items()}
    if isinstance(node, list):
        return [_plain_values(child) for child in node]
    value = typed(node)
    return str(value) if isinstance(value, str) else value


class LoginOptions(Options):
    url: Url = option(
        "The page with the login form, or the address that gives a token.",
        "登录页",
        "含有登录表单的页面，或获取令牌的网址。",
    )
    form: dict[str, str] = option(
        "What to type, by field name. Hidden fields are sent as the page has them. "
        "With token: the fields to POST.",
        "表单",
        "各字段要填写的内容。隐藏字段按页面原样提交。使用 token 时，是要 POST 的字段。",
        default={},
    )
    expect: str | None = option(
        "A selector or a text that shows that the login worked. By default, that the form is gone.",
        "成功标志",
        "表明登录成功的选择器或文字。默认以登录表单消失为准。",
        default=None,
    )
    token: SelectorText | None = option(
        "For an API: the selector of the token in the answer, such as $.access_token.",
        "令牌",
        "用于接口：响应中令牌的选择器，如 $.access_token。",
        default=None,
    )
    json_body: Annotated[Any, BeforeValidator(_plain_values)] = option(
        "With token: a value to POST as JSON.",
        "JSON",
        "使用 token 时，以 JSON 形式 POST 的值。",
        default=None,
        alias="json",
    )
    headers: Annotated[dict[str, str], AfterValidator(header_names)] = option(
        "With token: headers of the request for it.",
        "请求头",
        "使用 token 时，获取令牌的请求所带的请求头。",
        default={},
    )
    send: Annotated[str, AfterValidator(_token_place)] = option(
        'How each request carries the token: a header, or a parameter as in "?access_token={token}".',
        "发送方式",
        "每个请求携带令牌的方式：请求头，或“?access_token={token}”这样的网址参数。",
        default="Authorization: Bearer {token}",
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.token and (self.expect or (self.form and self.json_body is not None)):
            raise ValueError(
                tr(
                    'With "token", give "form" or "json", and no "expect".',
                    "使用“token”时，“form”和“json”只能选其一，且不用“expect”。",
                )
            )
        if not self.token and (not self.form or self.model_fields_set & {"json_body", "headers", "send"}):
            raise ValueError(
                tr(
                    'A login needs "form", for a page\'s form, or "token", for an API. '
                    'Only "token" goes with "json", "headers" and "send".',
                    "登录需要“form”（网页表单）或“token”（接口）。“json”“headers”“send”只能与“token”同用。",
                )
            )
        return self

    def plain(self) -> Login:
        url = urls.normalise(self.url)
        return Login(url, self.form, self.expect, self.token, self.send, self.json_body, self.headers)
