import io
import pickle
import unicodedata

import invented
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer

from crosspart import _scan, load, save
from crosspart._scan import Flag, Lexicon, Role, Statistic
from crosspart.text import (
    TextVectorizer,
    fold_latin,
    normalize_arabic,
    scan,
    split_chunks,
    tokenize,
)
from crosspart.text.tokens import replace_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("كَتَبَ الوَلَدُ", ["كَتَبَ", "الوَلَدُ"]),
        ("كتاب كتـــاب ـــ", ["كتاب", "كتاب"]),
        ("\ufedb\ufe98\ufe8e\ufe8f \ufefb \ufedb\ufe77\ufe96", ["كتاب", "لا", "كَت"]),
        ("\u200fكت\u061cاب co\u00adoperate", ["كتاب", "cooperate"]),
        ("کتاب\u200cها", ["کتاب\u200cها"]),
        ("résumé RE\u0301SUME\u0301", ["résumé", "résumé"]),
        ("किताब पानी", ["किताब", "पानी"]),
        ("我喜欢读书。", list("我喜欢读书")),
        ("I a و", ["i", "a", "و"]),
        ("Don’t 'say' don't\r\nso\u00a0_now_", ["don't", "say", "don't", "so", "now"]),
        ("ΟΔΟΣ ﬁne \U0001d400b \ud800x\0y", ["οδος", "fine", "ab", "x", "y"]),
        (unicodedata.normalize("NFD", "한국어 が"), ["한국어", "が"]),
    ],
)
def test_words(text, words):
    assert tokenize(text) == words


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("نعم، لماذا؟", 1),
        ('One two. "Three!" Four', 3),
        ("J. Smith paid 3.50 e.g. today", 1),
        ("one\r\ntwo\r\n\r\nthree", 2),
        ("one\r\r\ntwo\r\r\n\r\r\nthree\r\rfour", 3),
        ("好。好", 2),
    ],
)
def test_sentences(text, count):
    assert scan([text]).flagged(Flag.SENTENCE_START).sum() == count


def test_punctuation_and_elongation():
    assert tokenize("نعم، لماذا؟", punctuation=True) == ["نعم", "،", "لماذا", "؟"]
    assert scan(["كتاب كتـاب"]).flagged(Flag.ELONGATED).tolist() == [False, True]


def documents(letters):
    random = np.random.default_rng(0)
    words = [
        *invented.words(300, random, letters, 1 + (letters is invented.LATIN) + 1),
        *invented.words(300, random, letters, 12),
        "A",
        "The",
    ]
    return [
        "",
        *(
            " ".join(random.choice(words, size)) + "."
            for size in [1, 2, 40_000, *random.integers(1, 80, 300)]
        ),
    ]


@pytest.mark.parametrize("letters", [invented.LATIN, invented.ARABIC])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lowercase": False, "binary": True},
        {"min_df": 10, "max_df": 0.08},
        {"stop_words": "english", "ngram_range": (1, 3)},
        {"ngram_range": (2, 2)},
        {"stop_words": ["the"]},
        {"vocabulary": ["the", "absent", "a"]},
        {"analyzer": "char", "ngram_range": (2, 4)},
        {"analyzer": "char", "ngram_range": (9, 9)},
        {"analyzer": "char_wb", "ngram_range": (1, 3)},
        {"analyzer": "char_wb", "ngram_range": (4, 5)},
    ],
)
def test_counts_equal_count_vectorizer(letters, options):
    texts = documents(letters)
    pattern = {} if "analyzer" in options else {"token_pattern": r"\w+"}
    ours, theirs = TextVectorizer(n_threads=3, **options), CountVectorizer(**pattern, **options)
    counts = ours.fit_transform(texts[:200])
    assert (counts != theirs.fit_transform(texts[:200])).nnz == 0
    assert ours.vocabulary_ == theirs.vocabulary_
    assert (
        pickle.loads(pickle.dumps(ours)).transform(iter(texts[200:]))
        != theirs.transform(texts[200:])
    ).nnz == 0
    assert_array_equal(
        TextVectorizer(n_threads=1, **options).fit_transform(texts[:200]).indices, counts.indices
    )


def test_max_features_keeps_the_commonest():
    assert list(TextVectorizer(max_features=2).fit(["c c c a b b"]).get_feature_names_out()) == [
        "b",
        "c",
    ]


