"""What can be known to be wrong with a graph before any request or write."""

from collections.abc import Iterator
from dataclasses import replace

from windrow.engine.graph.build import ERRORS, Graph, Link, Node
from windrow.engine.graph.marking import stops_at_known
from windrow.engine.graph.mirroring import partial_mirrors
from windrow.errors import (
    Misfit,
    MissingFile,
    OptionError,
    Problem,
    WindrowError,
    missing_column,
)
from windrow.flow.values import texts_in
from windrow.language import tr
from windrow.steps.base import Sink, Source, Step
from windrow.steps.options import Columns
from windrow.tables.files.paths import spelled_like

ERROR_COLUMN = "error"


def check_graph(graph: Graph) -> None:
    """Work out each node's columns. Raises FlowError."""
    _imply_options(graph)
    checks = (
        _columns,
        _endless_waits,
        _shared_targets,
        _own_output,
        _replacing_with_new_rows,
        partial_mirrors,
        _loose_ends,
    )
    if problems := [problem for check in checks for problem in check(graph)]:
        raise Misfit(*(replace(each, message=graph.variables.redact(each.message)) for each in problems))


def _imply_options(graph: Graph) -> None:
    for node in graph.nodes.values():
        if type(node.step).defaults_among is not Step.defaults_among:
            before, after = (
                [each.declared for each in nodes]
                for nodes in (graph.ancestors(node), graph.descendants(node))
            )
            node.implied |= node.step.defaults_among(before, after)
            node.step = node.step.model_copy(update=node.implied)


def columns_of(graph: Graph, link: Link) -> Columns:
    node = graph.nodes[link.node]
    if link.output == ERRORS:
        return (node.given[0] if node.given else Columns(open=True)).plus(ERROR_COLUMN)
    return node.step.output_columns(link.output, node.columns) if link.output else node.columns


def _columns(graph: Graph) -> Iterator[Problem]:
    for node in graph.nodes.values():
        prefix = node.id[: node.id.rfind("/") + 1]
        node.given = [
            replace(columns_of(graph, link), source=str(link).removeprefix(prefix)) for link in node.inputs
        ]
        for index, given in enumerate(node.given):
            for name in (name for name in node.step.reads(index) if name not in given.names):
                if not given.open:
                    yield node.place.problem(
                        missing_column(name, list(given.names)), *_option_naming(node, name)
                    )
                node.given[index] = replace(node.given[index].plus(name), source=given.source)
        # What a source waits for may be the very step that makes its file or table.
        node.columns = Columns(open=True, pages=frozenset({""} if node.inputs else ()))
        if node.after and not node.inputs:
            continue
        try:
            node.columns = node.step.makes(node.given, node.site)
        except WindrowError as error:
            if isinstance(error, MissingFile) and node.site.workspace.stand_in("file", error.path):
                continue
            yield node.place.problem(str(error), *([error.option] if isinstance(error, OptionError) else []))


def _option_naming(node: Node, column: str) -> list[str]:
    return [key for key, value in node.options.items() if any(column in text for text in texts_in(value))][:1]


def _endless_waits(graph: Graph) -> Iterator[Problem]:
    endless = graph.endless()
    for node in graph.nodes.values():
        sources = [endless[link.node] for link in node.inputs if link.node in endless]
        awaited = [endless[id] for id in node.after if id in endless]
        if awaited or (sources and node.step.needs_end()):
            source = (awaited or sources)[0]
            yield node.place.problem(
                tr(
                    f'It needs all the rows, and "{source}" never ends. Add a limit first, or append.',
                    f"此步骤需要全部的行，而“{source}”永不结束。请在前面加 limit，或改用追加方式。",
                )
            )


def _targets_of(node: Node) -> list[str]:
    try:
        return node.step.targets(node.site) if isinstance(node.step, Sink) else []
    except WindrowError:
        return []  # reported with the columns


def _shared_targets(graph: Graph) -> Iterator[Problem]:
    writers: dict[object, Node] = {}
    for node in graph.nodes.values():
        places = node.step.places(node.site) if isinstance(node.step, Sink) and _targets_of(node) else []
        for place in places:
            first, target = writers.setdefault((place.file, place.name), node), place.shown
            if first is not node and not any(
                first.id in each.after for each in (node, *graph.ancestors(node))
            ):
                yield node.place.problem(
                    tr(
                        f'"{first.id}" writes to {target} too. Join the rows with union, or use "after".',
                        f"“{first.id}”也写入 {target}。请先用 union 合并，或用“after”等待它完成。",
                    )
                )


def _own_output(graph: Graph) -> Iterator[Problem]:
    """Find sources whose pattern takes in a file that the flow writes.

    Reading that file would double the rows; leaving it out could lose those that only it still holds.
    """
    for node in graph.nodes.values():
        if not isinstance(node.step, Source) or node.after:
            continue
        files = {str(node.site.path(name).resolve()): name for name in node.step.fingerprint(node.site)}
        for sink in graph.nodes.values() if len(files) > 1 else ():
            for target in _targets_of(sink):
                pattern = spelled_like(target)
                written = [name for file, name in files.items() if pattern.fullmatch(file)]
                if 0 < len(written) < len(files):  # all of them are files that are changed in place
                    yield node.place.problem(
                        tr(
                            f'The path also takes in {written[0]}, which "{sink.id}" writes. '
                            "Move that file to another folder and write there, or narrow the path.",
                            f"此路径也包含了“{sink.id}”写入的 {written[0]}。"
                            "请把该文件移到别的文件夹并改为写入那里，或缩小路径的范围。",
                        ),
                        "path",
                    )


def _replacing_with_new_rows(graph: Graph) -> Iterator[Problem]:
    for node in graph.nodes.values():
        if isinstance(node.step, Sink) and node.step.needs_end():
            for other in [each for each in graph.ancestors(node) if each.step.incremental()][:1]:
                yield node.place.problem(
                    tr(
                        f'It would replace all rows with the new ones from "{other.id}". Append or upsert.',
                        f"此步骤会用“{other.id}”给出的新行替换之前的全部数据。请改用追加或 upsert。",
                    )
                )
            replaces = _targets_of(node) and node.step.target_effect(node.given) == "replace"
            for other in [each for each in graph.ancestors(node) if replaces and stops_at_known(each)][:1]:
                yield node.place.problem(
                    tr(
                        f'It would replace all rows with those that "{other.id}" reads before it stops at '
                        f'known ones. Append or upsert, or give it all rows with "from: {other.inputs[0]}".',
                        f"“{other.id}”遇到已有的行就停止，此步骤会用它读到的那一部分替换全部数据。"
                        f"请改用追加或 upsert，或用“from: {other.inputs[0]}”取得全部的行。",
                    )
                )


def _loose_ends(graph: Graph) -> Iterator[Problem]:
    read = {link for node in graph.nodes.values() for link in node.inputs} | {graph.result}
    wanted = read | graph.set_aside
    for node in graph.nodes.values():
        if Link(node.id, ERRORS) in read:
            node.on_error = "route"
        elif node.on_error == "route":
            yield node.place.problem(
                tr(f'No step has "from: {node.id}.errors".', f"没有步骤使用“from: {node.id}.errors”。"),
                "on_error",
            )
        if isinstance(node.step, Source) and Link(node.id) not in wanted:
            yield node.place.problem(
                tr(
                    'No step reads its rows. Name it in a "from", or give the next source "combine: append".',
                    "没有步骤读取它的行。请在某个“from”中引用它，或给下一个数据来源加上“combine: append”。",
                )
            )
