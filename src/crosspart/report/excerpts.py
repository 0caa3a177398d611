"""The passages of a disputed text in which its telling words are thickest."""

from typing import NamedTuple

import numpy as np

from crosspart._scan import Flag
from crosspart._utils.types import Floats
from crosspart.authorship.options import Options
from crosspart.authorship.reading import respell
from crosspart.authorship.verdicts import Verdict
from crosspart.text.tokens import Tokens, scan

EXCERPT_WORDS = 100
N_EXCERPTS_FOR = 3
N_EXCERPTS_AGAINST = 1


class Piece(NamedTuple):
    """Some characters of a text, with the weight of the telling word that they are, or 0."""

    text: str
    weight: float


class Excerpt(NamedTuple):
    """A passage, and the side that it was chosen for."""

    start: int  # in words
    end: int
    is_for: bool  # the first candidate
    pieces: list[Piece]


def find_excerpts(verdict: Verdict) -> list[Excerpt]:
    """Return the best passages for the first candidate, and then the best for the rival."""
    if not (verdict.text and verdict.words_for + verdict.words_against):
        return []
    tokens = _spelled([verdict.text], verdict)
    weights, shares = _weigh_tokens(tokens, verdict)
    is_word = ~tokens.flagged(Flag.MARK)
    words_before = np.append(0, np.cumsum(is_word))
    for repeat in verdict.repeats:
        is_repeated = (repeat.start < words_before[1:]) & (words_before[1:] <= repeat.end)
        weights[is_repeated] = shares[is_repeated] = 0

    _, starts, ends = tokens.chunks(EXCERPT_WORDS)
    totals = np.add.reduceat(shares, starts)
    ranking = np.argsort(-totals, kind="stable")
    chosen_for = [one for one in ranking[:N_EXCERPTS_FOR] if totals[one] > 0]
    chosen_against = [one for one in ranking[::-1][:N_EXCERPTS_AGAINST] if totals[one] < 0]
    return [
        Excerpt(
            start=int(words_before[starts[one]]),
            end=int(words_before[ends[one]]),
            is_for=bool(totals[one] > 0),
            pieces=_pieces(verdict.text, tokens, weights, starts[one], ends[one]),
        )
        for one in [*sorted(chosen_for), *chosen_against]
    ]


def _spelled(texts: list[str], verdict: Verdict) -> Tokens:
    """Scan as the model did, as far as the verdict's settings tell."""
    settings = verdict.settings
    is_own_stemmer = settings.get("stem") == "custom" or "roots" in settings
    options = Options(
        normalize=bool(settings.get("normalize")),
        stem=None if is_own_stemmer else settings.get("stem"),
    )
    return respell(scan(texts, punctuation=True, places=True), options)


def _weigh_tokens(tokens: Tokens, verdict: Verdict) -> tuple[Floats, Floats]:
    """Return each token's weight as a telling word or pair, and its share of that."""
    evidence = sorted(verdict.words_for + verdict.words_against, key=lambda one: abs(one.weight))
    # A feature of the paper's is named like "word: upon". In a pair, "…" matches no one word.
    evidence = [one for one in evidence if "…" not in one.word]
    sought = _spelled([one.word.rpartition(": ")[2] for one in evidence], verdict)
    id_in_text = tokens.lexicon.find(sought.lexicon)[sought.ids]
    ids = tokens.ids
    weights, shares = np.zeros(len(ids)), np.zeros(len(ids))
    for one, start, end in zip(evidence, sought.bounds[:-1], sought.bounds[1:], strict=True):
        is_found = np.ones(max(len(ids) - (end - start) + 1, 0), bool)
        for offset, wanted in enumerate(id_in_text[start:end]):
            is_found &= ids[offset : offset + len(is_found)] == wanted
        places = (np.flatnonzero(is_found)[:, None] + np.arange(end - start)).ravel()
        weights[places] = one.weight
        shares[places] += one.weight / max(len(places), 1)
    return weights, shares


def _pieces(text: str, tokens: Tokens, weights: Floats, first: int, end: int) -> list[Piece]:
    """Cut the text of some tokens around those that have a weight."""
    assert tokens.places is not None
    edges = [*tokens.places[first : end + 1].tolist(), len(text)]
    pieces, done = [], edges[0]
    for token in np.flatnonzero(weights[first:end]).tolist():
        written = text[edges[token] : edges[token + 1]].rstrip()
        pieces += [Piece(text[done : edges[token]], 0), Piece(written, weights[first + token])]
        done = edges[token] + len(written)
    return [*pieces, Piece(text[done : edges[end - first]], 0)]
