# The public names. Type checkers read this file, and so does `lazy_loader` at run time.

from .attributor import Attributor as Attributor
from .comparing import compare as compare
from .comparison import Comparison as Comparison
from .evaluation import evaluate as evaluate
from .function_words import FUNCTION_WORDS as FUNCTION_WORDS
from .measures import Evaluation as Evaluation
from .transformers import ArabicPreprocessor as ArabicPreprocessor
from .transformers import PaperFeatures as PaperFeatures
from .verdicts import Verdict as Verdict
