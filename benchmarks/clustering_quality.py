"""How well the true themes are found."""

from functools import partial
from itertools import combinations

import cluster_peers as peers
import numpy as np
from harness import MATRICES, matrix, table
from sklearn.base import clone
from sklearn.metrics import adjusted_mutual_info_score as ami

from crosspart import CrossPartition, InformationBottleneck, anneal
from crosspart.datasets import EQUAL_SIZES, UNEQUAL_SIZES, make_documents, make_masked
from crosspart.metrics import hierarchy_jaccard, matched_accuracy

METHODS = {
    "crosspart": peers.ours,
    "tf-idf + k-means": peers.kmeans,
    "centred LSA": partial(peers.centred_lsa, n_init=10),
    "Harmony": partial(peers.harmony, n_init=10),
    "sIB": peers.sib,
}
VARIANTS = {
    "CP": CrossPartition(),
    "CP-I": CrossPartition(priors="assignments"),
    "CP-II": CrossPartition(priors="features"),
    "CP-III": CrossPartition(priors="both"),
    "IB": InformationBottleneck(),
    "IB-SI": InformationBottleneck(gamma=0.2),
}
UNEQUAL = [
    ("generated", (9, 1)),
    ("generated", (19, 1)),
    ("generated", (6, 1, 1, 1, 1)),
    ("sc_kang", (9, 1)),
    ("sc_kang", (16, 8, 4, 2, 1)),
    ("news_sources", (9, 1)),
    ("news_sources", (16, 3, 1)),
    ("bible_disjoint", (8, 4, 2, 1)),
    ("news20", tuple(60 / rank for rank in range(1, 13))),
]


def in_proportions(name, proportions, seed):
    """Keep the largest themes, with as many rows as these proportions allow."""
    X, subsets, themes = (
        make_documents(3000, random_state=1) if name == "generated" else matrix(name)
    )
    random, sizes = np.random.default_rng(seed), np.bincount(themes)
    largest = np.argsort(-sizes, kind="stable")[: len(proportions)]
    unit = (sizes[largest] / proportions).min()
    rows = [
        random.choice(np.flatnonzero(themes == theme), round(unit * part), replace=False)
        for theme, part in zip(largest, proportions, strict=True)
    ]
    rows = np.sort(np.concatenate(rows))
    return X[rows], subsets[rows], themes[rows]


def unequal_table(methods):
    def mean_ami(name, proportions, method):
        scores = []
        for seed in range(10 if method == "crosspart" else 3):
            X, subsets, themes = in_proportions(name, proportions, seed)
            scores.append(ami(themes, METHODS[method](X, subsets, len(proportions), seed)))
        return float(np.mean(scores))

    scores = np.array([[mean_ami(*case, method) for method in methods] for case in UNEQUAL])
    names = [f"{name}, " + ":".join(f"{part:.0f}" for part in parts) for name, parts in UNEQUAL]
    rows = zip([*names, "**mean**"], [*scores, scores.mean(axis=0)], strict=True)
    return table(["AMI, unequal themes", *methods], [[name, *row] for name, row in rows])


def with_cells_emptied(X, subsets, themes, seed):
    """Remove a fifth of the theme-and-subset cells, and at least two."""
    random = np.random.default_rng(seed)
    theme_order, subset_order = (random.permutation(codes.max() + 1) for codes in (themes, subsets))
    kept = np.ones(len(themes), bool)
    for cell in range(max(2, round(len(theme_order) * len(subset_order) / 5))):
        kept &= (themes != theme_order[cell % len(theme_order)]) | (
            subsets != subset_order[cell % len(subset_order)]
        )
    return X[kept], subsets[kept], themes[kept]


def ami_table(title, methods, emptied):
    def mean_ami(name, method):
        scores = []
        for seed in range(
            40 if method == "crosspart" and not emptied else 1 if name == "news20" else 3
        ):
            X, subsets, themes = (
                with_cells_emptied(*matrix(name), seed) if emptied else matrix(name)
            )
            scores.append(ami(themes, METHODS[method](X, subsets, int(themes.max()) + 1, seed)))
        return float(np.mean(scores))

    scores = np.array([[mean_ami(name, method) for method in methods] for name in MATRICES])
    rows = zip([*MATRICES, "**mean**"], [*scores, scores.mean(axis=0)], strict=True)
    return table([title, *methods], [[name, *row] for name, row in rows])


def variants():
    def masked(model, sizes):
        runs = ((seed, *make_masked(sizes, seed)) for seed in range(200))
        fit = clone(model).set_params
        return np.mean(
            [
                matched_accuracy(t, fit(n_clusters=5, random_state=seed).fit_predict(X, subsets=w))
                for seed, X, w, t in runs
            ]
        )

    def pairs(model):
        X, subsets, themes = matrix("religion_terms")
        masks = (np.isin(subsets, pair) for pair in combinations(range(5), 2))
        model = clone(model).set_params(random_state=0)
        return np.mean(
            [
                hierarchy_jaccard(themes[rows], anneal(model, X[rows], subsets=subsets[rows]))
                for rows in masks
            ]
        )

    header = [
        "Variant",
        "synthetic, equal sizes",
        "synthetic, unequal",
        "pairs of religions, Jaccard over 2 to 16",
    ]
    return table(
        header,
        [
            [name, masked(m, EQUAL_SIZES), masked(m, UNEQUAL_SIZES), pairs(m)]
            for name, m in VARIANTS.items()
        ],
    )


def tables():
    yield ami_table("AMI", METHODS, False)
    yield ami_table("AMI, cells emptied", ["crosspart", "centred LSA", "Harmony"], True)
    yield unequal_table(["crosspart", "centred LSA"])
    yield variants()
