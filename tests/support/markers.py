"""Marks each test by what it needs, read from its fixtures and its code, so that nobody has to remember to."""

import functools
import inspect
import sys

import pytest
from support.browser import require_browser

_NEEDS = {
    "server": "starts a database, a broker or the studio",
    "browser": "drives Chromium",
    "kill": "kills or crashes a run",
    "installed": "installs the wheel",
    "slow": "takes long for another reason",
}
_SYSTEMS = {"windows": sys.platform == "win32", "posix": sys.platform != "win32"}
# The fixtures, functions and methods that give a need away. A fixture named *_server is a server too.
_SIGNS = {
    "server": {"program", "studio", "start_studio"},
    "browser": {"chromium"},
    "kill": {"kill", "send_signal", "run_with_crashes"},
    "installed": {"plain_environment", "install"},
}


def pytest_configure(config):
    systems = {system: f"runs only on {system}; elsewhere it is left out, not skipped" for system in _SYSTEMS}
    for name, meaning in (_NEEDS | systems | {"quick": f"is none of {', '.join(_NEEDS)}"}).items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(session, config, items):
    absent = [system for system, present in _SYSTEMS.items() if not present]
    foreign = {item for item in items if any(map(item.get_closest_marker, absent))}
    config.hook.pytest_deselected(items=list(foreign))
    items[:] = [item for item in items if item not in foreign]
    for item in items:
        for need in _needs(item, session):
            item.add_marker(need)
        if not any(map(item.get_closest_marker, _NEEDS)):
            item.add_marker("quick")


def pytest_runtest_setup(item):
    if item.get_closest_marker("browser"):
        require_browser()


def _needs(item, session):
    fixtures = set(item.fixturenames)
    # A parameter such as "postgres" stands for the fixture that the test then asks for.
    for value in item.callspec.params.values() if hasattr(item, "callspec") else ():
        if isinstance(value, str) and session._fixturemanager.getfixturedefs(f"{value}_server", item):
            fixtures.add(f"{value}_server")
    names = fixtures | _names_reached(item.function)
    if any(name.endswith("_server") for name in fixtures):
        yield "server"
    yield from (need for need, signs in _SIGNS.items() if signs & names)


@functools.cache
def _names_reached(test):
    """The names in a test's code, and in that of the tests' own functions that it calls."""
    names, seen, pending = set(), set(), [test]
    while pending:
        function = inspect.unwrap(pending.pop())
        function = getattr(getattr(function, "hypothesis", None), "inner_test", function)
        if function not in seen:
            seen.add(function)
            own = set(_names_in(function.__code__))
            names |= own
            pending += [each for each in map(function.__globals__.get, own) if _is_helper(each, test)]
    return frozenset(names)


def _names_in(code):
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names_in(inner)


def _is_helper(value, test):
    return inspect.isfunction(value) and (
        value.__module__ == test.__module__ or value.__module__.startswith("support.")
    )
