import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn.naive_bayes as peer
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.special import softmax
from sklearn.base import clone

from crosspart import kernels
from crosspart import naive_bayes as nb
from crosspart.naive_bayes.events import Bernoulli, Gaussian, Geometric, Multinomial, Poisson
from crosspart.naive_bayes.kinds import event_models_for
from crosspart.naive_bayes.model import BayesModel

Y = [0, 0, 1, 1]
KINDS = ["gaussian", "bernoulli", "categorical", "multinomial", "poisson", "multinomial"]
MODELS = [
    nb.MultinomialNB(),
    nb.BernoulliNB(),
    nb.GaussianNB(),
    nb.PoissonNB(),
    nb.PoissonNB(exposure="length"),
    nb.GeometricNB(),
    nb.MixedNB(KINDS),
]


def case(n_classes=3, n_rows=200, n_columns=6):
    random = np.random.default_rng(n_classes)
    y = random.permutation(np.arange(n_rows) % n_classes)
    return (
        random.poisson(random.uniform(0.5, 3, (n_classes, n_columns))[y]),
        y,
        random.uniform(0.1, 3, n_rows),
    )


@pytest.mark.parametrize("n_classes", [2, 3, 9, 21, 50])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("MultinomialNB", {"alpha": np.linspace(0.1, 2, 40)}),
        ("MultinomialNB", {"fit_prior": False}),
        ("BernoulliNB", {"binarize": 1.5}),
        ("BernoulliNB", {"alpha": 0.3}),
    ],
)
def test_against_scikit_learn(build, name, settings, form, n_classes):
    X, y, weights = case(n_classes, n_columns=40)
    ours, theirs = (
        getattr(module, name)(**settings).fit(form(X), y.astype(str), weights)
        for module in (nb, peer)
    )
    for attribute in "feature_count_", "feature_log_prob_", "class_count_", "class_log_prior_":
        assert_allclose(getattr(ours, attribute), getattr(theirs, attribute), atol=1e-9, rtol=0)
    for method in "predict_proba", "predict_log_proba", "predict_joint_log_proba":
        assert_allclose(
            getattr(ours, method)(form(X)), getattr(theirs, method)(form(X)), atol=1e-9, rtol=0
        )
    assert_array_equal(ours.predict(form(X)), theirs.predict(form(X)))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_gaussian_against_scipy(build, form):
    X, y, _ = case()
    X = X * [1, -1, 1e-6, 1e6, 1, 1] + [0, 0, 0, 0, 1e7, -50]
    means = np.array([X[y == c].mean(axis=0) for c in range(3)])
    variances = np.array([X[y == c].var(axis=0) for c in range(3)]) + 1e-9 * X.var(axis=0)
    joint = stats.norm.logpdf(X[:, None], means, np.sqrt(variances)).sum(axis=2) + np.log(
        np.bincount(y) / len(y)
    )
    assert_allclose(
        nb.GaussianNB().fit(form(X), y).predict_joint_log_proba(form(X)), joint, atol=1e-9, rtol=0
    )


@pytest.mark.parametrize("exposure", [None, "given", "length"])
def test_poisson_against_scipy(build, exposure):
    X, y, given = case()
    lengths = {None: np.ones(len(y)), "given": given, "length": X.sum(axis=1)}[exposure]
    rates = np.array(
        [(X[y == c].sum(axis=0) + 0.5) / (lengths[y == c].sum() + 0.25) for c in range(3)]
    )
    joint = stats.poisson.logpmf(X[:, None], rates * lengths[:, None, None]).sum(axis=2) + np.log(
        np.bincount(y) / len(y)
    )
    arguments = {"exposure": given} if exposure == "given" else {}
    model = nb.PoissonNB(c1=0.5, c2=0.25, exposure=None if arguments else exposure).fit(
        X, y, **arguments
    )
    assert_allclose(model.predict_joint_log_proba(X, **arguments), joint, atol=1e-9, rtol=0)
    assert_allclose(model.predict_proba(X, **arguments), softmax(joint, axis=1), atol=1e-9, rtol=0)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_mixed_is_the_sum_of_its_parts(build, form):
    X, y, _ = case()
    X[:, 2] = np.unique(X[:, 2], return_inverse=True)[1]
    parts = [
        (nb.GaussianNB, [0]),
        (peer.BernoulliNB, [1]),
        (peer.CategoricalNB, [2]),
        (peer.MultinomialNB, [3, 5]),
        (nb.PoissonNB, [4]),
    ]
    joint = sum(
        kind().fit(X[:, columns], y).predict_joint_log_proba(X[:, columns])
        for kind, columns in parts
    )
    joint -= 4 * np.log(np.bincount(y) / len(y))
    assert_allclose(
        nb.MixedNB(KINDS).fit(form(X), y).predict_joint_log_proba(form(X)), joint, atol=1e-9, rtol=0
    )


