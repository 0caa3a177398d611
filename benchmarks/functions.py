"""The public functions that no other section times, each on a small and a large input."""

import pickle
import re
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path

import anndata
import joblib
import numpy as np
import pandas as pd
import skops.io
from attribution import svm_pipeline
from harness import data, duration, ratio, seconds, table
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax
from sklearn import naive_bayes
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.metrics import silhouette_score
from sklearn.metrics.cluster import contingency_matrix, pair_confusion_matrix
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.utils.sparsefuncs import mean_variance_axis

import crosspart as cp
from crosspart import authorship, io, kernels, metrics, report, text
from crosspart.datasets import make_documents
from crosspart.naive_bayes import MultinomialNB

K = 8
WORD = re.compile(r"\w+")


def kmeans(k):
    return make_pipeline(TfidfTransformer(sublinear_tf=True), KMeans(k, n_init=1, random_state=0))


def documents(large):
    X, subsets, themes = make_documents(
        *((20_000, 20_000) if large else (300, 1000)), K, random_state=5
    )
    return sparse.csr_matrix(X), subsets, themes


def indicators(labels):
    return sparse.csr_matrix((np.ones(len(labels)), (labels, np.arange(len(labels)))))


def clustering(large, folder):
    X, subsets, _ = documents(large)
    model, peer = cp.CrossPartition(K, random_state=0).fit(X, subsets=subsets), kmeans(K).fit(X)
    rows, problem = peer[0].transform(X), kernels.prepare(X, subsets)
    settings, membership = kernels.Settings(K, beta=model.beta_), model.membership_
    centroids = kernels.update_centroids(problem, settings, membership)
    parts = [(rows[subsets == subset].T.tocsr(), subsets == subset) for subset in range(3)]
    centres = peer[1].cluster_centers_

    def by_silhouette():
        return [
            silhouette_score(rows, kmeans(k).fit_predict(X), sample_size=1000) for k in range(2, 13)
        ]

    def by_subset():
        weighted = peer[0].transform(X)
        return [
            indicators(peer[1].predict(weighted[subsets == w])) @ weighted[subsets == w]
            for w in range(3)
        ]

    def step_2():
        return [normalize((part @ membership[chosen]).T, "l1") for part, chosen in parts]

    yield (
        "`InformationBottleneck.fit`",
        "tf-idf + KMeans",
        lambda: cp.InformationBottleneck(K, random_state=0).fit(X),
        lambda: kmeans(K).fit(X),
    )
    yield "`predict`", "the same", lambda: model.predict(X), lambda: peer.predict(X)
    yield (
        "`predict_proba`",
        "its `transform`",
        lambda: model.predict_proba(X),
        lambda: peer.transform(X),
    )
    yield "`transform`", "the same", lambda: model.transform(X), lambda: peer.transform(X)
    yield (
        "`subset_centers`",
        "its sums by subset",
        lambda: model.subset_centers(X, subsets),
        by_subset,
    )
    yield (
        "`typical_features`",
        "sorting its centres",
        model.typical_features,
        lambda: centres.argsort(axis=1),
    )
    yield (
        "`anneal`, 2 to 12",
        "11 KMeans fits",
        lambda: cp.anneal(model, X, subsets=subsets, max_clusters=12),
        lambda: [kmeans(k).fit(X) for k in range(2, 13)],
    )
    yield (
        "`choose_n_clusters`, 2 to 12",
        "those, with silhouettes",
        lambda: cp.choose_n_clusters(model, X, subsets=subsets, max_clusters=12),
        by_silhouette,
    )
    yield (
        "`kernels.prepare`",
        "tf-idf and a transpose",
        lambda: kernels.prepare(X, subsets),
        lambda: peer[0].fit_transform(X).tocsc(),
    )
    yield (
        "`kernels.update_centroids`",
        "step 2 alone in SciPy",
        lambda: kernels.update_centroids(problem, settings, membership),
        step_2,
    )
    yield (
        "`kernels.subset_centroids`",
        "the same",
        lambda: kernels.subset_centroids(problem, membership),
        step_2,
    )
    yield (
        "`kernels.assign`",
        "a product and softmax",
        lambda: kernels.assign(problem, centroids),
        lambda: softmax(rows @ centres.T, axis=1),
    )


def model_files(large, folder):
    X, subsets, _ = documents(large)
    model, ours, theirs = (
        cp.CrossPartition(K, random_state=0).fit(X, subsets=subsets),
        folder / "a",
        folder / "b",
    )
    peer = kmeans(K).fit(X)
    for name, save, load in (
        ("skops, which also runs no code", skops.io.dump, skops.io.load),
        ("joblib", joblib.dump, joblib.load),
        (
            "pickle",
            lambda m, path: path.write_bytes(pickle.dumps(m)),
            lambda path: pickle.loads(path.read_bytes()),
        ),
    ):
        yield (
            "`save`",
            f"KMeans in {name}",
            lambda: cp.save(model, ours),
            lambda save=save: save(peer, theirs),
        )
        yield "`load`", "the same", lambda: cp.load(ours), lambda load=load: load(theirs)


