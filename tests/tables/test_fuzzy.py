from random import Random

import pytest
from rapidfuzz.distance import Indel

from windrow.tables.operators.fuzzy import merges


@pytest.mark.parametrize("similarity", [0.6, 0.8, 0.9])
def test_the_index_misses_no_pair(similarity, monkeypatch):
    monkeypatch.setattr("windrow.tables.operators.fuzzy._MOST_UNINDEXED", 5)
    chance = Random(1)
    words = dict.fromkeys("".join(chance.choices("abcde", k=chance.randint(2, 9))) for _ in range(400))
    changes = merges(dict.fromkeys(words, 1), similarity)
    leaders = []
    for word in words:
        scores = {leader: Indel.normalized_similarity(word, leader) for leader in leaders}
        best = max(scores, key=scores.get, default=None)
        if best and scores[best] >= similarity - 1e-9:
            assert changes[word] == best
        else:
            assert word not in changes
            leaders.append(word)
    assert changes
