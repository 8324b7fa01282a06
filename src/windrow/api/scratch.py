"""Flows that the user never sees, by which `grab` and `discover` make their requests."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from windrow.errors import FlowError, WindrowError
from windrow.flow.document import Flow
from windrow.web import urls
from windrow.web.pages import Page

if TYPE_CHECKING:
    from windrow.engine.history.result import Result
    from windrow.engine.runtime.progress import Progress

Steps = list[dict[str, Any]]
Settings = Mapping[str, Any] | None  # as in a flow's `http`
Report = Callable[["Progress"], None] | None


@contextmanager
def scratch_workspace() -> Iterator[str]:
    """Errors inside it name no file or line."""
    try:
        with tempfile.TemporaryDirectory(prefix="windrow-", ignore_cleanup_errors=True) as folder:
            yield folder
    except FlowError as error:
        raise FlowError(*(problem.message for problem in error.problems)) from None


def checked_url(url: str) -> str:
    try:
        return urls.normalise(url)
    except urls.BadUrl as error:
        raise FlowError(str(error)) from None


def run_steps(steps: Steps, scratch: str, progress: Report = None, http: Settings = None) -> "Result":
    from windrow.api.run import run

    flow = Flow.build(steps, name="grab", http=http, folder=scratch)
    return run(flow, keep_rows=True, workspace=scratch, progress=progress)


def fetch_page(steps: Steps, scratch: str, http: Settings = None) -> Page:
    """The page of steps that give one row. Raises WindrowError."""
    return only_page(run_steps(steps, scratch, http=http))


def only_page(result: "Result") -> Page:
    """The page of a run's one row. Raises WindrowError with the cause, if that row failed."""
    if causes := [failure.cause for failure in result.failures(1)] or result.problems:
        raise WindrowError(causes[0])
    page = result.page()
    assert page  # the one row did not fail
    return page
