"""A flow or a job that a step of another flow runs."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from windrow.api.opening import open_flow
from windrow.engine.history.folders import Launch
from windrow.engine.runtime.stages.base import Settings
from windrow.errors import WindrowError
from windrow.flow.values import as_value
from windrow.flow.workspace import Workspace
from windrow.steps.handover import Handover


def run_nested(
    path: Path, params: Mapping[str, str], workspace: Workspace, handover: Handover
) -> tuple[str, float, str]:
    """A `RunFile`. A flow that runs itself finds its own history busy, and fails."""
    # Every run is given this function, and few call it.
    from windrow.api.jobs import setup
    from windrow.jobs.document import declared_params
    from windrow.jobs.runner import run_file

    variables = {**handover.inherited, **handover.variables(), **params}
    try:
        source, _ = open_flow(path, workspace.folder, variables)
        given = {name: as_value(variables[name]) for name in declared_params(source) if name in variables}
        around = setup(
            workspace,
            Settings(handover=replace(handover, inherited=variables), run_file=run_nested),
            handover.due,
        )
        result = run_file(source, given, around, resume=False, progress=None, launch=Launch())
    except WindrowError as error:
        return "failed", 0.0, str(error)
    return result.status, result.seconds, " ".join(result.problems)
