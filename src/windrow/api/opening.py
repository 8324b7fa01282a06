"""From what a caller names to a flow or job, and its workspace."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from windrow.errors import FlowError
from windrow.flow.document import Flow
from windrow.flow.finding import KETTLE_SUFFIXES
from windrow.flow.workspace import Workspace, open_workspace
from windrow.language import tr

FlowLike = Flow | str | Path
Folder = str | Path | None
Params = Mapping[str, Any] | None


def open_flow(flow: FlowLike, workspace: Folder, params: Params = None) -> tuple[Flow, Workspace]:
    """A Kettle or Hop file is translated, with these parameters. Raises FlowError."""
    if not isinstance(flow, str | os.PathLike) or "\n" in os.fspath(flow):
        raise FlowError(
            tr(
                "Give a path or a Flow. Flow.build(steps) makes one of a list, and Flow(text) of YAML.",
                "请传入文件路径或 Flow。Flow.build(步骤列表) 或 Flow(YAML 文本) 可以得到 Flow。",
            )
        )
    if not isinstance(flow, Flow) and Path(flow).suffix.lower() in KETTLE_SUFFIXES:
        from windrow.api.importing import opened

        space = open_workspace(workspace, Path(flow).resolve().parent)
        return opened(Path(flow), params or {}, space), space
    flow = flow if isinstance(flow, Flow) else Flow.load(flow)
    return flow, open_workspace(workspace, flow.path.resolve().parent)
