"""The two columns in which a history table says when each version held."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.tables.databases.address import Address

VALID_FROM, VALID_TO = VALIDITY = ("valid_from", "valid_to")
# Rows from before a table kept versions are known to have held just before its first such run.
EARLIER = timedelta(seconds=1)
_FAR_AHEAD = timedelta(days=366)


def moment_after(
    started: datetime, stored: Iterable[datetime | str | None], digits: int, address: Address
) -> datetime:
    """The run's local time, to so many digits of a second, but later than all the `stored` times.

    So versions stay in order when two runs share a second, the clock is set back or old pages are replayed.
    """
    tick = 10 ** (6 - digits)
    moment = started.replace(tzinfo=None)
    for each in filter(None, stored):
        try:
            time = datetime.fromisoformat(str(each))
        except ValueError:
            raise _not_validity(address, each) from None
        if time.year == datetime.max.year or time.replace(tzinfo=None) > datetime.now() + _FAR_AHEAD:
            raise _not_validity(address, each)
        local = time.astimezone(started.tzinfo).replace(tzinfo=None) if time.tzinfo else time
        moment = max(moment, local + timedelta(microseconds=tick))
    return moment.replace(microsecond=moment.microsecond // tick * tick)


def _not_validity(address: Address, value: object) -> WindrowError:
    return address.error(
        tr(
            f'the table has "{value}" in {VALID_FROM} or {VALID_TO}. For mode: history, they must hold times '
            f"that have passed, and {VALID_TO} must be null in current rows.",
            f"表的 {VALID_FROM} 或 {VALID_TO} 列中有“{value}”。mode: history 要求这两列是已过去的时间，"
            f"且当前有效的行的 {VALID_TO} 为空。",
        )
    )


def one_row_per_key(address: Address, table: str, index: str) -> WindrowError:
    return address.error(
        tr(
            f'table "{table}" can hold only one version of a key, because of its unique index {index}. '
            f"Add {VALID_FROM} to that index, or keep the history in a new table.",
            f"表“{table}”有唯一索引 {index}，每个键只能保存一个版本。"
            f"请把 {VALID_FROM} 加入该索引，或把历史记录写入一张新表。",
        )
    )


def keeps_versions(address: Address, table: str, mode: str) -> WindrowError:
    return address.error(
        tr(
            f'table "{table}" keeps a history, which mode: {mode} would overwrite. '
            "Use mode: history, or another table.",
            f"表“{table}”保存着历史版本，mode: {mode} 会覆盖它们。请用 mode: history，或换一张表。",
        )
    )
