from pathlib import Path
from typing import Any

import polars as pl

from windrow.errors import OptionError, WindrowError
from windrow.flow.values import Substituted, parts_of
from windrow.language import Text, counted, tr
from windrow.messaging import mail, messengers, outbox
from windrow.messaging.digests import Channel, require_channel
from windrow.messaging.layout import one_line
from windrow.steps.base import About, Example, Predictable, Sink
from windrow.steps.options import Column, Columns, OneOrMore, Written, option
from windrow.steps.powers import Powers, powers_of
from windrow.steps.runtime import Context, Delivery, Outcome, Site, Writer
from windrow.steps.sinks._database import token
from windrow.steps.versions import digest
from windrow.tables import frames
from windrow.tables.operators.spool import Spool
from windrow.tables.progress import pulse

# DingTalk and WeCom take 20 messages a minute from a bot, and its alerts need some too.
MOST_MESSAGES = 15
_LONGEST_TITLE = 100


class SendDigest(Sink, Predictable):
    about = About(
        label=Text("Send a digest", "发送摘要"),
        help=Text(
            "Sends the rows to mail or a chat once the run has published. With no rows it sends nothing. "
            "Rows whose message failed go with the next one.",
            "运行的结果写入之后，把这些行发到邮箱或群聊。没有行则不发送；发送失败的行会随下一次发出。",
        ),
        main="to",
        example=Example(
            'send_digest: {to: "${site}/robot/send?access_token=practice", title: 今日公告}',
            before=[{"标题": "食堂改造项目中标公告"}],
            after=[{"标题": "食堂改造项目中标公告"}],
        ),
    )

    to: Written = option(
        "A DingTalk, Feishu or WeCom bot's URL, a webhook, or mail, as in "
        "mailtos://me@example.com:password@smtp.example.com:465?to=you@example.com. Keep it in a secret.",
        "发送到",
        "钉钉、飞书、企业微信群机器人或 Webhook 的网址，或邮件地址，如 "
        "mailtos://me@example.com:授权码@smtp.example.com:465?to=you@example.com。建议保存为密钥。",
    )
    title: Written | None = option(
        "The subject, or the first line. By default, the name of the flow's file.",
        "标题",
        "邮件主题或消息的第一行。默认为流程的文件名。",
        default=None,
    )
    columns: OneOrMore[Column] | None = option(
        "The columns to send. By default, all.", "发送的列", "要发送的列。默认全部发送。", default=None
    )
    attach: bool = option(
        "Send the rows as an Excel workbook, by mail or to WeCom.",
        "作为 Excel 附件",
        "把这些行作为 Excel 文件发送，适用于邮件和企业微信。",
        default=False,
    )
    secret: str | None = option(
        "The key to sign with, for DingTalk, Feishu and webhooks.",
        "加签密钥",
        "钉钉、飞书和 Webhook 用于签名的密钥。",
        default=None,
    )

    @classmethod
    def needed_powers(cls, options: Any) -> Powers:
        return powers_of("host", options.get("to"))

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        try:
            require_channel(self.to, self.secret, attach=self.attach)
        except (WindrowError, ValueError) as error:
            raise OptionError("to", str(error)) from None
        return inputs[0]

    def destination(self, site: Site) -> str:
        return messengers.recipients(self.to)

    def identifying_columns(self) -> list[str] | None:
        return self.reads(0) or None

    def fingerprint(self, site: Site) -> dict[str, str]:
        """Parameters may choose the recipient, and what is known to one is not to another."""
        chosen = [part.reference or part.text for part in parts_of(self.to) if isinstance(part, Substituted)]
        return {"to": digest(repr(chosen))}

    def announces(self) -> bool:
        return True

    def rehearse(self, context: Context) -> Writer:
        return self.start(context)

    def start(self, context: Context) -> Writer:
        if context.endless:
            raise WindrowError(
                tr(
                    "A digest is sent when a run ends, and this one never does. Store the rows, and "
                    "schedule another flow that sends the new ones.",
                    "摘要在运行结束时发送，而此流程永不结束。请先保存这些行，再用另一个定时流程发送新增的行。",
                )
            )
        return _DigestWriter(self, context)


class _DigestWriter(Writer):
    def __init__(self, step: SendDigest, context: Context) -> None:
        self.step, self.context = step, context
        self.spool = Spool(context.scratch / "rows.spool", context.saved or 0)
        self.title = one_line(step.title or Path(context.flow).stem)[:_LONGEST_TITLE]
        self.place = step.destination(context)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        self.spool.append(rows.select(map(frames.col, self.step.reads(0) or frames.visible(rows.columns))))
        return Outcome(rows)

    def save(self) -> Any:
        return self.spool.save()

    def publish(self, complete: bool) -> list[Delivery]:
        if not complete:
            return [Delivery(self.place, self.spool.height, Delivery.IN_RUN)]
        if self.context.dry:
            return [Delivery(self.place, self.spool.height, is_message=True)]
        with outbox.opened(self.context.workspace, self._sender()) as box:
            box.put(token(self.context), self.title, self.spool)
            piles = box.piles()
            due, why = sum(pile.height for pile in piles), self._send(box, piles)
        left = sum(pile.height for pile in piles)
        problem = tr(
            f"{counted(left, 'row')} for {self.place} will go with the next digest: {why}",
            f"发往 {self.place} 的 {left:,} 行将随下一次摘要发出：{why}",
        )
        return [Delivery(self.place, due - left, is_message=True, problem=problem if left else "")]

    def accept(self) -> list[Delivery]:
        return self.publish(complete=True)

    def _send(self, box: outbox.Outbox, piles: list[outbox.Pile]) -> str:
        """Returns why rows are left, if any are."""
        step, messages = self.step, 0
        channel = Channel(step.to, step.secret, attach=step.attach, warn=self.context.warn)
        for pile in piles:
            # A bot may demand a word that only the present title has.
            earlier = tr(f"{self.title} · earlier: {pile.title}", f"{self.title} · 补发：{pile.title}")
            while pile.height:
                if messages == MOST_MESSAGES:
                    return tr(
                        f"a run sends {MOST_MESSAGES} messages at most. Send less, or use mail.",
                        f"每次运行最多发送 {MOST_MESSAGES} 条消息。请减少行或列，或改用邮件。",
                    )
                pulse()
                message = channel.message(
                    self.title if pile.title == self.title else earlier, box.first_rows(pile)
                )
                try:
                    message.send()
                except WindrowError as error:
                    return str(error)
                box.take_out(pile, message.rows)
                messages += 1
        return ""

    def _sender(self) -> outbox.Sender:
        step, context, flow = self.step, self.context, Path(self.context.flow)
        typed = [part for part in parts_of(step.title or "") if isinstance(part, str)]  # dates vary
        folder = context.workspace.folder
        return outbox.Sender(
            flow=(flow.relative_to(folder) if flow.is_relative_to(folder) else flow).as_posix(),
            slot=digest(repr([context.step_id, step.fingerprint(context), typed])),
            recipient=digest(self.place if mail.is_mail(step.to) else step.to),
        )