def test_mixed_by_name_with_text_and_unseen_values():
    frame = pd.DataFrame(
        {"colour": ["red", "red", "blue", "blue"], "size": [-1.0, 1, -1, 1], "visits": [1, 2, 1, 2]}
    )
    model = nb.MixedNB({"visits": "poisson"}).fit(frame, Y)
    assert model.kinds_ == ["categorical", "gaussian", "poisson"]
    assert_allclose(
        model.predict_proba(frame.assign(colour=["red", "blue", "green", "green"]))[:, 0],
        [0.75, 0.25, 0.5, 0.5],
    )
    with pytest.raises(ValueError, match="'weight'"):
        nb.MixedNB({"weight": "poisson"}).fit(frame, Y)


def test_geometric_against_its_formula():
    X, y, _ = case()
    subsets = np.arange(len(y)) % 4
    counts = np.array(
        [[X[(y == c) & (subsets == w)].sum(axis=0) + 0.01 for w in range(4)] for c in range(3)]
    )
    works = counts / counts.sum(axis=2, keepdims=True)
    expected = stats.gmean(0.7 * works + 0.3 * works.mean(axis=(0, 1)), axis=1)
    model = nb.GeometricNB().fit(X, y, subsets=subsets)
    assert_allclose(
        np.exp(model.feature_log_prob_), expected / expected.sum(axis=1, keepdims=True), atol=1e-12
    )


@pytest.mark.parametrize("model", MODELS)
@given(seed=st.integers(0, 1000), n_batches=st.sampled_from([2, 7, 40]))
def test_any_batching_or_merging_gives_the_model_of_fit(model, seed, n_batches):
    X, y, weights = case(n_rows=40)
    subsets = np.arange(40) % 2

    def arguments(rows):
        return {"sample_weight": weights[rows]} | (
            {"subsets": subsets[rows]} if isinstance(model, nb.GeometricNB) else {}
        )

    expected = clone(model).fit(X, y, **arguments(slice(None))).predict_joint_log_proba(X)
    streamed, shards = clone(model), []
    for rows in np.array_split(np.random.default_rng(seed).permutation(40), n_batches):
        streamed.partial_fit(X[rows], y[rows], **arguments(rows))
        shards.append(clone(model).fit(X[rows], y[rows], **arguments(rows)))
    assert_allclose(streamed.predict_joint_log_proba(X), expected, atol=1e-9)
    assert_allclose(shards[0].merge(*shards[1:]).predict_joint_log_proba(X), expected, atol=1e-9)


@pytest.mark.parametrize("model", MODELS)
def test_contributions_add_up_and_a_refused_batch_changes_nothing(model):
    X, y, _ = case()
    model = clone(model).fit(X, y)
    joint = model.predict_joint_log_proba(X)
    assert_allclose(model.contributions(X[:1]).sum(axis=1) + model.class_log_prior_, joint[0])
    for refit in model.partial_fit, model.fit:
        with pytest.raises(ValueError, match="NaN"):
            refit(np.vstack([X, np.full(6, np.nan)]), [*y, 7])
    model.partial_fit(X[:1], y[:1], sample_weight=[0])
    assert_array_equal(model.predict_joint_log_proba(X), joint)


def test_gaussian_traps():
    assert_allclose(
        nb.GaussianNB().fit([[7]] * 4, [0, 1, 1, 1]).predict_proba([[7], [8]]), [[0.25, 0.75]] * 2
    )
    X = np.array([[0, 1], [0.1, 2], [1, 1], [1.1, 2]])
    posteriors = [
        nb.GaussianNB().fit(X * units, Y).predict_proba([[0.54, 1.2]] * units)
        for units in np.array([[1, 1], [1, 1e6]])
    ]
    assert_allclose(*posteriors)
    model = nb.GaussianNB().fit(np.float32([[0, 0], [1, 1]] * 2), Y)
    assert_allclose(model.predict_proba(np.float32([[5000, 5000]])), [[0.5, 0.5]])


