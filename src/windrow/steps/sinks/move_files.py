import hashlib
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any, Literal, Self, TextIO

import polars as pl
from pydantic import model_validator

from windrow.errors import WindrowError
from windrow.flow.held_files import delete
from windrow.flow.template import Template
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Sink
from windrow.steps.options import as_it_goes_option, option
from windrow.steps.powers import Powers
from windrow.steps.runtime import Context, Delivery, Outcome, Site, Writer
from windrow.tables.files.moving import Existing, transfer
from windrow.tables.frames import CAUSE
from windrow.tables.keys import first_alike


class MoveFiles(Sink, Predictable):
    about = About(
        label=Text("Move, copy or delete files", "移动、复制或删除文件"),
        help=Text(
            "Moves, copies or deletes one file for each row. Columns may hold whole paths, so use only "
            "values that you trust.",
            "每行移动、复制或删除一个文件。列中可以是完整路径，因此只可使用可信的值。",
        ),
        example=Example(
            "move_files: {path: '{name}', to: 'done/{name}'}",
            before=[{"name": "a.txt"}],
            after=[{"name": "a.txt"}],
            files={"a.txt": "春"},
        ),
    )

    path: Template = option("The file.", "文件", "要处理的文件。")
    to: Template | None = option("Its new path.", "新路径", "文件的新路径。", default=None)
    action: Literal["move", "copy", "delete"] = option(
        "What to do.", "操作", "移动、复制或删除。", default="move"
    )
    existing: Literal["number", "fail", "keep", "replace"] | None = option(
        'If the new path is taken: number the new file, as in "a (2).csv", fail the row, keep both as they '
        "are, or replace that file. By default a move numbers and a copy fails.",
        "目标已存在时",
        "新路径已存在时：给新文件编号（number，如“a (2).csv”）、该行失败（fail）、两者都不动（keep），"
        "或覆盖（replace）。默认移动时编号，复制时失败。",
        default=None,
    )
    as_it_goes: bool = as_it_goes_option()

    @model_validator(mode="after")
    def _has_target(self) -> Self:
        if (self.to is None) != (self.action == "delete"):
            raise ValueError(
                tr('"to" goes with move and copy, and only with them.', "“to”用于且只用于 move 和 copy。")
            )
        return self

    @classmethod
    def needed_powers(cls, options: Mapping[str, Any]) -> Powers:
        yield "path", str(options.get("to") or "{path}")
        yield from super().needed_powers(options)

    def destination(self, site: Site) -> str:
        return tr(f"Each file {self.path.text}", f"各文件 {self.path.text}")

    def only_adds(self) -> bool:
        return self.action != "delete" and self.existing != "replace"

    def removes_input(self) -> bool:
        return self.action != "copy" and not self.as_it_goes

    def removed_file(self, row: Mapping[str, Any], site: Site) -> Path:
        return site.path(self.path.render(row))

    def waits_for_verdict(self) -> bool:
        return not self.as_it_goes

    def start(self, context: Context) -> Writer:
        return _Mover(self, context)


class _Mover(Writer):
    def __init__(self, step: MoveFiles, context: Context) -> None:
        self.step, self.context = step, context
        # Each row is noted before and after, since a file cannot be moved a second time after a kill.
        self.record, self.seen = context.scratch / "done", context.saved or 0
        self.noted = set(self.record.read_text(encoding="utf-8").split()) if self.record.exists() else set()
        self.existing = step.existing or ("number" if step.action == "move" else "fail")

    def push(self, rows: pl.DataFrame, input: int) -> Outcome:
        causes: list[str | None] = [None] * rows.height
        firsts = first_alike(rows, self.step.reads(0))  # all rows of a file may name it
        places = firsts.unique(maintain_order=True)
        self.record.parent.mkdir(parents=True, exist_ok=True)
        with self.record.open("a", encoding="utf-8", buffering=1) as record:
            for place, row in zip(places, rows[places].iter_rows(named=True), strict=True):
                if self.context.dry or (number := str(self.seen + place)) in self.noted:
                    continue
                source = self.context.path(self.step.path.render(row))
                target = None if self.step.to is None else self.context.path(self.step.to.render(row))
                job = hashlib.sha256(f"{source}\0{target}".encode(errors="replace")).hexdigest()[:32]
                try:
                    if not (job in self.noted and self._is_done(source)):
                        self._do(number, source, target, record)
                    print(job, number, file=record)
                    self.noted.add(job)
                except (OSError, WindrowError) as error:
                    causes[place] = str(error)
        self.seen += rows.height
        return Outcome.checked(rows, rows.with_columns(pl.Series(CAUSE, causes, pl.String).gather(firsts)))

    def _is_done(self, source: Path) -> bool:
        """Whether nothing is left to do for a file that an earlier row named too. A new one may have come."""
        if self.step.action == "copy":
            return not (self.context.endless or self.existing == "replace")
        return not source.exists()

    def _do(self, number: str, source: Path, target: Path | None, record: TextIO) -> None:
        for nth in count(1):
            begun = f"{number}?{nth if nth > 1 else ''}"
            place = target.with_stem(f"{target.stem} ({nth})") if target and nth > 1 else target
            if begun in self.noted:
                return self._finish(source, place)
            is_taken = bool(place and place.exists())
            if self.existing != "number" or not (place and is_taken) or place.resolve() == source.resolve():
                break
        if source.is_file() and (self.existing == "replace" or not is_taken):
            print(begun, file=record)
        return self._act(source, place, "fail" if self.existing == "number" else self.existing)

    def _act(self, source: Path, target: Path | None, existing: Existing) -> None:
        if target is None:
            delete(source, missing_ok=False)
        else:
            transfer(source, target, existing, move=self.step.action == "move")

    def _finish(self, source: Path, target: Path | None) -> None:
        """Do what is left of a row that a kill cut short. Nothing was in its way when it began."""
        if source.exists() or not (target is None or target.exists()):
            self._act(source, target, "replace")

    def save(self) -> int:
        return int(self.seen)

    def publish(self, complete: bool) -> list[Delivery]:
        return []
