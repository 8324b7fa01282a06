"""Steps and job entries as the palette and the forms need them, in the reader's language."""

from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from windrow.engine.graph.entries import Wiring
from windrow.jobs.registry import EntryWiring, entry_class, entry_names
from windrow.language import Language, Text, tr
from windrow.steps.base import Rows, Sink, Source, Step
from windrow.steps.registry import GROUPS, step_class, step_groups
from windrow.steps.web._http import Http
from windrow.studio.models import Cell, Model
from windrow.studio.vocabulary import CHOICES, LABELS, SEARCH_WORDS
from windrow.tables.files.registry import Formats
from windrow.tables.frames import dump_json

Schema = dict[str, Any]


class Example(Model):
    step: str
    before: list[dict[str, Cell]] | None
    after: list[dict[str, Cell]]


class StepKind(Model):
    name: str
    group: str
    label: str
    help: str
    search: str  # its names in English, Chinese, pinyin and pinyin initials
    source: bool
    sink: bool
    inputs: int | None  # the most that it takes
    main: str | None
    options: Schema
    example: Example
    for_imports: bool  # not offered, but shown where a flow has it


class EntryKind(Model):
    name: str
    label: str
    help: str
    search: str
    main: str | None
    file_option: str | None  # the option that names the flow or job that it runs
    options: Schema
    example: str  # a YAML list of entries
    for_imports: bool


class Catalog(Model):
    groups: dict[str, str]
    steps: list[StepKind]
    wiring: Schema
    http: Schema
    entries: list[EntryKind]
    entry_wiring: Schema


def catalog(reader: Language) -> Catalog:
    formats = tuple((each.name, each.readable, each.writable) for each in Formats())
    return _catalog(reader, tuple(map(step_class, step_groups())), formats)


@lru_cache(maxsize=4)
def _catalog(reader: Language, steps: tuple[type[Step], ...], formats: object) -> Catalog:
    """The arguments tell the cached answers apart: the current language, and plugins as they now are."""
    return Catalog(
        groups={group: str(title) for group, title in GROUPS.items()},
        steps=[_kind(name, group) for name, group in step_groups().items()],
        wiring=schema_of(Wiring),
        http=schema_of(Http),
        entries=[_entry_kind(name) for name in entry_names()],
        entry_wiring=schema_of(EntryWiring),
    )


def _kind(name: str, group: str) -> StepKind:
    declared = step_class(name)
    about, example = declared.about, declared.about.example
    return StepKind(
        name=name,
        group=group,
        label=str(about.label),
        help=str(about.help),
        search=_spellings(name, about.label),
        source=issubclass(declared, Source),
        sink=issubclass(declared, Sink),
        inputs=_most_inputs(declared),
        main=about.main,
        options=schema_of(declared, name),
        example=Example(
            step=example.step.strip(),
            before=None if example.before is None else _cells(example.before),
            after=_cells(example.after),
        ),
        for_imports=about.for_imports,
    )


def _spellings(name: str, label: Text) -> str:
    from pypinyin import lazy_pinyin

    syllables = lazy_pinyin(label.zh)
    pinyin = "".join(syllables), "".join(each[0] for each in syllables)
    return "\n".join([name, *label, *pinyin, *SEARCH_WORDS.get(name, [])]).lower()


def _entry_kind(name: str) -> EntryKind:
    declared = entry_class(name)
    about = declared.about
    return EntryKind(
        name=name,
        label=str(about.label),
        help=str(about.help),
        search=_spellings(name, about.label),
        main=about.main,
        file_option=declared.flow_option,
        options=schema_of(declared, name),
        example=about.example.entries,
        for_imports=about.for_imports,
    )


def _most_inputs(declared: type[Step]) -> int | None:
    try:
        return declared.model_construct().arity()[1]
    except AttributeError:  # it depends on options that have no default
        return 1


def _cells(rows: Rows) -> list[dict[str, Cell]]:
    def cell(value: Any) -> Cell:
        return None if value is None else dump_json(value) if isinstance(value, dict | list) else str(value)

    return [{name: cell(value) for name, value in row.items()} for row in rows]


def schema_of(model: type[BaseModel], step: str = "") -> Schema:
    schema = model.model_json_schema()
    resolved: Schema = _resolved(schema, schema.pop("$defs", {}), ())
    _label(resolved, step, "")
    return resolved


def _label(node: Any, step: str, option: str) -> None:
    """Give each option and each choice the words that a form shows for it."""
    if not isinstance(node, dict):
        return
    if choices := node.get("enum"):
        known = ((each, CHOICES.get(f"{option}.{each}") or CHOICES.get(each)) for each in choices)
        node["x-labels"] = {each: str(label) for each, label in known if label}
    for name, inner in node.get("properties", {}).items():
        english = LABELS.get(f"{step}.{name}") or LABELS.get(name) or name.replace("_", " ").capitalize()
        inner["title"] = tr(english, inner.get("title", english))
        _label(inner, step, name)
    for inner in (*node.get("anyOf", ()), *map(node.get, ("items", "additionalProperties", "propertyNames"))):
        _label(inner, step, option)


def _resolved(node: Any, known: Schema, within: tuple[str, ...]) -> Any:
    """With references put in place, and one language left."""
    if isinstance(node, list):
        return [_resolved(each, known, within) for each in node]
    if not isinstance(node, dict):
        return node
    node = dict(node)
    if name := node.pop("$ref", "").rpartition("/")[2]:
        node, within = node if name in within else known[name] | node, (*within, name)
    for key, chinese in node.pop("x-zh", {}).items():
        node[key] = tr(node.get(key, ""), chinese)
    return {key: _resolved(value, known, within) for key, value in node.items()}
