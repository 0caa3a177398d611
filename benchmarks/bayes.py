"""Naive Bayes against scikit-learn and wnb."""

import numpy as np
import sklearn.naive_bayes as peer
from harness import alone, matrix, race, ratio, seconds, table
from scipy import sparse
from sklearn.feature_selection import chi2

from crosspart import naive_bayes as nb
from crosspart.datasets import make_documents


def against_scikit_learn(name, model, X, y):
    X = sparse.csr_matrix(X) if sparse.issparse(X) else X
    ours, theirs = (getattr(module, f"{model}NB")().fit(X, y) for module in (nb, peer))
    one, few = X[:1], X[:32]
    jobs = [
        lambda m: m.fit(X, y),
        lambda m: m.fit(X, y).predict(one),
        lambda m: m.predict(X),
        lambda m: m.predict_proba(X),
        lambda m: m.predict(one),
        lambda m: m.partial_fit(few, y[:32]),
    ]
    return [
        f"{name}, {model}",
        *(ratio(*(seconds(lambda j=job, m=m: j(m), 0.2) for m in (theirs, ours))) for job in jobs),
    ]


def shapes():
    random = np.random.default_rng(0)
    X, _, y = matrix("news20")
    dense = random.poisson(1, (20_000, 500)).astype(float)
    yield "news20", "Multinomial", X, y
    yield "news20", "Bernoulli", X, y
    yield "2 classes", "Multinomial", X, y % 2
    yield "1,000 classes", "Multinomial", X[:3000], np.arange(3000) % 1000
    yield "100 rows", "Multinomial", X[:100], y[:100]
    for name, *shape, length in (
        ("8 words a row", 300_000, 20_000, 8),
        ("5,000 words a row", 1000, 50_000, 5000),
        ("a million features", 20_000, 10**6, 100),
    ):
        counts, _, themes = make_documents(*shape, length=length, random_state=0)
        yield name, "Multinomial", counts, themes
    for model in "Multinomial", "Bernoulli", "Gaussian":
        yield "dense, 10 classes", model, dense, np.arange(20_000) % 10
    yield "dense, 100 classes", "Multinomial", dense, np.arange(20_000) % 100
    yield (
        "word counts as a dense array, 100 classes",
        "Multinomial",
        make_documents(5000, random_state=0).X.toarray(),
        np.arange(5000) % 100,
    )


def others():
    from wnb import Distribution, GeneralNB

    X, y = np.random.default_rng(0).poisson(2, (1000, 60)), np.arange(1000) % 5
    laws = {
        "gaussian": Distribution.NORMAL,
        "poisson": Distribution.POISSON,
        "categorical": Distribution.CATEGORICAL,
    }
    mixed = list(laws) * 20
    for name, ours, kinds in (
        ("PoissonNB", nb.PoissonNB(), ["poisson"] * 60),
        ("MixedNB", nb.MixedNB(mixed), mixed),
    ):
        theirs = GeneralNB(distributions=[laws[kind] for kind in kinds])
        yield race(
            f"{name} against wnb, fit and predict",
            lambda m=ours: m.fit(X, y).predict(X),
            lambda m=theirs: m.fit(X, y).predict(X),
        )
    counts, subsets, themes = matrix("news20")
    yield race(
        "GeometricNB against MultinomialNB, news20, fit and predict",
        lambda: nb.GeometricNB().fit(counts, themes, subsets=subsets).predict(counts),
        lambda: peer.MultinomialNB().fit(counts, themes).predict(counts),
    )
    dense, labels = (
        np.random.default_rng(0).poisson(1, (20_000, 500)).astype(float),
        np.arange(20_000) % 100,
    )
    model = nb.MultinomialNB().fit(dense, labels)
    yield race(
        "dense, 100 classes: `predict` against BLAS's bare product",
        lambda: model.predict(dense),
        lambda: dense @ model.feature_log_prob_.T,
    )
    yield race("`chi2`, news20", lambda: nb.chi2(counts, themes), lambda: chi2(counts, themes))


def tables():
    header = [
        "Against scikit-learn",
        "fit",
        "fit and first predict",
        "predict",
        "predict_proba",
        "one row",
        "partial_fit, 32 rows",
    ]
    yield table(header, [against_scikit_learn(*shape) for shape in shapes()])
    yield table(["Other models", "crosspart", "peer", "ratio"], others())
    setup = "from crosspart.datasets import make_documents\n"
    setup += "X = make_documents(200_000, 1000, random_state=0).X\n"
    job = "MultinomialNB().fit(X, np.arange(200_000) % 200).predict(X)"
    rows = [
        [
            name,
            f"{alone(f'{setup}from {name}.naive_bayes import MultinomialNB', job)[1] / 1e6:.0f} MB",
        ]
        for name in ("crosspart", "sklearn")
    ]
    yield table(["Fit and predict, 200,000 rows, 200 classes", "peak memory added"], rows)
