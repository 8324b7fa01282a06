"""Groups spellings that are nearly equal."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, chain, pairwise

import polars as pl
from rapidfuzz import process
from rapidfuzz.distance import Indel

from windrow.errors import Refusal
from windrow.language import tr
from windrow.tables.keys import text_of
from windrow.tables.progress import pulse

# Punctuation and spaces, but not the signs that change a meaning, as in C++, C# or 1.5.
_NOISE = re.compile(r"(?<![0-9])[^\w+#]|[^\w+#](?![0-9])|_")
_NUMERALS = re.compile(r"-?[0-9]+|[〇零一二三四五六七八九十]+")
_SAMPLE = 20_000  # texts from which to learn which letter tends to follow which
_PIECE = 6  # the most letters of a piece that are indexed
_MOST_UNINDEXED = 200  # comparing with so many takes less time than an index would
_MOST_VALUES = 500_000
_MOST_LETTERS = 20_000_000


def count_values(batches: Iterable[pl.DataFrame], column: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for rows in batches:
        counts.update(rows.select(text=text_of(column, rows.schema)).to_series().drop_nulls().to_list())
        if len(counts) > _MOST_VALUES or sum(map(len, counts)) > _MOST_LETTERS:
            raise Refusal(
                tr(
                    f'Column "{column}" is too varied to compare: the limit is {_MOST_VALUES:,} '
                    f"distinct values with {_MOST_LETTERS:,} letters in all.",
                    f"列“{column}”的不同取值太多，无法比较：上限为 {_MOST_VALUES:,} 个不同的值，"
                    f"共 {_MOST_LETTERS:,} 个字符。",
                )
            )
    return counts


def merges(counts: Mapping[str, int], similarity: float) -> dict[str, str]:
    """Each spelling that should change, with the commonest spelling near it. Ties go to the earliest."""
    spellings: dict[str, list[str]] = defaultdict(list)
    for text in counts:
        spellings[_plain(text)].append(text)
    leaders = _Leaders(list(spellings), similarity)
    changes: dict[str, str] = {}
    for plain in sorted(spellings, key=lambda plain: -sum(counts[text] for text in spellings[plain])):
        pulse()
        # Values are compared with leaders only, so a chain of small steps cannot link two distant ones.
        best = max(spellings[leaders.nearest(plain)], key=counts.__getitem__)
        changes |= {text: best for text in spellings[plain] if text != best}
    return changes


class _Leaders:
    """Texts that others merge into, indexed so that few are ever compared.

    A text that may take k edits is cut into k + 1 pieces: whatever is near it holds one of them whole.
    """

    def __init__(self, texts: list[str], similarity: float) -> None:
        sample = [f" {text}" for text in texts[:: len(texts) // _SAMPLE + 1]]
        self.letters = Counter(chain.from_iterable(sample))
        self.pairs = Counter(chain.from_iterable(map(pairwise, sample)))
        self.similarity = similarity - 1e-6  # RapidFuzz rounds its cut-off
        # Both by the numerals in a text, since only those that agree in them may merge.
        self.texts: dict[str, list[str]] = defaultdict(list)
        self.indexes: dict[str, dict[str, list[int]]] = {}

    def nearest(self, text: str) -> str:
        """The leader that the text is most like. If none is near enough, it becomes one."""
        numerals = " ".join(_NUMERALS.findall(text))
        near = texts = self.texts[numerals]
        if index := self.indexes.get(numerals):
            pieces = [
                text[i : i + size] for size in range(1, _PIECE + 1) for i in range(len(text) - size + 1)
            ]
            places = set(chain.from_iterable(filter(None, map(index.get, pieces))))
            near = [texts[place] for place in sorted(places)]
        found = process.extractOne(
            text, near, scorer=Indel.normalized_similarity, score_cutoff=self.similarity
        )
        if found is not None:
            return found[0]
        texts.append(text)
        if len(texts) > _MOST_UNINDEXED:
            for place in range(len(texts) - 1 if index else 0, len(texts)):
                for piece in self._pieces(texts[place]):
                    self.indexes.setdefault(numerals, {}).setdefault(piece, []).append(place)
        return text

    def _pieces(self, text: str) -> Iterator[str]:
        """Cut to share out the unexpected letters evenly, so that 有限公司 is never a piece by itself."""
        count = min(len(text), int(2 * len(text) * (1 - self.similarity) / self.similarity) + 1)
        odds = ((self.letters[pair[0]] + 100) / (self.pairs[pair] + 1) for pair in pairwise(f" {text}"))
        weight = [0, *accumulate(map(math.log, odds))]
        start = 0
        for piece in range(1, count + 1):
            share = weight[-1] * piece / count
            even = bisect_left(weight, share)
            even -= even > 0 and share - weight[even - 1] < weight[min(even, len(text))] - share
            stop = min(max(even, start + 1), len(text) - (count - piece))
            size = min(_PIECE, stop - start)
            first = max(range(start, stop - size + 1), key=lambda i: weight[i + size] - weight[i])
            yield text[first : first + size]
            start = stop


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text).casefold().strip()
    sign = "-" if re.match("-[0-9]", folded) else ""
    return sign + _NOISE.sub("", folded) or text
