"""Print a hash of many results on the evaluation data, to show that a change moves no bit.

    CROSSPART_DATA=path/to/data python tools/fingerprint.py [SECTION ...] > before.txt

Run it on one machine before and after the change, and compare the two outputs with diff.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse

import crosspart
from crosspart import authorship, kernels, metrics, naive_bayes, report, text
from crosspart.datasets import make_documents, make_masked

DATA = Path(os.environ["CROSSPART_DATA"])
CLUSTER_RESULTS = (
    "labels_ membership_ cluster_centers_ feature_membership_ subset_table_ evenness_ presence_ "
    "beta_ n_iter_ converged_ n_distinct_ score_ empty_rows_"
)


def as_bytes(value):
    if sparse.issparse(value):
        return as_bytes([value.data, value.indices, value.indptr])
    if isinstance(value, np.ndarray) and value.dtype != object:
        return f"{value.dtype}{value.shape}".encode() + value.tobytes()
    if isinstance(value, list | tuple | np.ndarray):
        return b"|".join(map(as_bytes, value))
    return repr(value).encode()


def show(name, *values):
    print(hashlib.sha256(as_bytes(values)).hexdigest()[:16], name, flush=True)


def read_matrix(name):
    path = DATA / "matrices" / f"{name}.npz"
    with np.load(path) as arrays:
        return sparse.load_npz(path), arrays["subsets"], arrays["themes"]


def show_clusters(name, model, X, **arguments):
    model.fit(X, **arguments)
    show(name, *(getattr(model, result) for result in CLUSTER_RESULTS.split()))
    new = model.predict_proba(X, subsets=arguments.get("subsets"))
    show(f"{name}, new rows", new, model.predict(X), model.transform(X), model.typical_features())


def clustering():
    partition, bottleneck = crosspart.CrossPartition, crosspart.InformationBottleneck
    for path in sorted((DATA / "matrices").glob("*.npz")):
        X, subsets, themes = read_matrix(path.stem)
        show_clusters(path.stem, partition(len(set(themes)), random_state=0), X, subsets=subsets)
    X, subsets, themes = read_matrix("webkb")
    codes = np.unique(subsets, return_inverse=True)[1]
    soft = 0.7 * np.eye(4)[codes] + 0.3 * np.eye(4)[np.arange(len(codes)) % 4]
    start = np.random.default_rng(0).dirichlet(np.ones(4), len(codes))
    for model in [
        partition(40, n_init=2),
        partition(4, priors="both", init=start),
        partition(4, beta=30, weighting="counts", smoothing=0, min_subsets="all"),
        bottleneck(4),
        bottleneck(4, gamma=0.2, min_subsets=2),
    ]:
        name = f"{type(model).__name__} {model.n_clusters} {model.beta} {model.min_subsets}"
        show_clusters(name, model.set_params(random_state=1), X, subsets=subsets)
    model = partition(4, random_state=0)
    show_clusters("soft", model, X, subsets=soft, sample_weight=np.arange(len(codes)) % 5)
    show("subset centres", model.subset_centers(X, subsets))
    hierarchy = crosspart.anneal(model, X, subsets=subsets, max_clusters=6)
    show("anneal", hierarchy.shares(6), metrics.hierarchy_jaccard(themes, hierarchy))
    choice = crosspart.choose_n_clusters(model, X, subsets=subsets, max_clusters=6)
    show("choose", choice.n_clusters, choice.agreement)
    batch = crosspart.fit_many(model, [make_masked(random_state=seed)[:2] for seed in range(9)])
    show("batch", [one.membership_ for one in batch])
    X, subsets, themes = make_documents(60_000, 900, 3, 2, length=20, random_state=0)
    show_clusters("several panels", partition(3, random_state=0), X, subsets=subsets)
    problem, settings = kernels.prepare(X, subsets), kernels.Settings(3, beta=20)
    centroids = kernels.update_centroids(problem, settings, np.eye(3)[themes])
    show("single steps", kernels.assign(problem, centroids))


def bayes():
    for name in "news_sources", "sc_kang":
        X, subsets, y = read_matrix(name)
        X = X.toarray() if name == "sc_kang" else X
        kinds = {"categorical": [0, 1], "poisson": [2], "bernoulli": [3], "multinomial": [4, 5]}
        for model, arguments in [
            (naive_bayes.MultinomialNB(), {}),
            (naive_bayes.BernoulliNB(), {}),
            (naive_bayes.GaussianNB(), {}),
            (naive_bayes.PoissonNB(exposure="length"), {}),
            (naive_bayes.GeometricNB(), {"subsets": subsets}),
            (naive_bayes.MixedNB(kinds), {}),
        ]:
            model.fit(X, y, np.arange(len(y)) % 3, **arguments).partial_fit(X, y, **arguments)
            scores = model.predict_joint_log_proba(X), model.merge(model).predict_proba(X)
            show(f"{name}, {type(model).__name__}", *scores, model.contributions(X[:1]))
        many = naive_bayes.MultinomialNB().fit(X, np.arange(len(y)) % 30)
        show(f"{name}, 30 classes and chi2", many.predict_log_proba(X), *naive_bayes.chi2(X, y))


def words():
    for name in "authors/arabic", "corpora/german_books", "authors/arabic_samples":
        books = crosspart.read_corpus(DATA / name).texts
        texts = [book[first : first + 30_000] for book in books for first in (0, 30_000)]
        for options in [
            {},
            {"ngram_range": (1, 2), "min_df": 2, "stop_words": "english"},
            {"analyzer": "char", "ngram_range": (2, 4), "lowercase": False},
            {"analyzer": "char_wb", "ngram_range": (3, 5), "max_features": 900},
        ]:
            model = text.TextVectorizer(**options)
            counts = model.fit_transform(texts[1:]), model.transform(texts[:1])
            show(f"{name}, {options}", *counts, model.get_feature_names_out())
        tokens = text.scan(texts, punctuation=True, places=True)
        show(f"{name}, scan", tokens.tokens, tokens.places, *text.split_chunks(texts, 700))
        show(f"{name}, respelling", text.normalize_arabic(texts[0]), text.fold_latin(texts[0]))
        stems = authorship.ArabicPreprocessor(normalize=True, stem="isri").transform(texts[:2])
        show(f"{name}, ArabicPreprocessor", stems)


def themes():
    for name, options in [
        ("religions", {"n_themes": 7}),
        ("speeches", {"names": False}),
        ("german_books", {"n_themes": 4, "of": "documents", "fold_diacritics": True}),
    ]:
        found = crosspart.find_themes(DATA / "corpora" / name, **options)
        show(f"{name}, themes", found.to_dict(), found.notes, found.model.membership_)
        show(f"{name}, report", report.to_html(found), found.predict_proba(["god and the state"]))
    found = crosspart.find_themes(DATA / "corpora/speeches", 2, terms=["tax", "school", "jobs"])
    show("own terms", found.analogues("budget"), found.score({"tax": 0, "jobs": 0, "school": 1}, 3))


def attribution():
    disputed = crosspart.read_corpus(DATA / "authors/federalist/disputed").texts
    known = crosspart.read_corpus(DATA / "authors/federalist/known")
    for method in "default", "simple", "multinomial", "bernoulli", "poisson":
        model = crosspart.Attributor(model=method).fit(known)
        verdicts = model.attribute([*disputed, "too short", "كتاب " * 90])
        show(f"Federalist, {method}", [one.to_dict() for one in verdicts], report.to_html(verdicts))
        show(f"Federalist, {method}, probabilities", model.predict_proba(disputed), model.notes_)
    features = authorship.PaperFeatures(continuous=True).fit_transform(known.texts, known.subsets)
    show("PaperFeatures", features)
    for name in "arabic", "novels":
        result = crosspart.evaluate(DATA / "authors" / name)
        show(f"{name}, evaluate", result.to_dict(), report.to_html(result))
    model = crosspart.Attributor(model="bernoulli", normalize=True)
    result = crosspart.evaluate(known, attributor=model, protocol="shuffled", n_folds=3)
    show("shuffled", result.to_dict())
    short, source = text.split_chunks(known.texts, 30)
    model = crosspart.Attributor().fit(short, np.array(known.subsets)[source])
    show("many short works", model.predict_proba(disputed))


def commands():
    federalist = DATA / "authors/federalist"
    with tempfile.TemporaryDirectory() as folder:
        for command in [
            f"cluster {DATA}/matrices/webkb.npz --subsets subsets -k 4 --save-model clusters",
            f"cluster {DATA}/matrices/webkb.npz --model clusters --json",
            f"cluster {DATA}/matrices/sc_kang.npz --subsets subsets -k 5 --method ib-si",
            f"themes {DATA}/corpora/speeches -k 4 --analogues state --save-model themes",
            f"themes {DATA}/corpora/speeches --model themes --json",
            f"attribute {federalist}/known {federalist}/disputed --save-model authors",
            f"attribute --model authors {federalist}/disputed --json",
            f"evaluate {federalist}/known --method poisson --folds 2",
            "demo --synthetic",
        ]:
            arguments = [sys.executable, "-m", "crosspart", *command.split()]
            done = subprocess.run(arguments, cwd=folder, capture_output=True, check=True)
            show(command.replace(str(DATA), ""), done.stdout, done.stderr)


SECTIONS = {job.__name__: job for job in (clustering, bayes, words, themes, attribution, commands)}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
