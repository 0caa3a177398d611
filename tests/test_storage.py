import io
import json
import re
import zipfile
from pathlib import Path

import invented
import numpy as np
import pytest
import saved_models
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer

from crosspart import Attributor, CrossPartition, find_themes, load, save
from crosspart.authorship import ArabicPreprocessor
from crosspart.datasets import make_documents
from crosspart.naive_bayes import MultinomialNB
from crosspart.report import to_html
from crosspart.storage.archive import FORMAT_VERSION
from crosspart.storage.models import KINDS
from crosspart.text import TextVectorizer

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FIXTURES = Path(__file__).parent / "fixtures"
FORMAT_PAGE = Path(__file__).parent.parent / "docs" / "format.md"
RELEASED = {
    folder.name: json.loads((folder / "answers.json").read_text("utf-8"))
    for folder in sorted(FIXTURES.glob("format?"))
}
INPUTS, NAMES = RELEASED["format1"]["inputs"], list(RELEASED["format1"]["answers"])
X, SUBSETS, THEMES = make_documents(90, 40, 3, random_state=0)
TEXTS, AUTHORS = invented.Writers().known(2, 600)


def round_trip(model, **options):
    file = io.BytesIO()
    save(model, file, **options)
    return load(file)


def document_of(model):
    file = io.BytesIO()
    save(model, file)
    return json.loads(zipfile.ZipFile(file).read("model.json"))