def bayes(large, folder):
    X, _, y = documents(large)
    model, peer, floats = (
        MultinomialNB().fit(X, y),
        naive_bayes.MultinomialNB().fit(X, y),
        X.astype(float),
    )
    likelihood, weights, one = (
        kernels.Likelihood(peer.feature_log_prob_),
        peer.feature_log_prob_.T.copy(),
        X[:1],
    )
    yield (
        "`merge`",
        "scikit-learn's `partial_fit`",
        lambda: model.merge(model),
        lambda: peer.partial_fit(X, y),
    )
    yield (
        "`contributions`",
        "one NumPy product",
        lambda: model.contributions(one),
        lambda: one.toarray() * peer.feature_log_prob_,
    )
    yield (
        "`kernels.class_counts`",
        "a SciPy product",
        lambda: kernels.class_counts(X, y, K),
        lambda: (indicators(y) @ X).toarray(),
    )
    yield (
        "`kernels.class_scores`",
        "the same",
        lambda: kernels.class_scores(X, [likelihood], peer.class_log_prior_),
        lambda: X @ weights + peer.class_log_prior_,
    )
    yield (
        "`kernels.class_moments`",
        "`mean_variance_axis`",
        lambda: kernels.class_moments(X, y, K),
        lambda: [mean_variance_axis(floats[y == c], 0) for c in range(K)],
    )


def scores(large, folder):
    first, second = np.random.default_rng(0).integers(16, size=(2, 10**6 if large else 300))
    yield (
        "`pair_jaccard`",
        "`pair_confusion_matrix`",
        lambda: metrics.pair_jaccard(first, second),
        lambda: pair_confusion_matrix(first, second),
    )
    yield (
        "`matched_accuracy`",
        "`contingency_matrix` and SciPy",
        lambda: metrics.matched_accuracy(first, second),
        lambda: linear_sum_assignment(contingency_matrix(first, second), maximize=True),
    )


def spelling(large, folder):
    books = cp.read_corpus(data("authors/arabic")).texts
    texts = books[::3] if large else [books[0][5000:5300]]
    joined, accented = (
        " ".join(texts),
        ["Qurán", "Kṛishṇa", "résumé", "word"] * (10_000 if large else 5),
    )

    def by_words():
        return [
            " ".join(words[n : n + 2000])
            for words in map(WORD.findall, texts)
            for n in range(0, len(words), 2000)
        ]

    def by_rules():
        plain = re.sub("[أإآ]", "ا", joined).replace("ىء", "ئ")
        return re.sub(r"ة\b", "ه", re.sub(r"ى\b", "ي", plain))

    def unaccented(word):
        return "".join(
            c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c)
        )

    preprocessor, stem = authorship.ArabicPreprocessor(stem="isri"), text.arabic_stemmer()
    yield (
        "`tokenize`",
        "`re.findall`",
        lambda: text.tokenize(joined),
        lambda: WORD.findall(joined.lower()),
    )
    yield (
        "`scan` and `count`",
        "that and `Counter`",
        lambda: text.scan(texts).count(),
        lambda: [Counter(WORD.findall(t.lower())) for t in texts],
    )
    yield "`split_chunks`", "that and `join`", lambda: text.split_chunks(texts), by_words
    yield "`normalize_arabic`", "four `re.sub`", lambda: text.normalize_arabic(joined), by_rules
    yield (
        "`fold_latin`",
        "`unicodedata`",
        lambda: list(map(text.fold_latin, accented)),
        lambda: list(map(unaccented, accented)),
    )
    yield (
        "`ArabicPreprocessor`, stemming",
        "NLTK on each word",
        lambda: preprocessor.transform(texts),
        lambda: [" ".join(map(stem, WORD.findall(t))) for t in texts],
    )


