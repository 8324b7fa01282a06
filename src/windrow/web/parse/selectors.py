"""The selector language: CSS, XPath and JSON paths."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby
from typing import TYPE_CHECKING, Any

import msgspec

from windrow.language import tr
from windrow.web.failure import PageFault
from windrow.web.pages import Page
from windrow.web.parse import html
from windrow.web.parse.anchored import AnchoredPath
from windrow.web.parse.cells import cells_of
from windrow.web.parse.moved_columns import moves_in
from windrow.web.parse.pictures import picture_address

if TYPE_CHECKING:  # most flows need no detection
    from windrow.web.detect.record.content import Value

_PSEUDO = re.compile(r"(\s*)::(text|html|outer_html|link|attr\(\s*[\"']?([^()\"'\s]+)[\"']?\s*\))\s*$")
_XPATH_MARKUP = re.compile(
    r"(?<!self)(?<!ancestor)(?<!parent)(?<!child)(?<!descendant)::(html|outer_html|link)$"
)
_XPATH_LINK = re.compile(
    r"(?:@(?:href|src)|img/@data-(?:src|original|lazy[\w-]*))\s*\)?\s*(?:\[[^\]]*\]\s*)?$"
)
_LINK_ATTRIBUTES = frozenset({"href", "src"})
_LAZY_SOURCE = re.compile(r"data-(?:src|original|lazy[\w-]*)")
# Quoted text is matched first, so that it is left alone.
_CSS_ROWS = re.compile(r"""("[^"]*"|'[^']*')|((?<![\w.#-])table[^\s>,]*)\s*>\s*(?=tr(?![\w-]))""")
_XPATH_ROWS = re.compile(r"""("[^"]*"|'[^']*')|((?<![\w@-])table(?:\[[^\[\]]*\])*)/(?=tr(?![\w-]))""")
_COLUMN = re.compile(r"(t[dh])?:nth-col\(\s*([1-9][0-9]{0,4})\s*\)(?=$|\s|>|::)(.*)", re.DOTALL)
_MEANING = re.compile(r"::(label|record)\((.+)\)", re.DOTALL)
OR = " || "
_QUOTED_OR = re.compile(r""""[^"]*"|'[^']*'|( \|\| )""")
_JSON = msgspec.json.Encoder(enc_hook=lambda number: msgspec.Raw(str(number)))
_EMPTY = html.parse("<p>")


class BadSelector(ValueError):
    pass


class Selector:
    """Finds nodes, or values, under a node of a page."""

    names_value = False  # as "::attr(x)" does, where otherwise an element is meant
    attribute: str | None = None
    markup: str | None = None  # "html", "outer_html" or "link"

    def __init__(self, text: str) -> None:
        self.text = text

    def nodes(self, scope: Any) -> list[Any]:
        raise NotImplementedError

    def value(self, node: Any, page: Page) -> Any:
        raise NotImplementedError

    def root(self, page: Page) -> Any:
        return page.document

    def values(self, scope: Any, page: Page) -> list[Any]:
        return [value for node in self.nodes(scope) if (value := self.value(node, page)) is not None]

    def first(self, scope: Any, page: Page) -> Any:
        """The first match's value, or None."""
        values = (self.value(node, page) for node in self.nodes(scope))
        return next((value for value in values if value is not None), None)


class _Css(Selector):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        pseudo = _PSEUDO.search(text)
        self.attribute = pseudo[3] if pseudo else None
        self.names_value = bool(pseudo)
        self.markup = pseudo[2] if pseudo and pseudo[2].endswith(("html", "link")) else None
        css = text[: pseudo.start()] if pseudo else text
        # A browser puts a tbody between a table and its rows, where the page's source has none.
        css = _CSS_ROWS.sub(lambda match: match[1] or f"{match[2]} > * > ", css)
        self.css = f":scope {css}" if css.startswith(">") else css
        if self.css:
            _EMPTY.select(self.css)

    def nodes(self, scope: html.Node) -> list[Any]:
        if not self.css:
            return [scope]
        # As in Scrapy, a field may name the very element that `each` matched.
        return scope.select(self.css) or ([scope] if scope.matches(self.css) else [])

    def value(self, node: html.Node, page: Page) -> str | None:
        if self.attribute is None:
            return _content(node, self.markup, page)
        if not isinstance(node, html.Element):
            return None
        is_picture = self.attribute == "src" and node.tag == "img"
        found = picture_address(node) if is_picture else node.attr(self.attribute)
        if found and (
            self.attribute in _LINK_ATTRIBUTES
            or (node.tag == "img" and _LAZY_SOURCE.fullmatch(self.attribute))
        ):
            return page.link(found.strip())
        return found and found.strip()

    def first(self, scope: html.Node, page: Page) -> Any:
        node = scope.select_one(self.css) if self.css else None
        value = None if node is None else self.value(node, page)
        return super().first(scope, page) if value is None else value


