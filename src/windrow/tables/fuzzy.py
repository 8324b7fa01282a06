"""Groups spellings that are nearly equal."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping

from rapidfuzz import process
from rapidfuzz.distance import Indel

# Punctuation and spaces, but not the signs that change a meaning, as in C++, C# or 1.5.
_NOISE = re.compile(r"(?<![0-9])[^\w+#]|[^\w+#](?![0-9])|_")
_NUMERALS = re.compile(r"-?[0-9]+|[〇零一二三四五六七八九十]+")


def merges(counts: Mapping[str, int], similarity: float) -> dict[str, str]:
    """Each spelling that should change, with the commonest spelling near it. Ties go to the earliest."""
    spellings: dict[str, list[str]] = defaultdict(list)
    for text in counts:
        spellings[_plain(text)].append(text)
    rarity = Counter(letter for plain in spellings for letter in plain)
    leaders: list[str] = []
    index: dict[tuple[str, str], list[int]] = defaultdict(list)
    changes: dict[str, str] = {}
    for plain in sorted(spellings, key=lambda plain: -sum(counts[text] for text in spellings[plain])):
        # Texts that are this alike must share one of the rarest letters of each, so few are ever compared.
        spare = len(plain) - math.ceil(len(plain) * similarity / (2 - similarity) - 1e-9)
        letters = sorted(plain, key=lambda letter: (rarity[letter], letter))[: spare + 1]
        numerals = " ".join(_NUMERALS.findall(plain))
        slots = [index[numerals, letter] for letter in set(letters)]
        near = [leaders[place] for place in sorted(set().union(*slots))]
        found = process.extractOne(
            plain, near, scorer=Indel.normalized_similarity, score_cutoff=similarity - 1e-6
        )
        if found is None:
            for slot in slots:
                slot.append(len(leaders))
            leaders.append(plain)
        # Values are compared with leaders only, so a chain of small steps cannot link two distant ones.
        best = max(spellings[found[0] if found else plain], key=counts.__getitem__)
        changes |= {text: best for text in spellings[plain] if text != best}
    return changes


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold().strip()
    sign = "-" if re.match("-[0-9]", folded) else ""
    return sign + _NOISE.sub("", folded) or text
