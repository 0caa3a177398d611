import inspect
import json
import pickle
import re
import subprocess
import sys
import unicodedata
import zipfile
from pathlib import Path

import invented
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.pipeline import make_pipeline

from crosspart import Attributor, evaluate, load, save
from crosspart.authorship import FUNCTION_WORDS, ArabicPreprocessor, PaperFeatures
from crosspart.authorship import model as model_module
from crosspart.authorship.calibration import HeldOutScores
from crosspart.authorship.folds import NEVER_HELD_OUT, ChunkLabels, pool_works
from crosspart.authorship.intercepts import fit_intercepts
from crosspart.authorship.options import Options
from crosspart.cli.evaluate import evaluate as evaluate_command
from crosspart.naive_bayes import MultinomialNB
from crosspart.text import split_chunks, tokenize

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


def test_short_and_out_of_vocabulary_texts_are_declined(attributor):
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
    with pytest.raises(ValueError, match="at least one candidate author"):
        Attributor().fit({})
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


def defaults_of(function):
    return {name: one.default for name, one in inspect.signature(function).parameters.items()}


def test_the_copies_of_the_defaults_agree():
    assert list(Attributor().get_params().items()) == sorted(vars(Options()).items())
    assert list(defaults_of(Attributor)) == list(vars(Options()))
    for name in "function_words", "n_selected", "normalize", "stem", "n_threads":
        assert defaults_of(PaperFeatures)[name] == getattr(Options(), name)
    command = {option.name: option.default for option in evaluate_command.params}
    assert command["protocol"] == defaults_of(evaluate)["protocol"]


def test_it_is_an_ordinary_estimator(attributor):
    assert is_classifier(attributor)
    assert not hasattr(clone(attributor), "classes_")
    verdicts = attributor.attribute(QUERIES)  # this makes tables that cannot be pickled
    assert pickle.loads(pickle.dumps(attributor)).attribute(QUERIES) == verdicts


def test_parameters_of_prediction_follow_set_params():
    attributor = Attributor().fit(TEXTS, AUTHORS)
    verdict = attributor.set_params(min_words=2000).attribute(QUERIES[0])
    assert (verdict.outcome, verdict.settings["min_words"]) == ("too little text", 2000)
    with pytest.raises(ValueError, match="n_threads"):
        attributor.set_params(n_threads=0).predict(QUERIES)


def test_predictions_do_not_depend_on_batches(attributor, monkeypatch):
    at_once = attributor.predict_proba(QUERIES)
    monkeypatch.setattr(model_module, "CHARACTERS_AT_ONCE", 2 * len(QUERIES[0]))
    assert_allclose(attributor.predict_proba(QUERIES), at_once, rtol=1e-4)
    assert attributor.predict_proba([]).shape == (0, 4)


def test_evaluation_fits_a_users_subclass_in_each_fold():
    fitted = []

    class Tagged(Attributor):
        def __init__(self, tag="none", model="default", chunk_words=None):
            super().__init__(model=model, chunk_words=chunk_words)
            self.tag = tag

        def fit(self, texts, authors=None, works=None):
            fitted.append((self.tag, self.chunk_words))
            return super().fit(texts, authors, works)

    template = Tagged("mine", model="poisson")
    result = evaluate(TEXTS, AUTHORS, attributor=template, chunk_words=1000)
    assert fitted == [("mine", 1000)] * 3
    assert result.settings["tag"] == "mine"
    assert template.chunk_words is None and not hasattr(template, "classes_")
    assert template.fit(TEXTS, AUTHORS).attribute(QUERIES[0]).settings["tag"] == "mine"


def test_evaluation_is_the_same_with_or_without_an_attributor():
    plain = evaluate(TEXTS, AUTHORS, chunk_words=100)
    given = evaluate(TEXTS, AUTHORS, chunk_words=100, attributor=Attributor())
    assert plain.to_dict() == given.to_dict()


