import equations
import numpy as np
import pytest
from numpy.testing import assert_allclose

from crosspart import CrossPartition, InformationBottleneck, kernels

BARE = {"weighting": "counts", "smoothing": 0, "min_subsets": "all", "tol": 0, "max_iter": 4}
PRIORS = ["none", "assignments", "features", "both"]


def case(k, soft=False, n_rows=90, density=0.5):
    random = np.random.default_rng(k)
    X = random.poisson(3, (n_rows, 45)) * (random.random((n_rows, 45)) < density)
    X[:, 0] += 1
    p_w_x = (
        random.dirichlet(np.ones(3), n_rows) if soft else np.eye(3)[random.integers(3, size=n_rows)]
    )
    return X, p_w_x, random.dirichlet(np.ones(k), n_rows), random.uniform(0.2, 2, n_rows)


@pytest.mark.parametrize("k", range(1, 71))
def test_every_variant_matches_the_equations(build, k):
    X, p_w_x, start, weights = case(k, soft=k % 2)
    p_y_x, _ = equations.distributions(X, p_w_x, min_subsets=3)
    given = (p_y_x, weights / weights.sum(), p_w_x, start, 4)
    for priors in PRIORS:
        model = CrossPartition(k, beta=20, eta=0.8, priors=priors, init=start, **BARE)
        model.fit(X, subsets=p_w_x, sample_weight=weights)
        assert_allclose(
            model.membership_, equations.cross_partition(*given, 20, 0.8, priors)[0], atol=1e-4
        )
    for prior, gamma in [(False, 0), (True, 0), (True, 0.05)]:
        model = InformationBottleneck(k, beta=8, prior=prior, gamma=gamma, init=start, **BARE)
        model.fit(X, subsets=p_w_x, sample_weight=weights)
        assert_allclose(model.membership_, equations.bottleneck(*given, 8, prior, gamma), atol=1e-4)
        assert_allclose(model.predict_proba(X, subsets=p_w_x), model.membership_, atol=1e-5)


@pytest.mark.parametrize(
    ("n_rows", "density", "soft"), [(90, 0.04, False), (90, 0.2, True), (60_000, 0.1, False)]
)
@pytest.mark.parametrize("options", [{}, {"weighting": "log-idf"}], ids=["default", "log-idf"])
def test_default_weighting_smoothing_and_attributes(build, options, n_rows, density, soft):
    X, p_w_x, start, _ = case(5, soft, n_rows, density)
    start = (start + 3 * np.eye(5)[X[:, 1:6].argmax(axis=1)]) / 4
    p_y_x, kept = equations.distributions(X, p_w_x, options.get("weighting", "power-idf"), 2)
    p_x = np.full(n_rows, 1 / n_rows)
    membership, centers, by_feature = equations.cross_partition(
        p_y_x, p_x, p_w_x, start, 3, 20, 0.5, "none", 10
    )
    model = CrossPartition(5, beta=20, init=start, max_iter=3, tol=0, **options)
    model.fit(X, subsets=p_w_x)
    assert_allclose(model.membership_, membership, atol=1e-4)
    assert_allclose(model.cluster_centers_[:, kept], centers, atol=1e-5)
    assert_allclose(model.feature_membership_[kept], by_feature, atol=1e-5)
    assert_allclose(model.transform(X), equations.kl(p_y_x, centers), atol=1e-4)
    expected = equations.subset_centroids(p_y_x, p_x, p_w_x, membership)
    assert_allclose(model.subset_centers(X, p_w_x)[:, :, kept], expected, atol=1e-5)


def test_single_steps_add_up_to_a_fit_in_the_callers_arrays(build):
    X, p_w_x, membership, _ = case(6)
    problem = kernels.prepare(X, p_w_x)
    settings = kernels.Settings(
        6, beta=40, feature_prior=True, assignment_prior=True, max_iter=3, tol=0
    )
    expected = kernels.fit(problem, settings, init=membership).membership
    centroids, previous = kernels.Centroids.empty(problem, settings), None
    for _ in range(3):
        previous = kernels.update_centroids(
            problem, settings, membership, previous=previous, out=centroids
        )
        assert kernels.assign(problem, centroids, out=membership) is membership
    assert_allclose(membership, expected, atol=1e-5)
    with pytest.raises(ValueError, match="out must be"):
        kernels.assign(problem, centroids, out=membership[:5])
