"""What the scripts in flows imported from Hawk call. Users store those flows, so these names stay here."""

from windrow.web.parse.html import Text, parse, spaced_text

__all__ = ["Text", "parse", "spaced_text"]
