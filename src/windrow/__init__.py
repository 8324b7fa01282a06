"""Windrow turns websites and messy files into clean database tables."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from windrow.api.backfills import Backfilled, backfill
    from windrow.api.checking import check
    from windrow.api.discover import Discovered, discover, import_curl, import_har, login
    from windrow.api.grab import Grabbed, grab
    from windrow.api.history import (
        cancel,
        failures_of,
        pause,
        remove_run,
        result_of,
        resume,
        run_info,
        run_log,
        runs,
        submit,
        wait,
    )
    from windrow.api.importing import Imported, import_file
    from windrow.api.plugins import plugins
    from windrow.api.renaming import rename
    from windrow.api.reruns import Replay, export_run, load_replay, repair, replay, retry
    from windrow.api.run import accept, effect_of_accepting, last_run, preview, run
    from windrow.api.schedules import remove_schedule, schedule, schedules, switch_schedule
    from windrow.api.testing import record_test, run_tests
    from windrow.api.waiting import waiting_rows
    from windrow.api.workspace import set_connection, set_secret
    from windrow.engine.history.accepting import NeedsApproval
    from windrow.engine.history.result import Result, RunError
    from windrow.engine.history.summary import RunInfo
    from windrow.engine.runtime.ledger import Failure
    from windrow.engine.runtime.progress import Progress
    from windrow.errors import FlowError, Problem, WindrowError
    from windrow.flow.document import Flow
    from windrow.jobs.result import JobResult

__version__ = "0.2.0.dev0"
__all__ = [
    "Backfilled",
    "Discovered",
    "Failure",
    "Flow",
    "FlowError",
    "Grabbed",
    "Imported",
    "JobResult",
    "NeedsApproval",
    "Problem",
    "Progress",
    "Replay",
    "Result",
    "RunError",
    "RunInfo",
    "WindrowError",
    "accept",
    "backfill",
    "cancel",
    "check",
    "discover",
    "effect_of_accepting",
    "export_run",
    "failures_of",
    "grab",
    "import_curl",
    "import_file",
    "import_har",
    "last_run",
    "load_replay",
    "login",
    "pause",
    "plugins",
    "preview",
    "record_test",
    "remove_run",
    "remove_schedule",
    "rename",
    "repair",
    "replay",
    "result_of",
    "resume",
    "retry",
    "run",
    "run_info",
    "run_log",
    "run_tests",
    "runs",
    "schedule",
    "schedules",
    "set_connection",
    "set_secret",
    "submit",
    "switch_schedule",
    "wait",
    "waiting_rows",
]

# Imported on first use: the command line and worker processes start without Polars.
_HOMES = {
    **dict.fromkeys(
        (
            "cancel",
            "failures_of",
            "pause",
            "remove_run",
            "result_of",
            "resume",
            "run_info",
            "run_log",
            "runs",
            "submit",
            "wait",
        ),
        "api.history",
    ),
    **dict.fromkeys(("Replay", "export_run", "load_replay", "repair", "replay", "retry"), "api.reruns"),
    **dict.fromkeys(("remove_schedule", "schedule", "schedules", "switch_schedule"), "api.schedules"),
    **dict.fromkeys(("set_connection", "set_secret"), "api.workspace"),
    **dict.fromkeys(("Backfilled", "backfill"), "api.backfills"),
    "NeedsApproval": "engine.history.accepting",
    "check": "api.checking",
    **dict.fromkeys(("record_test", "run_tests"), "api.testing"),
    "plugins": "api.plugins",
    "waiting_rows": "api.waiting",
    "rename": "api.renaming",
    "RunInfo": "engine.history.summary",
    "JobResult": "jobs.result",
    "Failure": "engine.runtime.ledger",
    "Flow": "flow.document",
    "FlowError": "errors",
    "Grabbed": "api.grab",
    "Problem": "errors",
    "Progress": "engine.runtime.progress",
    "Result": "engine.history.result",
    "RunError": "engine.history.result",
    "WindrowError": "errors",
    "grab": "api.grab",
    **dict.fromkeys(("Discovered", "discover", "import_curl", "import_har", "login"), "api.discover"),
    "Imported": "api.importing",
    "import_file": "api.importing",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'windrow' has no attribute {name!r}")
    if sys.platform == "win32" and _HOMES.get(name) != "errors":
        from windrow.installation import require_cpp_runtime

        require_cpp_runtime()
    return getattr(importlib.import_module(f"windrow.{_HOMES.get(name, 'api.run')}"), name)


def __dir__() -> list[str]:
    return __all__
