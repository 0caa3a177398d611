"""The novelty of new rows."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit, xlogy
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score

from crosspart import CrossPartition, InformationBottleneck, load
from crosspart.datasets import make_documents

X, SUBSETS, THEMES = make_documents(1200, length=200, random_state=0)
X = np.hstack([X.toarray(), np.zeros((1200, 3))])  # the last columns are never seen
HELD_OUT = np.random.default_rng(0).random(len(X)) < 0.3
FITTED = ~HELD_OUT & (THEMES > 0)
FIXTURES = Path(__file__).parent / "fixtures"


def fit(estimator):
    return clone(estimator).set_params(random_state=0).fit(X[FITTED], subsets=SUBSETS[FITTED])


def plain_novelty(model, rows):
    vocabulary = model.clustering_.vocabulary
    kept = vocabulary.columns
    damped = {"power-idf": rows**0.75, "log-idf": np.log1p(rows), "counts": rows}[model.weighting]
    known = damped[:, kept].sum(axis=1) / damped.sum(axis=1)
    p_y_x = (damped * vocabulary.column_weight)[:, kept]
    p_y_x /= p_y_x.sum(axis=1, keepdims=True)
    p_y_c = model.cluster_centers_[:, kept]
    lift = p_y_c / vocabulary.feature_mass
    contrast = np.maximum(xlogy(p_y_c, lift).sum(axis=1), 1e-4)  # clusters may have collapsed
    likeness = p_y_x @ np.log(lift).T / contrast
    return 1 - known * expit(likeness.max(axis=1))


@pytest.mark.parametrize(
    "estimator",
    [
        CrossPartition(4),
        CrossPartition(4, weighting="counts", priors="both"),
        CrossPartition(4, weighting="log-idf"),
        InformationBottleneck(4),
        InformationBottleneck(4, gamma=0.2),
    ],
)
def test_novelty_follows_its_equation(build, estimator):
    model, rows = fit(estimator), X[HELD_OUT]
    rows[::2, -1] = 7.5
    before = rows.copy()
    novelty = model.novelty(rows)
    assert_allclose(novelty, plain_novelty(model, rows), atol=1e-3)
    assert_array_equal(rows, before)
    for n_threads in 1, 3:
        model.set_params(n_threads=n_threads)
        assert_array_equal(model.novelty(sparse.csr_array(rows)), novelty)


def test_an_unseen_theme_stands_out_at_any_length():
    model, is_new = fit(CrossPartition(4)), THEMES[HELD_OUT] == 0
    rows = X[HELD_OUT]
    is_short = np.arange(len(rows)) % 2 == 0
    rows[is_short] = np.random.default_rng(0).binomial(rows[is_short].astype(int), 0.4)
    novelty = model.novelty(rows)
    assert roc_auc_score(is_new, novelty) > 0.9
    assert 0.35 < roc_auc_score(is_short[~is_new], novelty[~is_new]) < 0.65


def test_unknown_columns_count():
    rows = np.tile(X[FITTED][0], (5, 1))
    rows[1:4, -3:] = [[1], [100], [1]]
    rows[3:, :-3] = 0
    novelty = fit(CrossPartition(4)).novelty(rows)
    assert novelty[0] < novelty[1] < novelty[2] < novelty[3] == novelty[4] == 1


def test_a_lone_cluster_explains_no_row_better_than_the_whole():
    assert_allclose(fit(InformationBottleneck(1)).novelty(X[FITTED]), 0.5, atol=0.01)


@pytest.mark.parametrize("version", ["format1", "format2"])
@pytest.mark.parametrize("name", ["cross-partition-plain", "bottleneck", "bottleneck-side"])
def test_released_files_give_novelty(version, name):
    model = load(FIXTURES / version / f"{name}.crosspart")
    rows = np.random.default_rng(0).poisson(3.0, (20, model.n_features_in_)).astype(float)
    assert_allclose(model.novelty(rows), plain_novelty(model, rows), atol=1e-3)


def test_bad_input_is_refused():
    with pytest.raises(NotFittedError):
        CrossPartition().novelty(X)
    model = fit(CrossPartition(4))
    for scorer in model, model.clustering_:
        for rows, message in (X[:, 1:], "features"), (-X, "Negative"), (X * np.nan, "NaN"):
            with pytest.raises(ValueError, match=message):
                scorer.novelty(rows)
