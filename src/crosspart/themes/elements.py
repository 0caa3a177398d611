"""The things that are clustered, terms or documents, as the rows of a count matrix."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import sparse

from crosspart._utils.types import Codes, Fields, Indices, Ints64
from crosspart.cluster.result import Clustering

# A noun makes a better title. Any other word must be this many times as high in the ranking.
_NON_NOUN_PENALTY = 4


@dataclass
class Elements:
    """The matrix that is clustered. Its subsets are the sources, and its features shared words."""

    names: list[str]  # of the rows
    subsets: list[str]
    subset_of: Codes  # each row's place in `subsets`
    sizes: Ints64  # a term's occurrences, or a document's words
    counts: sparse.csr_array  # rows x features
    features: list[str]
    non_nouns: Indices  # the features that seem to name nothing
    notes: list[str] = field(default_factory=list)  # for the user

    def typical_words(self, clustering: Clustering, n: int) -> list[list[str]]:
        """Return the `n` words that best describe each cluster."""
        columns = clustering.typical_columns(_NON_NOUN_PENALTY * n)
        penalty = np.where(np.isin(columns, self.non_nouns), _NON_NOUN_PENALTY, 1)
        ranks = np.arange(1, columns.shape[1] + 1) * penalty
        best = np.take_along_axis(columns, ranks.argsort(axis=1, kind="stable")[:, :n], axis=1)
        return [[self.features[column] for column in row] for row in best]

    def to_fields(self) -> Fields:
        """Return the saved fields."""
        return {
            "names": self.names,
            "sources": self.subsets,
            "source_numbers": self.subset_of,
            "sizes": self.sizes,
            "counts": self.counts,
            "words": self.features,
            "non_nouns": self.non_nouns,
            "notes": self.notes,
        }

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild from the saved fields."""
        return cls(
            names=fields["names"],
            subsets=fields["sources"],
            subset_of=fields["source_numbers"],
            sizes=fields["sizes"],
            counts=fields["counts"],
            features=fields["words"],
            non_nouns=fields["non_nouns"],
            notes=fields["notes"],
        )
