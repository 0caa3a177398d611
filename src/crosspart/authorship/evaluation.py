"""Cross-validating a method of attribution."""

from collections.abc import Callable
from itertools import compress
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from crosspart._utils import checks
from crosspart._utils.seeds import draw_seed
from crosspart._utils.types import Codes, Fields, Floats, Indices, LabelsLike, Mask, RandomState
from crosspart.authorship.folds import NEVER_HELD_OUT
from crosspart.authorship.known import KnownTexts, TextsOrCorpus, label_texts
from crosspart.authorship.measures import CONFIDENT, PROTOCOLS, Evaluation
from crosspart.authorship.options import (
    EVALUATION_FOLDS,
    PAPER_CHUNK_WORDS,
    Options,
    ProtocolName,
    reported_settings,
)
from crosspart.authorship.reading import clean_known
from crosspart.authorship.training import learn_authors

if TYPE_CHECKING:
    from crosspart.authorship.attributor import Attributor

# What is fitted in each fold. The command gives plain options, which need no scikit-learn.
Method: TypeAlias = "Attributor | Options"


def evaluate(
    texts: TextsOrCorpus,
    authors: LabelsLike | None = None,
    works: LabelsLike | None = None,
    *,
    attributor: "Method | None" = None,
    protocol: ProtocolName = "works",
    chunk_words: int = PAPER_CHUNK_WORDS,
    n_folds: int = EVALUATION_FOLDS,
    random_state: RandomState = 0,
    progress: Callable[[int, int], object] | None = None,
) -> Evaluation:
    """Measure by cross-validation how well the known authors can be told apart.

    The texts are cut into chunks, and each chunk is attributed by a model that has not seen it.
    Everything is fitted inside each fold: the features, their selection and the calibration.
    Copies and repeated passages are taken out first, so that no fold is tested on what it has read.

    Parameters
    ----------
    texts : iterable of str, Corpus, path or mapping
        The known texts. Without `authors`: a corpus, the path of one, or a mapping from each author
        to their texts.
    authors : array-like of shape (n_texts,), default=None
        Who wrote each text.
    works : array-like of shape (n_texts,), default=None
        The work that each text is part of. By default each text is a work of its own.
    attributor : Attributor or None, default=None
        The method to test, by default ``Attributor()``. Each fold fits a new one of the same class
        and parameters, so this one is left as it is.
    protocol : {"works", "shuffled"}, default="works"
        With "works", fold j holds out the j-th work of every author. "shuffled" deals the chunks
        at random, as the 2014 paper did; chunks of one work then fall on both sides, so it mostly
        measures recognising works.
    chunk_words : int, default=2000
        About how many words each attributed chunk has.
    n_folds : int, default=10
        The most folds. There are fewer if no author has that many works.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the "shuffled" protocol.
    progress : callable or None, default=None
        Called before each fold, with the number of folds done and the number in all.

    Returns
    -------
    Evaluation
        The accuracy, the confusion matrix and each author's measures.

    Examples
    --------
    >>> from crosspart import evaluate
    >>> from crosspart.datasets import make_authors
    >>> result = evaluate(make_authors(random_state=0))
    >>> result.accuracy, len(result.fold_accuracy)
    (1.0, 3)
    """
    checks.one_of("protocol", protocol, PROTOCOLS)
    checks.whole("n_folds", n_folds, 2)
    known = label_texts(texts, authors, works)
    if len(known.candidates) < 2:
        raise ValueError(
            "an evaluation needs texts by at least two candidate authors (a sub-folder for each), "
            f"but has only {known.candidates[0]!s:.60}"
        )
    method = attributor or Options()
    if method.model != "default" and method.chunk_words is None:
        # These models compare counts, so they must learn from chunks as long as those tested.
        method = _unfitted_copy(method, chunk_words=chunk_words)

    chunks = _cut_known_texts(known, chunk_words, method.n_threads)
    if protocol == "works":
        fold = _folds_by_work(chunks, n_folds)
    else:
        fold = _shuffled_folds(chunks, n_folds, random_state)
    held_out = np.unique(fold[fold != NEVER_HELD_OUT]).tolist()

    probabilities = np.zeros((len(chunks.texts), len(known.candidates)))
    for n_done, number in enumerate(held_out):
        if progress:
            progress(n_done, len(held_out))
        probabilities[fold == number] = _test_fold(method, chunks, fold == number)

    settings = reported_settings(_parameters(method), method.model)
    settings |= {"protocol": protocol, "test_chunk_words": chunk_words}
    return _summarise(chunks, fold, probabilities, protocol=protocol, settings=settings)


