"""Files as people save and type them."""

import json
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from crosspart.io import files, matrix_csv, read_corpus, read_matrix, read_terms, writing
from crosspart.io.labels import read_labels
from crosspart.io.lists import read_reference

CLEAN = "name,source,a,b,c\nr1,Zürich,1.5,0,2\nr2,Genf,0,3,1\nr3,Zürich,4,1,0\n"
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Counts, by town\n\n" + CLEAN,
    "padded title": "Counts,,,,\n,,,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n,,,,\n\n"),
    "blank columns": CLEAN.replace("\n", ",,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "decomposed": CLEAN.replace("ü", "u\u0308", 1),
    "no corner": CLEAN.removeprefix("name,"),
    "repeated header": CLEAN.replace("r3", "name,source,a,b,c\nr3"),
}


def write(folder, name, text, encoding="utf-8"):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("variant", SAVED)
def test_saved_matrices_read_as_the_clean_one(tmp_path, variant, encoding):
    matrix = read_matrix(write(tmp_path, "M.CSV", SAVED[variant], encoding), "Source")
    assert_array_equal(matrix.X, [[1.5, 0, 2], [0, 3, 1], [4, 1, 0]])
    assert (matrix.subsets, matrix.features, matrix.row_names) == (
        ["Zürich", "Genf", "Zürich"],
        list("abc"),
        ["r1", "r2", "r3"],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1.5", '"1,500"'), "line 2: column 'a'.*thousands or decimals"),
        (CLEAN.replace(",3,", ",,"), "line 3: column 'b' is blank"),
        (CLEAN.replace(",3,", ",n/a,"), "line 3: column 'b' has 'n/a'"),
        (CLEAN.replace(",3,", ",-3,"), "line 3.*negative"),
        (CLEAN.replace("Genf", ""), "line 3: the subset label is missing"),
        (CLEAN.replace("Genf", "zürich"), "only in case"),
        (CLEAN.replace(",3,1", ",3"), "line 3: 4 cells"),
        (CLEAN + "Total,all,5.5,4,3\n", "totals"),
        (CLEAN.replace("r2", '"r2'), "quotation mark"),
        ("\n", "empty"),
    ],
)
def test_doubtful_matrices_name_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_matrix(write(tmp_path, "m.csv", text), "source")


@pytest.mark.parametrize(
    "text",
    [
        ",name,subset\n2,r3,x\n0,r1,x\n1,r2,y",
        "subset,id\ny,r2\nx,r1\nx,r3",
        '"v"\n"1" "x"\n"2" "y"\n"3" "x"',
        "# towns\n# in order\nx\ny\nx",
        "x\ny\nx",
        "x \r\n\r\ny\r\nx\r\n\r\n",
        "town\nx\ny\nx\n",
        "id,subset\nr3,x\nr1,x\nr2,y\n",
        ",0\n0,x\n1,y\n2,x\n",
    ],
)
def test_label_files(tmp_path, text):
    assert read_labels(write(tmp_path, "l.txt", text), 3, ["r1", "r2", "r3"]) == ["x", "y", "x"]
    with pytest.raises(ValueError, match=r"labels, but the matrix has 9 rows|out of order"):
        read_labels(tmp_path / "l.txt", 9)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([f"{n}. {'xy'[n % 2]}" for n in range(6)], "every row a different label"),
        (["region", *"xyxyx"], "if 'region' is a heading"),
        (["Smith, John", "Stuart, John"] * 3, "put quotes around"),
        ([f"{n},{'xy'[n % 2]}" for n in (0, 3, 1, 2, 5, 4)], "out of order"),
    ],
)
def test_doubtful_label_files(tmp_path, lines, message):
    with pytest.raises(ValueError, match=message):
        read_labels(write(tmp_path, "l.txt", "\n".join(lines)), 6)


GRID = np.random.default_rng(0).poisson(2, (8, 4))


