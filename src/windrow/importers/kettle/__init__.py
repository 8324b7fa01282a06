"""Kettle's transformations and jobs, and Hop's pipelines and workflows."""

from typing import Any
from xml.etree.ElementTree import Element

from windrow.importers.kettle.project import Project
from windrow.importers.kettle.settings import Settings
from windrow.importers.kettle.variables import Variables
from windrow.importers.translation import Request, Translation


def translate(root: Element, request: Request) -> Translation:
    project = Project(request, _translate_file)
    project.add(project.source, Settings(root))
    return project.translation


def _translate_file(variables: Variables, xml: Settings) -> dict[str, Any]:
    if variables.is_job:
        from windrow.importers.kettle.job import translate_job

        return translate_job(variables, xml)
    from windrow.importers.kettle.pipeline import Pipeline
    from windrow.importers.kettle.steps import TRANSLATORS

    return Pipeline(variables, xml, TRANSLATORS).translate()
