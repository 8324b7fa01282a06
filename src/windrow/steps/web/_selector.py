"""The option type of a selector."""

from typing import Annotated

from pydantic import AfterValidator, Field

from windrow.web.parse.row_selectors import column_of
from windrow.web.parse.selectors import compile_selector

SelectorText = Annotated[
    str,
    AfterValidator(lambda text: compile_selector(text).text),
    Field(json_schema_extra={"x-kind": "selector"}),
]
# The same, or "{column}" for the selector in that cell of each row.
RowSelectorText = Annotated[
    str,
    AfterValidator(lambda text: text if column_of(text) else compile_selector(text).text),
    Field(json_schema_extra={"x-kind": "selector"}),
]
