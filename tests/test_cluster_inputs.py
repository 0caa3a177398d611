import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from crosspart import CrossPartition, InformationBottleneck
from crosspart.naive_bayes import BernoulliNB, GaussianNB, GeometricNB, MultinomialNB, PoissonNB

C = np.array([[4, 1, 0, 0], [3, 2, 0, 0], [0, 0, 5, 1], [0, 0, 2, 3]])
SUBSETS = [0, 1, 0, 1]


def answer(model, X):
    if model is CrossPartition:
        return model(2, random_state=0).fit(X, subsets=SUBSETS).predict_proba(X)
    return model().fit(X, [0, 0, 1, 1]).predict_log_proba(X)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def wide_indices():
    X = sparse.csr_array(C)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    return X


def untidy():
    parts = [1, 3, 1, 0, 2, 3, 1, 5, 3, 1, 1], [1, 0, 0, 3, 1, 0, 3, 2, 3, 2, 2], [0, 4, 6, 8, 11]
    return sparse.csr_array(tuple(read_only(np.array(part)) for part in parts), shape=(4, 4))


MODELS = [CrossPartition, MultinomialNB, BernoulliNB, GaussianNB, PoissonNB, GeometricNB]
FORMS = [
    *(
        form(C)
        for form in (
            sparse.csc_array,
            sparse.coo_matrix,
            sparse.lil_array,
            pd.DataFrame,
            np.asfortranarray,
        )
    ),
    *(
        C.astype(kind)
        for kind in ("i1", "i2", "i4", "u1", "u2", "u4", "u8", "f2", "f4", ">f8", object)
    ),
    *(sparse.csr_array(C.astype(kind)) for kind in ("u1", "i2", "f4", "f8")),
    wide_indices(),
    untidy(),
    read_only(C),
    C.tolist(),
    C[::-1, ::-1].copy()[::-1, ::-1],
    pd.DataFrame(C).astype(pd.SparseDtype(int, 0)),
    pd.DataFrame(C).astype("Int64"),
]


@pytest.mark.parametrize("model", MODELS)
def test_every_form_of_a_matrix_gives_the_same_result(model, tmp_path):
    np.save(tmp_path / "c.npy", C)
    expected = answer(model, sparse.csr_array(C))
    for X in [*FORMS, np.load(tmp_path / "c.npy", mmap_mode="r")]:
        assert_allclose(answer(model, X), expected, rtol=1e-9, atol=1e-9)
    assert_allclose(answer(model, C > 0), answer(model, (C > 0) * 1.0))


def damaged(part, place, value, form=sparse.csr_array):
    X = form(C.astype(float))
    getattr(X, part)[place] = value
    return X


@pytest.mark.parametrize("model", [CrossPartition, MultinomialNB])
@pytest.mark.parametrize(
    ("X", "message"),
    [
        (damaged("data", 4, -1), "Negative.*row 2, column 2"),
        (damaged("data", 2, np.nan).toarray(), "NaN at row 1, column 0"),
        (damaged("data", 7, np.inf), "infinity at row 3"),
        (damaged("indices", 3, 4), "index 4 in row 1 is out of range"),
        (damaged("indices", 3, -1), "out of range"),
        (damaged("indptr", 2, 99), "indptr"),
        (damaged("indices", 1, 10**6, sparse.csc_array), "damaged"),
        (damaged("row", 1, 10**6, sparse.coo_array), "damaged"),
        (sparse.csr_array((4, 2**40)), "limits"),
        (C[0], "2D"),
    ],
)
def test_bad_matrices_are_explained(model, X, message):
    with pytest.raises(ValueError, match=message):
        answer(model, X)


