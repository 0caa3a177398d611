"""Outsiders, the background, mixed texts and messages, on invented writers."""

from itertools import product

import invented
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from crosspart import Attributor, evaluate, load, save
from crosspart.authorship import markers, validation
from crosspart.authorship.segments import best_path
from crosspart.datasets import make_authors

KNOWN = make_authors(8, n_words=3000, random_state=0)
NEW = make_authors(8, n_works=5, n_words=2000, random_state=1)
NAMES = list(KNOWN)


def only(names):
    return {name: KNOWN[name] for name in names}


def named(model, author):
    return [verdict.author for verdict in model.attribute(NEW[author])]


@pytest.mark.parametrize("n_candidates", [2, 3, 5])
def test_outsiders_are_seldom_named(n_candidates):
    model = Attributor().fit(only(NAMES[:n_candidates]))
    assert all(named(model, author) == [author] * 5 for author in NAMES[:n_candidates])
    outsiders = [text for author in NAMES[5:] for text in NEW[author]]
    assert np.mean([verdict.author is not None for verdict in model.attribute(outsiders)]) <= 0.2
    assert set(model.predict(outsiders)) <= set(NAMES[:n_candidates])


def test_a_long_text_by_an_outsider_is_not_named():
    model = Attributor().fit(only(NAMES[:3]))
    assert [model.attribute(" ".join(NEW[one])).author for one in NAMES[2:]] == ["Cleo"] + [
        None
    ] * 5


BACKGROUNDS = {
    "by author": only(NAMES[1:5]),
    "one heap": {"others": [text for name in NAMES[1:5] for text in KNOWN[name]]},
    "a list": [text for name in NAMES[1:5] for text in KNOWN[name]],
    "with the candidate": only(NAMES[:5]),
    "with a copy and a scrap": only(NAMES[1:5]) | {"copy": KNOWN["Ann"][0], "scrap": "two words"},
}


@pytest.mark.parametrize("form", BACKGROUNDS)
def test_one_candidate_is_verified_against_a_background(form):
    model = Attributor().fit(only(["Ann"]), background=BACKGROUNDS[form])
    assert model.classes_.tolist() == ["Ann"]
    assert named(model, "Ann") == ["Ann"] * 5
    assert {one for author in NAMES[1:] for one in named(model, author)} == {None}
    verdict = model.attribute(NEW["Bob"][0])
    assert (verdict.outcome, verdict.rival) == ("none of these", "the background")
    assert verdict.candidates[0].probability < 0.2
    assert model.predict(NEW["Bob"]).tolist() == ["Ann"] * 5
    assert_allclose(model.predict_proba(NEW["Bob"]), 1)


def test_one_candidate_alone_is_never_confirmed():
    model = Attributor().fit(only(["Ann"]))
    own, other = model.attribute([NEW["Ann"][0], NEW["Bob"][0]])
    assert (own.outcome, own.author, other.outcome) == (
        "may be none of these",
        None,
        "none of these",
    )
    assert str(own) == "text 0: may be none of these"
    assert "can be ruled out but not confirmed" in own.known_notes[-1]
    with pytest.raises(ValueError, match="at least two candidate authors"):
        evaluate(only(["Ann"]))


@pytest.mark.parametrize("background", [[], only(["Ann"]), ["too short"]])
def test_a_background_without_others_is_refused(background):
    with pytest.raises(ValueError, match="background"):
        Attributor().fit(only(["Ann"]), background=background)


def test_a_saved_model_keeps_its_background_and_its_known_passages(tmp_path):
    model = Attributor().fit(only(NAMES[:2]), background=only(NAMES[2:5]))
    texts = [NEW["Ann"][0], NEW["Cleo"][0], KNOWN["Bob"][1], NEW["Ann"][0] + " " + NEW["Bob"][0]]
    verdicts = model.attribute(texts)
    outcomes = ["attributed", "none of these", "already known", "mixed"]
    assert [verdict.outcome for verdict in verdicts] == outcomes
    save(model, tmp_path / "model")
    assert load(tmp_path / "model").attribute(texts) == verdicts


def test_a_splice_is_mixed_and_its_parts_are_named():
    model = Attributor().fit(only(NAMES[:3]))
    verdict = model.attribute(" ".join(NEW["Ann"][:3] + NEW["Cleo"][:2]))
    assert (verdict.outcome, verdict.author) == ("mixed", None)
    assert [part[:3] for part in verdict.segments] == [(0, 6000, "Ann"), (6000, 10_000, "Cleo")]
    assert "words 6,000 to 10,000: Cleo" in str(verdict)
    assert model.attribute(" ".join(NEW["Ann"])).segments == []


