from collections.abc import Mapping
from typing import Any

from windrow.jobs.context import JobContext
from windrow.jobs.entries._running import outcome_of
from windrow.jobs.entry import Entry, EntryOutcome, JobExample
from windrow.language import Text
from windrow.steps.base import About
from windrow.steps.options import option
from windrow.steps.powers import Powers
from windrow.steps.registry import step_class


class Mail(Entry):
    about = About(
        label=Text("Send a mail", "发送邮件"),
        help=Text(
            "Sends one mail, which may be HTML and have files attached.",
            "发送一封邮件，可用 HTML 正文，可带附件。",
        ),
        example=JobExample(
            "- mail: {letter: {to: '${secret.mail}', attach: prices.csv}, enabled: false}\n"
            "- log: It is left out.",
            messages=["It is left out."],
        ),
        for_imports=True,
    )

    letter: dict[str, Any] = option("The options of the step send_mail.", "邮件", "步骤 send_mail 的各选项。")

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers | None:
        letter = options.get("letter")
        return step_class("send_mail").needed_powers(letter) if isinstance(letter, dict) else None

    def run(self, job: JobContext) -> EntryOutcome:
        return outcome_of(
            job.run_steps({"range": 1}, {"send_mail": job.written["letter"], "on_error": "stop"})
        )
