"""Taking from and adding to Redis lists, in ways that survive a kill. Each script is one atomic change."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables.redis.server import RedisServer

Side = Literal["left", "right"]

# KEYS: the list or set; the items held; their owner, a hash of the run, the position of the first and the
# key's type; and the scores of the last of the held items, if they came from a sorted set.
_TAKE = """
local run, position, count, pop = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]
local kind = redis.call('type', KEYS[1]).ok
if kind ~= 'none' and kind ~= 'list' and kind ~= 'set' and kind ~= 'zset' then return kind end
local owner = redis.call('hget', KEYS[3], 'run')
if owner ~= run then
  if owner and ARGV[5] == 'known' then return false end
  redis.call('hmset', KEYS[3], 'run', run, 'first', position)
end
if kind ~= 'none' then redis.call('hset', KEYS[3], 'type', kind) end
local held = redis.call('llen', KEYS[2])
local start = position - redis.call('hget', KEYS[3], 'first')
if start > held then -- Redis has gone back to an older snapshot
  start = held
  redis.call('hset', KEYS[3], 'first', position - held)
end
for _ = held + 1, start + count do
  local item
  if kind == 'zset' then
    local best = redis.call('zpopmax', KEYS[1])
    item = best[1]
    if item then redis.call('rpush', KEYS[4], best[2]) end
  else
    item = redis.call(kind == 'set' and 'spop' or pop, KEYS[1])
  end
  if not item then break end
  redis.call('rpush', KEYS[2], item)
end
return redis.call('lrange', KEYS[2], start, start + count - 1)
"""
_RELEASE = """
local run, position, push = ARGV[1], tonumber(ARGV[2]), ARGV[3]
if redis.call('hget', KEYS[3], 'run') ~= run then return end
local done = position - redis.call('hget', KEYS[3], 'first')
if done > 0 then
  redis.call('ltrim', KEYS[2], done, -1)
  redis.call('hset', KEYS[3], 'first', position)
  redis.call('ltrim', KEYS[4], math.max(redis.call('llen', KEYS[4]) - redis.call('llen', KEYS[2]), 0), -1)
end
if push == '' then return end
local kind = redis.call('type', KEYS[1]).ok
if kind == 'none' then kind = redis.call('hget', KEYS[3], 'type') or 'list' end
if kind ~= 'list' and kind ~= 'set' and kind ~= 'zset' then return end -- the items stay held
for _ = 1, redis.call('llen', KEYS[2]) do
  local item, score = redis.call('rpop', KEYS[2]), redis.call('rpop', KEYS[4])
  if kind == 'zset' then
    redis.call('zadd', KEYS[1], 'nx', score or 0, item)
  else
    redis.call(kind == 'set' and 'sadd' or push, KEYS[1], item)
  end
