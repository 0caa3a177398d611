"""Authorship: accuracy, calibration, outsiders and speed."""

import contextlib
import io
import time
from itertools import product

import numpy as np
from harness import data, duration, ratio, seconds, table
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from crosspart import Attributor, evaluate, read_corpus
from crosspart.text import split_chunks

PUBLISHED = {"simple": "11.5", "multinomial": "60.2", "bernoulli": "87.2", "poisson": "37.0"}


def ours(texts, authors, works, queries):
    return Attributor().fit(texts, authors, works).predict(queries)


def svm_pipeline(**options):
    vectorizer = TfidfVectorizer(sublinear_tf=True, **options or {"token_pattern": r"\w+"})
    return make_pipeline(vectorizer, LinearSVC(class_weight="balanced"))


def svm(**options):
    return lambda texts, authors, works, queries: (
        svm_pipeline(**options).fit(texts, authors).predict(queries)
    )


def cosine_delta(texts, authors, works, queries):
    vectorizer = CountVectorizer(max_features=1000, token_pattern=r"\w+")
    known, asked = (
        normalize(X.toarray(), "l1")
        for X in (vectorizer.fit_transform(texts), vectorizer.transform(queries))
    )
    mean, deviation, names = known.mean(axis=0), known.std(axis=0) + 1e-12, np.unique(authors)
    profiles = normalize(
        [(known[authors == name].mean(axis=0) - mean) / deviation for name in names]
    )
    return names[(((asked - mean) / deviation) @ profiles.T).argmax(axis=1)]


def burrows_delta(texts, authors, works, queries):
    import faststylometry as stylometry

    known, asked = stylometry.Corpus(), stylometry.Corpus()
    for number, (text, author) in enumerate(zip(texts, authors, strict=True)):
        known.add_book(author, str(number), text)
    for number, text in enumerate(queries):
        asked.add_book(f"{number:05}", "query", text)
    with contextlib.redirect_stdout(io.StringIO()):
        for corpus in known, asked:
            corpus.tokenise(stylometry.tokenise_remove_pronouns_en)
        return (
            stylometry.calculate_burrows_delta(known, asked).sort_index(axis=1).idxmin().to_numpy()
        )


PEERS = {
    "word SVM": svm(),
    "character SVM": svm(analyzer="char", ngram_range=(2, 4)),
    "cosine Delta": cosine_delta,
    "faststylometry": burrows_delta,
}


def folds(name, size):
    """Fold j holds out every author's j-th book: the arguments of a method, and the truth."""
    corpus = read_corpus(data(f"authors/{name}"))
    chunks, book = split_chunks(corpus.texts, size)
    chunks, authors = np.array(chunks, object), np.array(corpus.subsets)[book]
    rank = np.array(
        [corpus.subsets[:index].count(author) for index, author in enumerate(corpus.subsets)]
    )[book]
    for fold in range(3):
        kept = rank != fold
        yield (list(chunks[kept]), authors[kept], book[kept], list(chunks[~kept])), authors[~kept]


def held_out():
    accuracy_rows, speed_rows = [], []
    for name, size in product(["arabic", "novels"], [2000, 500]):
        cases, accuracies, times = list(folds(name, size)), [], []
        for label, method in {"crosspart": ours, **PEERS}.items():
            if label == "faststylometry" and name == "arabic":  # its tokeniser is for English
                accuracies, times = [*accuracies, ""], [*times, None]
                continue
            time.sleep(0.2)
            start = time.perf_counter()
            right = np.concatenate([method(*arguments) == truth for arguments, truth in cases])
            accuracies, times = (
                [*accuracies, f"{right.mean():.1%}"],
                [*times, (time.perf_counter() - start) / 3],
            )
        result = evaluate(data(f"authors/{name}"), chunk_words=size)
        calibration = [f"{result.confident_share:.0%}", f"{result.confident_accuracy:.1%}"]
        accuracy_rows.append([f"{name}, {size} words", *accuracies, *calibration])
        speed_rows.append(
            [
                f"{name}, {size} words",
                duration(times[0]),
                *((t and ratio(t, times[0])) or "" for t in times[1:]),
            ]
        )
    yield table(
        ["Books held out", "crosspart", *PEERS, "given 0.9 or more", "right, of those"],
        accuracy_rows,
    )
    yield table(["Raw text to predictions, one fold", "crosspart", *PEERS], speed_rows)


def outsiders():
    for name in "arabic", "novels":
        (texts, authors, works, queries), truth = next(folds(name, 2000))
        declined, named = [], []
        for absent in np.unique(authors):
            kept = authors != absent
            verdicts = (
                Attributor()
                .fit(np.array(texts, object)[kept], authors[kept], works[kept])
                .attribute(queries)
            )
            for verdict, author in zip(verdicts, truth, strict=True):
                (declined if author == absent else named).append(
                    verdict.author == (None if author == absent else author)
                )
        yield [
            f"{name}, each author left out in turn",
            f"{np.mean(declined):.0%}",
            f"{np.mean(named):.0%}",
        ]
    known = read_corpus(data("authors/federalist/known"))
    model = Attributor().fit(known.texts, known.subsets)
    disputed = model.attribute(read_corpus(data("authors/federalist/disputed")).texts)
    others = [
        text
        for folder in ("authors/novels", "corpora/religions")
        for text in split_chunks(read_corpus(data(folder)).texts, 1000)[0][::5]
    ]
    yield [
        "Federalist: novels and religions as outsiders, disputed papers as Madison's",
        f"{np.mean([verdict.author is None for verdict in model.attribute(others)]):.1%}",
        f"{sum(verdict.author == 'madison' for verdict in disputed)} of 12",
    ]


def papers_tables():
    corpus = read_corpus(data("authors/arabic"))
    yield ["published, ten-fold, neither", *PUBLISHED.values()]
    for protocol, stem, normalized in product(["shuffled", "works"], [None, "isri"], [False, True]):
        steps = " and ".join(["stemmed"] * bool(stem) + ["normalised"] * normalized) or "neither"
        results = [
            evaluate(
                corpus,
                attributor=Attributor(model=m, stem=stem, normalize=normalized),
                protocol=protocol,
            )
            for m in PUBLISHED
        ]
        cells = [
            f"{100 * r.accuracy:.1f} ({100 * r.summary['mean']['f1']:.0f}, "
            f"{100 * r.summary['mean']['accuracy']:.1f})"
            for r in results
        ]
        yield [f"{'ten-fold' if protocol == 'shuffled' else 'books held out'}, {steps}", *cells]


def tables():
    seconds(lambda: ours(*next(folds("novels", 2000))[0]))  # imports and first-use tables
    yield from held_out()
    yield table(["Outsiders", "outsiders declined", "true authors still named"], outsiders())
    yield table(
        ["The paper's models: accuracy (mean F1, one against the rest)", *PUBLISHED],
        papers_tables(),
    )
