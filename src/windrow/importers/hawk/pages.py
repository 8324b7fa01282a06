"""The modules that request pages and read them."""

import re
from dataclasses import dataclass
from importlib.resources import files
from itertools import product
from typing import Any

from windrow.flow.escaping import literal
from windrow.importers.hawk import dotnet, xpath
from windrow.importers.hawk.builder import TEXT, Builder, Known
from windrow.importers.hawk.project import Module, Record, Untranslatable
from windrow.importers.hawk.requests import request

SUPER_MODE = "hawk_super_mode"
_MARKUP = {"InnerHtml": "::html", "OuterHtml": "::outer_html"}
_NODE_COLUMNS = {"Text": ".", "HTML": "::html", "OHTML": "::outer_html"}
_MAIN_TEXT = """\
from windrow.web import html
page = html.parse(value or "")
texts = [node for node in page.descendants if isinstance(node, html.Text)]
texts = [node for node in texts if node.parent.tag not in ("script", "style")]
block = texts and max(texts, key=lambda node: len(node.data.strip())).parent.parent
{} if texts else None"""


@dataclass
class Selectors:
    each: str | None
    fields: dict[str, str]
    old: bool

    def options(self) -> dict[str, Any]:
        # The parser of old Hawk took forms and options for empty elements.
        paths = " ".join([self.each or "", *self.fields.values()])
        unnest = ["form", *["option"] * bool(re.search(r"\b(select|option)\b(?![\"'])", paths))]
        return {
            "each": self.each and literal(self.each),
            "fields": {name: literal(selector) for name, selector in self.fields.items()},
            "spaced": True,
            "as_written": True,
            "unnest": unnest if self.old else None,
        }


def yields_many(module: Module, collector: Record) -> bool:
    return (collector["IsMultiData"] or "List") == "List" and bool(module.old or collector.children())


def _selector(path: str, language: str, content: str, within: str | None = None, html: bool = True) -> str:
    if language.startswith("Css"):
        return xpath.checked(path.strip() + _MARKUP.get(content, ""))
    found = xpath.standard(path, within, html=html)
    return found if xpath.is_value(found) or not html else found + _MARKUP.get(content, "")


def _selectors(collector: Record, old: bool, html: bool) -> Selectors:
    fields = [field for field in collector.children() if field["XPath"].strip()]
    paths, root, each = [field["XPath"] for field in fields], None, None
    if (collector["IsMultiData"] or "List") == "List":
        root = collector["RootXPath"].strip()
        if not root:
            root, paths = xpath.common_root(paths)
        by_css = collector["RootFormat"].startswith("Css")
        each = xpath.checked(root) if by_css else xpath.standard(root, values=False, html=html)
        root = "*" if by_css else root
    selectors = {
        field["Name"] or "field": _selector(
            path, field["Format"], "InnerHtml" if field.flag("IsHtml") else field["CrawlType"], root, html
        )
        for field, path in zip(fields, paths, strict=True)
    }
    return Selectors(each, selectors, old)


def _extract(flow: Builder, selectors: Selectors, column: str | None, many: bool) -> None:
    def known(selector: str) -> Known:
        return Known(
            nullable=many, sparse=not many, start="url" if re.search("@(href|src)$", selector) else ""
        )

    made = {name: known(selector) for name, selector in selectors.fields.items()}
    if many:
        before = list(flow.columns)
        keep = flow.carried(made)
        carried = before if keep is None else keep
        selectors.fields = {name: path for name, path in selectors.fields.items() if name not in carried}
        selectors.fields = selectors.fields or {flow.temporary("text"): "."}
        flow.add("extract", {"column": column, **selectors.options(), "keep": keep})
        return
    # A field that finds nothing leaves the row's own value.
    stand_ins = {name: flow.temporary(name) for name in made if name in flow.columns}
    selectors.fields = {stand_ins.get(name, name): path for name, path in selectors.fields.items()}
    flow.add("extract", {"column": column, **selectors.options()})
    for name in made:
        if name in stand_ins:
            flow.prefer(stand_ins[name], name)
        else:
            flow.set(name, made[name])