@given(
    st.lists(
        st.text(
            st.sampled_from("aBé\u0301ßك\u064eـ\u200f\u200c'’.! \n我\ufefb\U0001f600"), max_size=30
        ),
        min_size=1,
        max_size=5,
    )
)
def test_scans_do_not_depend_on_composition_or_on_where_a_long_text_is_cut(texts):
    text = " x ".join(texts) + " x "
    assert tokenize(unicodedata.normalize("NFD", text)) == tokenize(text)
    repeats = 300_000 // len(text)
    long, short = (
        scan([text * repeats], punctuation=True, n_threads=2),
        scan([text * 2], punctuation=True),
    )
    period = len(short.tokens) // 2
    assert_array_equal(long.tokens[period:], np.tile(short.tokens[period:], repeats - 1))


def test_character_ngrams_are_normalised():
    counts = TextVectorizer(analyzer="char", ngram_range=(1, 3)).fit_transform(
        ["ré s'il كتاب", "Re\u0301\r\ns’il كتـاب"]
    )
    assert_array_equal(*counts.toarray())


@pytest.mark.parametrize("gap", ["", " "])
def test_a_long_text_is_normalised_like_a_short_one(gap):
    plain = ("é한لا" + gap) * 20_000
    texts = [plain, unicodedata.normalize("NFD", plain).replace("لا", "\ufefb")]
    assert_array_equal(
        *TextVectorizer(analyzer="char", ngram_range=(1, 3)).fit_transform(texts).toarray()
    )


def test_bad_texts_are_named():
    for texts, message in [
        ("one string", "Iterable"),
        (b"bytes", "read_text"),
        (["a", None], "text 1 is None"),
        (["a", "b" * 20_000], "text 1 has a word"),
        (["..."], "empty vocabulary"),
    ]:
        with pytest.raises(ValueError, match=message):
            TextVectorizer().fit(texts)


def test_chunks_cover_their_texts():
    texts = ['"' + "word, " * 950, "", "short"]
    chunks, source = split_chunks(texts, 300)
    assert source.tolist() == [0, 0, 0, 1, 2]
    assert "".join(chunks) == "".join(texts)
    assert [len(tokenize(chunk)) for chunk in chunks] == [316, 317, 317, 0, 1]


def test_respellings():
    assert [fold_latin(word) for word in ("qurán", "kṛishṇa", "किताब", "йод")] == [
        "quran",
        "krishna",
        "किताब",
        "йод",
    ]
    assert normalize_arabic("أحمد إلى آية شىء مدرسةٌ") == "احمد الي ايه شئ مدرسهٌ"


def test_listed_terms_match_only_themselves():
    assert TextVectorizer(vocabulary=["c++", "Plan"]).transform(["plan c"]).toarray().tolist() == [
        [0, 1]
    ]
    assert list(
        TextVectorizer(stop_words="english").fit(["It’s late, we don't know"]).vocabulary_
    ) == ["know", "late"]


@pytest.mark.parametrize("n_texts", [1, 3, 200])
def test_new_texts_are_counted_alike_in_any_number(n_texts):
    words = invented.words(5000, np.random.default_rng(0))
    vectorizer = TextVectorizer().fit([" ".join(words), "résumé"])
    counts = vectorizer.transform(
        [f"{words[7]} RE\u0301SUME\u0301 unseen résumé {words[7]} {words[9]}"] * n_texts
    )
    counts.check_format(full_check=True)
    expected = np.zeros(5001, int)
    expected[[vectorizer.vocabulary_[word] for word in (words[7], "résumé", words[9])]] = 2, 2, 1
    assert_array_equal(counts.toarray(), [expected] * n_texts)
    assert vectorizer.transform([""] * n_texts).nnz == 0 < counts.nnz


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("", ""),
        (" Don’t, 'say'\r\nÉTÉ2.", " <Don’t>, '<say>'\r\n<ÉTÉ2>."),
        ("\u200fكت\u061cاب\u200f، كتـابـ ــ", "\u200f<كت\u061cاب>\u200f، <كتـابـ> ــ"),
        ("ﬁne_ 我好 \U0001d400b\ud800", "<ﬁne>_ <我><好> <\U0001d400b>\ud800"),
    ],
)
def test_words_are_replaced_as_they_are_written(text, marked):
    assert replace_words([text, text], "<{}>".format) == [marked, marked]


def test_each_distinct_word_of_long_texts_is_respelled_once():
    asked = []

    def respell(word):
        asked.append(word)
        return word[::-1]

    texts = ["The cat; the  cat.\n" * 30_000, "", "cat"]
    assert replace_words(iter(texts), respell) == ["ehT tac; eht  tac.\n" * 30_000, "", "tac"]
    assert asked == ["The", "cat", "the"]


