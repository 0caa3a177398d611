"""Generated matrices whose themes are known."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

EQUAL_SIZES = (15, 15, 15, 15, 15)
UNEQUAL_SIZES = (6, 9, 15, 21, 24)


class Planted(NamedTuple):
    X: sparse.csr_array
    subsets: NDArray[np.intp]
    themes: NDArray[np.intp]


def make_masked(sizes: tuple[int, ...] = EQUAL_SIZES, random_state: Any = None) -> Planted:
    """The synthetic test of Marx, Dagan and Shamir (NIPS 2003).

    Target clusters of these sizes cut across three subsets. Stronger masking clusters each fill half a subset.
    """
    if any(size % 3 for size in sizes):
        raise ValueError("each size must be a multiple of 3, the number of subsets")
    random = np.random.default_rng(random_state)
    per_subset = sum(sizes) // 3
    subsets = np.repeat(np.arange(3), per_subset)
    themes = np.tile(np.repeat(np.arange(len(sizes)), np.array(sizes) // 3), 3)
    masks = 2 * subsets + np.concatenate([random.permutation(per_subset) % 2 for _ in range(3)])
    counts = np.hstack(
        [
            450 * (themes[:, None] == np.arange(48 * len(sizes)) // 48),
            900 * (masks[:, None] == np.arange(360) // 60),
        ]
    )
    counts += random.integers(1, 200, counts.shape) * (
        (counts > 0) | (random.random(counts.shape) < 0.25)
    )
    return Planted(sparse.csr_array(counts), subsets, themes)


def make_documents(
    n_rows: int = 600,
    n_features: int = 2000,
    n_themes: int = 5,
    n_subsets: int = 3,
    *,
    length: int = 100,
    theme_share: float = 0.25,
    subset_share: float = 0.4,
    random_state: Any = None,
) -> Planted:
    """Word counts in which each word comes from the row's theme, its subset, or a common Zipf law."""
    random = np.random.default_rng(random_state)
    themes, subsets = (
        random.integers(n_themes, size=n_rows),
        random.integers(n_subsets, size=n_rows),
    )
    # Each source of words is a Zipf law under its own shuffle of the vocabulary.
    shuffles = random.permuted(
        np.tile(np.arange(n_features, dtype=np.int32), (n_themes + n_subsets + 1, 1)), axis=1
    )
    parts = []
    for rows in np.array_split(np.arange(n_rows), -(-n_rows * length // 2_000_000)):
        draw = random.random((len(rows), length))
        source = np.where(draw < theme_share + subset_share, n_themes + subsets[rows, None], -1)
        source = np.where(draw < theme_share, themes[rows, None], source)
        ranks = (5 * (n_features / 5 + 1) ** random.random(draw.shape) - 5).astype(np.intp)
        offsets = np.arange(0, draw.size + 1, length, dtype=np.int32)
        words = shuffles[source, ranks.clip(max=n_features - 1)].ravel()
        part = sparse.csr_array(
            (np.ones(draw.size, np.int32), words, offsets), shape=(len(rows), n_features)
        )
        part.sum_duplicates()
        parts.append(part)
    return Planted(sparse.csr_array(sparse.vstack(parts, format="csr")), subsets, themes)
