"""Cross-validating an Attributor."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosspart._utils import checks
from crosspart.authorship.attributor import Attributor, label_texts
from crosspart.base import draw_seed
from crosspart.text.tokens import cut_texts

PROTOCOLS = {
    "works": "Whole works held out: how well the author of a new work is recognised.",
    "shuffled": "The paper's shuffled folds: chunks of one work are on both sides, so this mostly measures "
    "recognising works, not authors.",
}
MEASURES = ("precision", "recall", "f1", "accuracy")
CONFIDENT = 0.9


@dataclass(eq=False)
class Evaluation:
    """`confusion` has true authors down and predicted ones across. Per-author accuracy is one against the rest."""

    authors: list[Any]
    confusion: NDArray[np.int64]
    protocol: str
    fold_accuracy: list[float]
    confident_share: float  # of the chunks, those given 0.9 or more
    confident_accuracy: float | None
    unvalidated: list[Any]
    settings: dict[str, Any]

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.confusion.sum())

    @property
    def per_author(self) -> list[dict[str, Any]]:
        total, rows = self.confusion.sum(), []
        for index, author in enumerate(self.authors):
            right, true, named = (
                self.confusion[index, index],
                self.confusion[index].sum(),
                self.confusion[:, index].sum(),
            )
            if true:
                values = (
                    right / max(named, 1),
                    right / true,
                    2 * right / (true + named),
                    1 - (true + named - 2 * right) / total,
                )
                rows.append(
                    {
                        "author": author,
                        "chunks": int(true),
                        **dict(zip(MEASURES, map(float, values), strict=True)),
                    }
                )
        return rows

    @property
    def summary(self) -> dict[str, dict[str, float]]:
        """The mean and the standard deviation of each measure over the authors."""
        rows = self.per_author
        return {
            name: {
                measure: float(statistic([row[measure] for row in rows])) for measure in MEASURES
            }
            for name, statistic in (("mean", np.mean), ("deviation", np.std))
        }

    def to_dict(self) -> dict[str, Any]:
        derived = {
            "confusion": self.confusion.tolist(),
            "per_author": self.per_author,
            **self.summary,
        }
        return {"accuracy": self.accuracy} | vars(self) | derived

    def __str__(self) -> str:
        lines = [
            f"Accuracy {self.accuracy:.1%} on {self.confusion.sum():,} chunks in {len(self.fold_accuracy)} folds.",
            PROTOCOLS[self.protocol],
        ]
        if self.confident_accuracy is not None:
            lines.append(
                f"{self.confident_share:.0%} of them got a probability of {CONFIDENT} or more, "
                f"and {self.confident_accuracy:.1%} of those were right."
            )
        if self.unvalidated:
            lines.append(
                f"Cannot be validated (one work), but still candidates: {', '.join(map(str, self.unvalidated))}."
            )
        return "\n".join(lines)


def _ranks(author: NDArray[np.int32], work: NDArray[np.int32]) -> NDArray[np.intp]:
    """Number each author's works in the order met."""
    seen: dict[int, dict[int, int]] = {one: {} for one in author.tolist()}
    return np.array(
        [
            seen[a].setdefault(w, len(seen[a]))
            for a, w in zip(author.tolist(), work.tolist(), strict=True)
        ],
        np.intp,
    )


def _folds(
    author: NDArray[np.int32],
    rank: NDArray[np.intp],
    protocol: str,
    n_folds: int,
    random_state: Any,
) -> NDArray[np.intp]:
    """Each chunk's fold, or -1 where holding it out would leave nothing of its author."""
    if protocol == "works":
        fold, divisible = rank % n_folds, np.bincount(author, rank) > 0
    else:
        shuffled = np.random.default_rng(draw_seed(random_state)).permutation(len(author))
        fold, divisible = np.empty(len(author), np.intp), np.bincount(author) > 1
        fold[shuffled[np.argsort(author[shuffled], kind="stable")]] = (
            np.arange(len(author)) % n_folds
        )
    if not divisible.any():
        raise ValueError(
            "no author has two works, so none can be held out; add works, or use the shuffled protocol, which only "
            "measures recognising works"
            if protocol == "works"
            else "no author has two chunks; lower chunk_words"
        )
    return np.where(divisible[author], fold, -1)


def evaluate(
    texts: Any,
    authors: Any = None,
    works: Any = None,
    *,
    attributor: Attributor | None = None,
    protocol: str = "works",
    chunk_words: int = 2000,
    n_folds: int = 10,
    random_state: Any = 0,
    progress: Callable[[int, int], object] | None = None,
) -> Evaluation:
    """Cross-validate on chunks of `chunk_words`. Features, selection and calibration are fitted inside each fold.

    `texts` may instead be a corpus, its path, or a mapping of author to texts. Under the "works" protocol fold j
    holds out the j-th work of every author; "shuffled" is the paper's.
    """
    checks.one_of("protocol", protocol, PROTOCOLS)
    checks.whole("n_folds", n_folds, 2)
    texts, classes, author, work = label_texts(texts, authors, works)
    template = attributor or Attributor()
    if template.model != "default" and template.chunk_words is None:
        template = template._unfitted(
            chunk_words=chunk_words
        )  # these models compare counts, so lengths must match
    chunks, source, n_words = cut_texts(texts, chunk_words)
    chunks, source = list(compress(chunks, n_words)), source[n_words > 0]
    truth, rank = author[source], _ranks(author[source], work[source])
    fold = _folds(truth, rank, protocol, n_folds, random_state)
    folds = np.unique(fold[fold >= 0]).tolist()
    probabilities = np.zeros((len(chunks), len(classes)))
    for done, held_out in enumerate(folds):
        if progress:
            progress(done, len(folds))
        train, test = np.flatnonzero(fold != held_out), np.flatnonzero(fold == held_out)
        model = template._unfitted().fit(
            [chunks[i] for i in train], classes[truth[train]], rank[train]
        )
        probabilities[np.ix_(test, np.searchsorted(classes, model.classes_))] = model.predict_proba(
            [chunks[i] for i in test]
        )
    tested = fold >= 0
    named, confident = probabilities.argmax(axis=1), probabilities.max(axis=1) >= CONFIDENT
    right = named == truth
    confusion = np.bincount((truth * len(classes) + named)[tested], minlength=len(classes) ** 2)
    settings = template._settings() | {"protocol": protocol, "test_chunk_words": chunk_words}
    return Evaluation(
        classes.tolist(),
        confusion.reshape(len(classes), -1),
        protocol,
        [float(right[fold == held_out].mean()) for held_out in folds],
        float(confident[tested].mean()),
        float(right[confident].mean()) if confident.any() else None,
        np.delete(classes, truth[tested]).tolist(),
        settings,
    )
