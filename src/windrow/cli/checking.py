"""The commands for a CI server: `check` and `test`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import windrow
from windrow.cli.options import Params, WorkspaceFolder, pairs
from windrow.errors import FlowError
from windrow.language import Text, counted, tr

if TYPE_CHECKING:
    from windrow.engine.testing.running import Tested

Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[FLOW|FOLDER]...",
        help=tr("By default, this folder.", "默认为当前文件夹。"),
        show_default=False,
    ),
]
_NEEDS = {
    "secret": Text("the secret {}", "密钥 {}"),
    "env": Text("the environment variable {}", "环境变量 {}"),
    "connection": Text("the connection {}", "连接 {}"),
    "param": Text("a value for {}", "参数 {} 的值"),
    "file": Text("the input {}", "输入文件 {}"),
}


def check(paths: Paths = None, param: Params = None, workspace: WorkspaceFolder = None) -> None:
    from windrow.api.checking import PRIVATE, check_each

    problems = []
    for path in paths or [Path()]:
        for each in check_each(path, pairs(param), workspace, PRIVATE):
            problems += each.problems
            needs = tr(", ", "、").join(str(_NEEDS[need]).format(name) for need, name in each.lacking)
            if not each.problems:
                note = tr(f" To run here, it needs {needs}.", f"在本机运行还需要：{needs}。") if needs else ""
                print(tr(f"{each.path}: no problems found.", f"{each.path}：未发现问题。") + note)
    if problems:
        raise FlowError(*dict.fromkeys(problems))


def test(
    paths: Paths = None,
    record: Annotated[
        bool,
        typer.Option(
            "--record", help=tr("Make a test of the flow's latest run.", "把流程最近一次运行录制为测试。")
        ),
    ] = False,
    update: Annotated[
        bool,
        typer.Option(
            "--update", help=tr("Expect the rows that the flow gives now.", "以流程现在的结果为预期。")
        ),
    ] = False,
    name: Annotated[
        str, typer.Option(help=tr("The name of the test to record.", "要录制的测试的名称。"))
    ] = "default",
    pages: Annotated[
        int,
        typer.Option(
            help=tr("The most pages to record, for each step and host.", "每个步骤、每个网站最多录制的页数。")
        ),
    ] = 30,
    rows: Annotated[
        int,
        typer.Option(
            help=tr("The most rows to record of a table or a large file.", "每个表或大文件最多录制的行数。")
        ),
    ] = 200,
    workspace: WorkspaceFolder = None,
) -> None:
    from windrow.api.testing import each_test

    if record and (not paths or any(map(Path.is_dir, paths))):
        raise FlowError(tr("Name the flow, or the run, to record.", "请指定要录制的流程或运行。"))
    failed = total = 0
    for path in paths or [Path()]:
        for tested in (
            [windrow.record_test(str(path), name=name, pages=pages, rows=rows, workspace=workspace)]
            if record
            else each_test(path, update=update, workspace=workspace)
        ):
            _show(tested)
            if tested.differences and (record or update):
                print(tr("The flow gives other rows each time.", "该流程每次给出的行都不同。"))
            failed, total = failed + (not tested.passed), total + 1
    if failed:
        print(
            tr(
                f"{failed:,} of {counted(total, 'test')} failed.",
                f"{total:,} 个测试中有 {failed:,} 个未通过。",
            )
        )
        if not (record or update):
            print(
                tr("If the flow is right as it is: add --update", "如果流程现在的结果是对的，请加上 --update")
            )
        raise typer.Exit(1)
    if record:
        print(
            tr(
                "Recorded without cookies or passwords. The pages show all that the site showed you.",
                "已录制，不含 Cookie 和密码。其中的页面仍包含网站向您展示的全部内容。",
            )
        )


def _show(tested: "Tested") -> None:
    from windrow.cli import display
    from windrow.cli.reruns import show_difference

    inside = tested.folder.resolve().is_relative_to(Path.cwd().resolve())
    folder = os.path.relpath(tested.folder) if inside else tested.folder
    if tested.passed:
        print(
            tr(f"{folder}: passed, {counted(tested.rows, 'row')}.", f"{folder}：通过，{tested.rows:,} 行。")
        )
        return
    print(tr(f"{folder}: FAILED", f"{folder}：未通过"))
    for name, difference in tested.differences.items():
        difference.changes.columns = tr("row column expected now", "行 列 预期 现在").split()
        print(tr(f"Against {name}:", f"与 {name} 相比："))
        show_difference(difference)
    for line in tested.problems:
        print(display.printable(line))
