"""The functions that may be called. Each module adds its own to `FUNCTIONS`."""

from windrow.tables.sql.functions import dates, jsons, numbers, patterns, strings
from windrow.tables.sql.functions.registry import FUNCTIONS, call

__all__ = ["FUNCTIONS", "call", "dates", "jsons", "numbers", "patterns", "strings"]
