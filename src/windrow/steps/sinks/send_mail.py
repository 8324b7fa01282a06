import io
import mimetypes
import re
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

import polars as pl

from windrow.errors import WindrowError
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.messaging.mail import Account
from windrow.messaging.sending import Attachment
from windrow.steps.base import About, Example, Predictable, Sink
from windrow.steps.options import as_it_goes_option, option
from windrow.steps.powers import Powers, powers_of
from windrow.steps.runtime import Context, Delivery, Outcome, Site, Writer
from windrow.tables.frames import CAUSE
from windrow.tables.progress import pulse


class SendMail(Sink, Predictable):
    about = About(
        label=Text("Send a mail for each row", "逐行发送邮件"),
        help=Text(
            "Sends one mail for each row. Columns may name the server and the files, so use only values "
            "that you trust.",
            "每行发送一封邮件。服务器和附件都可以取自列，因此只可使用可信的值。",
        ),
        example=Example(
            "send_mail: {to: 'mailto://smtp.example.com?from=etl@example.com&to={who}', enabled: false}",
            before=[{"who": "li@example.com"}],
            after=[{"who": "li@example.com"}],
        ),
        for_imports=True,
    )

    to: Template = option(
        "A mail address as for alerts. Columns and parameters in it are escaped.",
        "发送到",
        "写法与通知的邮件地址相同。其中的列和参数会被转义。",
    )
    title: Template | None = option("The subject.", "标题", "邮件主题。", default=None)
    text: Template | None = option("The message.", "内容", "邮件正文。", default=None)
    html: bool = option("The message is HTML.", "HTML 正文", "正文是 HTML。", default=False)
    attach: Template | None = option(
        "Files or folders to attach, one on each line.",
        "附件",
        "要附上的文件或文件夹，每行一个。",
        default=None,
    )
    matches: Template | None = option(
        "In a folder, take only the files whose whole name fits this regular expression.",
        "名称匹配",
        "在文件夹中，只取名称完整匹配该正则表达式的文件。",
        default=None,
    )
    subfolders: bool = option(
        "Take files in subfolders too.", "包括子文件夹", "也取子文件夹中的文件。", default=False
    )
    zip: Template | None = option(
        "Pack the files into a zip file of this name.",
        "压缩为",
        "把附件压缩为此名称的 zip 文件。",
        default=None,
    )
    as_it_goes: bool = as_it_goes_option()

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        yield from powers_of("host", options.get("to"))
        yield from powers_of("path", options.get("attach"))

    def waits_for_verdict(self) -> bool:
        return not self.as_it_goes

    def start(self, context: Context) -> Writer:
        return _Mailer(self, context)

    def send(self, row: Mapping[str, Any], site: Site) -> None:
        title, text, paths, matches, packed = (
            each.render(row) if each else ""
            for each in (self.title, self.text, self.attach, self.matches, self.zip)
        )
        files = list(self._files(paths, matches, site))
        account = Account(self.to.render(row, lambda value, _: quote(value, safe="")))
        account.send(
            title, text, html=self.html, files=[_zipped(packed, files)] if packed and files else files
        )

    def _files(self, paths: str, matches: str, site: Site) -> Iterator[Attachment]:
        for path in map(site.path, dict.fromkeys(filter(None, paths.splitlines()))):
            inside = sorted(path.glob("**/*" if self.subfolders else "*"))
            chosen = [each for each in inside if each.is_file() and re.fullmatch(matches or ".*", each.name)]
            for file in chosen if path.is_dir() else [path]:
                kind = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
                yield Attachment(file.name, file.read_bytes(), kind)


def _zipped(name: str, files: list[Attachment]) -> Attachment:
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.writestr(file.name, file.data)
    return Attachment(name, packed.getvalue(), "application/zip")


class _Mailer(Writer):
    def __init__(self, step: SendMail, context: Context) -> None:
        self.step, self.context, self.seen = step, context, context.saved or 0
        # Each mail is noted at once, so that a resumed run does not send it again.
        self.record = context.scratch / "sent"
        self.sent = set(self.record.read_text(encoding="utf-8").split()) if self.record.exists() else set()

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        causes: list[str | None] = [None] * rows.height
        self.record.parent.mkdir(parents=True, exist_ok=True)
        with self.record.open("a", encoding="utf-8", buffering=1) as record:
            for place, row in enumerate(rows.iter_rows(named=True)):
                if self.context.dry or (number := str(self.seen + place)) in self.sent:
                    continue
                pulse()
                try:
                    self.step.send(row, self.context)
                    print(number, file=record)
                except (OSError, WindrowError, re.error) as error:
                    causes[place] = tr(f"The mail was not sent: {error}", f"邮件未能发出：{error}")
        self.seen += rows.height
        return Outcome.checked(rows, rows.with_columns(pl.Series(CAUSE, causes, pl.String)))

    def save(self) -> int:
        return int(self.seen)

    def publish(self, complete: bool) -> list[Delivery]:
        return []
