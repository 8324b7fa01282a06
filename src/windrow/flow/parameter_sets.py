"""Named sets of values for a flow's parameters."""

import json

from filelock import FileLock

from windrow.flow.workspace import Workspace, require_format, write_atomically

FORMAT = 1
Sets = dict[str, dict[str, str]]


def read_sets(workspace: Workspace, flow: str) -> Sets:
    return _read(workspace).get(flow, {})


def write_sets(workspace: Workspace, flow: str, sets: Sets) -> None:
    path = workspace.prepare() / "parameter-sets.json"
    with FileLock(path.with_suffix(".lock")):
        flows = {name: each for name, each in (_read(workspace) | {flow: sets}).items() if each}
        write_atomically(path, json.dumps({"format": FORMAT, "flows": flows}, indent=2, ensure_ascii=False))


def _read(workspace: Workspace) -> dict[str, Sets]:
    path = workspace.state / "parameter-sets.json"
    if not path.exists():
        return {}
    stored = json.loads(path.read_bytes())
    require_format(path, stored["format"], FORMAT)
    return dict(stored["flows"])
