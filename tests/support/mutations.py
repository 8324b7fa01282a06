"""Damages valid input at random, which reaches far deeper into a parser than random text does."""

import re
from xml.etree import ElementTree

ODD = [
    *"\"'\\{}[]()<>$%*?+-.,:;#&|!@^=/ \t\r\n\x00\x85\u2028\ufeff²٣０〇万亿零两点年月日时前İß😀",
    *["", "0", "-1", "00", "99", "1e999", "1e-999", "9" * 20, "9" * 5000, "nan", "inf", "null", "true"],
    *["${", "${x}", "{x}", "{{", "..", "//", "::", "%s", "\\u", "\\1", "(?", "[*]", "*a", "&a ", "!!", "''"],
]


def mutate(pick, text, others=()):
    """`others` are valid texts too, from which pieces are taken."""
    for _ in range(pick.choice([1, 1, 2, 3])):
        pieces = re.findall(r"\w+|\W", text) if pick.random() < 0.6 else list(text)
        start = pick.randint(0, len(pieces))
        stop = start + pick.choice([0, 1, 1, 1, 2, 5])
        other = pick.choice([text, *others])
        at = pick.randint(0, len(other))
        new = pick.choice(
            [pick.choice(ODD)] * 3
            + ["", other[at : at + pick.randint(1, 12)], "".join(pieces[start:stop]) * 3]
        )
        text = "".join([*pieces[:start], new, *pieces[stop:]])
    return text


def mutate_value(pick, value):
    """Somewhere within maps and lists."""
    if value and isinstance(value, dict | list) and pick.random() < 0.9:
        value = value.copy()
        key = pick.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = mutate_value(pick, value[key])
        return value
    if isinstance(value, str) and pick.random() < 0.6:
        return mutate(pick, value)
    return pick.choice(
        [None, [], {}, [value], [value, value], {"a": value}, True, 0, -1, 2**64, pick.choice(ODD)]
    )


def mutate_xml(pick, data):
    """It stays well-formed, so that the damage gets past the XML parser."""
    root = ElementTree.fromstring(data)
    for _ in range(pick.choice([1, 2, 6])):
        parent = pick.choice([each for each in root.iter() if len(each)] or [root])
        element = pick.choice(list(parent) or [parent])
        name, chance = pick.choice([None, *element.attrib] if element.attrib else [None]), pick.random()
        old = (element.get(name) if name else element.text) or ""
        new = (pick.choice(ODD) if chance < 0.5 else mutate(pick, old)).replace("\x00", "")
        if chance < 0.15 and element is not parent:
            parent.remove(element)
        elif chance < 0.2 and element is not parent:
            parent.append(element)
        elif name:
            element.set(name, new)
        else:
            element.text = new
    return ElementTree.tostring(root, encoding="utf-8")
