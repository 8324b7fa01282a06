"""A Hawk project's tasks, tables, connections and settings."""

import os
import re
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from windrow.errors import FlowError, Problem
from windrow.flow.escaping import literal
from windrow.flow.yaml_tree import read_tree
from windrow.importers.hawk.container import restored
from windrow.importers.translation import Request, Translation, file_stem, unique
from windrow.language import tr

_SHAPES = {
    **dict.fromkeys(["True", "List", "文档列表"], "List"),
    **dict.fromkeys(["False", "One", "单文档"], "One"),
}
CREDENTIAL = re.compile(r"pass|pwd|token|secret|auth(?!or)|session|cookie|api_?key|密码", re.IGNORECASE)
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")


class Untranslatable(Exception):
    """A module has no faithful equivalent. Takes the reason in English and in Chinese."""

    def __init__(self, en: str, zh: str) -> None:
        super().__init__(tr(en, zh))


class Record:
    """An element's attributes. An empty one takes its default, as an absent one does."""

    def __init__(self, element: Element) -> None:
        self.element = element
        self.attributes = {name: restored(value) for name, value in element.attrib.items()}

    def __getitem__(self, name: str) -> str:
        return self.attributes.get(name, "")

    def __contains__(self, name: str) -> bool:
        return name in self.attributes

    def get(self, name: str, absent: str) -> str:
        return self.attributes.get(name, absent)

    def flag(self, name: str, default: bool = False) -> bool:
        return self[name].strip().lower() == "true" if self[name] else default

    def integer(self, name: str, default: int = 0) -> int:
        return int(self[name]) if re.fullmatch(r"\s*-?\d{1,18}\s*", self[name]) else default

    def children(self, within: str = ".") -> list["Record"]:
        return [Record(child) for child in self.element.iterfind(f"{within}/Children")]

    def part(self, name: str) -> "Record":
        found = self.element.find(name)
        return Record(Element(name) if found is None else found)


class Module(Record):
    def __init__(self, element: Element, index: int, old_task: bool) -> None:
        super().__init__(element)
        self.index = index
        self.type = self["Type"] or self["TypeName"]
        self.old = old_task and "ObjectID" not in self
        self.enabled = self.flag("Enabled", True)
        self.column, self.new_column = self["Column"], self["NewColumn"].strip()
        self.target = self.new_column or self.column
        self.merge = self["MergeType"] or ("Append" if self.old else "Cross")

    @property
    def shape(self) -> str:
        """List, One or NoTransform, however this generation of Hawk spelt it."""
        if self.type in ("PythonTF", "JsonTF"):
            return _SHAPES.get(self["ScriptWorkMode"], "NoTransform")
        default = "List" if self.type == "EtlTF" and not self.old else "One"
        return _SHAPES.get(self["IsManyData"] or (self["IsMultiYield"] if self.old else "") or default, "One")


@dataclass(eq=False)
class Task:
    """One of Hawk's flows."""

    name: str
    record: Record
    modules: list[Module] = field(repr=False)

    @classmethod
    def read(cls, record: Record, modules: list[Record]) -> "Task":
        old = "__KeppOrder" not in record and record["GenerateMode"] not in ("SerialMode", "ParallelMode")
        return cls(record["Name"], record, [Module(each.element, i, old) for i, each in enumerate(modules)])


