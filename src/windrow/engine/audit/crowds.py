"""Pages that come many times over and say the same, as a site's do once it has begun to block."""

from collections.abc import Callable

from windrow.engine.audit.families import Family, Member
from windrow.web import landings
from windrow.web.detect.strangers import Norm, Portrait, is_short
from windrow.web.parse import blocks

Portraits = Callable[[int], Portrait]  # by where a page is kept
# With so many others like it, a page is one of a crowd.
_OTHERS = 2


def witnesses(family: Family, member: Member, portrait: Portraits) -> tuple[list[Member], int]:
    """The samples to compare a page with, and how many others only say what it says.

    Samples that echo one another count once, unless each has more than the page. So a block page does
    not become the norm by coming often.
    """
    models: list[Member] = []
    echoes = 0
    for each in family.models(member):
        if _echo(each, member, portrait):
            echoes += 1
        elif not any(_echo(each, other, portrait) for other in models) or _has_more(each, member, portrait):
            models.append(each)
    if echoes >= _OTHERS:
        family.crowd = member.looks
    return models, echoes


def _echo(one: Member, other: Member, portrait: Portraits) -> bool:
    if one.looks.is_list or not one.looks.is_near(other.looks):
        return False
    return portrait(one.page).echoes(portrait(other.page))


def _has_more(one: Member, other: Member, portrait: Portraits) -> bool:
    first, second = ((each.looks.filled, len(portrait(each.page).text)) for each in (one, other))
    return first > second


def crowd_cause(
    family: Family, member: Member, models: list[Member], echoes: int, portrait: Portraits
) -> str | None:
    """Why a page that comes again and again is a stranger, though few records or none have come."""
    looks = member.looks
    if looks.landing == landings.HOME:
        others = [each for each in family.waiting if each != member and each.looks.landing == looks.landing]
        return "same" if len(others) >= _OTHERS else None
    if echoes < _OTHERS or (page := portrait(member.page)).is_json or not is_short(page):
        return None
    better = [each for each in models if each.looks.filled > looks.filled]
    if better and Norm([portrait(each.page) for each in better]).is_unframed(page):
        return "unlike"
    return "same" if not models and blocks.is_headed_as_block(page.page) else None
