import unicodedata

import invented
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

from crosspart import Attributor, evaluate
from crosspart.authorship import FUNCTION_WORDS, ArabicPreprocessor, PaperFeatures
from crosspart.naive_bayes import MultinomialNB
from crosspart.text import split_chunks

WRITERS = invented.Writers(letters=invented.ARABIC)
TEXTS, AUTHORS = WRITERS.known()
QUERIES = [WRITERS.write(author, 1500) for author in range(4)]


@pytest.fixture(scope="module")
def attributor():
    return Attributor().fit(TEXTS, AUTHORS)


def test_verdicts_name_the_author_with_reasons(attributor):
    verdicts = attributor.attribute(QUERIES)
    assert [verdict.author for verdict in verdicts] == WRITERS.names
    assert_allclose(
        [verdict.candidates[0].probability for verdict in verdicts],
        attributor.predict_proba(QUERIES).max(axis=1),
    )
    rival = WRITERS.names.index(verdicts[0].candidates[1].author)
    favoured = dict(zip(WRITERS.words, WRITERS.styles[0] > WRITERS.styles[rival], strict=True))
    assert np.mean([favoured[word] for word, _ in verdicts[0].words_for if word in favoured]) > 0.8


def test_short_and_foreign_texts_are_declined(attributor):
    foreign = invented.Writers(letters=invented.ARABIC, seed=5).write(0)
    verdicts = attributor.attribute(
        ["", "five words are too few", foreign, "plain English words " * 300]
    )
    assert [verdict.outcome for verdict in verdicts] == ["too little text"] * 2 + [
        "none of these"
    ] * 2
    assert {verdict.author for verdict in verdicts} == {None}
    assert len(attributor.predict(["", foreign])) == 2


def test_rolling_follows_a_change_of_hand(attributor):
    rolling = attributor.attribute(WRITERS.write(0, 4000) + " " + WRITERS.write(2, 4000)).rolling
    assert [stretch.author for stretch in rolling[:6] + rolling[-6:]] == ["author0"] * 6 + [
        "author2"
    ] * 6
    assert (rolling[0].start, rolling[-1].end) == (0, 8000)


def test_typography_and_vowel_signs_do_not_matter(attributor):
    dressed = unicodedata.normalize(
        "NFD", QUERIES[0].replace("ب", "بَـ").replace(". ", ".\r\n").replace(" ", "\u00a0\u200f")
    )
    assert_allclose(attributor.predict_proba([dressed]), attributor.predict_proba(QUERIES[:1]))


@pytest.mark.parametrize(
    "amounts",
    [
        [(1, 6000)] * 4,
        [(30, 4000), (2, 1500), (1, 2000), (3, 3000)],
        [(400, 60)] * 4,
        [(1, 900)] * 4,
    ],
)
def test_any_shape_of_known_text(amounts):
    writers = invented.Writers()
    known = [
        (writers.write(author, size), author)
        for author, (count, size) in enumerate(amounts)
        for _ in range(count)
    ]
    model = Attributor().fit(*zip(*known, strict=True))
    for size in 800, 20_000:
        assert (
            model.score(
                [writers.write(author, size) for author in list(range(4)) * 3], list(range(4)) * 3
            )
            >= 0.9
        )


def test_too_few_candidates_or_words():
    with pytest.raises(ValueError, match="at least two candidate authors"):
        Attributor().fit(TEXTS[:3], AUTHORS[:3])
    with pytest.raises(ValueError, match="Ann has only 0 words"):
        Attributor().fit([*TEXTS, ""], [*AUTHORS, "Ann"])


@pytest.mark.parametrize("model", ["simple", "multinomial", "bernoulli", "poisson"])
def test_the_papers_models_are_right_more_often_than_chance(model):
    attributor = Attributor(model=model, chunk_words=200, normalize=True).fit(TEXTS, AUTHORS)
    chunks, source = split_chunks(QUERIES, 200)
    assert attributor.score(chunks, np.array(WRITERS.names)[source]) > 0.5
    assert attributor.attribute(QUERIES[0]).words_for


def test_the_papers_features():
    assert {len(set(words)) for words in FUNCTION_WORDS.values()} == {164}
    assert PaperFeatures().fit_transform(TEXTS, AUTHORS).shape == (12, 374)
    features = PaperFeatures(function_words="arabic", selection="frequency", continuous=True).fit(
        TEXTS
    )
    row = dict(
        zip(
            features.get_feature_names_out(),
            features.transform(["في كتـــاب، في بيت؟\n\nنعم."])[0],
            strict=True,
        )
    )
    expected = {
        "tatweel characters": 3,
        "elongated words": 1,
        "punctuation: comma": 1,
        "function word: في": 2,
        "words": 5,
        "distinct words": 4,
        "punctuation": 3,
        "words / sentences": 2.5,
        "hapax legomena / words": 0.6,
        "share of words of length 3": 0.4,
        "blank lines / lines": 1 / 3,
        "function words / words": 0.6,
    }
    assert len(row) == 408
    assert {name: row[name] for name in expected} == expected


def test_stemming_runs_once_a_word_inside_a_pipeline():
    seen = []
    pipeline = make_pipeline(
        ArabicPreprocessor(stem=lambda word: seen.append(word) or word),
        PaperFeatures(),
        MultinomialNB(),
    )
    assert pipeline.fit(TEXTS, AUTHORS) and len(seen) == len(set(seen))
    assert list(pipeline.predict(QUERIES)) == WRITERS.names
    pytest.importorskip("nltk")
    assert ArabicPreprocessor(stem="isri").transform(["والكـاتبون يكتبون."]) == ["كتب كتب."]
    assert ArabicPreprocessor(stem="snowball").transform(["الكتاب"]) == ["كتاب"]


def test_evaluation_holds_out_works_and_names_an_author_with_one():
    result = evaluate(TEXTS[2:], AUTHORS[2:], chunk_words=1000)
    assert result.unvalidated == ["author0"]
    assert result.confusion.sum(axis=1).tolist() == [0, 9, 9, 9]
    assert result.accuracy > 0.9
    assert result.summary["mean"]["recall"] == pytest.approx(result.accuracy)


def test_only_shuffled_folds_reward_recognising_works():
    texts = [WRITERS.write(0, 4000) for _ in range(12)]  # one hand under four names
    by_works, shuffled = (
        evaluate(texts, AUTHORS, protocol=name, chunk_words=500) for name in ("works", "shuffled")
    )
    assert by_works.accuracy < 0.55
    assert shuffled.accuracy > 0.8
    assert "recognising works" in str(shuffled)


def test_a_misread_text_favours_nobody():
    writers = invented.Writers(letters=invented.ARABIC)
    model = Attributor().fit(
        {name: [writers.write(a) for _ in range(3)] for a, name in enumerate(writers.names)}
    )
    text = writers.write(1)
    misread = text.encode("cp1256").decode("latin-1")
    assert [(verdict.author, verdict.foreign) for verdict in model.attribute([text, misread])] == [
        ("author1", False),
        (None, True),
    ]
    assert model.predict_proba([misread])[0] == pytest.approx([0.25] * 4)
