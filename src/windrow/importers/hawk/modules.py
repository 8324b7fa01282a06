"""The table of Hawk's modules, and the walk through a flow's list of them."""

from windrow.errors import FlowError, Problem
from windrow.flow.escaping import literal
from windrow.importers.hawk import generators, pages, rows, scripts, storage, text
from windrow.importers.hawk.builder import Builder, Known
from windrow.importers.hawk.calls import Calls
from windrow.importers.hawk.generators import Translator, generator
from windrow.importers.hawk.project import Module, Project, Untranslatable
from windrow.importers.translation import Unsupported, unique
from windrow.language import tr

MAX_MODULES = 50_000


def translate(flow: Builder, span: range, resets: bool = False) -> None:
    """Adds the steps for these modules of the builder's task."""
    modules = _in_effective_order(flow.project, [flow.task.modules[index] for index in span])
    enabled = [module for module in modules if module.enabled]
    if not flow.fed and not (enabled and enabled[0].type in GENERATORS):
        flow.add("rows", [], id="input")
        flow.fed = flow.open = True
    if flow.callers:
        # Each call starts the callee afresh, while our sub-flow sees the rows of all calls as one stream.
        fresh = [each for each in enabled if flow.fed and _depends_on_position(each, resets)]
        first, helper = modules[0] if modules else None, unique("_call", flow.columns)
    else:
        first, fresh = _seeds(flow, enabled)
        helper = "_seed"
    for module in modules:
        flow.module = module
        if fresh and module is first:
            _number(flow, helper, enabled[: enabled.index(module)] if module.enabled else [])
        flow.per = helper if module in fresh else None
        _translate_module(flow, module)
        if fresh and module is fresh[-1]:
            flow.helpers = tuple(name for name in flow.helpers if name != helper)
            flow.drop(helper)
    flow.close()


def _translate_module(flow: Builder, module: Module) -> None:
    flow.project.translated += 1
    if flow.project.translated > MAX_MODULES:
        message = tr(
            f"Its calls unfold to over {MAX_MODULES:,} modules.", f"子任务展开后超过 {MAX_MODULES:,} 个模块。"
        )
        raise FlowError(Problem(message, str(flow.project.request.source)))
    trial, count = flow.fork(), len(flow.steps)
    try:
        TRANSLATORS.get(module.type, _unknown)(trial, module)
        trial.tidy()
    except Untranslatable as error:
        trial = flow.fork()
        # The report is made from the placeholders that end up in a file.
        trial.add("unsupported", Unsupported(flow.place(), module.type, str(error)))
        trial.fed = trial.open = True
    for step in () if module.enabled else trial.steps[count:]:
        step["enabled"] = False
    if (note := module["Remark"] or module["Name"]) and trial.steps[count:]:
        trial.steps[count]["note"] = literal(note)
    flow.adopt(trial, rows=module.enabled)


def _number(flow: Builder, helper: str, earlier: list[Module]) -> None:
    flow.add("number_rows", helper)
    if not flow.callers and (size := earlier[-1].integer("GroupMount", 1)) > 1:
        flow.add("derive", {helper: f"({helper} - 1) div {size}"})
    flow.set(helper, Known("int"))
    flow.helpers += (helper,)


def multiplies(project: Project, module: Module) -> bool:
    """Whether the module makes several rows of one, or of none."""
    if module.type == "TextGE":
        return (module.merge == "Cross" and module.index > 0) or "\r\n" in module["Content"]
    if module.type == "CrawlerTF":
        collector = project.collectors.get(project.fixed(module["CrawlerSelector"]))
        collector = collector or next(iter(project.collectors.values()), None)
        return collector is not None and pages.yields_many(module, collector)
    return module.type in (*GENERATORS, *_MANY) or (module.type in _ONE_OR_MANY and module.shape == "List")


def _depends_on_position(module: Module, resets: bool) -> bool:
    if module.type in GENERATORS:
        return module.merge in ("Append", "Merge", "Mix")
    return (
        module.type in ("NumRangeFT", "MergeRepeatTF", *(("RepeatFT", "AutoIndexTF") if resets else ()))
        or (module.type == "DictTF" and not module.old)
        or module["RepeatType"] == "ListRepeat"
        or module["FilterWorkMode"] in ("StopWhenFail", "PassWhenSuccess")
    )


