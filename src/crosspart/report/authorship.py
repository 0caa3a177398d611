"""The attribution and evaluation reports."""

from crosspart.authorship.evaluation import MEASURES, Evaluation
from crosspart.authorship.verdicts import Verdict
from crosspart.report.pages import Page, colour


def verdicts_page(verdicts: list[Verdict]) -> Page:
    authors = sorted(
        {candidate.author for verdict in verdicts for candidate in verdict.candidates}, key=str
    )
    context = {
        "verdicts": verdicts,
        "colours": {author: colour(index) for index, author in enumerate(authors)},
        "settings": verdicts[0].settings,
    }
    rows = [
        [
            verdict.name,
            verdict.author,
            verdict.outcome,
            verdict.n_words,
            *(dict(verdict.candidates).get(a) for a in authors),
        ]
        for verdict in verdicts
    ]
    header = ["text", "author", "outcome", "words", *map(str, authors)]
    return Page(
        "verdicts",
        context,
        {"texts": [verdict.to_dict() for verdict in verdicts]},
        {"verdicts": (header, rows)},
    )


def evaluation_page(evaluation: Evaluation) -> Page:
    names, confusion = list(map(str, evaluation.authors)), evaluation.confusion.tolist()
    context = {
        "evaluation": evaluation,
        "confusion": confusion,
        "measures": MEASURES,
        "settings": evaluation.settings,
    }
    by_author = [list(row.values()) for row in evaluation.per_author]
    by_author += [
        [f"({name})", "", *values.values()] for name, values in evaluation.summary.items()
    ]
    matrix = [[name, *row] for name, row in zip(names, confusion, strict=True)]
    tables = {
        "authors": (["author", "chunks", *MEASURES], by_author),
        "confusion": (["true author", *names], matrix),
    }
    return Page("evaluation", context, evaluation.to_dict(), dict(tables))
