"""A flow file: its text, where it stands, and how it is edited and saved."""

import hashlib
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

from ruamel.yaml import YAML
from ruamel.yaml.representer import RepresenterError

from windrow.errors import FlowError, Problem, did_you_mean, did_you_mean_file
from windrow.flow import encodings
from windrow.flow.attached import Attached, with_names
from windrow.flow.workspace import write_atomically
from windrow.flow.yaml_tree import Items, Map, read_tree
from windrow.language import tr

FLOW_FORMAT = 1
MAX_BYTES = 20_000_000
TOP_KEYS = ("windrow", "name", "note", "params", "http", "steps")
UNSAVED = "unsaved-"  # how the path of a flow with no name begins


@dataclass
class Flow:
    """A flow. `path` places it, for its relative paths and its runs; the file need not exist."""

    text: str
    path: Path

    def __init__(self, text: str, path: str | Path | None = None) -> None:
        self.text, self.path = text, Path(path or _unsaved_name(text))
        self.has_name = path is not None
        self.attached: dict[str, Attached] = {}  # the frames and functions that its text names

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        path = Path(path)
        try:
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise ValueError(tr("it is larger than 20 MB", "文件超过 20 MB"))
            return cls(data.decode(encodings.detect(data)), path)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            advice = ""
            if isinstance(error, FileNotFoundError):
                cause = tr("there is no such file", "文件不存在")
                advice = did_you_mean_file(path.name, (other.name for other in path.parent.glob("*.y*ml")))
            message = tr(f"The flow cannot be read: {cause}.", f"无法读取流程文件：{cause}。") + advice
            raise FlowError(Problem(message, str(path))) from None

    @classmethod
    def build(
        cls,
        steps: Sequence[Mapping[str, Any] | str],
        *,
        name: str | None = None,
        params: Mapping[str, Any] | None = None,
        http: Mapping[str, Any] | None = None,
        folder: str | Path = ".",
    ) -> Self:
        """A flow from Python values that are shaped like the file's, placed at `folder/name.yaml`.

        `rows` may be given a pandas, Polars or Arrow frame, and `python` a function.
        """
        attached: dict[str, Attached] = {}
        top = {"windrow": FLOW_FORMAT, "name": name or "flow", "params": params, "http": http}
        top["steps"] = with_names(list(steps), attached)
        text = _dump({key: value for key, value in top.items() if value})
        flow = cls(text, Path(folder, f"{name}.yaml" if name else _unsaved_name(text)))
        flow.has_name, flow.attached = bool(name), attached
        return flow

    def with_text(self, text: str) -> "Flow":
        """Another version of the flow, in the same place and with the same frames and functions."""
        flow = Flow(text, self.path)
        flow.has_name, flow.attached = self.has_name, self.attached
        return flow

    def step_aside(self) -> None:
        """Take another place in the history: an equal flow with no name is running in this one."""
        self.path = self.path.with_name(_unsaved_name(self.path.name))

    @property
    def file(self) -> Path:
        """Where it is saved by default. Known keys are filed under this, and so outlast each version."""
        return self.path if self.has_name else self.path.with_name("flow.yaml")

    @property
    def is_job(self) -> bool:
        """A job file has `entries` where a flow has `steps`."""
        return re.search(r"(?:^|[\r\n])entries *:", self.text) is not None

    @contextmanager
    def edit(self) -> Iterator[Any]:
        """The flow as maps and lists to change in place. Comments, order and quoting are kept."""
        self.tree()
        document = _round_trip().load(self.text)
        yield document
        self.text = _dump(with_names(document, self.attached))

    def save(self, path: str | Path | None = None) -> None:
        if held := [name for name in self.attached if name in self.text]:
            raise FlowError(
                tr(
                    f"A file cannot hold {held[0]}. Write a frame to a Parquet file for read_file, "
                    "and put a function in a module that a script imports.",
                    f"流程文件无法保存 {held[0]}。数据框请写成 Parquet 文件再用 read_file 读取，"
                    "函数请放入模块并在脚本中导入。",
                )
            )
        self.path = Path(path or self.file)
        self.has_name = True
        write_atomically(self.path, self.text)

    def require_saved(self) -> None:
        """For work that another process does, which reads the file."""
        if not self.path.is_file() or Flow.load(self.path).text.splitlines() != self.text.splitlines():
            message = tr("Save the flow first: flow.save().", "请先保存流程：flow.save()。")
            raise FlowError(Problem(message, str(self.path)))

    def tree(self) -> Map:
        """The flow's content, checked as far as its top level goes."""
        if self.text.lstrip().startswith("<"):
            message = tr(
                f"This is no flow. If it is a Hawk project, convert it: windrow import {self.path}",
                f"这不是流程文件。如果是 Hawk 工程，请先转换：windrow import {self.path}",
            )
            raise FlowError(Problem(message, str(self.path)))
        top = read_tree(self.text, str(self.path))
        if not isinstance(top, Map):
            message = tr(
                'A flow starts with "windrow: 1" and "steps:".', "流程文件应包含“windrow: 1”和“steps:”。"
            )
            raise FlowError(Problem(message, str(self.path), 1))
        if self.is_job:
            message = tr(
                "This is a job. Name one of its flows instead.", "这是一个作业。请改为指定其中的某个流程。"
            )
            raise FlowError(Problem(message, str(self.path)))
        if problems := [Problem(text, str(self.path), top.lines.get(key, 1)) for key, text in _faults(top)]:
            raise FlowError(*problems)
        return top


