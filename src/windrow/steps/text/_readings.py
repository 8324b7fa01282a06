"""What `find_fields` has found in each row's text, and what the run says of that."""

from collections import Counter
from dataclasses import dataclass, field

from windrow.language import Text, tr
from windrow.steps.runtime import Context, Notice
from windrow.tables.prose.labels import Cited, Source

BY_LABEL, BY_MODEL = (
    Text("cells found by label", "按标签找到的值"),
    Text("cells from the model", "模型给出的值"),
)
REQUESTS = Text("requests to the model", "向模型发出的请求")
SEVERAL = Text("cells with several values", "有多个不同取值的字段")
REJECTED = Text("answers not borne out", "原文无法印证的回答")
UNASKED = Text("rows that the model was not asked about", "未询问模型的行")
EMPTY = Text("rows with no field found", "没有找到任何字段的行")


@dataclass
class Reading:
    """What is known of one row's text."""

    source: Source = field(default_factory=lambda: Source(""))
    cells: dict[str, Cited] = field(default_factory=dict)
    open: list[str] = field(default_factory=list)  # the fields that no label has given a value
    counts: list[Text] = field(default_factory=list)
    fault: str | None = None


def report_counts(readings: list[Reading], context: Context) -> None:
    counts = Counter(label for each in readings for label in each.counts)
    counts[EMPTY] = sum(not (each.cells or each.fault or SEVERAL in each.counts) for each in readings)
    told = {
        SEVERAL: tr(
            '{count} cell(s) were left empty, since the text gives different values. See "several".',
            "有 {count} 个字段因原文给出多个不同的值而留空。可用“several”指定取法。",
        ),
        REJECTED: tr(
            "{count} of the model's answers were not counted, since the text does not bear them out.",
            "模型有 {count} 个回答在原文中找不到依据，未予采用。",
        ),
        UNASKED: tr(
            "The model was not asked about {count} row(s), so a run may find more in them.",
            "有 {count} 行没有询问模型，正式运行时可能找到更多字段。",
        ),
        EMPTY: tr("No field was found in {count} row(s).", "有 {count} 行没有找到任何字段。"),
    }
    for label, amount in (+counts).items():
        context.count(Notice.of(label, told[label]) if label in told else label, amount)