def assert_close(found, expected, where="answers"):
    """Equal, but for the last digits that differ between processors. New keys are welcome."""
    if isinstance(expected, dict):
        for key in expected:
            assert_close(found[key], expected[key], f"{where}[{key!r}]")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_close(*pair, f"{where}[{index}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-4), where
    else:
        assert found == expected, where


@pytest.fixture(scope="module")
def fitted():
    return saved_models.fit_models(INPUTS)


@pytest.mark.parametrize("name", NAMES)
def test_a_loaded_model_gives_the_same_bits(fitted, name):
    loaded = round_trip(fitted[name])
    assert type(loaded) is type(fitted[name])
    assert saved_models.answers(name, loaded, INPUTS) == saved_models.answers(
        name, fitted[name], INPUTS
    )


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("version", RELEASED)
def test_released_files_give_the_answers_they_gave(version, name):
    inputs, expected = RELEASED[version]["inputs"], RELEASED[version]["answers"][name]
    model = load(FIXTURES / version / f"{name}.crosspart")
    for one in round_trip(model), model:
        assert_close(saved_models.answers(name, one, inputs), expected)


def test_every_kind_of_format_1_has_a_fixture():
    kinds = {type(load(path)).__name__ for path in FIXTURES.glob("format1/*.crosspart")}
    assert kinds == KINDS.keys() - {"Pipeline", "ArabicPreprocessor"}  # format 1 had neither


@pytest.mark.parametrize("name", ["clusters", "mixed", "attributor", "themes"])
def test_format_1_files_without_its_optional_fields_open(name):
    expected = json.loads((FIXTURES / "format1-early/answers.json").read_text("utf-8"))[name]
    model = load(FIXTURES / f"format1-early/{name}.crosspart")
    assert_allclose(model.predict_proba(expected["input"]), expected["output"], atol=1e-4)


def field_names(value):
    """The names in a saved model's "fitted", at any depth."""
    if isinstance(value, list):
        return set().union(*map(field_names, value))
    if not isinstance(value, dict) or next(iter(value), "").startswith("$"):
        return set()
    inner = [item for name, item in value.items() if name not in ("parameters", "settings")]
    return set(value) | field_names(inner)


@pytest.mark.skipif(not FORMAT_PAGE.exists(), reason="the manual is not beside the tests")
def test_the_format_page_lists_every_field(fitted):
    models = [*fitted.values(), make_pipeline(fitted["vectorizer"])]
    saved = field_names([document_of(model)["model"]["fitted"] for model in models])
    first_cells = re.findall(r"^\| ([^|]*)", FORMAT_PAGE.read_text("utf-8"), re.MULTILINE)
    listed = set(re.findall(r"\w+", " ".join(re.findall("`[^`]*`", " ".join(first_cells)))))
    assert saved <= listed
    assert not [name for name in saved if name.startswith("_") or name.endswith("_")]


def test_saved_themes_give_the_same_report():
    themes = find_themes(invented.themed_corpus(n_sentences=400)[0], 4)
    assert to_html(round_trip(themes)) == to_html(themes)


def test_a_pipeline_of_our_own_steps():
    words = make_pipeline(ArabicPreprocessor(normalize=True), TextVectorizer(min_df=2))
    steps = [("words", words), ("scale", "passthrough"), ("bayes", MultinomialNB(alpha=0.1))]
    pipeline = Pipeline(steps).fit(TEXTS, AUTHORS)
    loaded = round_trip(pipeline)
    assert repr(loaded) == repr(pipeline)
    assert_array_equal(loaded.predict_log_proba(TEXTS), pipeline.predict_log_proba(TEXTS))
    with pytest.raises(TypeError, match="'normalizer' is a Normalizer"):
        round_trip(make_pipeline(Normalizer(), MultinomialNB()).fit(X, THEMES))


def test_a_subclass_is_saved_as_its_base_only_on_request():
    class Backwards(MultinomialNB):
        def __init__(self, direction=-1):
            super().__init__(alpha=3)
            self.direction = direction

        def predict(self, X):
            return super().predict(X)[:: self.direction]

    model = Backwards().fit(X, THEMES)
    namesake = type("MultinomialNB", (MultinomialNB,), {})().fit(X, THEMES)
    for refused in model, make_pipeline(model), namesake:
        with pytest.raises(TypeError, match="is a subclass of MultinomialNB"):
            round_trip(refused)
    plain = round_trip(model, as_base=True)
    assert (type(plain), type(model), plain.alpha) == (MultinomialNB, Backwards, 3)
    assert_array_equal(plain.predict(X), model.predict(X)[::-1])


def test_attributes_that_the_user_set_are_kept(tmp_path):
    model = CrossPartition(3, random_state=np.random.RandomState(0)).fit(X, subsets=SUBSETS)
    model.study = {"$array": 0, "year": (2027, np.inf)}
    assert round_trip(model).study == model.study

    with zipfile.ZipFile(FIXTURES / "format1/bottleneck.crosspart") as original:
        members = {name: original.read(name) for name in original.namelist()}
    document = json.loads(members["model.json"])
    document["content"]["state"] |= {"study": "pilot", "predict": "overridden"}
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        for name, data in (members | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, data)
    assert load(tmp_path / "m").study == "pilot"
    assert callable(load(tmp_path / "m").predict)


def test_paths_files_and_pipes(tmp_path):
    model = MultinomialNB().fit(X, THEMES)
    save(model, str(tmp_path / "by path"))
    with (tmp_path / "by file").open("wb") as file:
        save(model, file)
        assert not file.closed
    assert (tmp_path / "by file").read_bytes() == (tmp_path / "by path").read_bytes()

    class Pipe(io.BytesIO):
        seek = None

        def seekable(self):
            return False

    piped = load(Pipe((tmp_path / "by path").read_bytes()))
    assert_array_equal(piped.predict_proba(X), model.predict_proba(X))
    with (tmp_path / "by path").open() as text, pytest.raises(TypeError, match="binary mode"):
        load(text)


def test_what_cannot_be_saved_says_why(tmp_path):
    with pytest.raises(ValueError, match="stem is a function"):
        save(Attributor(stem=lambda word: word).fit(TEXTS, AUTHORS), tmp_path / "m")
    with pytest.raises(ValueError, match="not fitted"):
        save(CrossPartition(), tmp_path / "m")
    with pytest.raises(TypeError, match="give the path second"):
        save(tmp_path / "m", CrossPartition())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("version", RELEASED)
@given(place=st.floats(0, 1, exclude_max=True), truncate=st.booleans())
def test_damage_is_reported_or_harmless(version, place, truncate):
    original = FIXTURES / version / "cross-partition.crosspart"
    data = bytearray(original.read_bytes())
    data[int(place * len(data))] ^= 0x55
    damaged = io.BytesIO(data[: int(place * len(data))] if truncate else data)
    try:
        assert_array_equal(load(damaged).cluster_centers_, load(original).cluster_centers_)
    except ValueError as error:
        assert "truncated or damaged" in str(error)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"version": FORMAT_VERSION + 1}, "newer"),
        ({"version": 1, "content": {"record": "Popen", "state": {}}}, "not a crosspart model"),
        (
            {"version": 2, "model": {"kind": "Popen", "parameters": {}, "fitted": {}}},
            "not a crosspart model",
        ),
    ],
)
def test_foreign_files_are_refused(tmp_path, header, message):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": "crosspart"} | header))
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "m")
