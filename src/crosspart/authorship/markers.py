"""Style markers: choosing them from the known texts, and counting them in any chunks.

A *style marker* is a word or punctuation mark, the beginning or ending of a word, or a pair of
common words in a row. Markers are numbered from the commonest. A chunk's *profile* is the fourth
roots of its marker counts, scaled to sum to 1; the root makes a first use count for far more than
a repeat.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from crosspart import _scan
from crosspart._scan import Lexicon
from crosspart._utils.matrix import as_csr
from crosspart._utils.threads import thread_count
from crosspart._utils.types import Codes, Fields, Floats, Floats32, Indices, Ints64
from crosspart.authorship.chunks import Chunks
from crosspart.authorship.folds import ChunkLabels
from crosspart.authorship.grouping import group_starts
from crosspart.text.tokens import ID_MASK

# These sizes are empirical. More markers see more of a style, but the rarer ones are noisier,
# follow the subject more, and cost time. A saved model is read with the last two.
N_MARKERS = 5000
N_PAIRED_WORDS = 100  # the commonest words, which pairs are made of
N_COMMON_MARKERS = 400  # the commonest markers, on which the distance to an author is measured
LONGEST_AFFIX = 3  # in letters

# With thousands of authors there are fewer markers and words, so that the tables of weights fit.
MAX_MARKER_WEIGHTS = 10_000_000
MAX_WORD_WEIGHTS = 25_000_000

# Words used only once are left out of the vocabulary, unless the known texts have at most this
# many tokens and so can spare none. Empirical.
SMALL_CORPUS_TOKENS = 20_000
PAIR_SAMPLE_TOKENS = 400_000  # pairs are only ranked, so a sample of about this size saves time

NO_MARKER = -1
ANY_WORD = "…"  # in the name of a pair, any word that is not among the commonest


class PairMarkers(NamedTuple):
    """The markers that are pairs of words."""

    markers: Codes
    names: list[str]


@dataclass
class StyleMarkers:
    """The vocabulary of the known texts, and the marker of each word, affix and pair.

    Each table holds a marker's number, or NO_MARKER.
    """

    words: Lexicon  # commonest first
    word_marker: Codes
    affixes: Lexicon  # such as "un-" and "-ly"
    affix_marker: Codes
    pair_marker: Codes  # first word x second word; the last row and column are for ANY_WORD
    n_markers: int

    @property
    def n_paired_words(self) -> int:
        """How many of `words` have a row and a column of their own in `pair_marker`."""
        return len(self.pair_marker) - 1

    @cached_property
    def pairs(self) -> PairMarkers:
        """The markers that are pairs of words, with their names."""
        words = [*self.words.strings(np.arange(self.n_paired_words)), ANY_WORD]
        firsts, seconds = np.nonzero(self.pair_marker != NO_MARKER)
        names = [
            f"{words[first]} {words[second]}" for first, second in zip(firsts, seconds, strict=True)
        ]
        return PairMarkers(self.pair_marker[firsts, seconds], names)

    def index_words(self, lexicon: Lexicon, n_threads: int | None) -> "MarkerIndex":
        """Look up each distinct word of a scan once, so that counting needs only its id."""
        vocabulary_column = self.words.find(lexicon)
        affix_ids, _ = _scan.find_affixes(
            lexicon, LONGEST_AFFIX, self.affixes, thread_count(n_threads)
        )
        bounds, word_markers = _scan.list_markers(
            vocabulary_column, self.word_marker, affix_ids, self.affix_marker
        )
        is_paired = (vocabulary_column >= 0) & (vocabulary_column < self.n_paired_words)
        pair_class = np.where(is_paired, vocabulary_column, self.n_paired_words)
        return MarkerIndex(
            markers=self,
            vocabulary_column=vocabulary_column,
            bounds=bounds,
            word_markers=word_markers,
            pair_class=pair_class.astype(np.int32),
        )

    def measure(self, chunks: Chunks) -> "StyleFeatures":
        """Count the words and markers of each chunk."""
        return self.index_words(chunks.tokens.lexicon, chunks.n_threads).measure(chunks)

    def to_fields(self) -> Fields:
        """Return what is saved."""
        return {
            "words": self.words.strings(),
            "word_marker": self.word_marker,
            "affixes": self.affixes.strings(),
            "affix_marker": self.affix_marker,
            "pair_marker": self.pair_marker,
            "n_markers": self.n_markers,
        }

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild what `to_fields` described."""
        return cls(
            words=Lexicon(fields["words"]),
            word_marker=fields["word_marker"],
            affixes=Lexicon(fields["affixes"]),
            affix_marker=fields["affix_marker"],
            pair_marker=fields["pair_marker"],
            n_markers=fields["n_markers"],
        )


