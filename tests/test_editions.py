"""What an edition adds to a text, and how a folder is laid out, must not change a verdict."""

import re

import invented
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from crosspart import Attributor, evaluate, read_corpus
from crosspart.authorship.chunks import ScannedTexts
from crosspart.authorship.folding import all_variants
from crosspart.authorship.repeats import NO_TEXT, Shingles, find_repeats
from crosspart.text import scan, split_chunks, tokenize
from crosspart.text.markup import strip_markup
from crosspart.text.tokens import TokenRanges

WRITERS = invented.Writers(letters=invented.ARABIC)
KNOWN = {name: [WRITERS.write(a) for _ in range(3)] for a, name in enumerate(WRITERS.names)}
QUERIES = [WRITERS.write(author, 2000) for author in range(4)]
LICENCE = invented.Writers(seed=9).write(0, 1500)


@pytest.fixture(scope="module")
def clean():
    return Attributor().fit(KNOWN)


def lines(text):
    return re.findall(r".{1,60}(?:\s|$)", text)


def gutenberg(text):
    mark = "*** {} OF THE PROJECT GUTENBERG EBOOK X ***"
    return f"Title: X\n{mark.format('START')}\n{text}\n{mark.format('END')}\n{LICENCE}"


def openiti(text):
    body = "\n~~".join(
        line + "PageV01P001 ms12 " * (n % 9 == 0) for n, line in enumerate(lines(text))
    )
    return f"######OpenITI#\n#META# 020.BookTITLE :: كتاب\n#META#Header#End#\n### | \n# {body}"


def html(text):
    body = "".join(f'<p class="x">{line}&nbsp;</p>' for line in lines(text))
    return f"<!doctype html><head><style>p {{ color: red }}</style></head>{body}"


EXACT = {
    "Gutenberg": gutenberg,
    "OpenITI": openiti,
    "HTML": html,
    "hyphens": lambda text: re.sub(r"(.{40,50}\w)(\w)", "\\1-\r\n\\2", text),
    "spaced hyphens": lambda text: re.sub(r"(.{40,50}\w)(\w)", "\\1¬\n\n\\2", text),
    "TEI": lambda text: re.sub(r"(.{40,50}\w)(\w)", '\\1-\n <lb break="no"/>\\2', text),
    "Persian": lambda text: text.translate(str.maketrans("كي", "کی")),
    "hamzas": lambda text: text.replace(" ا", " أ"),
    "line numbers": lambda text: "".join(f"{n} {line}\n" for n, line in enumerate(lines(text))),
    "tildes": lambda text: "\n~".join(lines(text)),
    "quotes": lambda text: text.replace(". ", ". ‘ "),
}
CLOSE = {
    "licence": lambda text: f"{LICENCE[:900]}\n{text}\n{LICENCE[900:]}",
    "running heads": lambda text: "".join(
        line + "\nscanned by the library\n" * (n % 20 == 0) for n, line in enumerate(lines(text))
    ),
    "no punctuation": lambda text: re.sub(r"[.,،]", " ", text),
}


@pytest.mark.parametrize("name", [*EXACT, *CLOSE])
def test_dressed_texts_get_the_verdicts_of_the_bare_ones(clean, name):
    dress = (EXACT | CLOSE)[name]
    model = Attributor().fit(KNOWN | {"author0": list(map(dress, KNOWN["author0"]))})
    dressed = list(map(dress, QUERIES))
    assert [verdict.author for verdict in model.attribute(dressed)] == WRITERS.names
    tolerance = 1e-4 if name in EXACT else 0.03
    assert_allclose(model.predict_proba(dressed), clean.predict_proba(QUERIES), atol=tolerance)
    assert model.notes_ or name in ("Persian", "hamzas", "line numbers", "quotes")


@pytest.mark.parametrize("name", ["Gutenberg", "Persian", "licence"])
def test_the_papers_models_are_not_misled_either(name):
    dress = (EXACT | CLOSE)[name]
    known = KNOWN | {"author0": list(map(dress, KNOWN["author0"]))}
    model = Attributor(model="multinomial", chunk_words=500).fit(known)
    assert model.predict(list(map(dress, QUERIES))).tolist() == WRITERS.names


