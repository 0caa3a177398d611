import json
import zipfile
from pathlib import Path

import invented
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from crosspart import (
    Attributor,
    CrossPartition,
    InformationBottleneck,
    anneal,
    find_themes,
    load,
    naive_bayes,
    save,
)
from crosspart.authorship import PaperFeatures
from crosspart.datasets import make_documents
from crosspart.report import to_html
from crosspart.text import TextVectorizer

FIXTURES = Path(__file__).parent / "fixtures"
X, SUBSETS, THEMES = make_documents(90, 40, 3, random_state=0)
TEXTS, AUTHORS = invented.Writers().known(2, 600)


def round_trip(model, folder):
    save(model, folder / "model.crosspart")
    return load(folder / "model.crosspart")


@pytest.mark.parametrize(
    "model",
    [
        CrossPartition(3, random_state=np.random.RandomState(0)),
        InformationBottleneck(3, gamma=0.2, random_state=0),
        naive_bayes.MixedNB({0: "categorical", 1: "poisson"}),
        *(
            getattr(naive_bayes, f"{name}NB")()
            for name in ("Multinomial", "Bernoulli", "Gaussian", "Poisson", "Geometric")
        ),
    ],
)
def test_matrix_models_predict_the_same_bits(model, tmp_path):
    clusters = hasattr(model, "n_clusters")
    model.fit(X, THEMES.astype(str), **({"subsets": SUBSETS} if clusters else {}))
    loaded = round_trip(model, tmp_path)
    assert type(loaded) is type(model)
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert_array_equal(loaded.predict(X), model.predict(X))
    if not clusters:
        assert_array_equal(
            *(one.partial_fit(X, THEMES.astype(str)).predict_proba(X) for one in (loaded, model))
        )


def test_text_models(tmp_path):
    for model in Attributor(), Attributor(model="simple", chunk_words=200):
        assert round_trip(model.fit(TEXTS, AUTHORS), tmp_path).attribute(TEXTS) == model.attribute(
            TEXTS
        )
    for model in TextVectorizer(stop_words={"a"}, ngram_range=(1, 2)), PaperFeatures():
        assert (
            round_trip(model.fit(TEXTS, AUTHORS), tmp_path).transform(TEXTS)
            != model.transform(TEXTS)
        ).sum() == 0


def test_themes_and_hierarchies(tmp_path):
    themes = find_themes(invented.themed_corpus(n_sentences=400)[0], 4)
    assert to_html(round_trip(themes, tmp_path)) == to_html(themes)
    hierarchy = anneal(CrossPartition(random_state=0), X, subsets=SUBSETS, max_clusters=3)
    assert_array_equal(round_trip(hierarchy, tmp_path).shares(3), hierarchy.shares(3))


def test_what_cannot_be_saved_says_why(tmp_path):
    with pytest.raises(ValueError, match="stem is a function"):
        save(Attributor(stem=lambda word: word).fit(TEXTS, AUTHORS), tmp_path / "m")
    with pytest.raises(ValueError, match="not fitted"):
        save(CrossPartition(), tmp_path / "m")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["clusters", "mixed", "attributor", "themes"])
def test_format_1_still_opens(name):
    expected = json.loads((FIXTURES / "format1-early/answers.json").read_text("utf-8"))[name]
    assert_allclose(
        load(FIXTURES / f"format1-early/{name}.crosspart").predict_proba(expected["input"]),
        expected["output"],
        atol=1e-4,
    )


@given(place=st.floats(0, 1, exclude_max=True), truncate=st.booleans())
def test_damage_is_reported_or_harmless(tmp_path, place, truncate):
    original = FIXTURES / "format1-early/clusters.crosspart"
    data = bytearray(original.read_bytes())
    data[int(place * len(data))] ^= 0x55
    (tmp_path / "bad").write_bytes(data[: int(place * len(data))] if truncate else data)
    try:
        assert_array_equal(load(tmp_path / "bad").cluster_centers_, load(original).cluster_centers_)
    except ValueError as error:
        assert "truncated or damaged" in str(error)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"version": 2}, "newer"),
        ({"version": 1, "content": {"record": "Popen", "state": {}}}, "not a crosspart model"),
    ],
)
def test_foreign_files_are_refused(tmp_path, header, message):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": "crosspart"} | header))
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "m")