class MarkerIndex(NamedTuple):
    """What each word of one scan counts towards. The arrays go by the word's id in that scan."""

    markers: StyleMarkers
    vocabulary_column: Codes  # its place in `markers.words`, or -1
    bounds: Ints64
    word_markers: Codes  # its own and its affixes': word_markers[bounds[id] : bounds[id + 1]]
    pair_class: Codes  # its row and column in `markers.pair_marker`

    def measure(self, chunks: Chunks) -> "StyleFeatures":
        """Count the words and markers of chunks from that scan."""
        n_markers = self.markers.n_markers
        counts, columns, offsets = _scan.count_style(
            chunks.tokens.tokens,
            chunks.starts,
            chunks.ends,
            self.bounds,
            self.word_markers,
            self.pair_class,
            np.ascontiguousarray(self.markers.pair_marker),
            n_markers,
            thread_count(chunks.n_threads),
        )
        roots, common = _scan.to_profile(counts, columns, offsets, min(N_COMMON_MARKERS, n_markers))
        return StyleFeatures(
            chunks=chunks,
            marker_index=self,
            n_out_of_vocabulary=self._count_out_of_vocabulary(chunks),
            presence=chunks.count(self.vocabulary_column, len(self.markers.words), binary=True),
            profile=as_csr(sparse.csr_array, (roots, columns, offsets), (len(chunks), n_markers)),
            common_profile=common,
        )

    def _count_out_of_vocabulary(self, chunks: Chunks) -> Ints64:
        # All such words share column 0, and the others are not counted.
        column_of = np.where(self.vocabulary_column < 0, np.int32(0), np.int32(-1))
        return chunks.count(column_of, 1).toarray()[:, 0]


class StyleFeatures(NamedTuple):
    """Chunks with their words and markers counted. Every array has a row for each chunk."""

    chunks: Chunks
    marker_index: MarkerIndex
    n_out_of_vocabulary: Ints64  # in tokens
    presence: sparse.csr_array  # 1 for each word of the vocabulary that the chunk has
    profile: sparse.csr_array  # a column for each marker
    common_profile: Floats32  # the first N_COMMON_MARKERS columns again, dense

    def take(self, rows: Indices) -> "StyleFeatures":
        """Return the features of some of the chunks."""
        return StyleFeatures(
            chunks=self.chunks.take(rows),
            marker_index=self.marker_index,
            n_out_of_vocabulary=self.n_out_of_vocabulary[rows],
            presence=self.presence[rows],
            profile=self.profile[rows],
            common_profile=self.common_profile[rows],
        )


class _Vocabulary(NamedTuple):
    """The words that are kept, commonest first."""

    ids: Indices  # in the lexicon of the known texts
    rates: Floats
    n_groups: Indices  # that have the word


