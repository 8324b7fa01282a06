"""The messages of a digest: how many rows fit one, and how it gets to each kind of address."""

import json
import re
import tempfile
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import NamedTuple

import polars as pl
from pathvalidate import sanitize_filename

from windrow.errors import WindrowError
from windrow.language import counted, tr
from windrow.messaging import layout, mail, messengers
from windrow.messaging.sending import Attachment, with_tries
from windrow.tables import frames
from windrow.tables.files import write_excel
from windrow.tables.files.encoders import JsonLines
from windrow.tables.operators.spool import Spool

_MOST_FILE_BYTES = 10_000_000  # most mail servers take 20 MB once it is encoded, and so does WeCom
_TABLE_ROWS = 200
_TABLE_BYTES = 500_000
_HOOK_ROWS = 1000
_HOOK_BYTES = 1_000_000


class Message(NamedTuple):
    rows: int  # how many of the first rows it carries
    send: Callable[[], None]  # raises WindrowError


class Channel:
    def __init__(
        self, address: str, secret: str | None, *, attach: bool, warn: Callable[[str], None]
    ) -> None:
        self.address, self.secret, self.attach, self.warn = address, secret, attach, warn

    def message(self, title: str, rows: pl.DataFrame) -> Message:
        """One for as many of the first rows as it can take, and at least one."""
        if mail.is_mail(self.address):
            return self._mail(title, rows)
        if self.attach:
            rows, file = self._workbook(title, rows)
            return self._sending(rows.height, layout.unmarked(_headed(title, rows.height)), "", {}, file)
        if messengers.is_webhook(self.address):
            return self._hook(title, rows)
        return self._chat(title, rows)

    def _mail(self, title: str, rows: pl.DataFrame) -> Message:
        file = None
        shown = _leading(rows, _TABLE_ROWS, _TABLE_BYTES)
        if self.attach or shown.height < rows.height:
            rows, file = self._workbook(title, rows)
        note = tr("The rows are in the attached workbook.", "全部数据见附件。") if file else ""
        table = "" if self.attach else layout.html_table(rows.columns, _texts(shown.head(rows.height)))
        subject = _headed(title, rows.height)
        body = f"<p><b>{escape(subject)}</b></p>\n{f'<p>{note}</p>' if note else ''}\n{table}"

        def send() -> None:
            try:
                files = [file] if file else []
                with_tries(partial(mail.Account(self.address).send, subject, body, html=True, files=files))
            except mail.PartlySent as error:  # sent again, it would reach the others twice
                self.warn(str(error))

        return Message(rows.height, send)

    def _chat(self, title: str, rows: pl.DataFrame) -> Message:
        fits, title = messengers.size_check(self.address, self.secret), layout.unmarked(title)
        text, count = "", 0
        for row in _texts(rows.head(_TABLE_ROWS)):
            longer = f"{text}\n{layout.chat_entry(rows.columns, row)}\n"
            if not fits(_headed(title, count + 1), longer):
                if count:
                    break
                self.warn(
                    tr(
                        "A row is too long for one message, and was shortened. Choose fewer columns.",
                        "有一行超出了单条消息的长度，已被截断。请减少所选的列。",
                    )
                )
            text, count = longer, count + 1
        return self._sending(count, _headed(title, count), text.rstrip(), {})

    def _hook(self, title: str, rows: pl.DataFrame) -> Message:
        rows = _leading(rows, _HOOK_ROWS, _HOOK_BYTES)
        text = "\n\n".join(layout.chat_entry(rows.columns, row) for row in _texts(rows))
        records = [json.loads(line, parse_float=_number) for line in JsonLines().body(rows).splitlines()]
        return self._sending(rows.height, _headed(title, rows.height), text, {"rows": records})

    def _sending(
        self, rows: int, title: str, text: str, facts: dict[str, object], file: Attachment | None = None
    ) -> Message:
        deliver = partial(messengers.deliver, self.address, self.secret, title, text, facts, file)
        return Message(rows, partial(with_tries, deliver))

    def _workbook(self, title: str, rows: pl.DataFrame) -> tuple[pl.DataFrame, Attachment]:
        with tempfile.TemporaryDirectory(prefix="windrow-", ignore_cleanup_errors=True) as folder:
            while True:
                table, path = Spool(Path(folder, "rows")), Path(folder, "rows.xlsx")
                table.append(rows)
                with path.open("wb") as file:
                    write_excel.write(file, table, "Sheet1", self.warn)
                if path.stat().st_size <= _MOST_FILE_BYTES or rows.height == 1:
                    name = sanitize_filename(title, platform="universal")[:60] or "rows"
                    return rows, Attachment(f"{name}.xlsx", path.read_bytes())
                rows = rows.head(rows.height // 2)


def require_channel(address: str, secret: str | None, *, attach: bool) -> None:
    """Raises WindrowError or ValueError."""
    messengers.require_address(address, secret)
    if attach and not messengers.takes_files(address):
        raise WindrowError(
            tr(
                "This address takes no files. A workbook can go by mail or to a WeCom bot.",
                "此地址不能接收文件。Excel 附件可通过邮件或企业微信群机器人发送。",
            )
        )


def _headed(title: str, rows: int) -> str:
    return tr(f"{title} ({counted(rows, 'row')})", f"{title}（{rows:,} 条）")


def _as_texts(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(
        frames.as_text(frames.col(name), dtype).alias(name) for name, dtype in rows.schema.items()
    )


def _texts(rows: pl.DataFrame) -> list[layout.Row]:
    return list(_as_texts(rows).iter_rows())


def _leading(rows: pl.DataFrame, most_rows: int, most_bytes: int) -> pl.DataFrame:
    sizes = _as_texts(rows.head(most_rows)).select(pl.sum_horizontal(pl.all().str.len_bytes()).cum_sum())
    return rows.head(max(1, int((sizes.to_series() <= most_bytes).sum())))


def _number(written: str) -> float | str:
    """A number that a float would change stays text."""
    return (
        float(written)
        if len(re.sub(r"\D", "", written)) <= 15 or repr(float(written)) == written
        else written
    )
