"""What `grab` returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from windrow.web.detect.listing import Listing, Row

if TYPE_CHECKING:
    import polars as pl

    from windrow.engine.audit.coverage import Coverage
    from windrow.engine.runtime.ledger import Failure
    from windrow.steps.runtime import Delivery


@dataclass(frozen=True)
class Grabbed:
    rows: list[Row]
    next: str | None  # the address of the page after the last one that was read
    listing: Listing | None = None  # the selectors; None for an article, or if nothing was found
    deliveries: list["Delivery"] = field(default_factory=list)
    failures: list["Failure"] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # why the rows are not complete
    warnings: list[str] = field(default_factory=list)
    by_script: bool = False  # a script turns the pager, so there may be a next page though `next` is None
    coverage: "Coverage | None" = None  # the rows beside the site's count, if a pager was followed

    @property
    def exit_code(self) -> int:
        return 3 if self.failures or self.problems else 0

    def frame(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(self.rows, schema=dict.fromkeys(self.rows[0] if self.rows else (), pl.String))

    def as_json(self) -> dict[str, Any]:
        return {"rows": self.rows, "next": self.next}


def export_rows(grabbed: Grabbed, path: Path) -> list["Delivery"]:
    from windrow.api.export import export

    return export([grabbed.frame()], path)
