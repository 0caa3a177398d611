"""Feed mutated input to one part for some seconds.

    python tools/fuzz.py scanner|matrices|loader|tables SECONDS

Bad input may raise ValueError. A crash, a stall, a sanitizer's report or any other error is a
finding.
"""

import contextlib
import io
import json
import random
import sys
import tempfile
import time
import warnings
import zipfile
from pathlib import Path

import numpy as np
from scipy import sparse

from crosspart import (
    Attributor,
    CrossPartition,
    InformationBottleneck,
    find_themes,
    load,
    naive_bayes,
)
from crosspart.io import read_corpus, read_matrix, read_terms
from crosspart.io.labels import read_labels
from crosspart.text import TextVectorizer, scan, split_chunks, tokenize

TESTS = Path(__file__).parent.parent / "tests"
sys.path.append(str(TESTS))
import saved_models  # noqa: E402

CHARACTERS = "ab AB.  \n\r'’_-1\0é\u0301ßİΣكتب\u064eـ\u200c\u200f"
CHARACTERS += "\ufdfa\ufe70\ufefb我。กั\u1100\u1161…\ud800\U0001d400\U0010ffff"
STALL_SECONDS = 30
ODD_NUMBERS = [0, 1, -1, 2, 7, 255, 2**31 - 1, -(2**31), 1e300, 1e-320, -0.0, np.nan, np.inf]


def some_text():
    alphabet = [
        *random.choices(CHARACTERS, k=random.randint(1, 20)),
        chr(random.randrange(0x110000)),
    ]
    return "".join(random.choices(alphabet, k=random.choice([0, 1, 5, 40, 600]))) * random.choice(
        [1] * 30 + [300]
    )


def scanner(folder):
    texts = [some_text() for _ in range(random.randint(1, 6))]
    tokens = scan(
        texts,
        lowercase=random.random() < 0.5,
        punctuation=random.random() < 0.5,
        places=True,
        n_threads=2,
    )
    assert tokens.count().sum() == len(tokens.tokens)
    assert "".join(split_chunks(texts, random.randint(1, 50))[0]) == "".join(texts)
    shortest, analyzer = random.randint(1, 6), random.choice(["word", "char", "char_wb"])
    vectorizer = TextVectorizer(
        analyzer=analyzer, ngram_range=(shortest, shortest + random.randint(0, 4)), n_threads=2
    )
    assert (vectorizer.fit_transform(texts) != vectorizer.transform(texts)).nnz == 0
    vectorizer.get_feature_names_out()
    vectorizer.transform([some_text()]).check_format()
    tokenize(texts[0])
    if random.random() < 0.1:
        Attributor().fit(texts, np.arange(len(texts)) % 2).attribute([some_text()])
    elif random.random() < 0.1:
        themes = find_themes(
            {"a": texts, "b": texts[::-1]}, 2, of=random.choice(["terms", "documents"])
        )
        assert len(themes.examples) == len(themes.all_analogues())


def spoil(array):
    if array.size and array.dtype.kind in "iuf":
        array.flat[random.randrange(array.size)] = np.array(random.choice(ODD_NUMBERS)).astype(
            array.dtype
        )


def matrices(folder):
    shape = random.randint(1, 40), random.randint(1, 40)
    counts = np.random.default_rng(random.getrandbits(32)).poisson(
        random.choice([0.05, 1, 300]), shape
    )
    X = sparse.csr_array(counts.astype(random.choice(["f8", "f4", "i8", "u1", "?"]))).asformat(
        random.choice(["csr", "csr", "csc", "coo"])
    )
    for _ in range(random.randint(0, 3)):
        name = random.choice(
            ["data", "row", "col"] if X.format == "coo" else ["data", "indices", "indptr"]
        )
        spoil(getattr(X, name))
        if random.random() < 0.1:
            setattr(
                X,
                name,
                getattr(X, name)[: random.randint(0, 9)].astype(random.choice(["i8", "u2", "i4"])),
            )
    X = counts if random.random() < 0.2 else X
    labels, threads = (
        np.array(random.choices(range(random.choice([4, 12])), k=shape[0])),
        random.randint(1, 3),
    )
    weights = random.choice([None, np.array(random.choices([0, 1, 1e-200, 1e200], k=shape[0]))])
    if random.random() < 0.5:
        kind = random.choice([name for name in naive_bayes.__all__ if name.endswith("NB")])
        model = getattr(naive_bayes, kind)(n_threads=threads).fit(X, labels, weights)
    else:
        model = random.choice([CrossPartition, InformationBottleneck])(
            random.randint(1, 12), max_iter=60, n_threads=threads
        )
        model.fit(X, subsets=labels, sample_weight=weights).subset_centers(X, labels)
    assert np.allclose(model.predict_proba(X).sum(axis=1), 1)


