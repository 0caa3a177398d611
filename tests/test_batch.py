import os
import re
from itertools import count, islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from crosspart import CrossPartition, InformationBottleneck, fit_each, fit_many, kernels
from crosspart.cluster import BatchError
from crosspart.datasets import make_documents
from crosspart.metrics import matched_accuracy
from crosspart.naive_bayes import GaussianNB, GeometricNB

MODEL = CrossPartition(3, random_state=0)
PROBLEMS = [make_documents(120, 200, 3, random_state=seed)[:2] for seed in range(12)]
MATRICES, SUBSETS = zip(*PROBLEMS, strict=True)
SHARDED = {"beta": 60, "max_iter": 15, "tol": 0}  # an automatic fit gathers a sample instead


def assert_as_single_fits(models):
    for model, (X, subsets) in zip(models, PROBLEMS, strict=True):
        assert_array_equal(
            model.membership_, CrossPartition(3, random_state=0).fit(X, subsets=subsets).membership_
        )


def test_a_batch_has_the_bits_of_single_fits():
    assert_as_single_fits(fit_many(MODEL, iter(MATRICES), subsets=iter(SUBSETS)))
    assert_as_single_fits(fit_many(MODEL, PROBLEMS, n_threads=3))
    assert not hasattr(MODEL, "labels_")


def test_an_endless_source_is_read_only_a_little_ahead():
    drawn = count()
    source = (PROBLEMS[0] for _ in drawn)
    assert len(list(islice(fit_each(MODEL, source, n_threads=2), 30))) == 30
    assert next(drawn) <= 40


def test_a_bad_problem_is_named_and_the_rest_are_kept():
    with pytest.raises(BatchError, match=r"'broken'.*Negative") as caught:
        fit_many(
            MODEL, {"first": PROBLEMS[0], "broken": (-MATRICES[1], SUBSETS[1]), "last": PROBLEMS[2]}
        )
    assert [hasattr(result, "labels_") for result in caught.value.results] == [True, False, True]
    with pytest.raises(ValueError, match="subsets ran out"):
        fit_many(MODEL, MATRICES, subsets=SUBSETS[:3])


@pytest.mark.parametrize("n_threads", [1, 2])
def test_a_generator_may_refill_the_arrays_it_yields(n_threads):
    def refilled():
        X, subsets = np.empty((120, 200)), np.empty(120, int)
        for matrix, labels in PROBLEMS:
            X[:], subsets[:] = matrix.toarray(), labels
            yield X, subsets

    assert_as_single_fits(fit_many(MODEL, refilled(), n_threads=n_threads))


def test_a_sweep_prepares_once(monkeypatch):
    calls, prepare = [], kernels.prepare
    monkeypatch.setattr(
        kernels, "prepare", lambda *given, **named: calls.append(1) or prepare(*given, **named)
    )
    models = fit_many(
        [CrossPartition(k, random_state=k) for k in (2, 3, 3)], MATRICES[0], subsets=SUBSETS[0]
    )
    assert [model.n_distinct_ for model in models] == [2, 3, 3]
    assert len(calls) == 1


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def in_blocks(X, rows=700):
    import dask.array

    return dask.array.from_array(X, chunks=(rows, -1), asarray=False)


def test_a_batch_on_a_cluster(client):
    assert_as_single_fits(fit_many(MODEL, PROBLEMS, client=client))


@pytest.mark.parametrize(
    "model",
    [CrossPartition(5), CrossPartition(5, priors="both"), InformationBottleneck(5, gamma=0.4)],
)
@pytest.mark.parametrize("is_sharded", [False, True])
@pytest.mark.filterwarnings("ignore:found only")
def test_blocks_give_the_local_fit(client, model, is_sharded):
    model = clone(model).set_params(**(SHARDED if is_sharded else {}))
    X, subsets, _ = make_documents(3000, random_state=1)
    weights = np.arange(3000) % 7
    local = clone(model.set_params(random_state=0))
    local.fit(X, subsets=subsets, sample_weight=weights)
    model.fit(in_blocks(X), subsets=subsets, sample_weight=weights)
    assert_allclose(model.membership_, local.membership_, atol=1e-3)
    assert (model.n_iter_, model.n_distinct_) == (local.n_iter_, local.n_distinct_)
    assert_array_equal(model.predict(X, subsets=subsets), model.labels_)


