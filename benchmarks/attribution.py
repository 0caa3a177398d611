"""Authorship among known candidates: accuracy, calibration and speed."""

import contextlib
import csv
import io
import time
from functools import partial
from itertools import product

import numpy as np
from harness import alone, data, duration, in_turns, ratio, seconds, table
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics.pairwise import cosine_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize, scale
from sklearn.svm import LinearSVC

from crosspart import Attributor, compare, evaluate, read_corpus
from crosspart.text import arabic_stemmer, scan, split_chunks

PUBLISHED = {"simple": "11.5", "multinomial": "60.2", "bernoulli": "87.2", "poisson": "37.0"}


def ours(texts, authors, works, queries):
    return Attributor().fit(texts, authors, works).predict(queries)


def our_verdicts(texts, authors, works, queries):
    verdicts = Attributor().fit(texts, authors, works).attribute(queries)
    return np.array([verdict.candidates[0].author for verdict in verdicts])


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
        cases, label = list(folds(name, size)), f"{name}, {size} words"
        methods = [our_verdicts, *PEERS.values()]
        if name == "arabic":
            methods.pop()  # faststylometry's tokeniser is for English
        accuracies, times = [], []
        for method in methods:
            time.sleep(0.2)
            start = time.perf_counter()
            right = np.concatenate([method(*arguments) == truth for arguments, truth in cases])
            times.append((time.perf_counter() - start) / len(cases))
            accuracies.append(f"{right.mean():.1%}")
        blank = [""] * (name == "arabic")
        result = evaluate(data(f"authors/{name}"), chunk_words=size)
        calibration = [f"{result.confident_share:.0%}", f"{result.confident_accuracy:.1%}"]
        accuracy_rows.append([label, *accuracies, *blank, *calibration])
        # The quick methods are timed again, in turns, on the first fold.
        quick = [our_verdicts, ours, PEERS["word SVM"], cosine_delta]
        mine, bare, by_words, by_delta = in_turns([partial(one, *cases[0][0]) for one in quick])
        ratios = [ratio(other, times[0]) for other in times[1:]]
        ratios[0], ratios[2] = ratio(by_words, mine), ratio(by_delta, mine)
        speed_rows.append([label, duration(mine), *ratios, *blank, ratio(by_words, bare)])
    yield table(
        ["Books held out", "crosspart", *PEERS, "given 0.9 or more", "right, of those"],
        accuracy_rows,
    )
    header = ["Raw text to verdicts, one fold", "crosspart", *PEERS, "word SVM, against `predict`"]
    yield table(header, speed_rows)


def tweets():
    corpus = read_corpus(data("authors/tweets.csv"))
    texts, authors = np.array(corpus.texts, object), np.array(corpus.subsets)
    methods = [ours, PEERS["word SVM"], PEERS["character SVM"]]
    place = np.arange(len(texts)) % (len(texts) // 2)
    for name, held_out in ("every fifth", place % 5 == 0), ("the latest fifth", place < 600):
        arguments = list(texts[~held_out]), authors[~held_out], None, list(texts[held_out])
        mine, *others = in_turns([partial(method, *arguments) for method in methods])
        shares = [np.mean(method(*arguments) == authors[held_out]) for method in methods]
        times = [duration(mine), *(ratio(other, mine) for other in others)]
        yield [name, *(f"{share:.1%}, {time}" for share, time in zip(shares, times, strict=True))]


def delta_distances(texts):
    counts = CountVectorizer(max_features=1000, token_pattern=r"\w+").fit_transform(texts)
    return cosine_distances(scale(normalize(counts.toarray(), "l1")))


def neighbours(name):
    corpus = read_corpus(data(f"authors/{name}"))
    texts, authors = corpus.texts, np.array(corpus.subsets)
    shares = [
        np.mean(authors[(distances + 9 * np.eye(len(texts))).argmin(axis=1)] == authors)
        for distances in (compare(texts).distances, delta_distances(texts))
    ]
    mine, other = in_turns([partial(compare, texts), partial(delta_distances, texts)])
    return [name, *(f"{share:.0%}" for share in shares), duration(mine), ratio(other, mine)]


def roots():
    alike = str.maketrans("أإآءؤئى", "ااااااي")
    with data("arabic_roots.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    words = scan(read_corpus(data("authors/arabic")).texts).lexicon.strings()
    stemmers = {name: arabic_stemmer(name) for name in ("khoja", "isri")}
    times = in_turns([lambda stem=stem: list(map(stem, words)) for stem in stemmers.values()])
    found = {name: [stem(row["word"]) for row in rows] for name, stem in stemmers.items()}
    found["Khoja's own program"] = [row["khoja"] for row in rows]
    speeds = [duration(times[0] / len(words)), ratio(times[1], times[0]), ""]
    for (name, stems), speed in zip(found.items(), speeds, strict=True):
        right = [
            stem.translate(alike) in row["roots"].translate(alike).split("|")
            for stem, row in zip(stems, rows, strict=True)
        ]
        yield [name, f"{np.mean(right):.1%}", f"{np.mean(right[len(right) // 2 :]):.1%}", speed]


def many_authors():
    setup = """
from crosspart import Attributor, read_corpus
words = " ".join(read_corpus(data("corpora/religions")).texts).split()
known = {n: [" ".join(words[600 * n : 600 * n + 600])] for n in range(5000)}
del words
"""
    time, memory = alone(setup, "Attributor().fit(known)")
    return [["5,000 authors of 600 words", duration(time), f"{memory / 1e6:,.0f} MB"]]


def papers_tables():
    corpus = read_corpus(data("authors/arabic"))
    yield ["published, ten-fold, neither", *PUBLISHED.values()]
    for protocol, stem, normalized in product(
        ["shuffled", "works"], [None, "khoja"], [False, True]
    ):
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
    yield table(["Tweets held out", "crosspart", "word SVM", "character SVM"], tweets())
    yield table(["Many authors", "fit", "peak memory added"], many_authors())
    header = ["Nearest book by the same author", "`compare`", "cosine Delta", "time", "ratio"]
    yield table(header, map(neighbours, ["novels", "arabic"]))
    yield table(["Roots right", "all", "second half", "time for a word"], roots())
    yield table(
        ["The paper's models: accuracy (mean F1, one against the rest)", *PUBLISHED],
        papers_tables(),
    )
