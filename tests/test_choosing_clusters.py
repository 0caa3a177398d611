import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import crosspart
from crosspart import CrossPartition, InformationBottleneck, choose_n_clusters, find_themes
from crosspart.cluster.recurrence import Groups, chance_level, correlations
from crosspart.datasets import make_corpus, make_documents, make_masked
from crosspart.report import to_html


def choose(X, subsets, seed=0, max_clusters=10, **parameters):
    model = CrossPartition(random_state=seed, **parameters)
    return choose_n_clusters(model, X, subsets=subsets, max_clusters=max_clusters)


def sources_without_themes(seed, n_rows=400):
    """Each source has its own rates of the words, and the rows differ widely in length."""
    random = np.random.default_rng(seed)
    subsets = random.integers(3, size=n_rows)
    rates = random.dirichlet(np.ones(200), 3)[subsets]
    return random.poisson(rates * random.lognormal(6, 1.2, (n_rows, 1))), subsets


def test_stability_finds_the_planted_number():
    found = 0
    for seed in range(10):
        k = 3 + seed % 6
        X, subsets, _ = make_documents(80 * k, n_themes=k, random_state=seed)
        found += choose(X, subsets, seed, max_clusters=12).n_clusters == k
    assert found >= 9


@pytest.mark.parametrize("sizes", [(540, 60), (480, 240, 120, 60), (480, 80, 80, 80, 80)])
def test_themes_of_unequal_size_are_counted(sizes):
    X, subsets, themes = make_documents(600 * len(sizes), n_themes=len(sizes), random_state=0)
    rows = np.concatenate([np.flatnonzero(themes == n)[:size] for n, size in enumerate(sizes)])
    assert choose(X[rows], subsets[rows], max_clusters=16).n_clusters == len(sizes)


def test_the_masks_of_the_published_test_seldom_count_as_themes():
    chosen = [choose(*make_masked(random_state=seed)[:2], seed).n_clusters for seed in range(10)]
    assert set(chosen) <= {5, 6}
    assert np.median(chosen) == 5


@pytest.mark.parametrize("n_rows", [8, 60, 400])
def test_sources_and_lengths_are_not_clusters(n_rows):
    for seed in range(3):
        choice = choose(*sources_without_themes(seed, n_rows), seed)
        assert (choice.n_clusters, choice.levels) == (1, ())


def test_themes_count_even_if_their_lengths_tell_them_apart():
    X, subsets, themes = make_documents(n_themes=2, length=400, random_state=0)
    kept = np.where(themes == 0, 1, 0.25)[:, None]
    assert choose(np.random.default_rng(0).binomial(X.toarray(), kept), subsets).n_clusters == 2


def test_sources_are_clusters_to_the_information_bottleneck():
    X, subsets = sources_without_themes(0)
    model = InformationBottleneck(random_state=0)
    for given in (None, subsets):
        assert choose_n_clusters(model, X, subsets=given, max_clusters=6).n_clusters == 3


def test_rows_divided_among_subsets():
    random = np.random.default_rng(0)
    shares = random.dirichlet(np.full(3, 0.5), 600)
    assert choose(random.poisson(shares @ random.gamma(1, 1, (3, 300))), shares).n_clusters == 1
    X, subsets, _ = make_documents(n_themes=4, random_state=0)
    assert choose(X, 0.8 * np.eye(3)[subsets] + 0.2 * shares).n_clusters == 4


def test_both_levels_of_nested_themes_hold():
    random = np.random.default_rng(0)
    themes = random.integers(6, size=600)
    rates = random.gamma(1, 0.2, (2, 400))[themes // 3] + random.gamma(0.5, 0.3, (6, 400))[themes]
    choice = choose(random.poisson(rates), np.arange(600) % 3)
    assert (choice.levels[0], choice.levels[-1], choice.n_clusters) == (2, 6, 6)
    assert list(choice.agreement) == list(range(2, 11))


def test_empty_rows_do_not_make_a_cluster():
    X, subsets = sources_without_themes(0)
    X[::4] = 0
    assert choose(X, subsets).n_clusters == 1
    one_feature_a_row = np.eye(4)[np.arange(40) % 4]
    assert choose(one_feature_a_row, np.arange(40) // 20).n_clusters == 1


def test_threads_do_not_change_the_choice():
    X, subsets, _ = make_documents(random_state=0)
    assert choose(X, subsets, n_threads=1) == choose(X, subsets, n_threads=2)


@pytest.mark.parametrize("soft", [False, True])
def test_scatter_is_that_of_the_residuals(soft):
    random = np.random.default_rng(0)
    first, second, group_of = random.integers(4, size=(3, 200))
    shares = random.dirichlet(np.ones(3), 200)
    known = np.hstack([np.eye(4)[group_of], shares]) if soft else np.eye(4)[group_of]
    residual = np.eye(200) - known @ np.linalg.pinv(known, 1e-10)
    groups = Groups(group_of, sparse.csr_array(shares) if soft else None)
    expected = np.eye(4)[first].T @ residual @ np.eye(4)[second]
    assert_allclose(groups.scatter(first, second, 4), expected, atol=1e-9)
    assert groups.n_free_rows == round(np.trace(residual))


@pytest.mark.parametrize(("n_directions", "n_rows"), [(1, 300), (5, 40), (12, 300)])
def test_the_chance_level_is_seldom_passed_but_is_not_slack(n_directions, n_rows):
    tables = np.random.default_rng(0).normal(size=(2, 500, n_rows, n_directions))
    first, second = np.linalg.qr(tables)[0]
    largest = np.linalg.svd(first.transpose(0, 2, 1) @ second, compute_uv=False)[:, 0]
    level = chance_level(n_directions, n_rows)
    assert np.quantile(largest, 0.99) < level < 1.3 * largest.max()


def test_a_stray_row_is_not_a_recurring_cluster():
    labels = (np.arange(20) == 0).astype(np.int32)
    groups = Groups(np.zeros(20, np.intp))
    assert not correlations(labels, labels, 2, groups, groups).any()


def test_a_corpus_without_themes_gets_one_and_a_note(run, tmp_path):
    random = np.random.default_rng(0)
    for source, texts in make_corpus(random_state=0).items():
        words = random.permutation(" ".join(texts).split())
        (tmp_path / "texts" / source).mkdir(parents=True)
        (tmp_path / "texts" / source / "all.txt").write_text(" ".join(words), "utf-8")
    themes = find_themes(tmp_path / "texts")
    assert len(themes) == 1
    assert any(note.startswith("no themes hold up") for note in themes.notes)
    assert "Why 1 theme<" in to_html(themes)
    assert "Chose 1 theme:" in run("themes", tmp_path / "texts").stdout


def test_the_report_describes_the_rule_that_chose(tmp_path):
    crosspart.save(find_themes(make_corpus(random_state=0)), tmp_path / "themes.crosspart")
    themes = crosspart.load(tmp_path / "themes.crosspart")
    assert themes.settings["stable_levels"][-1] == len(themes)
    assert "two separate halves" in to_html(themes)
    del themes.settings["stable_levels"]  # as in a file from an earlier version
    assert "a third of the words" in to_html(themes)
