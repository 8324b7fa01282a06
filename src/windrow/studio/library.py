"""The flow files of a workspace: listing, creating and changing them without losing an outside edit."""

import glob
import hashlib
import os
import re
import shutil
import threading
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from windrow.api.callers import callers_of
from windrow.api.renaming import rename, set_aside
from windrow.api.schedules import schedules, switch_schedule
from windrow.errors import FlowError
from windrow.flow.document import Flow
from windrow.flow.finding import SUFFIXES, flow_files
from windrow.flow.held_files import patiently
from windrow.flow.values import typed
from windrow.flow.workspace import Workspace
from windrow.jobs.document import Job
from windrow.language import tr
from windrow.studio import edits
from windrow.studio.approval import Approvals, Power, powers
from windrow.studio.editing.chart import Chart
from windrow.studio.editing.destinations import dead_ends
from windrow.studio.job_outline import EntryLinks, entry_links
from windrow.studio.models import Conflict, Missing, Model, Unapproved, Unsound
from windrow.studio.outline import StepOutline, entry_outline, outline, top_of, unreadable

EMPTY = "windrow: 1\nsteps:\n"
EMPTY_JOB = "windrow: 1\nentries:\n"
UPLOADS = "uploads"
_BIN = "deleted"


class FlowFile(Model):
    path: str  # relative to the workspace
    modified: float


class Links(Model):
    """A step's place in the graph."""

    inputs: list[edits.Port]
    after: list[int]
    is_dead_end: bool  # its rows are neither written nor kept


class Document(Model):
    path: str
    text: str
    version: str
    steps: list[StepOutline] = []  # or a job's entries
    links: list[Links] = []  # by step
    paths: list[EntryLinks] = []  # by entry
    focus: list[int] | None = None  # the steps to select after a lone edit
    params: dict[str, Any] = {}
    http: dict[str, Any] = {}
    is_job: bool = False
    problem: str | None = None  # why the text is no flow
    unapproved: list[Power] = []
    remarks: list[str] = []  # on how it was made, when it is new


