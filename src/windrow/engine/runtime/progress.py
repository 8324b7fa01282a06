"""How far a run has got, as told to whoever watches it."""

from collections.abc import Callable
from dataclasses import dataclass

from windrow.language import tr


@dataclass(frozen=True)
class Progress:
    seconds: float
    pages: int
    rows: int  # that have left the last step
    rate: float  # pages a second lately; rows, in a flow that fetches nothing
    failed: int
    waiting_for: str | None

    def __str__(self) -> str:
        parts = [tr(f"{self.rows:,} rows", f"{self.rows:,} 行")]
        if self.pages:
            parts.insert(0, tr(f"{self.pages:,} pages", f"{self.pages:,} 页"))
        parts[0] += tr(f" ({self.rate:,.0f}/s)", f"（每秒 {self.rate:,.0f}）")
        parts += [tr(f"{self.failed:,} failed", f"{self.failed:,} 行失败"), f"{self.seconds:.0f} s"]
        if self.waiting_for:
            parts.append(tr(f"waiting for {self.waiting_for}", f"正在等待：{self.waiting_for}"))
        return " · ".join(parts)


Report = Callable[[Progress], None] | None
