"""Quality on the evaluation data, which CROSSPART_DATA names."""

import csv

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score as ami

from crosspart import Attributor, CrossPartition, compare, evaluate, find_themes, read_corpus
from crosspart.text import arabic_stemmer, split_chunks, tokenize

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
    assert sum(verdict.author == "madison" for verdict in verdicts) >= 10
    without_him = Attributor().fit(known.only(["hamilton", "jay"]))
    others = without_him.attribute(verdict.text for verdict in verdicts)
    assert sum(verdict.author is not None for verdict in others) <= 2
    for others in "authors/novels", "corpora/religions":
        passages = split_chunks(read_corpus(data / others).texts, 1000)[0][::20]
        assert np.mean([verdict.author is None for verdict in model.attribute(passages)]) >= 0.8


def test_outsiders_among_the_novelists(data):
    books = read_corpus(data / "authors/novels")
    names, is_named = list(books), {True: [], False: []}
    for first in range(10):
        pair = names[first], names[(first + 3) % 10]
        model = Attributor().fit({name: books[name][1:] for name in pair})
        for name in names:
            verdicts = model.attribute(split_chunks(books[name][:1])[0][::4])
            is_named[name in pair] += [verdict.author is not None for verdict in verdicts]
    assert np.mean(is_named[False]) <= 0.2
    assert np.mean(is_named[True]) >= 0.7


def test_an_author_with_one_book_is_not_slighted(data):
    books = read_corpus(data / "authors/novels")
    lone = list(books)[::2]
    passages, source = split_chunks([books[name][2] for name in lone])
    uneven, even = (
        Attributor().fit({name: books[name][: 1 if name in lone else most] for name in books})
        for most in (2, 1)
    )
    truth = np.array(lone)[source]
    assert uneven.score(passages, truth) >= even.score(passages, truth) - 0.03


def test_tweets(data):
    assert evaluate(data / "authors/tweets.csv", n_folds=3).accuracy >= 0.97


@pytest.mark.parametrize(("corpus", "least"), [("novels", 0.95), ("arabic", 0.8)])
def test_nearest_books(data, corpus, least):
    neighbours = compare(data / "authors" / corpus).neighbours
    pairs = [(name, nearest[0].name) for name, nearest in neighbours.items()]
    assert np.mean([one.split("/")[0] == other.split("/")[0] for one, other in pairs]) >= least


def test_khojas_roots(data):
    stem, alike = arabic_stemmer("khoja"), str.maketrans("أإآءؤئى", "ااااااي")
    with (data / "arabic_roots.csv").open(encoding="utf-8") as file:
        rows = [(stem(row["word"]), row["roots"]) for row in csv.DictReader(file)]
    right = [root.translate(alike) in roots.translate(alike).split("|") for root, roots in rows]
    assert np.mean(right) >= 0.8


def test_real_vowel_signs_and_tatweel_split_no_word(data):
    for name in "tweets", "vocalised":
        text = (data / f"authors/arabic_samples/{name}.txt").read_text("utf-8")
        bare = text.translate(dict.fromkeys([0x640, *range(0x64B, 0x653)]))
        assert len(tokenize(text)) == pytest.approx(len(tokenize(bare)), rel=0.002)