class _InColumn(_Css):
    """CSS that starts with :nth-col(N), which counts a table's columns where :nth-child counts cells."""

    def __init__(self, text: str, tag: str | None, column: int, rest: str) -> None:
        super().__init__(rest)
        self.text, self.tag, self.column, self.rest = text, tag, column, rest

    def moved_to(self, column: int | None) -> Selector | None:
        return None if column is None else _InColumn(self.text, self.tag, column, self.rest)

    def nodes(self, scope: html.Node) -> list[Any]:
        rows = [scope] if isinstance(scope, html.Element) and scope.tag == "tr" else scope.select("tr")
        cells = dict.fromkeys(cell for cell in map(self._cell, rows) if cell is not None)
        return [node for cell in cells for node in (cell.select(self.css) if self.css else [cell])]

    def first(self, scope: html.Node, page: Page) -> Any:
        if self.css or not (isinstance(scope, html.Element) and scope.tag == "tr"):
            return Selector.first(self, scope, page)
        cell = self._cell(scope)
        return None if cell is None else self.value(cell, page)

    def _cell(self, row: html.Element) -> html.Element | None:
        cells = cells_of(row)
        cell = cells[self.column] if self.column < len(cells) else None
        return cell if cell is not None and self.tag in (None, cell.tag) else None


class _XPath(Selector):
    def __init__(self, text: str, within_record: bool) -> None:
        super().__init__(text)
        if pseudo := _XPATH_MARKUP.search(text):
            text, self.markup = text[: pseudo.start()], pseudo[1]
        path = _XPATH_ROWS.sub(lambda match: match[1] or f"{match[2]}/*/", text)
        # In a record, "//p" would give every row the first <p> of the whole page.
        path = f".{path}" if within_record and path.startswith("//") else path
        self.is_link = bool(_XPATH_LINK.search(text))
        self.path = AnchoredPath(path, smart_strings=self.is_link and "@src" in text)
        self.path(_EMPTY)

    def nodes(self, scope: html.Node) -> list[Any]:
        try:
            found = self.path(scope)
        except (ValueError, TypeError) as error:  # a predicate is checked only once a node reaches it
            raise PageFault(f'"{self.text}": {error}') from None
        return found if isinstance(found, list) else [found]

    def value(self, node: Any, page: Page) -> str | None:
        if isinstance(node, html.Node):
            return _content(node, self.markup, page)
        if isinstance(node, bool):
            return str(node).lower()
        if isinstance(node, float):
            return f"{node:.15g}"
        if isinstance(node, html.XPathString) and node.attrname == "src" and node.getparent().tag == "img":
            node = picture_address(node.getparent()) or ""
        text: str = node.strip()
        # The white space between tags is a text node too, but never the one that is meant.
        return (page.link(text) if self.is_link else text) if text else None


class _JsonPath(Selector):
    def __init__(self, text: str) -> None:
        from windrow.flow.json_paths import JsonPath

        super().__init__(text)
        self.path = JsonPath(text)

    def root(self, page: Page) -> Any:
        return page.data

    def nodes(self, scope: Any) -> list[Any]:
        return self.path.items(scope)

    def value(self, node: Any, page: Page) -> str | None:
        return json_cell(node)

    def first(self, scope: Any, page: Page) -> str | None:
        return self.value(self.path.get(scope) if self.path.single else self.path.find(scope) or None, page)


