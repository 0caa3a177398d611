import warnings

import equations
import jury_equations
import numpy as np
import pytest
import schedule_equations as twin
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from crosspart import CrossPartition, InformationBottleneck, anneal, fit_many, kernels, load, save
from crosspart.datasets import make_documents
from crosspart.metrics import matched_accuracy

CHANCE = "no better than chance"


def documents(n_rows=300, k=3, seed=0, n_features=300, **options):
    X, subsets, themes = make_documents(n_rows, n_features, k, random_state=seed, **options)
    return X.toarray(), subsets, themes


def noise(seed=0):
    return np.random.default_rng(seed).poisson(0.5, (300, 200)), np.arange(300) % 3


def with_word_rows(seed):
    """A sixth of the rows, whatever their theme, are cut short and repeat one word."""
    X, subsets, themes = documents(480, seed=seed, theme_share=0.5)
    X[:80] = np.random.default_rng(seed).binomial(X[:80].astype(int), 0.15)
    X[:80, X.sum(axis=0).argmin()] += 2
    return X, subsets, themes


def mixtures(seed):
    """Deep counts of three pure kinds, three that lean to one of them, and a large even mixture."""
    random = np.random.default_rng(seed)
    shares = np.vstack([np.eye(3), 0.7 * np.eye(3) + 0.1, np.full(3, 1 / 3)])
    themes, subsets = np.minimum(np.arange(400) % 8, 6), random.integers(3, size=400)
    rates = shares[themes] @ random.dirichlet(np.full(300, 0.5), 3)
    return (
        random.poisson(1000 * rates * random.lognormal(0, 0.5, (3, 300))[subsets]),
        subsets,
        themes,
    )


def is_right(themes, labels, k):
    table = np.eye(k)[labels].T @ np.eye(k)[themes]
    return linear_sum_assignment(table, maximize=True)[1][labels] == themes


def assert_follows_the_twin(X, subsets, k, weights=None, init=None, **options):
    pooled = subsets is None or "gamma" in options
    p_w_x = np.ones((len(X), 1)) if subsets is None else subsets
    if p_w_x.ndim == 1:
        p_w_x = np.eye(3)[subsets]
    options = {"start_entropy": 0.7, "ramp": 24, "max_iter": 200, "tol": 0.0021} | options
    settings = kernels.Settings(k, eta=1 if pooled else 0.5, **options)
    problem = kernels.prepare(X, subsets, sample_weight=weights, min_subsets=1, pooled=pooled)
    betas = []
    fit = kernels.fit(
        problem, settings, init=init, seed=7, progress=lambda _, beta, __: betas.append(beta)
    )

    p_y_x, _ = equations.distributions(X, p_w_x, "power-idf")
    weight = np.ones(len(X)) if weights is None else weights / weights.mean()
    rows = twin.Rows(p_y_x, p_w_x, weight, 10, pooled)
    expected = twin.fit_automatically(rows, settings, 7, init)
    assert_allclose(betas, expected.betas, rtol=2e-3)
    assert_allclose(fit.evidence, expected.evidence, rtol=2e-3, atol=2e-3)
    assert_allclose(fit.beta, expected.beta, rtol=2e-3)
    if expected.discriminant is None:
        assert fit.centroids.discriminant is None
    else:
        room = 2e-3 * np.abs(expected.discriminant).max()
        assert_allclose(fit.centroids.discriminant, expected.discriminant, atol=room)
    assert_allclose(fit.membership, expected.membership, atol=2e-3)
    assert_array_equal(fit.labels, expected.labels)
    if fit.has_structure and not pooled and len(X) < 1024:  # more rows would be sampled
        kinship = jury_equations.kinship(rows, expected.membership)
        assert_allclose(fit.kinship, kinship, rtol=5e-3)
    return expected


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", ["hard", "soft", "pooled"])
def test_a_fit_follows_the_twin(build, kind, weighted):
    X, subsets, themes = documents(theme_share=0.35, subset_share=0 if kind == "pooled" else 0.4)
    random = np.random.default_rng(0)
    soft = 0.8 * np.eye(3)[subsets] + 0.2 * random.dirichlet(np.ones(3), len(X))
    weights = random.uniform(0.3, 2, len(X)) if weighted else None
    given = {"hard": subsets, "soft": soft, "pooled": None}[kind]
    expected = assert_follows_the_twin(X, given, 3, weights)
    assert matched_accuracy(themes, expected.labels) > 0.95


