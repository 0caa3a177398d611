"""The manual's Python samples and the example programs, on generated input."""

import re
import runpy
import sys
from pathlib import Path

import invented
import pandas as pd
import pytest
from scipy import sparse

from crosspart.datasets import make_documents
from crosspart.metrics import matched_accuracy

ROOT = Path(__file__).parent.parent
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text("utf-8")
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    corpus, theme_of, _ = invented.themed_corpus(n_sentences=600)
    term = next(iter(theme_of))
    corpus = {
        name: [text.replace(term, "passover") for text in texts]
        for name, texts in zip(["judaism", "islam", "buddhism"], corpus.values(), strict=True)
    }
    invented.write_folders(tmp_path / "religions", corpus)
    writers = invented.Writers(letters=invented.ARABIC)
    invented.write_folders(
        tmp_path / "known",
        {name: [writers.write(a) for _ in range(3)] for a, name in enumerate(writers.names)},
    )
    letter = writers.write(1)
    (tmp_path / "letter.txt").write_text(letter, "utf-8")
    (tmp_path / "old.txt").write_text(letter, "cp1256")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_samples_run(page, folder):
    samples, names = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL), {}
    assert samples
    for sample in samples:
        exec(compile(sample, page.name, "exec"), names)


def test_comparing_authors_themes(folder, example):
    printed = example("compare_novelists.py", "religions", "out", "judaism", "islam")
    assert "Theme 6" in printed
    assert "buddhism" not in printed
    assert (folder / "out" / "report.html").is_file()


def test_attributing_a_cp1256_file(folder, example):
    assert example("attribute_cp1256.py", "known", "old.txt").startswith("old.txt: author1 (")


def test_labelling_cells(folder, example):
    anndata = pytest.importorskip("anndata")
    X, subsets, themes = make_documents(300, 400, 3, length=300, random_state=0)
    cells = pd.DataFrame({"condition": subsets.astype(str)}, index=[f"cell{n}" for n in range(300)])
    anndata.AnnData(sparse.csr_matrix(X), obs=cells).write_h5ad("cells.h5ad")
    example("label_cells.py", "cells.h5ad", "condition", "3")
    assert matched_accuracy(themes, anndata.read_h5ad("cells.h5ad").obs["crosspart"]) > 0.95
