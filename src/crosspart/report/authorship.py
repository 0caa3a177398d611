"""The attribution and evaluation reports."""

from crosspart._utils.types import Label
from crosspart.authorship.measures import MEASURES, Evaluation, measure_rows
from crosspart.authorship.verdicts import (
    Verdict,
    brief_grounds,
    describe_stretch,
    shared_notes,
    verdicts_to_dict,
)
from crosspart.report.excerpts import find_excerpts
from crosspart.report.pages import Page, colour, round_ticks

MOST_DETAILED = 200  # texts that get a section of their own; a browser would labour over more


def verdicts_page(verdicts: list[Verdict]) -> Page:
    """Lay out at least one verdict. They may come from several attributors."""
    candidates = {candidate.author for verdict in verdicts for candidate in verdict.candidates}
    authors = sorted(candidates, key=str)
    notes = shared_notes(verdicts)
    header = ["text", "author", "outcome", "words", *map(str, authors)]
    header += ["segments", "notes", "notes on the known texts"]
    rows = [_verdict_row(verdict, authors) for verdict in verdicts]
    rows[0][-1] = "; ".join(notes)  # they are long, and the same for every row
    segments = [[verdict.name, *part] for verdict in verdicts for part in verdict.segments]
    return Page(
        name="verdicts",
        context={
            "verdicts": verdicts,
            "n_detailed": MOST_DETAILED,
            "notes": notes,
            "colours": {author: colour(index) for index, author in enumerate(authors)},
            "settings": verdicts[0].settings,
            "brief_grounds": brief_grounds,
            "describe_stretch": describe_stretch,
            "find_excerpts": find_excerpts,
            "round_ticks": round_ticks,
        },
        data=verdicts_to_dict(verdicts),
        tables={
            "verdicts": (header, rows),
            "segments": (["text", "start", "end", "author", "probability"], segments),
        },
    )


def _verdict_row(verdict: Verdict, authors: list[Label]) -> list[object]:
    probability_of = dict(verdict.candidates)
    return [
        verdict.name,
        verdict.author,
        verdict.outcome,
        verdict.n_words,
        *(probability_of.get(author) for author in authors),
        "; ".join(map(describe_stretch, verdict.segments)),
        "; ".join(verdict.notes),
        "",
    ]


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
            "notes": (["note"], [[note] for note in evaluation.notes]),
        },
    )
