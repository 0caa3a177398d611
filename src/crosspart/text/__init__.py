"""From text in any script to counts."""

from typing import TYPE_CHECKING

from crosspart._lazy import lazy_names

if TYPE_CHECKING:
    from crosspart.text.spelling import arabic_stemmer, fold_latin, normalize_arabic
    from crosspart.text.tokens import Tokens, scan, split_chunks, tokenize
    from crosspart.text.vectorizer import TextVectorizer

__all__ = [
    "TextVectorizer",
    "Tokens",
    "arabic_stemmer",
    "fold_latin",
    "normalize_arabic",
    "scan",
    "split_chunks",
    "tokenize",
]
__getattr__ = lazy_names(
    __name__,
    {
        "spelling": ["arabic_stemmer", "fold_latin", "normalize_arabic"],
        "tokens": ["Tokens", "scan", "split_chunks", "tokenize"],
        "vectorizer": ["TextVectorizer"],
    },
)
