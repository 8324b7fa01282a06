from collections.abc import Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text
from windrow.steps.base import About
from windrow.steps.options import OneOrMore, option
from windrow.steps.powers import Powers, powers_of


class Alert(Entry):
    about = About(
        label=Text("Send a message", "发送消息"),
        help=Text(
            "Sends a message to a chat bot, a mailbox or a webhook.",
            "向群机器人、邮箱或 Webhook 发送一条消息。",
        ),
        main="text",
        example=JobExample("- alert: {text: The prices are in., to: '${bot}'}"),
    )

    text: str = option("The message.", "内容", "消息的内容。")
    title: str = option("By default, the job's name.", "标题", "默认是作业的名称。", default="")
    to: OneOrMore[str] | None = option(
        'Addresses. By default, all of those under "alerts".',
        "发往",
        "地址。默认是作业的通知（alerts）中的全部地址。",
        default=None,
    )

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        return powers_of("host", options.get("to"))

    def run(self, job: JobContext) -> EntryOutcome:
        faults = job.alert(self.to, self.title, self.text)
        return EntryOutcome.success_if(not faults, " ".join(faults))
