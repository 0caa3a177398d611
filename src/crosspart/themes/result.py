"""What `find_themes` returns."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Self, TypeVar, cast

import numpy as np
from scipy import sparse

from crosspart._scan import Lexicon
from crosspart._utils import checks
from crosspart._utils.saving import Saved
from crosspart._utils.types import Fields, Floats
from crosspart.cluster.levels import grow_levels
from crosspart.cluster.result import Clustering
from crosspart.io.corpus import Corpus
from crosspart.io.files import find_name
from crosspart.metrics import pair_jaccard
from crosspart.themes.analogues import AnalogueIndex, AnaloguesBySource
from crosspart.themes.contexts import count_contexts, encode_terms, spell_terms
from crosspart.themes.elements import Elements
from crosspart.themes.examples import Example, document_examples, term_examples
from crosspart.themes.scanning import scan_corpus, scan_words
from crosspart.themes.theme import TITLE_WORDS, Theme, describe_themes, theme_to_dict

if TYPE_CHECKING:  # the commands use this module, so scikit-learn waits until it is asked for
    from crosspart.cluster import CrossPartition, Hierarchy

_MOST_LEVELS = 16  # as in the 2005 paper; more would not fit across a page
_ReferenceKey = TypeVar("_ReferenceKey", bound=str | tuple[str | None, str])


@dataclass(eq=False, repr=False)
class Themes:
    """The themes that `find_themes` found: a sequence of `Theme`.

    Print it, show it in a notebook, or pass it to `crosspart.report.write_report` or
    `crosspart.save`.

    Attributes
    ----------
    model : CrossPartition
        The fitted estimator. Its rows are the terms or documents, and its clusters the themes.
    hierarchy : Hierarchy
        Estimators with 2, 3 ... clusters, ending with `model`. They are fitted when first used.
    subsets : list of str
        The sources.
    notes : list of str
        What you should know before trusting the result.
    stability : dict of int to float, or None
        If the number of themes was chosen for you: how well each number tried held up, at most 1.
    settings : dict
        The arguments of `find_themes` that mattered.
    elements : Elements
        The clustered matrix: `counts`, with `names` for its rows and `features` for its columns.
    clustering : Clustering
        The plain result inside `model`.
    corpus : Corpus or None
        The texts. A saved result keeps only some sentences, so this is None after loading.

    Examples
    --------
    >>> from crosspart import find_themes
    >>> from crosspart.datasets import make_corpus
    >>> themes = find_themes(make_corpus(random_state=0), 3)
    >>> theme = themes[themes.predict_proba(["bread and cheese"]).argmax()]
    >>> "supper" in theme.leading("letters", 20), "harvest" in theme.leading("news", 20)
    (True, True)
    """

    elements: Elements
    clustering: Clustering
    settings: Fields
    stability: dict[int, float] | None
    corpus: Corpus | None

    def __iter__(self) -> Iterator[Theme]:
        return iter(self.themes)

    def __len__(self) -> int:
        return self.clustering.n_clusters

    def __getitem__(self, index: int) -> Theme:
        return self.themes[index]

    def __getstate__(self) -> Fields:
        # The private attributes are caches, and large ones.
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    @property
    def subsets(self) -> list[str]:
        """The names of the sources."""
        return self.elements.subsets

    @property
    def notes(self) -> list[str]:
        """What you should know before trusting the result."""
        return self.elements.notes + self.clustering.cautions()

    @cached_property
    def themes(self) -> list[Theme]:
        """The themes, as a list."""
        return describe_themes(self.elements, self.clustering, self._of_terms)

    @cached_property
    def model(self) -> "CrossPartition":
        """The fitted estimator."""
        return _as_estimator(self.clustering)

    @cached_property
    def levels(self) -> dict[int, Clustering]:
        """The plain results inside `hierarchy`, by their number of clusters."""
        coarser = self._grow_levels(min(len(self) - 1, _MOST_LEVELS)) if len(self) > 2 else {}
        return coarser | {len(self): self.clustering}

    @cached_property
    def hierarchy(self) -> "Hierarchy":
        """Coarser clusterings of the same terms or documents, down to these themes."""
        from crosspart.cluster import Hierarchy

        hierarchy = Hierarchy({k: _as_estimator(level) for k, level in self.levels.items()})
        hierarchy.models[len(self)] = self.model
        return hierarchy

    @cached_property
    def examples(self) -> list[list[Example]]:
        """For each row, a few sentences that use the term, or the opening of the document."""
        assert self.corpus is not None  # loading supplies the examples
        if self._of_terms:
            return term_examples(self.corpus, self.elements, self.settings["fold_diacritics"])
        return document_examples(self.corpus, self.settings["passage_words"])

    def analogues(self, term: str, subset: str | None = None, n: int = 5) -> AnaloguesBySource:
        """Find what stands for a term, or is most like a document, in each of the other sources.

        Parameters
        ----------
        term : str
            Any word or phrase of the corpus, or a document's name. Once the result has been saved
            and loaded, only the clustered terms can be asked about.
        subset : str or None, default=None
            The source whose use of the term is meant. None means the one that uses it most.
        n : int, default=5
            How many counterparts from each source.

        Returns
        -------
        dict of str to list of Analogue
            For each other source, the closest first.

        Examples
        --------
        >>> from crosspart import find_themes
        >>> from crosspart.datasets import make_corpus
        >>> themes = find_themes(make_corpus(random_state=0), 3)
        >>> list(themes.analogues("supper", subset="letters"))
        ['news', 'diaries']
        """
        elements = self.elements
        sources = range(len(self.subsets)) if subset is None else [self._source_number(subset)]
        name = self._spell([term])[0]
        rows = [row for row in self._rows_named.get(name, ()) if elements.subset_of[row] in sources]
        if rows:
            row = max(rows, key=elements.sizes.__getitem__)
            weighted, source = self._index.rows[row : row + 1], elements.subset_of[row]
        elif counted := self._count_new_term(name, sources):
            counts, source = counted
            weighted = self._index.weigh(counts)
        else:
            where = "the corpus" if subset is None else repr(subset)
            among = "in use in" if self.corpus and self._of_terms else "among the elements of"
            raise ValueError(f"{term!r} is not {among} {where}")
        return self._index.find_one(weighted, source, checks.whole("n", n, 1))

    def all_analogues(self, n: int = 3) -> list[AnaloguesBySource]:
        """Find the counterparts of every clustered term or document.

        Parameters
        ----------
        n : int, default=3
            How many counterparts from each other source.

        Returns
        -------
        list of dict of str to list of Analogue
            What `analogues` gives, for each `Member.row`.
        """
        return self._index.find_all(n)

    def predict_proba(self, texts: Sequence[str]) -> Floats:
        """Work out from their words how much new texts belong to each theme.

        Parameters
        ----------
        texts : list of str
            They need no source.

        Returns
        -------
        ndarray of shape (n_texts, n_themes)
            Each row sums to 1. A text with none of the shared words gets the themes' sizes.
        """
        tokens = scan_words(texts, self.settings["fold_diacritics"])
        feature_of = self._features.find(tokens.lexicon)
        counts = tokens.count(column_of=feature_of, n_columns=len(self.elements.features))
        return self.clustering.predict(counts, n_threads=self.clustering.options.n_threads)

    def score(
        self, reference: Mapping[_ReferenceKey, Hashable], max_clusters: int = _MOST_LEVELS
    ) -> dict[int, float]:
        """Compare clusterings of these terms, fitted anew at each size, with your own.

        This is the measure of Marx, Dagan and Shamir (2005), who report the mean over the sizes.

        Parameters
        ----------
        reference : mapping
            From a name, or a (source, name) pair, to its right cluster. Terms or documents that it
            leaves out do not count.
        max_clusters : int, default=16
            The sizes go from 2 to this.

        Returns
        -------
        dict of int to float
            For each number of clusters, `crosspart.metrics.pair_jaccard`.
        """
        pairs = [key if isinstance(key, tuple) else (None, key) for key in reference]
        sources = [None if source is None else self._source_number(source) for source, _ in pairs]
        keys = zip(sources, self._spell([name for _, name in pairs]), strict=True)
        cluster_of = dict(zip(keys, map(str, reference.values()), strict=True))
        elements = zip(self.elements.subset_of.tolist(), self.elements.names, strict=True)
        truth = [
            cluster_of.get((source, name), cluster_of.get((None, name)))
            for source, name in elements
        ]
        if sum(cluster is not None for cluster in truth) < 2:
            raise ValueError(
                "the reference names fewer than two of the elements; pass its terms as `terms` "
                "(--terms)"
            )
        levels = self._grow_levels(max_clusters)
        return {k: pair_jaccard(truth, level.labels) for k, level in levels.items()}

    def to_dict(self) -> Fields:
        """Describe the themes in plain values, as ``crosspart themes --json`` prints them.

        Returns
        -------
        dict
            With the keys "themes", "subsets", "settings" and "stability".
        """
        return {
            "themes": [theme_to_dict(theme) for theme in self],
            "subsets": self.subsets,
            "settings": self.settings,
            "stability": self.stability,
        }

    def to_saved(self) -> Saved:
        """Return what `crosspart.save` writes: the example sentences, but not the corpus."""
        fitted = {
            "elements": self.elements.to_fields(),
            "clustering": self.clustering.to_saved()._asdict(),
            "stability": self.stability,
            "examples": [[list(example) for example in listed] for listed in self.examples],
        }
        return Saved("Themes", self.settings, fitted)

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """Rebuild from what `crosspart.load` has read."""
        fitted = saved.fitted
        themes = cls(
            elements=Elements.from_fields(fitted["elements"]),
            clustering=Clustering.from_saved(Saved(**fitted["clustering"])),
            settings=saved.parameters,
            stability=fitted["stability"],
            corpus=None,
        )
        themes.examples = [[Example(*parts) for parts in listed] for listed in fitted["examples"]]
        return themes

    def __repr__(self) -> str:
        return "\n".join(f"Theme {number}: {theme!r}" for number, theme in enumerate(self, 1))

    def _repr_html_(self) -> str:
        rows = [_html_row("th", ["Theme", "Typical words", *self.subsets])]
        for number, theme in enumerate(self, 1):
            leading = [", ".join(theme.leading(source)) for source in self.subsets]
            title = ", ".join(theme.features[:TITLE_WORDS])
            rows.append(_html_row("td", [str(number), title, *leading]))
        return f"<table>{''.join(rows)}</table>"

    @property
    def _of_terms(self) -> bool:
        return self.settings["of"] == "terms"

    @cached_property
    def _index(self) -> AnalogueIndex:
        return AnalogueIndex(self.elements)

    @cached_property
    def _features(self) -> Lexicon:
        return Lexicon(self.elements.features)

    @cached_property
    def _rows_named(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(self.elements.names):
            rows.setdefault(name, []).append(row)
        return rows

    def _spell(self, names: list[str]) -> list[str]:
        """Spell typed names as the elements' are. A document's name is taken as it is."""
        return spell_terms(names, self.settings["fold_diacritics"]) if self._of_terms else names

    def _source_number(self, source: str) -> int:
        return find_name(source, self.subsets, "subset")

    def _grow_levels(self, max_clusters: int) -> dict[int, Clustering]:
        elements = self.elements
        n_usable = len(elements.names) - len(self.clustering.empty_rows)
        return grow_levels(
            self.clustering.options,
            elements.counts,
            elements.subset_of,
            min(max_clusters, n_usable),
        )

    def _count_new_term(
        self, name: str, sources: Sequence[int]
    ) -> tuple[sparse.csr_array, int] | None:
        """Count the contexts of a term that was not clustered, in the source that uses it most."""
        if self.corpus is None or not self._of_terms:
            return None
        scanned = scan_corpus(self.corpus, self.settings["fold_diacritics"], None)
        (term,) = encode_terms([name], scanned.tokens.lexicon)
        if term is None:
            return None
        feature_of = self._features.find(scanned.tokens.lexicon)
        contexts = [
            count_contexts(
                scanned.tokens,
                scanned.texts_of(source),
                [term],
                feature_of=feature_of,
                n_features=len(self.elements.features),
                window=self.settings["window"],
                n_threads=1,
            )
            for source in sources
        ]
        best = int(np.argmax([found.n_occurrences[0] for found in contexts]))
        counts = contexts[best].counts
        return (counts, sources[best]) if counts.nnz else None


def _as_estimator(clustering: Clustering) -> "CrossPartition":
    from crosspart.cluster.estimators import estimator_for

    return cast("CrossPartition", estimator_for(clustering))


def _html_row(tag: str, cells: Sequence[str]) -> str:
    opening = f'<{tag} dir="auto" style="text-align:start">'
    return "<tr>" + "".join(f"{opening}{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
