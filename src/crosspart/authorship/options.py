"""The options of attribution, with their defaults.

The command line reads this module to declare its options, so it imports nothing slow.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from crosspart.text.spelling import StemmerName

PaperModelName: TypeAlias = Literal["simple", "multinomial", "bernoulli", "poisson"]
ModelName: TypeAlias = Literal["default", PaperModelName]
Stem: TypeAlias = StemmerName | Callable[[str], str] | None
Roots: TypeAlias = Sequence[str] | None
WordListName: TypeAlias = Literal["auto", "arabic", "english"]
FunctionWords: TypeAlias = WordListName | Iterable[str]
Selection: TypeAlias = Literal["chi2", "frequency"]
ProtocolName: TypeAlias = Literal["works", "shuffled"]

DEFAULT_CHUNK_WORDS = 500
PAPER_CHUNK_WORDS = 2000
EVALUATION_FOLDS = 10  # as in the paper
PAPER_ONLY_OPTIONS = ("function_words", "selection", "n_selected")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The parameters of `Attributor`, which documents them. They are checked where used."""

    model: ModelName = "default"
    chunk_words: int | None = None
    normalize: bool = False
    stem: Stem = None
    roots: Roots = None
    function_words: FunctionWords = "auto"
    selection: Selection | None = None
    n_selected: int = 200
    min_words: int = 50
    n_threads: int | None = None


def reported_settings(parameters: Mapping[str, object], model: ModelName) -> dict[str, object]:
    """Return the parameters that bear on a result, as plain values for a report."""
    unused = {"n_threads"}
    if parameters.get("roots") is None:
        unused.add("roots")
    if model == "default":
        unused.update(PAPER_ONLY_OPTIONS)
    return {
        name: value if isinstance(value, str | int | None) else "custom"
        for name, value in parameters.items()
        if name not in unused
    }