@pytest.mark.parametrize(
    "options",
    [
        {"stop_words": "english", "ngram_range": (1, 2)},
        {"vocabulary": {"Cat": 1, "DOG": 0}},
        {"analyzer": "char_wb", "ngram_range": (2, 3), "dtype": np.float32},
    ],
)
def test_a_loaded_vectorizer_counts_alike(options):
    texts = ["The cat isn't a dog", "A dog, the dog"]
    vectorizer, file = TextVectorizer(**options).fit(texts), io.BytesIO()
    save(vectorizer, file)
    loaded = load(file)
    assert loaded.vocabulary_ == vectorizer.vocabulary_
    assert loaded.transform(texts).dtype == vectorizer.dtype
    assert_array_equal(loaded.transform(texts).toarray(), vectorizer.transform(texts).toarray())
    assert clone(loaded).fit(texts).vocabulary_ == vectorizer.vocabulary_


def test_a_vectorizer_refuses_what_its_kernels_cannot_count():
    with pytest.raises(NotFittedError):
        TextVectorizer().transform(["a b"])
    vectorizer = TextVectorizer(ngram_range=(1, 2)).fit(["a b"])
    saved = vectorizer.to_saved()
    with pytest.raises(ValueError, match="differ in number"):
        TextVectorizer.from_saved(saved._replace(fitted=saved.fitted | {"given_names": ["a"]}))
    vectorizer.set_params(ngram_range=(0, 2))
    with pytest.raises(ValueError, match="ngram_range"):
        TextVectorizer.from_saved(vectorizer.to_saved())
    with pytest.raises(ValueError, match="from 0 to 2"):
        vectorizer.transform(["a b"])


@pytest.mark.parametrize(
    ("vocabulary", "message"),
    [
        ([], "is empty"),
        (["a", " "], "' ' has no word"),
        (["Cat", "cat"], "'cat' is the same term as 'Cat'"),
        ({"a": 0, "b": 2}, "without gaps"),
    ],
)
def test_bad_vocabularies_are_explained(vocabulary, message):
    with pytest.raises(ValueError, match=message):
        TextVectorizer(vocabulary=vocabulary).fit(["a"])


@given(st.lists(st.builds(str.__add__, st.sampled_from(["", "a" * 14]), st.text("abé我"))))
def test_a_lexicon_sorts_and_finds_short_and_long_strings(strings):
    lexicon, ids = _scan.number_strings(strings)
    assert lexicon.strings() == sorted(set(strings))
    assert lexicon.strings(ids) == strings
    assert lexicon.lengths()[ids].tolist() == [len(string) for string in strings]
    assert lexicon.find(Lexicon([*lexicon.strings(), "z"])).tolist() == [*range(len(lexicon)), -1]


def whole_texts(*texts):
    """The lexicon of some texts, and their tokens, starts and ends as the kernels take them."""
    tokens = scan(texts)
    return tokens.lexicon, (tokens.tokens, tokens.bounds[:-1], tokens.bounds[1:])


def test_usage_statistics():
    lexicon, rows = whole_texts("the Nile 7, a nile. Nile the nile")
    assert lexicon.strings() == ["7", "a", "nile", "the"]
    role = np.array([Role.NUMBER, 0, 0, Role.COMMONEST], np.uint8)
    (nile,) = _scan.count_usage(*rows, np.array([-1, -1, 0, -1], np.int32), role, 1, 4)
    expected = {
        Statistic.COUNT: 4,
        Statistic.INSIDE: 3,
        Statistic.CAPITALISED: 1,
        Statistic.BEFORE_MARK: 2,
        Statistic.AFTER_COMMONEST: 2,
        Statistic.BLOCKS: 2,
        Statistic.EXPECTED_BLOCKS: 2 * (1 - 0.5**4),
        Statistic.MOST_IN_A_ROW: 4,
    }
    assert {statistic: nile[statistic] for statistic in expected} == expected


def test_phrases_stop_at_punctuation():
    lexicon, rows = whole_texts("red sea of reeds, red")
    assert lexicon.strings() == ["of", "red", "reeds", "sea"]
    is_content = np.array([0, 0, 1, 1, 1], np.uint8)
    phrases = _scan.list_phrases(*rows, np.arange(4, dtype=np.int32), is_content)
    slots = (phrases[:, None] >> [42, 21, 0]) % 2**21
    assert slots.tolist() == [[2, 0, 4], [4, 1, 3]]


def test_affixes_leave_two_characters():
    ids, affixes = _scan.find_affixes(Lexicon(["éaté", "to"]), 3, None, 1)
    assert affixes.strings() == ["é-", "-é", "éa-", "-té"]
    assert ids.tolist() == [[0, 1, 2, 3, -1, -1], [-1] * 6]