def _parameters(method: Method) -> Fields:
    """Return the parameters in the order of the signature, which is how reports list them."""
    if isinstance(method, Options):
        return vars(method)
    from crosspart._utils.estimator import parameters_of  # this needs scikit-learn

    return parameters_of(method)


def _unfitted_copy(method: Method, **changes: object) -> Method:
    """Copy a method. Unlike scikit-learn's `clone`, this shares a stemmer that cannot be copied."""
    parameters: Fields = {**_parameters(method), **changes}
    return type(method)(**parameters)


def _cut_known_texts(known: KnownTexts, chunk_words: int, n_threads: int | None) -> KnownTexts:
    """Clean and cut the texts, drop empty chunks, and number each author's works from 0."""
    known, scanned, *_ = clean_known(known, Options(n_threads=n_threads), keep_strings=True)
    chunks = scanned.cut(checks.whole("chunk_words", chunk_words, 1))
    chunks = chunks.take(np.flatnonzero(chunks.n_words))
    cut = known.take(chunks.text)
    return cut._replace(texts=chunks.strings(), work=_number_within_author(cut.author, cut.work))


def _number_within_author(author: Codes, work: Codes) -> Codes:
    """Renumber each author's works from 0, in the order in which they are met."""
    numbers_by_author: dict[int, dict[int, int]] = {}
    renumbered = []
    for one_author, one_work in zip(author.tolist(), work.tolist(), strict=True):
        numbers = numbers_by_author.setdefault(one_author, {})
        renumbered.append(numbers.setdefault(one_work, len(numbers)))
    return np.array(renumbered, np.int32)


def _folds_by_work(chunks: KnownTexts, n_folds: int) -> Indices:
    """Put each author's j-th work in fold j. An only work is never held out."""
    has_second_work = np.isin(chunks.author, chunks.author[chunks.work > 0])
    if not has_second_work.any():
        raise ValueError(
            "no author has two works, so none can be held out; add works, or use the shuffled "
            "protocol, which only measures recognising works"
        )
    return np.where(has_second_work, chunks.work.astype(np.intp) % n_folds, NEVER_HELD_OUT)


def _shuffled_folds(chunks: KnownTexts, n_folds: int, random_state: RandomState) -> Indices:
    """Deal each author's chunks evenly and at random. An only chunk is never held out."""
    author = chunks.author
    shuffled = np.random.default_rng(draw_seed(random_state)).permutation(len(author))
    dealing_order = shuffled[np.argsort(author[shuffled], kind="stable")]
    fold = np.empty(len(author), np.intp)
    fold[dealing_order] = np.arange(len(author)) % n_folds

    has_second_chunk = np.bincount(author)[author] > 1
    if not has_second_chunk.any():
        raise ValueError("no author has two chunks; lower chunk_words")
    return np.where(has_second_chunk, fold, NEVER_HELD_OUT)


def _test_fold(method: Method, chunks: KnownTexts, held_out: Mask) -> Floats:
    """Fit without some chunks, and return their probabilities for all the authors."""
    kept = ~held_out
    texts = list(compress(chunks.texts, kept))
    authors = chunks.candidates[chunks.author[kept]]
    works = chunks.work[kept]
    disputed = list(compress(chunks.texts, held_out))

    method = _unfitted_copy(method)
    if isinstance(method, Options):
        model = learn_authors(method, texts, authors, works)
        candidates, predicted = model.authors, model.predict_proba(disputed)
    else:
        estimator = method.fit(texts, authors, works)
        candidates, predicted = estimator.classes_, estimator.predict_proba(disputed)

    # An author whose texts have no words is no candidate.
    probabilities = np.zeros((len(disputed), len(chunks.candidates)))
    probabilities[:, np.searchsorted(chunks.candidates, candidates)] = predicted
    return probabilities


def _summarise(
    chunks: KnownTexts,
    fold: Indices,
    probabilities: Floats,
    *,
    protocol: ProtocolName,
    settings: Fields,
) -> Evaluation:
    tested = fold != NEVER_HELD_OUT
    fold = fold[tested]
    author = chunks.author[tested]
    named = probabilities[tested].argmax(axis=1)
    right = named == author
    confident = probabilities[tested].max(axis=1) >= CONFIDENT

    n_authors = len(chunks.candidates)
    confusion = np.zeros((n_authors, n_authors), np.int64)
    np.add.at(confusion, (author, named), 1)
    return Evaluation(
        authors=chunks.candidates.tolist(),
        confusion=confusion,
        protocol=protocol,
        fold_accuracy=[float(right[fold == number].mean()) for number in np.unique(fold)],
        confident_share=float(confident.mean()),
        confident_accuracy=float(right[confident].mean()) if confident.any() else None,
        unvalidated=np.delete(chunks.candidates, author).tolist(),
        settings=settings,
        notes=chunks.notes,
    )