class _ByMeaning(Selector):
    """::label(NAME) is the value beside a label or under a heading, ::record(NAME) one with neither."""

    names_value = True

    def __init__(self, text: str, kind: str, name: str) -> None:
        super().__init__(text)
        self.kind, self.name = kind, name

    def _found(self, scope: Any) -> "Value | None":
        from windrow.web.detect.record.columns import value_of_label
        from windrow.web.detect.record.reading import facts_in

        return value_of_label(scope, self.name) if self.kind == "label" else facts_in(scope).get(self.name)

    def nodes(self, scope: Any) -> list[Any]:
        found = self._found(scope)
        return [] if found is None else [found.element or scope]

    def value(self, node: Any, page: Page) -> str | None:
        return html.text_of(node)

    def values(self, scope: Any, page: Page) -> list[Any]:
        found = self._found(scope)
        if found is None:
            return []
        return ["\n".join(map(page.link, found.text.split("\n"))) if found.is_address else found.text]

    def first(self, scope: Any, page: Page) -> Any:
        return next(iter(self.values(scope, page)), None)


class AllMatches(Selector):
    """A selector that ends in ::all. Its value has a line for each match."""

    names_value = True

    def __init__(self, text: str, one: Selector) -> None:
        super().__init__(text)
        self.one, self.markup, self.attribute = one, one.markup, one.attribute

    def root(self, page: Page) -> Any:
        return self.one.root(page)

    def nodes(self, scope: Any) -> list[Any]:
        found = self.one.nodes(scope)
        if self.attribute or self.markup:
            return found
        # The text of a match inside another is there already.
        elements = {node for node in found if isinstance(node, html.Element)}
        found = [n for n in found if not isinstance(n, html.Element) or elements.isdisjoint(n.ancestors)]
        return [n for n in found if not (isinstance(n, html.Element) and html.is_hidden(n))] or found

    def value(self, node: Any, page: Page) -> Any:
        return self.one.value(node, page)

    def first(self, scope: Any, page: Page) -> str | None:
        return lines_of(self.values(scope, page))


class FirstOf(Selector):
    """Selectors joined by ||. The first that gives a value counts."""

    names_value = True

    def __init__(self, text: str, choices: list[Selector]) -> None:
        super().__init__(text)
        self.choices = choices

    def nodes(self, scope: Any) -> list[Any]:
        return next(filter(None, (each.nodes(scope) for each in self.choices)), [])

    def value(self, node: Any, page: Page) -> Any:
        return self.choices[0].value(node, page)

    def values(self, scope: Any, page: Page) -> list[Any]:
        return next(filter(any, (each.values(scope, page) for each in self.choices)), [])

    def first(self, scope: Any, page: Page) -> Any:
        return next(filter(None, (each.first(scope, page) for each in self.choices)), None)


