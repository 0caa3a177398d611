"""`find_themes`: the whole workflow of the 2005 paper."""

from typing import Any

from crosspart._utils import checks
from crosspart._utils.pool import map_in_order
from crosspart.base import draw_seed
from crosspart.cluster.models import CrossPartition
from crosspart.cluster.stability import choose_n_clusters
from crosspart.io.corpus import as_corpus
from crosspart.kernels.clustering import MAX_CLUSTERS
from crosspart.themes.elements import document_elements, term_elements
from crosspart.themes.result import Themes
from crosspart.themes.usage import Usage, grouped, scan_corpus

MAX_SUBSETS = 1000
DOCUMENTS_PER_THEME = 8
PASSAGE_WORDS = 1000
N_STARTS = 6


def find_themes(
    corpus: Any,
    n_themes: int | None = None,
    *,
    of: str = "terms",
    terms: Any = None,
    n_terms: int = 200,
    names: bool = True,
    window: int = 5,
    passage_words: int | None = None,
    fold_diacritics: bool = False,
    random_state: Any = 0,
    n_threads: int | None = None,
) -> Themes:
    """Find the themes that the subsets of a corpus share.

    Parameters
    ----------
    corpus : what `read_corpus` returns, a path for it, or a mapping of subset to texts
    n_themes : int, or None to choose it by stability
    of : "terms" or "documents"
    terms : None for `n_terms` key terms a subset; or your own, as a list or a mapping of subset to list
    names : whether capitalised names may be key terms
    window : a term's context is this many words on each side, within the sentence
    passage_words : cut documents into passages of this length. 0 never cuts; None cuts only a few long texts
    fold_diacritics : read Qurán as Quran
    """
    checks.one_of("of", of, ("terms", "documents"))
    checks.whole("n_terms", n_terms, 2, 100_000)
    checks.whole("window", window, 1, 1000)
    if n_themes is not None:
        checks.whole("n_themes", n_themes, 1, MAX_CLUSTERS)
    if of == "documents" and terms is not None:
        raise ValueError("terms can be given only when clustering terms, not documents")
    corpus = grouped(as_corpus(corpus))
    if not 2 <= len(corpus) <= MAX_SUBSETS:
        raise ValueError(
            f"themes need at least two subsets (a sub-folder or file for each source) and at most {MAX_SUBSETS:,}, "
            f"but the corpus has {len(corpus):,}: {', '.join(list(corpus)[:3])}"
        )
    scanned = scan_corpus(corpus, fold_diacritics, n_threads)
    usage = Usage(scanned, names, n_threads)
    for subset, size in zip(scanned.subsets, usage.sizes, strict=True):
        if not size:
            raise ValueError(f"{subset!r} has no words; a subset needs a few thousand")
    if of == "terms":
        elements = term_elements(scanned, usage, terms, n_terms, window, fold_diacritics, n_threads)
    else:
        if passage_words is None:
            n_texts = len(corpus.documents)
            few_and_long = (
                n_texts < DOCUMENTS_PER_THEME * (n_themes or 8)
                and usage.sizes.sum() > 5000 * n_texts
            )
            passage_words = PASSAGE_WORDS * bool(few_and_long)
        elements = document_elements(
            corpus, scanned, usage, checks.whole("passage_words", passage_words, 0), n_threads
        )
    del scanned, usage
    if len(elements.names) < (n_themes or 6):
        raise ValueError(
            f"too little text: it gives {len(elements.names)} {of}, too few for {n_themes or 'choosing the number of'} "
            "themes; add text or ask for fewer themes"
        )
    seed, stability = draw_seed(random_state), None
    model = CrossPartition(n_themes or 2, random_state=seed, n_threads=n_threads)
    if n_themes is None:
        choice = choose_n_clusters(model, elements.counts, subsets=elements.subset_of)
        model.n_clusters, stability = choice.n_clusters, choice.agreement
    problem = model._prepare(elements.counts, elements.subset_of, None, n_threads)

    def fit_from(start: int, n_threads: int) -> CrossPartition:
        attempt = model._unfitted(random_state=(seed * N_STARTS + start) % 2**63)
        return attempt._solve(elements.counts, problem, attempt._settings(), n_threads)

    # Closeness of fit alone would favour the start that drifted furthest towards rediscovering the sources.
    attempts = map_in_order(fit_from, range(N_STARTS), n_threads)
    model = max(attempts, key=lambda attempt: attempt.score_ * attempt.evenness_.mean())
    if len(model.empty_rows_):
        named = ", ".join(elements.names[row] for row in model.empty_rows_[:5])
        elements.notes.append(
            f"{len(model.empty_rows_)} {of} have no shared words, so their theme is a guess: {named}"
        )
    settings = {
        "n_themes": model.n_clusters,
        "of": of,
        "fold_diacritics": bool(fold_diacritics),
        "random_state": seed,
    }
    if of == "documents":
        settings["passage_words"] = passage_words
    else:
        settings |= {
            "window": window,
            **(
                {"n_terms": n_terms, "names": bool(names)}
                if terms is None
                else {"terms": "as listed"}
            ),
        }
    return Themes(elements, model, settings, stability, corpus)
