from typing import Any

import polars as pl

from windrow.language import Text
from windrow.steps._stopping import KnownGround
from windrow.steps.base import About, Example, Predictable, Stateful
from windrow.steps.options import Column, OneOrMore, option
from windrow.steps.runtime import Context, Operator, Outcome
from windrow.steps.versions import digest, is_same, versions_of
from windrow.tables.frames import PAGE, ROW, known_mark, visible
from windrow.tables.keys import has_value, joint_key, row_key, without_address

NEW, CHANGED, KNOWN = Text("new", "新增"), Text("changed", "有变化"), Text("known", "已有")


class OnlyNew(Stateful, Predictable):
    about = About(
        label=Text("Only new rows", "只要新的行"),
        help=Text(
            "Drops the rows that an earlier run of this flow stored. Put it before a fetch to skip known "
            "detail pages. Emptying the file or table brings the rows again.",
            "丢弃本流程之前的运行已保存过的行。放在 fetch 之前即可跳过已抓过的详情页。"
            "清空目标文件或表之后，这些行会重新出现。",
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
        "For lists that show the newest first: stop the steps before this one once known rows are reached. "
        "Pinned rows do not stop it.",
        "遇到已有的即停止",
        "适用于最新内容排在最前的列表：读到已有的内容就停止前面的步骤。置顶的行不会使它停止。",
        default=False,
    )

    def incremental(self) -> bool:
        return True

    def key_columns(self) -> list[str]:
        return list(self.key)

    def stops_early(self) -> bool:
        return self.stop

    def start(self, context: Context) -> Operator:
        return _Sieve(self, context)


class _Sieve(Operator):
    def __init__(self, step: OnlyNew, context: Context) -> None:
        self.step, self.context = step, context
        # Release 0.1.0 saved only whether it had stopped.
        self.stopped, ground = context.saved if isinstance(context.saved, list) else (context.saved, None)
        self.ground = KnownGround(ground)

    def wants(self, ended: list[bool]) -> int | None:
        return None if self.stopped else super().wants(ended)

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        keys = self._keys(rows)
        versions = versions_of(rows, self.step.compare or ())
        stored = self.context.recall(keys)
        fresh = [old is None or not is_same(old, new) for old, new in zip(stored, versions, strict=True)]
        seen = len(fresh)
        if self.step.stop and (last := self._last_wanted(rows, keys, stored, fresh)) is not None:
            self.stopped, seen = True, last + 1
            fresh[seen:] = [False] * (len(fresh) - seen)
        for place in self._shifted(rows, keys, fresh) if self.context.gets_records else ():
            fresh[place], stored[place] = False, versions[place]
        new, passing = stored[:seen].count(None), fresh.count(True)
        for label, amount in ((NEW, new), (CHANGED, passing - new), (KNOWN, seen - passing)):
            if amount:
                self.context.count(label, amount)
        passed = rows.with_columns(known_mark(self.context.step_id, keys, versions)).filter(pl.Series(fresh))
        stopped_at = rows[ROW][seen - 1] if self.stopped else None
        return Outcome(passed, filtered=rows.height - passed.height, stopped_at=stopped_at)

    def _shifted(self, rows: pl.DataFrame, keys: list[str], fresh: list[bool]) -> list[int]:
        """The places of the rows that an earlier page of this run had too, as when a list has just grown.

        All their cells must agree, since one key may have several rows. Equal rows on one page all pass.
        """
        if not (any(fresh) and PAGE in rows.columns) or self.context.endless:
            return []
        listed = rows.select(pl.Series(fresh) & has_value(self.step.key, rows.schema)).to_series()
        places, rows = listed.arg_true(), rows.filter(listed)
        # A column of addresses may hold that of each page, or that of the list's first page throughout.
        forms = rows.drop("page_url", strict=False), without_address(rows)
        shifted = pl.repeat(False, rows.height, eager=True)
        for number, form in enumerate(forms):
            cells = form.select(row_key(visible(form.schema), form.schema)).to_series()
            digests = [digest(f"{number}{keys[at]}{text}") for at, text in zip(places, cells, strict=True)]
            on_pages = [f"{each} {page}" for each, page in zip(digests, rows[PAGE], strict=True)]
            shifted |= self.context.first_seen(on_pages) & ~self.context.first_seen(digests)
        return places.filter(shifted).to_list()

    def _keys(self, rows: pl.DataFrame) -> list[str]:
        """A row with no value in its key is known by all that it holds."""
        keys, schema = rows.select(joint_key(self.step.key, rows.schema)).to_series(), rows.schema
        keyless = rows.select(~has_value(self.step.key, schema)).to_series()
        if keyless.any():
            whole = rows.filter(keyless).select(row_key(visible(schema), schema)).to_series()
            keys.scatter(keyless.arg_true(), [f"row {digest(text)}" for text in whole])
        return keys.to_list()

    def _last_wanted(
        self, rows: pl.DataFrame, keys: list[str], stored: list[str | None], fresh: list[bool]
    ) -> int | None:
        # A row that later steps dropped was never stored, and is old all the same.
        met = zip(self.context.met(keys), stored, fresh, strict=True)
        old = [bool(sure) and (version is None or not is_fresh) for sure, version, is_fresh in met]
        return self.ground.reached_at(rows, old)

    def save(self) -> Any:
        return [bool(self.stopped), self.ground.save()]
