"""Writes the shortest lasting selector for a set of elements."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from windrow.web.detect.blocks import is_lasting, lasting_classes
from windrow.web.parse.html import Document, Element

# Classes that say how an element looks, which the next banner may share, rather than what it is.
LOOKS = re.compile(
    r"(?:col|span|grid|pull|float|text|font|bg|d|[mp][trblxy]?|[wh]|flex|gap|align|justify|items|border|rounded"
    r"|shadow|is|has|js|ng|hidden|visible|large|medium|small|uk)[-_].*|[a-z]{0,2}\d+|(?:col|span|grid)\d*"
    r"|(?:fnt|fs|fz|tw|color)[-_].*|row|left|right|center|f[lr]|flex|bold|red|blue|gr[ae]y|green|black|small|wrap|inner|container|block"
)
_TAG = re.compile(r"[a-z][a-z\d-]*")
_MARKS = ("itemprop", "itemtype", "role", "data-testid", "data-role", "name", "summary")
# All that tells apart the layout tables of old sites.
_OLD_MARKS = ("width", "height", "bgcolor", "align", "valign", "cellpadding", "cellspacing", "colspan")


def tag_of(element: Element) -> str:
    """Pasted text leaves tags such as <o:p>, which a selector cannot name plainly."""
    return element.tag if _TAG.fullmatch(element.tag) else "*"


def shared_classes(elements: Sequence[Element]) -> list[str]:
    """The classes that all have; those that name a thing come before those that style it."""
    each = dict.fromkeys(lasting_classes(element.attr("class")) for element in elements)
    shared = [name for name in next(iter(each)) if all(name in classes for classes in each)]
    return sorted(shared, key=lambda name: bool(LOOKS.fullmatch(name)))


def steps_for(elements: Sequence[Element], *, old: bool = False) -> list[str]:
    """Simple selectors that match all the elements, the most telling first and the bare tag last."""
    first = elements[0]
    tag = tag_of(first) if all(element.tag == first.tag for element in elements) else ""
    steps = []
    if (id_ := first.attr("id")) and is_lasting(id_) and all(each.attr("id") == id_ for each in elements):
        steps.append(f"#{id_}")
    classes = shared_classes(elements)[:3]
    steps += [f"{tag}.{name}" for name in classes]
    if len(classes) > 1:
        steps.append(tag + "".join(f".{name}" for name in classes))
    for name in _MARKS + (_OLD_MARKS if old else ()):
        value = first.attr(name)
        if (
            value
            and re.fullmatch(r"[\w %#:/.-]+", value)
            and all(each.attr(name) == value for each in elements)
        ):
            steps.append(f'{tag}[{name}="{value}"]')
    return [*steps, tag or "*"]


def selector_for(document: Document, members: Sequence[Element]) -> str:
    """CSS that matches the members, and as few other elements as can be."""
    wanted = set(members)
    tried: list[tuple[str, list[Element]]] = []
    for selector in islice(candidates(members), 60):
        extra = [element for element in document.select(selector) if element not in wanted]
        if not extra:
            return selector
        tried.append((selector, extra))
    fewest = min(len(extra) for _, extra in tried)
    # A header row or an advertisement in the list is told apart by what it is, never by where it stands.
    for selector, extra in [pair for pair in tried if len(pair[1]) <= fewest][:3]:
        if condition := _condition(members, extra):
            return selector + condition
    selector = _by_position(members)
    extra = [element for element in document.select(selector) if element not in wanted]
    if len(extra) >= fewest:
        selector, extra = next(pair for pair in tried if len(pair[1]) == fewest)
    if extra and (condition := _condition(members, extra)):
        return selector + condition
    if extra and all(element.parent and element.parent.find() == element for element in extra):
        return selector + ":not(:first-child)"
    if extra and len(members) > 1:
        first, second = position(members[0]), position(members[1])
        counted = f"{selector}:nth-of-type({second - first}n+{first})"
        if second > first and document.select(counted) == list(members):
            return counted
    return selector


def candidates(members: Sequence[Element]) -> Iterator[str]:
    """Selectors that match all the members, from the one most likely to hold on other pages."""
    own = steps_for(members)
    bare = own[-1]
    yield from (step for step in own[:-1] if not _is_looks(step) and "[" not in step)
    if bare in ("article", "h1"):
        yield bare
    yield from (step for step in own if "[" in step)
    levels = list(islice(_levels(members), 8))
    for old in (False, True):
        path = ""
        for level in levels:
            steps = steps_for(level, old=old)
            plain = steps_for(level)
            scopes = [step for step in steps[:-1] if not (old and step in plain)]
            # A list that is split in two keeps its class, but not its id.
            for scope in sorted(scopes, key=lambda step: step.startswith("#") or _is_looks(step)):
                yield f"{scope} {own[0]}"
                yield f"{scope} > {path}{own[0]}"
            path = f"{plain[0]} > {path}"
        if not old:
            tags = (steps_for(level)[-1] for level in levels)
            yield from (f"{tag} {own[0]}" for tag in tags if tag in ("main", "table", "tbody", "dl", "ol"))
    for ancestor in islice(_common_ancestors(members), 40):
        for scope in steps_for([ancestor])[:-1][:1]:
            yield f"{scope} {own[0]}"
    yield from steps_for(members, old=True)


def _is_looks(step: str) -> bool:
    return bool(LOOKS.fullmatch(step.rpartition(".")[2]))


def _levels(members: Sequence[Element]) -> Iterator[list[Element]]:
    """The members' parents, then the parents of those, and so on."""
    level = list(members)
    while True:
        parents = list(dict.fromkeys(element.parent for element in level))
        level = [parent for parent in parents if isinstance(parent, Element) and parent.tag != "html"]
        if len(level) < len(parents):
            return
        yield level


