"""What `evaluate` returns: a confusion matrix, and the measures that follow from it."""

from dataclasses import dataclass, field

import numpy as np

from crosspart._utils.types import Fields, Ints64, Label
from crosspart.authorship.options import ProtocolName

PROTOCOLS: dict[ProtocolName, str] = {
    "works": "Whole works held out: how well the author of a new work is recognised.",
    "shuffled": "The paper's shuffled folds: chunks of one work are on both sides, so this mostly "
    "measures recognising works, not authors.",
}
MEASURES = ("precision", "recall", "f1", "accuracy")
CONFIDENT = 0.9  # the probability from which an answer counts as confident


@dataclass(eq=False)
class Evaluation:
    """How well the known authors were told apart in cross-validation. Printing it gives a summary.

    Attributes
    ----------
    authors : list
        The known authors, sorted.
    confusion : ndarray of shape (n_authors, n_authors)
        How many chunks by the author of each row were given to the author of each column.
    protocol : {"works", "shuffled"}
        How the chunks were held out.
    fold_accuracy : list of float
        The share of each fold's chunks that were attributed rightly.
    confident_share : float
        The share of all tested chunks whose best candidate got a probability of 0.9 or more.
    confident_accuracy : float or None
        The share of those that were right, or None if there were none.
    unvalidated : list
        The authors who were candidates, but had too few works for one to be held out.
    settings : dict
        The parameters of the attributor and of the evaluation.
    notes : list of str
        All that was left out of the known texts, such as copies.
    most_confused : tuple or None
        The two authors who were most often taken for each other, and how many chunks that was.
        None if no chunk went to a wrong author.
    accuracy : float
        The share of all tested chunks that were attributed rightly.
    per_author : list of dict
        For each tested author: "author", the number of "chunks", "precision", "recall", "f1", and
        the "accuracy" of telling this author from all the rest.
    summary : dict of dict
        The "mean" and the "deviation" of each of those four measures over the authors.

    Examples
    --------
    >>> from crosspart import evaluate
    >>> from crosspart.datasets import make_authors
    >>> result = evaluate(make_authors(random_state=0))
    >>> result.confusion.tolist()
    [[3, 0, 0], [0, 3, 0], [0, 0, 3]]
    >>> result.per_author[0]["recall"], result.summary["mean"]["f1"]
    (1.0, 1.0)
    """

    authors: list[Label]
    confusion: Ints64
    protocol: ProtocolName
    fold_accuracy: list[float]
    confident_share: float
    confident_accuracy: float | None
    unvalidated: list[Label]
    settings: Fields
    notes: list[str] = field(default_factory=list)

    @property
    def accuracy(self) -> float:
        """The share of all tested chunks that were attributed rightly."""
        return float(np.trace(self.confusion) / self.confusion.sum())

    @property
    def most_confused(self) -> tuple[Label, Label, int] | None:
        """The two authors who were most often taken for each other, and how often."""
        either_way = np.triu(self.confusion + self.confusion.T, 1)
        first, second = np.unravel_index(either_way.argmax(), either_way.shape)
        count = int(either_way[first, second])
        return (self.authors[first], self.authors[second], count) if count else None

    @property
    def per_author(self) -> list[Fields]:
        """The number of chunks and the four measures, for each author who was tested."""
        n_chunks = int(self.confusion.sum())
        rows = []
        for index, author in enumerate(self.authors):
            n_right = int(self.confusion[index, index])
            n_written = int(self.confusion[index].sum())
            n_given = int(self.confusion[:, index].sum())
            if not n_written:
                continue
            n_errors = (n_written - n_right) + (n_given - n_right)
            rows.append(
                {
                    "author": author,
                    "chunks": n_written,
                    "precision": n_right / max(n_given, 1),
                    "recall": n_right / n_written,
                    "f1": 2 * n_right / (n_written + n_given),
                    "accuracy": 1 - n_errors / n_chunks,
                }
            )
        return rows

    @property
    def summary(self) -> dict[str, dict[str, float]]:
        """The mean and the standard deviation of each measure over the authors."""
        rows = self.per_author
        columns = {measure: [row[measure] for row in rows] for measure in MEASURES}
        return {
            "mean": {measure: float(np.mean(column)) for measure, column in columns.items()},
            "deviation": {measure: float(np.std(column)) for measure, column in columns.items()},
        }

    def to_dict(self) -> Fields:
        """Return the evaluation as plain values, ready for JSON.

        Returns
        -------
        dict
            Every attribute, with "mean" and "deviation" in place of `summary`.
        """
        return {
            "accuracy": self.accuracy,
            **vars(self),
            "confusion": self.confusion.tolist(),
            "most_confused": self.most_confused and list(self.most_confused),
            "per_author": self.per_author,
            **self.summary,
        }

    def __str__(self) -> str:
        lines = [
            f"Accuracy {self.accuracy:.1%} on {self.confusion.sum():,} chunks "
            f"in {len(self.fold_accuracy)} folds.",
            PROTOCOLS[self.protocol],
        ]
        if self.confident_accuracy is not None:
            lines.append(
                f"{self.confident_share:.0%} of them got a probability of {CONFIDENT} or more, "
                f"and {self.confident_accuracy:.1%} of those were right."
            )
        if self.most_confused:
            first, second, count = self.most_confused
            lines.append(f"Most often confused: {first} and {second}, in {count:,} of the chunks.")
        if self.unvalidated:
            names = ", ".join(map(str, self.unvalidated))
            lines.append(f"Cannot be validated (one work), but still candidates: {names}.")
        return "\n".join(lines)


def measure_rows(evaluation: Evaluation) -> list[list[Label]]:
    """Tabulate the author, chunks and MEASURES of each author, and then the summary."""
    rows = [list(row.values()) for row in evaluation.per_author]
    for statistic, values in evaluation.summary.items():
        rows.append([f"({statistic})", "", *values.values()])
    return rows
