import os
from itertools import count, islice

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from crosspart import CrossPartition, InformationBottleneck, fit_each, fit_many, kernels
from crosspart.cluster import BatchError
from crosspart.datasets import make_documents
from crosspart.naive_bayes import GaussianNB, GeometricNB

MODEL = CrossPartition(3, random_state=0)
PROBLEMS = [make_documents(120, 200, 3, random_state=seed)[:2] for seed in range(12)]
MATRICES, SUBSETS = zip(*PROBLEMS, strict=True)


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
def test_blocks_give_the_local_fit(client, model):
    X, subsets, _ = make_documents(3000, random_state=1)
    weights = np.arange(3000) % 7
    local = clone(model.set_params(random_state=0))
    local.fit(X, subsets=subsets, sample_weight=weights)
    model.fit(in_blocks(X), subsets=subsets, sample_weight=weights)
    assert_allclose(model.membership_, local.membership_, atol=1e-3)
    assert (model.n_iter_, model.n_distinct_) == (local.n_iter_, local.n_distinct_)
    assert_array_equal(model.predict(X, subsets=subsets), model.labels_)


def test_blocks_with_soft_subsets_or_bad_rows(client):
    X, subsets, _ = make_documents(3000, random_state=1)
    soft = 0.8 * np.eye(3)[subsets] + 0.2 * np.eye(3)[np.arange(3000) % 3]
    local, spread = (
        CrossPartition(5, random_state=0).fit(one, subsets=soft) for one in (X, in_blocks(X))
    )
    assert_allclose(spread.membership_, local.membership_, atol=1e-3)
    assert_allclose(spread.clustering_.coverage, local.clustering_.coverage, rtol=1e-5)
    X.data[-1] = -1
    with pytest.raises(ValueError, match=r"counting from row 2100: Negative.*row 899"):
        CrossPartition(5).fit(in_blocks(X), subsets=subsets)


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
    model = CrossPartition(5, random_state=0, verbose=1)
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
