"""A preview or a plan leaves out the requests that are made for their effect, such as a webhook's."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import polars as pl

from windrow.engine.graph.build import Graph, Node
from windrow.engine.graph.sites import fixed_site
from windrow.language import Text, tr
from windrow.steps.base import Predictable, Sink, Transform
from windrow.steps.options import Columns
from windrow.steps.runtime import Context, Outcome, Site

NOT_SENT = Text("requests not sent", "未发送的请求")


def leave_out_unread(graph: Graph, *, shows_rows: bool, read_later: Collection[str] = ()) -> None:
    """Put a stand-in in place of each request step whose answers nothing reads.

    `shows_rows` says that someone looks at the rows, as in a preview. `read_later` are steps to keep anyway.
    """
    sent: list[Node] = []
    for node in [each for each in reversed(graph.nodes.values()) if each.step.makes_requests]:
        if node.id in read_later or _is_read(graph, node, shows_rows) or _opens_session(node, sent):
            sent.append(node)
        else:
            graph.nodes[node.id] = replace(node, step=_Unsent(request=node.step))


def _opens_session(node: Node, later: list[Node]) -> bool:
    """Whether the `later` requests may need its cookies: it logs in, or is the same for every row."""
    from windrow.steps.web._request_step import RequestStep

    assert isinstance(node.step, RequestStep)
    sites = [fixed_site(each) for each in (node, *later)]
    same_site = any(None in (sites[0], site) or site == sites[0] for site in sites[1:])
    return same_site and (node.step.sends_password() or set(node.step.reads(0)) <= {"url"})


def _is_read(graph: Graph, node: Node, shows_rows: bool) -> bool:
    from windrow.steps.web._request_step import RequestStep

    step = node.step
    assert isinstance(step, RequestStep)
    if step.reads_own_answers() or _page_is_read(graph, node):
        return True
    if not step.only_asks():
        return False
    # Whether a page is there, and where it leads, may be the result. After a sink it is a notice.
    later = graph.descendants(node)
    if any(isinstance(each.step, Sink) or "page_url" in each.step.reads(0) for each in later):
        return True
    return shows_rows and not any(isinstance(each.step, Sink) for each in graph.ancestors(node))


def _page_is_read(graph: Graph, node: Node) -> bool:
    """Whether a step reads the node's page, by its name or before another request takes its place."""
    from windrow.steps.web._page_step import PageStep
    from windrow.steps.web._request_step import PageRequest

    name, latest_in = node.step.into if isinstance(node.step, PageRequest) else None, {node.id}
    for each in graph.descendants(node):
        is_latest = any(link.node in latest_in for link in each.inputs)
        if isinstance(each.step, PageStep) and (each.step.column == name if each.step.column else is_latest):
            return True
        if is_latest and not isinstance(each.step, PageRequest):
            latest_in.add(each.id)
    return False


class _Unsent(Transform, Predictable):
    request: Any  # the step that it stands in for

    def reads(self, input: int) -> list[str]:
        return list(self.request.reads(input))

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        made: Columns = self.request.makes(inputs, site)
        return made

    def trusted_sites(self) -> list[str]:
        return list(self.request.trusted_sites())

    def token_columns(self) -> dict[str, bool]:
        return dict(self.request.token_columns())

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        context.count(NOT_SENT, rows.height)
        context.warn(
            tr(
                "No step reads the answers, so only a real run sends these requests. "
                'To see an answer, add an extract step or set "text_into".',
                "没有步骤读取这些请求的响应，因此只在正式运行时才发送。"
                "如需查看响应，请添加 extract 步骤或设置“text_into”。",
            )
        )
        return Outcome(rows.with_columns(page_url=pl.lit(None, pl.String)))
