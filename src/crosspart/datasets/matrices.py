"""Count matrices with planted themes that cut across subsets."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from crosspart._utils.types import Indices

# The synthetic test of Marx, Dagan and Shamir (NIPS 2003), with their numbers.
EQUAL_SIZES = (15, 15, 15, 15, 15)
UNEQUAL_SIZES = (6, 9, 15, 21, 24)
_N_SUBSETS = 3
_MASKS_PER_SUBSET = 2
_FEATURES_PER_THEME = 48
_FEATURES_PER_MASK = 60
_THEME_COUNT = 450
_MASK_COUNT = 900
_NOISE_BELOW = 200
_NOISY_SHARE_OF_ZEROS = 0.25

_ZIPF_SHIFT = 5  # a word's rate is 1 / (rank + this), so no single word dominates
_WORDS_AT_ONCE = 2_000_000  # bounds the memory of the draws


class Planted(NamedTuple):
    """A generated matrix and the truth about its rows.

    Attributes
    ----------
    X : scipy.sparse.csr_array of shape (n_rows, n_features)
        The counts.
    subsets : ndarray of shape (n_rows,)
        Each row's subset, numbered from 0. A fit is told these.
    themes : ndarray of shape (n_rows,)
        Each row's theme, numbered from 0. A fit should find these.

    Examples
    --------
    >>> from crosspart.datasets import make_documents
    >>> X, subsets, themes = make_documents(n_rows=10, random_state=0)
    >>> X.shape, subsets.shape, themes.shape
    ((10, 2000), (10,), (10,))
    """

    X: sparse.csr_array
    subsets: Indices
    themes: Indices


def make_masked(
    sizes: tuple[int, ...] = EQUAL_SIZES, random_state: int | np.random.Generator | None = None
) -> Planted:
    """Generate the synthetic test of Marx, Dagan and Shamir (NIPS 2003).

    Themes cut across three subsets. They are masked by groups twice as strong, each of which fills
    half of one subset, so ordinary clustering finds those instead.

    Parameters
    ----------
    sizes : tuple of int, default=EQUAL_SIZES
        The rows in each theme, each a multiple of 3. The paper uses ``EQUAL_SIZES``, five of 15,
        and ``UNEQUAL_SIZES``, from 6 to 24.
    random_state : int, numpy.random.Generator or None, default=None
        A number gives the same matrix each time.

    Returns
    -------
    Planted
        The matrix, and each row's subset and theme.

    Examples
    --------
    >>> from crosspart.datasets import make_masked
    >>> make_masked(random_state=0).X.shape
    (75, 600)
    """
    if any(size % _N_SUBSETS for size in sizes):
        raise ValueError("each size must be a multiple of 3, the number of subsets")
    random = np.random.default_rng(random_state)
    n_themes = len(sizes)
    subset_size = sum(sizes) // _N_SUBSETS
    subsets = np.repeat(np.arange(_N_SUBSETS), subset_size)
    themes = np.tile(np.repeat(np.arange(n_themes), np.array(sizes) // _N_SUBSETS), _N_SUBSETS)
    halves = [random.permutation(subset_size) % _MASKS_PER_SUBSET for _ in range(_N_SUBSETS)]
    masks = _MASKS_PER_SUBSET * subsets + np.concatenate(halves)

    theme_of_column = np.repeat(np.arange(n_themes), _FEATURES_PER_THEME)
    mask_of_column = np.repeat(np.arange(_MASKS_PER_SUBSET * _N_SUBSETS), _FEATURES_PER_MASK)
    counts = np.hstack(
        [
            np.where(themes[:, None] == theme_of_column, _THEME_COUNT, 0),
            np.where(masks[:, None] == mask_of_column, _MASK_COUNT, 0),
        ]
    )
    noise = random.integers(1, _NOISE_BELOW, counts.shape)
    is_noisy = (counts > 0) | (random.random(counts.shape) < _NOISY_SHARE_OF_ZEROS)
    counts[is_noisy] += noise[is_noisy]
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
    random_state: int | np.random.Generator | None = None,
) -> Planted:
    """Generate word counts that show a document's subset more strongly than its theme.

    Each word is drawn from the row's theme, from its subset, or from a background common to all
    rows. Each of these is a Zipf law over its own shuffle of the vocabulary.

    Parameters
    ----------
    n_rows : int, default=600
        The number of documents.
    n_features : int, default=2000
        The size of the vocabulary.
    n_themes : int, default=5
        Each row has one of these, at random.
    n_subsets : int, default=3
        Each row is in one of these, at random.
    length : int, default=100
        The words in each document.
    theme_share : float, default=0.25
        The share of the words that come from the theme. Less makes the themes harder to find.
    subset_share : float, default=0.4
        The share of the words that come from the subset.
    random_state : int, numpy.random.Generator or None, default=None
        A number gives the same matrix each time.

    Returns
    -------
    Planted
        The matrix, and each row's subset and theme.

    Examples
    --------
    >>> from crosspart.datasets import make_documents
    >>> X, subsets, themes = make_documents(random_state=0)
    >>> X.shape, int(X[[0]].sum())
    ((600, 2000), 100)
    """
    random = np.random.default_rng(random_state)
    themes = random.integers(n_themes, size=n_rows)
    subsets = random.integers(n_subsets, size=n_rows)
    # One row for each theme, then each subset, then the background: its words, commonest first.
    background = n_themes + n_subsets
    vocabularies = np.tile(np.arange(n_features, dtype=np.int32), (background + 1, 1))
    word_at_rank = random.permuted(vocabularies, axis=1)

    parts = []
    for rows in np.array_split(np.arange(n_rows), -(-n_rows * length // _WORDS_AT_ONCE)):
        draw = random.random((len(rows), length))
        law = np.where(
            draw < theme_share + subset_share, n_themes + subsets[rows, None], background
        )
        law = np.where(draw < theme_share, themes[rows, None], law)
        # The inverse of the Zipf law's distribution function, at uniform random points.
        growth = (n_features / _ZIPF_SHIFT + 1) ** random.random(draw.shape)
        ranks = (_ZIPF_SHIFT * growth - _ZIPF_SHIFT).astype(np.intp).clip(max=n_features - 1)
        words = word_at_rank[law, ranks].ravel()
        offsets = np.arange(0, words.size + 1, length, dtype=np.int32)
        ones = np.ones(words.size, np.int32)
        part = sparse.csr_array((ones, words, offsets), shape=(len(rows), n_features))
        part.sum_duplicates()
        parts.append(part)
    return Planted(sparse.csr_array(sparse.vstack(parts, format="csr")), subsets, themes)
