"""Raised and lowered digits stay so in plain text, where they would otherwise join the number before them."""

import re

RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_NUMBER = re.compile(r"\s*[-+−]?\d")


def shifted(text: str, look: str, before: str) -> str | None:
    """A page's "raised" or "lowered" text as ² or ₂. None where it is clear as it is, as in [1] or CO2."""
    if not _NUMBER.match(text):
        return None
    if look == "raised":
        return text.translate(RAISED)
    return text.translate(_LOWERED) if before[-1:].isdigit() else None
