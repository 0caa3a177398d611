import io
import re
from collections import Counter

import invented
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_mutual_info_score as ami

from crosspart import CrossPartition, find_themes, load, save

CORPUS, THEME_OF, PARTICLES = invented.themed_corpus()


@pytest.fixture(scope="module")
def themes():
    return find_themes(CORPUS, 4)


@pytest.mark.parametrize("letters", [invented.LATIN, invented.ARABIC])
def test_planted_themes_and_their_number_are_found_in_any_script(letters):
    corpus, theme_of, particles = invented.themed_corpus(letters)
    themes = find_themes(corpus)
    label_of = {
        member.name: number for number, theme in enumerate(themes) for member in theme.members
    }
    assert len(themes) == 4
    assert ami(list(theme_of.values()), [label_of[term] for term in theme_of]) == pytest.approx(1)
    assert not label_of.keys() & set(particles)


def test_contexts_are_five_words_within_the_sentence():
    text = "aaa bbb kkk ddd eee fff Holy Spirit ggg. Hhh holy iii\n\njjj holy spirit holy. "
    elements = find_themes(
        {"x": [text * 2], "y": [text]}, 2, terms=["HOLY  spirit", "iii", "absent"]
    ).elements
    row = {
        word: count
        for word, count in zip(elements.features, elements.counts.toarray()[2], strict=True)
        if count
    }
    assert elements.names == ["holy spirit", "iii"] * 2
    assert row == Counter(["bbb", "kkk", "ddd", "eee", "fff", "ggg", "jjj", "holy"])
    assert "absent" in elements.notes[0]


def test_collocations_are_terms_and_debris_is_not():
    term = next(iter(THEME_OF))
    corpus = {
        source: [
            text.replace(term, "holy spírit").replace(".", " (cf. xiv. 12).", 20) for text in texts
        ]
        for source, texts in CORPUS.items()
    }
    names = set(find_themes(corpus, 4, fold_diacritics=True).elements.names)
    assert "holy spirit" in names
    assert not names & {"cf", "xiv", "12", "holy"}


def test_analogues_share_a_theme(themes):
    term = next(iter(THEME_OF))
    few = find_themes(CORPUS, 4, terms=list(THEME_OF)[1:])
    found = few.analogues(term.upper(), subset="North", n=3)
    assert list(found) == ["south", "west"]
    assert {THEME_OF[one.name] for near in found.values() for one in near} == {THEME_OF[term]}
    assert found["south"][0].shared
    with pytest.raises(ValueError, match="'nowhere' is not in use"):
        themes.analogues("nowhere")


def test_examples_scores_and_views(themes):
    for name, examples in zip(themes.elements.names, themes.examples, strict=True):
        assert {example[2] for example in examples} == {name}
    assert themes.score(THEME_OF, max_clusters=5)[4] == 1
    assert list(themes.hierarchy) == [2, 3, 4]
    assert themes[0].members[0].name in themes._repr_html_()


def test_documents():
    by_theme = {
        source: {
            f"{theme}-{part}": ". ".join(
                s for s in text.split(".") if s and THEME_OF[s.split()[2][:-1]] == theme
            )
            for theme in range(4)
            for part, text in enumerate(texts)
        }
        for source, texts in CORPUS.items()
    }
    themes = find_themes(by_theme, 4, of="documents")
    assert sorted(
        "".join({member.name[0] for member in theme.members}) for theme in themes
    ) == list("0123")
    assert themes.predict_proba([by_theme["west"][themes[2].members[0].name]]).argmax() == 2
    assert find_themes(CORPUS, 2, of="documents", passage_words=350).elements.names[:2] == [
        "0 #1",
        "0 #2",
    ]


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        ({"one": CORPUS["north"]}, "at least two subsets"),
        (
            {"a": CORPUS["north"], "b": invented.themed_corpus(invented.ARABIC)[0]["north"]},
            "no words in common",
        ),
        ({"a": "some words here", "b": "some words there"}, "too little text"),
        ({"a": CORPUS["north"], "b": "..."}, "'b' has no words"),
    ],
)
def test_unusable_corpora_say_what_is_needed(corpus, message):
    with pytest.raises(ValueError, match=message):
        find_themes(corpus, 3)


def test_a_name_that_one_work_keeps_to_itself_is_no_key_term():
    corpus, theme_of, _ = invented.themed_corpus(n_sentences=9000)
    hero, shared = list(theme_of)[:2]
    for source, texts in corpus.items():
        works = [
            " ".join(texts[first : first + 30]).replace(shared, shared.title())
            for first in (0, 30, 60)
        ]
        corpus[source] = [re.sub(rf"\w+ {hero}", "Heathcliff", works[0]), *works[1:]]
    with_names, without = (
        set(find_themes(corpus, 4, n_terms=30, names=names).elements.names)
        for names in (True, False)
    )
    assert "heathcliff" not in with_names
    assert shared in with_names - without


def test_overlapping_terms_may_outnumber_the_words():
    text = "alpha beta gamma " * 300
    terms = ["alpha", "beta", "gamma", "alpha beta", "beta gamma", "alpha beta gamma"]
    themes = find_themes({"a": text, "b": text}, 1, terms=terms)
    assert themes.elements.sizes.tolist() == [300] * 12


def test_the_model_is_the_public_estimator(themes):
    file = io.BytesIO()
    save(themes, file)
    for one in themes, load(file):
        assert {type(model) for model in [one.model, *one.hierarchy.values()]} == {CrossPartition}
        assert one.hierarchy[4] is one.model
        again = clone(one.model).fit(one.elements.counts, subsets=one.elements.subset_of)
        assert (again.membership_ == one.model.membership_).all()