def test_no_smoothing_and_large_counts():
    for model in nb.MultinomialNB(alpha=0), nb.BernoulliNB(alpha=0):
        assert_allclose(model.fit([[2, 0], [0, 3]], [0, 1]).predict_proba([[1, 0]]), [[1, 0]])
        assert_allclose(model.predict_proba([[1, 1]]).sum(), 1)
    assert nb.PoissonNB().fit([[190], [210], [390], [410]], Y).predict([[200]]) == [0]


def test_chi_square_compares_rates():
    assert_allclose(nb.chi2([[100, 900, 0], [10, 90, 0]], [0, 1])[0], 0, atol=1e-9)
    X, y, _ = case()
    table = np.array([[X[y == c, 0].sum(), X[y == c, 1:].sum()] for c in range(3)])
    assert_allclose([part[0] for part in nb.chi2(X, y)], stats.chi2_contingency(table)[:2])


def test_unlike_models_do_not_merge():
    X, y, _ = case()
    with pytest.raises(ValueError, match="alpha"):
        nb.MultinomialNB().fit(X, y).merge(nb.MultinomialNB(alpha=2).fit(X, y))


def test_a_refused_batch_adds_no_class():
    X = np.array([[5, 0], [4, 1], [0, 5], [1, 4]], object)
    geometric, mixed = (
        nb.GeometricNB().fit(X, [1, 1, 2, 2]),
        nb.MixedNB(["poisson", "categorical"]).fit(X, [1, 1, 2, 2]),
    )
    with pytest.raises(ValueError, match="missing"):
        geometric.partial_fit(X[:2], [0, 0], subsets=["a", None])
    with pytest.raises(ValueError, match="missing"):
        mixed.partial_fit([[1, None]], [0])
    assert geometric.predict(X).tolist() == mixed.predict(X).tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize("name", ["MultinomialNB", "BernoulliNB"])
def test_parameters_set_between_batches_take_effect(name):
    X, y, _ = case()
    models = [
        getattr(module, name)().fit(X, y).set_params(alpha=100).partial_fit(X, y)
        for module in (nb, peer)
    ]
    assert_allclose(*(model.predict_proba(X) for model in models))


def test_models_of_unlike_data_do_not_merge():
    X, y, weights = case()
    with pytest.raises(ValueError, match="differ in exposure"):
        nb.PoissonNB().fit(X, y).merge(nb.PoissonNB().fit(X, y, exposure=weights))
    with pytest.raises(ValueError, match="differ in kinds_"):
        nb.MixedNB().fit(pd.DataFrame(X), y).merge(nb.MixedNB().fit(pd.DataFrame(X).astype(str), y))


def test_short_rows_score_alike_together_and_alone(build):
    X, y, _ = case()
    model, rows = nb.MultinomialNB().fit(X, y), sparse.csr_array(X)
    assert_array_equal(
        model.predict_proba(rows), [model.predict_proba(rows[[row]])[0] for row in range(len(X))]
    )
    rows.data[rows.indptr[70]] = -1
    with pytest.raises(ValueError, match="row 70"):
        model.predict(rows)


def test_one_long_label_does_not_widen_the_others():
    labels = ["a", "b"] * 50_000 + ["c" * 100_000]
    assert nb.MultinomialNB().fit(np.ones((len(labels), 1)), labels).class_count_.tolist() == [
        50_000,
        50_000,
        1,
    ]


@pytest.mark.parametrize(
    "model",
    [nb.MultinomialNB(), nb.BernoulliNB(), nb.GaussianNB(), nb.PoissonNB(exposure="length")],
)
def test_dense_rows_of_mostly_zeros_score_as_sparse_ones(build, model):
    X, y = np.random.default_rng(0).poisson(0.05, (300, 200)), np.arange(300) % 25
    model = clone(model).fit(X, y)
    assert_allclose(
        model.predict_joint_log_proba(X),
        model.predict_joint_log_proba(sparse.csr_array(X)),
        rtol=1e-9,
    )


@pytest.mark.parametrize(
    ("estimator", "event_models"),
    [
        (nb.MultinomialNB(), [Multinomial()]),
        (nb.BernoulliNB(), [Bernoulli()]),
        (nb.GaussianNB(), [Gaussian()]),
        (nb.PoissonNB(), [Poisson()]),
        (nb.GeometricNB(), [Geometric()]),
        (nb.MixedNB(KINDS), event_models_for(KINDS)),
    ],
)
def test_the_plain_model_is_the_estimators_with_its_defaults(estimator, event_models):
    X, y, weights = case()
    estimator = clone(estimator).fit(X, y, weights)
    plain = BayesModel.fit(X, y, event_models, sample_weight=weights)
    BayesModel.fit(X[:50], y[:50], event_models)  # which must not disturb the first
    for model in plain, BayesModel.from_fields(plain.to_fields()):
        assert_array_equal(model.predict_log_proba(X), estimator.predict_log_proba(X))
        assert_array_equal(model.contributions(X[:1]), estimator.contributions(X[:1]))


