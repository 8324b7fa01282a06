"""Windrow turns websites and messy files into clean database tables."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from windrow.api.discover import Discovered, discover, import_curl, import_har, login
    from windrow.api.grab import Grabbed, grab
    from windrow.api.importing import Imported, import_file
    from windrow.api.run import accept, check, last_run, preview, run
    from windrow.engine.coordinator import Progress
    from windrow.engine.ledger import Failure
    from windrow.engine.result import Result, RunError
    from windrow.errors import FlowError, Problem, WindrowError
    from windrow.flow.document import Flow

__version__ = "0.1.0"
__all__ = [
    "Discovered",
    "Failure",
    "Flow",
    "FlowError",
    "Grabbed",
    "Imported",
    "Problem",
    "Progress",
    "Result",
    "RunError",
    "WindrowError",
    "accept",
    "check",
    "discover",
    "grab",
    "import_curl",
    "import_file",
    "import_har",
    "last_run",
    "login",
    "preview",
    "run",
]

# Imported on first use: the command line and worker processes start without Polars.
_HOMES = {
    "Failure": "engine.ledger",
    "Flow": "flow.document",
    "FlowError": "errors",
    "Grabbed": "api.grab",
    "Problem": "errors",
    "Progress": "engine.coordinator",
    "Result": "engine.result",
    "RunError": "engine.result",
    "WindrowError": "errors",
    "grab": "api.grab",
    **dict.fromkeys(("Discovered", "discover", "import_curl", "import_har", "login"), "api.discover"),
    "Imported": "api.importing",
    "import_file": "api.importing",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'windrow' has no attribute {name!r}")
    return getattr(importlib.import_module(f"windrow.{_HOMES.get(name, 'api.run')}"), name)


def __dir__() -> list[str]:
    return __all__
