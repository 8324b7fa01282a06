import random

import pytest

from windrow.web.parse import html
from windrow.web.parse.anchored import AnchoredPath

TAGS = [
    "div",
    "p",
    "P",
    "a",
    "span",
    "td",
    "table",
    "template",
    "svg",
    "foreignObject",
    "x-y",
    "x:p",
    "select",
]
NAMES = ["class", "CLASS", "id", "type", "lang", "data-k", "viewBox", "href", "xlink:href"]
VALUES = ["a", "A", "a b", "a  b", " a", "ab", "名", "a.b", "1"]
RESTS = ["", "/span", "//a", "/*[2]", "[2]", "[last()]/*", "/text()", "//@id", "/..", "/following-sibling::*[1]", "/* | //td", "//* = '1'"]  # fmt: skip


def markup(pick, depth):
    tag = pick.choice(TAGS)
    attributes = "".join(f' {name}="{pick.choice(VALUES)}"' for name in pick.sample(NAMES, 3))
    inside = "".join(markup(pick, depth - 1) for _ in range(pick.randrange(4) if depth else 0))
    return f"<{tag}{attributes}>{pick.randrange(9)}{inside}</{tag}>"


def path(pick):
    tag, name = (
        pick.choice(["*", pick.choice(TAGS).rpartition(":")[2]]),
        pick.choice(NAMES).rpartition(":")[2],
    )
    test = pick.choice(['@{}="{}"', "@{} = '{}'", 'contains(@{}, "{}")'])
    names = (each.lower() if pick.random() < 0.7 else each for each in (tag, name))
    return f"//{next(names)}[{test.format(next(names), pick.choice(VALUES))}]{pick.choice(RESTS)}"


@pytest.mark.parametrize(("parse", "start"), [(html.parse, ""), (html.parse, "<!DOCTYPE html>"), (html.parse_xml, "")])  # fmt: skip
def test_a_path_gives_the_same_with_its_start_found_by_css(parse, start):
    pick, matched = random.Random(20), 0
    for _ in range(60):
        body = "".join(markup(pick, 4) for _ in range(6))
        document = parse(f'{start}<div xmlns:x="urn:x" xmlns:xlink="urn:l">{body}</div>')
        for text in (path(pick) for _ in range(60)):
            for scope in (document, document.select("div")[-1]):
                expected = html.XPath(text)(scope)
                assert AnchoredPath(text, smart_strings=False)(scope) == expected, text
                matched += bool(expected)
    assert matched > 1000