def test_the_plain_model_needs_no_scikit_learn():
    script = """
import sys
from crosspart.naive_bayes import kinds, model, selection
events = kinds.event_models_for(["categorical", "poisson"])
model.BayesModel.fit([[0, 1], [1, 2]], [0, 1], events).predict_log_proba([[0, 1]])
assert not {"sklearn", "scipy.special"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("model", MODELS)
def test_derived_tables_are_not_pickled(model):
    X, y, _ = case()
    model = clone(model).fit(X, y)
    size = len(pickle.dumps(model))
    expected = model.predict_proba(X)
    assert len(pickle.dumps(model)) == size
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), expected)


@pytest.mark.parametrize("model", MODELS)
def test_a_merged_model_shares_nothing_with_its_parts(model):
    X, y, _ = case()
    parts = [clone(model).fit(X[rows], y[rows]) for rows in (y < 2, y > 0)]
    before = [pickle.dumps(part) for part in parts]
    for merged in parts[0].merge(), parts[0].merge(parts[1]):
        merged.partial_fit(X[y == 1], y[y == 1])
    assert [pickle.dumps(part) for part in parts] == before


def test_a_batch_refused_by_one_kind_of_column_changes_no_other():
    X, y, _ = case()
    model = nb.MixedNB(KINDS).fit(X, y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="overflow"), np.errstate(over="ignore"):
        model.partial_fit(X * [1e200, 1, 1, 1, 1, 1], y)
    assert pickle.dumps(model) == before


def test_a_refused_batch_leaves_the_old_parameters_in_force():
    X, y, _ = case()
    model = nb.GeometricNB().fit(X, y)
    with pytest.raises(ValueError, match="subsets has 1 labels"):
        model.set_params(alpha=100).partial_fit(X, y, subsets=["a"])
    assert_array_equal(model.feature_log_prob_, nb.GeometricNB().fit(X, y).feature_log_prob_)


def test_the_classes_and_their_prior_can_be_set_as_in_scikit_learn():
    model = nb.MultinomialNB().fit([[1], [1]], [0, 1])
    model.class_log_prior_ = np.log([0.1, 0.9])
    model.classes_ = np.array(["no", "yes"])
    assert model.predict([[1]]).tolist() == ["yes"]


@pytest.mark.parametrize("model", MODELS)
def test_a_column_of_labels_is_blamed_on_the_caller(model):
    X, y, _ = case()
    with pytest.warns(UserWarning, match="column-vector") as caught:
        clone(model).fit(X, y[:, None]).partial_fit(X, y[:, None])
    assert [warning.filename for warning in caught] == [__file__] * 2


def test_a_dask_array_can_be_one_batch_of_many():
    dask_array = pytest.importorskip("dask.array")
    X, y, exposure = case()
    blocks = dask_array.from_array(X[50:], chunks=(20, 6))
    model = nb.PoissonNB().fit(X[:50], y[:50], exposure=exposure[:50])
    model.partial_fit(blocks, y[50:], exposure=exposure[50:])
    assert_allclose(model.rate_, nb.PoissonNB().fit(X, y, exposure=exposure).rate_)
    with pytest.raises(ValueError, match="exposure"):
        model.partial_fit(blocks, y[50:])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("event", ["counts", "presence"])
def test_the_kernels_against_matrix_products(build, form, event):
    X, y, weights = case()
    reading = kernels.Reading(event, 1, np.array([2, -1, 0, -1, 1, -1], np.int32))
    read = X[:, [2, 4, 0]] if event == "counts" else X[:, [2, 4, 0]] > 1
    counts = kernels.class_counts(form(X), y, 3, reading=reading, sample_weight=weights)
    assert_allclose(counts, (np.eye(3)[y] * weights[:, None]).T @ read)
    table, log_prior = np.log(counts), np.log([0.2, 0.3, 0.5])
    scores = kernels.class_scores(form(X), [kernels.Likelihood(table, reading=reading)], log_prior)
    assert_allclose(scores, read @ table.T + log_prior)
    with pytest.raises(ValueError, match="event must be one of"):
        kernels.Reading("logs")
