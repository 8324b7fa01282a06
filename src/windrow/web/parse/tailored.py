"""`extract` for selectors that were written against a page's source, and not a browser's view of it."""

from collections.abc import Iterator, Mapping
from typing import Any

from windrow.web.pages import Page
from windrow.web.parse import html
from windrow.web.parse.selectors import AllMatches, Extractor, FirstOf, Selector, lines_of


class TailoredExtractor(Extractor):
    def __init__(
        self, each: str | None, fields: Mapping[str, str], spaced: bool, as_written: bool, unnest: list[str]
    ) -> None:
        super().__init__(each, fields)
        self.spaced, self.as_written, self.unnest = spaced, as_written, unnest
        self.slices = as_written and any(field.markup for field in self.fields)

    def rows(self, page: Page) -> list[list[Any]]:
        if not (self.slices or self.unnest):
            return super().rows(page)
        # A tree of its own, since a pager may still read the page's.
        source = html.whole(page.text).replace("\r\n", "\n")
        document = html.parse_located(source)
        for name in self.unnest:
            for element in document.select(name):
                element.insert_after(*element.children)
        return super().rows(Page(page.url, source, _document=document))

    def cell(self, field: Selector, scope: Any, page: Page) -> Any:
        if isinstance(field, FirstOf):
            return next(filter(None, (self.cell(each, scope, page) for each in field.choices)), None)
        values = self._values(field, scope, page)
        return lines_of(list(values)) if isinstance(field, AllMatches) else next(values, None)

    def _values(self, field: Selector, scope: Any, page: Page) -> Iterator[Any]:
        for node in field.nodes(scope):
            if self.as_written and field.attribute:
                if (value := node.attr(field.attribute)) is not None:
                    yield value.strip()
            elif self.as_written and isinstance(node, str):
                yield node.strip()
            elif self.slices and field.markup not in (None, "link") and isinstance(node, html.Element):
                yield html.source_of(node, page.text, outer=field.markup == "outer_html")
            elif self.spaced and isinstance(node, html.Node) and not (field.markup or field.attribute):
                yield html.spaced_text(node)
            elif (value := field.value(node, page)) is not None:
                yield value
