"""Kettle's credit card validator."""

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field
from windrow.importers.kettle.step import Step

# The first pattern that a number starts with decides. Later steps may compare these names and messages.
_FOR = "Not a valid number for "
_CARDS = [
    ("4903|4905|4911|4936|6333|6759", (16, 18, 19), "Switch", _FOR + "SWITCH"),
    ("6304|6706|6771|6709", (16, 17, 18, 19), "Laser", "Not a valid LASER"),
    ("4", (13, 16), "Visa", _FOR + "Visa."),
    ("5[1-5]", (16,), "Mastercard", _FOR + "Mastercard."),
    ("3[47]", (15,), "American Express", _FOR + "American Express."),
    ("2014|2149", (15,), "En Route", _FOR + "En Route."),
    ("3[68]|30[0-5]", (14,), "Diner's CLub/Carte Blanche", _FOR + "Diners CLub/Carte Blanche."),
    ("6011", (16,), "Discover", _FOR + "Discover"),
    ("3", (16,), "JCB1", _FOR + "JCB1"),
    ("2131|1800", (15,), "JCB2", _FOR + "JCB2"),
    ("5610", (16,), "BankCard", "Not a valid bank card"),
    ("5018|5020|5038|6761|6763", tuple(range(12, 20)), "Maestro", _FOR + "MAESTRO"),
    ("6334|6767", (16, 18, 19), "Solo", _FOR + "SOLO"),
    ("192|122", (), "Airplus", "Not a valid AIRPLUS"),
    ("8699", (15,), "Voyager", "Not a valid VOYAGER"),
]
_CHECK_CARD = r"""
_, lengths, kind, fault = next((card for card in cards if re.match(card[0], number)), [None] * 4)
if not (kind and number.isdecimal()) or (lengths and len(number) not in lengths):
    kind, fault = None, "This card is not valid!"
if not number:
    fault = "Card number cannot be blank!"
elif re.search(r"[^0-9\s.-]", number):
    fault = "Credit card number can only contain numbers"
elif number.isdecimal():
    doubled = (int(digit) * (1 + at % 2) for at, digit in enumerate(number[::-1]))
    fault = fault if sum(each // 10 + each % 10 for each in doubled) % 10 else None
"""


def credit_card(step: Step) -> None:
    rows, cards = step.rows, _CARDS
    source = rows.text(rows.field(step.text("fieldname")))
    if step.is_hop:  # it was renamed along with Kettle's server
        cards = [
            (start, lengths, kind.replace("Carte", "HopServer"), fault.replace("Carte", "Hop Server"))
            for start, lengths, kind, fault in cards
        ]
    number = "re.sub('[^0-9]', '', value or '')" if step.flag("onlydigits") else "value or ''"
    results = {
        rows.add(Field(step.now("resultfieldname"), "Boolean")): "not fault",
        step.new("cardtype"): "None if fault else kind",
        step.new("notvalidmsg"): "fault",
    }
    cells = ", ".join(f"{new.name!r}: {code}" for new, code in results.items() if new)
    script = f"import re\ncards = {cards!r}\nnumber = {number}{_CHECK_CARD}[{{{cells}}}]"
    rows.python(literal(script), column=source, to_rows=True)
