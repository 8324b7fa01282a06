from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import polars as pl
from lxml import etree
from pydantic import model_validator

from windrow.errors import OptionError
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Transform
from windrow.steps.options import Column, Columns, Name, option
from windrow.steps.powers import Powers
from windrow.steps.runtime import Context, Outcome, Site
from windrow.tables.frames import CAUSE
from windrow.tables.keys import text_of


class Xml(Transform, Predictable):
    about = About(
        label=Text("Read XML", "读取 XML"),
        help=Text(
            "Makes a row of each node that an XPath finds in strict XML. Values keep their white space. "
            "Entities are not expanded.",
            "在严格的 XML 中，XPath 找到的每个节点生成一行。值保留原有的空白，实体不展开。",
        ),
        example=Example(
            "xml: {column: doc, each: /a/b, fields: {code: '@id', name: .}}",
            before=[{"doc": '<a><b id="1">茶</b></a>'}],
            after=[{"doc": '<a><b id="1">茶</b></a>', "code": "1", "name": "茶"}],
        ),
        for_imports=True,
    )

    column: Column = option("The column that holds the XML.", "列", "含有 XML 的列。")
    is_file: bool = option(
        "The column holds a file's path instead.", "列是文件路径", "该列存放的是文件路径。", default=False
    )
    each: str = option(
        "The XPath of the rows. A default namespace is ignored.",
        "每条记录",
        "各行的 XPath。默认命名空间不必写出。",
    )
    fields: dict[Name, str] = option(
        "Each column's XPath, from the row's node. No match gives null.",
        "字段",
        "每列相对于该行节点的 XPath。没有匹配时为空值。",
        min_length=1,
    )
    markup: list[Name] = option(
        "The fields that take a node's XML instead of its text.",
        "取 XML 的字段",
        "这些字段取节点的 XML 而不是文字。",
        default=[],
    )

    @model_validator(mode="after")
    def _paths_are_valid(self) -> Self:
        for path in (self.rows_path, *self.fields.values()):
            try:
                etree.XPath(path)
            except etree.XPathError:
                raise ValueError(tr(f'"{path}" is no valid XPath.', f"“{path}”不是有效的 XPath。")) from None
        return self

    @property
    def rows_path(self) -> str:
        """A relative path starts at the document, not at its root element."""
        return self.each if self.each.startswith(("/", "(")) else f"/{self.each}"

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return inputs[0].plus(*self.fields)

    def repeatable(self) -> bool:
        return not self.is_file

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        if options.get("is_file"):
            yield "path", f"{{{options.get('column', 'path')}}}"

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        parents, found, causes, reader = [], [], {}, _Reader(self)
        for place, text in enumerate(rows.select(text_of(self.column, rows.schema)).to_series()):
            try:
                records = (
                    reader.records(context.path(text).read_bytes() if self.is_file else text) if text else []
                )
            except (OSError, etree.LxmlError) as error:
                causes[place] = tr(f"The XML cannot be read: {error}", f"无法读取 XML：{error}")
                continue
            parents += [place] * len(records)
            found += records
        made = rows[pl.Series(parents, dtype=pl.Int64)].with_columns(
            pl.Series(name, [record[at] for record in found], pl.String)
            for at, name in enumerate(self.fields)
        )
        failed = rows[list(causes)].with_columns(pl.Series(CAUSE, causes.values())) if causes else None
        return Outcome.kept(rows, made, failed)


class _Reader:
    def __init__(self, step: Xml) -> None:
        self.step = step
        self.text_parser = etree.XMLParser(encoding="utf-8", resolve_entities=False)
        self.file_parser = etree.XMLParser(resolve_entities=False)
        self._compile({})

    def _compile(self, prefixes: dict[str, str]) -> None:
        step, xpath = self.step, partial(etree.XPath, namespaces=prefixes, smart_strings=False)
        self.prefixes = prefixes
        self.each = xpath(step.rows_path)
        self.fields = [(xpath(path), name in step.markup) for name, path in step.fields.items()]

    def records(self, source: bytes | str) -> list[list[str | None]]:
        root = (
            etree.fromstring(source.strip().encode(), self.text_parser)
            if isinstance(source, str)
            else etree.fromstring(source, self.file_parser)
        )
        prefixes: dict[str, str] = {}
        for element in () if isinstance(source, str) and "xmlns" not in source else root.iter(etree.Element):
            prefixes |= {prefix: uri for prefix, uri in element.nsmap.items() if prefix}
            if not element.prefix:
                element.tag = element.tag.rpartition("}")[2]
        if prefixes != self.prefixes:
            self._compile(prefixes)
        if not isinstance(found := self.each(root), list):
            raise OptionError(
                "each",
                tr('"each" must find elements, as /list/item does.', "“each”须匹配元素，如 /list/item。"),
            )
        nodes = filter(etree.iselement, found)
        return [[_value(path(node), markup) for path, markup in self.fields] for node in nodes]


def _value(found: Any, markup: bool) -> str | None:
    first: Any = next(iter(found), None) if isinstance(found, list) else found
    if etree.iselement(first):
        if not (markup or len(first)):
            return first.text or ""
        text: str = etree.tostring(
            first, encoding="unicode", with_tail=False, method="xml" if markup else "text"
        )
        return text
    if isinstance(first, float):
        return f"{first:.15g}"
    return None if first is None else str(first).lower() if isinstance(first, bool) else str(first)
