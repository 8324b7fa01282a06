"""Gives a step the frame or the function that its main option names."""

import re
from collections.abc import Mapping
from typing import Any

from windrow.engine.graph.entries import Place
from windrow.errors import FlowError
from windrow.flow.attached import Attached
from windrow.flow.values import texts_in
from windrow.language import tr
from windrow.steps.base import Step

_NAME = re.compile(r"<(frame|function) (?:\S+ )?[0-9a-f]{16}\+*>")


def take_attached(
    declared: type[Step], options: dict[str, Any], attached: Mapping[str, Attached], place: Place
) -> type[Step]:
    """Put the object in place of its name, and return the step that takes it. Raises FlowError."""
    main = declared.about.main or ""
    found = _NAME.fullmatch(options[main]) if isinstance(options.get(main), str) else None
    if found and declared.for_attached().attached_kind == found[1]:
        options[main] = attached.get(found[0]) or Attached.of(found[0], None)
        return declared.for_attached()
    for key, value in options.items() if attached else ():
        if any(text in attached for text in texts_in(value)):
            message = tr(
                'Only "rows" takes a frame, and only "python" a function.',
                "只有“rows”能接受数据框，只有“python”能接受函数。",
            )
            raise FlowError(place.problem(message, key))
    return declared
