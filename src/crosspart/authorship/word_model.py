"""Geometric naive Bayes over the words that a chunk has, with an author's groups as subsets.

A word then speaks for an author only as far as all of that author's works use it.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from crosspart._utils.types import Floats, Indices, Ints64, Mask
from crosspart.authorship.folds import ChunkLabels
from crosspart.authorship.grouping import thinning_step
from crosspart.naive_bayes.events import Geometric
from crosspart.naive_bayes.model import BayesModel
from crosspart.naive_bayes.rows import RowMetadata

# The bias of small samples is simulated only if one author has this many times the text of another.
# Below that it is not worth a second fit. Empirical.
UNEQUAL_TEXT_RATIO = 2.5
SIMULATION_SEED = 0  # fixed, so that a fit needs no random_state
# An even sample of the vocabulary is enough, and bounds the time and memory.
SIMULATED_WORDS = 8000
SIMULATED_COUNTS = 2**23  # groups x words


class WordModel(NamedTuple):
    """A chunk's scores are the mean weight of its distinct words, plus the corrections."""

    weights: Floats  # authors x words: log-probabilities, centred over the authors
    corrections: Floats  # for the bias of small samples


def fit_word_model(
    presence: sparse.csr_array, labels: ChunkLabels, kept: Mask, n_threads: int | None
) -> WordModel:
    """Fit the model to the chunks that are kept."""
    log_probabilities = _geometric_log_probabilities(
        presence, labels.author, labels.group, kept=kept, n_threads=n_threads
    )
    kept_sizes = np.where(kept, np.diff(presence.indptr), 0)
    group_sizes = np.bincount(labels.group, kept_sizes).astype(np.float64)
    author_sizes = np.bincount(labels.group_author, group_sizes)
    if author_sizes.max() > UNEQUAL_TEXT_RATIO * author_sizes.min():
        losses = _simulated_log_losses(log_probabilities, group_sizes, labels.group_author)
    else:
        losses = np.zeros(labels.n_authors)
    has_one_group = np.bincount(labels.group_author, group_sizes > 0) == 1
    if has_one_group.any() and not has_one_group.all():
        losses = losses + has_one_group * _one_group_loss(log_probabilities, losses, has_one_group)
    return WordModel(
        weights=log_probabilities - log_probabilities.mean(axis=0),
        corrections=losses - losses.mean(),
    )


def _one_group_loss(log_probabilities: Floats, losses: Floats, has_one_group: Mask) -> float:
    """Return how much worse the authors with one group fit anyone's text, beyond their `losses`.

    The mean of several groups has shed their subjects, and so is nearer to every new text.
    """
    probabilities = np.exp(log_probabilities)
    # Each author is tried on the others' words, since their own would flatter a narrow subject.
    on_own = np.einsum("aw,aw->a", log_probabilities, probabilities)
    on_others = (log_probabilities @ probabilities.sum(axis=0) - on_own) / (len(losses) - 1)
    unexplained = -on_others - losses
    return float(unexplained[has_one_group].mean() - unexplained[~has_one_group].mean())


def _simulated_log_losses(
    log_probabilities: Floats, group_sizes: Floats, group_author: Indices
) -> Floats:
    """Return the log loss for each word that each author would have if all wrote alike.

    This is a parametric bootstrap. Groups of the real sizes are drawn from one distribution, so any
    difference between the authors comes from those sizes alone.
    """
    n_words = min(SIMULATED_WORDS, SIMULATED_COUNTS // len(group_sizes))
    step = thinning_step(log_probabilities.shape[1], n_words)
    pooled = np.exp(log_probabilities[:, step // 2 :: step]).mean(axis=0)
    drawn = np.random.default_rng(SIMULATION_SEED).poisson(np.outer(group_sizes, pooled))
    simulated = _geometric_log_probabilities(
        drawn, group_author, np.arange(len(group_sizes)), kept=None, n_threads=1
    )
    return -simulated @ pooled / pooled.sum()


def _geometric_log_probabilities(
    counts: sparse.csr_array | Ints64,
    author: Indices,
    group: Indices,
    *,
    kept: Mask | None,
    n_threads: int | None,
) -> Floats:
    model = BayesModel.fit(
        counts,
        author,
        [Geometric()],
        sample_weight=kept,
        metadata=RowMetadata(subsets=group),
        n_threads=n_threads,
    )
    return model.log_probability()
