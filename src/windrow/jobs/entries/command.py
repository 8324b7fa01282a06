import os
import re
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from windrow.errors import WindrowError
from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text, tr
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers, powers_of

_POLL_SECONDS = 0.1
_GIVEN = ("arguments", "row_arguments", "folder")
_CONSOLE = "oem" if os.name == "nt" else "utf-8"
# cmd reads a batch file's arguments as code, however they are quoted.
_CMD_CODE = re.compile(r'[&|<>^%"\r\n]')


class Command(Entry):
    about = About(
        label=Text("Run a program", "运行程序"),
        help=Text(
            "Runs a program or a shell script, with your permissions.", "以您的权限运行程序或 shell 脚本。"
        ),
        main="program",
        example=JobExample("- command: {script: echo hello}", messages=["hello"]),
    )

    program: str | None = option("The program's file.", "程序", "程序的文件。", default=None)
    script: str | None = option(
        "A script for sh, or on Windows for cmd. A variable in it goes in as text.",
        "脚本",
        "由 sh（Windows 上为 cmd）执行的脚本。其中的变量会作为文字拼入。",
        default=None,
    )
    arguments: list[str] = option(
        "Each is passed as one argument.", "参数", "每一项作为一个参数传入。", default=[]
    )
    row_arguments: bool = option(
        "Also pass the cells of the row that handed_rows gave.",
        "以行作为参数",
        "另把 handed_rows 给出的当前行的各列作为参数传入。",
        default=False,
        for_imports=True,
    )
    folder: str = option("Where it runs.", "工作文件夹", "运行时所在的文件夹。", default=".")

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.program is None) == (self.script is None):
            raise ValueError(tr('Give either "program" or "script".', "“program”和“script”须填且只填一个。"))
        return self

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        given = "".join(f"\n{key}: {options[key]}" for key in _GIVEN if options.get(key))
        for key in ("program", "script"):
            yield from ((kind, text + given) for kind, text in powers_of("script", options.get(key)))

    def run(self, job: JobContext) -> EntryOutcome:
        # A program that the script leaves running holds both, and Windows then deletes neither.
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
            tempfile.TemporaryFile() as output,
        ):
            command = [str(job.path(self.program or ""))]
            if self.script is not None:
                command = _saved(self.script, Path(scratch))
            cells = takewhile(
                lambda cell: cell is not None, (job.variables.get(f"row.{at}") for at in count(1))
            )
            given = list(map(str, cells if self.row_arguments else ()))
            if command[0].lower().endswith((".bat", ".cmd")) and any(map(_CMD_CODE.search, given)):
                return EntryOutcome(
                    "failed",
                    tr(
                        'A cell holds one of & | < > ^ % " or a line break, which cmd would run as code.',
                        '某个单元格含有 & | < > ^ % " 或换行，cmd 会把它当作命令执行。',
                    ),
                )
            with subprocess.Popen(
                [*command, *self.arguments, *given],
                cwd=job.path(self.folder),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            ) as process:
                try:
                    while process.poll() is None:
                        job.sleep(_POLL_SECONDS, self.program or "script")
                finally:
                    if process.poll() is None:
                        _kill_with_children(process.pid)
            output.seek(max(0, output.tell() - 2000))
            said = " ".join(output.read().decode(_CONSOLE, "replace").split())
        status = process.returncode
        return (
            EntryOutcome("failed", tr(f"Exit status {status}. ", f"退出状态 {status}。") + said)
            if status
            else EntryOutcome(message=said)
        )


def _saved(script: str, folder: Path) -> list[str]:
    """The command that runs the script."""
    if os.name != "nt":
        (folder / "script.sh").write_text(script, encoding=_CONSOLE)
        return ["sh", str(folder / "script.sh")]
    try:
        # Otherwise cmd repeats each line, with the secrets in it.
        (folder / "script.bat").write_text(f"@echo off\n{script}", encoding=_CONSOLE)
    except UnicodeEncodeError:
        raise WindrowError(
            tr(
                'cmd cannot read characters outside the system\'s language. Pass such text in "arguments".',
                "脚本含有系统语言之外的字符，cmd 无法读取。请把这些文字放在“arguments”中传入。",
            )
        ) from None
    return [str(folder / "script.bat")]


def _kill_with_children(pid: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        shell = psutil.Process(pid)
        # The shell first, or it would go on to its next line.
        for process in [shell, *shell.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()
