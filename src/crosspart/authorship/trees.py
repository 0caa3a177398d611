"""A tree of texts from their style vectors, and how well each branch of it holds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crosspart._utils.types import Floats, Floats32

N_RESAMPLINGS = 100  # so that a support is a whole percentage
# The markers are dealt into this many hands, and each hand's products are worked out once.
N_HANDS = 16
# Half would equal a bootstrap if the markers were independent. But a word's affixes repeat it, and
# half then finds firm branches in noise.
HANDS_DRAWN = 4


def cosine_distances(products: Floats32) -> Floats:
    """Turn the dot products of all pairs into one less their cosines."""
    lengths = np.sqrt(np.maximum(np.diag(products), np.finfo(np.float32).tiny), dtype=np.float64)
    distances = np.clip(1 - products / np.outer(lengths, lengths), 0, 2)
    distances = (distances + distances.T) / 2
    np.fill_diagonal(distances, 0)
    return distances


def grow_tree(distances: Floats) -> Floats:
    """Join the nearest groups, by their mean distance, into one of SciPy's linkage matrices."""
    from scipy.cluster.hierarchy import linkage  # slow to import, and only this needs it

    return np.asarray(linkage(distances[np.triu_indices(len(distances), 1)], "average"))


def measure_support(tree: Floats, vectors: Floats32, random: np.random.Generator) -> Floats:
    """Return for each branch the share of trees, each from some of the markers, that have it."""
    hands = np.array_split(random.permutation(vectors.shape[1]), N_HANDS)
    products = [part @ part.T for part in (vectors[:, hand] for hand in hands)]
    tags = random.integers(2**63, size=len(vectors), dtype=np.uint64)
    branches = _branch_tags(tree, tags)
    n_found = np.zeros(len(tree))
    for _ in range(N_RESAMPLINGS):
        first, *others = random.permutation(N_HANDS)[:HANDS_DRAWN]
        total = sum((products[hand] for hand in others), products[first])
        n_found += np.isin(branches, _branch_tags(grow_tree(cosine_distances(total)), tags))
    return n_found / N_RESAMPLINGS


def _branch_tags(tree: Floats, text_tags: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Combine random tags so that two branches get the same one if they have the same texts."""
    tags = text_tags.tolist()
    for left, right in tree[:, :2].astype(np.intp).tolist():
        tags.append(tags[left] ^ tags[right])
    return np.array(tags[len(text_tags) :], np.uint64)


def to_newick(tree: Floats, support: Floats, names: Sequence[str]) -> str:
    """Write a tree in the notation of tree viewers, with each branch's support as its label."""
    parts = {text: ("'" + name.replace("'", "''") + "'", 0.0) for text, name in enumerate(names)}
    for node, ((left, right, height, _), share) in enumerate(zip(tree, support, strict=True)):
        children = (parts.pop(int(child)) for child in (left, right))
        inside = ",".join(f"{label}:{height - below:.4f}" for label, below in children)
        parts[len(names) + node] = f"({inside}){100 * share:.0f}", height
    ((whole, _),) = parts.values()
    return whole + ";"
