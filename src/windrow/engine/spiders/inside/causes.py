"""Errors in a user's words."""

import traceback
from pathlib import Path

from windrow.errors import WindrowError


def describe(error: BaseException) -> str:
    """Its type and text, and the last line of the project's own code that it passed."""
    if isinstance(error, WindrowError):
        return str(error)
    text = f"{type(error).__name__}: {error}".removesuffix(": ")[:1000]
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = Path(frame.filename)
        if file.is_relative_to(Path.cwd()) and "site-packages" not in file.parts:
            text += f" ({file.relative_to(Path.cwd()).as_posix()}:{frame.lineno})"
            break
    return text.encode(errors="backslashreplace").decode()
