"""Real sentences that show each element in use."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from crosspart._scan import Flag
from crosspart._utils.types import Indices, Ints64
from crosspart.io.corpus import Corpus, Document
from crosspart.text.tokens import Tokens, split_chunks
from crosspart.themes.contexts import encode_terms, locate
from crosspart.themes.elements import Elements
from crosspart.themes.scanning import scan_words

_N_EXAMPLES = 3
_READABLE_WORDS = (10, 40)  # shorter sentences are mostly headings and index lines
_REACH_WORDS = 18  # quoted on each side of the term
_OPENING_CHARACTERS = 300
# Words can be far apart, as in a table drawn with dashes, so the characters are limited too.
_MOST_TERM_CHARACTERS = 400
_MOST_SIDE_CHARACTERS = 2000
_TRAILING_PUNCTUATION = re.compile(r"\W*$")
_WHITE_SPACE = re.compile(r"\s+")


class Example(NamedTuple):
    """A quotation. For a document, `after` is its opening and the parts before it are empty."""

    text_name: str
    before: str
    term: str
    after: str


def term_examples(corpus: Corpus, elements: Elements, fold_diacritics: bool) -> list[list[Example]]:
    """Quote a few sentences for each term."""
    examples: list[list[Example]] = [[] for _ in elements.names]
    for number, source in enumerate(elements.subsets):
        documents = [document for document in corpus.documents if document.subset == source]
        tokens = scan_words([document.text for document in documents], fold_diacritics, places=True)
        rows = np.flatnonzero(elements.subset_of == number)
        encoded = encode_terms([elements.names[row] for row in rows], tokens.lexicon)
        terms = {row: term for row, term in zip(rows, encoded, strict=True) if term}
        found = locate(tokens, tokens.bounds[:-1], tokens.bounds[1:], list(terms.values()))
        sentence_starts = np.flatnonzero(tokens.flagged(Flag.SENTENCE_START))
        sentence_bounds = np.append(sentence_starts, len(tokens.tokens))

        for place, (row, term) in enumerate(terms.items()):
            uses = found.places[found.bounds[place] : found.bounds[place + 1]]
            next_sentence = np.searchsorted(sentence_bounds, uses, side="right")
            starts, ends = sentence_bounds[next_sentence - 1], sentence_bounds[next_sentence]
            examples[row] = [
                _quote(
                    documents,
                    tokens,
                    sentence=range(starts[use], ends[use]),
                    term=range(uses[use], uses[use] + len(term)),
                )
                for use in _choose_sentences(ends - starts)
            ]
    return examples


def _choose_sentences(lengths: Ints64) -> Indices:
    """Pick sentences of a readable length, one from the middle of each part of the source."""
    shortest, longest = _READABLE_WORDS
    candidates = np.flatnonzero((lengths >= shortest) & (lengths <= longest))
    if not len(candidates):
        candidates = np.arange(len(lengths))
    middles = (2 * np.arange(_N_EXAMPLES) + 1) * len(candidates) // (2 * _N_EXAMPLES)
    return np.unique(candidates[middles])


def _quote(documents: list[Document], tokens: Tokens, sentence: range, term: range) -> Example:
    """Quote the words around a term. Both ranges count tokens."""
    number = int(np.searchsorted(tokens.bounds, term.start, side="right")) - 1
    text = documents[number].text

    def text_between(start: int, stop: int) -> str:
        assert tokens.places is not None
        is_last = stop >= tokens.bounds[number + 1]
        return text[tokens.places[start] : None if is_last else tokens.places[stop]]

    first = max(sentence.start, term.start - _REACH_WORDS)
    end = min(sentence.stop, term.stop + _REACH_WORDS)
    term_words = text_between(term.start, term.stop)[:_MOST_TERM_CHARACTERS].split()[: len(term)]
    shown = _TRAILING_PUNCTUATION.sub("", " ".join(term_words))
    before = _WHITE_SPACE.sub(" ", text_between(first, term.start)[-_MOST_SIDE_CHARACTERS:])
    after = " ".join(text_between(term.start, end)[:_MOST_SIDE_CHARACTERS].split())[len(shown) :]
    if first > sentence.start:
        before = f"… {before}"
    if end < sentence.stop:
        after = f"{after} …"
    return Example(documents[number].name, before, shown, after)


def document_examples(corpus: Corpus, passage_words: int) -> list[list[Example]]:
    """Quote the opening of each document, or of each passage if `passage_words` is not 0."""
    passages, names = corpus.texts, corpus.names
    text_of: Iterable[int] = range(len(passages))
    if passage_words:
        passages, text_of = split_chunks(passages, passage_words)
    examples = []
    for passage, text in zip(passages, text_of, strict=True):
        opening = " ".join(passage[:_OPENING_CHARACTERS].split())
        if len(passage) > _OPENING_CHARACTERS:
            opening += " …"
        examples.append([Example(names[text], before="", term="", after=opening)])
    return examples