class Library:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.folder = workspace, workspace.folder
        self.approvals = Approvals()
        self._copied: set[str] = set()
        self._typed: set[str] = set()  # versions
        self._asked: dict[str, list[Power]] = {}  # by flow
        self._lock = threading.RLock()

    def files(self) -> list[FlowFile]:
        """The latest first."""
        found = [FlowFile(path=self.name_of(path), modified=path.stat().st_mtime) for path in self.paths()]
        return sorted(found, key=lambda file: -file.modified)

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def load(self, name: str) -> Flow:
        path = Path(os.path.normpath(self.folder / name))
        if not (path.is_relative_to(self.folder) and path.suffix in SUFFIXES and os.path.isfile(path)):  # noqa: PTH113
            raise Missing(tr(f"The workspace has no flow {name}.", f"工作区中没有流程 {name}。"))
        return Flow.load(path)

    def approved(self, name: str) -> Flow:
        """The flow, if it may be previewed and run."""
        flow = self.load(name)
        if self.approvals.pending(flow):
            raise Unapproved(tr("Review this flow and allow it first.", "请先查看并允许此流程。"))
        return flow

    def document(self, flow: Flow) -> Document:
        document = Document(path=self.name_of(flow.path), text=flow.text, version=version_of(flow.text))
        document.is_job = flow.is_job
        try:
            document.steps, top = (entry_outline if flow.is_job else outline)(flow.text), top_of(flow.text)
        except FlowError as error:
            document.problem = unreadable(error)
            return document
        document.params, document.http = (
            typed(top[key]) if isinstance(top.get(key), dict) else {} for key in ("params", "http")
        )
        if flow.is_job:
            document.paths = entry_links(flow.text)
        else:
            document.links = _links(Chart(flow.text))
        document.unapproved = self.approvals.pending(flow)
        return document

    def create(self, title: str, text: str = EMPTY) -> Flow:
        with self._lock:
            flow = Flow(text, self._cleared(free_path(self.folder, title, ".yaml")))
            flow.save()
            self.approvals.approve(flow, powers(flow))
        return flow

    def edit(self, name: str, version: str, changes: list[edits.Edit]) -> Document:
        """What the user types here is approved by their typing it. What they paste from elsewhere is not."""
        with self._lock:
            flow = self.current(name, version)
            # Undoing, or mending a text that could not be read, must not pass off what others wrote as typed.
            pending, asked = self.approvals.pending(flow), self._asked.setdefault(name, [])
            if was_job := flow.is_job:  # its flows answer for themselves
                pending = [each for each in powers(flow, nested=False) if each in pending]
            asked += [each for each in pending if each not in asked]
            foreign = bool(pending) or any(
                isinstance(each, edits.Paste) and version_of(each.text.strip()) not in self._copied
                for each in changes
            )
            foreign |= version not in self._typed and not _readable(flow.text)
            focus = None
            for change in changes:
                flow.text, focus = edits.apply(flow.text, change)
            if was_job and any(isinstance(each, edits.Replace) for each in changes):
                _require_job(flow)
            self.current(name, version)
            flow.save()
            if not foreign:
                self._typed.add(version_of(flow.text))
                own = [each for each in powers(flow, nested=False) if each not in asked]
                self.approvals.approve(flow, own)
        return self.document(flow).model_copy(update={"focus": focus if len(changes) == 1 else None})

    def approve(self, name: str, version: str, shown: list[Power]) -> Flow:
        with self._lock:
            flow = self.current(name, version)
            self.approvals.approve(flow, shown)
        return flow

    def copy(self, name: str, indexes: list[int]) -> str:
        flow = self.load(name)
        text = edits.copy(flow.text, indexes)
        if not self.approvals.pending(flow):
            self._copied.add(version_of(text.strip()))
        return text

    def duplicate(self, name: str, title: str) -> Flow:
        """Beside the original, since its paths are relative. It must not write to the original's targets."""
        with self._lock:
            old = self.load(name)
            text = edits.without_writing(old.text) if not old.is_job and _readable(old.text) else old.text
            new = Flow(text, self._cleared(free_path(old.path.parent, title, old.path.suffix)))
            new.save()
            pending = self.approvals.pending(old)
            self.approvals.approve(new, [power for power in powers(old) if power not in pending])
        return new

    def rename(self, name: str, title: str) -> Flow:
        """What was approved stays so, in the flow and in those that call it."""
        with self._lock:
            old = self.load(name)
            path = old.path.with_name(safe_stem(title) + old.path.suffix)
            if path.name == old.path.name:
                return old
            if path.exists() and not path.samefile(old.path):
                path = free_path(old.path.parent, title, old.path.suffix)
            pending = self.approvals.pending(old)
            approved = [power for power in powers(old) if power not in pending]
            trusted = [each for each in callers_of(old.path, self.folder) if not self.approvals.pending(each)]
            rename(old.path, self._cleared(path), workspace=self.folder)
            new = Flow.load(path)
            self.approvals.approve(new, approved)
            for caller in (Flow.load(each.path) for each in trusted):
                self.approvals.approve(caller, powers(caller))
        return new

    def discard(self, name: str) -> None:
        """The file goes to the workspace's bin, and its schedules are switched off."""
        path, bin = self.load(name).path, self.workspace.prepare() / _BIN
        bin.mkdir(exist_ok=True)
        kept = free_path(bin, f"{path.stem} {datetime.now():%Y-%m-%d}", path.suffix)
        patiently(lambda: shutil.move(path, kept))
        for each in schedules(workspace=self.folder):
            if each.flow == self.name_of(path):
                switch_schedule(each.name, False, workspace=self.folder)

    def _cleared(self, path: Path) -> Path:
        """A deleted flow keeps its runs, in case it is put back, until another is given its name."""
        binned = (self.workspace.state / _BIN).glob(f"{glob.escape(path.stem)} ????-??-??*{path.suffix}")
        if not path.exists() and (kept := max(binned, key=os.path.getmtime, default=None)):
            set_aside(path, kept, self.workspace)
        return path

    def upload(self, name: str, content: BinaryIO, folder: Path | None = None) -> Path:
        """In a `folder` from `upload_folder`, the name keeps its own folders."""
        *folders, last = re.split(r"[/\\]", name)
        place = folder.joinpath(*map(safe_stem, folders)) if folder else self.folder / UPLOADS
        place.mkdir(parents=True, exist_ok=True)
        given = Path(last)
        with self._lock:
            path = free_path(place, given.stem, re.sub(r"[^\w.]", "", given.suffix)[:12])
            path.touch()
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
        return path

    def upload_folder(self, title: str) -> Path:
        with self._lock:
            folder = free_path(self.folder / UPLOADS, title, "")
            folder.mkdir(parents=True)
        return folder

    def current(self, name: str, version: str) -> Flow:
        flow = self.load(name)
        if version_of(flow.text) != version:
            raise Conflict(
                tr(
                    "The file was changed elsewhere, so your last change was not saved. It is now reloaded.",
                    "文件已在别处被修改，因此您刚才的改动没有保存。现已重新载入。",
                )
            )
        return flow

    def paths(self, *, jobs: bool = False) -> Iterator[Path]:
        return flow_files(self.folder, jobs=jobs)


def _links(chart: Chart) -> list[Links]:
    places, dead = {box: index for index, box in enumerate(chart.boxes)}, dead_ends(chart)
    return [
        Links(
            inputs=[
                edits.Port(step=places[each], output=name) for each, name in box.inputs if each in places
            ],
            after=[places[each] for each in box.after if each in places],
            is_dead_end=box in dead,
        )
        for box in chart.boxes
    ]


def _require_job(flow: Flow) -> None:
    """A typo must not turn a job into a file that no list shows. One that is being built may be empty."""
    try:
        if not (flow.is_job and top_of(flow.text).get("windrow") and not entry_outline(flow.text)):
            Job(flow)
    except FlowError as error:
        raise Unsound(unreadable(error)) from None


def _readable(text: str) -> bool:
    try:
        return not any(step.problem for step in outline(text))
    except FlowError:
        return False


def version_of(text: str) -> str:
    return hashlib.sha256(text.replace("\r\n", "\n").encode()).hexdigest()[:16]


def safe_stem(title: str) -> str:
    """Fit for a file's name on any system, and free of what a flow reads as a pattern or a template."""
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*{}$\[\]\s]+', " ", title)[:60].strip(" .") or tr("flow", "流程")
    return f"_{stem}" if re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?", stem) else stem


def free_path(folder: Path, title: str, suffix: str) -> Path:
    stem = safe_stem(title)
    paths = (folder / (f"{stem} {number}" if number > 1 else stem) for number in count(1))
    return next(free for path in paths if not (free := path.with_name(path.name + suffix)).exists())
