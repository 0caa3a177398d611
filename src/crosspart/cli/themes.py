"""`crosspart themes`."""

from pathlib import Path
from typing import Any

import click

from crosspart.cli import options, terminal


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
    columns: dict[str, str | None],
    save_model: Path | None,
    model: Path | None,
    out: Path | None,
    as_json: bool,
    encoding: str | None,
    seed: int,
    threads: int | None,
    **settings: Any,  # the other options, which go to `find_themes` under the same names
) -> None:
    """Find the themes that cut across the sub-corpora of CORPUS.

    CORPUS is a folder with a sub-folder or a text file for each source, or a CSV or JSON Lines
    table with text and subset columns. With --model, saved themes are shown, and any CORPUS is
    sorted into them.
    """
    from crosspart.cli.theme_output import show_sorted_texts, show_themes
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
        if only:
            texts = texts.only(only)
        terminal.note(texts)

    if model is not None:
        from crosspart.storage.archive import read_saved

        found = read_saved(model, Themes.from_saved, kinds=["Themes"], description="themes")
        if texts is not None:
            show_sorted_texts(found, texts, out, as_json)
            return
    elif texts is not None:
        found = find_themes(
            texts, terms=own_terms, random_state=seed, n_threads=threads, **settings
        )

    counterparts = {}
    for query in analogues:
        source, _, term = query.rpartition(":")
        counterparts[query] = found.analogues(term, source or None)
    scores = None if clusters is None else found.score(clusters)
    if save_model:
        from crosspart.storage.archive import write_saved

        write_saved(found.to_saved(), save_model)
    show_themes(found, out, as_json, counterparts=counterparts, scores=scores)