def crawler(flow: Builder, module: Module) -> None:
    collector = flow.project.collector(module)
    many, has_fields = yields_many(module, collector), bool(collector.children())
    is_super = collector.flag("IsSuperMode") or collector.flag("IsJson2xml")
    source = None
    if module.flag("ProcessHtmlOnly"):
        source = flow.text(module.column)
    else:
        if is_super or not has_fields:
            source = flow.temporary("page") if has_fields else "Content"
        _request(flow, module, {**request(flow, module, collector), "text_into": source})
    if has_fields and is_super:
        _read_in_super_mode(flow, _selectors(collector, module.old, html=False), source, many)
    elif has_fields:
        _extract(flow, _selectors(collector, module.old, html=True), source, many)
    else:
        _whole_page(flow, source or "", is_super, decoded=not module.old or "IsSuperMode" in collector)
        if many and (keep := flow.carried({"Content": TEXT})) is not None:
            flow.add("select", list(dict.fromkeys([*keep, "Content"])))


def _request(flow: Builder, module: Module, options: dict[str, Any]) -> None:
    earlier = [each for each in flow.task.modules[: module.index] if each.enabled and each.type != "ToListTF"]
    queues = [each for each in earlier if each.type == "BfsGE" and each["Name"] == module["GEName"]]
    if not (module.old and module["Prefix"] and queues):
        flow.add("fetch", options)
    elif queues[0] is not earlier[-1] or not re.fullmatch(r"(\w+:(//[^/]+/?)?)?", module["SetPrefex"]):
        raise Untranslatable(
            "It changes the links that it queues. Use crawl.", "它会改写加入队列的链接，请改用 crawl。"
        )
    else:
        by_pattern = module.flag("IsRegex")
        start = dotnet.pattern(module["Prefix"]) if by_pattern else module["Prefix"]
        quote = "'" if '"' in start else '"'
        test = f"{'matches' if by_pattern else 'starts-with'}(@href, {quote}{start}{quote})"
        delay = queues[0].integer("DelayTime") / 1000 or None
        flow.add("crawl", {"delay": delay, **options, "links": literal(xpath.checked(f"//*[{test}]/@href"))})
        flow.add("template", {"text": "{page_url}", "into": literal(module.column)})
        flow.set(module.column, Known(start="url"))
        flow.warn(
            "the crawl keeps to the entry's site unless you set domains.",
            "除非设置 domains，否则只抓取入口所在的网站。",
        )
    flow.set("page_url")
    flow.discard("page_url")


def _whole_page(flow: Builder, source: str, is_super: bool, decoded: bool) -> None:
    into = None if source == "Content" else "Content"
    if is_super:
        _ship_super_mode(flow)
        script = f"from {SUPER_MODE} import as_xml\nas_xml(value)"
        flow.add("python", {"script": script, "column": source, "into": into})
    elif into:
        flow.add("template", {"text": f"{{{source}}}", "into": into})
    elif decoded and not _next_is_json(flow):
        flow.add("unescape", {"column": source, "as": "unicode"})
        flow.add("unescape", {"column": source, "as": "html"})
    flow.set("Content")


def _next_is_json(flow: Builder) -> bool:
    """Decoding first would break JSON that holds an escaped quote."""
    later = (each for each in flow.task.modules[flow.module.index + 1 :] if each.enabled)
    return next((each.type == "JsonTF" and each.column == "Content" for each in later), False)


def _ship_super_mode(flow: Builder) -> None:
    flow.project.made.files[f"{SUPER_MODE}.py"] = (files(__package__) / "super_mode.py").read_text("utf-8")


def _read_in_super_mode(flow: Builder, selectors: Selectors, source: str | None, many: bool) -> None:
    paths = [selectors.each or "", *selectors.fields.values()]
    if not all(path.startswith(("/", ".", "(")) for path in paths if path):
        raise Untranslatable("Super mode is read by XPath only.", "超级模式只支持 XPath。")
    if any(
        re.search(r"/body(\[1\])?/item(\[[2-9]|\[\d\d|(\[1\])?/(body|expression(\[1\])?/right))", p)
        for p in paths
    ):
        raise Untranslatable(
            "Its paths lead into a script of several statements. Use json with a marker.",
            "其路径指向含多条语句的脚本，请改用带 marker 的 json。",
        )
    _ship_super_mode(flow)
    made = dict.fromkeys(selectors.fields, Known(nullable=many, sparse=not many))
    keep = flow.carried(made) if many else None
    lines = [
        f"    {name!r}: {path!r}," for name, path in selectors.fields.items() if name not in (keep or ())
    ]
    call = "\n".join([f"records(value, {selectors.each or '/*'!r}, {{", *lines, "})"])
    script = literal(f"from {SUPER_MODE} import records\n{call}")
    flow.add("python", {"script": script, "column": source, "to_rows": True, "keep": keep})
    for name in () if many else made:
        flow.set(name, made[name])