class Project:
    def __init__(self, root: Element, request: Request) -> None:
        """Raises FlowError for Hawk's other kinds of file."""
        self.request, self.made = request, Translation()
        self.stem = file_stem(request.source.stem)
        self.translated = 0  # modules, counted once for each call that reaches them
        documents = [Record(each) for each in root.iterfind("Doc")]
        self.record = documents[0] if documents else Record(root)
        tasks = self.record.children()
        self.tasks = [Task.read(each, each.children()) for each in tasks if each["Type"] == "SmartETLTool"]
        if documents and all(each["Type"] and "Column" in each for each in documents):  # from the clipboard
            self.tasks = [Task.read(Record(Element("Doc", Name=self.stem)), documents)]
        elif len(documents) != 1 or not (tasks or self.record.element.find("DBConnections") is not None):
            message = tr(
                "This is no Hawk project. If it is a table that Hawk exported, read it with read_file.",
                "这不是 Hawk 工程。如果是 Hawk 导出的数据表，请用 read_file 读取。",
            )
            raise FlowError(Problem(message, str(request.source)))
        self.collectors = {each["Name"]: each for each in tasks if each["Type"] == "SmartCrawler"}
        self.tables = {each["Name"]: each.children() for each in self.record.children("DataCollections")}
        self.connections = {each["Name"]: each for each in self.record.children("DBConnections")}
        self.settings = self._settings()
        if root.get("Conflict"):
            self.warn(
                "The file has merge conflicts; their first side was read.", "文件中有合并冲突，已采用前一方。"
            )
        if self.record.children("RunningTasks"):
            self.warn("Its unfinished runs are not carried over.", "工程中未完成的任务不会迁移。")

    def _settings(self) -> dict[str, str]:
        """The active set, or the one that `-p configuration=` names, under the other `-p` values."""
        given = dict(self.request.params)
        sets = {each["Name"]: each["ParameterString"] for each in self.record.children("Parameters")}
        chosen = given.pop("configuration", "")
        if chosen and chosen not in sets:
            message = tr(f'It has no configuration "{chosen}".', f"工程中没有配置“{chosen}”。")
            raise FlowError(Problem(message, str(self.request.source)))
        active = chosen or (self.record["ParameterName"] if self.record["ParameterName"] in sets else "")
        active = active or next(iter(sets), "")
        if len(sets) > 1 and not chosen:
            choices = self.made.choices["configuration"] = sorted(sets, key=lambda name: name != active)
            others = ", ".join(choices[1:])
            self.warn(
                f"The configuration {active} was used. For another ({others}), "
                "import again and choose it (-p configuration=NAME).",
                f"已使用配置“{active}”。如需其他配置（{others}），"
                "请重新导入并选择（-p configuration=名称）。",
            )
        tree = read_tree(sets[active], f"{self.request.source} ({active})") if sets.get(active) else None
        pairs = tree.items() if isinstance(tree, dict) else ()
        return {str(name): str(value) for name, value in pairs if isinstance(value, str)} | given

    def warn(self, en: str, zh: str) -> None:
        if (text := tr(en, zh)) not in self.made.warnings:
            self.made.warnings.append(text)

    def task(self, name: str) -> Task:
        for task in (task for task in self.tasks if task.name == name):
            return task
        raise Untranslatable(f'The project has no flow "{name}".', f"工程中没有数据清洗“{name}”。")

    def fixed(self, value: str) -> str:
        """An attribute that may be a {setting}, with the value that it has now."""
        name = value.strip()[1:-1]
        return self.settings[name] if value.strip() == f"{{{name}}}" and name in self.settings else value

    def collector(self, module: Module) -> Record:
        name = self.fixed(module["CrawlerSelector"])
        if not name.strip() and len(self.collectors) == 1:
            (name,) = self.collectors
        if name not in self.collectors:
            raise Untranslatable(f'The project has no collector "{name}".', f"工程中没有网页采集器“{name}”。")
        return self.collectors[name]

    def secret(self, name: str, value: str) -> str:
        """Stores a value among the workspace's secrets, and returns the reference to it."""
        known = self.request.workspace.read("secrets") | self.made.secrets
        name = _name_for(re.sub(r"\W+", "_", f"{self.stem}_{name}"), value, known)
        self.made.secrets[name] = value
        return f"${{secret.{name}}}"

    def parameter(self, name: str) -> str:
        """A setting's value as a flow declares it."""
        value = self.settings[name]
        return self.secret(name, value) if CREDENTIAL.search(name) else literal(value)

    def connection(self, name: str, url: str) -> str:
        name = _name_for(
            file_stem(name), url, self.request.workspace.read("connections") | self.made.connections
        )
        self.made.connections[name] = url
        return name

    def is_path(self, text: str) -> bool:
        return bool(_DRIVE.match(text.strip()))

    def path(self, text: str) -> str:
        """The beginning of a Windows path, as one for this machine."""
        text = text.lstrip().replace("\\", "/")
        for old, new in sorted(self.request.paths.items(), key=lambda pair: -len(pair[0])):
            start = re.escape(old.replace("\\", "/").rstrip("/"))
            if found := re.match(rf"{start}(?=/|$)", text, re.IGNORECASE):
                return new.replace("\\", "/").rstrip("/") + text[found.end() :]
        if _DRIVE.match(text):
            self.made.foreign_paths.add(text)
        if os.name == "nt" or not _DRIVE.match(text):
            return text
        self.warn(
            f"Paths on {text[:2]} now start in the flows' folder. For another, change them in their "
            f"steps, or import again and say where they are (--path {text[:2]}=FOLDER).",
            f"{text[:2]} 盘上的路径已改为从流程所在的文件夹开始。如需指定，请在步骤中修改，"
            f"或重新导入并指定位置（--path {text[:2]}=文件夹）。",
        )
        return "." + text[2:]


def _name_for(name: str, value: str, known: dict[str, str]) -> str:
    """A name that is free, or holds this very value already."""
    return unique(name, [each for each in known if known[each] != value])
