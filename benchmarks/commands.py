"""Each command in a new process, against a script that does the nearest job with scikit-learn."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from harness import data, duration, matrix, race, seconds, table

IMPORTS = """
import sys, pathlib, numpy as np, scipy.sparse
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
files = lambda folder: sorted(pathlib.Path(folder).rglob("*.txt"))
"""
CLUSTER = """
from sklearn.cluster import KMeans
if sys.argv[1].endswith("csv"):
    import pandas; X = pandas.read_csv(sys.argv[1]).iloc[:, 1:]
else:
    X = scipy.sparse.load_npz(sys.argv[1])
KMeans(int(sys.argv[2]), n_init=1, random_state=0).fit(TfidfTransformer(sublinear_tf=True).fit_transform(X))
"""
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
    cross_val_predict(model, known, authors, cv=StratifiedKFold(3))
"""


def process(*arguments):
    return partial(subprocess.run, [sys.executable, *map(str, arguments)], check=True, capture_output=True)


def rows(folder):
    def against(name, command, script, *arguments):
        return race(name, process("-m", "crosspart", *command), process("-c", IMPORTS + script, *arguments), 2.5)

    X, subsets, _ = matrix("sc_kang")
    pd.DataFrame(X.toarray(), index=pd.Index(subsets, name="subsets")).add_prefix("g").to_csv(folder / "sc_kang.csv")
    for path, k in (data("matrices/webkb.npz"), 4), (data("matrices/news20.npz"), 20), (folder / "sc_kang.csv", 5):
        yield against(f"`cluster` {path.name}", ["cluster", path, "--subsets", "subsets", "-k", k], CLUSTER, path, k)
    religions, federalist, arabic = data("corpora/religions"), data("authors/federalist"), data("authors/arabic")
    yield against("`themes -k 7` religions, against only counting", ["themes", religions, "-k", 7], COUNT, religions)
    for name, paths in (
        ("Federalist", [federalist / "known", federalist / "disputed"]),
        ("Arabic", [arabic, arabic / "Jahiz"]),
    ):
        yield against(f"`attribute` {name}, against a word SVM", ["attribute", *paths], SVM, *paths)
    yield against("`evaluate` Arabic, against a word SVM", ["evaluate", arabic], SVM, arabic)
    for name, command in {
        "`themes -k 7 -o` religions": ["themes", religions, "-k", 7, "-o", folder],
        "`themes` religions, choosing k": ["themes", religions],
        "`demo`": ["demo"],
        "`info`": ["info"],
        "`--help`": ["--help"],
    }.items():
        yield [name, duration(seconds(process("-m", "crosspart", *command), 1.5)), "", ""]


def tables():
    with tempfile.TemporaryDirectory() as folder:
        yield table(["Command, with start-up", "crosspart", "script", "ratio"], rows(Path(folder)))
