"""An element's counterparts in the other sources."""

from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from crosspart import _core
from crosspart._scan import rank_shared_words
from crosspart._utils.types import Codes, Floats32
from crosspart.themes.elements import Elements

_N_SHARED_WORDS = 6
_QUERIES_AT_ONCE = 64  # each is made dense, so this bounds the memory
_DECIMALS = 4  # more would only show rounding
_SMALLEST_NORM = 1e-6  # for a row that equals its source's mean


class Analogue(NamedTuple):
    """A term or document in another source that keeps the same company as the one asked about.

    Attributes
    ----------
    name : str
        The term, or the document's name.
    subset : str
        Its source.
    similarity : float
        A cosine, at most 1. Under about 0.05, the likeness is weak.
    shared : list of str
        The words that most make the two alike.

    Examples
    --------
    >>> from crosspart import find_themes
    >>> from crosspart.datasets import make_corpus
    >>> themes = find_themes(make_corpus(random_state=0), 3)
    >>> themes.analogues("supper")["news"][0].subset
    'news'
    """

    name: str
    subset: str
    similarity: float
    shared: list[str]


AnaloguesBySource: TypeAlias = dict[str, list[Analogue]]


class AnalogueIndex:
    """Cosines between weighted rows, each centred on its source's mean.

    Centring would make the rows dense. So they stay as they are, and the means are taken off the
    products instead.
    """

    def __init__(self, elements: Elements) -> None:
        self._elements = elements
        counts, source_of = elements.counts, elements.subset_of
        n_rows, n_features = counts.shape
        rows_with_feature = np.bincount(counts.indices, minlength=n_features).astype(np.float64)
        self._idf = np.empty(n_features)
        _core.fill_idf(n_rows, rows_with_feature, self._idf)
        self.rows = self.weigh(counts)

        n_sources, row_numbers = len(elements.subsets), np.arange(n_rows)
        self._rows_of = [np.flatnonzero(source_of == source) for source in range(n_sources)]
        share_of_source = 1 / np.bincount(source_of)[source_of]
        averaging = sparse.csr_array((share_of_source, (source_of, row_numbers)), dtype=np.float32)
        self._means = (averaging @ self.rows).toarray()
        # |row - mean|² = 1 - 2 row·mean + |mean|², since the rows have length 1.
        toward_mean = (self.rows @ self._means.T)[row_numbers, source_of]
        squares = 1 - 2 * toward_mean + (self._means**2).sum(axis=1)[source_of]
        self._norms = np.sqrt(np.maximum(squares, _SMALLEST_NORM))

    def weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        """Weight rows of counts by log and idf, and scale each to length 1."""
        rows = counts.astype(np.float32)
        rows.data = (np.log1p(rows.data) * self._idf[rows.indices]).astype(np.float32)
        rows.data /= np.repeat(np.sqrt((rows**2).sum(axis=1)), np.diff(rows.indptr))
        return rows

    def find_one(self, row: sparse.csr_array, source: int, n: int) -> AnaloguesBySource:
        """Find the `n` nearest elements in each other source, for one weighted row."""
        return self._find(row.toarray(), np.array([source], np.int32), n)[0]

    def find_all(self, n: int) -> list[AnaloguesBySource]:
        """Do `find_one` for every element."""
        source_of, found = self._elements.subset_of, []
        for first in range(0, len(source_of), _QUERIES_AT_ONCE):
            some = slice(first, first + _QUERIES_AT_ONCE)
            found += self._find(self.rows[some].toarray(), source_of[some], n)
        return found

    def _find(self, rows: Floats32, sources: Codes, n: int) -> list[AnaloguesBySource]:
        source_of = self._elements.subset_of
        queries = rows - self._means[sources]
        queries /= np.maximum(np.linalg.norm(queries, axis=1, keepdims=True), _SMALLEST_NORM)
        products = self.rows @ queries.T - (self._means @ queries.T)[source_of]
        cosines = (products / self._norms[:, None]).T  # queries x elements

        by_source = [among[np.argsort(-cosines[:, among])[:, :n]] for among in self._rows_of]
        nearest = np.ascontiguousarray(np.hstack(by_source), np.int64)
        similarities = np.take_along_axis(cosines, nearest, axis=1).astype(np.float64)
        shared_columns = rank_shared_words(
            queries, nearest, self.rows, self._means, source_of, _N_SHARED_WORDS
        )
        return list(
            map(
                self._describe,
                sources.tolist(),
                nearest.tolist(),
                similarities.round(_DECIMALS).tolist(),
                shared_columns.tolist(),
            )
        )

    def _describe(
        self,
        own_source: int,
        rows: list[int],
        similarities: list[float],
        shared_columns: list[list[int]],
    ) -> AnaloguesBySource:
        elements = self._elements
        found: AnaloguesBySource = {}
        for row, source, similarity, columns in zip(
            rows, elements.subset_of[rows].tolist(), similarities, shared_columns, strict=True
        ):
            if source != own_source:
                source_name = elements.subsets[source]
                words = [elements.features[column] for column in columns if column >= 0]
                analogue = Analogue(elements.names[row], source_name, similarity, words)
                found.setdefault(source_name, []).append(analogue)
        return found
