"""Converting Hawk, Kettle and Hop files to flow files."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from windrow.errors import FlowError
from windrow.flow.document import Flow
from windrow.flow.workspace import Store, Workspace, open_workspace, write_atomically
from windrow.importers import translate
from windrow.importers.translation import Request, Translation, Unsupported
from windrow.importers.yaml_text import to_yaml
from windrow.language import tr


@dataclass(frozen=True)
class Imported:
    flows: list[Path]  # the main one first
    unsupported: list[Unsupported]
    secrets: list[str]  # the names of those added to the workspace
    connections: list[str]
    warnings: list[str]


def import_file(
    source: str | Path,
    folder: str | Path,
    params: Mapping[str, str] | None = None,
    *,
    paths: Mapping[str, str] | None = None,
    overwrite: bool = False,
    workspace: str | Path | None = None,
) -> Imported:
    """Write the flows for a Hawk, Kettle or Hop file, or a Scrapy project, into `folder`. Runs nothing.

    `paths` replaces the beginnings of paths, as in {"D:/data": "data"}. Passwords and connections go to
    the workspace, unless it has them already. A file that differs is replaced only with `overwrite`.
    """
    folder = Path(folder)
    space = open_workspace(workspace, folder)
    translation = translate(Request(Path(source), folder.resolve(), space, params or {}, paths or {}))
    texts = {folder / name: text for name, text in _texts(translation).items()}
    _require_spellable(texts)
    changed = [path for path, text in texts.items() if path.exists() and path.read_bytes() != text.encode()]
    if changed and not overwrite:
        raise FlowError(
            tr(
                f"{changed[0]} exists and differs. Choose another folder, or replace it with --overwrite.",
                f"{changed[0]} 已存在且内容不同。请换一个文件夹，或用 --overwrite 覆盖。",
            )
        )
    _write(texts)
    return Imported(
        [folder / name for name in translation.flows],
        translation.unsupported,
        _store(space, "secrets", translation.secrets),
        _store(space, "connections", translation.connections),
        translation.warnings,
    )


def opened(source: Path, params: Mapping[str, object], workspace: Workspace) -> Flow:
    """A Kettle or Hop file as a flow that stands in its place. Only its passwords are written, as secrets."""
    given = {name: str(value) for name, value in params.items()}
    translation = translate(Request(source, source.resolve().parent, workspace, given, in_place=True))
    _store(workspace, "secrets", translation.secrets)
    for warning in translation.warnings:
        logging.getLogger("windrow").warning(warning)
    return Flow(to_yaml(next(iter(translation.flows.values()))), source)


def _texts(translation: Translation) -> dict[str, str]:
    return {name: to_yaml(flow) for name, flow in translation.flows.items()} | translation.files


def _require_spellable(paths: Iterable[Path]) -> None:
    for path in paths:
        try:
            os.fsencode(path)
        except UnicodeEncodeError as error:
            raise FlowError(
                tr(
                    f"This locale ({error.encoding}) cannot spell the file name {path.name}. "
                    "Set the environment variable PYTHONUTF8=1.",
                    f"当前区域设置（{error.encoding}）无法表示文件名 {path.name}。请设置 PYTHONUTF8=1。",
                )
            ) from None


def _write(texts: Mapping[Path, str]) -> None:
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, text)


def _store(workspace: Workspace, store: Store, values: Mapping[str, str]) -> list[str]:
    known = workspace.read(store)
    added = [name for name in values if name not in known]
    for name in added:
        workspace.write(store, name, values[name])
    return added