def test_short_letters_under_one_licence_are_not_copies():
    letters = {name: [f"{text[:900]} {LICENCE}" for text in own] for name, own in KNOWN.items()}
    notes = " ".join(Attributor().fit(letters).notes_)
    assert "recur in other texts" in notes and "copies" not in notes


def test_copies_count_once_and_are_named(clean):
    doubled = {name: own + [text.upper() + "\n" for text in own] for name, own in KNOWN.items()}
    model = Attributor().fit(doubled)
    assert_allclose(model.predict_proba(QUERIES), clean.predict_proba(QUERIES), atol=1e-4)
    assert "author2/4 = author2/1" in model.notes_[0]


def one_hand_under_four_names():
    return {name: [WRITERS.write(0, 4000) for _ in range(3)] for name in WRITERS.names}


def in_chapters(pattern):
    def lay_out(number, text):
        chapters, _ = split_chunks([text], 1000)
        return {pattern.format(number, chapter): part for chapter, part in enumerate(chapters)}

    return lay_out


def with_variants(number, text):
    words = text.split()
    words[::25] = ["variant"] * len(words[::25])
    return {f"{number}.txt": text, f"other edition {number}.txt": " ".join(words)}


@pytest.mark.parametrize(
    "lay_out",
    [
        in_chapters("book {}/{}.txt"),
        in_chapters("book {} - Chapter {}.txt"),
        lambda number, text: {f"{number}.txt": text, f"copy {number}.txt": text},
        lambda number, text: {f"whole {number}.txt": text} | in_chapters("{}_{}.txt")(number, text),
        with_variants,
    ],
    ids=["folders", "names", "copies", "whole and parts", "variants"],
)
def test_no_layout_lets_evaluate_recognise_works(lay_out, tmp_path):
    for name, own in one_hand_under_four_names().items():
        for number, text in enumerate(own):
            for file, part in lay_out(number, text).items():
                (tmp_path / name / file).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name / file).write_text(part, "utf-8")
    result = evaluate(tmp_path, chunk_words=500)
    assert len(result.fold_accuracy) == 3
    assert result.accuracy < 0.6
    assert result.notes


def test_numbered_files_and_titles_with_slashes_stay_apart(tmp_path):
    for file in (
        "Ann/01.txt",
        "Ann/march 1.txt",
        "Ann/march 2.txt",
        "Ann/emma_ch1.txt",
        "Ann/part iv.txt",
        "Ann/x_Chapter_IX.txt",
        "Ann/part in.txt",
    ):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text("words")
    assert read_corpus(tmp_path).works == [
        "01",
        "emma",
        "march 1",
        "march 2",
        "part in",
        "chapters",
        "x",
    ]
    (tmp_path / "t.csv").write_text("text,author,title\nx,Ann,1/2\ny,Ann,1/3\n")
    assert read_corpus(tmp_path / "t.csv").works == ["1/2", "1/3"]


def test_a_text_that_is_filed_among_the_known_says_where():
    model = Attributor().fit(KNOWN | {"author3": [*KNOWN["author3"], QUERIES[0]]})
    verdict = model.attribute(QUERIES[0])
    assert (verdict.outcome, verdict.author) == ("already known", None)
    assert verdict.repeats == [(0, 2000, "author3/3", "author3")]
    assert str(verdict) == "text: already known (in author3/3)"


@pytest.mark.parametrize("step", [200, 30, 15])
def test_another_edition_of_a_known_text_is_known_too(clean, step):
    words = KNOWN["author1"][0].split()
    words[::step] = ["variant"] * len(words[::step])
    assert clean.attribute(" ".join(words)).outcome == "already known"


def test_joined_gutenberg_files_keep_every_book():
    joined = gutenberg(QUERIES[0]) + "\n" + gutenberg(QUERIES[1])
    assert strip_markup(joined).text.split() == QUERIES[0].split() + QUERIES[1].split()
    assert strip_markup(joined + QUERIES[2] * 3).text.endswith(QUERIES[2])