def test_a_part_by_an_outsider_is_left_unnamed():
    model = Attributor().fit(only(NAMES[:2]), background=only(NAMES[2:5]))
    verdict = model.attribute(" ".join(NEW["Ann"][:3] + NEW["Cleo"][:2]))
    assert [part.author for part in verdict.segments] == ["Ann", None]


def test_a_label_belongs_to_the_words_that_it_names():
    model = Attributor().fit(only(NAMES[:3]))
    words = NEW["Bob"][0].split()[:500] + NEW["Ann"][0].split()
    rolling = model.attribute(" ".join(words)).rolling
    assert [stretch.author for stretch in rolling] == ["Bob"] + ["Ann"] * 4
    for start, end, _, probability in rolling:
        alone = model.predict_proba([" ".join(words[start:end])])
        assert probability == pytest.approx(alone.max(), abs=0.01)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(1, 6), st.floats(0, 3))
def test_the_best_path_is_the_best_of_all(seed, n_rows, cost):
    log_odds = np.random.default_rng(seed).normal(size=(n_rows, 3))

    def total(path):
        return log_odds[np.arange(n_rows), path].sum() - cost * np.count_nonzero(np.diff(path))

    paths = product(np.unique(log_odds.argmax(axis=1)), repeat=n_rows)
    assert total(best_path(log_odds, cost)) == pytest.approx(max(map(total, paths)))


def test_short_texts_favour_nobody_for_being_short():
    writers = invented.Writers()
    model = Attributor().fit(*writers.known())
    found = model.predict([writers.write(author, 15) for author in range(4) for _ in range(150)])
    assert np.unique(found, return_counts=True)[1] == pytest.approx([150] * 4, rel=0.35)


def test_messages_are_learnt_one_by_one():
    writers = invented.Writers(2)
    random = np.random.default_rng(0)

    def message(author):  # most have a habit that a book's editor might have had
        return writers.write(0, 12) + (" via phone!" if random.random() < 0.9 * author else "")

    model = Attributor(min_words=5).fit(
        {name: [message(name) for _ in range(200)] for name in (0, 1)}
    )
    assert model.score([message(author) for author in [0, 1] * 100], ["0", "1"] * 100) > 0.9
    verdict = model.attribute(writers.write(0, 12) + " via phone!")
    assert verdict.settings["chunk_words"] < 40
    assert {"via", "phone", "!"} <= {word for word, _ in verdict.words_for}


def test_the_tables_are_bounded_when_there_are_many_authors(monkeypatch):
    monkeypatch.setattr(markers, "MAX_WORD_WEIGHTS", 8 * 60)
    monkeypatch.setattr(markers, "MAX_MARKER_WEIGHTS", 8 * 200)
    monkeypatch.setattr(validation, "MAX_FOLD_SCORES", 8 * 30)
    model = Attributor().fit(KNOWN)
    saved = model.to_saved().fitted["scorer"]
    assert (saved["word_weights"].shape, saved["marker_weights"].shape) == ((8, 60), (8, 200))
    assert model.predict([NEW[name][0] for name in NAMES]).tolist() == NAMES


def test_the_evidence_follows_its_equations():
    attributor = Attributor().fit(only(NAMES[:3]))
    model, text = attributor._author_model, NEW["Bob"][0]
    verdict = attributor.attribute([NEW["Ann"][0], text])[1]
    first, second = NAMES.index(verdict.author), NAMES.index(verdict.rival)
    style = model.score([text]).features
    index, tokens = style.marker_index, style.chunks.tokens
    shares = style.chunks.n_words / style.chunks.n_words.sum()

    words, discriminant = model.scorer.words.weights, model.scorer.discriminant
    presence = style.presence.toarray()
    by_word = shares / presence.sum(axis=1) @ presence * (words[first] - words[second])
    excess = shares @ style.profile - discriminant.centre
    by_marker = excess * (discriminant.weights[first] - discriminant.weights[second])
    uses = np.zeros((len(tokens.lexicon), len(by_marker)))
    for word, count in enumerate(np.bincount(tokens.ids)):
        uses[word, index.word_markers[index.bounds[word] : index.bounds[word + 1]]] = count
    parts = by_word[index.vocabulary_column], uses / np.maximum(uses.sum(axis=0), 1) @ by_marker
    values = dict(zip(tokens.lexicon.strings(), model.component_scales @ parts, strict=True))
    for marker, name in zip(*model.markers.pairs, strict=True):
        values[name] = (
            model.component_scales[1]
            * by_marker[marker]
            * style.profile[:, [marker]].max().astype(bool)
        )

    ranked = sorted(values, key=values.get)
    assert [word for word, _ in verdict.words_for + verdict.words_against] == ranked[
        :-13:-1
    ] + ranked[:12]
    factor = model.calibration.inverse_temperature(np.array([2000.0]))[0]
    for word, weight in verdict.words_for + verdict.words_against:
        assert weight == pytest.approx(values[word] * factor, rel=1e-4)
