"""A run as one zip file, for someone else to replay: its flow, log, failed rows and pages."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from windrow.engine.graph.sites import noted_tokens
from windrow.engine.history.record import Record
from windrow.engine.history.stored_run import PAGES_FOLDER, StoredRun
from windrow.engine.history.summary import LOG_FILE, RunInfo
from windrow.engine.rerun.redaction import Scrubber
from windrow.engine.rerun.responses import ROW_PART, RecordedResponses
from windrow.engine.runtime.ledger import Ledger, LoggedRequest
from windrow.errors import FlowError, Problem
from windrow.flow.document import Flow
from windrow.flow.values import to_wire
from windrow.flow.workspace import Workspace, put_in_place, require_format
from windrow.language import tr
from windrow.web.messages import Visit
from windrow.web.pages import Page, PageStore

BUNDLE_FORMAT = 1
MAX_UNPACKED_BYTES = 20_000_000_000
_MAX_LINE = 100_000_000


def pack(run: StoredRun, info: RunInfo, workspace: Workspace, target: Path) -> None:
    """Write a run to the zip file `target`, with its credentials replaced."""
    with (
        closing(RecordedResponses(run.folder)) as responses,
        tempfile.TemporaryDirectory(prefix="windrow-", ignore_cleanup_errors=True) as name,
    ):
        staged, record, ledger = Path(name), run.require_record(), responses.ledger
        scrubber = scrubber_of(Flow(record.source, workspace.folder / info.flow), record, ledger, workspace)
        about = {
            "state": info.state,
            "problems": list(info.problems),
            "steps": record.result and asdict(record.result)["steps"],
        }
        manifest = {"format": BUNDLE_FORMAT, "params": scrubber.params, **scrubber.tree(about)}
        manifest |= {"started": record.started, "due": record.due_at, "seed": record.seed}
        texts = {
            "run.json": json.dumps(manifest, ensure_ascii=False, indent=2),
            "flow.yaml": scrubber.flow,
            LOG_FILE: scrubber.text(run.log()),
        }
        for file, text in texts.items():
            (staged / file).write_text(text, encoding="utf-8")
        failures = ({**asdict(each), "page": None} for each in ledger.failures())
        _write_lines(staged / "failures.jsonl", map(scrubber.tree, failures))
        _write_lines(
            staged / "recalled.jsonl",
            (scrubber.tree(list(each)) for each in ledger.logged_known_keys()),
        )
        with closing(PageStore(staged / PAGES_FOLDER)) as pages:
            requests = (_copied(each, responses.pages, pages, scrubber) for each in ledger.logged_requests())
            _write_lines(staged / "kept.jsonl", requests)
        draft = target.with_name(f".{target.name}.draft")
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(staged.rglob("*.*")):
                archive.write(path, path.relative_to(staged))
        put_in_place(draft, target)


def scrubber_of(
    flow: Flow, record: Record, ledger: Ledger, workspace: Workspace, others: Iterable[str] = ()
) -> Scrubber:
    """One that knows the run's cookies and tokens, and these `others`."""
    cookies = [header for _, header in (ledger.get("hosts") or {}).get("cookies", ())]
    return Scrubber(flow, record.params, cookies, [*noted_tokens(ledger), *others], workspace)


def scrubbed_request(
    logged: LoggedRequest, source: PageStore, scrubber: Scrubber
) -> tuple[list[Any], Page | None, Any]:
    """Without credentials: its columns before the page, the page, and the answer if there is no page."""
    request, step, position, number, good, reference, visit, _ = logged
    page = None if reference is None else source.page(reference)
    if page:
        assert isinstance(page.body, bytes)
        page.url, page.body = scrubber.text(page.url), scrubber.data(page.body)
        scrubber.tree(page.notes)
    answer = visit and scrubber.tree(msgspec.msgpack.decode(visit))
    return [scrubber.text(request.partition(ROW_PART)[0]), step, position, number, bool(good)], page, answer


def restored_request(columns: list[Any], answer: Any) -> LoggedRequest:
    """`columns` end with the page's reference."""
    return LoggedRequest._make(
        [*columns, answer and msgspec.msgpack.encode(msgspec.convert(answer, Visit)), False]
    )


def _copied(logged: LoggedRequest, source: PageStore, pages: PageStore, scrubber: Scrubber) -> list[Any]:
    """A request as a line of the zip file. Its page is copied from `source` to `pages`."""
    columns, page, answer = scrubbed_request(logged, source, scrubber)
    return [*columns, page and pages.append([page.pack()]), answer]


def _write_lines(path: Path, values: Any) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def unpack(source: Path, folder: Path) -> Flow:
    """Make `folder` a run's folder, and return the run's flow, placed beside the file."""
    try:
        with (
            zipfile.ZipFile(source) as archive,
            StoredRun(folder).ledger(durable=False) as ledger,
        ):
            sizes = {each.filename: each.file_size for each in archive.infolist()}
            if (
                sum(sizes.values()) > MAX_UNPACKED_BYTES
                or max(sizes["run.json"], sizes["flow.yaml"]) > _MAX_LINE
            ):
                raise ValueError(tr("it unpacks to more than 20 GB", "解压后超过 20 GB"))
            manifest = json.loads(archive.read("run.json"))
            require_format(source, manifest["format"], BUNDLE_FORMAT)
            flow = Flow(archive.read("flow.yaml").decode(), source.with_suffix(".yaml"))
            record = Record(
                source=flow.text,
                wired_params=to_wire(dict(manifest["params"])),
                started=datetime.fromisoformat(manifest["started"]).isoformat(),
                due_at=datetime.fromisoformat(manifest.get("due") or manifest["started"]).isoformat(),
                seed=int(manifest["seed"]),
            )
            ledger.put_record(record)
            _read_tables(archive, ledger)
            ledger.commit()
            (folder / PAGES_FOLDER).mkdir()
            for name in (name for name in sizes if name.endswith(".pages")):
                with (
                    archive.open(name) as packed,
                    (folder / PAGES_FOLDER / f"{int(Path(name).stem):06}.pages").open("wb") as file,
                ):
                    shutil.copyfileobj(packed, file)
            return flow
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError) as error:
        message = tr(
            f"This is no run that Windrow exported: {error}.", f"这不是 Windrow 导出的运行：{error}。"
        )
        raise FlowError(Problem(message, str(source))) from None


def _read_tables(archive: zipfile.ZipFile, ledger: Ledger) -> None:
    ledger.create_request_log()
    with archive.open("kept.jsonl") as file:
        for *columns, visit in map(json.loads, iter(lambda: file.readline(_MAX_LINE), b"")):
            ledger.log_request(restored_request(columns, visit))
    with archive.open("recalled.jsonl") as file:
        lines = iter(lambda: file.readline(_MAX_LINE), b"")
        ledger.log_known_keys(map(json.loads, lines))