@pytest.mark.parametrize(
    ("header", "before", "after", "separator"),
    [
        ("", "", "", " "),
        ("no,cell,x,id", "", "", ","),
        ("word,2001,2002,2003,2004", "w{n},", "", ","),
        (",doc_id,a,b,c,d", "{n},7{n},", "", ","),
        ("year,id,a,b,c,d", "1999,7{n},", "", ","),
        ("doc,a,b,c,d", "1,", "", ","),
        ("serial,a,b,c,d", "{n},", "", ","),
        ("a,b,c,d,All", "", ",{total}", ","),
        ('"a" "b" "c" "d"', '"r{n}" ', "", " "),
    ],
)
def test_only_the_counts_are_counted(tmp_path, header, before, after, separator):
    lines = [
        (before + separator.join(map(str, row)) + after).format(n=n, total=row.sum())
        for n, row in enumerate(GRID)
    ]
    assert_array_equal(read_matrix(write(tmp_path, "m.csv", "\n".join([header, *lines]))).X, GRID)


@pytest.mark.parametrize("scale", [1, 1e-12])
def test_words_that_could_head_ids_stay_features(tmp_path, scale):
    counts = pd.DataFrame(
        np.arange(40).reshape(10, 4) ** 2 * scale, columns=["the", "no", "name", "x"]
    )
    counts.to_csv(tmp_path / "m.csv")
    assert_array_equal(read_matrix(tmp_path / "m.csv").X, counts)
    assert read_matrix(write(tmp_path, "m.csv", "x,y,z\n1,0,0\n0,1,0\n0,0,1\n1,1,1")).X.shape == (
        4,
        3,
    )


def test_joined_files_with_years_for_a_header(tmp_path):
    part = "word,2001,2002,2003\n" + "".join(f"w{n},1,{n % 3},2\n" for n in range(20))
    assert read_matrix(write(tmp_path, "m.csv", part * 2)).X.shape == (40, 3)


def test_a_row_of_totals_is_known_by_its_sums(tmp_path):
    np.savetxt(tmp_path / "m.txt", [*GRID, GRID.sum(axis=0)])
    with pytest.raises(ValueError, match=r"line 9.*totals"):
        read_matrix(tmp_path / "m.txt")


@pytest.mark.parametrize(
    "text",
    [
        "god\nholy spirit\nsoul",
        "Term\r\ngod \r\n\r\nholy spirit\r\nsoul\r\ngod",
        "god, holy spirit, soul\n",
        "god\nholy spirit، soul,\n",
        "# mine\n1. god # first\n2. holy spirit\n3. soul",
        ",0\n0,god\n1,holy spirit\n2,soul",
        '["god", "holy spirit", "soul"]',
        "Counts\nword,count\ngod,9\nholy spirit,4\nsoul,2",
        "term,cluster,category\ngod,a,x\nholy spirit,a,y\nsoul,b,x",
    ],
)
def test_term_lists(tmp_path, text):
    assert read_terms(write(tmp_path, "t.txt", text, "utf-8-sig")) == ["god", "holy spirit", "soul"]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("name, god\nlaw, soul", ["name", "god", "law", "soul"]),
        ("word\nword\ngod", ["word", "god"]),
        ("keyword,score\ngod,0.5\nlove,0.3", ["god", "love"]),
        ("#metoo, C#\n#blm", ["#metoo", "C#", "#blm"]),
        ('term\n"Smith, John"\n"10,000 things"', ["Smith, John", "10,000 things"]),
        ("war, 1914\npeace, 1918", ["war", "1914", "peace", "1918"]),
        ("a b c d e f g h", list("abcdefgh")),
    ],
)
def test_terms_that_look_like_something_else(tmp_path, text, terms):
    assert read_terms(write(tmp_path, "t.txt", text)) == terms


@pytest.mark.parametrize(
    ("rows", "message"), [("god,A\ngod,B", "line 3"), ("god,A\nsoul,a", "only in case")]
)
def test_a_reference_must_agree_with_itself(tmp_path, rows, message):
    with pytest.raises(ValueError, match=message):
        read_reference(write(tmp_path, "r.csv", f"term,cluster\n{rows}"))


def test_folders_say_what_they_skipped(tmp_path):
    for name in ".DS_Store", "._a.txt", "Thumbs.db", "scan.pdf":
        write(tmp_path, f"Ann/{name}", "\0")
    write(tmp_path, "Ann/A.TXT", "one", "utf-16")
    write(tmp_path, "Ann/empty.txt", "\n")
    write(tmp_path, unicodedata.normalize("NFD", "René/résumé.txt"), "two", "utf-8-sig")
    corpus = read_corpus(tmp_path)
    assert corpus.documents == [("Ann", "A", "one"), ("René", "résumé", "two")]
    assert len(corpus.skipped) == 5
    assert "Ann/scan.pdf" in str(corpus)


