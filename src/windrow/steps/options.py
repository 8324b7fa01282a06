"""Types and helpers for declaring a step's options."""

from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    WrapValidator,
)
from pydantic_core import core_schema

from windrow.flow.values import typed
from windrow.language import tr

T = TypeVar("T")
# The key that marks, in an option's JSON Schema, that it exists for imports.
FOR_IMPORTS = "x-for-imports"


class Options(BaseModel):
    """A group of options. Steps are one; a nested map of options is another."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True)


def option(en: str, zh_label: str, zh: str, /, *, for_imports: bool = False, **field: Any) -> Any:
    """Declare an option: English help, Chinese label and Chinese help. `field` goes to pydantic's Field.

    `for_imports` marks one that exists for Hawk and Kettle imports. It works as any other, but a form shows
    it only where it is set, and the reference has it on a page apart.
    """
    extra: dict[str, Any] = {"x-zh": {"title": zh_label, "description": zh}}
    if for_imports:
        extra[FOR_IMPORTS] = True
    return Field(description=en, json_schema_extra=extra, **field)


class Column(str):
    """The name of a column that the step reads. `check` reports one that no earlier step makes."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return core_schema.no_info_after_validator_function(
            cls,
            core_schema.str_schema(min_length=1, coerce_numbers_to_str=True),
            metadata={"pydantic_js_updates": {"x-kind": "column"}},
        )


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


# A list, for which a single item may stand.
OneOrMore = Annotated[list[T], Field(min_length=1), BeforeValidator(_listed)]


# The name of a column that the step makes.
def _free_output(name: str) -> str:
    if name == "errors" or "." in name:
        raise ValueError(
            tr(
                f'An output cannot be called "{name}": "errors" is taken, and dots are not allowed.',
                f"输出不能叫“{name}”：“errors”已被占用，名称中也不能有点号。",
            )
        )
    return name


Name = Annotated[str, Field(min_length=1)]
OutputName = Annotated[Name, AfterValidator(_free_output)]
# Plain `str` would copy a text, and forget which of its parts were typed, put in or secret.
Written = Annotated[
    str, WrapValidator(lambda value, as_text: value if isinstance(value, str) else as_text(value))
]
# Any YAML value. Unquoted, 7 is a number and 007 is text.
Value = Annotated[Any, BeforeValidator(typed)]


@dataclass(frozen=True)
class Columns:
    """What is known of a step's output columns before it runs. If `open`, there may be others."""

    names: tuple[str, ...] = ()
    open: bool = False
    # The pages attached to the rows, by name; "" is the latest one.
    pages: frozenset[str] = frozenset()
    # For a step's input: where it comes from, as written in `from`, such as "cities" or "check.errors".
    source: str = ""

    def plus(self, *names: str, open: bool = False) -> Self:
        return type(self)(
            tuple(dict.fromkeys(map(str, (*self.names, *names)))), self.open or open, self.pages
        )

    def minus(self, *names: str) -> Self:
        return type(self)(tuple(name for name in self.names if name not in names), self.open, self.pages)

    def only(self, *names: str) -> Self:
        return type(self)(tuple(dict.fromkeys(map(str, names))), False, self.pages)


def database_option() -> Any:
    return option(
        "A connection's name or a URL. By default, the workspace's own database.",
        "数据库",
        "连接名或 URL。默认为工作区自带的数据库。",
        default=None,
    )


def as_it_goes_option() -> Any:
    return option(
        "Write each row as it comes, not once the run has ended and judged itself. A run that fails or "
        "goes wrong then leaves its rows there.",
        "边运行边写入",
        "每来一行就写入，而不是等运行结束并通过自检后再写。这样，失败或出错的运行也会留下已写入的行。",
        default=False,
    )
