"""This machine's time zone, also for the years for which Windows knows none."""

import sys
from datetime import UTC, datetime, timedelta, tzinfo

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def zoned(moment: datetime) -> datetime:
    """A local time with its zone."""
    return moment.replace(tzinfo=_local_zone(moment))


def local_time(instant: datetime) -> datetime:
    return instant.astimezone(_local_zone(instant)).replace(tzinfo=None)


def from_timestamp(seconds: float) -> datetime:
    """The local time with its zone. A file's may be 1970 or earlier."""
    instant = _EPOCH + timedelta(seconds=seconds)
    return instant.astimezone(_local_zone(instant))


def _local_zone(moment: datetime) -> tzinfo | None:
    if sys.platform == "win32":  # it raises OSError outside these years
        year = min(max(moment.year, 1972), 2996)
        moment = moment if year == moment.year else moment.replace(year=year)
    return moment.astimezone().tzinfo