def loader(folder):
    """Rewrite a good file with sound checksums, so that the damage reaches the kernels."""
    path = random.choice(sorted(TESTS.glob("fixtures/format?/*.crosspart")))
    recorded = json.loads(path.with_name("answers.json").read_text("utf-8"))
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    member = random.choice([random.choice(list(members)), "model.json"])
    if member == "model.json" or random.random() < 0.2:
        data = bytearray(members[member])
        digits = [place for place, byte in enumerate(data) if 48 <= byte <= 57]
        data[random.choice([random.choice(digits), random.randrange(len(data))])] = random.choice(
            b'0129-"[{'
        )
        members[member] = bytes(data)
    else:
        array, buffer = np.load(io.BytesIO(members[member])), io.BytesIO()
        spoil(array)
        np.save(
            buffer, random.choice([array, array, array[:-1], array.T, array.ravel(), array[:0]])
        )
        members[member] = buffer.getvalue()
    with zipfile.ZipFile(folder / "model", "w") as archive:
        for member, data in members.items():
            archive.writestr(member, data)
    model = load(folder / "model")
    with contextlib.suppress(Exception):  # a forged model may fail in any way short of a crash
        saved_models.answers(path.stem, model, recorded["inputs"])


def tables(folder):
    separator, width = random.choice(",;\t |"), random.randint(1, 6)
    numbers = ["0", "1", "25", "0.5", "1e3", "9" * random.randint(1, 50)]
    rows = [
        [f"r{row}", random.choice("xy"), *random.choices(numbers, k=width)]
        for row in range(random.randint(0, 30))
    ]
    header = ["name", "source", *random.sample(["text", "term", "id", "total", "a", "b"], width)]
    text = list(random.choice(["\n", "\r\n"]).join(map(separator.join, [header, *rows])))
    for _ in range(random.randint(0, 3)):
        text[random.randrange(len(text))] = random.choice(["", *',;\t "\r\n.e-0#éك\U0001f600'])
    path = folder / "table.csv"
    path.write_bytes(
        "".join(text[: random.choice([None, None, random.randrange(len(text))])]).encode()
    )
    for read in read_terms, read_corpus, lambda path: read_labels(path, len(rows) + 1):
        with contextlib.suppress(ValueError):
            read(path)
    assert np.isfinite(read_matrix(path, random.choice([None, "source"])).X).all()


def main():
    target, end = (
        {"scanner": scanner, "matrices": matrices, "loader": loader, "tables": tables}[sys.argv[1]],
        time.monotonic() + float(sys.argv[2]),
    )
    warnings.simplefilter("ignore")
    seed = refused = findings = 0
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < end:
            random.seed(seed := seed + 1)
            np.random.seed(seed)  # noqa: NPY002 - unseeded estimators draw from this generator
            began = time.monotonic()
            try:
                target(Path(folder))
            except ValueError:
                refused += 1
            except Exception as error:
                findings += 1
                print(f"{sys.argv[1]}, seed {seed}: {error!r:.200}", flush=True)
            if time.monotonic() - began > STALL_SECONDS:
                findings += 1
                print(
                    f"{sys.argv[1]}, seed {seed}: took {time.monotonic() - began:.0f} s", flush=True
                )
    print(f"{sys.argv[1]}: {seed} cases, {refused} refused, {findings} findings")
    sys.exit(findings > 0)


if __name__ == "__main__":
    main()
