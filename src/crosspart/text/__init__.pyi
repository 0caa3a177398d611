# The public names. Type checkers read this file, and so does `lazy_loader` at run time.

from .spelling import arabic_stemmer as arabic_stemmer
from .spelling import fold_latin as fold_latin
from .spelling import normalize_arabic as normalize_arabic
from .tokens import Tokens as Tokens
from .tokens import scan as scan
from .tokens import split_chunks as split_chunks
from .tokens import tokenize as tokenize
from .vectorizer import TextVectorizer as TextVectorizer
