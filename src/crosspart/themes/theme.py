"""One theme, as a user reads it."""

from typing import NamedTuple

import numpy as np

from crosspart._utils.types import Fields
from crosspart.cluster import sharing
from crosspart.cluster.result import Clustering
from crosspart.io.files import find_name
from crosspart.themes.elements import Elements

TITLE_WORDS = 8  # of the typical words, those shown when a theme is printed
_TYPICAL_WORDS = 12
_DECIMALS = 4  # more would only show rounding


class Member(NamedTuple):
    """A term or document that belongs to a theme.

    Attributes
    ----------
    name : str
        The term, or the document's name. A word that is a term in two sources is two members.
    subset : str
        Its source.
    membership : float
        How much it belongs to the theme, at most 1.
    row : int
        Its row in the clustered matrix, and so in ``themes.model.membership_``.

    Examples
    --------
    >>> from crosspart import find_themes
    >>> from crosspart.datasets import make_corpus
    >>> themes = find_themes(make_corpus(random_state=0), 3)
    >>> [member.subset for theme in themes for member in theme.members if member.name == "supper"]
    ['letters']
    """

    name: str
    subset: str
    membership: float
    row: int


class Theme(NamedTuple):
    """A group of terms or documents, from any of the sources, that keep the same company.

    Attributes
    ----------
    features : list of str
        The words most typical of the theme, best first. They serve as its title.
    members : list of Member
        Its terms or documents, the leading ones first.
    evenness : float
        1 if the theme takes the same share of every source, 0 if it lives in one. It says how
        widely the theme is shared, not how sound it is.
    shared_by : list of str
        The sources that really have the theme.
    subsets : list of str
        All the sources.

    Examples
    --------
    >>> from crosspart import find_themes
    >>> from crosspart.datasets import make_corpus
    >>> theme = find_themes(make_corpus(random_state=0), 3)[0]
    >>> theme.shared_by
    ['letters', 'news', 'diaries']
    >>> len(theme.leading("news", 4))
    4
    """

    features: list[str]
    members: list[Member]
    evenness: float
    shared_by: list[str]
    subsets: list[str]

    def leading(self, subset: str, n: int = 8) -> list[str]:
        """Name the theme's leading members in one source.

        Parameters
        ----------
        subset : str
            The source, in any case.
        n : int, default=8
            The most names to give.

        Returns
        -------
        list of str
            The terms, or the documents' names.
        """
        source = self.subsets[find_name(subset, self.subsets, "subset")]
        return [member.name for member in self.members if member.subset == source][:n]

    def __repr__(self) -> str:
        lines = [f"{', '.join(self.features[:TITLE_WORDS])} (evenness {self.evenness:.2f})"]
        for source in self.subsets:
            lines.append(f"  {source}: {', '.join(self.leading(source)) or '-'}")
        return "\n".join(lines)


def theme_to_dict(theme: Theme) -> Fields:
    """Describe a theme for JSON."""
    members = [
        {"name": member.name, "subset": member.subset, "membership": member.membership}
        for member in theme.members
    ]
    return {
        "features": theme.features,
        "members": members,
        "evenness": theme.evenness,
        "shared_by": theme.shared_by,
    }


def describe_themes(elements: Elements, clustering: Clustering, of_terms: bool) -> list[Theme]:
    """Put each cluster into words."""
    strength = clustering.membership.max(axis=1)
    # A common term says more of a theme than a rare one. A long document does not.
    prominence = strength * np.log1p(elements.sizes) if of_terms else strength
    members: list[list[Member]] = [[] for _ in range(clustering.n_clusters)]
    for row in np.argsort(-prominence, kind="stable").tolist():
        member = Member(
            name=elements.names[row],
            subset=elements.subsets[elements.subset_of[row]],
            membership=round(float(strength[row]), _DECIMALS),
            row=row,
        )
        members[clustering.labels[row]].append(member)

    words = elements.typical_words(clustering, _TYPICAL_WORDS)
    evenness = sharing.evenness(clustering.subset_table)
    presence = sharing.presence(clustering.subset_table)
    return [
        Theme(
            features=words[cluster],
            members=members[cluster],
            evenness=round(float(evenness[cluster]), _DECIMALS),
            shared_by=[elements.subsets[source] for source in np.flatnonzero(presence[cluster])],
            subsets=elements.subsets,
        )
        for cluster in range(clustering.n_clusters)
    ]
