"""What detection returns."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Self

from windrow.web.detect.names import unique
from windrow.web.pages import Page
from windrow.web.parse.selectors import Extractor, compile_selector

Row = dict[str, str | None]

_ID_NAME = re.compile(r"(?i:^(?:id|uuid|sku|isbn|code)$)|编号|代码|编码|证号|文号")
# A post's only link may be to its writer, who will write again on a later page.
_PERSON = re.compile(r"/(?:u|users?|members?|authors?|people|profile|space)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Listing:
    """The `each` and `fields` of an `extract` step, and the rows that they gave on a page."""

    each: str | None  # None for one row a page
    fields: dict[str, str]
    link: str | None = None  # the field that leads to each record's own page
    script: str | None = None  # the selector of the script whose JSON the paths read
    score: float = 0.0  # comparable among the lists of one kind on one page
    marginal: bool = False  # it stands in a menu, a sidebar or a footer
    rows: list[Row] = field(default_factory=list)
    paged: bool = False  # a pager stands right after it
    # The labels or JSON paths that the fields cover. In a run, any other gets a column too.
    known: list[str] = field(default_factory=list)

    def on(self, page: Page) -> Self:
        """The same selectors, with the rows that they give on this page."""
        if self.script:
            page = Page(page.url, compile_selector(self.script).first(page.document, page) or "{}")
        rows = Extractor(self.each, self.fields).rows(page)
        return replace(self, rows=[dict(zip(self.fields, row, strict=True)) for row in rows])

    def steps(self) -> list[dict[str, Any]]:
        """The steps that give these rows, and no other columns, after a `fetch`."""
        options = {**({"each": self.each} if self.each else {}), "fields": self.fields, "keep": []}
        if self.known:
            options["add_new_except"] = self.known
        if self.script is None:
            return [{"extract": options}]
        column = unique("json", self.fields)
        return [{"extract": {"fields": {column: self.script}}}, {"extract": {"column": column, **options}}]

    def lacks_scripts(self) -> bool:
        """Whether a script opens the records, and did not tell where."""
        if not (self.link and self.fields[self.link].endswith("::link")):
            return False
        return any((row[self.link] or "").startswith("javascript:") for row in self.rows)

    def identity(self) -> list[str]:
        """The fields in which a record that is listed twice agrees with itself, and no other record does."""
        linked = replace(self, rows=[row for row in self.rows if not self.link or row[self.link]])
        if key := linked.key():
            # A later page may have two records with one link, or with none.
            return key + (
                ["title"] if "title" in self.fields else [name for name in self.fields if name not in key]
            )
        return list(self.fields) if self.link else []

    def key(self) -> list[str]:
        """The fields that tell the rows apart; empty if none can be trusted to."""
        ids = [name for name in self.fields if _ID_NAME.search(name)]
        for name in filter(None, (self.link, *ids)):
            values = [row[name] for row in self.rows]
            distinct = len(values) > 1 and all(values) and len(set(values)) == len(values)
            if distinct and not _counts(values) and not _PERSON.search(values[0] or ""):
                return [name]
        return []


def _counts(values: list[str | None]) -> bool:
    """Whether they merely number the rows, and so will mean other records tomorrow."""
    return values == [str(number) for number in range(1, len(values) + 1)]