def _common_ancestors(members: Sequence[Element]) -> Iterator[Element]:
    last = set(members[-1].ancestors)
    return (each for each in members[0].ancestors if each in last and isinstance(each, Element))


def _condition(members: Sequence[Element], extra: list[Element]) -> str | None:
    """A few pseudo-classes that all members meet and no other element does."""
    chosen = ""
    for _ in range(3):
        best, rest = "", extra
        for condition in dict.fromkeys(_conditions(members[0], extra)):
            left = [element for element in extra if element.matches(condition)]
            if len(left) < len(rest) and all(member.matches(condition) for member in members):
                best, rest = condition, left
                if not left:
                    return chosen + best
        if not best:
            break
        chosen, extra = chosen + best, rest
    return None


def _conditions(member: Element, extra: list[Element]) -> Iterator[str]:
    if member.tag == "tr":
        yield ":has(td)"
    if member.attr("id"):
        yield "[id]"
    inner = list(islice(member.iter_elements(), 40))
    yield ":has(a)"
    if member.tag in ("table", "tr"):
        yield ":not(:has(table))"
    for element in inner:
        yield f":has({steps_for([element])[0]})"
    classes = Counter(name for element in extra for name in lasting_classes(element.attr("class")))
    for name, _ in classes.most_common(4):
        yield f":not(.{name})"
    if member.tag == "table":
        yield f":has(td:nth-child({len(member.select('tr:first-child > td')) or 1}))"
    if cells := len(member.select(":scope > td")):
        yield f":has(> td:nth-child({min(cells, 2)}))"
        yield f":has(> td:nth-child({cells}))"
        yield ":has(> td > a)"
        yield ":not(:has(> td:empty))"
        yield from (f":has(> td:nth-child({place}) a)" for place in range(1, min(cells, 4) + 1))
    yield from (step[step.index("[") :] for step in steps_for([member], old=True) if "[" in step)
    for element in islice(extra[0].iter_elements(), 10):
        yield f":not(:has({steps_for([element], old=True)[0]}))"


def _by_position(members: Sequence[Element]) -> str:
    """The last resort: count the way down from the nearest ancestor with an id."""
    path = [steps_for(members)[0]]
    for level in _levels(members):
        step = steps_for(level)[0]
        parent = level[0].parent
        if (
            len(level) == 1
            and parent
            and not step.startswith("#")
            and len(parent.select(f":scope > {step}")) > 1
        ):
            step += f":nth-of-type({position(level[0])})"
        path.append(step)
        if step.startswith("#"):
            break
    return " > ".join(reversed(path))


def position(element: Element) -> int:
    """Its place among the siblings that have its tag, from 1."""
    return 1 + sum(
        isinstance(each, Element) and each.tag == element.tag for each in element.previous_siblings
    )
