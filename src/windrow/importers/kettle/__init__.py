"""Kettle's transformations and jobs, and Hop's pipelines and workflows."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from windrow.errors import FlowError, Problem
from windrow.importers.kettle.project import Project
from windrow.importers.kettle.settings import Settings, reason_for
from windrow.importers.kettle.variables import Variables
from windrow.importers.translation import Request, Translation


def translate(root: Element, request: Request) -> Translation:
    project = Project(request, _translate_file)
    project.add(project.source, Settings(root))
    if project.reads_files and not project.keeps_files:
        project = Project(request, _translate_file)
        project.keeps_files = True
        project.add(project.source, Settings(root))
    return project.translation


def _translate_file(project: Project, path: Path, xml: Settings) -> dict[str, Any]:
    try:
        return _document(project, path, xml)
    except FlowError:
        raise
    except Exception as error:
        raise FlowError(Problem(reason_for(error), str(path))) from None


def _document(project: Project, path: Path, xml: Settings) -> dict[str, Any]:
    variables = Variables(project, path, xml)
    for each in (*variables.declared, *(project.request.params if path == project.source else ())):
        variables.declare(each)
    if project.keeps_files and variables.is_job:
        variables.result_files()
    body = _translate_body(variables, xml)
    note = xml.text("info/description", "description").strip()
    # A run is given its values anyway, and they may be confidential.
    given = project.request.params if project.request.in_place else ()
    params = {key: "" if key in given else value for key, value in variables.params.items()}
    top = {"windrow": 1, "name": variables.name, "note": note, "params": params}
    return {key: value for key, value in top.items() if value} | body


def _translate_body(variables: Variables, xml: Settings) -> dict[str, Any]:
    if variables.is_job:
        from windrow.importers.kettle.job import translate_job

        return translate_job(variables, xml)
    from windrow.importers.kettle.pipeline import Pipeline
    from windrow.importers.kettle.steps import TRANSLATORS

    return Pipeline(variables, xml, TRANSLATORS).translate()
