"""What the server sends to the process that computes previews."""

from typing import Literal, NamedTuple

from windrow.flow.document import Flow
from windrow.language import Language
from windrow.studio.edits import Export
from windrow.studio.preview.models import PreviewRequest, Question


class Order(NamedTuple):
    flow: Flow
    request: PreviewRequest
    language: Language
    cell: tuple[int, str] | None = None  # asks for that cell's history instead of the table
    forget: bool = False  # the samples so far
    question: Question | None = None  # asks this of all the rows, instead of for the table
    export: Export | None = None  # asks what this would do, instead of for the table


class Cancel(NamedTuple):
    number: int  # of the order
    # A newer edit lets requests finish, since it may want the same pages; the user's cancel does not.
    reason: Literal["newer", "user"]
