import hashlib
from typing import Any

import polars as pl

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable, Stateful
from windrow.steps.options import Column, OneOrMore, option
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.tables.frames import ROW, known_mark
from windrow.tables.keys import joint_key

NEW, CHANGED, KNOWN = Text("new", "新增"), Text("changed", "有变化"), Text("known", "已有")


class OnlyNew(Stateful, Predictable):
    about = About(
        label=Text("Only new rows", "只要新的行"),
        help=Text(
            "Drops the rows that an earlier run of this flow stored. Put it before a fetch to skip known "
            "detail pages. A row is known once a later sink has stored it and its run has finished.",
            "丢弃本流程之前的运行已保存过的行。放在 fetch 之前即可跳过已抓过的详情页。"
            "一行被后面的输出步骤保存、且该次运行结束后，才算已有。",
        ),
        main="key",
        example=Example("only_new: link", before=[{"link": "/a"}], after=[{"link": "/a"}]),
    )

    key: OneOrMore[Column] = option("The columns that identify a row.", "键", "用来识别一行的列。")
    compare: OneOrMore[Column] | None = option(
        "Also pass a known row if one of these columns has changed.",
        "比较的列",
        "已有的行若这些列有变化，也会放行。",
        default=None,
    )
    stop: bool = option(
        "Stop the steps before this one at the first known row, for lists that show the newest first.",
        "遇到已有的即停止",
        "遇到第一条已有的行就停止前面的步骤，适用于最新内容排在最前的列表。",
        default=False,
    )

    def incremental(self) -> bool:
        return True

    def stops_early(self) -> bool:
        return self.stop

    def start(self, context: Context) -> Operator:
        return _Sieve(self, context)


class _Sieve(Operator):
    def __init__(self, step: OnlyNew, context: Context) -> None:
        self.step, self.context = step, context
        self.stopped = bool(context.saved)

    def wants(self, ended: list[bool]) -> int | None:
        return None if self.stopped else super().wants(ended)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        keys = rows.select(joint_key(self.step.key, rows.schema)).to_series().to_list()
        contents = rows.select(joint_key(self.step.compare or (), rows.schema)).to_series()
        versions = [text and hashlib.sha256(text.encode()).hexdigest()[:32] for text in contents]
        stored = self.context.recall(keys)
        fresh = [old is None or (bool(new) and old != new) for old, new in zip(stored, versions, strict=True)]
        seen = len(fresh)
        if self.step.stop and False in fresh:
            self.stopped, seen = True, fresh.index(False) + 1
            fresh[seen:] = [False] * (len(fresh) - seen)
        new = stored[:seen].count(None)
        for label, amount in ((NEW, new), (CHANGED, sum(fresh) - new), (KNOWN, seen - sum(fresh))):
            if amount:
                self.context.count(label, amount)
        passed = rows.with_columns(known_mark(self.context.step_id, keys, versions)).filter(pl.Series(fresh))
        stopped_at = rows[ROW][seen - 1] if self.stopped else None
        return Outcome(passed, filtered=rows.height - passed.height, stopped_at=stopped_at)

    def save(self) -> Any:
        return self.stopped
