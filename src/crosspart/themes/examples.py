"""Real sentences that show each element in use."""

import re

import numpy as np

from crosspart._scan import Flag
from crosspart.io.corpus import Corpus
from crosspart.text.spelling import fold_latin
from crosspart.text.tokens import Tokens, scan, split_chunks
from crosspart.themes.contexts import encode_terms, locate
from crosspart.themes.elements import Elements

Example = tuple[
    str, str, str, str
]  # the text's name; then what comes before the term, the term, and the rest
N_EXAMPLES = 3
REACH_WORDS = 18
_WORD_END = re.compile(r"\W*$")


def term_examples(corpus: Corpus, elements: Elements, fold_diacritics: bool) -> list[list[Example]]:
    examples: list[list[Example]] = [[] for _ in elements.names]
    for subset, source in enumerate(elements.subsets):
        documents = [document for document in corpus.documents if document.subset == source]
        tokens = scan([document.text for document in documents], places=True)
        tokens = tokens.respelled(fold_latin) if fold_diacritics else tokens
        rows = np.flatnonzero(elements.subset_of == subset)
        encoded = zip(
            rows, encode_terms([elements.names[row] for row in rows], tokens.lexicon), strict=True
        )
        terms = {row: term for row, term in encoded if term}
        places, bounds = locate(tokens, tokens.bounds[:-1], tokens.bounds[1:], list(terms.values()))
        sentences = np.append(
            np.flatnonzero(tokens.flagged(Flag.SENTENCE_START)), len(tokens.tokens)
        )
        for number, (row, term) in enumerate(terms.items()):
            uses = places[bounds[number] : bounds[number + 1]]
            following = np.searchsorted(sentences, uses, side="right")
            starts, ends = sentences[following - 1], sentences[following]
            # Headings and index lines are short; prose of a readable length shows more.
            readable = np.flatnonzero((ends - starts >= 10) & (ends - starts <= 40))
            pool = readable if len(readable) else np.arange(len(uses))
            for use in np.unique(
                pool[(np.arange(N_EXAMPLES) * 2 + 1) * len(pool) // (2 * N_EXAMPLES)]
            ):
                text = int(np.searchsorted(tokens.bounds, uses[use], side="right")) - 1
                parts = _quote(
                    documents[text].text, tokens, text, starts[use], uses[use], len(term), ends[use]
                )
                examples[row].append((documents[text].name, *parts))
    return examples


def _quote(
    text: str, tokens: Tokens, number: int, start: int, use: int, length: int, end: int
) -> tuple[str, str, str]:
    def place(token: int) -> int:
        assert tokens.places is not None
        return int(tokens.places[token]) if token < tokens.bounds[number + 1] else len(text)

    first, last = max(start, use - REACH_WORDS), min(end, use + length + REACH_WORDS)
    term = text[place(use) : place(use + length)][:400].split(maxsplit=length)[:length]
    shown = _WORD_END.sub("", " ".join(term))
    rest = " ".join(text[place(use) : place(last)][:2000].split())
    before = re.sub(r"\s+", " ", text[place(first) : place(use)][-2000:])
    return "… " * bool(first > start) + before, shown, rest[len(shown) :] + " …" * bool(last < end)


def document_examples(corpus: Corpus, passage_words: int) -> list[list[Example]]:
    """The opening of each document or passage."""
    passages, source = (
        split_chunks(corpus.texts, passage_words)
        if passage_words
        else (corpus.texts, range(len(corpus.texts)))
    )
    names = corpus.names
    return [
        [(names[text], "", "", " ".join(passage[:300].split()) + " …" * (len(passage) > 300))]
        for passage, text in zip(passages, source, strict=True)
    ]
