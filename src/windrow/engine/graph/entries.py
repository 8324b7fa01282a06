"""Reads an item of a flow's `steps` or a job's `entries`: its kind, its options and its wiring."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import ErrorDetails

from windrow.errors import FlowError, OptionError, Problem, WindrowError, did_you_mean
from windrow.flow.params import Variables
from windrow.flow.values import map_texts
from windrow.flow.yaml_tree import Map, line_at
from windrow.language import Text, tr
from windrow.steps.base import Declared
from windrow.steps.options import OneOrMore, Options, option
from windrow.steps.registry import step_class, step_groups

Model = TypeVar("Model", bound=BaseModel)
StepId = Annotated[str, Field(pattern=r"^[^./\\]+$")]


class Wiring(Options):
    """What every step takes."""

    id: StepId | None = option(
        "A name to refer to it by. By default the step's own, numbered if it repeats: fetch, fetch_2.",
        "标识",
        "供其他步骤引用的名称。默认是步骤名，重复时加编号：fetch、fetch_2。",
        default=None,
    )
    inputs: OneOrMore[str] | None = option(
        "The earlier steps to read from, as id or id.output. By default, the step above.",
        "输入",
        "从前面哪些步骤读取，写作 id 或 id.输出名。默认是上一步。",
        default=None,
        alias="from",
    )
    after: OneOrMore[str] | None = option(
        "Earlier steps that must finish first.", "等待", "须先完成的前面步骤。", default=None
    )
    on_error: Literal["keep", "stop", "route"] = option(
        "keep: set a failed row aside. stop: end the run. route: send it to the output id.errors.",
        "出错时",
        "keep：把失败的行另行保存。stop：终止运行。route：送往名为 id.errors 的输出。",
        default="keep",
    )
    enabled: bool = option("False leaves the step out.", "启用", "设为 false 则跳过此步骤。", default=True)
    note: str | None = option("A remark for readers.", "备注", "给阅读者的说明。", default=None)
    combine: Literal["append", "cross", "interleave", "zip"] | None = option(
        "For a source in mid-flow: how its rows join those from above.",
        "合并方式",
        "用于流程中间的数据来源：它的行如何与上方的行合并。",
        default=None,
    )


def option_names(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


WIRING = option_names(Wiring)


@dataclass(frozen=True)
class Vocabulary:
    """The kinds of item that a list may hold: steps in a flow, entries in a job."""

    names: Callable[[], Collection[str]]
    declaration: Callable[[str], type[Declared]]
    wiring: type[Options]  # the options that every kind takes
    malformed: Text
    unknown: Text  # with {} for the name

    def no_such(self, name: str) -> str:
        """The message for a name that is none of these."""
        return str(self.unknown).format(name) + did_you_mean(name, self.names())


STEPS = Vocabulary(
    step_groups,
    step_class,
    Wiring,
    malformed=Text('A step is written "- name: options".', "步骤的写法是“- 步骤名: 选项”。"),
    unknown=Text('There is no step "{}".', "没有名为“{}”的步骤。"),
)


@dataclass
class Place:
    """Where something stands in a flow file."""

    file: str
    line: int
    step: str | None = None
    tree: Any = None  # its options as written, which know their own lines

    def problem(self, message: str, *path: str | int) -> Problem:
        return Problem(message, self.file, line_at(self.tree, path, self.line), self.step)


def split_entry(entry: Any, place: Place, vocabulary: Vocabulary = STEPS) -> tuple[str, Map, Map]:
    """The kind's name, its own options and its wiring, which stands beside the name or among the options."""
    shared = option_names(vocabulary.wiring)
    names = [key for key in entry if key not in shared] if isinstance(entry, Map) else []
    if isinstance(entry, str):
        names, entry = [str(entry)], Map()
    if len(names) != 1:
        message = str(vocabulary.malformed)
        if names:
            listed = ", ".join(names)
            message += tr(
                f" Found {listed}: indent options further than the name.",
                f"这里有 {listed}：选项须比步骤名多缩进。",
            )
        raise FlowError(place.problem(message))
    name = names[0]
    if name not in vocabulary.names():
        raise FlowError(place.problem(vocabulary.no_such(name)))
    declared, given = vocabulary.declaration(name), entry.get(name)
    options, wiring = Map(), Map()
    main = declared.about.main
    if main and given is not None and _stands_alone(declared, main, given):
        options[main], options.lines[main] = given, entry.lines[name]
    elif isinstance(given, Map):
        for key in given:
            part = wiring if key in shared else options
            part[key], part.lines[key] = given[key], given.lines[key]
    elif given is not None:
        listed = ", ".join(option_names(declared))
        message = tr(f"{name} takes named options: {listed}.", f"{name} 须写明选项名：{listed}。")
        raise FlowError(
            place.problem(message if listed else tr(f"{name} has no options.", f"{name} 没有选项。"))
        )
    for key in (key for key in entry if key != name):
        wiring[key], wiring.lines[key] = entry[key], entry.lines[key]
    return name, options, wiring


def _stands_alone(declared: type[Declared], main: str, given: Any) -> bool:
    return not isinstance(given, Map) or (main_is_map(declared) and not isinstance(given.get(main), Map))


def main_is_map(declared: type[Declared]) -> bool:
    fields = (
        field for name, field in declared.model_fields.items() if (field.alias or name) == declared.about.main
    )
    return any(
        get_origin(kind) is dict
        for field in fields
        for kind in (field.annotation, *get_args(field.annotation))
    )


