"""The pool of a run that has a broker: the processes that live workers lend it."""

from collections import Counter
from collections.abc import Callable

from windrow.engine.workers import wire
from windrow.engine.workers.cluster import roster
from windrow.engine.workers.cluster.links import Link, Links
from windrow.engine.workers.cluster.protocol import Frame
from windrow.engine.workers.cluster.roster import Member
from windrow.engine.workers.pool import Inbox, Pool
from windrow.flow import plugins
from windrow.language import tr


class RemotePool(Pool):
    """Only processes that have answered get work, so requests never pile up to start all at once."""

    workers: list[Link]

    def __init__(self, broker: str, inbox: Inbox, warn: Callable[[str], None]) -> None:
        super().__init__()
        self.server, self.inbox, self.warn = roster.broker_at(broker), inbox, warn
        self._links: Links | None = None
        self._starting: dict[str, Link] = {}  # by worker, which starts one at a time
        self._opened = Counter[str]()
        self._refusals: list[str] = []
        self._outage: str | None = None
        self._connections = 0
        self._plugins = plugins.versions()

    def warm(self, workers: int = 1) -> None:
        self._links = self._links or Links(self.server, self, self.inbox.put)

    def connections(self, wanted: int) -> int:
        return self._connections

    def waiting_for(self) -> str | None:
        if self.workers:
            return None
        if self._outage:
            return self._outage
        if self._starting:
            return tr("a worker to start", "工作节点启动")
        hint = "; ".join(self._refusals[:3]) or f"windrow worker --broker {self.server.shown}"
        return tr(f"a worker ({hint})", f"工作节点（{hint}）")

    def close(self) -> None:
        if self._links:
            self._links.close()

    def on_roster(self, members: list[Member], outage: str | None) -> None:
        self._outage, self._refusals = outage, []
        for member in members:
            if refusal := roster.mismatch(member, self._plugins):
                self._refusals.append(refusal)
                self.warn(refusal)
            elif not self._opened[member.id]:
                self._grow(member)

    def on_frame(self, link: Link, frame: Frame) -> None:
        if self._starting.get(link.member.id) is link:
            del self._starting[link.member.id]
            self.workers.append(link)
            self._connections += link.connections
        elif frame.kind != wire.PING and frame.number in link.orders:
            self._receive(link, frame.kind, frame.number, frame.body)

    def on_loss(self, link: Link, cause: str) -> None:
        self._opened[link.member.id] -= 1
        link.stop()
        name = link.member.name
        self.warn(
            tr(f"lost a process of worker {name}: {cause}", f"与工作节点 {name} 的一个进程失去联系：{cause}")
        )
        if link in self.workers:
            self._connections -= link.connections
            self.workers.remove(link)
            self._reassign(link, f"{name}: {cause}", all_to_blame=True)
        else:
            del self._starting[link.member.id]

    def _choose(self) -> Link:
        link = min(self.workers, key=lambda each: len(each.orders) / each.connections)
        # Equals take turns, so even a slow crawl is spread over the machines.
        self.workers.remove(link)
        self.workers.append(link)
        if link.orders or link.connections == 1:
            self._grow(link.member)
        return link

    def _grow(self, member: Member) -> None:
        assert self._links
        if member.id not in self._starting and self._opened[member.id] < member.processes:
            self._opened[member.id] += 1
            self._starting[member.id] = self._links.open(member)