@pytest.mark.parametrize("options", [{}, SHARDED], ids=["sampled", "sharded"])
def test_blocks_with_soft_subsets_or_bad_rows(client, options):
    X, subsets, _ = make_documents(3000, random_state=1)
    soft = 0.9 * np.eye(3)[subsets] + 0.1 * np.eye(3)[np.arange(3000) % 3]
    local, spread = (
        CrossPartition(5, random_state=0, **options).fit(one, subsets=soft)
        for one in (X, in_blocks(X))
    )
    assert_allclose(spread.membership_, local.membership_, atol=1e-3)
    assert_allclose(spread.clustering_.coverage, local.clustering_.coverage, rtol=1e-5)
    X.data[-1] = -1
    with pytest.raises(ValueError, match="Negative") as caught:
        CrossPartition(5, **options).fit(in_blocks(X), subsets=subsets)
    place = re.search(r"counting from row (\d+): .* at row (\d+)", str(caught.value))
    assert int(place[1]) + int(place[2]) == 2999


@pytest.mark.parametrize("has_init", [False, True])
def test_a_sample_of_the_blocks_places_every_row(client, monkeypatch, has_init):
    X, subsets, themes = make_documents(3000, random_state=1)
    is_empty, weights = np.arange(3000) % 11 == 0, np.arange(3000) % 7
    X = sparse.csr_array(X.toarray() * ~is_empty[:, None])
    fitted, fit = [], kernels.fit

    def record(problem, *given, **named):
        fitted.append(problem.shape[0])
        return fit(problem, *given, **named)

    monkeypatch.setattr("crosspart.cluster.dask_fit.FITTED_ROWS", 800)
    monkeypatch.setattr(kernels, "fit", record)
    model = CrossPartition(5, random_state=0, **({"init": np.eye(5)[themes]} if has_init else {}))
    model.fit(in_blocks(X), subsets=subsets, sample_weight=weights)
    assert set(fitted) == {800}
    assert matched_accuracy(themes[~is_empty], model.labels_[~is_empty]) > 0.98
    if has_init:
        assert np.mean((model.labels_ == themes)[~is_empty]) > 0.98
    assert_array_equal(model.clustering_.empty_rows, np.flatnonzero(is_empty & (weights > 0)))
    assert_allclose(model.membership_[is_empty], 1 / 5, atol=0.06)
    assert_allclose(model.predict_proba(X), model.membership_, atol=1e-5)
    assert_array_equal(model.predict(X), model.labels_)


def test_blocks_warn_of_subsets_that_share_too_little(client):
    X, subsets, _ = make_documents(1500, 500, 3, length=200, random_state=1)
    X = X.toarray()
    moved = X * np.outer(subsets == 2, np.arange(500) % 10 > 0)
    X = sparse.csr_array(np.hstack([X - moved, moved]))
    with pytest.warns(UserWarning, match="share too few features") as caught:
        for one in X, in_blocks(X):
            CrossPartition(3, random_state=0).fit(one, subsets=subsets)
    local, spread = (str(one.message) for one in caught if "too few" in str(one.message))
    assert spread == local


def test_a_worker_killed_during_a_fit_changes_nothing(client, monkeypatch):
    X, subsets, _ = make_documents(3000, random_state=1)
    model = CrossPartition(5, random_state=0, verbose=1, **SHARDED)
    expected = model.fit(in_blocks(X), subsets=subsets).membership_
    before = client.run(os.getpid)

    def kill(iteration, beta, change):
        if iteration == 10:
            os.kill(next(iter(before.values())), 9)

    monkeypatch.setattr("crosspart.cluster.fitting.print_progress", kill)
    assert_array_equal(model.fit(in_blocks(X), subsets=subsets).membership_, expected)
    client.wait_for_workers(2)
    assert client.run(os.getpid) != before


def test_naive_bayes_merges_blocks(client):
    X, subsets, themes = make_documents(3000, random_state=1)
    for model, arguments in (GaussianNB(), {}), (GeometricNB(), {"subsets": subsets}):
        expected = model.fit(X, themes, **arguments).predict_proba(X)
        assert_allclose(
            model.fit(in_blocks(X), themes, **arguments).predict_proba(X), expected, atol=1e-6
        )
