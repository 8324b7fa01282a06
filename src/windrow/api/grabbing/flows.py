"""The flow that gives the same rows as a `grab`."""

import re
from collections.abc import Sequence
from pathlib import Path

from windrow.api.grabbing.grabbed import Grabbed
from windrow.api.scratch import Settings, Steps
from windrow.flow.document import Flow
from windrow.flow.escaping import double_braces, literal


def file_steps(files: Sequence[tuple[Path, str]], base_url: str, reading: Steps, flow: Path) -> Steps:
    """`files` are paths with their encodings."""
    steps: Steps = []
    for path, encoding in files:
        options = {"path": path_text(path, flow), "format": "text", "encoding": encoding.lower()}
        steps.append({"read_file": options | ({"combine": "append"} if steps else {})})
    if base_url:
        steps.append({"template": {"text": double_braces(base_url), "into": "page_url"}})
    ((name, options),) = reading[0].items()
    steps += literal([{name: {"column": "text", **options}}, *reading[1:]])
    return steps


def save_flow(path: Path, steps: Steps, grabbed: Grabbed, output: Path | None, http: Settings) -> None:
    """Where no column tells the rows apart, a rerun replaces the table, which adds no duplicates either."""
    key = grabbed.listing.key() if grabbed.listing else []
    table = re.sub(r"\W+", "_", path.stem).strip("_") or "rows"
    storing = {"mode": "upsert", "key": key} if key else {"mode": "replace"}
    sinks = literal([{"write_table": {"table": table, **storing}}])
    if output:
        sinks.append({"write_file": path_text(output, path)})
    path.parent.mkdir(parents=True, exist_ok=True)
    Flow.build([*steps, *sinks], name=path.stem, http=http).save(path)


def path_text(path: Path, flow: Path | None = None) -> str:
    """A path as a flow spells it: relative, if the file is in the flow's folder or below."""
    path = path.expanduser().resolve()
    if flow and path.is_relative_to(folder := flow.resolve().parent):
        path = path.relative_to(folder)
    return double_braces(path.as_posix())
