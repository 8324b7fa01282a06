"""Tells of the files or tables that a sink with one for each value left as they were."""

from windrow.engine.graph.build import Graph
from windrow.engine.runtime.accounts import Account
from windrow.language import Text, tr
from windrow.steps.base import Sink
from windrow.steps.runtime import Notice
from windrow.tables.files.paths import spelled_like

LEFT_OVER = Text("left from before", "此前遗留")
_NAMED = 5


def report_left_overs(graph: Graph, account: Account, found: list[str]) -> None:
    """`found` is what the sink's writer gave. What the flow's other steps read or write is no left-over."""
    for node in graph.nodes.values() if found else ():
        step = node.step
        others = step.targets(node.site) if isinstance(step, Sink) and node is not account.node else []
        read = {str(node.site.path(name).resolve()) for name in node.step.fingerprint(node.site)}
        patterns = list(map(spelled_like, others))
        found = [each for each in found if each not in read and not any(p.fullmatch(each) for p in patterns)]
    if found:
        names = ", ".join(found[:_NAMED]) + ", …" * (len(found) > _NAMED)
        sentence = tr(
            f"{{count}} file(s) or table(s) of this pattern got no row in this run, "
            f"and still hold older ones: {names}",
            f"有 {{count}} 个同类的文件或表在本次运行中没有得到任何行，其中仍是以前的数据：{names}",
        )
        account.count(Notice.of(LEFT_OVER, sentence), len(found))
