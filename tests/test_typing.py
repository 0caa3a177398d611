"""What a type checker tells a user about their own program."""

import re
import subprocess
import sys

import pytest

PROGRAM = """
import numpy as np
from scipy import sparse

import crosspart
from crosspart import Attributor, CrossPartition, find_themes
from crosspart.naive_bayes import MixedNB, MultinomialNB
from crosspart.text import TextVectorizer

X, texts = np.ones((4, 2)), ["one", "two"]
model = CrossPartition(3, priors="both", beta=5, min_subsets="all").fit(X, subsets=["a", "b"])
model.set_params(n_clusters=4).fit(sparse.csr_array(X), subsets=np.arange(4)).labels_.max()
MultinomialNB().fit([[1, 2]], ["a"]).feature_log_prob_.sum() + MultinomialNB().score(X, [0])
TextVectorizer(analyzer="char").fit(texts).vocabulary_["a"]
Attributor(model="poisson").fit({"Ann": texts}).attribute("text").candidates[0].probability
find_themes({"a": texts}, of="documents").model.evenness_.mean()
crosspart.fit_many(model, [(X, [0, 1])])[0].membership_

CrossPartition(priors="bogus")  # error
CrossPartition(weighting="tf")  # error
CrossPartition(n_cluster=3)  # error
model.lables_  # error
find_themes("folder").model.lables_  # error
find_themes("folder", of="words")  # error
MultinomialNB().fit(X, [0]).clases_  # error
MixedNB(default="gauss")  # error
TextVectorizer(analyzer="words")  # error
TextVectorizer().vocabulry_  # error
Attributor(model="bayes")  # error
Attributor().attribute("text").auther  # error
crosspart.CrossPartitoin  # error
"""


def test_mypy_accepts_right_programs_and_rejects_slips(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "program.py").write_text(PROGRAM, "utf-8")
    command = [sys.executable, "-m", "mypy", "--ignore-missing-imports", "program.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    reported = set(map(int, re.findall(r"^program.py:(\d+): error", done.stdout, re.MULTILINE)))
    marked = {number for number, line in enumerate(PROGRAM.split("\n"), 1) if "# error" in line}
    assert reported == marked, done.stdout
