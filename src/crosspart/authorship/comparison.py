"""What `compare` returns."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from crosspart._utils.types import Fields, Floats
from crosspart.authorship.trees import to_newick

N_NEIGHBOURS = 3


class Neighbour(NamedTuple):
    """A text that is near another.

    Attributes
    ----------
    name : str
        The name of the text.
    distance : float
        How far it is from the other.
    """

    name: str
    distance: float


@dataclass(eq=False)
class Comparison:
    """How near some texts are to one another in style. Printing it lists each one's neighbours.

    Attributes
    ----------
    names : list of str
        The texts, in the order of the rows below.
    n_words : list of int
        How many words of each were compared.
    distances : ndarray of shape (n_texts, n_texts)
        From 0 to 2. Two texts at 1 are no more alike than the average pair of this pile, so a
        distance means nothing outside it.
    tree : ndarray of shape (n_texts - 1, 4)
        The texts joined by average linkage, as ``scipy.cluster.hierarchy`` writes and draws it.
    support : ndarray of shape (n_texts - 1,)
        For each row of `tree`, the share of 100 trees, each from a quarter of the style markers,
        that have a branch of just those texts. A branch under 0.9 may be chance.
    coordinates : ndarray of shape (n_texts, 2)
        A map: the texts' first two principal components.
    explained : ndarray of shape (2,)
        The share of the texts' variance that each axis of the map shows.
    notes : list of str
        All that was left out, such as markup and very short texts.
    settings : dict
        The parameters of the comparison.
    neighbours : dict of str to list of (name, distance)
        The three nearest other texts to each, nearest first.
    newick : str
        The tree in Newick notation, with the supports as percentages.

    Examples
    --------
    >>> from crosspart import compare
    >>> from crosspart.datasets import make_authors
    >>> result = compare(make_authors(random_state=0))
    >>> result.distances.shape, result.neighbours["Bob/0"][0].name[:3]
    ((9, 9), 'Bob')
    """

    names: list[str]
    n_words: list[int] = field(repr=False)
    distances: Floats = field(repr=False)
    tree: Floats = field(repr=False)
    support: Floats = field(repr=False)
    coordinates: Floats = field(repr=False)
    explained: Floats = field(repr=False)
    notes: list[str] = field(repr=False)
    settings: Fields = field(repr=False)

    @property
    def neighbours(self) -> dict[str, list[Neighbour]]:
        """The nearest other texts to each, nearest first."""
        to_others = self.distances + np.diag(np.full(len(self.names), np.inf))
        n_shown = min(N_NEIGHBOURS, len(self.names) - 1)
        nearest = np.argsort(to_others, axis=1, kind="stable")[:, :n_shown]
        return {
            name: [Neighbour(self.names[other], float(row[other])) for other in others]
            for name, row, others in zip(self.names, to_others, nearest, strict=True)
        }

    @property
    def newick(self) -> str:
        """The tree in Newick notation."""
        return to_newick(self.tree, self.support, self.names)

    def to_dict(self) -> Fields:
        """Return the comparison as plain values, ready for JSON.

        Returns
        -------
        dict
            Every attribute. Each neighbour is a dict too.
        """
        plain = {
            name: value.tolist() if isinstance(value, np.ndarray) else value
            for name, value in vars(self).items()
        }
        neighbours = {
            name: [one._asdict() for one in nearest] for name, nearest in self.neighbours.items()
        }
        return plain | {"neighbours": neighbours, "newick": self.newick}

    def __str__(self) -> str:
        return "\n".join(
            f"{name}: " + ", ".join(f"{other} {distance:.2f}" for other, distance in nearest)
            for name, nearest in self.neighbours.items()
        )
