from functools import partial
from typing import Any

import polars as pl

from windrow.language import Text, tr
from windrow.steps._redis import RedisListOptions, patiently
from windrow.steps.base import About, Example, Predictable, Sink, cell_cause
from windrow.steps.options import Column, as_it_goes_option, option
from windrow.steps.runtime import Context, Delivery, Outcome, Site, Writer
from windrow.steps.sinks._database import token
from windrow.tables import frames
from windrow.tables.files.encoders import JsonLines
from windrow.tables.redis.lists import MOST_AT_ONCE, Adder, Side
from windrow.tables.redis.server import RedisServer


class WriteRedis(RedisListOptions, Sink, Predictable):
    about = About(
        label=Text("Write to a Redis list", "写入 Redis 列表"),
        help=Text(
            "Adds each row to a Redis list as a JSON object, exactly once.",
            "把每一行作为 JSON 对象加入 Redis 列表，不重复，不遗漏。",
        ),
        example=Example(
            'write_redis: {url: "${redis}", key: "companies:items"}',
            before=[{"name": "青禾农业"}],
            after=[{"name": "青禾农业"}],
        ),
    )

    column: Column | None = option(
        "Add just this column's text, such as an address.",
        "列",
        "只写入此列的文字，例如网址。",
        default=None,
    )
    side: Side = option(
        "The end to add to: right is RPUSH, left is LPUSH.",
        "加入的一端",
        "加到哪一端：right 即 RPUSH，left 即 LPUSH。",
        default="right",
    )
    as_it_goes: bool = as_it_goes_option()

    def identifying_columns(self) -> list[str] | None:
        return self.reads(0) if self.column else None

    def destination(self, site: Site) -> str:
        return f"{RedisServer(self.url).shown} {self.key}"

    def stores_rows(self, site: Site) -> bool:
        return True

    def waits_for_verdict(self) -> bool:
        return not self.as_it_goes

    def rehearse(self, context: Context) -> Writer:
        return self.start(context)

    def start(self, context: Context) -> Writer:
        return _ListWriter(self, context)


class _ListWriter(Writer):
    def __init__(self, step: WriteRedis, context: Context) -> None:
        self.step, self.context = step, context
        self.adder = Adder(RedisServer(step.url), step.key, step.side, token(context))
        self.added: int
        self.published: int  # Redis has forgotten the count by then, and a retry may add more
        self.added, self.published = context.saved or (0, 0)
        self.adder.check()

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        outcome = Outcome(rows)
        if name := self.step.column:
            fault = pl.when(frames.col(name).is_null()).then(pl.lit(tr("is empty", "为空")))
            cause = cell_cause(name, rows.schema, fault).alias(frames.CAUSE)
            outcome = Outcome.checked(rows, rows.with_columns(cause))
        assert outcome.rows is not None
        for some in outcome.rows.iter_slices(MOST_AT_ONCE):
            if not self.context.dry:
                self._add(self._items(some))
            self.added += some.height
        return outcome

    def save(self) -> Any:
        return self.added, self.published

    def publish(self, complete: bool) -> list[Delivery]:
        if not self.context.dry:
            patiently(self.adder.forget)
        self.published = self.added
        return [Delivery(self.step.destination(self.context), self.added)]

    def rows_ahead(self) -> int:
        return max(0, self.adder.count() - self.added)

    def discard(self) -> None:
        self.adder.forget()

    def close(self) -> None:
        self.adder.server.close()

    def _items(self, rows: pl.DataFrame) -> list[bytes]:
        if name := self.step.column:
            texts = rows.select(frames.as_text(frames.col(name), rows.schema[name])).to_series()
            return [text.encode() for text in texts]
        return JsonLines().body(rows.drop(frames.hidden(rows.columns))).splitlines() or [b"{}"] * rows.height

    def _add(self, items: list[bytes]) -> None:
        had = max(patiently(partial(self.adder.add, self.added, items)), self.published)
        if had < self.added:
            lost = f"{had + 1:,}-{self.added:,}"
            self.context.warn(
                tr(
                    f"Redis has lost data since rows {lost} were added, so they may be gone from the list.",
                    f"写入第 {lost} 行之后 Redis 丢失过数据，这些行可能已不在列表中。",
                )
            )
