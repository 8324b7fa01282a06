"""Marks each test by what it needs, read from its fixtures and its code, so that nobody has to remember to."""

import functools
import inspect
import sys
from pathlib import Path

import pytest
from support.browser import require_browser

_TESTS = str(Path(__file__).parents[1])
_NEEDS = {
    "server": "starts a website, a database, a broker or the studio",
    "browser": "drives Chromium",
    "kill": "kills or crashes a run",
    "process": "starts Windrow as a program",
    "installed": "installs the wheel",
    "slow": "takes long for another reason",
}
_SYSTEMS = {"windows": sys.platform == "win32"}
# The fixtures, functions and methods that give a need away. Every outside server is found by `program`.
_SIGNS = {
    "server": {"program", "serve", "practice_url", "studio", "start_studio"},
    "browser": {"chromium", "printer"},
    "kill": {"kill", "send_signal", "run_with_crashes"},
    "process": {"cli", "WINDROW", "submit"},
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
        if isinstance(value, str) and value.isidentifier():
            fixtures.add(f"{value}_server")
    found = {name: session._fixturemanager.getfixturedefs(name, item) for name in fixtures}
    found = {name: definitions[-1].func for name, definitions in found.items() if definitions}
    names = set(found) | _names_reached(item.function, classes=False)
    # A fixture or a class can do much that this test does not ask of it, but a server it always starts.
    for function in (item.function, *found.values()):
        names |= _names_reached(function, classes=True) & {"program"}
    return [need for need, signs in _SIGNS.items() if signs & names]


@functools.cache
def _names_reached(start, classes):
    """The names in a function's code, and in the tests' own code that it refers to."""
    start = getattr(getattr(start, "hypothesis", None), "inner_test", start)
    names, seen, pending = set(), set(), [start]
    while pending:
        part = inspect.unwrap(pending.pop())
        if part in seen or not _is_ours(part):
            continue
        seen.add(part)
        if inspect.isfunction(part):
            own = set(_names_in(part.__code__))
            names |= own
            modules = [each for each in map(part.__globals__.get, own) if inspect.ismodule(each)]
            for scope in (part.__globals__, *map(vars, modules)):
                pending += filter(_is_code, map(scope.get, own))
        elif classes:
            pending += filter(_is_code, [*vars(part).values(), *part.__bases__])
    return frozenset(names)


def _names_in(code):
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names_in(inner)


def _is_code(value):
    return inspect.isfunction(value) or inspect.isclass(value)


def _is_ours(part):
    if inspect.isfunction(part):
        return part.__code__.co_filename.startswith(_TESTS)
    return inspect.isclass(part) and any(map(_is_ours, filter(inspect.isfunction, vars(part).values())))
