"""The words of a PDF page, with their places."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from windrow.tables.documents.ink import Box, Word

# Fonts draw a character and its radical with one glyph, and many a PDF then names the radical.
_RADICALS = {
    code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)
} | str.maketrans(
    "⺠⻄⻅⻆⻉⻋⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳",
    "民西见角贝车长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟",
)
# PDFium marks a hyphen at the end of a line.
_PLAIN = _RADICALS | {2: "-", 0xFFFE: "-", 0xAD: "-", 0: " ", 0x200B: " ", 0xFEFF: " "}
_LEADER = re.compile(r"[._·…]{4,}$")
_SAMPLES = 40


class PageText:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page.get_textpage()
        self._handle = self._page.raw
        count = self._page.count_chars()
        text = self._page.get_text_range() if count else ""
        if len(text) != count:  # places are asked for by a character's index
            text = "".join(
                chr(min(raw.FPDFText_GetUnicode(self._handle, at), 0x10FFFF)) for at in range(count)
            )
        self._characters = text.translate(_PLAIN)
        printed = [at for at, each in enumerate(self._characters) if not each.isspace()]
        self._sample = printed[:: len(printed) // _SAMPLES + 1]
        self.length = len(printed)
        self._matrix = raw.FS_MATRIX()
        # What makes most of the text upright, whichever way the page is turned, with y downwards.
        turns = Counter(round(self._angle(at) / 90) % 4 for at in self._sample)
        self._turns = turns.most_common(1)[0][0] if turns else 0
        cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[self._turns]
        self.upright = pdfium.PdfMatrix(cos, sin, sin, -cos, 0, 0)
        self.box = Box(*self.upright.on_rect(*page.get_bbox()))

    @property
    def is_garbled(self) -> bool:
        """Whether its fonts do not say which characters they draw."""
        unknown = sum(
            unicodedata.category(character := self._characters[at]) in ("Cc", "Co", "Cn")
            or (not character.isascii() and raw.FPDFText_HasUnicodeMapError(self._handle, at) == 1)
            for at in self._sample
        )
        return unknown > max(3, 0.4 * len(self._sample))

    def words(self) -> list[Word]:
        """Without watermarks, which slant, and without the dots that lead to a number."""
        words = []
        for word in self._touching():
            if leader := _LEADER.search(word.text):
                share = leader.start() / len(word.text)
                word = replace(word, text=word.text[: leader.start()])
                word.right = word.left + min(
                    (word.right - word.left) * share, 0.6 * word.size * len(word.text)
                )
            if word.text and self.box.holds(word.x, word.y):
                word.text = _whole(word.text)
                words.append(word)
        return words

    def _touching(self) -> Iterator[Word]:
        rect, handle, ask = raw.FS_RECTF(), self._handle, raw.FPDFText_GetLooseCharBox
        heights: dict[tuple[float, float], tuple[float, float, int | None]] = {}
        word, spaced, word_turns = None, True, 0
        for index, character in enumerate(self._characters):
            if character.isspace():
                # PDFium adds spaces and line ends of its own, even inside numbers, so gaps decide instead.
                spaced = spaced or not raw.FPDFText_IsGenerated(handle, index)
                continue
            ask(handle, index, rect)
            if self._turns:
                left, top, right, bottom = self.upright.on_rect(rect.left, rect.bottom, rect.right, rect.top)
            else:
                left, top, right, bottom = rect.left, -rect.top, rect.right, -rect.bottom
            if (top, bottom) not in heights:
                heights[top, bottom] = self._measure(index, right - left, bottom - top)
            base, size, turns = heights[top, bottom]
            if turns is None:
                continue
            if (
                turns
                and word
                and word_turns == turns
                and abs(left - word.left) < 0.5 * size
                and (max(top - word.bottom, word.top - bottom) < size)
            ):
                word.text += f" {character}" if spaced else character
                word.top, word.bottom = min(top, word.top), max(bottom, word.bottom)
            elif (
                word
                and not (spaced or turns)
                and -0.7 * size < left - word.right < 0.04 * size
                and abs(base + 0.2 * size - word.bottom) < 0.2 * size
            ):
                word.text += character
                word.right = max(right, word.right)
            else:
                if word:
                    yield word
                if not turns:
                    top, bottom = base - 0.8 * size, base + 0.2 * size
                word, word_turns = Word(character, left, right, top, bottom, size, spaced), turns
            spaced = False
        if word:
            yield word

    def _measure(self, index: int, width: float, height: float) -> tuple[float, float, int | None]:
        """A character's baseline, size, and quarter turns from upright, which are None if it slants."""
        angle = (self._angle(index) - 90 * self._turns) % 360
        if 10 < angle % 90 < 80:
            return 0, 0, None
        turns = round(angle / 90) % 4
        size = abs(raw.FPDFText_GetFontSize(self._handle, index)) * math.hypot(self._matrix.c, self._matrix.d)
        # A font that is drawn in the PDF itself may state any size. Its boxes may be as flat as a dash.
        if not turns and not 0.25 * height < size < 8 * max(height, width):
            size = height
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        return self.upright.on_point(x.value, y.value)[1], max(size, 1), turns

    def _angle(self, index: int) -> float:
        raw.FPDFText_GetMatrix(self._handle, index, self._matrix)
        return math.degrees(math.atan2(self._matrix.b, self._matrix.a))


def _whole(text: str) -> str:
    """Rare characters come as two halves."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
