import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosspart import Attributor, load, save
from crosspart.datasets import make_authors
from crosspart.text import arabic_stemmer

ROOTS = ["كتب", "قول", "بيع", "رمي", "دعو", "مد", "سأل", "وعد", "دحرج", "خ ر ج"]
STEM = arabic_stemmer("khoja", roots=ROOTS)


@pytest.mark.parametrize(
    ("words", "root"),
    [
        ("كتب الكتاب وبالمكتبات فسيكتبونها كَاتِبٌ كتـــاب", "كتب"),
        ("استخراج المستخرجون أخرجناهم تخريج", "خرج"),
        ("قال يقولون أقوال قائل قلت", "قول"),
        ("باع يبيع", "بيع"),
        ("رمى يرمون", "رمي"),
        ("دعا يدعو", "دعو"),
        ("مد يمد امتداد", "مدد"),
        ("سأل مسؤول أسئلة", "سءل"),
        ("وعد يعد ميعاد", "وعد"),
        ("تدحرج", "دحرج"),
    ],
)
def test_words_are_reduced_to_their_roots(words, root):
    assert {word: STEM(word) for word in words.split()} == dict.fromkeys(words.split(), root)


@pytest.mark.parametrize("word", ["", "قد", "الشمس", "book", "كتب2", "ب" * 100, "😀", "\u064e"])
def test_particles_and_words_without_a_root_are_left(word):
    assert STEM(word) == word


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text("اويكتبقلمنءأىة\u064e", max_size=26))
def test_only_listed_roots_are_given(word):
    assert STEM(word) in {word, "مدد", "سءل", "خرج", *ROOTS}


def test_roots_come_from_a_file_or_the_extra(tmp_path):
    (tmp_path / "roots.txt").write_text("\ufeff1. كتب,\r\nقول", "utf-8")
    assert copy.deepcopy(arabic_stemmer("khoja", roots=tmp_path / "roots.txt"))("مقال") == "قول"
    (tmp_path / "old.txt").write_text("كتب", "cp1256")
    with pytest.raises(ValueError, match=r"old\.txt is not UTF-8"):
        arabic_stemmer("khoja", roots=tmp_path / "old.txt")
    with pytest.raises(ValueError, match="no Arabic root"):
        arabic_stemmer("khoja", roots=["book"])
    with pytest.raises(ValueError, match="only the khoja stemmer"):
        arabic_stemmer("isri", roots=ROOTS)
    pytest.importorskip("tashaphyne")
    assert arabic_stemmer("khoja")("والمعلمون") == "علم"


def test_a_saved_attributor_keeps_its_roots(tmp_path):
    known = make_authors(random_state=0)
    known["Ann"] = [text.replace(". ", " الكاتب. ") for text in known["Ann"]]
    model = Attributor(model="multinomial", stem="khoja", roots=ROOTS, normalize=True).fit(known)
    save(model, tmp_path / "model")
    text = make_authors(random_state=1)["Ann"][0].replace(". ", " مكتوبة. ")
    assert load(tmp_path / "model").attribute(text).words_for[0].word == "word: كتب"
