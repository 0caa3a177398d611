"""The options by which `crosspart attribute` and `crosspart evaluate` choose a method."""

from pathlib import Path
from typing import TypedDict, get_args

import click

from crosspart.authorship.options import FunctionWords, ModelName, Options, Selection, WordListName
from crosspart.cli import options
from crosspart.text.spelling import StemmerName, read_roots

DEFAULTS = Options()


class MethodArguments(TypedDict):
    """What `method_options` passes to a command."""

    method: ModelName
    normalize: bool
    stem: StemmerName | None
    roots: Path | None
    function_words: str
    selection: Selection | None
    n_selected: int


method_options = options.together(
    click.option(
        "--method",
        type=click.Choice(get_args(ModelName)),
        default=DEFAULTS.model,
        help="Ours, or one of the 2014 paper's four event models.",
    ),
    click.option("--normalize", is_flag=True, help="Apply the four Arabic spelling rules."),
    click.option(
        "--stem",
        type=click.Choice(get_args(StemmerName)),
        help="Stem Arabic words (needs the stem extra, or for khoja the khoja extra or --roots).",
    ),
    click.option("--roots", type=options.ANY_PATH, help="For --stem khoja: a file of roots."),
    click.option(
        "--function-words",
        default=DEFAULTS.function_words,
        help="For the paper's models: auto, arabic, english or a file.",
    ),
    click.option(
        "--selection",
        type=click.Choice(get_args(Selection)),
        help="For the paper's models: how to select words.",
    ),
    click.option(
        "--n-selected",
        type=int,
        default=DEFAULTS.n_selected,
        help="For the paper's models: how many.",
    ),
)


def read_method(
    arguments: MethodArguments,
    *,
    encoding: str | None,
    threads: int | None,
    chunk_words: int | None = None,
) -> Options:
    """Check the arguments, and read any file of function words that they name."""
    has_paper_options = (
        arguments["function_words"] != DEFAULTS.function_words
        or arguments["selection"] != DEFAULTS.selection
        or arguments["n_selected"] != DEFAULTS.n_selected
    )
    if has_paper_options and arguments["method"] == "default":
        raise click.UsageError(
            "--function-words, --selection and --n-selected need one of the paper's models "
            "(--method)"
        )
    return Options(
        model=arguments["method"],
        chunk_words=chunk_words,
        normalize=arguments["normalize"],
        stem=arguments["stem"],
        roots=list(read_roots(arguments["roots"])) if arguments["roots"] else None,
        function_words=_read_function_words(arguments["function_words"], encoding),
        selection=arguments["selection"],
        n_selected=arguments["n_selected"],
        n_threads=threads,
    )


def _read_function_words(name_or_path: str, encoding: str | None) -> FunctionWords:
    from crosspart.io.lists import read_terms

    if name_or_path.lower() in get_args(WordListName):
        return name_or_path.lower()
    words = read_terms(name_or_path, encoding)
    if isinstance(words, dict):
        raise click.UsageError("--function-words takes a plain list of words")
    return words
