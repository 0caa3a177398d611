"""What `crosspart themes` and `crosspart demo` print and write."""

from collections.abc import Mapping
from pathlib import Path

from crosspart.cli import terminal
from crosspart.io.corpus import Corpus
from crosspart.io.writing import csv_file, replace_files
from crosspart.report.themes import explain_choice
from crosspart.themes import Themes
from crosspart.themes.analogues import AnaloguesBySource

_MOST_SOURCE_COLUMNS = 6  # more do not fit across a terminal, so they are listed instead
_TITLE_WORDS = 7


def show_themes(
    themes: Themes,
    out: Path | None,
    as_json: bool,
    *,
    counterparts: Mapping[str, AnaloguesBySource] | None = None,
    scores: dict[int, float] | None = None,
) -> None:
    """Show the themes, and any answers to --analogues (by query) and to --reference."""
    for note in themes.notes:
        terminal.note(note)
    report = terminal.write_results(themes, out)
    if as_json:
        document = themes.to_dict()
        if counterparts:
            document["analogues"] = {
                query: {source: [one._asdict() for one in near] for source, near in found.items()}
                for query, found in counterparts.items()
            }
        if scores is not None:
            document["jaccard"] = scores
        terminal.print_json(document)
    else:
        _print_themes(themes)
        for query, found in (counterparts or {}).items():
            _print_counterparts(query, found)
        if scores is not None:
            mean = sum(scores.values()) / len(scores)
            terminal.say(f"\nPair Jaccard against the reference: mean {mean:.3f}\n")
            _print_by_size("Jaccard", scores)
    terminal.point_to(report)


def _print_by_size(measure: str, values: dict[int, float]) -> None:
    row = [measure, *(f"{value:.2f}" for value in values.values())]
    terminal.print_table(["themes", *map(str, values)], [row])


def _print_themes(themes: Themes) -> None:
    if themes.stability:
        terminal.say(explain_choice(themes))
        _print_by_size("agreement", themes.stability)
        terminal.say()
    if len(themes.subsets) > _MOST_SOURCE_COLUMNS:
        terminal.say(themes)
        return
    rows = []
    for number, theme in enumerate(themes, 1):
        title = ", ".join(theme.features[:_TITLE_WORDS])
        leading = [", ".join(theme.leading(source)) or "-" for source in themes.subsets]
        rows.append([f"{number}. {title} (evenness {theme.evenness:.2f})", *leading])
    terminal.print_table(["theme and typical words", *themes.subsets], rows, ruled=True)


def _print_counterparts(query: str, found: AnaloguesBySource) -> None:
    terminal.say(f"\nCounterparts of {query}\n")
    rows = []
    for source, near in found.items():
        names = ", ".join(f"{one.name} ({one.similarity:.2f})" for one in near)
        rows.append([source, names, ", ".join(near[0].shared)])
    terminal.print_table(["subset", "counterparts", "words shared with the first"], rows)


def show_sorted_texts(themes: Themes, texts: Corpus, out: Path | None, as_json: bool) -> None:
    """Show the best of the saved themes for each new text."""
    header = ["name", "subset", "theme", "membership"]
    rows = []
    for text, membership in zip(texts.documents, themes.predict_proba(texts.texts), strict=True):
        best = int(membership.argmax())
        rows.append([text.name, text.subset, best + 1, round(float(membership[best]), 4)])
    if out:
        replace_files({out / "texts.csv": csv_file(header, rows)})
    if as_json:
        terminal.print_json({"texts": [dict(zip(header, row, strict=True)) for row in rows]})
    else:
        terminal.print_table(header, rows)
