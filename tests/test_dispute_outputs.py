"""What the attribution commands read, and what their outputs and plots say."""

import csv
import html
import io
import json
import re

import invented
import pytest

from crosspart import Attributor, compare, evaluate, read_corpus
from crosspart.datasets import make_authors
from crosspart.report import to_html
from crosspart.report.excerpts import find_excerpts
from crosspart.report.pages import round_ticks
from crosspart.text import tokenize

KNOWN = make_authors(5, random_state=0)
NEW = make_authors(5, n_works=4, random_state=1)
SPLICE = " ".join(NEW["Ann"][:3] + NEW["Bob"][:2])


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def known(tmp_path):
    return invented.write_folders(
        tmp_path / "known", {name: KNOWN[name] for name in ("Ann", "Bob")}
    )


@pytest.mark.parametrize("command", ["attribute", "evaluate"])
def test_all_that_is_set_aside_is_in_every_output(run, known, tmp_path, command):
    (known / "Zed").mkdir()
    (known / "Zed/scan.pdf").write_bytes(b"%PDF-")
    (known / "Ann/scrap.txt").write_text("five words are too few")
    (known / "Bob/twin.txt").write_text(KNOWN["Bob"][0])
    (tmp_path / "letter.txt").write_text(NEW["Ann"][0])
    texts = [tmp_path / "letter.txt"] * (command == "attribute")
    result = run(command, known, *texts, "--json", "-o", tmp_path / "out")
    table = "verdicts.csv" if command == "attribute" else "notes.csv"
    files = [(tmp_path / "out" / name).read_text("utf-8") for name in ("report.html", table)]
    for output in result.stdout, result.stderr, *files:
        for expected in "Zed: it has no texts", "Zed/scan.pdf", "Ann/scrap (5 words)", "Bob/twin":
            assert expected in output


