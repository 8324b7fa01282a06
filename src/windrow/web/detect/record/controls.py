"""What a form's fields show, where a site displays a record in the form that edits it."""

from windrow.web.parse.html import Element, is_hidden

CONTROLS = frozenset({"input", "select", "textarea"})
_NO_TEXT = frozenset(
    {"hidden", "password", "submit", "button", "reset", "image", "file", "radio", "checkbox"}
)
_BUTTONS = "button, input:is([type=submit], [type=button], [type=image]), a[onclick], a[href^=javascript]"


def shown_in(control: Element) -> str:
    """Nothing for a field that is there to be filled in, as a search box is."""
    if _type(control) in _NO_TEXT or is_hidden(control) or not _only_displays(control):
        return ""
    if control.tag == "select":
        # The first option of a list that can be changed asks for a choice.
        chosen = "option[selected]" + ("" if "disabled" in control.attrs else ":not(:first-child)")
        return "、".join(each.text.strip() for each in control.select(chosen))
    return control.text if control.tag == "textarea" else control.attr("value") or ""


def is_unticked(control: Element) -> bool:
    """The words after it are a choice that was not made."""
    if _type(control) not in ("radio", "checkbox") or "checked" in control.attrs:
        return False
    # Where none is ticked, the boxes are for the reader, as in a list of ingredients.
    group = (control.closest("label") or control).parent
    return group is not None and group.select_one("input[checked]") is not None


def _type(control: Element) -> str:
    return (control.attr("type") or "").lower()


def _only_displays(control: Element) -> bool:
    if "readonly" in control.attrs or "disabled" in control.attrs:
        return True
    box = control.closest("table, fieldset")
    return box is not None and box.select_one(_BUTTONS) is None