def _seeds(flow: Builder, modules: list[Module]) -> tuple[Module | None, list[Module]]:
    """Hawk runs a flow's tail once for each seed. Returns its first module, and those that notice."""
    cuts = [at for at, each in enumerate(modules) if each.type == "ToListTF"]
    cuts = cuts or [at for at, each in enumerate(modules) if multiplies(flow.project, each)]
    tail, fresh, spread = modules[cuts[0] + 1 :] if cuts else [], [], False
    for module in tail:
        if _depends_on_position(module, resets=False) and spread:
            fresh.append(module)
        elif _depends_on_position(module, resets=False):
            flow.module = module
            flow.warn(
                "it sees all rows, as in Hawk's preview. A run in Hawk gave it one row at a time.",
                "它作用于全部的行，与 Hawk 的预览一致；Hawk 正式运行时每次只给它一行。",
            )
        spread |= multiplies(flow.project, module) and not _depends_on_position(module, resets=False)
    return (tail[0] if tail else None), fresh


def _in_effective_order(project: Project, modules: list[Module]) -> list[Module]:
    """Old Hawk's tables held the live row, so they show the edits of the modules that follow."""
    ordered: list[Module] = []
    waiting: list[Module] = []
    for module in modules:
        if module.type == "TableEX" and module.old and module.enabled and not module.flag("IsClone"):
            waiting.append(module)
            continue
        edits = module.type.endswith("TF") and module.type not in ("ToListTF", "WriteFileTextTF")
        if module.enabled and (not edits or multiplies(project, module)):
            ordered, waiting = [*ordered, *waiting], []
        ordered.append(module)
    return [*ordered, *waiting]


def _unknown(flow: Builder, module: Module) -> None:
    if module.type in ("BaiduLocation", "GetIPLocation", "NearbySearch", "GetRoute", "TransTF", "NlpTF"):
        raise Untranslatable(
            "It calls an online service. Request it with fetch and your own key.",
            "它调用在线服务。请用 fetch 和你自己的密钥来请求。",
        )
    raise Untranslatable("This kind of module is unknown.", "未知的模块类型。")


def _no_step(flow: Builder, module: Module) -> None:
    """The planner decides what runs in parallel."""


_calls = Calls(translate, multiplies)
_MANY = ("DictTF", "SplitPageTF", "XPathTF2", "SupplierTF", "ReadFileTF", "MergeRepeatTF")
_ONE_OR_MANY = ("XPathTF", "PythonTF", "JsonTF", "EtlTF", "SplitTF", "RegexTF", "NumberTF", "RegexSplitTF")

GENERATORS: dict[str, Translator] = {
    "TextGE": generators.lines,
    "RangeGE": generators.numbers,
    "DateRangeGE": generators.moments,
    "RandomGE": generators.random,
    "BfsGE": generators.queue,
    "FolderGE": generators.folder,
    "TableGE": generators.memory_table,
    "DbGE": generators.database_table,
    "ReadFileGe": generators.data_file,
    "EtlGE": _calls.generate,
}
TRANSLATORS: dict[str, Translator] = {
    **{name: generator(make) for name, make in GENERATORS.items()},
    "ReadFileTF": generators.data_file,
    "ReadFileTextGE": generators.file_text,
    "ReadFileTextTF": generators.file_text,
    "CrawlerTF": pages.crawler,
    "ResponseTF": pages.response,
    "XPathTF": pages.select_nodes,
    "XPathTF2": pages.categories,
    "MergeTF": text.merge,
    "AddNewTF": text.add_column,
    "SplitTF": text.split,
    "RegexTF": text.match,
    "NumberTF": text.match,
    "RegexSplitTF": text.split_by_pattern,
    "ReReplaceTF": text.substitute,
    "TrimTF": text.trim,
    "StrExtractTF": text.between,
    "HtmlTF": text.escaping("html"),
    "UrlTF": text.escaping("form"),
    "Time2StrTF": text.spell_date,
    "FileExistFT": text.file_exists,
    "PythonTF": scripts.python,
    "JsonTF": scripts.json,
    "RegexFT": rows.matching,
    "NullFT": rows.not_empty,
    "RangeFT": rows.within,
    "NumRangeFT": rows.skip_and_take,
    "RepeatFT": rows.distinct,
    "DeleteTF": rows.delete,
    "RenameTF": rows.rename,
    "AutoIndexTF": rows.count_rows,
    "DelayTF": rows.delay,
    "RepeatTF": rows.repeat,
    "SplitPageTF": rows.paginate,
    "MergeRepeatTF": rows.merge_repeats,
    "DictTF": rows.transpose,
    "ToListTF": _no_step,
    "EtlTF": _calls.transform,
    "EtlEX": _calls.execute,
    "SupplierTF": _calls.retry,
    "TableEX": storage.memory_table,
    "DbEX": storage.database_table,
    "JoinDBTF": storage.look_up,
    "SaveFileEX": storage.download,
    "WriteFileTextTF": storage.write_text,
}
