"""The files that a transformation or a job names: those that it runs, and those whose text it includes."""

import re
from pathlib import Path
from typing import Any

from windrow.errors import FlowError
from windrow.flow.escaping import literal
from windrow.importers.kettle.settings import Refusal, Settings, refuse
from windrow.importers.kettle.variables import Variables, has_variables
from windrow.importers.xml_file import read_xml
from windrow.language import tr
from windrow.tables.files.decoding import utf8_blocks


def locate(xml: Settings, variables: Variables, suffix: str) -> tuple[str, Path | None]:
    """How a called file is named, and where it is now. One that has moved is sought near its caller."""
    stored = xml.text("transname", "trans_name", "jobname", "job_name")
    by_name = stored and (xml.text("specification_method") == "rep_name" or not xml.text("filename"))
    if by_name:
        written = f"./{xml.text('directory', 'directory_path').strip('/')}/{stored}{suffix}"
    elif not (written := xml.text("filename")):
        refuse("It names no file to run.", "它没有指定要运行的文件。")
    named = variables.path(written)
    current = Path(variables.current(named))
    places = [variables.project.request.folder / current]
    if not has_variables(current.name):
        places += [
            variables.file.parent / current.name,
            variables.file.parent / f"{current.name}{suffix}",
            *(folder / tail for tail in _tails(written) for folder in variables.file.parents),
        ]
    found = next((place.resolve() for place in places if place.is_file()), None)
    return named if found == places[0].resolve() or not found else literal(found.as_posix()), found


def _tails(written: str) -> list[str]:
    """The ends of a path that name a folder too, the longest first. A project's root is above its files."""
    parts = re.split(r"[/\\]+", re.split(r"\}|%%|:", written)[-1].strip("./\\"))
    return [] if ".." in parts else ["/".join(parts[at:]) for at in range(len(parts) - 1)]


def called_flow(xml: Settings, variables: Variables, suffix: str) -> tuple[str, dict[str, Any] | None]:
    """What to run in place of a called file, and its flow if that is known by now.

    A file that is not converted here keeps its name, and is translated when its turn comes.
    """
    project = variables.project
    named, found = locate(xml, variables, suffix)
    if found and not has_variables(Path(named).name):
        try:
            name = project.add(found, Settings(read_xml(found)))
        except FlowError as error:
            project.translation.flows.pop(project.names.pop(found, ""), None)
            raise Refusal(str(error)) from None
        return named if project.request.in_place else literal(name), project.translation.flows[name] or None
    if not has_variables(named):
        project.warn(tr(f"The called file {named} was not found.", f"没有找到被调用的文件 {named}。"))
    return named, None


def inherited_refusal(flow: dict[str, Any], variables: Variables) -> dict[str, str] | None:
    """A placeholder for the caller of a flow that has one, so that the caller does not start either."""
    listed = flow.get("steps") or flow["entries"]
    found = next((each for each in listed if "unsupported" in each), None)
    if found is None or (variables.project.request.in_place and " -p" in found["unsupported"]["reason"]):
        return None  # the job may yet set the variable that is wanted
    place = literal(f"{flow['name']} > {found['id']}")
    return {"type": found["unsupported"]["type"], "reason": f"{place}: {found['unsupported']['reason']}"}


def included_text(variables: Variables, written: str) -> str:
    """A file whose text goes into the translation."""
    path = variables.project.request.folder / variables.now(variables.path(written))
    if not path.is_file():
        refuse(f"The file {path} was not found.", f"没有找到文件 {path}。")
    return b"".join(utf8_blocks(path, None)).decode(errors="replace")
