"""`crosspart themes`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crosspart.cli import options, terminal

if TYPE_CHECKING:
    from crosspart.themes import Themes


@click.command()
@click.argument("corpus", type=options.ANY_PATH, required=False)
@click.option(
    "-k",
    "n_themes",
    type=click.IntRange(1),
    help="Number of themes.  [default: chosen by stability]",
)
@click.option(
    "--of", type=click.Choice(["terms", "documents"]), default="terms", help="What to cluster."
)
@click.option("--only", multiple=True, metavar="SUBSET", help="Use just these subsets. Repeatable.")
@click.option("--n-terms", type=int, default=200, help="Key terms for each subset.")
@click.option(
    "--names/--no-names", default=True, help="Whether names of people and places may be key terms."
)
@click.option(
    "--terms", type=options.ANY_PATH, help="Your own terms: one a line, or subset and term columns."
)
@click.option("--window", type=int, default=5, help="Context words on each side of a term.")
@click.option(
    "--passage-words",
    type=int,
    help="With --of documents, cut texts into passages this long; 0 never cuts.",
)
@click.option("--fold-diacritics", is_flag=True, help="Ignore the accents of Latin letters.")
@click.option(
    "--analogues",
    multiple=True,
    metavar="[SUBSET:]TERM",
    help="Show a term's counterparts. Repeatable.",
)
@click.option(
    "--reference",
    type=options.ANY_PATH,
    help="Score against your clusters: term and cluster columns.",
)
@options.columns
@options.saving
@options.common
def themes(
    corpus: Path | None,
    only: tuple[str, ...],
    terms: Path | None,
    analogues: tuple[str, ...],
    reference: Path | None,
    columns: dict[str, Any],
    save_model: Path | None,
    model: Path | None,
    out: Path | None,
    as_json: bool,
    encoding: str | None,
    seed: int,
    threads: int | None,
    **settings: Any,
) -> None:
    """Find the themes that cut across the sub-corpora of CORPUS.

    CORPUS is a folder with a sub-folder or a text file for each source, or a CSV or JSON Lines table with
    text and subset columns. With --model, saved themes are shown, and any CORPUS is sorted into them.
    """
    from crosspart.io.corpus import read_corpus
    from crosspart.io.lists import read_reference, read_terms
    from crosspart.themes import Themes, find_themes

    if corpus is None and model is None:
        raise click.UsageError("give a CORPUS, or saved themes with --model")
    clusters = None if reference is None else read_reference(reference, encoding)
    own_terms = None if terms is None else read_terms(terms, encoding)
    texts = None
    if corpus is not None:
        texts = read_corpus(corpus, encoding=encoding, **columns)
        texts = texts.only(only) if only else texts
        terminal.note(texts)
    if model is None:
        found = find_themes(
            texts, terms=own_terms, random_state=seed, n_threads=threads, **settings
        )
    else:
        from crosspart.storage import load_plain

        found = load_plain(model, Themes, "themes")
        if texts is not None:
            _sort_into(found, texts, out, as_json)
            return
    extras: dict[str, Any] = {}
    if analogues:
        queries = {query: query.rpartition(":") for query in analogues}
        extras["analogues"] = {
            query: {
                name: [one._asdict() for one in near]
                for name, near in found.analogues(term, subset or None).items()
            }
            for query, (subset, _, term) in queries.items()
        }
    if clusters is not None:
        extras["jaccard"] = found.score(clusters)
    if save_model:
        from crosspart.storage import save

        save(found, save_model)
    present(found, out, as_json, extras)


def present(
    found: "Themes", out: Path | None, as_json: bool, extras: dict[str, Any] | None = None
) -> None:
    extras = extras or {}
    for note in found.notes:
        terminal.note(note)
    report = terminal.write_results(found, out)
    if as_json:
        terminal.print_json(found.to_dict() | extras)
    else:
        _print_themes(found)
        _print_extras(extras)
    terminal.point_to(report)


def _print_themes(found: "Themes") -> None:
    if found.stability:
        terminal.say(
            f"Chose {len(found)} themes: the most that recur, about as well as any, with a third of the words left out."
        )
        terminal.print_table(
            ["themes", *map(str, found.stability)],
            [["agreement", *(f"{x:.2f}" for x in found.stability.values())]],
        )
        terminal.say()
    if len(found.subsets) > 6:
        terminal.say(found)
        return
    rows = [
        [
            f"{number}. {', '.join(theme.features[:7])} (evenness {theme.evenness:.2f})",
            *(", ".join(theme.leading(subset)) or "-" for subset in found.subsets),
        ]
        for number, theme in enumerate(found, 1)
    ]
    terminal.print_table(["theme and typical words", *found.subsets], rows, ruled=True)


def _print_extras(extras: dict[str, Any]) -> None:
    for query, by_subset in extras.get("analogues", {}).items():
        terminal.say(f"\nCounterparts of {query}\n")
        rows = [
            [
                subset,
                ", ".join(f"{one['name']} ({one['similarity']:.2f})" for one in near),
                ", ".join(near[0]["shared"]),
            ]
            for subset, near in by_subset.items()
        ]
        terminal.print_table(["subset", "counterparts", "words shared with the first"], rows)
    if "jaccard" in extras:
        scores = extras["jaccard"]
        terminal.say(
            f"\nPair Jaccard against the reference: mean {sum(scores.values()) / len(scores):.3f}\n"
        )
        terminal.print_table(
            ["themes", *map(str, scores)], [["Jaccard", *(f"{x:.2f}" for x in scores.values())]]
        )


def _sort_into(found: "Themes", texts: Any, out: Path | None, as_json: bool) -> None:
    from crosspart.io.writing import csv_file, replace_files

    header = ["name", "subset", "theme", "membership"]
    rows = [
        [
            document.name,
            document.subset,
            int(membership.argmax()) + 1,
            round(float(membership.max()), 4),
        ]
        for document, membership in zip(
            texts.documents, found.predict_proba(texts.texts), strict=True
        )
    ]
    if out:
        replace_files({out / "texts.csv": csv_file(header, rows)})
    if as_json:
        terminal.print_json({"texts": [dict(zip(header, row, strict=True)) for row in rows]})
    else:
        terminal.print_table(header, rows)
