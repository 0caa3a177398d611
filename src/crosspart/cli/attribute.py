"""`crosspart attribute`: tell who wrote some texts."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

from crosspart.authorship.options import DEFAULT_CHUNK_WORDS, PAPER_CHUNK_WORDS, Options
from crosspart.cli import options, terminal
from crosspart.cli.method_options import MethodArguments, method_options, read_method

if TYPE_CHECKING:
    from crosspart.authorship.model import AuthorModel
    from crosspart.authorship.verdicts import Evidence, Verdict
    from crosspart.io.piles import Pile

N_WORDS_SHOWN = 4  # for and against; the report has more
N_NAMES_NOTED = 10


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.ANY_PATH, metavar="KNOWN TEXT...")
@click.option(
    "--background",
    type=options.ANY_PATH,
    help="Texts of the same kind by other authors, laid out like KNOWN. They are never named.",
)
@method_options
@click.option(
    "--chunk-words",
    type=int,
    help=f"Length of a chunk.  [default: {DEFAULT_CHUNK_WORDS}; "
    f"{PAPER_CHUNK_WORDS} for the paper's models]",
)
@click.option(
    "--min-words",
    type=click.IntRange(1),
    help=f"The fewest words that get a verdict.  [default: {Options.min_words}]",
)
@click.option("--text-encoding", help="Encoding of the TEXT files, if it is not that of KNOWN.")
@options.columns
@options.saving
@options.common
def attribute(
    paths: tuple[Path, ...],
    background: Path | None,
    chunk_words: int | None,
    min_words: int | None,
    text_encoding: str | None,
    columns: dict[str, str | None],
    save_model: Path | None,
    model: Path | None,
    out: Path | None,
    as_json: bool,
    encoding: str | None,
    seed: int,  # every command takes one, but this one makes no random choice
    threads: int | None,
    **method: Unpack[MethodArguments],
) -> None:
    """Tell which of the KNOWN authors wrote each TEXT, or that none did.

    KNOWN has a sub-folder for each author and a file for each work, or files named Author_Work.txt,
    or is a table with text and author columns. TEXT is a file, a folder, or a table with a text in
    each row. To verify a single author, give --background. With --model, leave KNOWN out.
    """
    from crosspart.authorship.attributing import attribute_texts
    from crosspart.authorship.notes import skipped_notes
    from crosspart.authorship.verdicts import verdicts_to_dict

    text_paths = paths if model else paths[1:]
    if not text_paths and not save_model:
        raise click.UsageError("give the folder of KNOWN authors, and then at least one TEXT")
    if model and background:
        raise click.UsageError("--background is part of a fit, so it cannot go with --model")
    text_encoding = text_encoding or encoding
    # The texts are read first, so that a mistyped path does not cost a whole fit.
    pile = _read_texts(text_paths, text_encoding, columns)

    if model:
        author_model = _load(model, threads)
    else:
        chosen = read_method(method, encoding=encoding, threads=threads, chunk_words=chunk_words)
        author_model = _learn(chosen, paths[0], background, encoding, columns)
    if min_words:
        chosen = replace(author_model.options, min_words=min_words)
        author_model = replace(author_model, options=chosen)

    noted = replace(author_model, notes=author_model.notes + skipped_notes(pile.skipped))
    for note in noted.notes:
        terminal.note(f"Note: {note}")
    verdicts = attribute_texts(noted, pile.texts, pile.names)
    _point_out_unreadable(verdicts, text_encoding)
    _point_out_the_rest(verdicts, author_model.options.min_words)
    if save_model:
        _save(author_model, save_model)
    report = terminal.write_results(verdicts, out) if verdicts else None
    if as_json:
        terminal.print_json(verdicts_to_dict(verdicts) | {"notes": noted.notes})
    elif verdicts:
        _print_verdicts(verdicts)
    terminal.point_to(report)


def _read_texts(
    paths: Sequence[Path], encoding: str | None, columns: dict[str, str | None]
) -> "Pile":
    """Read the disputed texts. Their names say which path they are from only if two would clash."""
    from crosspart.io.files import clean_name
    from crosspart.io.piles import Pile, read_pile

    chosen = {"text_column": columns["text_column"], "name_column": columns["name_column"]}
    try:
        piles = [read_pile([path], encoding, **chosen) for path in paths]
    except UnicodeError as error:
        fault, _, _general_advice = str(error).rpartition(";")
        raise ValueError(
            f"{fault}; name its encoding, such as cp1256, with --text-encoding, "
            "or with --encoding if KNOWN has it too"
        ) from None
    short_names, long_names = [], []
    for path, pile in zip(paths, piles, strict=True):
        is_one_file = pile.names == [clean_name(path.name)] and path.is_file()
        short_names += [name.rpartition("/")[2] if path.is_dir() else name for name in pile.names]
        long_names += [clean_name(str(path if is_one_file else path / name)) for name in pile.names]
    return Pile(
        texts=[text for pile in piles for text in pile.texts],
        names=short_names if len(set(short_names)) == len(short_names) else long_names,
        skipped=[entry for pile in piles for entry in pile.skipped],
    )


def _learn(
    chosen: Options,
    path: Path,
    background: Path | None,
    encoding: str | None,
    columns: dict[str, str | None],
) -> "AuthorModel":
    from crosspart.authorship.training import learn_authors
    from crosspart.io.corpus import read_corpus

    try:
        known = read_corpus(path, encoding=encoding, **columns)
        others = read_corpus(background, encoding=encoding, **columns) if background else None
    except UnicodeError as error:
        raise ValueError(f"{error}; if only the TEXT files need one, use --text-encoding") from None
    terminal.describe(known)
    if others:
        terminal.describe(others, "Background: ")
    return learn_authors(chosen, known, background=others)


def _load(path: Path, threads: int | None) -> "AuthorModel":
    from crosspart.authorship.model import SAVED_KIND, AuthorModel
    from crosspart.storage.archive import read_saved

    loaded = read_saved(
        path, AuthorModel.from_saved, kinds=[SAVED_KIND], description="an Attributor"
    )
    return replace(loaded, options=replace(loaded.options, n_threads=threads))


def _save(author_model: "AuthorModel", path: Path) -> None:
    from crosspart.storage.archive import write_saved

    write_saved(author_model.to_saved(), path)


def _point_out_unreadable(verdicts: list["Verdict"], named_encoding: str | None) -> None:
    """Note each text that is out of vocabulary, or stop if a named encoding is the likely cause."""
    unreadable = [verdict.name for verdict in verdicts if verdict.foreign]
    if named_encoding and unreadable and len(unreadable) == len(verdicts):
        raise ValueError(
            f"{unreadable[0]} has hardly a word in common with KNOWN, so one may not be "
            f"{named_encoding}; --encoding applies to all files, and --text-encoding to the TEXT "
            "files alone"
        )
    for name in unreadable:
        terminal.note(
            f"Note: {name} has hardly a word in common with KNOWN; is it in another language?"
        )


def _point_out_the_rest(verdicts: list["Verdict"], min_words: int) -> None:
    """Note what was left out of the texts, and what would get more of them a verdict."""
    from crosspart.authorship.notes import listed
    from crosspart.authorship.verdicts import MAY_BE_NONE, TOO_LITTLE_TEXT

    names_by_note: dict[str, list[str]] = {}
    for verdict in verdicts:
        for note in verdict.notes:
            names_by_note.setdefault(note, []).append(verdict.name)
    for note, names in names_by_note.items():
        terminal.note(f"Note: in {listed(names, N_NAMES_NOTED)}, {note}")
    outcomes = {verdict.outcome for verdict in verdicts}
    if TOO_LITTLE_TEXT in outcomes:
        terminal.note(f"Note: a verdict needs {min_words} words; --min-words changes that")
    if MAY_BE_NONE in outcomes:
        terminal.note(
            f'Note: "{MAY_BE_NONE}" means that an outsider could score as well; more known works, '
            "or more authors in --background, may settle it"
        )


def _print_verdicts(verdicts: list["Verdict"]) -> None:
    from crosspart.authorship.verdicts import author_or_outcome, brief_grounds

    rows = [
        [
            verdict.name,
            f"{verdict.n_words:,}",
            author_or_outcome(verdict),
            brief_grounds(verdict).replace("; ", "\n"),
            _leading_words(verdict.words_for),
            _leading_words(verdict.words_against),
        ]
        for verdict in verdicts
    ]
    header = ["text", "words", "verdict", "grounds", "for the first", "against"]
    terminal.print_table(header, rows)


def _leading_words(evidence: list["Evidence"]) -> str:
    return " · ".join(item.word for item in evidence[:N_WORDS_SHOWN])
