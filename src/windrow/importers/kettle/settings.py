"""An element of a Kettle or Hop file, in which any tag may be empty, missing or spelt another way."""

import logging
from collections.abc import Iterator
from typing import NoReturn
from xml.etree.ElementTree import Element

from windrow.errors import WindrowError
from windrow.language import tr

_OFF = ("", "n", "no", "false", "none", "0", "-1")
_ASKED = "asked"  # an attribute that marks the tags which were read


class Refusal(Exception):
    """Something cannot be translated faithfully. The message says what."""


def refuse(en: str, zh: str) -> NoReturn:
    raise Refusal(tr(en, zh))


def refuse_option(tag: str, value: str = "") -> NoReturn:
    shown = f"{tag} = {value}" if value else tag
    refuse(f"Its option {shown} is not supported.", f"不支持它的选项 {shown}。")


def refuse_unknown_types() -> NoReturn:
    refuse(
        "The types of its input's fields are known only during a run.", "输入字段的类型要到运行时才能确定。"
    )


def reason_for(error: Exception) -> str:
    """Why a part of a file is refused. Any tag may hold anything, so a translator can fail in any way."""
    if isinstance(error, Refusal | ValueError | WindrowError):
        return str(error)
    logging.getLogger("windrow").debug("Translating failed", exc_info=error)
    cause = f"{type(error).__name__}: {error}"
    return tr(
        f"Its settings are incomplete, or not as Kettle saves them ({cause}).",
        f"它的设置不完整，或与 Kettle 保存的形式不符（{cause}）。",
    )


class Settings:
    def __init__(self, element: Element | None) -> None:
        self.element = Element("") if element is None else element

    def text(self, *tags: str, default: str = "") -> str:
        """The first of these that has any. White space counts, since it may be a separator."""
        found = [each for each in map(self.element.find, tags) if each is not None]
        for each in found:
            each.set(_ASKED, "")
        return next((each.text for each in found if each.text), default)

    def flag(self, *tags: str, default: bool = False) -> bool:
        text = self.text(*tags).strip().lower()
        return text in ("y", "yes", "true", "t") if text else default

    def number(self, *tags: str, default: int = 0) -> int:
        try:
            return int(self.text(*tags))
        except ValueError:
            return default

    def each(self, *paths: str) -> list["Settings"]:
        return [Settings(found) for path in paths for found in self.element.findall(path)]

    def texts(self, *paths: str) -> list[str]:
        return [each.text(".") for each in self.each(*paths)]

    def child(self, path: str) -> "Settings":
        return Settings(self.element.find(path))

    def forbid(self, *tags: str) -> None:
        """Refuse these options, unless they are empty or off."""
        for tag in tags:
            if self.text(tag).strip().lower() not in _OFF:
                refuse_option(tag, self.text(tag))

    def choice(self, tag: str, choices: dict[str, str], default: str = "") -> str:
        """What the option's value stands for, whatever its case."""
        value = self.text(tag, default=default).strip()
        folded = {key.lower(): item for key, item in choices.items()}
        return folded[value.lower()] if value.lower() in folded else refuse_option(tag, value)

    def unread(self) -> Iterator[tuple[str, "Settings"]]:
        """The options that are set, and that nothing has asked for, with their paths."""
        for each in self.element:
            if len(each):
                yield from ((f"{each.tag}/{path}", option) for path, option in Settings(each).unread())
            elif _ASKED not in each.attrib and (each.text or "").strip().lower() not in _OFF:
                yield each.tag, Settings(each)
