"""An element's counterparts in the other subsets."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart import _core
from crosspart._scan import rank_shared_words
from crosspart.themes.elements import Elements

N_SHARED = 6


class Analogue(NamedTuple):
    name: str
    subset: str
    similarity: float
    shared: list[str]  # the context words that most make the two alike


class AnalogueIndex:
    """Cosines between weighted rows, each centred on its subset's mean. The rows themselves stay sparse."""

    def __init__(self, elements: Elements) -> None:
        self.elements = elements
        counts, subset_of = elements.counts, elements.subset_of
        rows_with_feature = np.bincount(counts.indices, minlength=counts.shape[1])
        self.idf = np.empty(counts.shape[1])
        _core.fill_idf(counts.shape[0], rows_with_feature.astype(np.float64), self.idf)
        self.rows = self.weigh(counts)
        self.members = [
            np.flatnonzero(subset_of == subset) for subset in range(len(elements.subsets))
        ]
        members = sparse.csr_array(
            (1 / np.bincount(subset_of)[subset_of], (subset_of, np.arange(len(subset_of)))),
            dtype=np.float32,
        )
        self.means = (members @ self.rows).toarray()
        toward_mean = (self.rows @ self.means.T)[np.arange(len(subset_of)), subset_of]
        self.norms = np.sqrt(
            np.maximum(1 - 2 * toward_mean + (self.means**2).sum(axis=1)[subset_of], 1e-6)
        )

    def weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        rows = counts.astype(np.float32)
        rows.data = (np.log1p(rows.data) * self.idf[rows.indices]).astype(np.float32)
        rows.data /= np.repeat(np.sqrt((rows**2).sum(axis=1)), np.diff(rows.indptr))
        return rows

    def find(
        self, rows: sparse.csr_array, subsets: NDArray[np.int32], n: int
    ) -> list[dict[str, list[Analogue]]]:
        """For each weighted row, of the subset given, its `n` nearest elements in every other subset."""
        elements, found = self.elements, []
        owners = [subset for subset, among in enumerate(self.members) for _ in among[:n]]
        for first in range(0, len(subsets), 64):
            own = subsets[first : first + 64]
            queries = (
                rows if len(subsets) == 1 else rows[first : first + 64]
            ).toarray() - self.means[own]
            queries /= np.maximum(np.linalg.norm(queries, axis=1, keepdims=True), 1e-6)
            cosines = (
                (self.rows @ queries.T - (self.means @ queries.T)[elements.subset_of])
                / self.norms[:, None]
            ).T
            nearest = np.hstack(
                [among[np.argsort(-cosines[:, among])[:, :n]] for among in self.members]
            )
            nearest = np.ascontiguousarray(nearest, np.int64)
            shared = rank_shared_words(
                queries, nearest, self.rows, self.means, elements.subset_of, N_SHARED
            )
            similarities = np.take_along_axis(cosines, nearest, axis=1).astype(np.float64).round(4)
            for subset, *lists in zip(
                own.tolist(), nearest.tolist(), similarities.tolist(), shared.tolist(), strict=True
            ):
                by_subset: dict[str, list[Analogue]] = {}
                for owner, row, similarity, columns in zip(owners, *lists, strict=True):
                    if owner != subset:
                        name, common = (
                            elements.subsets[owner],
                            [elements.features[column] for column in columns if column >= 0],
                        )
                        by_subset.setdefault(name, []).append(
                            Analogue(elements.names[row], name, similarity, common)
                        )
                found.append(by_subset)
        return found
