"""Moves the credentials that were typed into a module's text to the workspace's secrets."""

import re
from typing import Any

from windrow.flow.credentials import CREDENTIAL, IN_TEXT
from windrow.flow.values import map_texts
from windrow.importers.hawk.project import Project

# Where text that was typed in Hawk lands on its way to a request, by step.
_TYPED = {"rows": "rows", "template": "text", "replace": "with", "fetch": "body", "crawl": "body"}
_REFERS = re.compile(r"[{}]|\$$")  # to a column or a setting, so it is no fixed value


def without_credentials(project: Project, step: str, options: Any) -> Any:
    """The options, with references in place of the values of fields and columns named like credentials."""
    option = _TYPED.get(step, "")
    if not isinstance(options, dict) or option not in options or options.get("regex"):
        return options
    column = str(options.get("into", ""))

    def confided(found: re.Match[str]) -> str:
        if _REFERS.search(found[2]):
            return found[0]
        name = "password" if "://" in found[1] else re.findall(r"\w+", found[1])[-1]
        return found[1] + project.secret(name, found[2])

    def cleaned(text: str) -> str:
        if step != "replace" and CREDENTIAL.search(column) and text and not _REFERS.search(text):
            return project.secret(column, text)
        for pattern in IN_TEXT:
            text = pattern.sub(confided, text)
        return text

    return options | {option: map_texts(options[option], cleaned)}
