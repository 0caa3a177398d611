"""TextVectorizer and the themes workflow."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from harness import alone, data, duration, race, table
from sklearn.feature_extraction.text import CountVectorizer

from crosspart import find_themes, read_corpus
from crosspart.text import TextVectorizer

ANALYZERS = {
    "words": {},
    "word 1- and 2-grams": {"ngram_range": (1, 2)},
    "character 2- to 4-grams": {"analyzer": "char", "ngram_range": (2, 4)},
}


def vectorizing(name, texts, analyzers):
    for analyzer in analyzers:
        options = ANALYZERS[analyzer]
        yield race(
            f"{name}, {analyzer}",
            lambda o=options: TextVectorizer(**o).fit_transform(texts),
            lambda o=options: CountVectorizer(**o).fit_transform(texts),
        )


def races():
    for language, folder in ("English", "authors/novels"), ("Arabic", "authors/arabic"):
        books = read_corpus(data(folder)).texts
        words = " ".join(books).split()
        short = [
            " ".join(words[start : start + 6])
            for start in np.random.default_rng(0).integers(len(words), size=10**6)
        ]
        yield from vectorizing(f"{language} books", books, ANALYZERS)
        yield from vectorizing(
            f"a million short {language} texts", short, ["words", "character 2- to 4-grams"]
        )
    yield from vectorizing("100 short Arabic texts", short[:100], ["words"])
    ours, theirs = TextVectorizer().fit(books), CountVectorizer().fit(books)
    yield race("`transform`, books", lambda: ours.transform(books), lambda: theirs.transform(books))
    yield race(
        "`transform`, one short text",
        lambda: ours.transform(short[:1]),
        lambda: theirs.transform(short[:1]),
    )
    religions = data("corpora/religions")
    yield race(
        "`read_corpus` + `find_themes`, religions, against only counting them",
        lambda: find_themes(read_corpus(religions), 7).themes,
        lambda: CountVectorizer(input="filename").fit_transform(sorted(religions.rglob("*.txt"))),
        budget=3,
    )


def growth():
    with tempfile.TemporaryDirectory() as folder:
        for copies in 1, 10:
            for subset in data("corpora/religions").iterdir():
                for copy in range(copies):
                    shutil.copytree(
                        subset,
                        Path(folder, str(copies), subset.name, str(copy)),
                        copy_function=shutil.copyfile,
                    )
            size = sum(path.stat().st_size for path in Path(folder, str(copies)).rglob("*.txt"))
            time, memory = alone(
                "from crosspart import find_themes, kernels; kernels.thread_count()",
                f"find_themes('{folder}/{copies}', 7)",
            )
            yield [f"{size / 1e6:.0f} MB", duration(time), f"{memory / size:.1f}"]


def tables():
    yield table(["Text", "crosspart", "scikit-learn", "ratio"], races())
    yield table(
        ["`find_themes`, the religions and ten copies", "time", "peak memory over the text's size"],
        growth(),
    )
