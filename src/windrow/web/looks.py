"""The few numbers by which a page that may be a stranger is picked out from its siblings."""

import zlib
from typing import Any

import msgspec

from windrow.web.pages import Page

_encode = msgspec.json.Encoder(enc_hook=str).encode


class Looks(msgspec.Struct, array_like=True):
    """Cheap enough to take of every page."""

    size: int
    filled: int  # fields that have a value; of a list, 1 if it has records
    fields: int = 0  # 0 for a list
    digest: int = 0  # of a record's values
    inputs: int = 0  # form fields, counted only where the values are few

    @property
    def is_list(self) -> bool:
        return not self.fields


def looks_of_list(page: Page, *, has_records: bool) -> Looks:
    return Looks(len(page.body), int(has_records), inputs=0 if has_records else page.count_inputs())


def looks_of_record(page: Page, row: list[Any]) -> Looks:
    values, filled = _encode(row), sum(map(bool, row))
    inputs = page.count_inputs() if filled <= 2 or filled < len(row) else 0
    return Looks(len(page.body), filled, len(row), len(values) % 2**20 << 32 | zlib.crc32(values), inputs)
