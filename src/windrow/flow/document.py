"""A flow file: its text, where it stands, and how it is edited and saved."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import chardet
from ruamel.yaml import YAML

from windrow.errors import FlowError, Problem, did_you_mean
from windrow.flow.workspace import write_atomically
from windrow.flow.yaml_tree import Items, Map, read_tree
from windrow.language import tr

FLOW_FORMAT = 1
MAX_BYTES = 20_000_000
TOP_KEYS = ("windrow", "name", "note", "params", "http", "steps")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "gb18030")


@dataclass
class Flow:
    """A flow. `path` places it, for its relative paths and its runs; the file need not exist."""

    text: str
    path: Path

    @classmethod
    def load(cls, path: str | Path) -> Self:
        path = Path(path)
        try:
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise ValueError(tr("it is larger than 20 MB", "文件超过 20 MB"))
            encoding = chardet.detect(
                data, include_encodings=_ENCODINGS, no_match_encoding="utf-8", max_bytes=MAX_BYTES
            )
            return cls(data.decode(encoding["encoding"] or "utf-8"), path)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            message = tr(f"The flow cannot be read: {cause}.", f"无法读取流程文件：{cause}。")
            message += did_you_mean(path.name, (other.name for other in path.parent.glob("*.y*ml")))
            raise FlowError(Problem(message, str(path))) from None

    @classmethod
    def build(
        cls,
        steps: Sequence[Mapping[str, Any]],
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

    def tree(self) -> Map:
        """The flow's content, checked as far as its top level goes."""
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
        yield (
            key,
            tr(f'"{key}" is no part of a flow.', f"流程中没有“{key}”这一项。") + did_you_mean(key, TOP_KEYS),
        )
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
    return yaml


def _dump(document: Any) -> str:
    text = io.StringIO()
    _round_trip().dump(document, text)
    return text.getvalue()