@pytest.mark.parametrize(
    ("n_rows", "k", "options"),
    [
        pytest.param(1200, 3, {}, id="beta from a sample"),
        pytest.param(400, 10, {}, id="a slower ramp"),
        pytest.param(45, 5, {}, id="no discriminant"),
        pytest.param(300, 3, {"ramp": 8, "start_entropy": 0.5}, id="no jury"),
        pytest.param(300, 3, {"max_iter": 34, "tol": 0}, id="half a last round"),
        pytest.param(300, 3, {"max_iter": 21}, id="a shortened ramp"),
        pytest.param(300, 3, {"max_iter": 9}, id="a single fold"),
        pytest.param(30, 6, {}, id="fewer clusters are tested"),
        pytest.param(45, 5, {"assignment_prior": True, "feature_prior": True}, id="priors"),
        pytest.param(300, 3, {"gamma": 0.3}, id="side information"),
    ],
)
def test_every_plan_follows_the_twin(build, n_rows, k, options):
    X, subsets, _ = documents(n_rows, k, theme_share=0.5)
    assert_follows_the_twin(X, subsets, k, **options)


def test_doubt_follows_the_twin(build):
    X, subsets, _ = documents(theme_share=0.25)
    assert 0.01 < assert_follows_the_twin(X, subsets, 3).trust < 1
    assert assert_follows_the_twin(*noise(), 3).trust == 1e-3


def test_a_given_start_follows_the_twin(build):
    X, subsets, themes = documents()
    start = 0.7 * np.eye(3)[themes] + 0.1
    assert np.isnan(assert_follows_the_twin(X, subsets, 3, init=start).evidence)


def test_further_hearings_follow_the_twin(build):
    X, subsets, _ = documents(120, n_features=200)
    assert assert_follows_the_twin(X, subsets, 3).n_hearings > 1


def test_ties_follow_the_twin(build):
    X, subsets, _ = documents(600, theme_share=0.35)
    assert len(set(assert_follows_the_twin(X, subsets, 5).ties)) == 3


def test_spreading_duplicates_follows_the_twin(build):
    X, subsets, _ = mixtures(0)
    assert assert_follows_the_twin(X, subsets, 4).n_moved > 0


def test_dissolving_follows_the_twin(build):
    X, subsets, _ = with_word_rows(0)
    assert assert_follows_the_twin(X, subsets, 3).n_strays > 0


def test_folds_share_out_every_subset_and_themes_that_alternate():
    subsets = np.arange(1203) // 401
    for fold in twin.deal_folds(subsets):
        assert set(np.bincount(subsets[fold])) <= {100, 101}
        assert np.bincount(fold % 4).min() > 50
    X, _, themes = documents(600, 4, subset_share=0)
    in_turn = np.column_stack([np.flatnonzero(themes == one)[:100] for one in range(4)]).ravel()
    labels = InformationBottleneck(4, random_state=0).fit(X[in_turn]).labels_
    assert matched_accuracy(themes[in_turn], labels) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_themes_at_nine_to_one_are_found(seed):
    X, subsets, themes = documents(1000, 2, seed, 1000, theme_share=0.35)
    kept = np.r_[np.flatnonzero(themes == 0)[:450], np.flatnonzero(themes == 1)[:50]]
    model = CrossPartition(2, random_state=seed).fit(X[kept], subsets=subsets[kept])
    assert matched_accuracy(themes[kept], model.labels_) > 0.98
    assert model.has_structure_ is True


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_theme_of_one_row_in_a_hundred_is_mostly_found():
    n_found = 0
    for seed in range(6):
        X, subsets, themes = make_documents(4000, theme_share=0.35, random_state=seed)
        kept = np.r_[np.flatnonzero(themes == 0)[:32], np.flatnonzero(themes)]
        labels = CrossPartition(5, random_state=seed).fit_predict(X[kept], subsets=subsets[kept])
        n_found += np.bincount(labels[:32]).max() >= 28 and np.bincount(labels).min() <= 40
    assert n_found >= 4


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_weak_themes_in_few_rows_are_found_and_shown_to_be_real():
    problems = [make_documents(120, 200, 3, random_state=seed) for seed in range(20)]
    models = fit_many(CrossPartition(3, random_state=0), [one[:2] for one in problems])
    right = [
        matched_accuracy(one.themes, model.labels_)
        for one, model in zip(problems, models, strict=True)
    ]
    assert np.mean(right) > 0.8
    assert sum(model.has_structure_ for model in models) >= 15


