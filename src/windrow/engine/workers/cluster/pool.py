"""The pool of a run with a broker. It accepts one answer to each order, and takes back what is overdue."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue

from windrow.engine.workers.cluster.broker import Broker
from windrow.engine.workers.cluster.dispatch import Dispatch, Parcel
from windrow.engine.workers.cluster.messages import LONGEST_BEAT, Answer, Member, Reply, mismatch, task_queue
from windrow.engine.workers.facts import Fact, Facts, Key
from windrow.engine.workers.pool import Inbox, Order, Pool, Worker
from windrow.flow import plugins
from windrow.language import tr

# An order that a full or starting worker declines goes straight to the next, unless it is older than this.
# Then it waits for its turn again, or else it might crowd the host's next request.
_FRESH_SECONDS = 0.1
_BUNDLES_PER_WORKER = 2


@dataclass
class _Peer:
    member: Member
    heard: float
    ready: bool = False
    informed: int = 0
    refusal: str | None = None


@dataclass
class _Task:
    units: list[int]
    due: float  # it is overdue unless a worker says by then that it holds it
    holder: str | None = None


@dataclass
class _Sent:
    order: Order
    since: float  # when the host's pace allowed it
    pieces: list[bytes] = field(default_factory=list)


class RemotePool(Pool):
    """Only workers whose process is ready count, so requests never pile up to start all at once."""

    def __init__(self, broker: str, inbox: Inbox, warn: Callable[[str], None]) -> None:
        super().__init__()
        self.broker, self.inbox, self.warn = Broker(broker), inbox, warn
        self._plugins = plugins.versions()
        self._dispatch: Dispatch | None = None
        self._outbox: SimpleQueue[Parcel | None] = SimpleQueue()
        self._run = ""
        self._outage: str | None = None
        self._peers: dict[str, _Peer] = {}
        self._ready: list[_Peer] = []
        self._tasks: dict[str, _Task] = {}
        self._sent: dict[int, _Sent] = {}
        self._facts = Facts()
        self._news: tuple[tuple[int, int], dict[Key, Fact]] = (0, 0), {}  # by first and last number

    def warm(self, workers: int = 1) -> None:
        if self._dispatch is None:
            self._dispatch = Dispatch(self.broker, task_queue(self._plugins), self, self.inbox.put)

    def connections(self, wanted: int) -> int:
        return sum(peer.member.connections for peer in self._ready)

    def waiting_for(self) -> str | None:
        if self._ready or self._outage:
            return self._outage
        refusals = [peer.refusal for peer in self._peers.values() if peer.refusal]
        if len(refusals) < len(self._peers):
            return tr("a worker to start", "工作节点启动")
        hint = "; ".join(refusals[:3]) or f"windrow worker --broker {self.broker.shown}"
        return tr(f"a worker ({hint})", f"工作节点（{hint}）")

    def close(self) -> None:
        if self._dispatch:
            self._dispatch.close()

    def submit(self, order: Order) -> None:
        self._facts = order.facts or self._facts
        self._send(_Sent(order, time.monotonic()))

    def on_connect(self, run: str, outbox: SimpleQueue[Parcel | None], now: float) -> None:
        self._run, self._outbox, self._outage = run, outbox, None
        self._offer_again(list(self._sent))  # these went into an outbox that nobody empties

    def on_outage(self, cause: str, now: float) -> None:
        # A worker may still be ready for the old name, and be heard before `on_connect` gives the new one.
        self._outage, self._run = cause, ""
        if self._sent:
            self.warn(tr(f"lost touch with the workers: {cause}", f"与工作节点失去联系：{cause}"))
        self._peers, self._ready, self._tasks = {}, [], {}
        self._take_back(list(self._sent), cause)

    def on_heartbeat(self, member: Member, online: bool, now: float) -> None:
        if not online:
            return self._forget(member.id, tr("it has left", "它已退出"))
        peer = self._peers.setdefault(member.id, _Peer(member, now))
        peer.member, peer.heard, peer.refusal = member, now, mismatch(member, self._plugins)
        standing = member.serving.get(self._run)
        peer.ready, peer.informed = (standing.ready, standing.informed) if standing else (False, 0)
        self._ready = [each for each in self._peers.values() if each.ready]
        if peer.refusal:
            self.warn(peer.refusal)
        if standing and standing.loss:
            self._warn_of(member.name, standing.loss)
        for task in filter(None, map(self._tasks.get, member.tasks)):
            task.holder, task.due = member.id, now + member.timeout

    def on_sent(self, task: str, units: list[int], now: float) -> None:
        patience = max((peer.member.timeout for peer in self._ready), default=0)
        self._tasks[task] = _Task(units, now + patience)

    def on_reply(self, task: str, reply: Reply, last: bool, now: float) -> None:
        if (held := self._tasks.get(task)) is None:
            return  # a late answer: its work has gone to another
        name = reply.worker
        if peer := self._peers.get(reply.worker):
            name, peer.informed = peer.member.name, reply.informed
            held.holder, held.due = reply.worker, now + peer.member.timeout
        for answer in reply.answers:
            self._accept(answer, name)
        if last:
            del self._tasks[task]
            if reply.loss:
                self._warn_of(name, reply.loss)
                self._take_back(held.units, f"{name}: {reply.loss}")
            else:
                self._offer_again(held.units)

    def on_tick(self, now: float) -> None:
        for id, peer in list(self._peers.items()):
            if now > peer.heard + peer.member.timeout:
                seconds = f"{peer.member.timeout:g}"
                self._forget(id, tr(f"no answer for {seconds} s", f"{seconds} 秒没有回应"))
        for id in [id for id, task in self._tasks.items() if now > task.due]:
            self._take_back(self._tasks.pop(id).units, tr("no answer", "没有回应"))

    def _send(self, sent: _Sent) -> None:
        number = next(self._numbers)
        self._sent[number] = sent
        # A worker that has fallen silent must not make every task carry ever more.
        lately = time.monotonic() - 3 * LONGEST_BEAT
        heard = [peer for peer in self._ready if peer.heard > lately] or self._ready
        informed = min((peer.informed for peer in heard), default=0)
        if self._news[0] != (span := (informed, self._facts.count)):
            self._news = span, self._facts.after(informed)
        order, share = sent.order, len(self._sent) // (_BUNDLES_PER_WORKER * max(1, len(self._ready))) or 1
        self._outbox.put(
            Parcel(number, order.job, order.payload, share, order.paced, informed, self._news[1])
        )

    def _accept(self, answer: Answer, machine: str) -> None:
        if (sent := self._sent.get(answer.unit)) is None:
            return
        if answer.start != sum(map(len, sent.pieces)):
            return  # a piece before it was lost
        sent.pieces.append(answer.body)
        if answer.last:
            del self._sent[answer.unit]
            take = sent.order.crashed if answer.crashed else sent.order.accept
            take(b"".join(sent.pieces), Worker(answer.process, machine))

    def _offer_again(self, units: list[int]) -> None:
        for sent in [self._sent.pop(unit) for unit in units if unit in self._sent]:
            if self._ready and time.monotonic() < sent.since + _FRESH_SECONDS:
                self._send(_Sent(sent.order, sent.since))
            else:
                (sent.order.give_back or self.submit)(sent.order)

    def _take_back(self, units: list[int], cause: str) -> None:
        orders = [self._sent.pop(unit).order for unit in units if unit in self._sent]
        self._reassign(orders, cause, all_to_blame=True)

    def _forget(self, worker: str, cause: str) -> None:
        if (peer := self._peers.pop(worker, None)) is None:
            return
        self._ready = [each for each in self._ready if each is not peer]
        if peer.ready:
            self._warn_of(peer.member.name, cause)
        for id in [id for id, task in self._tasks.items() if task.holder == worker]:
            self._take_back(self._tasks.pop(id).units, f"{peer.member.name}: {cause}")

    def _warn_of(self, name: str, cause: str) -> None:
        self.warn(
            tr(f"lost a process of worker {name}: {cause}", f"与工作节点 {name} 的一个进程失去联系：{cause}")
        )