@pytest.mark.parametrize(
    ("subsets", "message"),
    [
        (None, "InformationBottleneck"),
        ([0, 1, 0], "3 labels, but X has 4 rows"),
        (["a", None, "a", "b"], "missing label at row 1"),
        (["a", "b", float("nan"), "b"], "missing label at row 2"),
        (pd.array(["a", "b", "a", None]), "missing label at row 3"),
        ([0, 1, np.nan, 1], "row 2"),
        ([0, 0, 1, 1], "no feature in common"),
        ([0, 0, 0, 0], "at least two"),
        ([[1, 0], [0.5, 0.2], [0, 1], [1, 0]], "row 1"),
    ],
)
def test_bad_subsets_are_explained(subsets, message):
    with pytest.raises(ValueError, match=message):
        CrossPartition(2).fit(C, subsets=subsets)


@pytest.mark.parametrize(
    "setting",
    [
        {"n_clusters": 0},
        {"n_clusters": 5},
        {"n_clusters": 10**6},
        {"beta": -1},
        {"eta": np.nan},
        {"priors": "x"},
        {"smoothing": -1},
        {"min_subsets": 3},
        {"n_threads": 0},
        {"init": np.ones((2, 2))},
        {"max_iter": 0},
        {"weighting": "tf"},
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        CrossPartition(**{"n_clusters": 2} | setting).fit(C, subsets=SUBSETS)


def test_empty_rows_get_the_prior_and_change_nothing():
    plain = CrossPartition(2, random_state=0).fit(C, subsets=SUBSETS)
    with pytest.warns(UserWarning, match="2 rows of X are empty"):
        model = CrossPartition(2, random_state=0).fit(
            np.insert(C, [0, 2], 0, axis=0), subsets=[0, 0, 1, 1, 0, 1]
        )
    assert_array_equal(model.empty_rows_, [0, 3])
    assert_array_equal(model.membership_[[1, 2, 4, 5]], plain.membership_)
    assert_allclose(model.membership_[0], plain.membership_.mean(axis=0), atol=1e-6)


def test_weightless_rows_are_placed_but_shape_nothing():
    X = np.vstack([C, [9, 1, 0, 0]])
    model = CrossPartition(2, random_state=0).fit(
        X, subsets=[*SUBSETS, 0], sample_weight=[5, 5, 5, 5, 0]
    )
    assert_array_equal(
        model.membership_[:4], CrossPartition(2, random_state=0).fit(C, subsets=SUBSETS).membership_
    )
    assert model.labels_[4] == model.labels_[0]


def test_more_clusters_than_distinct_rows():
    with pytest.warns(ConvergenceWarning, match="only 2 distinct"):
        model = CrossPartition(3, random_state=0).fit(
            [[1, 0], [1, 0], [0, 1], [0, 1]], subsets=SUBSETS
        )
    assert model.n_distinct_ == 2
    assert np.isfinite(model.membership_).all()


def test_float_types_mix_and_columns_are_counted():
    model = CrossPartition(2, random_state=0).fit(C.astype(np.float32), subsets=SUBSETS)
    assert_array_equal(model.predict(C.astype(np.float64)), model.labels_)
    with pytest.raises(ValueError, match="3 features"):
        model.predict(C[:, :3])


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(
    X=arrays(float, (8, 6), elements=st.sampled_from([0, 0, 1, 2, 300, 0.5, 1e-300, 1e300])),
    k=st.integers(1, 8),
    beta=st.sampled_from(["auto", 1e-9, 5, 1e300]),
    priors=st.sampled_from(["none", "both"]),
    weighting=st.sampled_from(["counts", "log-idf"]),
    smoothing=st.sampled_from([0, 10]),
)
def test_memberships_are_always_probabilities(X, k, beta, priors, weighting, smoothing):
    X[:, 0] = 1
    settings = {"beta": beta, "weighting": weighting, "smoothing": smoothing, "random_state": 0}
    for model in (
        CrossPartition(k, priors=priors, **settings),
        InformationBottleneck(k, gamma=0.3, **settings),
    ):
        model.fit(X, subsets=np.arange(8) % 3)
        for table in (
            model.membership_,
            model.predict_proba(X),
            model.cluster_centers_,
            model.feature_membership_,
        ):
            assert (table >= 0).all()
            assert_allclose(table.sum(axis=1), 1)
        assert np.isfinite(model.transform(X)).all()