@pytest.mark.parametrize("seed", range(3))
def test_parts_of_one_theme_share_its_rows_equally(seed):
    X, subsets, themes = make_documents(3000, n_themes=3, random_state=seed)
    with pytest.warns(UserWarning, match="only 3 distinct clusters of the 5"):
        model = CrossPartition(5, random_state=seed).fit(X, subsets=subsets)
    for theme in range(3):
        typical = np.median(model.membership_[themes == theme], axis=0)
        parts = typical[typical > 0.05]
        assert_allclose(parts, 1 / len(parts), atol=0.02)
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize(("shape", "k"), [((30, 200), 8), ((300, 12), 4), ((60, 100), 3)])
def test_small_noise_is_flagged(shape, k):
    flags = []
    for seed in range(100):
        X = np.random.default_rng(seed).poisson(1, shape)
        problem = kernels.prepare(X, np.arange(len(X)) % 3)
        flags.append(kernels.fit(problem, kernels.Settings(k), seed=seed).has_structure)
    assert flags.count(False) >= 95


@pytest.mark.parametrize("seed", range(3))
def test_short_rows_do_not_form_a_word_cluster(seed):
    X, subsets, themes = with_word_rows(seed)
    labels = CrossPartition(3, random_state=seed).fit(X, subsets=subsets).labels_
    assert np.bincount(labels[:80]).max() < 50
    assert matched_accuracy(themes, labels) > 0.9


def test_noise_is_flagged_and_stays_so_when_saved(tmp_path):
    X, subsets = noise()
    with pytest.warns(UserWarning, match=CHANCE):
        model = CrossPartition(4, random_state=0).fit(X, subsets=subsets)
    assert model.has_structure_ is False
    assert_allclose(model.membership_, 1 / 4, atol=0.02)
    save(model, tmp_path / "noise.crosspart")
    loaded = load(tmp_path / "noise.crosspart")
    assert loaded.has_structure_ is False
    assert_allclose(loaded.predict_proba(X), model.membership_, atol=1e-5)


def test_long_rows_that_differ_only_by_source_are_flagged():
    for seed in range(10):
        random = np.random.default_rng(seed)
        subsets = random.integers(3, size=1000)
        rates = random.dirichlet(np.ones(200), 3)[subsets]
        X = random.poisson(rates * random.lognormal(6, 1.2, (1000, 1)))
        fit = kernels.fit(kernels.prepare(X, subsets), kernels.Settings(4), seed=seed)
        assert fit.has_structure is False


@pytest.mark.parametrize("kept", [(1, 0.25), (1, 0.3, 0.1), (1, 1, 0.3, 0.1)])
def test_themes_with_lengths_of_their_own_are_real(kept):
    X, subsets, themes = documents(600, len(kept), n_features=2000, length=1000)
    X = np.random.default_rng(0).binomial(X, np.take(kept, themes)[:, None])
    model = CrossPartition(len(kept), random_state=0).fit(X, subsets=subsets)
    assert model.has_structure_ and model.n_distinct_ == len(kept)
    assert matched_accuracy(themes, model.labels_) > 0.97
    assert np.median(model.membership_.max(axis=1)) > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_differ_only_by_their_shares_of_the_subsets_are_flagged(seed):
    random = np.random.default_rng(seed)
    shares = random.dirichlet(np.full(3, 0.5), 600)
    X = random.poisson(shares @ random.gamma(1, 1, (3, 300)))
    with pytest.warns(UserWarning, match=CHANCE):
        assert CrossPartition(3, random_state=0).fit(X, subsets=shares).has_structure_ is False


def test_every_level_of_noise_is_flagged():
    X, subsets = noise()
    with pytest.warns(UserWarning, match=CHANCE):
        levels = anneal(CrossPartition(random_state=0), X, subsets=subsets, max_clusters=4)
    assert [levels[k].has_structure_ for k in (2, 3, 4)] == [False] * 3


def test_subsets_that_share_no_theme_are_not_passed_off_as_even(tmp_path):
    n_warned = 0
    for seed in range(6):
        X, subsets, themes = make_documents(2000, 2000, 4, 2, random_state=seed)
        own = themes // 2 == subsets
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = CrossPartition(2, random_state=seed).fit(X[own], subsets=subsets[own])
        has_warned = any("share no theme" in str(one.message) for one in caught)
        assert has_warned or model.evenness_.min() < 0.5
        save(model, tmp_path / "model.crosspart")
        assert load(tmp_path / "model.crosspart").clustering_.joins_unrelated is has_warned
        n_warned += has_warned
    assert n_warned >= 3