def test_flat_folders(tmp_path):
    for name in "Ann_One", "Ann_Two_b", "Bo_One":
        write(tmp_path, f"{name}.txt", name)
    assert [document[:2] for document in read_corpus(tmp_path).documents] == [
        ("Ann", "One"),
        ("Ann", "Two_b"),
        ("Bo", "One"),
    ]
    write(tmp_path, "plain.txt", "text")
    assert len(read_corpus(tmp_path)) == 4
    write(tmp_path, "Bo_Two.txt", "text")
    with pytest.raises(ValueError, match=r"plain\.txt is not named Author_Work"):
        read_corpus(tmp_path)


@pytest.mark.parametrize(
    ("encoding", "text"), [("cp1256", "كتاب جميل"), ("cp1252", "café"), ("utf-16-le", "plain")]
)
def test_other_encodings_must_be_named(tmp_path, encoding, text):
    write(tmp_path, "Ann/old.txt", text, encoding)
    with pytest.raises(ValueError, match=r"old\.txt.*--encoding"):
        read_corpus(tmp_path)
    assert read_corpus(tmp_path, encoding=encoding).texts == [text]


def test_tables_of_texts(tmp_path):
    texts = ['one; "two"\nthree, four', "long " * 50_000]
    table = write(
        tmp_path,
        "t.csv",
        f'Letters\nAuthor;Text\nAnn;"one; ""two""\nthree, four"\n;\nBo;{texts[1]}\n',
    )
    lines = "\n".join(
        json.dumps({"who": who, "text": text})
        for who, text in zip(["Ann", "Bo"], texts, strict=True)
    )
    assert dict(read_corpus(table)) == {"Ann": texts[:1], "Bo": texts[1:]}
    assert read_corpus(write(tmp_path, "t.jsonl", lines), subset_column="who").texts == texts
    with pytest.raises(ValueError, match="--subset-column"):
        read_corpus(tmp_path / "t.jsonl")
    assert read_corpus(
        write(tmp_path, "q.tsv", 'subset\ttext\nAnn\t"Go," she said\nBo\t"Why\n')
    ).texts == ['"Go," she said', '"Why']


def test_the_columns_of_a_table_of_texts(tmp_path):
    path = write(
        tmp_path,
        "t.txt",
        'source\tauthor\tbook\tpoem\ttext\nweb\tAnn\tOne\tx\t"Go\nweb\tBo\tTwo\ty\thome"\n',
        "utf-16",
    )
    assert read_corpus(path).documents == [("Ann", "One", '"Go'), ("Bo", "Two", 'home"')]
    assert read_corpus(path, name_column="poem").only("bo").names == ["y"]
    with pytest.raises(ValueError, match="line 1: 'text' is a list"):
        read_corpus(write(tmp_path, "t.jsonl", '{"author": "Ann", "text": ["one"]}'))


def test_folders_that_would_mislead(tmp_path):
    write(tmp_path, "Ann_One.txt", "one")
    odd = write(tmp_path, "ann_Two.txt", "{\\rtf1 two}")
    with pytest.raises(ValueError, match="save it as plain text"):
        read_corpus(tmp_path)
    odd.write_text("two")
    with pytest.raises(ValueError, match="only in case"):
        read_corpus(tmp_path)


def test_declared_sizes_are_refused_before_they_are_allocated(tmp_path, monkeypatch):
    banner = "%%MatrixMarket matrix coordinate integer general\n"
    for sizes, message in ("3 99999999999 1", "limits"), ("3 3 99999999999", "declares"):
        with pytest.raises(ValueError, match=message):
            read_matrix(write(tmp_path, "m.mtx", f"{banner}{sizes}\n1 1 1\n"))
    sparse.save_npz(tmp_path / "m.npz", sparse.coo_array((2**40, 3)))
    with pytest.raises(ValueError, match="limits"):
        read_matrix(tmp_path / "m.npz")
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "m.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("X.npy", bytes(10**7))
    with pytest.raises(ValueError, match="unpacks to"):
        read_matrix(tmp_path / "m.npz")


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(tmp_path, error):
    def rows():
        yield from np.ones((10_000, 2)).tolist()
        raise error

    old = write(tmp_path, "out.csv", "old")
    with pytest.raises(type(error)):
        writing.replace_files(
            {old: writing.text_file("new"), tmp_path / "b.csv": writing.csv_file("ab", rows())}
        )
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


