"""The caution for subsets that share too few features."""

import io
import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from crosspart import (
    CrossPartition,
    InformationBottleneck,
    anneal,
    find_themes,
    fit_many,
    kernels,
    load,
    save,
)
from crosspart.cluster.overlap import find_shortfall
from crosspart.cluster.result import Clustering
from crosspart.datasets import make_corpus, make_documents
from crosspart.kernels.problem import Coverage

pytestmark = pytest.mark.filterwarnings("error")

X, SUBSETS, _ = make_documents(300, 500, 3, length=200, random_state=0)
X = X.toarray()
TOO_FEW = "share too few features"


def with_a_stranger():
    """Move nine in ten of the last subset's columns to where no other subset has any."""
    moved = X * np.outer(SUBSETS == 2, np.arange(X.shape[1]) % 10 > 0)
    return np.hstack([X - moved, moved])


def plain_coverage(X, shares):
    entries = shares.T @ (X > 0)
    return entries.sum(axis=1), entries[:, (entries > 0).sum(axis=0) >= 2].sum(axis=1)


@pytest.mark.parametrize("pooled", [False, True])
def test_coverage_counts_the_entries_of_the_rows_that_have_weight(build, pooled):
    shares = np.eye(3)[SUBSETS]
    shares[:20] = [0.25, 0.75, 0]
    weights = np.arange(len(X)) % 3
    matrix = with_a_stranger()
    problem = kernels.prepare(matrix, shares, sample_weight=weights, pooled=pooled, min_subsets=2)
    assert_allclose(problem.coverage, plain_coverage(matrix[weights > 0], shares[weights > 0]))


def test_the_worst_subset_that_is_large_enough_is_named():
    names, total = list("abcd"), np.array([1000.0, 1000, 1000, 50])
    assert find_shortfall(Coverage(total, np.array([310.0, 900, 900, 0])), names) is None
    found = find_shortfall(Coverage(total, np.array([290.0, 250, 985, 0])), names)
    assert found == ("b", 0.75, 0.5)


@pytest.mark.parametrize("tol", [0, 1e-2])
def test_a_fit_warns_with_the_figures(tol):
    matrix = with_a_stranger()
    total, kept = plain_coverage(matrix, np.eye(3)[SUBSETS])
    with pytest.warns(UserWarning, match=TOO_FEW) as caught:
        CrossPartition(3, tol=tol, random_state=0).fit(matrix, subsets=SUBSETS)
    (warning,) = caught
    assert (warning.category, warning.filename) == (UserWarning, __file__)
    assert f"'2' has {1 - kept[2] / total[2]:.0%} of" in str(warning.message)
    assert f"({1 - kept.sum() / total.sum():.0%} overall)" in str(warning.message)


def test_fits_that_drop_little_are_silent():
    CrossPartition(3, random_state=0).fit(X, subsets=SUBSETS)
    InformationBottleneck(3, random_state=0).fit(with_a_stranger(), subsets=SUBSETS)


def test_batches_and_hierarchies_warn_once():
    model, matrix = CrossPartition(3, random_state=0), with_a_stranger()
    with pytest.warns(UserWarning, match=f"2 of 3 fits.*problem 1, .*{TOO_FEW}") as batch:
        fit_many(model, [X, matrix, matrix], subsets=SUBSETS)
    with pytest.warns(UserWarning, match=TOO_FEW) as hierarchy:
        anneal(model, matrix, subsets=SUBSETS, max_clusters=4)
    for caught in batch, hierarchy:
        assert [(one.category, one.filename) for one in caught] == [(UserWarning, __file__)]


def test_the_caution_is_saved_and_its_field_is_optional():
    with pytest.warns(UserWarning, match="lower min_subsets"):
        model = CrossPartition(3, min_subsets="all", random_state=0)
        model.fit(with_a_stranger(), subsets=SUBSETS)
    file = io.BytesIO()
    save(model, file)
    file.seek(0)
    assert load(file).clustering_.cautions() == model.clustering_.cautions()

    saved = replace(model.clustering_, coverage=None).to_saved()
    del saved.fitted["coverage"]
    assert Clustering.from_saved(saved).overlap_caution() is None


def test_the_cluster_command_gives_the_caution(run, tmp_path):
    sparse.save_npz(tmp_path / "m.npz", sparse.csr_array(with_a_stranger()))
    np.savetxt(tmp_path / "subsets.txt", SUBSETS, "%d")
    result = run("cluster", tmp_path / "m.npz", "--subsets", tmp_path / "subsets.txt", "-k", 3)
    assert TOO_FEW in result.stderr


def two_languages(n_borrowed=15):
    """Respell one source's words, but let it quote a few sentences on each theme."""
    corpus = make_corpus(random_state=0)
    texts = corpus["news"]
    corpus["news"] = [re.sub(r"\b(?=\w)", "zu", text) for text in texts]
    for theme in range(3):
        corpus["news"][theme] += " " + ". ".join(texts[theme].split(". ")[:n_borrowed])
    return corpus


def test_a_source_with_no_term_near_a_shared_word_is_told_why():
    with pytest.raises(ValueError, match="share too few words to be compared: 100% of"):
        find_themes(two_languages(n_borrowed=0), 3)


@pytest.mark.parametrize("of", ["terms", "documents"])
def test_themes_of_two_languages_have_the_note(run, tmp_path, of):
    assert not find_themes(make_corpus(random_state=0), 3, of=of).notes
    corpus = two_languages()
    (note,) = [note for note in find_themes(corpus, 3, of=of).notes if "too few" in note]
    assert "of the text of 'news' is in words that no other subset has" in note

    for source, texts in corpus.items():
        (tmp_path / "texts" / source).mkdir(parents=True)
        for number, text in enumerate(texts):
            (tmp_path / "texts" / source / f"{number}.txt").write_text(text, "utf-8")
    result = run("themes", tmp_path / "texts", "-k", 3, "--of", of, "-o", tmp_path / "out")
    assert "share too few words" in result.stderr
    (report,) = (tmp_path / "out").glob("*.html")
    assert "share too few words" in report.read_text("utf-8")