end
redis.call('del', KEYS[3])
"""
# KEYS: the list, and the count of the items that the run has added to it.
_ADD = """
local position, push = tonumber(ARGV[1]), ARGV[2]
local added = tonumber(redis.call('get', KEYS[2]) or 0)
local first = 3 + math.max(added - position, 0)
if first <= #ARGV then
  redis.call(push, KEYS[1], unpack(ARGV, first))
  redis.call('set', KEYS[2], position + #ARGV - 2)
end
return added
"""
MOST_AT_ONCE = 1000  # Lua's `unpack` takes a few thousand


@dataclass
class Taker:
    """Moves items to a list of its own, where they stay until released. Positions count a run's items.

    The key holds a list, a set, or a sorted set, whose highest score comes first. The list of held items
    belongs to `reader`, not to the run, so a run that starts over begins with what is left there.
    """

    server: RedisServer
    key: str
    side: Side
    reader: str
    run: str
    begun: bool = False

    def peek(self) -> Iterator[list[bytes]]:
        """The items that a new run would take, left where they are."""
        with self.server.talking() as client:
            kind = os.fsdecode(client.type(self.key))  # a spider's own client may give text
            if kind not in ("none", "list", "set", "zset"):
                raise self._wrong_type(kind)
            yield from _list_items(client, self._keys[1], "left")
            if kind == "set":
                members = client.sscan_iter(self.key, count=MOST_AT_ONCE)
                yield from iter(lambda: list(islice(members, MOST_AT_ONCE)), [])
            elif kind == "zset":
                for start in range(0, client.zcard(self.key), MOST_AT_ONCE):
                    yield client.zrevrange(self.key, start, start + MOST_AT_ONCE - 1)
            else:
                yield from _list_items(client, self.key, self.side)

    def _wrong_type(self, kind: str) -> WindrowError:
        return WindrowError(
            tr(
                f'Redis {self.server.shown}: "{self.key}" is a {kind}, not a list, a set or a sorted set.',
                f"Redis {self.server.shown}：“{self.key}”的类型是 {kind}，不是列表、集合或有序集合。",
            )
        )

    def take(self, position: int, most: int = MOST_AT_ONCE) -> list[bytes]:
        known = "known" if self.begun or position else "new"
        items = self._script(_TAKE, position, most, f"{self.side[0]}pop", known)
        if isinstance(items, bytes):
            raise self._wrong_type(items.decode())
        if items is None:
            raise WindrowError(
                tr(
                    f'Another run of this flow has taken over reading "{self.key}".',
                    f"此流程的另一次运行已接手读取“{self.key}”。",
                )
            )
        self.begun = True
        return list(items)

    def held_before(self, position: int) -> list[bytes]:
        """The last few of the items before a position that are not released."""
        _, held, owner, _ = self._keys
        with self.server.talking() as client:
            count = position - int(client.hget(owner, "first") or position)
            return list(client.lrange(held, max(count - MOST_AT_ONCE, 0), count - 1)) if count > 0 else []

    def release(self, position: int, *, put_back_rest: bool = False) -> None:
        self._script(_RELEASE, position, f"{self.side[0]}push" if put_back_rest else "")

    @property
    def _keys(self) -> tuple[str, str, str, str]:
        owner = f"{self.key}:windrow:{self.reader}"
        return self.key, f"{owner}:held", owner, f"{owner}:scores"

    def _script(self, script: str, *arguments: object) -> Any:
        with self.server.talking() as client:
            return client.eval(script, 4, *self._keys, self.run, *arguments)


def _list_items(client: Any, key: str, side: Side) -> Iterator[list[bytes]]:
    for start in range(0, client.llen(key), MOST_AT_ONCE):
        last = start + MOST_AT_ONCE - 1
        yield client.lrange(key, start, last) if side == "left" else client.lrange(key, ~last, ~start)[::-1]


@dataclass
class Adder:
    """Adds each of a run's items once, however often it is given."""

    server: RedisServer
    key: str
    side: Side
    run: str

    def add(self, position: int, items: list[bytes]) -> int:
        """Returns how many items Redis had had from the run before."""
        with self.server.talking() as client:
            return int(client.eval(_ADD, 2, self.key, self._mark, position, f"{self.side[0]}push", *items))

    def count(self) -> int:
        """How many items Redis has had from the run."""
        with self.server.talking() as client:
            return int(client.get(self._mark) or 0)

    def forget(self) -> None:
        with self.server.talking() as client:
            client.delete(self._mark)

    def check(self) -> None:
        with self.server.talking() as client:
            kind = client.type(self.key).decode()
        if kind not in ("none", "list"):
            raise WindrowError(
                tr(
                    f'Redis {self.server.shown}: "{self.key}" is a {kind}. Rows can be added only to a list.',
                    f"Redis {self.server.shown}：“{self.key}”的类型是 {kind}，只能向列表中添加行。",
                )
            )

    @property
    def _mark(self) -> str:
        return f"{self.key}:windrow:{self.run}:added"
