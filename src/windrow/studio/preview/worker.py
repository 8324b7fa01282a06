"""What the preview's process does with an order."""

from pathlib import Path

import polars as pl

from windrow.engine.graph.build import Node
from windrow.engine.samples import Cancelled, Sampler
from windrow.errors import WindrowError
from windrow.flow.workspace import Workspace
from windrow.language import tr
from windrow.steps.web._request_step import RequestStep
from windrow.studio.library import version_of
from windrow.studio.preview import questions
from windrow.studio.preview.forecast import forecast
from windrow.studio.preview.lineage import history
from windrow.studio.preview.models import PreviewRequest, Question, SimilarQuestion
from windrow.studio.preview.orders import Cancel, Order
from windrow.studio.preview.session import Sampled
from windrow.web.pages import PageStore

# Each process writes page files of its own, so that the pages of one that was killed stay readable.
_FILES_EACH = 100


class Worker:
    def __init__(self, workspace: Workspace, folder: Path, generation: int) -> None:
        self.workspace = workspace
        pages = PageStore(folder / "pages", end=generation * _FILES_EACH << 32)
        self.sampler = Sampler(folder / f"steps-{generation}", pages)
        self._exact: dict[str, pl.DataFrame] = {}
        self._number = 0
        self._cancel = Cancel(0, "newer")
        self._fetching = False

    def answer(self, number: int, order: Order) -> bytes:
        self._number = number
        if order.forget:
            self.sampler.forget()
            self._exact.clear()
        sampled = Sampled(order.flow)
        sampled.compute(self.sampler, order.request, self.workspace, self._before)
        if order.request.exact and order.request.wanted != "counts":
            self._fetching = False
            sampled.make_exact(order.request, self.workspace, self._exact, lambda _: self._stop_if_asked())
        if order.export:
            self._fetching = False
            found = forecast(
                order.export, sampled, order.request, self.workspace, lambda _: self._stop_if_asked()
            )
            return found.model_dump_json().encode()
        if order.cell is None and order.question is None:
            preview = sampled.preview(order.request)
            preview.version = version_of(order.flow.text)
            return preview.model_dump_json().encode()
        if (index := sampled.shown(order.request)) is None:
            raise WindrowError(tr("The preview has no rows.", "预览中没有数据。"))
        if order.question:
            return self._about_all_rows(order.question, sampled, index, order.request)
        assert order.cell
        return (
            history(sampled, sampled.shown_link(index, order.request), *order.cell).model_dump_json().encode()
        )

    def cancel(self, cancel: Cancel) -> None:
        """From another thread."""
        self._cancel = cancel
        self.sampler.inbox.put(self._stop_if_asked)

    def _about_all_rows(
        self, question: Question, sampled: Sampled, index: int, request: PreviewRequest
    ) -> bytes:
        self._fetching = False
        fetch_all = isinstance(question, SimilarQuestion) and question.fetch_all
        rows = sampled.all_rows(
            index, request, self.workspace, lambda _: self._stop_if_asked(), fetch_all=fetch_all
        )
        return questions.answer(question, rows).model_dump_json().encode()

    def _before(self, node: Node) -> None:
        self._fetching = False
        self._stop_if_asked()
        self._fetching = isinstance(node.step, RequestStep)

    def _stop_if_asked(self) -> None:
        if self._cancel.number == self._number and (self._cancel.reason == "user" or not self._fetching):
            raise Cancelled
