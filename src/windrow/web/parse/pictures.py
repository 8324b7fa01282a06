"""The address of a picture, also of one that a script loads only when it comes into view."""

import re

from windrow.web.parse.html import Element

# What lazy loaders copy into src. Some also use such a name for a flag, as in data-lazy="true".
_REPLACEMENT = re.compile(
    r"data-(?:src|original(?:-src)?|(?:lazy|ks-lazy)(?!.*srcset)[\w-]*|actualsrc|echo)"
    r"|(?:lazy|real|_)[-_]?src|original"
)
_ADDRESS = re.compile(r"(?!data:|about:|#).*(?:/|\.[a-zA-Z])")
_FIRST_OF_SET = re.compile(r"[\s,]*(\S*[^\s,])")


def picture_address(picture: Element) -> str | None:
    """As the page spells it. The placeholder in `src` is given only if there is nothing better."""
    for name in picture.attrs:
        if _REPLACEMENT.fullmatch(name) and _ADDRESS.match(address := (picture.attr(name) or "").strip()):
            return address
    source = picture.attr("src")
    if source and not source.lstrip().startswith(("data:", "about:", "#")):
        return source
    for name in ("data-url", "data-srcset", "data-lazy-srcset", "srcset"):
        if (first := _FIRST_OF_SET.match(picture.attr(name) or "")) and _ADDRESS.match(first[1]):
            return first[1]
    return source
