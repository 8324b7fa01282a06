"""Help, the reference and the JSON Schema, derived from the declarations of steps and job entries."""

from windrow.api.reference.pages import (
    entries_manual,
    entries_overview,
    entry_page,
    imports_manual,
    imports_overview,
    manual,
    overview,
    step_page,
)
from windrow.api.reference.schema import flow_schema

__all__ = [
    "entries_manual",
    "entries_overview",
    "entry_page",
    "flow_schema",
    "imports_manual",
    "imports_overview",
    "manual",
    "overview",
    "step_page",
]
