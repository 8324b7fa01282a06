"""Whose a label is, where a notice gives a name, an address and a phone for each of its parties."""

import re
from collections import defaultdict

from windrow.web.detect.record.content import Content, Cover, Span
from windrow.web.detect.record.keys import PARTY, PARTY_ENDING, label_name
from windrow.web.detect.record.labels import Pair

OF = " > "
_NAMES_PARTY = re.compile(f".*(?:{PARTY.pattern})")
_CONTACT = re.compile(r"名称|地址|联系|电话|手机|传真|邮")


def by_party(content: Content, pairs: list[Pair]) -> dict[str, Pair]:
    """The labelled values that follow a party's heading or name, by names such as "采购人 > 电话"."""
    if not PARTY.search(content.text):
        return {}
    labels = {each.label.start: each for each in pairs}
    plain = [each for each in pairs if not each.is_section]
    labelled = Cover(Span(*span) for each in plain for span in (each.label, each.value))
    marks = {start: each.name for start, each in labels.items()}
    for cell in content.lines(pattern=r"\S[^\n\t]*"):
        if cell.start not in labelled and cell.start not in marks and (name := label_name(content.of(cell))):
            marks[cell.start] = name
    party, found = "", dict[str, Pair]()
    for start, name in sorted(marks.items()):
        pair, stem = labels.get(start), PARTY_ENDING.sub("", name)
        has_value = pair is not None and not pair.is_section and pair.value.start < pair.value.end
        if _NAMES_PARTY.fullmatch(stem) or (stem and stem != name and not has_value):
            party = stem
        elif pair and has_value:
            if party:
                found.setdefault(party + OF + name, pair)
        elif stem and (pair is None or pair.is_section):
            party = ""  # another heading
    return found


def in_need_of_party(owned: dict[str, Pair]) -> dict[Pair, str]:
    """Those that their label alone does not tell apart, on this page or on one that has more of them."""
    parties = defaultdict(set)
    for name, pair in owned.items():
        parties[pair.name].add(name.partition(OF)[0])
    rivals = {party for some in parties.values() if len(some) > 1 for party in some}
    return {
        pair: name
        for name, pair in owned.items()
        if len(parties[pair.name]) > 1 or (name.partition(OF)[0] in rivals and _CONTACT.match(pair.name))
    }