def test_text_never_becomes_a_formula(tmp_path):
    writing.csv_file(["=a"], [["=1+1"], ["@x"], [-1], ["plain"]])(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8-sig").split() == [
        "'=a",
        "'=1+1",
        "'@x",
        "-1",
        "plain",
    ]


CELLS = st.sampled_from(
    ["0", "7", "12", "1.5", "0.1", "3.", "1e3", "2.500000000000000001e-01", "12345678901234567"]
    * 30
    + ["", " 4", "-1", "x", '"5"', "1e999", "1,5", "1.2.3", "1e"]
)
NAMES = st.sampled_from(
    ["Ann", "é", "كتاب", "\U0001f600", '"a, b"', "01"] * 20
    + ['"a""b"', 'a"b', '"a\nb"', " c", "Total"]
)


@settings(max_examples=300)
@given(
    st.data(),
    st.sampled_from(",;\t "),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\n", "\n\n"]),
)
def test_the_quick_reader_agrees_with_the_general_one(data, separator, line_end, ending):
    rows = [["name", "a", "source", "b"], *([f"r{n}", str(n % 3), "x", "2"] for n in range(12))]
    rows += data.draw(st.lists(st.tuples(NAMES, CELLS, NAMES, CELLS), max_size=4))
    text = line_end.join(map(separator.join, rows)) + ending
    quick = matrix_csv.read_regular(Path("m.csv"), text, "source")
    assert quick is not None or len(rows) > 13
    if quick is not None and rows[-1][0] != "Total":
        general = matrix_csv.read_any(Path("m.csv"), text, "source")
        assert quick[:2] == general[:2]
        assert_array_equal(quick[2], general[2])


def test_memberships_are_written_to_six_decimals(tmp_path):
    shares = np.vstack([[0, 1, 0.9999996], np.random.default_rng(0).random((40_000, 3))])
    names = ['a,"b"\r\nc', *map(str, range(40_000))]
    writing.csv_file(["row", *"xyz"], zip(names), shares)(tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", index_col="row", dtype={"row": str})
    assert written.index.tolist() == names
    assert np.abs(written.to_numpy() - shares).max() < 5.1e-7


def test_folders_past_the_limit_of_depth(tmp_path, monkeypatch):
    monkeypatch.setattr("crosspart.io.corpus.MAX_DEPTH", 2)
    (tmp_path / "a/b/c").mkdir(parents=True)
    with pytest.raises(ValueError, match="nested more than 2"):
        read_corpus(tmp_path)


def test_dense_archives(tmp_path):
    path = tmp_path / "m.npz"
    names = {"rows": np.array(list("abcdefgh")), "features": np.array(list("wxyz"), object)}
    np.savez(path, counts=GRID, doubled=2 * GRID, town=np.array([b"x", b"y"] * 4), **names)
    matrix = read_matrix(path, "town")
    assert_array_equal(matrix.X, GRID)
    assert matrix.subsets.tolist() == ["x", "y"] * 4
    assert (matrix.row_names, matrix.features) == (list("abcdefgh"), None)  # those are pickled
    assert_array_equal(read_matrix(path, layer="doubled").X, 2 * GRID)
    with pytest.raises(ValueError, match="no array named 'halved'; it has: counts, doubled"):
        read_matrix(path, layer="halved")
    with pytest.raises(ValueError, match="cannot be read: File is not a zip file"):
        read_matrix(write(tmp_path, "text.npz", "1,2\n3,4"))


@pytest.mark.parametrize("text", ["doc,a,b\nr,1,2\nTotal,,2", "a,b,town\n1,2,Bath\n3,4,Total"])
def test_a_row_of_totals_is_known_by_its_name(tmp_path, text):
    with pytest.raises(ValueError, match=r"line 3.*totals"):
        read_matrix(write(tmp_path, "m.csv", text))
