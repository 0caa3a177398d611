"""What `find_themes` returns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart._scan import Lexicon
from crosspart._utils import checks
from crosspart.cluster.annealing import Hierarchy, anneal
from crosspart.cluster.clusterer import Clusterer
from crosspart.io.corpus import Corpus
from crosspart.io.files import find_name
from crosspart.metrics import pair_jaccard
from crosspart.text.spelling import fold_latin
from crosspart.text.tokens import scan
from crosspart.themes.analogues import Analogue, AnalogueIndex
from crosspart.themes.contexts import count_contexts, encode_terms, spell_terms
from crosspart.themes.elements import Elements
from crosspart.themes.examples import Example, document_examples, term_examples
from crosspart.themes.usage import scan_corpus

MAX_LEVELS = 16


class Member(NamedTuple):
    name: str
    subset: str
    membership: float
    row: int


class Theme(NamedTuple):
    features: list[str]
    members: list[Member]  # the leading ones first
    evenness: float
    shared_by: list[str]
    subsets: list[str]

    def leading(self, subset: str, n: int = 8) -> list[str]:
        subset = self.subsets[find_name(subset, self.subsets, "subset")]
        return [member.name for member in self.members if member.subset == subset][:n]

    def __repr__(self) -> str:
        lines = [f"{', '.join(self.features[:8])} (evenness {self.evenness:.2f})"]
        return "\n".join(
            lines
            + [f"  {subset}: {', '.join(self.leading(subset)) or '-'}" for subset in self.subsets]
        )


@dataclass(eq=False, repr=False)
class Themes:
    """Themes across subsets. Iterate over it, print it, or pass it to `crosspart.report.write_report`."""

    elements: Elements
    model: Clusterer
    settings: dict[str, Any]
    stability: dict[int, float] | None  # the evidence for the number of themes, if it was chosen
    corpus: Corpus | None  # None once saved and loaded

    @property
    def subsets(self) -> list[str]:
        return self.elements.subsets

    @property
    def notes(self) -> list[str]:
        return self.elements.notes + self.model._cautions()

    @cached_property
    def themes(self) -> list[Theme]:
        elements, model = self.elements, self.model
        strength = model.membership_.max(axis=1)
        order = np.argsort(
            -strength * (np.log1p(elements.sizes) if self.settings["of"] == "terms" else 1),
            kind="stable",
        )
        members: list[list[Member]] = [[] for _ in range(model.n_clusters)]
        for row in order.tolist():
            subset = elements.subsets[elements.subset_of[row]]
            members[model.labels_[row]].append(
                Member(elements.names[row], subset, round(float(strength[row]), 4), row)
            )
        return [
            Theme(
                words,
                listed,
                round(float(evenness), 4),
                [
                    subset
                    for subset, has_it in zip(elements.subsets, present, strict=True)
                    if has_it
                ],
                elements.subsets,
            )
            for words, listed, evenness, present in zip(
                elements.typical_words(model, 12),
                members,
                model.evenness_,
                model.presence_,
                strict=True,
            )
        ]

    def __iter__(self) -> Iterator[Theme]:
        return iter(self.themes)

    def __len__(self) -> int:
        return len(self.themes)

    def __getitem__(self, index: int) -> Theme:
        return self.themes[index]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _anneal(self, max_clusters: int) -> Hierarchy:
        most = min(max_clusters, len(self.elements.names) - len(self.model.empty_rows_))
        return anneal(
            self.model, self.elements.counts, subsets=self.elements.subset_of, max_clusters=most
        )

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """Coarser clusterings of the same elements, down to these themes."""
        coarser = self._anneal(min(len(self) - 1, MAX_LEVELS)).models if len(self) > 2 else {}
        return Hierarchy(coarser | {len(self): self.model})

    @cached_property
    def examples(self) -> list[list[Example]]:
        """For each element, a few sentences that use it, or a document's opening."""
        assert self.corpus is not None  # saving stores the examples
        if self.settings["of"] == "terms":
            return term_examples(self.corpus, self.elements, self.settings["fold_diacritics"])
        return document_examples(self.corpus, self.settings["passage_words"])

    @cached_property
    def _index(self) -> AnalogueIndex:
        return AnalogueIndex(self.elements)

    @cached_property
    def _rows_named(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(self.elements.names):
            rows.setdefault(name, []).append(row)
        return rows

    @cached_property
    def _features(self) -> Lexicon:
        return Lexicon(self.elements.features)

    def all_analogues(self, n: int = 3) -> list[dict[str, list[Analogue]]]:
        return self._index.find(self._index.rows, self.elements.subset_of, n)

    def analogues(
        self, term: str, subset: str | None = None, n: int = 5
    ) -> dict[str, list[Analogue]]:
        """The term's `n` closest counterparts in each other subset. By default, its own is where it is commonest."""
        elements = self.elements
        places = range(len(self.subsets)) if subset is None else [self._place_of(subset)]
        name = term if self.settings["of"] == "documents" else self._spell([term])[0]
        rows = [row for row in self._rows_named.get(name, ()) if elements.subset_of[row] in places]
        if rows:
            row = max(rows, key=elements.sizes.__getitem__)
            weighted, place = self._index.rows[row : row + 1], elements.subset_of[row]
        else:
            counts, place = self._count_anew(name, places)
            if not counts.nnz:
                where = "the corpus" if subset is None else repr(subset)
                known = (
                    "in use in"
                    if self.corpus and self.settings["of"] == "terms"
                    else "among the elements of"
                )
                raise ValueError(f"{term!r} is not {known} {where}")
            weighted = self._index.weigh(counts)
        return self._index.find(weighted, np.array([place], np.int32), checks.whole("n", n, 1))[0]

    def _spell(self, terms: Sequence[str]) -> list[str]:
        return spell_terms(terms, self.settings["fold_diacritics"])

    def _place_of(self, subset: str) -> int:
        return find_name(subset, self.subsets, "subset")

    def _count_anew(self, name: str, places: Sequence[int]) -> tuple[sparse.csr_array, int]:
        """The contexts of a term that is not a key term, in the subset that uses it most."""
        n_features = len(self.elements.features)
        if self.corpus is not None and self.settings["of"] == "terms":
            scanned = scan_corpus(self.corpus, self.settings["fold_diacritics"], None)
            column_of = self._features.find(scanned.tokens.lexicon)
            for term in filter(None, encode_terms([name], scanned.tokens.lexicon)):
                window = self.settings["window"]
                found = {
                    place: count_contexts(
                        scanned.tokens,
                        scanned.texts_of(place),
                        [term],
                        column_of,
                        n_features,
                        window,
                        1,
                    )
                    for place in places
                }
                best = max(found, key=lambda place: found[place][1][0])
                return found[best][0], best
        return sparse.csr_array((1, n_features)), 0

    def predict_proba(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """How much each new text belongs to each theme, judged by its words."""
        tokens = scan(texts)
        tokens = tokens.respelled(fold_latin) if self.settings["fold_diacritics"] else tokens
        column_of = self._features.find(tokens.lexicon)
        return self.model.predict_proba(
            tokens.count(column_of=column_of, n_columns=len(self.elements.features))
        )

    def score(self, reference: Mapping[Any, Any], max_clusters: int = 16) -> dict[int, float]:
        """`pair_jaccard` against an expert's clusters at each level from 2 up; the paper reports their mean.

        The keys of `reference` are names, or (subset, name) pairs. Elements that it leaves out do not count.
        """
        keys = [key if isinstance(key, tuple) else (None, key) for key in reference]
        names = [name for _, name in keys]
        names = names if self.settings["of"] == "documents" else self._spell(names)
        cluster_of = {
            (None if subset is None else self._place_of(subset), name): str(cluster)
            for (subset, _), name, cluster in zip(keys, names, reference.values(), strict=True)
        }
        labels = [
            cluster_of.get((place, name), cluster_of.get((None, name)))
            for place, name in zip(
                self.elements.subset_of.tolist(), self.elements.names, strict=True
            )
        ]
        if sum(label is not None for label in labels) < 2:
            raise ValueError(
                "the reference names fewer than two of the elements; pass its terms as `terms` (--terms)"
            )
        return {
            k: pair_jaccard(labels, model.labels_)
            for k, model in self._anneal(max_clusters).items()
        }

    def to_dict(self) -> dict[str, Any]:
        themes = [
            dict(zip(Theme._fields[:-1], theme, strict=False))
            | {"members": [dict(zip(Member._fields[:3], m, strict=False)) for m in theme.members]}
            for theme in self
        ]
        return {
            "themes": themes,
            "subsets": self.subsets,
            "settings": self.settings,
            "stability": self.stability,
        }

    def __repr__(self) -> str:
        return "\n".join(f"Theme {number}: {theme!r}" for number, theme in enumerate(self, 1))

    def _repr_html_(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            return "".join(
                f'<{tag} dir="auto" style="text-align:start">{escape(cell)}</{tag}>'
                for cell in cells
            )

        rows = [row("th", ["Theme", "Typical words", *self.subsets])] + [
            row(
                "td",
                [
                    str(number),
                    ", ".join(theme.features[:8]),
                    *(", ".join(theme.leading(s)) for s in self.subsets),
                ],
            )
            for number, theme in enumerate(self, 1)
        ]
        return "<table>" + "".join(f"<tr>{cells}</tr>" for cells in rows) + "</table>"
