"""The option type of a selector."""

from typing import Annotated

from pydantic import AfterValidator, Field

from windrow.web.parse.selectors import compile_selector

SelectorText = Annotated[
    str,
    AfterValidator(lambda text: compile_selector(text).text),
    Field(json_schema_extra={"x-kind": "selector"}),
]