def test_a_quotation_is_no_evidence_and_has_its_own_stretch(clean):
    words = QUERIES[0].split()
    quoted = " ".join(words[:700] + KNOWN["author2"][1].split()[:2500] + words[700:])
    verdict = clean.attribute(quoted)
    ((start, end, source, _),) = verdict.repeats
    assert (verdict.author, verdict.n_words, source) == ("author0", 4500, "author2/1")
    assert (start, end) == pytest.approx((700, 3200), abs=30)
    assert [one[:3] for one in verdict.rolling if one.author != "author0"] == [
        (start, end, "author2")
    ]
    edges = [(one.start, one.end) for one in verdict.rolling]
    assert [0, *(end for _, end in edges)] == [*(start for start, _ in edges), 4500]


def test_a_text_under_two_authors_counts_for_neither():
    texts = [KNOWN["author0"][0], KNOWN["author1"][0], KNOWN["author0"][0], ""]
    tokens = scan(texts, punctuation=True)
    repeats = find_repeats(tokens, np.array([0, 1, 1, 1]), np.zeros(4, bool))
    assert repeats.original.tolist() == [NO_TEXT] * 4
    assert repeats.passages.text.tolist() == [0, 2]
    assert repeats.passages.ends.tolist() == tokens.bounds[[1, 3]].tolist()


def plain_shingles(words):
    base, prime, size = 0x9E3779B97F4A7C15, 0x100000001B3, 2**64
    hashes = []
    for word in words:
        value = 0xCBF29CE484222325
        for byte in word.encode():
            value = (value ^ byte) * prime % size
        hashes.append((value ^ value >> 32) * base % size)

    def polynomial(values, factor):
        return sum(one * factor**power for power, one in enumerate(values[::-1])) % size

    windows = [polynomial(hashes[start : start + 8], base) for start in range(len(words) - 7)]
    return [one for one in windows if one < size // 8] + [polynomial(hashes, prime)]


def test_shingles_follow_their_equations():
    texts = [QUERIES[0][:2000], "", "Too short.", "!", LICENCE[:900]]
    expected = [one for text in texts for one in plain_shingles(tokenize(text))]
    assert Shingles.of(scan(texts, punctuation=True)).hashes.tolist() == expected


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.text("ab ,\nأé", max_size=40), st.integers(0, 20), st.integers(0, 20))
def test_cutting_out_a_passage_keeps_strings_and_tokens_together(text, start, length):
    text = text.replace(",", " , ")  # so that no cut joins two words
    scanned = ScannedTexts.scan(["x", text], None, keep_strings=True, n_threads=1)
    start, end = np.minimum([1 + start, 2 + start + length], len(scanned.tokens.tokens))
    cut = scanned.without(TokenRanges(np.array([1]), np.array([start]), np.array([end])))
    again = scan(cut.strings, punctuation=True, places=True)
    assert again.lexicon.strings(again.ids) == cut.tokens.lexicon.strings(cut.tokens.ids)
    assert again.places.tolist() == cut.tokens.places.tolist()


def test_variant_letters_and_marks_are_folded():
    tokens = all_variants().apply(scan(["Été — إلَى کتابة ١٢؟ Straße \u064e"], punctuation=True))
    expected = ["ete", "-", "الي", "كتابه", "12", "?", "strasse"]
    assert tokens.lexicon.strings(tokens.ids)[:7] == expected


def test_evidence_is_shown_as_it_is_written():
    def accented(text):
        return text.replace("a", "á").replace("e", "é")

    writers = invented.Writers()
    texts, authors = writers.known()
    verdict = (
        Attributor().fit(list(map(accented, texts)), authors).attribute(accented(writers.write(0)))
    )
    shown = " ".join(word for word, _ in verdict.words_for)
    assert shown == accented(shown) != shown.replace("á", "").replace("é", "")


@pytest.mark.parametrize(
    "text",
    ["if a < b and c > d", "<3 you >", "R&D; Q&A", "a well - known\nfact", "3-\n4", "# 1 ~ 2 ms12"],
)
def test_what_only_looks_like_markup_stays(text):
    assert strip_markup(text) == (text, [])


@pytest.mark.parametrize(
    "unit", ["<a ", "<a b=c ", "<head>", "<!", "&a", "a- ", "#META# ![", "*** "]
)
def test_markup_that_never_closes_cannot_hang(unit):
    assert len(strip_markup(unit * 100_000).text) <= len(unit) * 100_000
