"""Recording a flow's tests, and running them."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from pathvalidate import is_valid_filename

from windrow.api.history import Named
from windrow.api.opening import Folder, open_flow
from windrow.api.reruns import flow_run
from windrow.engine.testing import recording
from windrow.engine.testing.folder import MANIFEST_FILE, RecordedTest, tests_of
from windrow.engine.testing.running import Tested, run_test, update_test
from windrow.errors import FlowError, Problem, WindrowError
from windrow.flow.document import Flow
from windrow.flow.finding import SUFFIXES, TESTS_SUFFIX, folders_in
from windrow.flow.held_files import delete_folder
from windrow.flow.workspace import put_in_place
from windrow.language import tr

NAME, PAGES, ROWS = "default", 30, 200


def record_test(
    run: Named, *, name: str = NAME, pages: int = PAGES, rows: int = ROWS, workspace: Folder = None
) -> Tested:
    """Make a test of a run, beside its flow's file, and run it once. One of that name is replaced.

    It gets at most `pages` pages of each step and host, and `rows` rows of each table or large file.
    """
    if not is_valid_filename(name, platform="universal") or name.startswith("."):
        raise FlowError(tr(f'"{name}" cannot name a folder.', f"“{name}”不能用作文件夹名。"))
    if min(pages, rows) < 1:
        raise FlowError(tr("A test needs at least one page and one row.", "测试至少需要一页和一行。"))
    if isinstance(run, Flow):
        run.require_saved()
    found = flow_run(run, workspace)
    flow, folder = Flow.load(found.flow), tests_of(found.flow) / name
    draft = folder.with_name(f".{name}.{os.getpid()}")
    draft.mkdir(parents=True)
    try:
        test = recording.record(flow, found.run, found.workspace, draft, pages=pages, rows=rows)
        update_test(flow, test, found.workspace)
        if (folder / MANIFEST_FILE).exists():
            delete_folder(folder)
        put_in_place(draft, folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if not any(folder.parent.iterdir()):
            folder.parent.rmdir()
    return _run(folder, workspace, update=False)


def run_tests(path: str | Path = ".", *, update: bool = False, workspace: Folder = None) -> list[Tested]:
    """Run the tests of a flow, or all in a folder, with no network, secrets or targets.

    With `update`, what the flows give becomes what is expected. Raises FlowError if there is no test.
    """
    return list(each_test(Path(path), update=update, workspace=workspace))


def each_test(path: Path, *, update: bool, workspace: Folder) -> Iterator[Tested]:
    if not path.is_dir():
        Flow.load(path)  # says what is wrong with it
    folders = sorted(
        folder
        for folder, names in folders_in(path if path.is_dir() else tests_of(path), deep=True)
        if MANIFEST_FILE in names and folder.resolve().parent.suffix == TESTS_SUFFIX
    )
    if not folders:
        record = f"windrow test {'FLOW' if path.is_dir() else path} --record"
        message = tr(
            f"There is no test. Run the flow, then: {record}", f"没有测试。请先运行流程，再执行：{record}"
        )
        raise FlowError(Problem(message, str(path)))
    return (_run(folder, workspace, update=update) for folder in folders)


def _run(folder: Path, workspace: Folder, *, update: bool) -> Tested:
    tests = folder.parent if folder.parent.suffix == TESTS_SUFFIX else folder.resolve().parent
    files = [tests.with_suffix(suffix) for suffix in SUFFIXES]
    try:
        flow, space = open_flow(next(filter(Path.exists, files), files[0]), workspace)
        test = RecordedTest.open(folder.resolve())
        if update:
            update_test(flow, test, space)
        tested = run_test(flow, test, space)
    except WindrowError as error:
        return Tested(folder, problems=str(error).splitlines())
    tested.folder = folder
    return tested
