"""A declaration's options as a Markdown table."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from windrow.language import tr
from windrow.steps.options import FOR_IMPORTS

Schema = dict[str, Any]


def option_table(model: type[BaseModel], main: str | None = None, *, for_imports: bool = False) -> list[str]:
    """The lines of a table of the everyday options, or of those for imports. Empty if there are none."""
    schema = model.model_json_schema()
    found = _rows(schema, schema.get("$defs", {}), "", main, folded=False)
    rows = [row for row, folded in found if folded == for_imports]
    heading = tr("| Option | Default | Meaning |", "| 选项 | 默认值 | 说明 |")
    return rows and [heading, "|---|---|---|", *rows]


def prose(text: str) -> str:
    """Text that Markdown shows as it is."""
    return text.replace("<", "&lt;").replace("*", "\\*")


def _rows(
    schema: Schema, known: Schema, prefix: str, main: str | None, *, folded: bool
) -> Iterator[tuple[str, bool]]:
    """Each option's row, then those of its own options, with whether it exists for imports."""
    for name, option in sorted(schema["properties"].items(), key=lambda item: item[0] != main):
        help = tr(option.get("description", ""), option.get("x-zh", {}).get("description", ""))
        kinds = list(_kinds(option, known))
        choices = [choice for kind in kinds for choice in kind.get("enum", ())]
        if any(str(choice) not in help for choice in choices):
            help += " " + ", ".join(f"`{choice}`" for choice in choices)
        default = option.get("default")
        shown = "" if default in (None, [], {}) else f"`{json.dumps(default, ensure_ascii=False)}`"
        if name in schema.get("required", ()):
            shown = tr("required", "必填")
        alone = tr(" (may stand alone)", "（可省略选项名）") if name == main else ""
        cells = (f"`{prefix}{name}`{alone}", shown, prose(help))
        is_folded = folded or FOR_IMPORTS in option
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |", is_folded
        for nested in (kind for kind in kinds if "properties" in kind):
            yield from _rows(nested, known, f"{prefix}{name}.", None, folded=is_folded)


def _kinds(option: Schema, known: Schema) -> Iterator[Schema]:
    """The option's schema, and those of its alternatives and items."""
    option = known[option["$ref"].rpartition("/")[2]] if "$ref" in option else option
    yield option
    for inner in (*option.get("anyOf", ()), *filter(None, [option.get("items")])):
        yield from _kinds(inner, known)
