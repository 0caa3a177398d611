"""An element's counterparts in the other subsets."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart.themes.elements import Elements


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
        self.idf = 1 + np.log((1 + counts.shape[0]) / (1 + np.bincount(counts.indices, minlength=counts.shape[1])))
        self.rows = self.weigh(counts)
        members = sparse.csr_array(
            (1 / np.bincount(subset_of)[subset_of], (subset_of, np.arange(len(subset_of)))), dtype=np.float32
        )
        self.means = (members @ self.rows).toarray()
        toward_mean = (self.rows @ self.means.T)[np.arange(len(subset_of)), subset_of]
        self.norms = np.sqrt(np.maximum(1 - 2 * toward_mean + (self.means**2).sum(axis=1)[subset_of], 1e-6))

    def weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        rows = counts.astype(np.float32)
        rows.data = (np.log1p(rows.data) * self.idf[rows.indices]).astype(np.float32)
        rows.data /= np.repeat(np.sqrt((rows**2).sum(axis=1)), np.diff(rows.indptr))
        return rows

    def find(self, rows: sparse.csr_array, subsets: NDArray[np.int32], n: int) -> list[dict[str, list[Analogue]]]:
        """For each weighted row, of the subset given, its `n` nearest elements in every other subset."""
        elements, found = self.elements, []
        members = [np.flatnonzero(elements.subset_of == subset) for subset in range(len(elements.subsets))]
        for first in range(0, len(subsets), 64):
            queries = rows[first : first + 64].toarray() - self.means[subsets[first : first + 64]]
            queries /= np.maximum(np.linalg.norm(queries, axis=1, keepdims=True), 1e-6)
            cosines = (self.rows @ queries.T - (self.means @ queries.T)[elements.subset_of]) / self.norms[:, None]
            for query, cosine, own in zip(queries, cosines.T, subsets[first : first + 64], strict=True):
                found.append(
                    {
                        name: [self._describe(row, cosine[row], query) for row in among[np.argsort(-cosine[among])[:n]]]
                        for subset, (name, among) in enumerate(zip(elements.subsets, members, strict=True))
                        if subset != own
                    }
                )
        return found

    def _describe(self, row: int, cosine: float, query: NDArray[np.float32]) -> Analogue:
        elements, entries = self.elements, slice(*self.rows.indptr[row : row + 2])
        subset, columns = elements.subset_of[row], self.rows.indices[entries]
        part = np.maximum(query[columns], 0) * (self.rows.data[entries] - self.means[subset, columns])
        best = np.flatnonzero(part > 0)
        shared = [elements.features[column] for column in columns[best[np.argsort(-part[best])[:6]]]]
        return Analogue(elements.names[row], elements.subsets[subset], round(float(cosine), 4), shared)
