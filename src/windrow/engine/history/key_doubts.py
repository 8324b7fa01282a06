"""Edits after which nobody can tell which rows a target has, so that appending could repeat them all."""

from collections.abc import Iterator

from windrow.engine.graph.build import Node
from windrow.engine.history.incremental import KnownKeys, Memory, key_stores
from windrow.engine.history.key_owners import former_key, is_gone
from windrow.engine.history.key_store import Owner
from windrow.flow.values import Substituted, parts_of, texts_in
from windrow.language import tr
from windrow.steps.base import Sink


def reasons_to_refuse(known: KnownKeys) -> Iterator[str]:
    """Call it once emptied targets are forgotten. A target that merges takes rows again without harm."""
    for memory in known.memories():
        keeper = memory.keeper
        sink = keeper.sinks[0]
        assert isinstance(sink.step, Sink)
        if memory.lists or sink.step.stops_early() or sink.step.target_effect(sink.given) != "append":
            continue
        if not known.is_emptied(keeper.target) and (cause := _cause(known, memory, sink)):
            yield tr(
                f"Windrow cannot tell which rows {keeper.target.shown} has: {cause} Or write to an empty "
                "target, or upsert, or run once with --full, which appends all rows to every target.",
                f"无法判断 {keeper.target.shown} 已有哪些行：{cause}也可以写入空的目标，或改用 upsert，"
                "或加 --full 运行一次（会向每个目标追加全部的行）。",
            )


def _cause(known: KnownKeys, memory: Memory, sink: Node) -> str | None:
    step = memory.keeper.node
    if memory.outdated:
        key = ", ".join(former_key(memory.outdated.owner, step) or ())
        return tr(
            f'they are known by "{key}", which is no longer the key of "{step.id}". Change it back.',
            f"这些行是按“{key}”记住的，而“{step.id}”的键已经变了。请改回原来的键。",
        )
    if memory.keeper.is_place and (former := _former_target(known, memory, sink)):
        return tr(
            f"it has rows, and may be {former} under a new name. If so, give it that name again.",
            f"它已有数据，可能是改了名的 {former}。如果是，请改回原名。",
        )
    if memory.keeper.follows_a_stop and isinstance(step.step, Sink) and not step.step.is_empty(step.site):
        return tr(
            f'no run has noted what it got from "{step.id}", which has rows already. Move its rows aside.',
            f"“{step.id}”已有数据，但没有记录表明其中哪些写入过这里。请先把这里的数据移走。",
        )
    return None


def _former_target(known: KnownKeys, memory: Memory, sink: Node) -> str | None:
    """One that this flow's last run wrote and it no longer names, and that the sink's may once have been."""
    assert isinstance(sink.step, Sink)
    filled_in = (part for text in texts_in(sink.options) for part in parts_of(text))
    if any(isinstance(part, Substituted) and part.text in memory.keeper.target.shown for part in filled_in):
        return None  # a name with a date or a parameter in it changes by itself
    ours, current = memory.keeper.owner, {each.target.address() for each in known.keepers}

    def is_ours(owner: Owner) -> bool:
        return owner.flow == ours.flow or (owner.recipe == ours.recipe and is_gone(owner, known.workspace))

    written = [
        each.facts() for each in key_stores(known.workspace) if any(is_ours(x.owner) for x in each.lists())
    ]
    last = max((float(facts.get("started", 0)) for facts in written), default=0)
    for facts in (each for each in written if float(each.get("started", 0)) == last):
        address = facts.get("address")
        if address and address not in current and sink.step.may_have_been(address, sink.site):
            return facts.get("shown", address)
    return None
