"""Checking and running job files."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from windrow.api.opening import open_flow
from windrow.engine.history.folders import Launch
from windrow.engine.history.result import Result
from windrow.engine.runtime.progress import Report
from windrow.engine.runtime.stages.base import Settings
from windrow.errors import FlowError, Misfit, Problem
from windrow.flow.document import Flow
from windrow.flow.workspace import Workspace
from windrow.jobs import check, runner
from windrow.jobs.document import Job
from windrow.jobs.setup import Setup
from windrow.jobs.undefined import undefined_variables
from windrow.language import tr


def setup(workspace: Workspace, settings: Settings, due: datetime | None = None) -> Setup:
    """A job's entries may name any kind of file that `run` takes."""
    return Setup(
        workspace, settings, lambda path, variables: open_flow(path, workspace.folder, variables)[0], due=due
    )


def check_job(job: Flow, params: Mapping[str, Any], workspace: Workspace) -> None:
    given = {name: str(value) for name, value in params.items()}
    checked = check.check_job(Job(job), given, setup(workspace, Settings()))
    if problems := list(undefined_variables(checked)):
        raise Misfit(*problems)


def run_job(
    job: Flow,
    params: Mapping[str, Any],
    workspace: Workspace,
    settings: Settings,
    resume: bool,
    progress: Report,
) -> Result:
    if settings.dry:
        message = tr(
            "A job has no plan. Plan its flows one by one.", "作业不支持 --plan。请对其中的流程逐个使用。"
        )
        raise FlowError(Problem(message, str(job.path)))
    return runner.run_file(
        job, params, setup(workspace, settings), resume=resume, progress=progress, launch=Launch()
    )
