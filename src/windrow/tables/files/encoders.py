"""Rows as the bytes of a text format. Each row's bytes depend on that row alone."""

import codecs
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import polars as pl

from windrow.language import Text, tr
from windrow.tables.files import formulas
from windrow.tables.frames import JSON, as_json, as_text, col, dump_json

_ESCAPED = Text(
    "cells marked with ' so that Excel shows them as text", "加了 ' 以免被 Excel 当作公式的单元格"
)
# What XML 1.0 cannot hold, even as a character reference.
NOT_XML = r"[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}]"


@dataclass
class Encoder:
    encoding: str = "utf-8"
    newline: str = "\n"

    def head(self, names: list[str]) -> bytes:
        """What comes before the rows, in UTF-8, as is all below."""
        return b""

    def body(self, rows: pl.DataFrame) -> bytes:
        raise NotImplementedError

    def write(self, rows: pl.DataFrame, file: BinaryIO) -> None:
        """Like `body`, but in the file's encoding and straight to it."""
        file.write(self.encode(self.body(rows)))

    def widen(self, lines: Iterable[str], late: list[str]) -> Iterator[str]:
        """Lines that were written before the columns `late` appeared, with those added as null."""
        return iter(lines)

    def document(self, names: list[str], batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
        yield self.head(names)
        yield from map(self.body, batches)

    @property
    def bom(self) -> bytes:
        return "".encode(self.encoding)

    @property
    def codec(self) -> str:
        """The encoding of what follows the BOM."""
        return {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(
            self.encoding, self.encoding
        )

    def encode(self, utf8: bytes) -> bytes:
        return utf8 if self.codec == "utf-8" else codecs.encode(utf8.decode(), self.codec)

    def faults(self, rows: pl.DataFrame) -> pl.Series | None:
        """Per row, why the encoding cannot hold it; None if it holds them all."""
        if self.codec.startswith(("utf", "gb18030")) or not rows.width:
            return None
        texts = rows.select(pl.concat_str(_texts(rows), ignore_nulls=True)).to_series()
        if self._fault(texts.str.join().item()) is None:
            return None
        return pl.Series([self._fault(text) for text in texts], dtype=pl.String)

    def _fault(self, text: str) -> str | None:
        try:
            text.encode(self.codec)
        except UnicodeEncodeError as error:
            return tr(
                f'{self.codec} has no "{text[error.start]}". Use the encoding gb18030 or utf-8.',
                f"{self.codec} 编码中没有“{text[error.start]}”。请改用 gb18030 或 utf-8。",
            )
        return None

    def _lines(self, rows: pl.DataFrame, line: pl.Expr) -> bytes:
        return render(rows, line, self.newline)


def render(rows: pl.DataFrame, line: pl.Expr, newline: str = "") -> bytes:
    """The text that `line` makes of each row, joined. Null is no line."""
    buffer = io.BytesIO()
    lines = rows.select(line).drop_nulls()
    lines.write_csv(buffer, include_header=False, quote_style="never", line_terminator=newline)
    return buffer.getvalue()


def xml_text(value: pl.Expr) -> pl.Expr:
    return value.str.replace_many(["&", "<", ">", "\r"], ["&amp;", "&lt;", "&gt;", "&#13;"])


def _texts(rows: pl.DataFrame) -> list[pl.Expr]:
    return [as_text(col(name), dtype).alias(name) for name, dtype in rows.schema.items()]


@dataclass
class Csv(Encoder):
    separator: str = ","
    guard: bool = True  # against formulas
    quote: bool = True
    header: bool = True
    count: Callable[[Text, int], None] = lambda label, amount: None

    def head(self, names: list[str]) -> bytes:
        if not self.header:
            return b""
        return self.body(pl.DataFrame({str(index): [name] for index, name in enumerate(names)}))

    def body(self, rows: pl.DataFrame) -> bytes:
        buffer = io.BytesIO()
        if rows.width:
            self._write_utf8(rows, buffer)
        return buffer.getvalue()

    def write(self, rows: pl.DataFrame, file: BinaryIO) -> None:
        if self.codec == "utf-8":
            self._write_utf8(rows, file)
        else:
            super().write(rows, file)

    def _write_utf8(self, rows: pl.DataFrame, file: BinaryIO) -> None:
        if set(rows.dtypes) != {pl.String()}:
            rows = rows.select(_texts(rows))
        if self.guard:
            rows, escaped = formulas.escape(rows)
            if escaped:
                self.count(_ESCAPED, escaped)
        rows.write_csv(
            file,
            include_header=False,
            separator=self.separator,
            line_terminator=self.newline,
            quote_style="necessary" if self.quote else "never",
        )

    def widen(self, lines: Iterable[str], late: list[str]) -> Iterator[str]:
        end, quotes = self.separator * len(late) + self.newline, 0
        for line in lines:
            quotes += line.count('"')
            yield line if quotes % 2 else line.removesuffix(self.newline) + end


class JsonLines(Encoder):
    def body(self, rows: pl.DataFrame) -> bytes:
        if not rows.width:
            return b""
        if self.newline == "\n" and all(dtype in (pl.String, pl.Int64) for dtype in rows.dtypes):
            buffer = io.BytesIO()
            rows.write_ndjson(buffer)
            return buffer.getvalue()
        pieces: list[pl.Expr] = []
        for name, dtype in rows.schema.items():
            value = as_json(col(name), dtype).ext.storage()
            if dtype == JSON:
                value = value.str.replace_all(r"[\r\n]\s*", "")
            pieces += [pl.lit(("," if pieces else "{") + dump_json(name) + ":"), value.fill_null("null")]
        return self._lines(rows, pl.concat_str(*pieces, pl.lit("}")))

    def widen(self, lines: Iterable[str], late: list[str]) -> Iterator[str]:
        end = "".join(f",{dump_json(name)}:null" for name in late) + "}\n"
        return (line[:-2] + end for line in lines)


class JsonArray(JsonLines):
    def document(self, names: list[str], batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
        yield b"["
        comma = b""
        for lines in filter(None, map(self.body, batches)):
            yield comma + b"\n" + lines[:-1].replace(b"\n", b",\n")
            comma = b","
        yield b"\n]\n"


@dataclass
class Xml(Encoder):
    warn: Callable[[str], None] = lambda message: None

    def document(self, names: list[str], batches: Iterable[pl.DataFrame]) -> Iterator[bytes]:
        label = self.encoding.removesuffix("-sig")
        yield f'<?xml version="1.0" encoding="{label}"?>\n<rows>\n'.encode()
        tags = self._tags(names)
        for rows in batches:
            cells = (
                f"<{tag}>" + xml_text(value) + f"</{tag}>"
                for tag, value in zip(tags, _texts(rows), strict=True)
            )
            yield self._lines(
                rows, pl.concat_str(pl.lit("<row>"), *cells, pl.lit("</row>"), ignore_nulls=True)
            )
        yield b"</rows>\n"

    def faults(self, rows: pl.DataFrame) -> pl.Series | None:
        cause = tr("XML cannot hold control characters.", "XML 无法保存控制字符。")
        bad = pl.any_horizontal(False, *(value.str.contains(NOT_XML) for value in _texts(rows)))
        causes = rows.select(pl.when(bad).then(pl.lit(cause))).to_series()
        others = super().faults(rows)
        return causes if others is None else causes.fill_null(others)

    def _tags(self, names: list[str]) -> list[str]:
        tags: list[str] = []
        for name in names:
            tag = re.sub(r"[^A-Za-z0-9_.À-ÖØ-öø-ÿ\u4e00-\u9fa5-]|^(?=[0-9.-])", "_", name)
            while tag in tags or (tag != name and tag in names):
                tag += "_"
            if tag != name:
                self.warn(tr(f'In XML, "{name}" is <{tag}>.', f"列“{name}”在 XML 中写作 <{tag}>。"))
            tags.append(tag)
        return tags


class Lines(Encoder):
    """The one column's values as they are, a line each."""

    def body(self, rows: pl.DataFrame) -> bytes:
        return self._lines(rows, _texts(rows)[0]) if rows.width else b""
