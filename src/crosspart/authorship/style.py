"""The default's features: every word once a chunk, and a profile of the commonest habits."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart import _scan
from crosspart._scan import Lexicon
from crosspart._utils.matrix import as_csr
from crosspart._utils.threads import thread_count
from crosspart.authorship.reading import Chunks, Plan
from crosspart.text.tokens import ID_MASK

N_HABITS = 5000
N_TELLING_HABITS = 400
N_PAIRED = 100
LONGEST_AFFIX = 3
PAIR_SAMPLE_TOKENS = 400_000
ANY_WORD = "…"


class StyleRows(NamedTuple):
    unknown: NDArray[np.int64]  # tokens that are not among the words
    presence: sparse.csr_array  # chunks x words
    profile: sparse.csr_array  # chunks x habits: roots of counts, summing to 1
    common: NDArray[np.float32]  # the profile's first columns, dense


@dataclass
class StyleSpace:
    """A habit is a word or mark, a word's beginning or ending, or two common words in a row; commonest first."""

    words: Lexicon  # commonest first
    word_habit: NDArray[np.int32]
    affixes: Lexicon
    affix_habit: NDArray[np.int32]
    pair_habit: NDArray[
        np.int32
    ]  # by the two words' places in `words`; the last place stands for any other word
    n_habits: int

    @classmethod
    def learn(cls, chunks: Chunks, plan: Plan) -> "StyleSpace":
        tokens = chunks.tokens
        first_chunk = np.flatnonzero(np.diff(plan.group, prepend=-1))
        starts = chunks.starts[first_chunk]
        counts = tokens.count(
            starts, np.append(starts[1:], chunks.ends[-1]), n_threads=chunks.n_threads
        )
        # Every author has an equal say in what is common, however much of their text there is.
        author_tokens = np.bincount(plan.author, chunks.ends - chunks.starts)
        weight = 1 / author_tokens[plan.author]
        rate = weight[first_chunk] @ counts
        repeated = counts.sum(axis=0) > (1 if len(tokens.tokens) > 20_000 else 0)
        ids = np.flatnonzero(repeated)[np.argsort(-rate[repeated], kind="stable")]
        words, rate = tokens.lexicon.take(ids), rate[ids]
        affix_ids, affixes = _scan.find_affixes(words, LONGEST_AFFIX, None, 1)
        affix_rate = np.bincount(
            affix_ids.ravel() + 1, rate.repeat(2 * LONGEST_AFFIX), len(affixes) + 1
        )[1:]

        n_paired = min(N_PAIRED, len(words))
        pair_class = np.full(len(tokens.lexicon), n_paired, np.int32)
        pair_class[ids[:n_paired]] = np.arange(n_paired)
        step = max(len(tokens.tokens) // PAIR_SAMPLE_TOKENS, 1)
        first, second = (
            pair_class[tokens.tokens[shift : len(tokens.tokens) - 1 + shift : step] & ID_MASK]
            for shift in (0, 1)
        )
        sampled = np.repeat(
            weight * step, np.diff(-(-np.append(chunks.starts, chunks.ends[-1]) // step))
        )[: len(first)]
        pair_rate = np.bincount(first * (n_paired + 1) + second, sampled, (n_paired + 1) ** 2)

        # A word of a single work is its subject, not a habit.
        widespread = np.bincount(counts.indices, minlength=counts.shape[1])[ids] >= min(
            2, len(starts) - 1
        )
        rates = np.concatenate([rate * widespread, affix_rate, pair_rate])
        threshold = np.partition(rates, -N_HABITS)[-N_HABITS] if len(rates) > N_HABITS else 0
        candidates = np.flatnonzero((rates >= threshold) & (rates > 0))
        chosen = candidates[np.argsort(-rates[candidates], kind="stable")[:N_HABITS]]
        habit = np.full(len(rates), -1, np.int32)
        habit[chosen] = np.arange(len(chosen))
        word_habit, affix_habit, pair_habit = np.split(
            habit, [len(words), len(words) + len(affixes)]
        )
        used = np.flatnonzero(affix_habit >= 0)
        return cls(
            words,
            word_habit,
            affixes.take(used),
            affix_habit[used],
            pair_habit.reshape(n_paired + 1, -1),
            len(chosen),
        )

    def reader(self, lexicon: Lexicon, n_threads: int | None) -> "StyleReader":
        column_of, n_paired = self.words.find(lexicon), len(self.pair_habit) - 1
        affix_ids, _ = _scan.find_affixes(
            lexicon, LONGEST_AFFIX, self.affixes, thread_count(n_threads)
        )
        bounds, habits = _scan.list_markers(column_of, self.word_habit, affix_ids, self.affix_habit)
        pair_class = np.where(
            (column_of >= 0) & (column_of < n_paired), column_of, n_paired
        ).astype(np.int32)
        return StyleReader(self, column_of, bounds, habits, pair_class)

    @cached_property
    def pairs(self) -> tuple[NDArray[np.int32], list[str]]:
        """The habits that are pairs of words, and their names."""
        names = [*self.words.strings(np.arange(len(self.pair_habit) - 1)), ANY_WORD]
        firsts, seconds = np.nonzero(self.pair_habit >= 0)
        return self.pair_habit[firsts, seconds], [
            f"{names[a]} {names[b]}" for a, b in zip(firsts, seconds, strict=True)
        ]


class StyleReader(NamedTuple):
    """A StyleSpace applied to the words of one scan."""

    space: StyleSpace
    column_of: NDArray[np.int32]
    bounds: NDArray[np.int64]
    habits: NDArray[np.int32]
    pair_class: NDArray[np.int32]

    def rows(self, chunks: Chunks) -> StyleRows:
        space = self.space
        counts, columns, offsets = _scan.count_style(
            chunks.tokens.tokens,
            chunks.starts,
            chunks.ends,
            self.bounds,
            self.habits,
            self.pair_class,
            np.ascontiguousarray(space.pair_habit),
            space.n_habits,
            thread_count(chunks.n_threads),
        )
        # The fourth root makes a first use count for far more than a repeat.
        roots, common = _scan.to_profile(
            counts, columns, offsets, min(N_TELLING_HABITS, space.n_habits)
        )
        profile = as_csr(
            sparse.csr_array, (roots, columns, offsets), (len(chunks.starts), space.n_habits)
        )
        unknown = chunks.count(
            np.where(self.column_of < 0, np.int32(0), np.int32(-1)), 1
        ).toarray()[:, 0]
        return StyleRows(
            unknown, chunks.count(self.column_of, len(space.words), binary=True), profile, common
        )
