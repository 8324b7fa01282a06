"""Reads JSON Lines as a stream, and a JSON document as a whole."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

import orjson
import polars as pl

from windrow.errors import WindrowError, did_you_mean
from windrow.language import tr
from windrow.tables.files import decoding, paths
from windrow.tables.files.records import Part, Record, settled
from windrow.tables.files.table import BATCH_ROWS, NUMBER, Batch, Fault, Reading, Table
from windrow.tables.frames import dump_json

JSON_LINES_EXTENSIONS = (".jsonl", ".ndjson")
MAX_DOCUMENT = 1 << 30
_SHAPES = bytes.maketrans(b"123456789.,[- \t\n", b"0" * 10 + b":" * 6)
# What orjson would round or refuse: long numbers, and the NaN that Python writes.
_DELICATE = re.compile(rb"(?:^|[:,\[])\s*-?(?:[0-9.]{17}|NaN|Infinity)")


def open_json(path: Path, reading: Reading) -> Table:
    """Either kind goes by either extension, so the first line decides."""
    head = next(decoding.utf8_blocks(path, reading.encoding), b"")
    lines = [line.strip() for line in head.split(b"\n", 100)[:100] if line.strip()]
    by_line = path.suffix.lower() in JSON_LINES_EXTENSIONS
    if not lines:
        by_line = True
    elif len(lines) == 1 or lines[0] in (b"[", b"{", b"[{"):
        by_line = by_line and len(lines) == 1 and not lines[0].startswith(b"[")
    else:
        by_line = by_line or (lines[0].endswith(b"}") and lines[1].startswith(b"{"))
    return JsonLinesTable(path, reading) if by_line else JsonTable(path, reading)


def _may_be_delicate(data: bytes) -> bool:
    return b":" + b"0" * 17 in (b":" + data).translate(_SHAPES) or b"NaN" in data or b"Infinity" in data


def _parse(data: bytes, careful: bool) -> Any:
    if not (careful and _DELICATE.search(data)):
        return orjson.loads(data)
    value = json.loads(data.decode(), parse_float=_exact, parse_constant=lambda name: None)
    dump_json(value)  # refuses half a surrogate pair, as orjson does
    return value


def _exact(text: str) -> float | Decimal:
    return float(text) if Decimal(repr(float(text))) == Decimal(text) else Decimal(text)


def _record(value: Any) -> Record:
    return value if isinstance(value, dict) else {"value": value}


def _invalid(error: Exception) -> str:
    return tr(f"it is not valid JSON: {error}", f"不是有效的 JSON：{error}")


class JsonLinesTable(Table):
    def batches(self, position: Any) -> Iterator[Batch]:
        first = position or 1  # the line to go on from
        for batch in settled(self._parts(), self.reading.sample):
            if batch.position > first:
                faults = [fault for fault in batch.faults if fault.number >= first]
                yield Batch(batch.rows.filter(pl.col(NUMBER) >= first), batch.position, faults)

    def _parts(self) -> Iterator[Part]:
        first = 1
        for block in decoding.line_blocks(self.path, self.reading.encoding):
            lines = block.splitlines()
            yield self._part(lines, range(first, first + len(lines)), _may_be_delicate(block))
            first += len(lines)

    def _part(self, lines: list[bytes], places: range, careful: bool) -> Part:
        if not (careful or self.reading.records):
            with suppress(ValueError):  # else line by line
                return Part(list(map(_record, map(orjson.loads, lines))), places, places.stop, [])
        records: list[Record] = []
        numbers, faults = [], []
        for number, line in zip(places, lines, strict=True):
            try:
                value = _parse(line, careful)
                found = _rows_at(value, self.reading.records) if self.reading.records else [value]
            except WindrowError as error:
                faults.append(Fault(number, line, str(error)))
                continue
            except (ValueError, TypeError, RecursionError) as error:
                if line.strip():
                    faults.append(Fault(number, line, _invalid(getattr(error, "msg", error))))
                continue
            records += map(_record, found)
            numbers += [number] * len(found)
        return Part(records, numbers, places.stop, faults)


class JsonTable(Table):
    def batches(self, position: Any) -> Iterator[Batch]:
        if self.path.stat().st_size > MAX_DOCUMENT:
            limit = tr(
                "a JSON document may have up to 1 GB. JSON Lines has no limit.",
                "JSON 文档最大为 1 GB。JSON Lines 没有大小限制。",
            )
            raise paths.unreadable(self.path, limit)
        data = b"".join(decoding.utf8_blocks(self.path, self.reading.encoding))
        try:
            document = _parse(data, _may_be_delicate(data))
        except (ValueError, TypeError, RecursionError) as error:
            raise paths.unreadable(self.path, _invalid(error)) from error
        del data
        records = list(map(_record, _rows_at(document, self.reading.records or self._guess(document))))
        numbers = range(1, len(records) + 1)
        spans = (slice(start, start + BATCH_ROWS) for start in range(0, len(records), BATCH_ROWS))
        for batch in settled((Part(records[span], numbers[span], span.stop, []) for span in spans), False):
            if batch.position > (position or 0):
                yield batch

    def _guess(self, document: Any) -> str:
        """The path of the one list of objects in an envelope; else the document itself."""
        found = list(_lists(document, "$"))
        if len(found) == 1 and found != ["$"]:
            self.reading.warn(
                tr(
                    f'The rows were taken from {found[0]}. "records" names another list; "$" reads it all.',
                    f"已从 {found[0]} 读取各行。可用“records”指定其他列表；“$”表示整个文档。",
                )
            )
        elif len(found) > 1:
            listed = ", ".join(found[:10])
            self.reading.warn(
                tr(
                    f'The document became one row. For a row per item, set "records" to one of: {listed}.',
                    f"整个文档读成了一行。若要每项一行，请把“records”设为以下之一：{listed}。",
                )
            )
        return found[0] if len(found) == 1 else "$"


def _lists(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        yield path
    elif isinstance(value, dict) and path.count(".") < 10:
        for key, item in value.items():
            if key and "." not in key:
                yield from _lists(item, f"{path}.{key}")


def _rows_at(value: Any, path: str) -> list[Any]:
    for key in filter(None, path.removeprefix("$").removesuffix("[*]").split(".")):
        if not isinstance(value, dict) or key not in value:
            missing = tr(f'"records": the JSON has no "{key}".', f"“records”：JSON 中没有“{key}”。")
            raise WindrowError(missing + did_you_mean(key, value if isinstance(value, dict) else ()))
        value = value[key]
    return value if isinstance(value, list) else [] if value is None else [value]
