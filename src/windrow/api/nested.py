"""A flow or a job that a step of another flow runs."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from windrow.api.jobs import setup
from windrow.api.opening import open_flow
from windrow.engine.history.folders import Launch
from windrow.engine.runtime.stages.base import Settings
from windrow.errors import WindrowError
from windrow.jobs.document import declared_params
from windrow.jobs.runner import run_file
from windrow.steps.handover import Handover
from windrow.steps.runtime import Context


def run_nested(
    path: Path, params: Mapping[str, str], context: Context, handover: Handover
) -> tuple[str, float, str]:
    """Its status, seconds and problems. A flow that runs itself finds its own history busy, and fails."""
    variables = {**handover.inherited, **handover.variables(), **params}
    try:
        source, _ = open_flow(path, context.workspace.folder, variables)
        given = {name: variables[name] for name in declared_params(source) if name in variables}
        around = setup(context.workspace, Settings(handover=replace(handover, inherited=variables)))
        result = run_file(source, given, around, resume=False, progress=None, launch=Launch())
    except WindrowError as error:
        return "failed", 0.0, str(error)
    return result.status, result.seconds, " ".join(result.problems)
