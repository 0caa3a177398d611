# The public names. Type checkers read this file, and so does `lazy_loader` at run time.

from .estimators import ArabicPreprocessor as ArabicPreprocessor
from .estimators import Attributor as Attributor
from .estimators import PaperFeatures as PaperFeatures
from .evaluation import Evaluation as Evaluation
from .evaluation import evaluate as evaluate
from .function_words import FUNCTION_WORDS as FUNCTION_WORDS
from .verdicts import Verdict as Verdict