def alternatives(text: str) -> list[str]:
    """The selectors that || joins. In a JSON path's filter it means something else."""
    if OR not in text:
        return [text.strip()]
    joints = [found.span() for found in _QUOTED_OR.finditer(text) if found[1]]
    if text.lstrip().startswith("$"):
        joints = [joint for joint in joints if not _ends_in_brackets(text[: joint[0]])]
    starts, ends = [0, *(end for _, end in joints)], [*(start for start, _ in joints), len(text)]
    return [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def _ends_in_brackets(text: str) -> bool:
    unquoted = _QUOTED_OR.sub("", text)
    return unquoted.count("[") > unquoted.count("]")


def json_cell(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else _JSON.encode(value).decode()


def lines_of(values: list[str]) -> str | None:
    return "\n".join(filter(None, values)) if values else None


def _content(node: html.Node, markup: str | None, page: Page) -> str | None:
    if markup is None:
        return html.text_of(node)
    if markup == "link":
        from windrow.web.scripts.links import link_of

        return link_of(node, page) if isinstance(node, html.Element) else None
    return node.inner_html.strip() if markup == "html" else node.html


def name_meant(text: str) -> str | None:
    """The NAME of a selector ::label(NAME) or ::record(NAME)."""
    meant = _MEANING.fullmatch(text.strip())
    return meant[2].strip() if meant else None


def is_xpath(text: str) -> bool:
    return text.startswith(("/", "./", "../", "(", "@")) or text in (".", "..")


def compile_selector(text: str, *, within_record: bool = False) -> Selector:
    text = text.strip()
    try:
        if not text:
            raise ValueError(tr("it is empty", "内容为空"))
        if len(choices := alternatives(text)) > 1:
            if any(each.startswith("$") for each in choices):
                raise ValueError(tr("|| cannot join JSON paths", "|| 不能连接 JSON 路径"))
            return FirstOf(text, [compile_selector(each, within_record=within_record) for each in choices])
        if text.endswith("::all"):
            return AllMatches(text, compile_selector(text.removesuffix("::all"), within_record=within_record))
        if text.startswith("$"):
            return _JsonPath(text)
        if meant := _MEANING.fullmatch(text):
            return _ByMeaning(text, meant[1], meant[2].strip())
        if column := _COLUMN.fullmatch(text):
            return _InColumn(text, column[1], int(column[2]) - 1, column[3].strip())
        return _XPath(text, within_record) if is_xpath(text) else _Css(text)
    except (ValueError, TypeError) as error:
        if text.startswith("$") or isinstance(error, BadSelector):
            raise BadSelector(str(error)) from None
        kind = "XPath" if is_xpath(text) else "CSS"
        hint = ""
        if kind == "CSS" and ":contains" in text:
            example = '//li[contains(., "…")]'
            hint = tr(f" CSS cannot match text. Write {example}.", f" CSS 不能按文字匹配，请写 {example}。")
        elif kind == "CSS" and re.search(r"/|\[@|\(\)", text):
            hint = tr(" XPath must start with /, ./, ( or @.", " XPath 须以 /、./、( 或 @ 开头。")
        raise BadSelector(
            tr(f'"{text}" is not valid {kind}: {error}.{hint}', f"“{text}”不是有效的 {kind}：{error}。{hint}")
        ) from None


class Extractor:
    """Rows from a page: one per match of `each`, or one for the whole page."""

    def __init__(self, each: str | None, fields: Mapping[str, str]) -> None:
        self.each = compile_selector(each.strip().removesuffix("::all")) if each else None
        self.fields = [compile_selector(text, within_record=bool(each)) for text in fields.values()]
        named = zip(fields, self.fields, strict=True)
        self._columns = {name: field.column for name, field in named if isinstance(field, _InColumn)}
        if self.each and len({one.text.startswith("$") for one in (self.each, *self.fields)}) > 1:
            raise BadSelector(
                tr(
                    '"each" and its fields must all be JSON paths, which start with $, or none of them.',
                    "“each”与各字段须全部是 JSON 路径（以 $ 开头），或全部不是。",
                )
            )

    def rows(self, page: Page) -> list[list[Any]]:
        """Each row has a value, or None, for every field."""
        if self.each is None:
            return [[self.cell(field, field.root(page), page) for field in self.fields]]
        records = self.records(page)
        if len(self._columns) < 2:
            return [[self.cell(field, record, page) for field in self.fields] for record in records]
        rows: list[list[Any]] = []
        for table, some in groupby(records, lambda record: record.closest("table")):
            fields = self._fields_in(table)
            rows += ([field and self.cell(field, record, page) for field in fields] for record in some)
        return rows

    def _fields_in(self, table: html.Element | None) -> list[Selector | None]:
        moves = {} if table is None else moves_in(table, self._columns)
        return [
            field.moved_to(moves[field.column])
            if isinstance(field, _InColumn) and field.column in moves
            else field
            for field in self.fields
        ]

    def records(self, page: Page) -> list[Any]:
        """What each row is read from."""
        if self.each is None:
            return [self.fields[0].root(page)]
        records = self.each.nodes(self.each.root(page))
        if not isinstance(self.each, _JsonPath) and not all(isinstance(one, html.Node) for one in records):
            raise PageFault(tr('"each" must select elements, not text', "“each”须选中元素，而不是文字"))
        return records

    def cell(self, field: Selector, scope: Any, page: Page) -> Any:
        return field.first(scope, page)


class Expectation:
    """What a good page has: a selector that matches, or else a text that it shows."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.selector: Selector | None = None
        with suppress(BadSelector):
            self.selector = compile_selector(text)

    def met_by(self, page: Page) -> bool:
        with suppress(PageFault):
            if self.selector and self.selector.nodes(self.selector.root(page)):
                return True
        return self.text in html.all_text(page.document)
