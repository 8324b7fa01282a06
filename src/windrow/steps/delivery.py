"""What a sink reports once it has published. Apart from `runtime`, so that reading one needs no Polars."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from windrow.language import Text, counted, tr

REPLACED = Text("replaced", "被替换")  # a plan's counter: the rows of a target that would be replaced whole


@dataclass(frozen=True)
class Delivery:
    """Where a sink's rows went."""

    IN_RUN: ClassVar[str] = "the run"  # as `waiting`: the rows are in the run's own folder

    target: str  # never with a password in it
    rows: int
    waiting: str | None = None  # where they wait instead, if the old target was left as it was
    reason: str = ""  # why they wait; the engine fills it in
    is_message: bool = False  # the rows were sent, not stored
    problem: str = ""  # why the run is not complete, though the sink has taken all its rows

    def because(self, reason: str) -> Self:
        return replace(self, reason=reason) if self.waiting else self

    def __str__(self) -> str:
        target, rows, reason = self.target, self.rows, self.reason
        if self.is_message:
            return tr(f"Sent {counted(rows, 'row')} to {target}", f"已向 {target} 发送 {rows:,} 行")
        if not self.waiting:
            return tr(f"Wrote {counted(rows, 'row')} to {target}", f"已向 {target} 写入 {rows:,} 行")
        if not rows and reason:
            return tr(f"{target} was left as it was, because {reason}.", f"因为{reason}，{target} 保持原样。")
        if not rows:
            return tr(f"{target} was left as it was.", f"{target} 保持原样。")
        left = (
            tr(f"{target} was left as it was, because {reason}", f"因为{reason}，{target} 保持原样")
            if reason
            else tr(f"{target} was left as it was", f"{target} 保持原样")
        )
        place = tr("this run", "本次运行中") if self.waiting == self.IN_RUN else self.waiting
        return tr(
            f"{left}: the new result ({counted(rows, 'row')}) waits in {place}.",
            f"{left}：新的结果（{rows:,} 行）暂存于 {place}。",
        )


@dataclass(frozen=True)
class Change:
    """What publishing rows that wait would do to a target as it is now."""

    target: str
    rows: int  # that wait
    overwritten: int | None = 0  # of the target's rows, those that would go or differ; None if unknown
    replaced: int | None = None  # if the whole target is replaced: how many rows it has
    modified: float | None = None  # when the target last changed, where that is known, as `time.time`
    gone: int = 0  # besides those that are overwritten: rows that would be deleted or closed

    @property
    def shrinks(self) -> bool:
        return self.rows < (self.replaced or 0) or self.gone > 0

    @property
    def destroys(self) -> bool:
        """Whether something that is stored might be lost."""
        return self.overwritten != 0 or self.gone > 0

    def __str__(self) -> str:
        target, rows, lost = self.target, counted(self.rows, "row"), self.overwritten
        if lost is None:
            return tr(
                f"{target}: what this would remove or overwrite cannot be told beforehand.",
                f"{target}：无法预先得知会删除或覆盖哪些内容。",
            )
        if self.replaced is not None:
            return tr(
                f"{target} has {counted(self.replaced, 'row')} and would have {self.rows:,}: "
                f"{lost:,} of those that it has would be removed or overwritten.",
                f"{target} 现有 {self.replaced:,} 行，之后将有 {self.rows:,} 行："
                f"现有的行中有 {lost:,} 行会被删除或覆盖。",
            )
        gone = tr(
            f" {counted(self.gone, 'row')} would count as gone.", f"另有 {self.gone:,} 行会被视为已消失。"
        )
        return tr(
            f"{target} would get {rows}, which overwrite {lost:,} of those that it has.",
            f"{target} 将写入 {self.rows:,} 行，覆盖现有的 {lost:,} 行。",
        ) + (gone if self.gone else "")


@dataclass(frozen=True)
class Removal:
    """What a sink that mirrors its rows would take from its target."""

    had: int = 0  # the rows of the target that it answers for
    gone: int = 0
    elsewhere: bool = False  # it answers for a part of the target, and all its rows lie outside that
