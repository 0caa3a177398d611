"""The compiled module's own entry points, apart from the fits that other tests run."""

import ast
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import TfidfTransformer

from crosspart import _core, kernels
from crosspart.datasets import make_documents


@pytest.fixture(scope="module")
def documents():
    X, subsets, _ = make_documents(60, 400, length=15, random_state=0)
    return X, subsets


def test_the_stub_lists_what_the_module_defines():
    stub = ast.parse(Path(_core.__file__).with_name("_core.pyi").read_text("utf-8"))
    declared = {
        node.name
        for node in stub.body
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_")
    }
    defined = {
        name
        for name, value in vars(_core).items()
        if callable(value) and not name.startswith("_") and name != "Callbacks"
    }
    assert declared == defined
    assert all(getattr(_core, name).__doc__ for name in declared)


def test_idf_is_that_of_scikit_learn(documents):
    X, _ = documents
    idf = np.empty(X.shape[1])
    _core.fill_idf(X.shape[0], (X.toarray() > 0).sum(axis=0, dtype=float), idf)
    assert_allclose(idf, TfidfTransformer().fit(X).idf_, rtol=1e-14)


@pytest.mark.parametrize("weighting", ["log-idf", "counts"])
@pytest.mark.parametrize("min_subsets", [1, 2, 3])
def test_columns_are_weighed_as_prepare_weighs_them(documents, weighting, min_subsets):
    X, subsets = documents
    present = X.toarray() > 0
    n_subsets = sum(present[subsets == subset].any(axis=0) for subset in np.unique(subsets))
    weights = np.empty(X.shape[1], np.float32)
    _core.weigh_columns(
        n_rows=present.any(axis=1).sum(),
        rows_with_feature=present.sum(axis=0, dtype=float),
        n_subsets=n_subsets.astype(np.int32),
        min_subsets=min_subsets,
        log_idf=weighting == "log-idf",
        out=weights,
    )
    problem = kernels.prepare(X, subsets, weighting=weighting, min_subsets=min_subsets)
    assert_array_equal(weights, problem.vocabulary.column_weight)
    assert_array_equal(weights > 0, n_subsets >= min_subsets)
    assert 0 < np.count_nonzero(weights) < len(weights)


@pytest.mark.parametrize("place", [-1, 5])
def test_a_shard_refuses_a_place_outside_its_sums(documents, place):
    problem = kernels.prepare(*documents)
    state = _core.ShardState(problem.native, kernels.Settings(2), first_rank=0)
    with pytest.raises(ValueError, match="sums"):
        state.advance(
            centroids=None,
            start=None,
            seed=0,
            n_threads=1,
            sums=np.zeros((5, 2), np.float32),
            places=np.full(problem.n_cells, place, np.int32),
            joint=np.empty((problem.n_subsets, 2)),
        )