def authors(large, folder):
    known = cp.read_corpus(data("authors/novels"))
    known = known if large else known.only(list(known)[:3])
    chunks, book = text.split_chunks([one if large else one[:25_000] for one in known.texts])
    names, query = np.array(known.subsets)[book], chunks[:1] if not large else known.texts[:1]
    model, peer = cp.Attributor().fit(chunks, names, book), svm_pipeline().fit(chunks, names)
    paper = make_pipeline(CountVectorizer(), SelectKBest(chi2, k=200), naive_bayes.BernoulliNB())
    yield (
        "`Attributor.fit`",
        "a word SVM",
        lambda: cp.Attributor().fit(chunks, names, book),
        lambda: svm_pipeline().fit(chunks, names),
    )
    yield (
        "`Attributor.predict`, one text",
        "the same",
        lambda: model.predict(query),
        lambda: peer.predict(query),
    )
    yield (
        "`Attributor.attribute`, one text",
        "its `predict`",
        lambda: model.attribute(query),
        lambda: peer.predict(query),
    )
    yield (
        "`evaluate`",
        "its `cross_val_predict`",
        lambda: cp.evaluate(chunks, names, book),
        lambda: cross_val_predict(
            svm_pipeline(), chunks, names, groups=book, cv=StratifiedGroupKFold(3)
        ),
    )
    yield (
        '`Attributor(model="bernoulli").fit`',
        "counts, chi2, BernoulliNB",
        lambda: cp.Attributor(model="bernoulli").fit(chunks, names, book),
        lambda: paper.fit(chunks, names),
    )
    yield (
        "`PaperFeatures`",
        "counts and chi2",
        lambda: authorship.PaperFeatures().fit_transform(chunks, names),
        lambda: paper[:2].fit_transform(chunks, names),
    )


def themes(large, folder):
    corpus = cp.read_corpus(data("authors/novels"))
    texts = {
        author: [one if large else one[:30_000] for one in corpus[author]]
        for author in list(corpus)[: 10 if large else 2]
    }
    flat, found = [one for listed in texts.values() for one in listed], cp.find_themes(texts, 6)
    rows, peer = (
        TfidfTransformer().fit_transform(found.elements.counts),
        make_pipeline(CountVectorizer(), kmeans(2)).fit(flat),
    )
    yield (
        "`find_themes`",
        "only counting the words",
        lambda: cp.find_themes(texts, 6).themes,
        lambda: CountVectorizer().fit_transform(flat),
    )
    yield (
        "`Themes.analogues`",
        "`cosine_similarity`",
        lambda: found.analogues(found.elements.names[0]),
        lambda: cosine_similarity(rows[0], rows).argsort(),
    )
    yield (
        "`Themes.predict_proba`",
        "counts, tf-idf, KMeans",
        lambda: found.predict_proba(flat[:1]),
        lambda: peer.transform(flat[:1]),
    )
    yield (
        "`find_themes` and `write_files`",
        "only counting the words",
        lambda: report.write_files(cp.find_themes(texts, 6), folder),
        lambda: CountVectorizer().fit_transform(flat),
    )


def files(large, folder):
    X, subsets, themes = (
        documents(False) if not large else make_documents(3000, 2000, length=500, random_state=5)
    )
    counts, texts, cells = folder / "counts.csv", folder / "texts.csv", folder / "cells.h5ad"
    pd.DataFrame(X.toarray()).add_prefix("g").assign(source=subsets).to_csv(counts)
    books = data("authors/novels" if large else "authors/federalist/known")
    chunks, book = text.split_chunks(cp.read_corpus(books).texts[: None if large else 10], 200)
    pd.DataFrame({"subset": book, "text": chunks}).to_csv(texts)
    anndata.AnnData(sparse.csr_matrix(X)).write_h5ad(cells)
    membership = np.eye(K)[themes]

    def rewrite():
        whole = anndata.read_h5ad(cells)
        whole.obs["theme"], whole.obsm["theme"] = pd.Categorical(themes.astype(str)), membership
        whole.write_h5ad(folder / "other.h5ad")

    yield (
        "`read_matrix`, CSV",
        "`pandas.read_csv`",
        lambda: io.read_matrix(counts, "source"),
        lambda: pd.read_csv(counts).to_numpy(),
    )
    yield (
        "`read_corpus`, CSV",
        "the same",
        lambda: cp.read_corpus(texts),
        lambda: pd.read_csv(texts),
    )
    yield (
        "`read_corpus`, folders",
        "`Path.read_text`",
        lambda: cp.read_corpus(books),
        lambda: [path.read_text("utf-8") for path in books.rglob("*.txt")],
    )
    yield (
        "`annotate_anndata`",
        "anndata's read and write",
        lambda: io.annotate_anndata(cells, "theme", themes, membership),
        rewrite,
    )


GROUPS = [clustering, bayes, scores, spelling, authors, themes, files, model_files]


def rows(group):
    with tempfile.TemporaryDirectory() as folder:
        small, large = (
            [
                (name, peer, seconds(ours, 0.3, least=2), seconds(theirs, 0.3, least=2))
                for name, peer, ours, theirs in group(size, Path(folder))
            ]
            for size in (False, True)
        )
    for (name, peer, *first), (_, _, *second) in zip(small, large, strict=True):
        yield [
            name,
            peer,
            *(
                cell
                for ours, theirs in (first, second)
                for cell in (duration(ours), ratio(theirs, ours))
            ),
        ]


def tables():
    yield table(
        ["Function", "Baseline", "small", "", "large", ""],
        [row for group in GROUPS for row in rows(group)],
    )
