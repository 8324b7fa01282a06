"""The JSON Schema of flow and job files, for editors. `check` is the stricter judge."""

import json
from collections import Counter
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from windrow.engine.graph.entries import STEPS, Vocabulary, option_names
from windrow.flow.document import FLOW_FORMAT
from windrow.jobs.registry import ENTRIES
from windrow.language import tr
from windrow.scheduling.alerts import Recipient
from windrow.steps.options import FOR_IMPORTS
from windrow.steps.web._http import Http

Schema = dict[str, Any]

_TEXT = ["string", "number", "boolean"]
_HAS_PARAMETER = r"\$\{"
# Editors that follow VS Code accept what has this, but leave it out of their completions.
_NOT_SUGGESTED = {"doNotSuggest": True}


def flow_schema() -> Schema:
    """It allows the short forms that files do, and has its help in the reader's language."""
    vocabularies = (STEPS, ENTRIES)
    models: list[type[BaseModel]] = [Http, Recipient, *(each.wiring for each in vocabularies)]
    models += [each.declaration(name) for each in vocabularies for name in each.names()]
    references, top = models_json_schema([(model, "validation") for model in models])
    names = {model: references[model, "validation"]["$ref"].rpartition("/")[2] for model in models}
    known = {name: _as_written(schema) for name, schema in top["$defs"].items()}
    _share_options(known)
    alert = {"anyOf": [{"type": "string"}, _reference(names[Recipient])]}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Windrow flow or job",
        "type": "object",
        "required": ["windrow"],
        "oneOf": [{"required": ["steps"]}, {"required": ["entries"]}],
        "dependentRequired": {"http": ["steps"], "alerts": ["entries"]},
        "additionalProperties": False,
        "properties": {
            "windrow": {"const": FLOW_FORMAT},
            "name": {"type": ["string", "number"]},
            "note": {"type": "string"},
            "params": {"type": "object", "additionalProperties": {"type": [*_TEXT, "null"]}},
            "http": _reference(names[Http]),
            "steps": _list_of(STEPS, names, known),
            "alerts": {"anyOf": [alert, {"type": "array", "items": alert}]},
            "entries": _list_of(ENTRIES, names, known),
        },
        "$defs": known,
    }


def _reference(*path: str) -> Schema:
    return {"$ref": "/".join(["#/$defs", *path])}


def _list_of(vocabulary: Vocabulary, names: dict[type[BaseModel], str], known: Schema) -> Schema:
    """The schema of `steps` or `entries`. Each kind's definition in `known` gets to take the wiring too."""
    wiring = names[vocabulary.wiring]
    del known[wiring]["additionalProperties"]
    # The pattern lets the wiring's keys in, and $ref judges them: editors lack unevaluatedProperties.
    keys = f"^({'|'.join(option_names(vocabulary.wiring))})$"
    wired = {"patternProperties": {keys: True}, **_reference(wiring)}
    kinds: Schema = {}
    for name in vocabulary.names():
        declared = vocabulary.declaration(name)
        about, definition = declared.about, names[declared]
        known[definition] |= wired
        forms = [_reference(definition)]
        forms += [_reference(definition, "properties", about.main)] if about.main else []
        forms += [] if known[definition].get("required") else [{"type": "null"}]
        kinds[name] = {"title": str(about.label), "description": str(about.help), "anyOf": forms}
        kinds[name] |= _NOT_SUGGESTED if about.for_imports else {}
    item = {"type": "object", "properties": kinds, "additionalProperties": False, "minProperties": 1, **wired}
    return {"type": "array", "minItems": 1, "items": {"anyOf": [item, {"enum": list(kinds)}]}}


def _share_options(known: Schema) -> None:
    """An option that several definitions have alike stays in the first, to which the others refer."""
    first: dict[tuple[str, str], str] = {}
    for definition, schema in known.items():
        for name, option in schema.get("properties", {}).items():
            owner = first.setdefault((name, json.dumps(option)), definition)
            if owner != definition:
                schema["properties"][name] = _reference(owner, "properties", name)


def _as_written(schema: Any) -> Any:
    """Text may look like a number, anything may be a parameter, and one item may stand for a list."""
    if not isinstance(schema, dict):
        return schema
    rules = dict(schema)
    rules.pop("title", None)  # only the name again
    chinese = rules.pop("x-zh", {}).get("description")
    notes = {key: rules.pop(key) for key in ("description", "default") if key in rules}
    notes = {key: value for key, value in notes.items() if value is not None}
    notes |= {"description": tr(notes["description"], chinese)} if chinese else {}
    notes |= _NOT_SUGGESTED if rules.pop(FOR_IMPORTS, False) else {}
    for key, inner in rules.items():
        if key in ("properties", "patternProperties"):
            rules[key] = {name: _as_written(each) for name, each in inner.items()}
        elif key in ("anyOf", "oneOf", "prefixItems"):
            rules[key] = [_as_written(each) for each in inner]
        elif key in ("items", "additionalProperties", "propertyNames"):
            rules[key] = _as_written(inner)
    kind = rules.get("type")
    if kind == "string" and "enum" not in rules:
        rules["type"] = _TEXT
    elif kind == "string":
        rules = {"anyOf": [rules, {"type": "string", "pattern": _HAS_PARAMETER}]}
    elif kind in ("integer", "number", "boolean"):
        # A pattern says nothing about numbers, nor a bound about text.
        either = {"type": "string", "pattern": _HAS_PARAMETER}
        fixed = "enum" in rules or "const" in rules
        rules = {"anyOf": [rules, either]} if fixed else rules | either | {"type": [kind, "string"]}
    elif kind == "array" and rules.get("minItems") == 1 and "items" in rules:
        rules = {"anyOf": [rules, rules["items"]]}
    return notes | _joined(rules)


def _joined(rules: Schema) -> Schema:
    """Alternatives of different types as one schema, where that means the same."""
    if list(rules) != ["anyOf"]:
        return rules
    choices = [
        inner for each in rules["anyOf"] for inner in (each["anyOf"] if list(each) == ["anyOf"] else [each])
    ]
    if any("type" not in each or {"enum", "const"} & each.keys() for each in choices):
        return {"anyOf": choices}
    types = [
        kind
        for each in choices
        for kind in (each["type"] if isinstance(each["type"], list) else [each["type"]])
    ]
    if max(Counter(kind.replace("integer", "number") for kind in types).values()) > 1:
        return {"anyOf": choices}
    return {key: value for each in choices for key, value in each.items()} | {"type": types}
