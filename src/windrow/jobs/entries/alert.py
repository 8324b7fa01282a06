from windrow.jobs.context import Surroundings
from windrow.jobs.entry import Done, Entry
from windrow.language import Text
from windrow.steps.options import OneOrMore, option


class Alert(Entry):
    help = Text("Sends a message.", "发送一条消息。")
    main = "text"

    text: str = option("The message.", "内容", "消息的内容。")
    title: str = option("By default, the job's name.", "标题", "默认是作业的名称。", default="")
    to: OneOrMore[str] | None = option(
        'Addresses. By default, all of those under "alerts".',
        "发往",
        "地址。默认是“alerts”中的全部地址。",
        default=None,
    )

    def run(self, job: Surroundings) -> Done:
        faults = job.alert(self.to, self.title, self.text)
        return Done.check(not faults, " ".join(faults))
