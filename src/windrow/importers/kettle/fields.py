"""What Kettle knows of a field, and values of its types as SQL."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any

from windrow.flow.escaping import literal
from windrow.importers.kettle.settings import Settings, refuse, refuse_option
from windrow.tables.values.masking import Masking

TYPES = {
    "String": "text",
    "Integer": "integer",
    "Number": "float",
    "BigNumber": "decimal",
    "Date": "datetime",
    "Timestamp": "timestamp",
    "Boolean": "boolean",
    "Binary": "binary",
}
NUMERIC = ("Integer", "Number", "BigNumber")
DATED = ("Date", "Timestamp")
_CODES = {"1": "Number", "2": "String", "3": "Date", "4": "Boolean", "5": "Integer", "6": "BigNumber"}
_SPELLINGS = {name.lower(): name for name in TYPES} | _CODES | {"8": "Binary", "9": "Timestamp"}
_SPELLINGS |= {"json": "String", "internet address": "String"} | dict.fromkeys(("", "-", "0", "none"), "")


def type_named(text: str) -> str:
    """Empty for a type that is not stated."""
    return _SPELLINGS[text.lower()] if text.lower() in _SPELLINGS else refuse_option("type", text)


@dataclass(frozen=True)
class Field:
    name: str
    type: str = ""  # empty where only the run will tell, as for a query's columns
    mask: str = ""
    length: int = -1
    precision: int = -1
    decimal: str = ""
    group: str = ""
    currency: str = ""
    origin: str = ""

    @classmethod
    def read(cls, xml: Settings, name: str = "name", prefix: str = "", type: str = "String") -> "Field":
        """The tags differ from step to step."""

        def tags(*names: str) -> list[str]:
            return [prefix + each for each in names]

        return cls(
            xml.text(name),
            type_named(xml.text(*tags("type", "value_type", "data_type"))) or type,
            xml.text(*tags("format", "conversion_mask", "mask")),
            max(xml.number(*tags("length", "value_length"), default=-1), -1),
            max(xml.number(*tags("precision", "value_precision"), default=-1), -1),
            xml.text(*tags("decimal", "decimal_symbol")),
            xml.text(*tags("group", "grouping_symbol")),
            xml.text(*tags("currency", "currency_symbol")),
        )

    @property
    def sql(self) -> str:
        return name_sql(self.name)

    @property
    def is_null(self) -> str:
        """Empty text is null."""
        return f"ifnull(length({self.sql}), 0) = 0" if self.type in ("String", "") else f"{self.sql} is null"

    def reading(self, to: str | None = None) -> dict[str, Any]:
        """The mask step's options that give this field's type, or another by this field's mask."""
        target = TYPES[to or self.type]
        options: dict[str, Any] = {"to": target}
        if self.type in DATED or (not self.type and "y" in self.mask):
            options["mask"] = self.mask
        elif self.type not in ("Boolean", "Binary") and (self.type, target) != ("String", "text"):
            options |= {"mask": self.mask, "decimal": self.decimal[:1].replace(".", "")}
            options["group"] = self.group[:1].replace(",", "") if "," in self.mask else ""
            options["currency"] = self.currency if "¤" in self.mask else ""
        if target == "decimal" and self.precision > 10:
            options["places"] = min(self.precision, 30)
        return {key: value for key, value in options.items() if value}

    def writing(self) -> dict[str, Any]:
        """The options that give its text. A number with a length and no mask is padded with zeros."""
        options = self.reading("String")
        if self.type in ("Integer", "Number") and self.length > 0 and not self.mask:
            places = self.precision if self.type == "Number" else 0
            digits = "0" * (self.length - max(places, 0))
            digits = f"{digits}.{'0' * places}" if places > 0 else digits if not places else f"{digits}.00"
            options["mask"] = f" {digits};-{digits}"
        elif self.type == "Timestamp" and not self.mask:
            options["mask"] = "yyyy/MM/dd HH:mm:ss.SSSSSSSSS"
        return options

    def value(self, text: str) -> Any:
        """A constant of this field's type."""
        if not text or self.type in ("String", ""):
            return text or None
        try:
            return Masking(**self.reading()).value(text)
        except (ValueError, ArithmeticError):
            refuse(f'"{text}" is no valid {self.type}.', f"“{text}”不是有效的 {self.type}。")

    def constant(self, text: str) -> str:
        return value_sql(self.value(text))


def name_sql(name: str) -> str:
    return "`" + literal(name).replace("`", "``") + "`"


def text_sql(translated: str) -> str:
    """Text that may hold parameters."""
    escapes = {"\\": "\\\\", "'": "''", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
    return "'" + "".join(escapes.get(each, each) for each in translated) + "'"


def value_sql(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return "null" if value is None else str(value).lower()
    if isinstance(value, datetime):
        return f"cast('{value}' as datetime(6))"
    if isinstance(value, float):
        return repr(value) if "e" in repr(value) else f"{value!r}e0"
    if isinstance(value, int | Decimal):
        return f"{Decimal(value).normalize():f}" if -(10**27) < value < 10**27 else f"{Decimal(value):f}"
    return text_sql(literal(value.decode() if isinstance(value, bytes) else value))


def common_type(types: set[str]) -> str:
    if len(types) == 1 or "" in types:
        return min(types)
    if types <= set(NUMERIC):
        return "BigNumber" if "BigNumber" in types else "Number"
    return "Timestamp" if types <= set(DATED) else "String"
