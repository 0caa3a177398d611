from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosspart.metrics import pair_jaccard


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "c", None]), st.integers(0, 3)), max_size=25))
def test_pair_jaccard_counts_pairs(rows):
    rows = [*rows, ("a", 0), ("a", 0)]
    together = [
        (a[0] == b[0], a[1] == b[1]) for a, b in combinations([row for row in rows if row[0]], 2)
    ]
    assert pair_jaccard(*zip(*rows, strict=True)) == pytest.approx(
        sum(map(all, together)) / sum(map(any, together))
    )


def test_many_clusters_and_unequal_lengths():
    assert pair_jaccard(
        [n // 2 for n in range(100_000)], [n // 4 for n in range(100_000)]
    ) == pytest.approx(1 / 3)
    with pytest.raises(ValueError, match="2 elements"):
        pair_jaccard([0, 1], [0])
