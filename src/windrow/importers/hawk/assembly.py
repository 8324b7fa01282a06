"""From translated steps to flow files: names, calls between them, parameters and shared HTTP settings."""

import re
from typing import Any
from xml.etree.ElementTree import Element

from windrow.flow.escaping import literal
from windrow.flow.values import texts_in
from windrow.importers.hawk import modules, storage
from windrow.importers.hawk.builder import INPUT, Builder, Step
from windrow.importers.hawk.calls import Callee
from windrow.importers.hawk.project import Project, Record, Task
from windrow.importers.hawk.secrets import without_credentials
from windrow.importers.translation import Translation, Unsupported, file_stem, unique
from windrow.language import tr

_NO_DESCRIPTION = "任务描述"  # what Hawk fills in
_REQUESTS = ("fetch", "crawl", "download", "response_headers")


def assemble(project: Project) -> Translation:
    for name in (name for name, rows in project.tables.items() if rows):
        storage.table_file(project, name)
    called = {name for task in project.tasks for name in _callees(task)}
    tasks = sorted([*project.tasks, *_lone_collectors(project)], key=lambda task: task.name in called)
    files = _Files(project, tasks)
    for task in tasks:
        if _has_source(task):
            files.add_own(task, _translated(project, task))
    files.link()
    # A flow without a source is shaped by its first caller. These have none.
    for task in tasks:
        if task not in files.own:
            files.add_own(task, _translated(project, task))
            files.link()
    project.made.flows = files.documents()
    if not tasks:
        project.warn("The project has no tasks.", "工程中没有任务。")
    return project.made


def _callees(task: Task) -> set[str]:
    return {module["ETLSelector"] for module in task.modules if module["ETLSelector"]}


def _has_source(task: Task) -> bool:
    return next((module.type in modules.GENERATORS for module in task.modules if module.enabled), False)


def _lone_collectors(project: Project) -> list[Task]:
    """A flow for each collector that none uses, on its sample address."""
    used = {project.fixed(each["CrawlerSelector"]) for task in project.tasks for each in task.modules}
    tasks = []
    for name, collector in project.collectors.items():
        if name not in used:
            common = {"Column": "url"} | ({"ObjectID": name} if "RootFormat" in collector else {})
            steps = [
                Element("Children", common, Type="TextGE", Content=collector["URL"].strip() or "http://"),
                Element("Children", common, Type="CrawlerTF", CrawlerSelector=name),
            ]
            tasks.append(Task.read(collector, list(map(Record, steps))))
    return tasks


def _translated(project: Project, task: Task) -> list[Step]:
    flow = Builder(project, task)
    modules.translate(flow, range(len(task.modules)))
    return flow.steps


