"""Automatic fits of more rows than the hearings, or the refining, need."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from crosspart import CrossPartition, InformationBottleneck, kernels
from crosspart.datasets import make_documents
from crosspart.metrics import matched_accuracy

ONE_HEARING = 24  # steps


@cache
def documents(n_rows, theme_share=0.6):
    return make_documents(
        n_rows, 100, 3, length=20, theme_share=theme_share, subset_share=0.2, random_state=0
    )


def restarts(X, subsets):
    """Fit, and count the times that the cooling starts: then nearly every label changes."""
    changes = []
    fit = kernels.fit(
        kernels.prepare(X, subsets),
        kernels.Settings(3),
        progress=lambda _, __, change: changes.append(change),
    )
    return fit, np.count_nonzero(np.diff(np.r_[0, np.greater(changes, 0.7)].astype(int)) == 1)


def test_clear_themes_are_found_once_and_as_well_as_from_the_truth():
    X, subsets, themes = documents(40_000)
    fit, n_starts = restarts(X, subsets)
    guided = CrossPartition(3, init=np.eye(3)[themes]).fit(X, subsets=subsets)
    assert n_starts == 1 and fit.converged and fit.has_structure
    assert matched_accuracy(themes, fit.labels) > matched_accuracy(themes, guided.labels_) - 0.003


def test_an_excerpt_in_doubt_gives_way_to_more_rows():
    X = np.random.default_rng(0).poisson(0.3, (20_000, 40))
    fit, _ = restarts(X, np.arange(20_000) % 2)
    assert fit.has_structure is False
    assert fit.n_iter >= 3 * ONE_HEARING  # one on the excerpt, and at least two on all the rows


@pytest.mark.parametrize("kind", ["labels", "shares", "start", "side information"])
def test_rows_beyond_the_fitted_are_placed_as_new_ones(kind):
    X, subsets, themes = documents(120_000)
    model = CrossPartition(3, random_state=0)
    if kind == "shares":
        subsets = 0.7 * np.eye(3)[subsets] + 0.1
    elif kind == "start":
        model.set_params(init=np.eye(3)[themes] + 0.1)
    elif kind == "side information":
        model = InformationBottleneck(3, gamma=0.1, random_state=0)
    model.fit(X, subsets=subsets, sample_weight=np.arange(120_000) % 10)
    assert matched_accuracy(themes, model.labels_) > 0.85
    assert kind != "start" or np.mean(model.labels_ == themes) > 0.9
    given = {"subsets": subsets} if kind == "side information" else {}
    assert_allclose(model.predict_proba(X, **given), model.membership_, atol=1e-5)
    assert model.subset_table_.sum() == pytest.approx(108_000)


def test_an_untransposed_problem_gives_the_same_fit_and_refuses_the_rest():
    X, subsets, themes = documents(120_000)
    full, light = (kernels.prepare(X, subsets, automatic_only=flag) for flag in (False, True))
    assert_allclose(light.vocabulary.feature_mass, full.vocabulary.feature_mass, rtol=1e-5)
    settings = kernels.Settings(3)
    assert_array_equal(*(kernels.fit(one, settings).membership for one in (full, light)))
    for refused in (
        lambda: kernels.fit(light, kernels.Settings(3, beta=10)),
        lambda: kernels.fit(light, kernels.Settings(1)),
        lambda: kernels.update_centroids(light, kernels.Settings(3, beta=10), np.eye(3)[themes]),
        lambda: kernels.subset_centroids(light, np.eye(3)[themes]),
    ):
        with pytest.raises(ValueError):
            refused()
