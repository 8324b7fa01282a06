"""Hawk's paths as standard XPath that finds the same nodes in a browser's tree."""

import re

from windrow.importers.hawk.project import Untranslatable
from windrow.web.parse.selectors import BadSelector, compile_selector

_TOKEN = re.compile(r""""[^"]*"|'[^']*'|.""", re.DOTALL)
_NAME = re.compile(r"[\w*-]*")
_TABLE_PARTS = ("tbody", "thead", "tfoot", "tr", "td", "th")
_IN_HEAD = ("title", "meta", "link", "script", "style", "base")
# What a browser puts between a parent and a child that the source has next to each other.
_IMPLIED = {
    ("table", "tr"): "tbody/",
    ("table", "td"): "tbody/tr/",
    ("table", "th"): "tbody/tr/",
    ("table", "col"): "colgroup/",
    **{(section, cell): "tr/" for section in ("tbody", "thead") for cell in ("td", "th")},
}


def split(path: str, separator: str = "/") -> list[str]:
    """Cut at each separator that is outside quotes and brackets."""
    pieces, depth = [""], 0
    for token in _TOKEN.findall(path.strip()):
        depth += (token in "[(") - (token in "])")
        if token == separator and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    return pieces


def checked(selector: str) -> str:
    try:
        compile_selector(selector)
    except BadSelector as error:
        raise Untranslatable(str(error), str(error)) from None
    return selector


def standard(path: str, within: str | None = None, *, values: bool = True, html: bool = True) -> str:
    """`within` is the path of the record to which Hawk appends this one.

    Without `values` it selects elements only. Without `html` the tree is taken to be as written.
    """
    parent = None if within is None else _name(split(within)[-1])
    return checked(" | ".join(_branch(each, parent, values, html) for each in split(path, "|")))


def is_value(path: str) -> bool:
    """Whether a standard path ends in an attribute or a text node."""
    return split(path)[-1].startswith(("@", "text()", "comment()"))


def _name(step: str) -> str:
    return str(_NAME.findall(step)[0])


def _branch(path: str, parent: str | None, values: bool, html: bool) -> str:
    steps = split(path.strip().rstrip("/") or ".")
    done = "" if parent is None else "."
    if steps[0].startswith("("):
        done, parent = steps.pop(0), "*"
    elif steps[0] in ("", "."):
        del steps[0]
    tag = parent or ""
    for step in steps:
        if step.startswith("#"):
            kind, index = _name(step[1:]), step[len(_name(step[1:])) + 1 :] or "[1]"
            several = done != "." and not all(re.fullmatch(r"\.|\w+\[\d+\]", s) for s in split(done)[1:])
            done = f"({done})[1]" if several and not done.endswith("/") else done
            step = f"{kind}(){index}"
        elif html and step:
            if _is_form_in_table(tag, step):
                continue
            done, step = _bridged(done, tag, step)
        done += f"/{step}"
        tag = _name(step.rpartition("/")[2] if step.startswith(tuple(_IMPLIED.values())) else step)
    *before, last = split(done or "/*")
    if not last.startswith("@"):
        return done or "/*"
    attribute = last.removesuffix("[1]")
    if values and "[1]" in last:
        return "/".join([*before, attribute])
    # Any other attribute stands for its element.
    owner = "/".join(before)
    return f"{owner}{'/*' if owner.endswith('/') else '/self::*' if owner.endswith('.') else ''}[{attribute}]"


def _is_form_in_table(tag: str, step: str) -> bool:
    """A browser leaves a form inside a table empty, and its rows beside it."""
    return _name(step) == "form" and tag in ("table", "tbody", "tr")


def _bridged(done: str, tag: str, step: str) -> tuple[str, str]:
    """The path so far and its next step, with the elements that a browser implies between them."""
    name = _name(step)
    if not done and name != "html":  # a fragment's top level
        if name in ("body", "head"):
            return "/html", step
        done, tag = "/html", "html"
    if tag == "html" and name not in ("body", "head") and not step.startswith("@"):
        if name in _IN_HEAD:
            return f"{done}/*", step
        done, tag = f"{done}/body", "body"
        if name in _TABLE_PARTS:
            done, tag = f"{done}/table", "table"
    if tag == "*" and name == "tr":
        return f"({done} | {done}[self::table]/tbody)".replace(".[self::table]", "./self::table"), step
    return done, _IMPLIED.get((tag, name), "") + step


def common_root(paths: list[str]) -> tuple[str, list[str]]:
    """The list that paths recorded from different items share, and each path's rest."""
    steps = [split(path) for path in paths]
    for at, here in enumerate(zip(*steps, strict=False)):
        if len(set(here)) > 1:
            root = "/".join([*steps[0][:at], re.sub(r"\[\d+\]$", "", here[0])])
            return root, ["/" + "/".join(each[at + 1 :]) for each in steps]
    raise Untranslatable(
        "The collector has no root, and its fields do not show where the list is.",
        "采集器没有根节点，从字段也推断不出列表的位置。",
    )
