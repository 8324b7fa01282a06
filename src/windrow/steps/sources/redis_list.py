import time
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any

import polars as pl

from windrow.flow import json_text
from windrow.language import Text, tr
from windrow.steps._redis import RedisListOptions, patiently
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, Name, option
from windrow.steps.queue_source import QueueSource, reader_name
from windrow.steps.runtime import Chunk, Context, Site
from windrow.steps.sinks._database import token
from windrow.tables import frames
from windrow.tables.redis.lists import Side, Taker
from windrow.tables.redis.server import Outage, RedisServer

_POLL_SECONDS = 0.1


class RedisList(RedisListOptions, QueueSource):
    about = About(
        label=Text("Redis list", "Redis 列表"),
        help=Text(
            "Takes addresses or JSON objects from a Redis list, set or sorted set, and waits for more. "
            "A crash loses none.",
            "从 Redis 列表、集合或有序集合中取出网址或 JSON 对象，取完后继续等待。即使崩溃也不会丢失。",
        ),
        example=Example(
            'redis_list: {url: "${redis}", key: start_urls, idle: 0, after: push}',
            before=None,
            after=[{"url": "https://example.com/a"}],
            setup="- rows: [{url: 'https://example.com/a'}]\n"
            "- write_redis: {url: '${redis}', key: start_urls, column: url, id: push}",
        ),
    )

    idle: float | None = option(
        "Stop once the list has been empty for this many seconds. By default, never.",
        "空闲时间",
        "列表连续为空达到此秒数后结束。默认永不结束。",
        default=None,
        ge=0,
    )
    into: Name = option(
        "The column for items that are not JSON objects. An object's keys become columns.",
        "输出列",
        "不是 JSON 对象的元素写入此列。JSON 对象的各个键各成一列。",
        default="url",
    )
    side: Side = option(
        "The end to take from. The right has the oldest of what LPUSH added, the left of what RPUSH did.",
        "取出的一端",
        "从哪一端取出。用 LPUSH 添加时最早的元素在右端（right），用 RPUSH 时在左端（left）。",
        default="right",
    )

    def endless(self) -> bool:
        return self.idle is None

    def adjustable(self) -> Collection[str]:
        return ("idle",)

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return Columns(open=True)

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        taker, position = self._taker(context), cursor or 0
        looking = context.preview or context.dry
        with closing(taker.server):
            for items in taker.peek() if looking else self._take(taker, position, context):
                position += len(items)
                yield self._chunk(items, position)

    def acknowledge(self, context: Context, cursor: Any) -> None:
        taker = self._taker(context)
        with closing(taker.server), suppress(Outage):  # the next one covers these too
            taker.release(cursor)

    def leave(self, context: Context, cursor: Any, unused: int) -> None:
        taker, position = self._taker(context), cursor or 0
        with closing(taker.server):
            while unused and (items := patiently(partial(taker.held_before, position))):
                while unused and items:
                    position -= 1
                    unused -= isinstance(self._row(items.pop()), dict)
            patiently(lambda: taker.release(position, put_back_rest=True))

    def _take(self, taker: Taker, position: int, context: Context) -> Iterator[list[bytes]]:
        active = time.monotonic()
        while True:
            try:
                items = taker.take(position)
            except Outage as outage:
                if not taker.begun:
                    raise  # the address may well be wrong
                context.warn(tr(f"Waited for {outage}", f"曾等待 {outage}"))
                items, active = [], time.monotonic()
            else:
                if not items and self.idle is not None and time.monotonic() >= active + self.idle:
                    return
            position += len(items)
            yield items
            if items:
                active = time.monotonic()
            else:
                time.sleep(_POLL_SECONDS)

    def _taker(self, context: Context) -> Taker:
        return Taker(RedisServer(self.url), self.key, self.side, reader_name(context), token(context))

    def _chunk(self, items: list[bytes], position: int) -> Chunk:
        read = list(map(self._row, items))
        failed = [
            {self.into: item.decode(errors="backslashreplace"), frames.CAUSE: cause}
            for item, cause in zip(items, read, strict=True)
            if isinstance(cause, str)
        ]
        rows = frames.from_dicts([row for row in read if isinstance(row, dict)])
        return Chunk(rows, position, pl.DataFrame(failed) if failed else None)

    def _row(self, item: bytes) -> dict[str, Any] | str:
        """A row, or why the item is none."""
        try:
            text = item.decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            return tr("the item is not UTF-8 text", "该元素不是 UTF-8 文本")
        if not text.startswith("{"):
            return {self.into: text}
        with suppress(ValueError, TypeError, RecursionError):
            if isinstance(found := json_text.parse(text), dict):
                frames.dump_json(found)  # or else one item that nests too deeply would stop every run
                row = {name: json_text.as_cell(found[name]) for name in frames.visible(found)}
                return row or {self.into: None}
        return tr("the item starts with { but is not a JSON object", "该元素以 { 开头，但不是 JSON 对象")
