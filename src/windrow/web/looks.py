"""The few numbers by which a page that may be a stranger is picked out from its siblings."""

import zlib
from typing import Any

import msgspec

from windrow.web.failure import PageFault
from windrow.web.landings import landing
from windrow.web.pages import Page

_encode = msgspec.json.Encoder(enc_hook=str).encode


class Looks(msgspec.Struct, array_like=True):
    """Cheap enough to take of every page."""

    size: int
    filled: int  # fields that have a value; of a list, 1 if it has records
    fields: int = 0  # 0 for a list
    digest: int = 0  # of a record's values
    inputs: int = 0  # form fields, counted only where the values are few
    landing: str = ""  # where a record's address redirected to
    shape: int = 0  # the digest of its outline, taken only of a list with no records

    @property
    def is_list(self) -> bool:
        return not self.fields

    def is_near(self, other: "Looks") -> bool:
        """Whether the two may be one page, served with another id or address in it."""
        agree = (self.filled, self.inputs, self.landing) == (other.filled, other.inputs, other.landing)
        return agree and abs(self.size - other.size) <= 100 + self.size // 100


def looks_of_list(page: Page, *, has_records: bool) -> Looks:
    if has_records:
        return Looks(len(page.body), 1)
    return Looks(len(page.body), 0, inputs=page.count_inputs(), shape=_shape(page))


def _shape(page: Page) -> int:
    """An empty list vouches only for pages built like it: a refusal may be of the same size."""
    from windrow.web.detect import outline  # every run loads this module, but only some need the parser

    try:
        parts = list(outline.json_outline(page.data))
    except PageFault:
        parts = outline.frame_of(page.document, [])
    return zlib.crc32(_encode(sorted(parts)))


def looks_of_record(page: Page, row: list[Any], asked: str) -> Looks:
    values, filled = _encode(row), sum(map(bool, row))
    inputs = page.count_inputs() if filled <= 2 or filled < len(row) else 0
    digest = len(values) % 2**20 << 32 | zlib.crc32(values)
    return Looks(len(page.body), filled, len(row), digest, inputs, landing(asked, page.url))
