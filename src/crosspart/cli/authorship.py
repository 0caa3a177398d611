"""`crosspart attribute` and `crosspart evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from crosspart.cli import options, terminal

if TYPE_CHECKING:
    from crosspart.authorship.attributor import Attributor

MOST_AUTHORS_SHOWN = 20
method_options = options.together(
    click.option(
        "--method",
        type=click.Choice(["default", "simple", "multinomial", "bernoulli", "poisson"]),
        default="default",
        help="Ours, or one of the 2014 paper's four event models.",
    ),
    click.option("--normalize", is_flag=True, help="Apply the four Arabic spelling rules."),
    click.option(
        "--stem",
        type=click.Choice(["isri", "snowball"]),
        help="Stem Arabic words (needs the stem extra).",
    ),
    click.option(
        "--function-words",
        default="auto",
        help="For the paper's models: auto, arabic, english or a file.",
    ),
    click.option(
        "--selection",
        type=click.Choice(["chi2", "frequency"]),
        help="For the paper's models: how to select words.",
    ),
    click.option("--n-selected", type=int, default=200, help="For the paper's models: how many."),
)


def _attributor(
    method: str, function_words: str, encoding: str | None, threads: int | None, **settings: Any
) -> "Attributor":
    from crosspart.authorship.attributor import Attributor
    from crosspart.io.lists import read_terms

    if method == "default" and (function_words, settings["selection"], settings["n_selected"]) != (
        "auto",
        None,
        200,
    ):
        raise click.UsageError(
            "--function-words, --selection and --n-selected need one of the paper's models (--method)"
        )
    named = function_words.lower() in ("auto", "arabic", "english")
    words = function_words.lower() if named else read_terms(function_words, encoding)
    if isinstance(words, dict):
        raise click.UsageError("--function-words takes a plain list of words")
    return Attributor(model=method, function_words=words, n_threads=threads, **settings)


def _read_queries(paths: tuple[Path, ...], encoding: str | None) -> tuple[list[str], list[str]]:
    from crosspart.io.corpus import find_texts
    from crosspart.io.files import clean_name, read_text

    files: list[Path] = []
    for path in paths:
        skipped: list[tuple[str, str]] = []
        found = list(find_texts(path, skipped)) if path.is_dir() else [path]
        for name, reason in skipped:
            terminal.note(f"Skipped {name}: {reason}")
        if not found:
            raise ValueError(f"{path} has no texts to attribute; it needs .txt files")
        if (
            path.suffix.lower() in (".pdf", ".doc", ".docx", ".rtf", ".odt", ".epub")
            and not path.is_dir()
        ):
            raise ValueError(f"{path} is not plain text; save it as .txt first")
        files += found
    distinct = len({file.name for file in files}) == len(files)
    return [read_text(file, encoding) for file in files], [
        clean_name(file.name if distinct else str(file)) for file in files
    ]


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.ANY_PATH, metavar="KNOWN TEXT...")
@method_options
@click.option(
    "--chunk-words",
    type=int,
    help="Length of a chunk.  [default: 500; 2000 for the paper's models]",
)
@click.option("--text-encoding", help="Encoding of the TEXT files, if it is not that of KNOWN.")
@options.columns
@options.saving
@options.common
def attribute(
    paths: tuple[Path, ...],
    text_encoding: str | None,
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
    """Tell which of the KNOWN authors wrote each TEXT, or that none did.

    KNOWN has a sub-folder for each author and a file for each work, or files named Author_Work.txt, or is a
    table with text and author columns. TEXT is a file or a folder. With --model, leave KNOWN out.
    """
    from crosspart.authorship.attributor import Attributor
    from crosspart.io.corpus import read_corpus

    queries = paths if model else paths[1:]
    if not queries and not save_model:
        raise click.UsageError("give the folder of KNOWN authors, and then at least one TEXT")
    try:
        texts, names = _read_queries(queries, text_encoding or encoding)
    except UnicodeError as error:
        fault = str(error).rpartition(";")[0]
        raise ValueError(
            f"{fault}; name its encoding, such as cp1256, with --text-encoding, or with --encoding if KNOWN has it too"
        ) from None
    if model:
        from crosspart.storage import load_plain

        attributor = load_plain(model, Attributor, "an Attributor")
        attributor.n_threads = threads
    else:
        attributor = _attributor(encoding=encoding, threads=threads, **settings)
        try:
            known = read_corpus(paths[0], encoding=encoding, **columns)
        except UnicodeError as error:
            raise ValueError(
                f"{error}; if only the TEXT files need one, use --text-encoding"
            ) from None
        terminal.note(known)
        attributor.fit(known.texts, known.subsets, known.names)
    for note in attributor.notes_:
        terminal.note(f"Note: {note}")
    verdicts = attributor.attribute(texts, names)
    if (encoding or text_encoding) and verdicts and all(verdict.foreign for verdict in verdicts):
        raise ValueError(
            f"{names[0]} has hardly a word in common with KNOWN, so one may not be {text_encoding or encoding}; "
            "--encoding applies to all files, and --text-encoding to the TEXT files alone"
        )
    for verdict in verdicts:
        if verdict.foreign:
            terminal.note(
                f"Note: {verdict.name} has hardly a word in common with KNOWN; is it in another language?"
            )
    if save_model:
        from crosspart.storage import save

        save(attributor, save_model)
    report = terminal.write_results(verdicts, out) if verdicts else None
    if as_json:
        terminal.print_json({"texts": [verdict.to_dict() for verdict in verdicts]})
    elif verdicts:
        rows = [
            [
                verdict.name,
                f"{verdict.n_words:,}",
                verdict.outcome if verdict.author is None else verdict.author,
                ", ".join(
                    f"{author} {p:.2f}"
                    for author, p in verdict.candidates[: 3 * bool(verdict.words_for)]
                ),
                *(
                    " · ".join(word for word, _ in words[:4])
                    for words in (verdict.words_for, verdict.words_against)
                ),
            ]
            for verdict in verdicts
        ]
        terminal.print_table(
            ["text", "words", "verdict", "candidates", "for the first", "against"], rows
        )
    terminal.point_to(report)


@click.command()
@click.argument("known", type=options.ANY_PATH)
@click.option(
    "--protocol",
    type=click.Choice(["works", "shuffled"]),
    default="works",
    help="Hold out whole works, or use the paper's shuffled folds, which mostly measure recognising works.",
)
@click.option("--chunk-words", type=int, default=2000, help="Length of the chunks to attribute.")
@click.option("--folds", type=int, default=10, help="The most folds.")
@method_options
@options.columns
@options.common
def evaluate(
    known: Path,
    protocol: str,
    chunk_words: int,
    folds: int,
    columns: dict[str, Any],
    out: Path | None,
    as_json: bool,
    encoding: str | None,
    seed: int,
    threads: int | None,
    **settings: Any,
) -> None:
    """Measure by cross-validation how well the KNOWN authors can be told apart."""
    from crosspart.authorship import evaluation
    from crosspart.io.corpus import read_corpus

    attributor = _attributor(encoding=encoding, threads=threads, **settings)
    corpus = read_corpus(known, encoding=encoding, **columns)
    terminal.note(corpus)
    with terminal.progress(None) as update:
        result = evaluation.evaluate(
            corpus,
            attributor=attributor,
            protocol=protocol,
            chunk_words=chunk_words,
            n_folds=folds,
            random_state=seed,
            progress=lambda done, total: update(f"fold {done + 1} of {total}", done),
        )
    report = terminal.write_results(result, out)
    if as_json:
        terminal.print_json(result.to_dict())
    else:
        terminal.say(f"{result}\n")
        named = [
            *result.per_author,
            *({"author": f"({name})", "chunks": ""} | row for name, row in result.summary.items()),
        ]
        terminal.print_table(
            ["author", "chunks", "precision", "recall", "F1", "one against the rest"],
            [
                [
                    row["author"],
                    row["chunks"],
                    *(f"{row[measure]:.1%}" for measure in evaluation.MEASURES),
                ]
                for row in named
            ],
        )
        if len(result.authors) <= MOST_AUTHORS_SHOWN:
            terminal.say()
            numbers = [str(number) for number in range(1, len(result.authors) + 1)]
            rows = [
                [f"{n}. {author}", *row]
                for n, author, row in zip(numbers, result.authors, result.confusion, strict=True)
            ]
            terminal.print_table(["true author, taken for", *numbers], rows)
    terminal.point_to(report)