@pytest.mark.parametrize("columns", [["text"], ["id", "text"]])
def test_a_table_gets_a_verdict_for_each_row(run, known, tmp_path, columns):
    rows = [{"id": f"n{n}", "text": text} for n, text in enumerate([*NEW["Bob"], "too, short"])]
    with (tmp_path / "texts.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)

    def verdicts(*options):
        printed = run("attribute", known, tmp_path / "texts.csv", "--json", *options).stdout
        return json.loads(printed)["texts"]

    found = verdicts()
    assert [one["author"] for one in found] == ["Bob"] * 4 + [None]
    assert (found[4]["name"], found[4]["outcome"]) == (
        "n4" if "id" in columns else "row 5",
        "too little text",
    )
    assert verdicts("--min-words", 2)[4]["outcome"] != "too little text"


def test_a_lone_carriage_return_stays_in_its_cell(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"text,author\none\rtwo\r\rthree,Ann\nfour,Bo\r\n")
    assert read_corpus(tmp_path / "t.csv").texts == ["one\rtwo\r\rthree", "four"]
    (tmp_path / "t.csv").write_bytes(b'text,author\r"one\ntwo",Ann\rfour,Bo\r')
    assert read_corpus(tmp_path / "t.csv").texts == ["one\ntwo", "four"]


def test_the_command_verifies_against_a_background(run, tmp_path):
    known = invented.write_folders(tmp_path / "known", {"Ann": KNOWN["Ann"]})
    others = invented.write_folders(tmp_path / "others", {n: KNOWN[n] for n in list(KNOWN)[1:4]})
    texts = invented.write_folders(tmp_path / "texts", {n: NEW[n][:1] for n in NEW})
    found = json.loads(run("attribute", known, texts, "--background", others, "--json").stdout)
    assert [one["author"] for one in found["texts"]] == ["Ann", None, None, None, None]


def test_segments_reach_the_terminal_and_the_files(run, known, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "140")
    (tmp_path / "splice.txt").write_text(SPLICE)
    printed = run("attribute", known, tmp_path / "splice.txt", "-o", tmp_path).stdout
    assert "mixed" in printed and "words 4,500 to 7,500: Bob" in printed
    expected = [("0", "4500", "Ann"), ("4500", "7500", "Bob")]
    rows = read_csv(tmp_path / "segments.csv")
    assert [(row["start"], row["end"], row["author"]) for row in rows] == expected
    (text,) = json.loads((tmp_path / "verdicts.json").read_text("utf-8"))["texts"]
    assert [part["author"] for part in text["segments"]] == ["Ann", "Bob"]


def test_a_folder_of_mixed_encodings_is_refused_or_read_by_rule(run, tmp_path):
    writers = invented.Writers(2, letters=invented.ARABIC)
    texts = {name: [writers.write(a) for _ in range(2)] for a, name in enumerate(["new", "old"])}
    known = invented.write_folders(tmp_path / "known", texts)
    for file in (known / "old").iterdir():
        file.write_bytes(file.read_text("utf-8").encode("cp1256"))
    with pytest.raises(
        ValueError, match=r"letters of (new|old)/.* alien .* --encoding 'Ann=cp1256"
    ):
        read_corpus(known, encoding="cp1256")
    for rules in "old=cp1256", "new/*.txt=utf-8, cp1256":
        assert dict(read_corpus(known, encoding=rules)) == texts
    (tmp_path / "letter.txt").write_text(writers.write(1), "utf-8")
    result = run("attribute", known, tmp_path / "letter.txt", "--encoding", "old=cp1256", "--json")
    assert json.loads(result.stdout)["texts"][0]["author"] == "old"


@pytest.mark.parametrize("model", ["default", "multinomial"])
def test_excerpts_are_the_texts_own_words_with_the_telling_ones_marked(model):
    text = NEW["Ann"][0].replace(". ", ". <3 ")
    verdict = Attributor(model=model).fit(KNOWN).attribute(text)
    telling = {word.rpartition(": ")[2] for word, _ in verdict.words_for}
    excerpts = find_excerpts(verdict)
    assert [excerpt.is_for for excerpt in excerpts[:3]] == [True] * 3
    for start, end, _, pieces in excerpts:
        assert tokenize("".join(piece.text for piece in pieces)) == tokenize(text)[start:end]
        marked = {piece.text.lower() for piece in pieces if piece.weight > 0}
        assert marked <= set(" ".join(telling).split())
    page = to_html(verdict)
    assert '<mark class="for"' in page and "&lt;3" in page and "log odds" in page


def test_the_evaluation_page_names_and_defines():
    result = evaluate(KNOWN | {"Twin": NEW["Ann"]}, chunk_words=500)
    assert result.most_confused[:2] == ("Ann", "Twin")
    page = html.unescape(to_html(result))
    assert "Most often confused: Ann and Twin" in page
    assert re.findall(r'class="upright"><bdi>(\w+)', page) == result.authors
    assert {"Chunk", "Fold", "F1"} <= set(re.findall("<dt>(.*?)</dt>", page))


@pytest.mark.parametrize(
    ("highest", "ticks"), [(2408, [0, 500, 1000, 1500, 2000]), (1.1, [0, 0.5, 1]), (0, [0])]
)
def test_an_axis_has_round_numbers(highest, ticks):
    assert round_ticks(highest) == pytest.approx(ticks)


def test_plots_are_vectors_and_keep_names_as_text():
    figure = pytest.importorskip("matplotlib.figure")
    from crosspart.report import plots

    known = {r"$\Ann$" if name == "Ann" else name: own for name, own in KNOWN.items()}
    comparison = compare(known)
    for plot, result in [
        (plots.plot_strip, Attributor().fit(known).attribute(SPLICE)),
        (plots.plot_confusion, evaluate(known)),
        (plots.plot_tree, comparison),
        (plots.plot_map, comparison),
    ]:
        picture = io.StringIO()
        plot(result, figure.Figure().subplots()).figure.savefig(picture, format="svg")
        assert r"$\Ann$" in picture.getvalue() and "<image" not in picture.getvalue()
