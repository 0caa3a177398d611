"""Who wrote a text: the default method, the 2014 paper's system, and their evaluation."""

from typing import TYPE_CHECKING

from crosspart._lazy import lazy_names

if TYPE_CHECKING:
    from crosspart.authorship.estimators import ArabicPreprocessor, Attributor, PaperFeatures
    from crosspart.authorship.evaluation import Evaluation, evaluate
    from crosspart.authorship.function_words import FUNCTION_WORDS
    from crosspart.authorship.verdicts import Verdict

__all__ = ["FUNCTION_WORDS", "ArabicPreprocessor", "Attributor", "Evaluation", "PaperFeatures", "Verdict", "evaluate"]
__getattr__ = lazy_names(
    __name__,
    {
        "estimators": ["ArabicPreprocessor", "Attributor", "PaperFeatures"],
        "evaluation": ["Evaluation", "evaluate"],
        "function_words": ["FUNCTION_WORDS"],
        "verdicts": ["Verdict"],
    },
)
