"""What each request of a run was answered with, so that a retry or a replay need not ask again."""

from pathlib import Path

from windrow.engine.history.stored_run import LEDGER_FILE, PAGES_FOLDER
from windrow.engine.runtime.ledger import Ledger
from windrow.errors import WindrowError
from windrow.language import tr
from windrow.web.pages import PageStore

# It stands for a credential, both in a request's key and throughout an exported run.
REDACTED = "REDACTED"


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
