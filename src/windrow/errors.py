"""Errors whose message is meant for the user."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from windrow.language import tr


class WindrowError(Exception):
    """The work cannot go on. Raised during a run, it ends the run with exit status 1."""


class Refusal(WindrowError):
    """The same flow and input would end so again, so `--resume` cannot help. The message says what can."""


class OptionError(WindrowError):
    """One option of a step is wrong. The checker adds the file, line and step."""

    def __init__(self, option: str, message: str) -> None:
        super().__init__(message)
        self.option = option


class MissingFile(OptionError):
    """The `path` of a step's input leads to no file."""

    def __init__(self, path: str, message: str) -> None:
        super().__init__("path", message)
        self.path = path


@dataclass(frozen=True)
class Problem:
    message: str
    file: str | None = None
    line: int | None = None
    step: str | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        step = self.step and tr(f"step {self.step}", f"步骤 {self.step}")
        return ": ".join(part for part in (place, step, self.message) if part)


class FlowError(WindrowError):
    """The flow, or the way it was called, is wrong, and nothing ran: exit status 2."""

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = [Problem(each) if isinstance(each, str) else each for each in problems]
        super().__init__("\n".join(map(str, self.problems)))


class Misfit(FlowError):
    """Each step is well formed, but they do not fit each other or their inputs."""


def missing_column(name: str, known: Iterable[str]) -> str:
    message = tr(f'No earlier step makes the column "{name}".', f"前面的步骤没有生成列“{name}”。")
    return message + did_you_mean(name, known)


def did_you_mean(word: str, known: Iterable[str], *, list_others: bool = True) -> str:
    """A sentence to append to a message: the nearest known name, or else the names there are."""
    names = {name.casefold(): name for name in known}
    # Names run together where the punctuation between them is not YAML's.
    if (joined := re.match(r"(.+?)\s*[:：，、]", word)) and joined[1].casefold() in names:
        return tr(
            ' YAML needs ": " with its space, and ",", not "：" and "，".',
            "YAML 的冒号和逗号须用半角，冒号后加空格。",
        )
    for near in difflib.get_close_matches(word.casefold(), names, n=1):
        return tr(f' Did you mean "{names[near]}"?', f"您是想写“{names[near]}”吗？")
    return _available(list(names.values())) if list_others else ""


def did_you_mean_file(name: str, known: Iterable[str]) -> str:
    """The same for files. Short names would all seem alike by their endings."""
    files = list(known)
    stems = {each: PurePath(each).stem.casefold() for each in files}
    near = difflib.get_close_matches(PurePath(name).stem.casefold(), stems.values(), cutoff=0.5)
    alike = [each for each in files if stems[each] in near]
    return did_you_mean(name, alike, list_others=False) or _available(files)


def _available(names: list[str]) -> str:
    if not 0 < len(names) <= 30:
        return ""
    listed = ", ".join(names)
    return tr(f" Available: {listed}.", f"可用的有：{listed}。")
