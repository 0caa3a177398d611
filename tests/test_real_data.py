"""Quality on the evaluation data, which CROSSPART_DATA names."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score as ami

from crosspart import Attributor, CrossPartition, evaluate, find_themes, read_corpus
from crosspart.text import split_chunks, tokenize

# The mean AMI of a default fit over seeds 0 to 39, and its standard deviation between seeds. These
# guard against a loss; docs/benchmarks.md compares the quality with other methods.
MEASURED_AMI = {
    "amazon": (0.064, 0.026),
    "bible_disjoint": (0.629, 0.031),
    "news20": (0.704, 0.012),
    "news_sources": (0.735, 0.012),
    "religion_terms": (0.349, 0.011),
    "sc_kang": (0.794, 0.027),
    "sc_rnamix": (0.781, 0.039),
    "webkb": (0.418, 0.022),
}


# The mixtures of sc_rnamix shade into one another, and a fit says that it cannot part all seven.
@pytest.mark.filterwarnings("ignore:found only [456] distinct clusters of the 7")
@pytest.mark.parametrize("name", MEASURED_AMI)
def test_the_themes_are_found_as_well_as_measured(data, name):
    path = data / "matrices" / f"{name}.npz"
    with np.load(path) as arrays:
        X, subsets, themes = sparse.load_npz(path), arrays["subsets"], arrays["themes"]
    models = [CrossPartition(len(set(themes)), random_state=seed) for seed in range(100, 110)]
    found = np.mean([ami(themes, model.fit_predict(X, subsets=subsets)) for model in models])
    assert all(model.has_structure_ for model in models)
    mean, deviation = MEASURED_AMI[name]
    # Four standard errors of the difference between two means, so that any ten seeds would pass.
    assert found >= mean - 4 * deviation * np.sqrt(1 / 10 + 1 / 40) - 0.001  # and the rounding


def test_the_religions(data):
    themes = find_themes(read_corpus(data / "corpora/religions"), 7)
    names = set(themes.elements.names)
    assert all(len({member.subset for member in theme.members}) == 5 for theme in themes)
    assert ami(themes.elements.subset_of, themes.model.labels_) <= 0.08
    assert names >= {"passover", "sutra", "ramazán", "god", "soul", "holy spirit"}
    assert not names & {
        "the",
        "thou",
        "thee",
        "unto",
        "hath",
        "shall",
        "her",
        "ye",
        "iii",
        "xii",
        "ibid",
        "vol",
    }
    assert "easter" in [
        one.name for one in themes.analogues("passover", subset="judaism")["christianity"]
    ]


@pytest.mark.parametrize(
    ("corpus", "size", "least"),
    [("arabic", 2000, 0.7), ("arabic", 500, 0.65), ("novels", 2000, 0.87), ("novels", 500, 0.76)],
)
def test_books_held_out(data, corpus, size, least):
    result = evaluate(data / "authors" / corpus, chunk_words=size)
    assert result.accuracy >= least
    assert result.confident_accuracy >= 0.9


def test_the_papers_protocol(data):
    assert (
        evaluate(
            data / "authors/arabic", attributor=Attributor(model="bernoulli"), protocol="shuffled"
        ).accuracy
        >= 0.8717
    )


def test_the_federalist(data):
    known = read_corpus(data / "authors/federalist/known")
    model = Attributor().fit(known.texts, known.subsets)
    verdicts = model.attribute(read_corpus(data / "authors/federalist/disputed").texts)
    assert [verdict.candidates[0].author for verdict in verdicts] == ["madison"] * 12
    assert sum(verdict.author == "madison" for verdict in verdicts) >= 9
    for others in "authors/novels", "corpora/religions":
        passages = split_chunks(read_corpus(data / others).texts, 1000)[0][::20]
        assert np.mean([verdict.author is None for verdict in model.attribute(passages)]) >= 0.8


def test_real_vowel_signs_and_tatweel_split_no_word(data):
    for name in "tweets", "vocalised":
        text = (data / f"authors/arabic_samples/{name}.txt").read_text("utf-8")
        bare = text.translate(dict.fromkeys([0x640, *range(0x64B, 0x653)]))
        assert len(tokenize(text)) == pytest.approx(len(tokenize(bare)), rel=0.002)
