"""A flow file: its text, where it stands, and how it is edited and saved."""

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

from windrow.errors import FlowError, Problem, did_you_mean
from windrow.flow import encodings
from windrow.flow.workspace import write_atomically
from windrow.flow.yaml_tree import Items, Map, read_tree
from windrow.language import tr

FLOW_FORMAT = 1
MAX_BYTES = 20_000_000
TOP_KEYS = ("windrow", "name", "note", "params", "http", "steps")


@dataclass
class Flow:
    """A flow. `path` places it, for its relative paths and its runs; the file need not exist."""

    text: str
    path: Path

    def __init__(self, text: str, path: str | Path = "flow.yaml") -> None:
        self.text, self.path = text, Path(path)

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
            message = tr(f"The flow cannot be read: {cause}.", f"无法读取流程文件：{cause}。")
            if isinstance(error, FileNotFoundError):
                message += did_you_mean(path.name, (other.name for other in path.parent.glob("*.y*ml")))
            raise FlowError(Problem(message, str(path))) from None

    @classmethod
    def build(
        cls,
        steps: Sequence[Mapping[str, Any] | str],
        *,
        name: str = "flow",
        params: Mapping[str, Any] | None = None,
        http: Mapping[str, Any] | None = None,
        folder: str | Path = ".",
    ) -> Self:
        """A flow from Python values that are shaped like the file's, placed at `folder/name.yaml`."""
        top = {"windrow": FLOW_FORMAT, "name": name, "params": params, "http": http, "steps": list(steps)}
        return cls(_dump({key: value for key, value in top.items() if value}), Path(folder, f"{name}.yaml"))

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
        self.text = _dump(document)

    def save(self, path: str | Path | None = None) -> None:
        self.path = Path(path or self.path)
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
                f"A flow holds only text, numbers, dates, lists and dicts, not {shown}. "
                "Write a frame to a Parquet file for read_file, and give a script as text.",
                f"流程只能包含文字、数字、日期、列表和字典，不能包含 {shown}。"
                "数据框请先写成 Parquet 文件再用 read_file 读取，脚本请写成文字。",
            )
        ) from None
    return text.getvalue()