class _Files:
    def __init__(self, project: Project, tasks: list[Task]) -> None:
        self.project = project
        self.names: dict[Task, str] = {}
        for task in tasks:
            self.names[task] = unique(file_stem(task.name), self.names.values(), ".yaml")
        self.own: dict[Task, list[Step]] = {}
        self.files: dict[str, tuple[Task, list[Step]]] = {}
        self.links: list[tuple[Callee, dict[str, Any]]] = []  # each with the options that reach it

    def add_own(self, task: Task, steps: list[Step]) -> None:
        self.own[task] = steps
        self.files[self.names[task]] = task, steps

    def link(self) -> None:
        """Finds or makes a file for every call."""
        done: set[str] = set()
        while pending := [name for name in self.files if name not in done]:
            for name in pending:
                done.add(name)
                caller, steps = self.files[name]
                for callee in (step["call"]["flow"] for step in steps if "call" in step):
                    if not self._options(callee):
                        self.links.append((callee, self._place(callee, caller)))

    def _options(self, callee: Callee) -> dict[str, Any] | None:
        return next((options for known, options in self.links if known == callee), None)

    def _place(self, callee: Callee, caller: Task) -> dict[str, Any]:
        task = callee.task
        steps = [{"rows": [], "id": INPUT}, *callee.steps] if callee.fed else callee.steps
        reusable = task in self.names and not self._calls_itself(task)
        if reusable and task not in self.own and len(callee.span) == len(task.modules):
            self.add_own(task, steps)
            return {"flow": self.names[task]}
        if reusable and (span := _span(self.own.get(task, []), callee.steps)) is not None:
            return {"flow": self.names[task], **span}
        name = unique(file_stem(f"{task.name} ({caller.name})"), [*self.names.values(), *self.files], ".yaml")
        self.files[name] = task, steps
        return {"flow": name}

    def _calls_itself(self, task: Task) -> bool:
        reached = _callees(task)
        for _ in self.project.tasks:
            reached = reached.union(*(_callees(each) for each in self.project.tasks if each.name in reached))
        return task.name in reached

    def documents(self) -> dict[str, dict[str, Any]]:
        order = dict.fromkeys([*self.names.values(), *self.files])
        return {name: self._document(name) for name in order}

    def _document(self, name: str) -> dict[str, Any]:
        task, steps = self.files[name]
        record, written = task.record, [self._written(step) for step in steps]
        script = record["ScriptPath"].strip()
        if script and (self.project.request.source.parent / script.replace("\\", "/")).is_file():
            reason = tr(
                f"{script} changes this flow's settings when Hawk loads it. Make those changes here.",
                f"Hawk 加载此流程时会用 {script} 修改其设置，请在此手工完成这些修改。",
            )
            written.append(self._written({"unsupported": Unsupported(task.name, "ScriptPath", reason)}))
        elif script:
            self.project.warn(
                f"{task.name}: its script {script} is not beside the project, so its changes are missing.",
                f"{task.name}：工程旁没有脚本 {script}，其中的修改未被迁移。",
            )
        description = "" if record["Description"] == _NO_DESCRIPTION else record["Description"].strip()
        self._drop_idle_ids(name, written)
        document = {
            "windrow": 1,
            "name": literal(task.name),
            "note": literal("\n".join(filter(None, (description, record["Remark"].strip())))),
            "params": {name: self.project.parameter(name) for name in self._settings(steps)},
            "http": _shared_http(record, written),
            "steps": written,
        }
        return {key: value for key, value in document.items() if value}

    def _drop_idle_ids(self, name: str, steps: list[Step]) -> None:
        calls = [options for _, options in self.links if options["flow"] == name]
        used = {*texts_in([[step.get("from"), step.get("after")] for step in steps]), *texts_in(calls)}
        for step in (step for step in steps if "id" in step and step["id"] not in used):
            del step["id"]

    def _written(self, step: Step) -> Step:
        name, options = next(iter(step.items()))
        if isinstance(options, Unsupported):
            if not any(each.step == options.step for each in self.project.made.unsupported):
                self.project.made.unsupported.append(options)
            return step | options.placeholder()
        if name == "call":
            params = {each: f"${{{each}}}" for each in self._settings(options["flow"].steps)}
            return step | {
                name: options
                | (self._options(options["flow"]) or {})
                | ({"params": params} if params else {})
            }
        options = without_credentials(self.project, name, options)
        return step | {name: dict(options) if isinstance(options, dict) else options}

    def _settings(self, steps: list[Step]) -> list[str]:
        """The settings that these steps use, those of their callees included."""
        used = {name for text in texts_in(steps) for name in re.findall(r"(?<!\$)\$\{([^{}]*)\}", text)}
        used = used.union(*(self._settings(step["call"]["flow"].steps) for step in steps if "call" in step))
        return [name for name in self.project.settings if name in used]


def _span(steps: list[Step], wanted: list[Step]) -> dict[str, str] | None:
    """The options `first` and `last` that pick these very steps out of a flow."""

    def plain(some: list[Step]) -> list[Step]:
        return [{key: value for key, value in step.items() if key != "id"} for step in some]

    have, want = plain(steps), plain(wanted)
    for start in (at for at in range(len(have)) if have[at : at + len(want)] == want):
        ends = {"first": start, "last": start + len(want) - 1}
        return {
            end: steps[at].setdefault("id", f"step_{at + 1}")
            for end, at in ends.items()
            if at != (0 if end == "first" else len(steps) - 1)
        }
    return None


def _shared_http(task: Record, steps: list[Step]) -> dict[str, Any]:
    """The flow's pace, and what all its requests have in common, which is taken out of them."""
    requests = [step[name] for step in steps for name in _REQUESTS if name in step]
    if not requests:
        return {}
    http: dict[str, Any] = {"per_host": 1}
    if task["GenerateMode"] in ("ParallelMode", "并行模式"):
        http["per_host"] = min(max(task.integer("MaxThreadCount", 5), 1), 20)
    elif task.integer("DelayTime") > 0:
        http["delay"] = min(task.integer("DelayTime") / 1000, 86400)
    if sites := list(dict.fromkeys(site for options in requests for site in options.pop("trust"))):
        http["trust"] = sites
    for name in ("headers", "cookies", "proxy"):
        if name in requests[0] and all(options.get(name) == requests[0][name] for options in requests):
            http[name] = requests[0][name]
            for options in requests:
                del options[name]
    return http
