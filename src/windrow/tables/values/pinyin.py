"""Keys that put Chinese text in the order of its pinyin, and leave other text in that of its code points."""

import unicodedata
from collections.abc import Iterable
from functools import cache

import polars as pl

_HAN = r"\p{Han}"
_FIRST_RANK = 0x4E00  # so that Chinese stays where its code points are, after the alphabets
_TONES = "\u0304\u0301\u030c\u0300"
# Sorted columns mostly hold names, in which these are read otherwise than in prose.
_IN_NAMES = {"长": "cháng", "曾": "zēng"}

_Sound = tuple[str, int]  # a syllable and its tone


def sort_key(text: pl.Expr, batches: Iterable[pl.DataFrame]) -> pl.Expr:
    """`text` with the rank of its sound before each Chinese character that it has in these batches."""
    used: set[str] = set()
    for rows in batches:
        chinese = rows.select(text.filter(text.str.contains(_HAN)).unique().alias("text"))
        used.update(chinese["text"].str.split("").explode().unique().drop_nulls())
    if not used:
        return text
    sounds = _sounds_of_words(used) | _sounds_of_characters(used)
    ordered = sorted({sound for each in sounds.values() for sound in each})
    ranks = {sound: chr(_FIRST_RANK + rank) for rank, sound in enumerate(ordered)}
    keys = {
        word: "".join(ranks[sound] + character for sound, character in zip(sounds[word], word, strict=True))
        for word in sorted(sounds, key=len, reverse=True)  # the first that fits is taken
    }
    return text.str.replace_many(keys, leftmost=True) if keys else text


def _sounds_of_characters(used: set[str]) -> dict[str, list[_Sound]]:
    return {character: [sound] for character in used if (sound := _usual_sound(character))}


def _sounds_of_words(used: set[str]) -> dict[str, list[_Sound]]:
    """The words that change a character's syllable, as 重庆 does. A changed tone is ignored."""
    from pypinyin.constants import PHRASES_DICT

    found = {}
    for word in filter(used.issuperset, PHRASES_DICT):
        usual = [sound for sound in map(_usual_sound, word) if sound]
        here = [_sound(spellings[0]) for spellings in PHRASES_DICT[word]]
        if len(word) == len(usual) == len(here):
            sounds = [old if old[0] == new[0] else new for old, new in zip(usual, here, strict=True)]
            if sounds != usual:
                found[word] = sounds
    return found


@cache
def _usual_sound(character: str) -> _Sound | None:
    from pypinyin.constants import PINYIN_DICT

    spellings = _IN_NAMES.get(character) or PINYIN_DICT.get(ord(character))
    return _sound(spellings.partition(",")[0]) if spellings else None


@cache
def _sound(spelling: str) -> _Sound:
    letters = unicodedata.normalize("NFD", spelling).replace("u\u0308", "v")
    tone = next((number for number, mark in enumerate(_TONES) if mark in letters), len(_TONES))
    return "".join(filter(str.isascii, letters)), tone
