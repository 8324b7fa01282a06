"""The command line. Commands import the engine only when they run, so that --help is quick."""

import io
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise
from pathlib import Path

from windrow.flow.own_process import start_quickly


def main() -> None:
    start_quickly()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and (sys.platform == "win32" or not stream.isatty()):
            stream.reconfigure(encoding="utf-8")  # on Windows a pipe or NUL would get the ANSI code page
    _note_asked_run(sys.argv[1:])
    if sys.platform == "win32":
        _check_windows()
    with _head_start(sys.argv[1:]):
        _dispatch()


def _note_asked_run(words: list[str]) -> None:
    """Ahead of the parser, so that a kill during start-up leaves a trace."""
    if "run" not in words[:2] or {"--resume", "--plan", "--help", "-h"} & set(words):
        return
    from windrow.engine.history.asked import AskedRun
    from windrow.flow.workspace import open_workspace

    words = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    folder = dict(pairwise(words)).get("--workspace")
    for flow in map(Path, filter(os.path.isfile, words[words.index("run") + 1 :])):
        AskedRun(flow, open_workspace(folder, flow.resolve().parent)).note()


def _check_windows() -> None:
    from windrow.errors import WindrowError
    from windrow.installation import require_cpp_runtime

    try:
        require_cpp_runtime()
    except WindrowError as error:
        sys.exit(str(error))


def _head_start(words: list[str]) -> AbstractContextManager[None]:
    """Ahead of the parser, whose imports take a tenth of a second."""
    if len(words) < 2 or words[0] != "run" or any(word.startswith("--broker") for word in words):
        return nullcontext()
    from windrow.engine.workers.pool import head_start

    return head_start(Path(words[1]))


def _dispatch() -> None:
    from windrow.cli.app import app
    from windrow.errors import FlowError, WindrowError

    # Building the parsers of all commands takes longer than a small run.
    commands = {each.name or getattr(each.callback, "__name__", ""): each for each in app.registered_commands}
    if sys.argv[1:] and sys.argv[1] in commands:
        app.registered_commands = [commands[sys.argv[1]]]
    try:
        app(prog_name="windrow", windows_expand_args=False)  # it would eat the $ and % in a password
    except (WindrowError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, FlowError) else 1)