def response(flow: Builder, module: Module) -> None:
    names, options = module["HeaderFilter"].split(), request(flow, module, flow.project.collector(module))
    headers = flow.temporary("headers")
    flow.add("response_headers", {**options, "names": list(map(literal, names)) or None, "into": headers})
    if not names:
        flow.add("python", f"import json\njson.loads({headers})")
        flow.open = True
        return
    flow.add("json", {"column": headers, "fields": {name: literal(f"$[{name!r}]") for name in names}})
    for name in names:
        flow.set(name, Known(sparse=True))
    if "Location" in names:
        flow.add("fill", {"column": "Location", "from_column": flow.read(module.column)})


def select_nodes(flow: Builder, module: Module) -> None:
    path, source = flow.project.fixed(module["XPath"]), flow.text(module.column)
    if module.shape != "List" and (module.flag("GetText") or module.flag("GetTextHtml")):
        result = "block.inner_html" if module.flag("GetTextHtml") else "html.spaced_text(block)"
        with flow.cell(module.target, Known(nullable=True)) as into:
            flow.add("python", {"script": _MAIN_TEXT.format(result), "column": source, "into": into})
        return
    if re.fullmatch(r"\s*\[.*\]\s*", path):
        raise Untranslatable("Its selector comes from a column.", "其选择器来自某一列。")
    by_css = module["SelectorFormat"].startswith("Css")
    if module.shape == "List":
        _rows_of_nodes(flow, source, xpath.checked(path) if by_css else xpath.standard(path, values=False))
        return
    counts = module.flag("GetCount")
    if counts:
        selector = f"(count({xpath.standard(path, values=False)}))"
    else:
        selector = _selector(path, module["SelectorFormat"], module["CrawlType"])
    with flow.cell(module.target, Known("int") if counts else Known(nullable=True)) as into:
        flow.add("extract", {"column": source, **Selectors(None, {into: selector}, module.old).options()})
        if counts:
            flow.add("convert", {"column": into, "to": "integer"})


def _rows_of_nodes(flow: Builder, source: str, each: str) -> None:
    module = flow.module
    keep = flow.carried(dict.fromkeys(_NODE_COLUMNS, TEXT))
    fields = {name: path for name, path in _NODE_COLUMNS.items() if not (module.old and name in (keep or ()))}
    for name in fields:
        flow.set(name, Known(sparse=module.flag("IsInsertNull")))
    blank = dict.fromkeys(fields)
    if module.flag("IsInsertNull"):
        last = flow.temporary("last")
        fields[last] = f"(count(. | ({each})[last()]) = 1)"
    flow.add("extract", {"column": source, **Selectors(each, fields, module.old).options(), "keep": keep})
    if module.flag("IsInsertNull"):
        flow.add("python", f'[{{}}, {blank!r}] if {last} == "true" else [{{}}]')


def categories(flow: Builder, module: Module) -> None:
    """Every combination of one node from each group of same-named fields."""
    groups: dict[str, list[str]] = {}
    for field in flow.project.collector(module).children():
        groups.setdefault(field["Name"], []).append(field["XPath"])
    if not groups:
        raise Untranslatable("Its collector has no fields.", "其采集器没有字段。")
    source = flow.text(module.column)
    for name, paths in groups.items():
        root, rests = xpath.common_root(paths) if len(set(paths)) > 1 else (paths[0], [""])
        fields = {f"{name}_text": ".", f"{name}_ohtml": "::outer_html"}
        each = xpath.standard(root + rests[0], values=False)
        flow.add("extract", {"column": source, **Selectors(each, fields, module.old).options()})
    made = {f"{name}_{kind}": TEXT for name, kind in product(groups, ("text", "ohtml"))}
    if (keep := flow.carried(made)) is not None:
        flow.add("select", [*keep, *map(literal, made)])
