"""The attribution and evaluation reports."""

from crosspart._utils.types import Label
from crosspart.authorship.measures import MEASURES, Evaluation, measure_rows
from crosspart.authorship.verdicts import Verdict
from crosspart.report.pages import Page, colour


def verdicts_page(verdicts: list[Verdict]) -> Page:
    """Lay out at least one verdict. They may come from several attributors."""
    candidates = {candidate.author for verdict in verdicts for candidate in verdict.candidates}
    authors = sorted(candidates, key=str)
    header = ["text", "author", "outcome", "words", *map(str, authors)]
    rows = [_verdict_row(verdict, authors) for verdict in verdicts]
    return Page(
        name="verdicts",
        context={
            "verdicts": verdicts,
            "colours": {author: colour(index) for index, author in enumerate(authors)},
            "settings": verdicts[0].settings,
        },
        data={"texts": [verdict.to_dict() for verdict in verdicts]},
        tables={"verdicts": (header, rows)},
    )


def _verdict_row(verdict: Verdict, authors: list[Label]) -> list[object]:
    probability_of = dict(verdict.candidates)
    probabilities = [probability_of.get(author) for author in authors]
    return [verdict.name, verdict.author, verdict.outcome, verdict.n_words, *probabilities]


def evaluation_page(evaluation: Evaluation) -> Page:
    """Lay out each author's measures, and the confusion matrix."""
    names = [str(author) for author in evaluation.authors]
    confusion = evaluation.confusion.tolist()
    confusion_rows = [[name, *row] for name, row in zip(names, confusion, strict=True)]
    return Page(
        name="evaluation",
        context={
            "evaluation": evaluation,
            "confusion": confusion,
            "measures": MEASURES,
            "settings": evaluation.settings,
        },
        data=evaluation.to_dict(),
        tables={
            "authors": (["author", "chunks", *MEASURES], measure_rows(evaluation)),
            "confusion": (["true author", *names], confusion_rows),
        },
    )