def run_without_sklearn(*arguments):
    program = "import sys; sys.modules['sklearn'] = None; from crosspart.cli import main; main()"
    command = [sys.executable, "-c", program, *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


@pytest.mark.parametrize("method", ["default", "simple"])
def test_commands_need_no_sklearn_and_share_models_with_the_class(method, tmp_path):
    by_author = {name: TEXTS[3 * a : 3 * a + 3] for a, name in enumerate(WRITERS.names)}
    known = invented.write_folders(tmp_path / "known", by_author)
    letter, file = tmp_path / "letter.txt", tmp_path / "model"
    letter.write_text(QUERIES[1], "utf-8")
    attributor = Attributor(model=method).fit(known)
    verdict = attributor.attribute(QUERIES[1], "letter.txt").to_dict()
    expected = {"notes": verdict.pop("known_notes"), "texts": [verdict]}

    chosen = ["--method", method]
    assert (
        run_without_sklearn("attribute", known, letter, *chosen, "--save-model", file) == expected
    )
    assert type(load(file)) is Attributor
    assert load(file).attribute(QUERIES) == attributor.attribute(QUERIES)
    save(attributor, file)
    assert run_without_sklearn("attribute", "--model", file, letter) == expected
    assert run_without_sklearn("evaluate", known, *chosen, "--folds", 2)["protocol"] == "works"


def test_format_1_prefers_a_paper_model_to_weights_beside_it(tmp_path):
    original = Path(__file__).parent / "fixtures/format1/attributor-poisson.crosspart"
    with zipfile.ZipFile(original) as old, zipfile.ZipFile(tmp_path / "both", "w") as new:
        document = json.loads(old.read("model.json"))
        scorer = document["content"]["state"]["_judge"]["state"]["scorer"]["state"]
        scorer["weights"] = {"record": "Weights", "state": {"words": {"array": 0}}}
        for name in old.namelist():
            new.writestr(name, json.dumps(document) if name == "model.json" else old.read(name))
    text = invented.Writers(3).write(0, 200)
    assert load(tmp_path / "both").attribute(text) == load(original).attribute(text)


def test_the_preprocessor_is_saved_with_its_options(tmp_path):
    save(ArabicPreprocessor(remove_tatweel=False, normalize=True), tmp_path / "model")
    assert load(tmp_path / "model").transform(["إلـى"]) == ["الـي"]


def test_short_works_are_pooled_and_a_small_remainder_joins_them():
    author = np.array([0, 0, 0, 0, 0, 0, 1, 1, 1])
    work = np.array([0, 0, 1, 2, 3, 4, 4, 5, 6])
    n_words = np.array([3000, 3000, 1200, 1200, 5000, 100, 90, 90, 90])
    assert pool_works(author, work, n_words) == [0, 2, 4, 6, 7, 8]


def test_folds_hold_out_whole_groups_if_enough_authors_have_two():
    author = np.array([0, 0, 0, 1, 1, 1, 2])
    folds = ChunkLabels(author, np.array([0, 0, 1, 2, 3, 3, 4]), n_authors=3).folds(3, 3)
    assert folds.whole_works
    assert_array_equal(folds.fold, [0, 0, 1, 0, 1, 1, NEVER_HELD_OUT])
    folds = ChunkLabels(author, np.array([0, 0, 1, 2, 2, 2, 3]), n_authors=3).folds(3, 3)
    assert not folds.whole_works
    assert_array_equal(folds.fold, [0, 1, 2, 0, 1, 2, NEVER_HELD_OUT])


@pytest.mark.parametrize(("n_works", "share_undone"), [(5, 0.5), (200, 1)])
def test_intercepts_undo_a_bias_as_far_as_there_are_works(n_works, share_undone):
    author = np.repeat(np.arange(3), n_works)
    bias = np.array([0.3, -0.1, -0.2])
    unused = np.zeros(len(author))
    held_out = HeldOutScores(
        n_words=unused,
        author=author,
        group=np.arange(len(author)),
        scores=np.eye(3)[author] + bias,
        distances=unused,
        oov_rates=unused,
    )
    assert_allclose(fit_intercepts(held_out), -share_undone * bias, atol=1e-3)


def test_the_preprocessor_sees_the_words_that_the_scanner_does():
    text = "don't join under_scored words"
    respelled = ArabicPreprocessor(stem=lambda word: f"<{word}>").transform([text])[0]
    assert re.findall("<(.*?)>", respelled) == tokenize(text)