def _unsaved_name(text: str) -> str:
    """The same whenever a program builds the same flow, so that it can resume it."""
    return f"{UNSAVED}{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:12]}.yaml"


def _faults(top: Map) -> Iterator[tuple[str, str]]:
    version = top.get("windrow")
    if version is None:
        yield "windrow", tr('The line "windrow: 1" is missing.', "缺少“windrow: 1”这一行。")
    elif version != str(FLOW_FORMAT):
        yield (
            "windrow",
            tr(
                f"This flow has format {version}, and this Windrow reads {FLOW_FORMAT}. Upgrade Windrow.",
                f"该流程的格式版本是 {version}，当前 Windrow 只能读取 {FLOW_FORMAT}。请升级 Windrow。",
            ),
        )
        return
    for key in (key for key in top if key not in TOP_KEYS):
        hint = did_you_mean(key, TOP_KEYS)
        if key in ("alerts", "schedule", "cron"):
            hint = tr(" See: windrow schedule --help", "请参见：windrow schedule --help")
        yield key, tr(f'"{key}" is no part of a flow.', f"流程中没有“{key}”这一项。") + hint
    if not isinstance(top.get("steps"), Items) or not top["steps"]:
        yield "steps", tr('"steps" must list at least one step.', "“steps”须列出至少一个步骤。")
    for key in ("params", "http"):
        if not isinstance(top.get(key), Map | None):
            yield (
                key,
                tr(f'"{key}" must be a map, as in {{name: value}}.', f"“{key}”须写成 {{名称: 值}} 的形式。"),
            )


def _round_trip() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_multi_representer(Path, lambda writer, path: writer.represent_str(str(path)))
    yaml.representer.add_representer(Decimal, lambda writer, number: writer.represent_str(str(number)))
    return yaml


def _dump(document: Any) -> str:
    text = io.StringIO()
    try:
        _round_trip().dump(document, text)
    except RepresenterError as error:
        shown = str(error).partition(": ")[2].partition("\n")[0][:80]
        raise FlowError(
            tr(
                f"A flow holds only text, numbers, dates, lists, dicts, frames and functions, not {shown}.",
                f"流程只能包含文字、数字、日期、列表、字典、数据框和函数，不能包含 {shown}。",
            )
        ) from None
    return text.getvalue()