def choose_markers(chunks: Chunks, labels: ChunkLabels) -> StyleMarkers:
    """Find the vocabulary and the commonest markers of the known texts."""
    # A rate is summed over the authors, so that each counts alike however much text they have.
    author_tokens = np.bincount(labels.author, chunks.ends - chunks.starts)
    token_weights = 1 / author_tokens[labels.author]
    first_chunks = group_starts(labels.group)

    vocabulary = _rank_words(
        chunks, first_chunks, token_weights, MAX_WORD_WEIGHTS // labels.n_authors
    )
    words = chunks.tokens.lexicon.take(vocabulary.ids)
    affixes, affix_rates = _affix_rates(words, vocabulary.rates)
    pair_rates = _pair_rates(chunks, vocabulary.ids[:N_PAIRED_WORDS], token_weights)

    # A word of a single work is its subject, not a marker. With two works in all, though, those
    # are the very words that tell the two authors apart.
    min_groups = 2 if len(first_chunks) > 2 else 1
    word_rates = np.where(vocabulary.n_groups >= min_groups, vocabulary.rates, 0)

    rates = np.concatenate([word_rates, affix_rates, pair_rates.ravel()])
    chosen = _commonest(rates, min(N_MARKERS, MAX_MARKER_WEIGHTS // labels.n_authors))
    marker = np.full(len(rates), NO_MARKER, np.int32)
    marker[chosen] = np.arange(len(chosen))
    word_marker, affix_marker, pair_marker = np.split(
        marker, [len(words), len(words) + len(affixes)]
    )
    used_affixes = np.flatnonzero(affix_marker != NO_MARKER)
    return StyleMarkers(
        words=words,
        word_marker=word_marker,
        affixes=affixes.take(used_affixes),
        affix_marker=affix_marker[used_affixes],
        pair_marker=pair_marker.reshape(pair_rates.shape),
        n_markers=len(chosen),
    )


def _rank_words(
    chunks: Chunks, first_chunks: Indices, token_weights: Floats, most: int
) -> _Vocabulary:
    """Rank the words by rate. `first_chunks` has the first chunk of each group."""
    starts = chunks.starts[first_chunks]
    ends = np.append(starts[1:], chunks.ends[-1])
    group_counts = chunks.tokens.count(starts, ends, n_threads=chunks.n_threads)
    rates = token_weights[first_chunks] @ group_counts
    n_groups = np.bincount(group_counts.indices, minlength=len(rates))

    min_count = 2 if len(chunks.tokens.tokens) > SMALL_CORPUS_TOKENS else 1
    kept = np.flatnonzero(group_counts.sum(axis=0) >= min_count)
    ids = kept[np.argsort(-rates[kept], kind="stable")[:most]]
    return _Vocabulary(ids, rates[ids], n_groups[ids])


def _affix_rates(words: Lexicon, word_rates: Floats) -> tuple[Lexicon, Floats]:
    """Return every affix of these words, and the summed rates of the words that have each."""
    affix_ids, affixes = _scan.find_affixes(words, LONGEST_AFFIX, None, 1)
    # A short word has -1 for its longer affixes. Those fall in a first bin, which is dropped.
    rates = np.bincount(
        affix_ids.ravel() + 1,
        weights=word_rates.repeat(affix_ids.shape[1]),
        minlength=len(affixes) + 1,
    )
    return affixes, rates[1:].astype(np.float64)


def _pair_rates(chunks: Chunks, paired_ids: Indices, token_weights: Floats) -> Floats:
    """Estimate the rate of each pair, as first word x second word, from evenly spaced pairs."""
    tokens = chunks.tokens.tokens
    any_word = len(paired_ids)
    n_classes = any_word + 1
    pair_class = np.full(len(chunks.tokens.lexicon), any_word, np.int32)
    pair_class[paired_ids] = np.arange(len(paired_ids))

    step = max(len(tokens) // PAIR_SAMPLE_TOKENS, 1)
    first = pair_class[tokens[:-1:step] & ID_MASK]
    second = pair_class[tokens[1::step] & ID_MASK]

    edges = np.append(chunks.starts, chunks.ends[-1])
    n_sampled_before = (edges + step - 1) // step
    # The very last token may be sampled, but starts no pair.
    weights = np.repeat(token_weights * step, np.diff(n_sampled_before))[: len(first)]
    rates = np.bincount(first * n_classes + second, weights=weights, minlength=n_classes**2)
    return rates.astype(np.float64).reshape(n_classes, n_classes)


def _commonest(rates: Floats, limit: int) -> Indices:
    """Return the places of the highest positive rates, highest first, without sorting them all."""
    threshold = np.partition(rates, -limit)[-limit] if len(rates) > limit else 0
    candidates = np.flatnonzero((rates >= threshold) & (rates > 0))
    return candidates[np.argsort(-rates[candidates], kind="stable")[:limit]]
