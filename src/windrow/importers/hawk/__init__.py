"""Hawk projects as flows. docs/hawk.md describes the mapping; `modules.py` has it as a table."""

from xml.etree.ElementTree import Element

from windrow.importers.translation import Request, Translation


def translate(root: Element, request: Request) -> Translation:
    # Every import asks `container` about its file, and most need no more of this package.
    from windrow.importers.hawk.assembly import assemble
    from windrow.importers.hawk.project import Project

    return assemble(Project(root, request))
