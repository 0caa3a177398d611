import pickle
import unicodedata

import invented
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer

from crosspart._scan import Flag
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
