import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from crosspart import CrossPartition, InformationBottleneck, anneal, fit_many, kernels
from crosspart.cluster.options import ClusterOptions
from crosspart.datasets import EQUAL_SIZES, UNEQUAL_SIZES, make_documents, make_masked
from crosspart.metrics import hierarchy_jaccard, matched_accuracy

X, SUBSETS, THEMES = make_documents(length=150, random_state=0)
MAY_FIND_FEWER = pytest.mark.filterwarnings("ignore:found only")


@MAY_FIND_FEWER
@pytest.mark.parametrize(("sizes", "least"), [(EQUAL_SIZES, 0.985), (UNEQUAL_SIZES, 0.85)])
def test_the_published_synthetic_design(sizes, least):
    scores = []
    for seed in range(200):
        X, subsets, themes = make_masked(sizes, seed)
        scores.append(
            matched_accuracy(
                themes, CrossPartition(5, random_state=seed).fit_predict(X, subsets=subsets)
            )
        )
    assert np.mean(scores) >= least


@pytest.mark.parametrize("priors", ["none", "assignments", "features", "both"])
@pytest.mark.parametrize("k", [2, 5, 12])
def test_defaults_find_the_themes_and_converge(build, priors, k):
    X, subsets, themes = make_documents(100 * k, n_themes=k, length=200, random_state=k)
    model = CrossPartition(k, priors=priors, random_state=0).fit(X, subsets=subsets)
    assert model.converged_
    assert model.n_distinct_ == k
    assert ami(themes, model.labels_) > 0.97
    assert_array_equal(model.predict(X), model.labels_)
    assert_allclose(model.predict_proba(X), model.membership_, atol=1e-5)


def test_the_bottleneck_finds_the_sources_unless_told_them():
    assert ami(SUBSETS, InformationBottleneck(3, random_state=0).fit_predict(X)) > 0.95
    assert (
        ami(
            SUBSETS,
            InformationBottleneck(5, gamma=0.5, random_state=0).fit_predict(X, subsets=SUBSETS),
        )
        < 0.1
    )


def test_a_theme_is_not_forced_on_a_subset_that_lacks_it():
    kept = ~((THEMES == 0) & (SUBSETS == 2))
    model = CrossPartition(5, random_state=0).fit(X[kept], subsets=SUBSETS[kept])
    lacking = np.bincount(model.labels_[THEMES[kept] == 0]).argmax()
    assert model.subset_table_[lacking, 2] <= 2
    assert np.argwhere(~model.presence_).tolist() == [[lacking, 2]]
    assert model.evenness_.argmin() == lacking


def test_an_unfinished_fit_says_so():
    with pytest.warns(ConvergenceWarning, match="not converged"):
        assert not CrossPartition(5, max_iter=3, random_state=0).fit(X, subsets=SUBSETS).converged_


@MAY_FIND_FEWER
def test_restarts_keep_the_closest_fit(monkeypatch):
    tried, fit = [], kernels.fit

    def spy(*arguments, **keywords):
        tried.append(fit(*arguments, **keywords))
        return tried[-1]

    monkeypatch.setattr(kernels, "fit", spy)
    winners = set()
    for seed in range(4):
        tried.clear()
        model = CrossPartition(9, n_init=5, random_state=seed).fit(X, subsets=SUBSETS)
        scores = [one.score for one in tried]
        assert len(set(scores)) == 5
        assert model.membership_ is tried[np.argmax(scores)].membership
        winners.add(np.argmax(scores))
    assert len(winners) > 1  # so always keeping the first or the last could not pass


@MAY_FIND_FEWER
def test_a_higher_score_is_a_lower_mean_divergence():
    models = [CrossPartition(9, random_state=seed).fit(X, subsets=SUBSETS) for seed in (0, 1)]
    mean_kl = [(model.transform(X) * model.membership_).sum(axis=1).mean() for model in models]
    assert abs(mean_kl[0] - mean_kl[1]) > 1e-4
    assert mean_kl[0] - mean_kl[1] == pytest.approx(models[1].score_ - models[0].score_, abs=1e-5)


@pytest.mark.parametrize("estimator", [CrossPartition, InformationBottleneck])
def test_the_commands_have_the_estimators_defaults(estimator):
    assert ClusterOptions.of(estimator.__name__, {}).parameters() == estimator().get_params()


def test_batches_and_hierarchies_keep_a_subclass():
    class Mine(CrossPartition):
        pass

    hierarchy = anneal(Mine(random_state=0), X, subsets=SUBSETS, max_clusters=3)
    batch = fit_many(Mine(5, random_state=0), [X, X], subsets=SUBSETS)
    assert {type(model) for model in [*hierarchy.values(), *batch]} == {Mine}
    assert [model.n_clusters for model in hierarchy.values()] == [2, 3]


def test_a_thousand_subsets():
    X, subsets, themes = make_documents(
        20_000, 3000, 4, 1000, length=40, subset_share=0.1, random_state=0
    )
    assert ami(themes, CrossPartition(4, random_state=0).fit_predict(X, subsets=subsets)) > 0.8


def test_pipeline_clone_and_pickle():
    pipeline = make_pipeline(FunctionTransformer(), clone(CrossPartition(5, random_state=0)))
    labels = pipeline.fit_predict(X, crosspartition__subsets=SUBSETS)
    assert_array_equal(pickle.loads(pickle.dumps(pipeline)).predict(X), labels)


def test_annealing_gives_a_soft_hierarchy():
    hierarchy = anneal(CrossPartition(random_state=0), X, subsets=SUBSETS, max_clusters=7)
    assert (
        [model.membership_.shape[1] for model in hierarchy.values()]
        == list(hierarchy)
        == [2, 3, 4, 5, 6, 7]
    )
    assert ami(THEMES, hierarchy[5].labels_) > 0.97
    assert hierarchy.shares(5).shape == (5, 4)
    assert_allclose(hierarchy.shares(7, 2).sum(axis=1), 1)
    assert 0.5 < hierarchy_jaccard(THEMES, hierarchy) < 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("estimator", [CrossPartition, InformationBottleneck])
def test_annealing_says_that_it_does_not_use_a_numeric_beta(estimator):
    automatic = anneal(estimator(random_state=0), X, subsets=SUBSETS, max_clusters=3)
    with pytest.warns(UserWarning, match="does not use beta=7.5: each level anneals") as caught:
        numeric = anneal(estimator(beta=7.5, random_state=0), X, subsets=SUBSETS, max_clusters=3)
    assert [warning.filename for warning in caught] == [__file__]
    assert_array_equal(numeric[3].membership_, automatic[3].membership_)
