"""Each command in a new process, against a script that does the nearest job with scikit-learn."""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import data, matrix, race, table

from crosspart.datasets import make_documents

IMPORTS = """
import sys, pathlib, numpy as np, scipy.sparse
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
files = lambda folder: sorted(pathlib.Path(folder).rglob("*.txt"))
"""
CLUSTER = """
from sklearn.cluster import KMeans
k, out, *paths = sys.argv[1:]
for path in map(pathlib.Path, paths):
    if out or path.suffix == ".csv":
        import pandas
    X = pandas.read_csv(path).iloc[:, 1:] if path.suffix == ".csv" else scipy.sparse.load_npz(path)
    X = TfidfTransformer(sublinear_tf=True).fit_transform(X)
    model = KMeans(int(k), n_init=1, random_state=0)
    model.fit(X)
    if out:
        pandas.Series(model.labels_).to_csv(f"{out}/{path.stem}.labels")
        pandas.DataFrame(model.transform(X).round(6)).to_csv(f"{out}/{path.stem}.distances")
"""
DOCSTRINGS = """from crosspart.io.docstrings import read_docstrings
TfidfVectorizer().fit_transform(read_docstrings().texts)"""
COUNT = "TfidfVectorizer(input='filename').fit_transform(files(sys.argv[1]))"
SVM = """
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.model_selection import StratifiedKFold, cross_val_predict
model, known = make_pipeline(TfidfVectorizer(input="filename"), LinearSVC()), files(sys.argv[1])
authors = [path.parent.name for path in known]
if len(sys.argv) > 2:
    model.fit(known, authors).predict(files(sys.argv[2]))
else:
    folds = StratifiedKFold(min(10, max(map(authors.count, authors))))
    cross_val_predict(model, known, authors, cv=folds)
"""


def process(*arguments):
    return partial(
        subprocess.run, [sys.executable, *map(str, arguments)], check=True, capture_output=True
    )


def generated(path, n_rows, n_features, k, seed):
    X, subsets, _ = make_documents(n_rows, n_features, k, random_state=seed)
    np.savez(
        path,
        format="csr",
        shape=X.shape,
        data=X.data,
        indices=X.indices,
        indptr=X.indptr,
        subsets=subsets,
    )
    return path


def rows(folder):
    def against(name, command, script, *arguments, imports=IMPORTS):
        ours = process("-m", "crosspart", *command)

        def afresh():
            shutil.rmtree(out, ignore_errors=True)  # or the command would resume
            ours()

        return race(name, afresh, process("-c", imports + script, *arguments), 1.5)

    out, (X, subsets, _) = folder / "out", matrix("sc_kang")
    pd.DataFrame(X.toarray(), index=pd.Index(subsets, name="subsets")).add_prefix("g").to_csv(
        folder / "sc_kang.csv"
    )
    for path, k in (
        (data("matrices/webkb.npz"), 4),
        (data("matrices/news20.npz"), 20),
        (folder / "sc_kang.csv", 5),
    ):
        yield against(
            f"`cluster` {path.name}",
            ["cluster", path, "--subsets", "subsets", "-k", k],
            CLUSTER,
            k,
            "",
            path,
        )
    for name, paths, k in (
        ("200,000 rows", [generated(folder / "large.npz", 200_000, 30_000, 20, 0)], 20),
        (
            "200 files of 300 rows",
            [generated(folder / f"{seed}.npz", 300, 1000, 5, seed) for seed in range(200)],
            5,
        ),
    ):
        command = ["cluster", *paths, "--subsets", "subsets", "-k", k, "-o", out]
        yield against(f"`cluster -o` {name}", command, CLUSTER, k, folder, *paths)
    religions, federalist, arabic = (
        data("corpora/religions"),
        data("authors/federalist"),
        data("authors/arabic"),
    )
    for name, corpus, options in (
        ("`themes -k 4` Federalist", federalist / "known", ["-k", 4]),
        ("`themes -k 7` religions", religions, ["-k", 7]),
        ("`themes` religions, choosing k", religions, []),
        ("`themes -k 7 -o` religions", religions, ["-k", 7, "-o", out]),
    ):
        yield against(f"{name}, against only counting", ["themes", corpus, *options], COUNT, corpus)
    yield against("`demo`, against only counting", ["demo"], DOCSTRINGS)
    for name, known, asked in (
        ("Federalist", federalist / "known", federalist / "disputed"),
        ("Arabic", arabic, arabic / "Jahiz"),
    ):
        yield against(
            f"`attribute` {name}, against a word SVM",
            ["attribute", known, asked],
            SVM,
            known,
            asked,
        )
        yield against(f"`evaluate` {name}, against a word SVM", ["evaluate", known], SVM, known)
    yield against(
        "`info`, against `sklearn.show_versions`",
        ["info"],
        "import sklearn; sklearn.show_versions()",
        imports="",
    )
    yield against(
        "`--help`, against importing scikit-learn", ["--help"], "import sklearn", imports=""
    )


def tables():
    with tempfile.TemporaryDirectory() as folder:
        yield table(["Command, with start-up", "crosspart", "script", "ratio"], rows(Path(folder)))
