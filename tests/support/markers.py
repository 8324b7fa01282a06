"""Marks each test by what it needs, so that nobody has to remember to. `pytest -m quick` needs none of it."""

import sys

import pytest

# A test gets a marker if it reaches one of these names: as a fixture, in its own code, or in a helper's.
_NEEDS = {
    "server": ("starts a database or broker server", {"program"}),
    "browser": ("drives Chromium", {"chromium", "find_browser"}),
    "kill": ("kills or crashes a run", {"kill", "run_with_crashes"}),
    "process": ("starts Windrow as a program", {"WINDROW", "cli", "executable", "submit"}),
}
_SYSTEMS = {"windows": sys.platform == "win32", "posix": sys.platform != "win32"}


def pytest_configure(config):
    meanings = {name: meaning for name, (meaning, _) in _NEEDS.items()} | {
        "quick": "has none of the other markers for what a test needs",
        "slow": "takes seconds for another reason",
        **{system: f"is left out, not skipped, except on {system}" for system in _SYSTEMS},
    }
    for name, meaning in meanings.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    absent = [system for system, present in _SYSTEMS.items() if not present]
    foreign = [item for item in items if any(map(item.get_closest_marker, absent))]
    config.hook.pytest_deselected(items=foreign)
    items[:] = [item for item in items if item not in foreign]
