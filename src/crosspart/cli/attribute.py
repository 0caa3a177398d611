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

DOCUMENT_SUFFIXES = (".pdf", ".doc", ".docx", ".rtf", ".odt", ".epub")
N_WORDS_SHOWN = 4  # for and against; the report has more


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.ANY_PATH, metavar="KNOWN TEXT...")
@method_options
@click.option(
    "--chunk-words",
    type=int,
    help=f"Length of a chunk.  [default: {DEFAULT_CHUNK_WORDS}; "
    f"{PAPER_CHUNK_WORDS} for the paper's models]",
)
@click.option("--text-encoding", help="Encoding of the TEXT files, if it is not that of KNOWN.")
@options.columns
@options.saving
@options.common
def attribute(
    paths: tuple[Path, ...],
    chunk_words: int | None,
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
    or is a table with text and author columns. TEXT is a file or a folder. With --model, leave
    KNOWN out.
    """
    text_paths = paths if model else paths[1:]
    if not text_paths and not save_model:
        raise click.UsageError("give the folder of KNOWN authors, and then at least one TEXT")
    text_encoding = text_encoding or encoding
    # The texts are read first, so that a mistyped path does not cost a whole fit.
    texts, names = _read_texts(text_paths, text_encoding)

    if model:
        author_model = _load(model, threads)
    else:
        chosen = read_method(method, encoding=encoding, threads=threads, chunk_words=chunk_words)
        author_model = _learn(chosen, paths[0], encoding, columns)
    for note in author_model.notes:
        terminal.note(f"Note: {note}")

    verdicts = author_model.attribute(texts, names)
    _point_out_unreadable(verdicts, text_encoding)
    if save_model:
        _save(author_model, save_model)
    report = terminal.write_results(verdicts, out) if verdicts else None
    if as_json:
        terminal.print_json({"texts": [verdict.to_dict() for verdict in verdicts]})
    elif verdicts:
        _print_verdicts(verdicts)
    terminal.point_to(report)


def _find_files(path: Path) -> list[Path]:
    """Return the file that was named, or the texts in the folder."""
    from crosspart.io.corpus import find_texts

    if not path.is_dir():
        if path.suffix.lower() in DOCUMENT_SUFFIXES:
            raise ValueError(f"{path} is not plain text; save it as .txt first")
        return [path]
    skipped: list[tuple[str, str]] = []
    files = list(find_texts(path, skipped))
    for name, reason in skipped:
        terminal.note(f"Skipped {name}: {reason}")
    if not files:
        raise ValueError(f"{path} has no texts to attribute; it needs .txt files")
    return files


def _read_texts(paths: Sequence[Path], encoding: str | None) -> tuple[list[str], list[str]]:
    """Return the disputed texts and their names, which are whole paths only if two files clash."""
    from crosspart.io.files import clean_name, read_text

    files = [file for path in paths for file in _find_files(path)]
    try:
        texts = [read_text(file, encoding) for file in files]
    except UnicodeError as error:
        fault, _, _general_advice = str(error).rpartition(";")
        raise ValueError(
            f"{fault}; name its encoding, such as cp1256, with --text-encoding, "
            "or with --encoding if KNOWN has it too"
        ) from None
    names = [file.name for file in files]
    if len(set(names)) < len(names):
        names = [str(file) for file in files]
    return texts, [clean_name(name) for name in names]


def _learn(
    chosen: Options, path: Path, encoding: str | None, columns: dict[str, str | None]
) -> "AuthorModel":
    from crosspart.authorship.training import learn_authors
    from crosspart.io.corpus import read_corpus

    try:
        known = read_corpus(path, encoding=encoding, **columns)
    except UnicodeError as error:
        raise ValueError(f"{error}; if only the TEXT files need one, use --text-encoding") from None
    terminal.note(known)
    return learn_authors(chosen, known)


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


def _print_verdicts(verdicts: list["Verdict"]) -> None:
    from crosspart.authorship.verdicts import author_or_outcome, leading_candidates

    rows = [
        [
            verdict.name,
            f"{verdict.n_words:,}",
            author_or_outcome(verdict),
            # A text that is too short or unreadable has no evidence, and its ranking means nothing.
            leading_candidates(verdict) if verdict.words_for else "",
            _leading_words(verdict.words_for),
            _leading_words(verdict.words_against),
        ]
        for verdict in verdicts
    ]
    header = ["text", "words", "verdict", "candidates", "for the first", "against"]
    terminal.print_table(header, rows)


def _leading_words(evidence: list["Evidence"]) -> str:
    return " · ".join(item.word for item in evidence[:N_WORDS_SHOWN])
