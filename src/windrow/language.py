"""What users read comes in English and Chinese, with times in their own zone."""

import locale
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Literal, NamedTuple

Language = Literal["en", "zh"]


def _system_language() -> Language:
    names = (os.environ.get(name) for name in ("WINDROW_LANG", "LC_ALL", "LC_MESSAGES", "LANG"))
    chosen = next(filter(None, names), None) or locale.getlocale()[0] or ""
    # Windows calls the locale "Chinese (Simplified)_China".
    return "zh" if chosen.lower().startswith(("zh", "chinese")) else "en"


_SYSTEM_LANGUAGE = _system_language()
language: ContextVar[Language] = ContextVar("language", default=_SYSTEM_LANGUAGE)
# The reader's time zone, by its IANA name. Empty for this machine's.
zone: ContextVar[str] = ContextVar("zone", default="")


def readers_time(moment: datetime) -> datetime:
    from zoneinfo import ZoneInfo

    try:
        return moment.astimezone(ZoneInfo(zone.get()) if zone.get() else None)
    except (KeyError, ValueError, OSError):  # a zone that this machine does not know
        return moment.astimezone()


def tr(en: str, zh: str) -> str:
    """The wording for the current reader."""
    return zh if language.get() == "zh" else en


@contextmanager
def speaking(chosen: str, in_zone: str = "") -> Iterator[None]:
    """For a reader other than the one who started this process or request."""
    token = language.set("zh" if chosen == "zh" else "en")
    zone_token = zone.set(in_zone)
    try:
        yield
    finally:
        zone.reset(zone_token)
        language.reset(token)


def counted(number: int, noun: str) -> str:
    """For English wordings."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


class Text(NamedTuple):
    """A wording that is declared before its reader is known."""

    en: str
    zh: str

    def __str__(self) -> str:
        return tr(self.en, self.zh)
