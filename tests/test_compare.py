import json

import invented
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.cluster.hierarchy import is_valid_linkage, to_tree

from crosspart import compare
from crosspart.authorship.trees import to_newick
from crosspart.datasets import make_authors
from crosspart.report.comparison import lay_out_tree

PILE = make_authors(4, n_words=3000, random_state=0)
TEXTS = [text for own in PILE.values() for text in own]


@pytest.fixture(scope="module")
def result():
    return compare(PILE)


def test_each_text_is_nearest_to_its_authors_others(result):
    for name, nearest in result.neighbours.items():
        assert [one.name.split("/")[0] == name.split("/")[0] for one in nearest] == [1, 1, 0]
    assert_allclose(result.distances, result.distances.T)
    assert not result.distances.diagonal().any()


def test_each_author_has_a_firm_branch(result):
    assert is_valid_linkage(result.tree)
    _, nodes = to_tree(result.tree, rd=True)
    support = {
        frozenset(node.pre_order()): s for node, s in zip(nodes[12:], result.support, strict=True)
    }
    assert min(support[frozenset(range(first, first + 3))] for first in range(0, 12, 3)) >= 0.9
    assert sorted(branch.row for branch in lay_out_tree(result)[:12]) == list(range(12))


def test_the_map_is_the_first_two_principal_components(result):
    values, vectors = np.linalg.eigh(1 - result.distances)
    points = vectors * np.sqrt(np.maximum(values, 0))
    left, lengths, _ = np.linalg.svd(points - points.mean(axis=0))
    assert_allclose(abs(result.coordinates), abs(left[:, :2] * lengths[:2]), atol=1e-4)
    assert_allclose(result.explained, lengths[:2] ** 2 / (lengths**2).sum(), atol=1e-4)


def test_texts_from_one_urn_have_no_firm_branch():
    words, random = invented.Writers().write(0, 20_000).split(), np.random.default_rng(0)
    assert (
        compare([" ".join(random.choice(words, 2000)) for _ in range(20)]).support[:-1].max() < 0.9
    )


def test_copies_stand_with_their_originals_and_scraps_are_named():
    result = compare([*TEXTS, TEXTS[4], "too short"], [*"abcdefghijkl", "e", "scrap"])
    assert result.names == [*"abcd", "e (1)", *"fghijkl", "e (2)"]
    assert result.distances[4, 12] == pytest.approx(0, abs=1e-5)
    assert_allclose(result.distances[:12, :12], compare(TEXTS).distances, atol=1e-5)
    assert "e (2) = e (1)" in " ".join(result.notes)
    assert "under 50 words of their own: scrap" in result.notes[-1]


def test_a_shared_licence_or_an_anthology_brings_no_texts_together(result):
    licence = " " + invented.Writers().write(0, 4000)
    texts = [TEXTS[0] + licence, *TEXTS[1:-1], TEXTS[-1] + licence, " ".join(TEXTS[3:9])]
    found = compare(texts)
    assert_allclose(found.distances, result.distances, atol=0.05)
    assert "of their own: text 12" in found.notes[-1]


@pytest.mark.parametrize("texts", [TEXTS[:2], [TEXTS[0]] * 3, ["a", "b", "c"], ["x"] * 3001])
def test_too_few_or_too_many_texts_are_refused(texts):
    with pytest.raises(ValueError, match="a comparison needs 3"):
        compare(texts)


def test_newick_quotes_the_names():
    tree = np.array([[0, 2, 0.5, 2], [1, 3, 1.25, 3]])
    expected = "('b, c':1.2500,('it''s':0.5000,'d':0.5000)93:0.7500)100;"
    assert to_newick(tree, np.array([0.93, 1]), ["it's", "b, c", "d"]) == expected


def test_the_command(run, result, tmp_path):
    folder = invented.write_folders(tmp_path / "pile", PILE)
    (folder / "<script>.txt").write_text("=1+1")
    found = json.loads(run("compare", folder, "--json", "-o", tmp_path / "out").stdout)
    assert [name.split("/")[0] for name in found["names"]] == [
        n.split("/")[0] for n in result.names
    ]
    assert_allclose(found["distances"], result.distances, atol=1e-6)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "&lt;script&gt;" in page and "<script>" not in page
    assert len((tmp_path / "out/distances.csv").read_text("utf-8").splitlines()) == 13
    assert "├ 100%" in run("compare", folder).stdout