def test_noise_is_flagged_in_a_batch():
    with pytest.warns(UserWarning, match=CHANCE):
        models = fit_many(CrossPartition(3, random_state=0), [noise(), documents()[:2]])
    assert [model.has_structure_ for model in models] == [False, True]
    assert_allclose(models[0].membership_, 1 / 3, atol=0.02)


def test_noise_is_flagged_by_the_command(run, tmp_path):
    for (X, subsets), is_noise in (noise(), True), (documents()[:2], False):
        sparse.save_npz(tmp_path / "m.npz", sparse.csr_array(X))
        np.savetxt(tmp_path / "subsets.txt", subsets, "%d")
        result = run("cluster", tmp_path / "m.npz", "--subsets", tmp_path / "subsets.txt", "-k", 3)
        assert (CHANCE in result.stderr) is is_noise


def test_a_numeric_beta_is_not_tested_for_structure():
    X, subsets, _ = documents()
    model = CrossPartition(3, beta=100, random_state=0).fit(X, subsets=subsets)
    assert model.has_structure_ is None


@pytest.mark.parametrize("theme_share", [0.05, 0.12, 0.15, 0.18, 0.25])
def test_confident_rows_are_right(theme_share):
    confident = []
    for seed in range(8):
        X, subsets, themes = make_documents(theme_share=theme_share, random_state=seed)
        fit = kernels.fit(kernels.prepare(X, subsets), kernels.Settings(5), seed=seed)
        confident.extend(is_right(themes, fit.labels, 5)[fit.membership.max(axis=1) >= 0.9])
    assert sum(confident) >= 0.9 * len(confident)
    assert theme_share < 0.15 or len(confident) > 2400


@pytest.mark.parametrize("factor", [1e-12, 0.37, 3, 1000, 1e12])
def test_depth_does_not_move_a_row(build, factor):
    X, subsets, _ = documents()
    model = CrossPartition(3, weighting="power-idf", random_state=0).fit(X, subsets=subsets)
    assert_allclose(model.transform(X * factor), model.transform(X), atol=1e-5)
    deeper = X * np.where(np.arange(len(X)) % 2, factor, 1)[:, None]
    before = model.membership_
    assert_allclose(model.fit(deeper, subsets=subsets).membership_, before, atol=1e-3)


@pytest.mark.parametrize(("n_rows", "n_subsets"), [(3000, 3), (36_000, 2)])
def test_threads_do_not_change_a_bit(build, n_rows, n_subsets):
    X, subsets, themes = make_documents(n_rows, 300, 4, n_subsets, length=40, random_state=0)
    assert n_subsets == 3 or np.bincount(subsets).max() > 16_384
    first, *others = (
        kernels.fit(kernels.prepare(X, subsets, n_threads=n), kernels.Settings(4), n_threads=n)
        for n in (1, 2, 3)
    )
    assert matched_accuracy(themes, first.labels) > 0.75
    for fit in others:
        assert_array_equal(fit.membership, first.membership)
        assert_array_equal(fit.centroids.discriminant, first.centroids.discriminant)
        assert (fit.evidence, fit.n_iter) == (first.evidence, first.n_iter)


@pytest.mark.parametrize("max_iter", [*range(1, 15), 18, 41])
def test_without_a_tolerance_exactly_max_iter_steps_run(build, max_iter):
    X, subsets, _ = documents()
    problem, steps = kernels.prepare(X, subsets), []
    settings = kernels.Settings(3, max_iter=max_iter, tol=0, start_entropy=0.7, ramp=24)
    fit = kernels.fit(problem, settings, progress=lambda step, *_: steps.append(step))
    assert steps == list(range(1, max_iter + 1))
    assert (fit.n_iter, fit.converged) == (max_iter, False)
    assert_allclose(fit.membership.sum(axis=1), 1)
    assert_allclose(
        kernels.predict(X, problem.vocabulary, fit.centroids), fit.membership, atol=1e-5
    )


@pytest.mark.parametrize("kind", [CrossPartition, InformationBottleneck])
@pytest.mark.parametrize(("n_rows", "k"), [(20, 5), (45, 5), (300, 3), (400, 10)])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_predict_gives_the_labels(build, kind, n_rows, k):
    X, subsets, _ = documents(n_rows, k)
    model = kind(k, random_state=0).fit(X, subsets=subsets)
    assert_array_equal(model.predict(X), model.labels_)
    assert_allclose(model.predict_proba(X), model.membership_, atol=1e-5)
