"""The workers that are alive, as they describe themselves in Redis."""

import hashlib
from contextlib import closing
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec

from windrow.engine.workers.cluster.protocol import LEFTOVER_SECONDS, ROSTER, member_key, queue_key
from windrow.errors import FlowError
from windrow.language import tr
from windrow.tables.redis.server import RedisServer

# Installs from git share a version number, so the modules that define messages are compared as well.
_MESSAGES = ("engine/workers/cluster/protocol.py", "engine/workers/wire.py", "web/messages.py")


class Member(msgspec.Struct):
    """Every version must be able to read this, so a new field needs a default."""

    id: str
    name: str
    version: str
    plugins: dict[str, str] = {}
    processes: int = 1  # for each run
    connections: int = 1  # likewise
    timeout: float = 15.0
    started: float = 0.0  # seconds since the epoch
    runs: int = 0  # being served now
    units: int = 0  # done since it started


def broker_at(url: str) -> RedisServer:
    try:
        return RedisServer(url)
    except ValueError as error:
        raise FlowError(f"--broker: {error}") from None


def live_workers(broker: str) -> list[Member]:
    """Raises WindrowError if Redis cannot be reached."""
    with closing(broker_at(broker)) as server, server.talking() as client:
        return members(client)


def members(client: Any) -> list[Member]:
    ids = sorted(each.decode() for each in client.smembers(ROSTER))
    found = dict(zip(ids, client.mget(list(map(member_key, ids))) if ids else (), strict=True))
    for id in (id for id, description in found.items() if description is None):
        withdraw(client, id)
    return [msgspec.json.decode(each, type=Member) for each in found.values() if each]


def announce(client: Any, member: Member) -> None:
    with client.pipeline() as pipe:
        pipe.set(member_key(member.id), msgspec.json.encode(member), px=int(member.timeout * 1000))
        pipe.sadd(ROSTER, member.id).expire(ROSTER, LEFTOVER_SECONDS).execute()


def withdraw(client: Any, id: str) -> None:
    with client.pipeline() as pipe:
        pipe.srem(ROSTER, id).delete(member_key(id), queue_key(id)).execute()


@cache
def version() -> str:
    package = Path(__file__).parents[3]
    text = "".join((package / name).read_text(encoding="utf-8") for name in _MESSAGES)
    return f"{metadata.version('windrow')}+{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def mismatch(member: Member, plugins: dict[str, str]) -> str | None:
    """Why a run on this machine, which has these plugins, cannot use the worker."""
    theirs, ours = {"Windrow": member.version, **member.plugins}, {"Windrow": version(), **plugins}
    for name in theirs | ours:
        if theirs.get(name) != ours.get(name):
            there, here = (each.get(name) or tr("not installed", "未安装") for each in (theirs, ours))
            return tr(
                f"worker {member.name} is refused: {name} is {there} there, and {here} here",
                f"已拒绝工作节点 {member.name}：它的 {name} 是 {there}，而本机是 {here}",
            )
    return None
