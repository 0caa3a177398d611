"""Verdicts with few candidates, outsiders, other editions and mixed texts."""

import re
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from harness import data, table

from crosspart import Attributor, evaluate, read_corpus
from crosspart.text import split_chunks

N_PANELS = 45
BACKGROUND_AUTHORS = 4


@cache
def books(name):
    return dict(read_corpus(data(f"authors/{name}")))


@cache
def passages(name, author, book):
    own = books(name)[author]
    return split_chunks(own[book : book + 1], 2000)[0][::2]


def fit_panel(name, seed, n_candidates, n_background=0):
    """Return a model that lacks one book of each author, that book's number, and the authors."""
    drawn = np.random.default_rng([seed, n_candidates]).permutation(list(books(name))).tolist()
    book = seed % 3
    known = {one: [t for n, t in enumerate(books(name)[one]) if n != book] for one in drawn}
    candidates, rest = drawn[:n_candidates], drawn[n_candidates:]
    model = Attributor().fit(
        {one: known[one] for one in candidates},
        background={one: known[one] for one in rest[:n_background]} or None,
    )
    return model, book, candidates, rest[n_background:]


def named_shares(name, n_candidates, n_background):
    outsiders_named, authors_named = [], []
    for seed in range(N_PANELS):
        model, book, candidates, outsiders = fit_panel(name, seed, n_candidates, n_background)
        for author in candidates + outsiders[:4]:
            named = [verdict.author for verdict in model.attribute(passages(name, author, book))]
            if author in candidates:
                authors_named += [one == author for one in named]
            else:
                outsiders_named += [one is not None for one in named]
    return f"{np.mean(outsiders_named):.0%}; {np.mean(authors_named):.0%}"


def panels():
    cases = [(2, 0), (3, 0), (5, 0), (1, BACKGROUND_AUTHORS), (3, BACKGROUND_AUTHORS)]
    header = ["Outsiders named; true authors named", "2 candidates", "3", "5"]
    header += ["1, with background", "3, with background"]
    rows = [[name, *(named_shares(name, *case) for case in cases)] for name in ("novels", "arabic")]
    return table(header, rows)


def splices(name):
    """Join 3,000 words by one candidate to 2,000 by another; try the first alone too."""
    outcomes = []
    for seed in range(N_PANELS):
        model, book, candidates, _ = fit_panel(name, seed, 3)
        if all(len(books(name)[one]) > book for one in candidates[:2]):
            first, second = (books(name)[one][book].split()[4000:9000] for one in candidates[:2])
            texts = " ".join(first[:3000] + second[3000:]), " ".join(first)
            outcomes.append([verdict.outcome for verdict in model.attribute(texts)])
    spliced, whole = np.array(outcomes).T
    shares = spliced == "mixed", spliced == "attributed", whole == "mixed"
    return [name, *(f"{share.mean():.0%}" for share in shares)]


def other_cases():
    def n_named(known, texts, author=None):
        named = [verdict.author for verdict in Attributor().fit(known).attribute(texts)]
        return f"{sum(one is not None and author in (None, one) for one in named)} of {len(named)}"

    known = read_corpus(data("authors/federalist/known"))
    disputed = read_corpus(data("authors/federalist/disputed")).texts
    religions = read_corpus(data("corpora/religions")).texts
    yield ["Disputed Federalist papers given to Madison", n_named(known, disputed, "madison")]
    yield ["Those given to anyone, without him", n_named(known.only(["hamilton", "jay"]), disputed)]
    yield ["Whole religious books given to a novelist", n_named(books("novels"), religions)]


def lines(text):
    return re.findall(r".{1,70}(?:\s|$)", text)


def in_openiti(text):
    pages = (line + " PageV01P001" * (n % 20 == 0) for n, line in enumerate(lines(text)))
    return "######OpenITI#\n#META# 000.Title :: none\n#META#Header#End#\n# " + "\n~~".join(pages)


def under_licence(text):
    licence = " ".join(read_speech().split()[:3000])
    return f"{licence[:600]}\n\n{text}\n\n{licence[600:]}"


@cache
def read_speech():
    return read_corpus(data("corpora/speeches")).texts[3]


def with_running_heads(text):
    head = "\n[Page {}] Digitized by the Central Library\n"
    return "".join(line + head.format(n) * (n % 25 == 0) for n, line in enumerate(lines(text)))


DRESSES = {
    "clean": str,
    "3,000 words of boilerplate": under_licence,
    "OpenITI's markup": in_openiti,
    "HTML tags": lambda text: "".join(f"<p>{line}</p>\n" for line in text.splitlines()),
    "line-end hyphens": lambda text: re.sub(r"(.{60,68}\w\w)(\w\w)", r"\1-\n\2", text),
    "Persian letters": lambda text: text.translate(str.maketrans("كيى", "کیی")),
    "line numbers": lambda text: "".join(f"{n} {line}\n" for n, line in enumerate(lines(text))),
    "running heads": with_running_heads,
    "no punctuation": lambda text: re.sub(r"[^\w\s']", " ", text),
    "`&` for *and*; و written apart": lambda text: re.sub(r"\bو", "و ", text).replace(
        " and ", " & "
    ),
    "u for v inside words": lambda text: re.sub(r"(?<=\w)v", "u", text),
}


def dressed(name, dress):
    """Dress one author's known books and all the disputed passages."""
    authors, verdicts, truth = list(books(name)), [], []
    for number, panel in enumerate([authors[:5], authors[5:], authors[::2]]):
        known = {one: books(name)[one][:2] for one in panel}
        known[panel[number]] = list(map(dress, known[panel[number]]))
        model = Attributor().fit(known)
        for author in panel:
            verdicts += model.attribute(list(map(dress, passages(name, author, 2))))
            truth += [author] * (len(verdicts) - len(truth))
    is_right = np.array([verdict.candidates[0].author for verdict in verdicts]) == truth
    is_named = np.array([verdict.author is not None for verdict in verdicts])
    shares = is_right, is_right & is_named, ~is_right & is_named
    return "; ".join(f"{share.mean():.0%}" for share in shares)


def rearranged(name):
    """Evaluate a folder as it is, in chapters, and with every file twice."""
    layouts = [
        lambda text: {"book{}.txt": text},
        lambda text: {
            f"book{{}}/ch{n}.txt": t for n, t in enumerate(split_chunks([text], 4000)[0])
        },
        lambda text: {"book{}.txt": text, "copy{}.txt": text},
    ]
    for layout in layouts:
        with tempfile.TemporaryDirectory() as folder:
            for author, own in books(name).items():
                for number, book in enumerate(own):
                    for file, text in layout(book).items():
                        path = Path(folder, author, file.format(number))
                        path.parent.mkdir(parents=True, exist_ok=True)
                        path.write_text(text, "utf-8")
            yield f"{evaluate(folder).accuracy:.1%}"


def tables():
    names = "novels", "arabic"
    yield panels()
    yield table(["Other cases", ""], other_cases())
    header = ["A 60:40 splice", "called mixed", "attributed", "unspliced, called mixed"]
    yield table(header, map(splices, names))
    yield table(
        ["Best candidate right; named rightly; named wrongly", *names],
        [[label, *(dressed(name, dress) for name in names)] for label, dress in DRESSES.items()],
    )
    header = ["`evaluate`", "as it is", "in chapters", "every file twice"]
    yield table(header, [[name, *rearranged(name)] for name in names])
