"""What each request of a run was answered with, so that a retry or a replay need not ask again."""

from functools import cached_property
from pathlib import Path

from windrow.engine.graph.build import Graph, Node
from windrow.engine.graph.signature import sign
from windrow.engine.graph.sites import noted_tokens
from windrow.engine.history.record import Record
from windrow.engine.history.stored_run import PAGES_FOLDER
from windrow.engine.runtime.ledger import LEDGER_FILE, Ledger, LoggedRequest
from windrow.errors import WindrowError
from windrow.language import tr
from windrow.web.pages import PageStore

# It stands for a credential, both in a request's key and throughout an exported run.
REDACTED = "REDACTED"
# In a request's key, it comes before the digest of the row's headers and tokens.
ROW_PART = "\n"
_HEADER_CELLS = "header_cells"


class RecordedResponses:
    """An earlier run's request log and pages, opened for look-ups. Raises if they are no longer kept."""

    def __init__(self, folder: Path) -> None:
        gone = WindrowError(
            tr(
                "The pages of that run are no longer kept. Run the flow anew.",
                "该次运行的页面已不再保留。请重新运行流程。",
            )
        )
        if not (folder / LEDGER_FILE).exists():
            raise gone
        self.ledger, self.pages = Ledger(folder / LEDGER_FILE), PageStore(folder / PAGES_FOLDER)
        if not self.ledger.has_request_log() or (
            self.ledger.has_requested_pages() and not self.pages.folder.is_dir()
        ):
            self.ledger.close()
            raise gone
        self.ledger.index_request_log()

    def close(self) -> None:
        self.ledger.close()


def note_header_cells(ledger: Ledger, step: str, cells: list[list[str]]) -> None:
    """Note which cells in a step's headers count towards its requests' keys."""
    ledger.put(_HEADER_CELLS, (ledger.get(_HEADER_CELLS) or {}) | {step: cells})


class KeptAnswers:
    """Finds the earlier run's answers to one step's requests, and never gives a row another row's."""

    def __init__(
        self,
        responses: RecordedResponses,
        graph: Graph,
        node: Node,
        header_cells: list[list[str]],
        *,
        offline: bool,
    ) -> None:
        self.ledger, self.graph, self.node, self.offline = responses.ledger, graph, node, offline
        then = (self.ledger.get(_HEADER_CELLS) or {}).get(node.id)
        # Not so if the headers were edited, or the log is of release 0.1.0 or was exported.
        self._keyed_alike = then == header_cells
        one_token = node.step.token_columns() if len(noted_tokens(self.ledger)) == 1 else {}
        self._same_headers = then is None and all(column in one_token for _, column in header_cells)
        self._address_varies = bool(set(node.step.reads(0)) - {column for _, column in header_cells})

    def find(self, key: str, plain: str, row: int, number: int) -> LoggedRequest | None:
        """`key` is the request's, and `plain` its method, address and body alone."""
        found = self.ledger.find_request(key, self.node.id, row, number)
        if found or self._keyed_alike:
            return found
        if self._same_headers:
            return self.ledger.find_request(plain, self.node.id, row, number)
        stem = key.partition(ROW_PART)[0]
        if self._same_rows:
            found = self.ledger.request_at(self.node.id, row, number)
            return found if found and found.request.partition(ROW_PART)[0] in (stem, plain) else None
        alike = (
            self.ledger.requests_beginning(stem, ROW_PART, 2) if self.offline and self._address_varies else []
        )
        return alike[0] if len(alike) == 1 else None

    @cached_property
    def _same_rows(self) -> bool:
        """Whether the step gets the rows that it got then, so that a row's number tells its request."""
        record, checkpoint, now = self.ledger.record(Record), self.ledger.checkpoint(), sign(self.graph)
        if record is None or not record.signature.steps:
            return self.offline  # an exported run brings its flow along
        return record.signature.inputs == now.inputs and all(
            record.signature.steps.get(each.id) == now.steps[each.id]
            and (self.offline or not checkpoint.counts(each.id).failed)
            for each in self.graph.ancestors(self.node)
        )