def assign_ids(items: Sequence[tuple[str, str | None]]) -> list[str]:
    """For pairs of a kind and the id that is written, if any: that id, or else fetch, fetch_2 and so on."""
    taken = {id for _, id in items}
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))
    ids = []
    for name, id in items:
        numbered = (f"{name}_{number}" if number > 1 else name for number in numbers[name])
        ids.append(id or next(free for free in numbered if free not in taken))
        taken.add(ids[-1])
    return ids


def expand(tree: Map, variables: Variables, place: Place) -> dict[str, Any]:
    expanded = {}
    for key, value in tree.items():
        try:
            expanded[key] = map_texts(value, variables.expand)
        except WindrowError as error:
            raise FlowError(Problem(str(error), place.file, tree.lines[key], place.step)) from None
    return expanded


def validate(
    model: type[Model], options: dict[str, Any], place: Place, wiring: type[Options] = Wiring
) -> Model:
    """Raises FlowError, in plain words and with lines. A misspelt option may be one of `wiring`."""
    try:
        return model.model_validate(options)
    except OptionError as error:
        raise FlowError(place.problem(str(error), error.option)) from None
    except WindrowError as error:
        raise FlowError(place.problem(str(error))) from None
    except ValidationError as error:
        # A union reports once for each of its members; the first report for a place is enough.
        problems: dict[Any, Problem] = {}
        details = error.errors()
        unknown = [detail for detail in details if detail["type"] == "extra_forbidden"]
        for detail in unknown or details:
            path = _written_path(options, detail)
            problems.setdefault(path, place.problem(_explain(model, wiring, detail, path), *path))
        raise FlowError(*problems.values()) from None


def _written_path(options: Any, detail: ErrorDetails) -> tuple[str | int, ...]:
    """The error's location without the names that pydantic adds for unions and validators."""
    path = []
    for key in detail["loc"]:
        if (isinstance(options, dict) and key in options) or (
            isinstance(options, list) and isinstance(key, int)
        ):
            path.append(key)
            options = options[key]  # type: ignore[index]
    return (*path, detail["loc"][-1]) if detail["type"] == "missing" else tuple(path)


_EXPECTED = {
    "string_type": Text("must be text", "须为文字"),
    "string_too_short": Text("must not be empty", "不能为空"),
    "string_pattern_mismatch": Text("holds a character that it may not", "含有不允许的字符"),
    "int": Text("must be a whole number", "须为整数"),
    "float": Text("must be a number", "须为数字"),
    "decimal": Text("must be a number", "须为数字"),
    "bool": Text("must be true or false", "须为 true 或 false"),
    "list": Text("must be a list, as in [a, b]", "须为列表，如 [a, b]"),
    "dict": Text("must be a map, as in {{name: value}}", "须为映射，如 {{名称: 值}}"),
    "model": Text("must be a map, as in {{name: value}}", "须为映射，如 {{名称: 值}}"),
    "too_short": Text("needs at least {min_length}", "至少需要 {min_length} 项"),
    "too_long": Text("takes at most {max_length}", "最多 {max_length} 项"),
    "greater_than_equal": Text("must be at least {ge}", "不能小于 {ge}"),
    "greater_than": Text("must be more than {gt}", "须大于 {gt}"),
    "less_than_equal": Text("must be at most {le}", "不能大于 {le}"),
    "less_than": Text("must be less than {lt}", "须小于 {lt}"),
    "literal": Text("must be {expected}", "须为 {expected}"),
    "missing": Text("is required", "是必填项"),
}


def _explain(
    model: type[BaseModel], wiring: type[Options], detail: ErrorDetails, path: tuple[str | int, ...]
) -> str:
    kind, given, context = detail["type"], detail["input"], detail.get("ctx", {})
    name = ".".join(key for key in path if isinstance(key, str))
    if kind == "extra_forbidden":
        known = [*option_names(model), *option_names(wiring)] if len(path) == 1 else _nested_names(model)
        message = tr(f'There is no option "{name}".', f"没有“{name}”这个选项。")
        if given is None and not re.search("[:：]", name):  # as in fetch: {link}
            return message + tr(
                f' For a column\'s value, write "{{{name}}}" in quotes.',
                f'如需引用列的值，请加引号："{{{name}}}"。',
            )
        return message + did_you_mean(str(path[-1]), known)
    if kind == "value_error":
        return f"{name}: {context['error']}" if name else str(context["error"])
    wording = _EXPECTED.get(kind) or _EXPECTED.get(kind.partition("_")[0])
    expected = str(wording).format(**context) if wording else detail["msg"]
    message = tr(f'"{name}" {expected}.', f"“{name}”{expected.replace(' or ', ' 或 ')}。")
    if kind == "string_type" and isinstance(given, dict):
        message += tr(
            ' Put text that starts with { in quotes: "{column}".', '以 { 开头的文字请加引号："{列名}"。'
        )
    elif kind == "string_type" and given is None:
        message += tr(
            ' Put text that starts with # in quotes: "#main".', '以 # 开头的文字请加引号："#main"。'
        )
    elif kind == "literal_error" and isinstance(given, str):
        choices = context["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        message += did_you_mean(given, choices, list_others=False)
    return message


def _nested_names(model: type[BaseModel]) -> list[str]:
    nested = model.model_json_schema().get("$defs", {}).values()
    return [name for schema in nested for name in schema.get("properties", ())]
