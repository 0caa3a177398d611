"""`find_themes`: the whole workflow of Marx, Dagan and Shamir (2005)."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal

from crosspart._utils import checks
from crosspart._utils.pool import map_in_order
from crosspart._utils.seeds import MAX_SEED, draw_seed
from crosspart._utils.types import Fields, PathLike, RandomState
from crosspart.cluster import sharing
from crosspart.cluster.fitting import solve
from crosspart.cluster.options import ClusterOptions
from crosspart.cluster.result import Clustering
from crosspart.cluster.stability import measure_stability
from crosspart.io.corpus import Corpus, as_corpus
from crosspart.kernels.settings import MAX_CLUSTERS
from crosspart.themes.counting import GivenTerms, document_elements, term_elements
from crosspart.themes.elements import Elements
from crosspart.themes.result import Themes
from crosspart.themes.scanning import group_by_source, scan_corpus
from crosspart.themes.usage import Usage

# Limits, well above what a comparison by a reader can use.
MAX_SOURCES = 1000
_MAX_TERMS = 100_000
_MAX_WINDOW = 1000

# A few long texts, such as books, are too few rows to cluster, so they are cut into passages.
_LEAST_TEXTS_PER_THEME = 8
_LONG_TEXT_WORDS = 5000
_PASSAGE_WORDS = 1000
_USUAL_N_THEMES = 8  # assumed for that decision when the number is still to be chosen

_LEAST_ROWS_TO_CHOOSE = 6  # three for each of two themes
_N_STARTS = 6
_EMPTY_ROWS_SHOWN = 5


def find_themes(
    corpus: Corpus | PathLike | Mapping[str, Iterable[str]],
    n_themes: int | None = None,
    *,
    of: Literal["terms", "documents"] = "terms",
    terms: GivenTerms | None = None,
    n_terms: int = 200,
    names: bool = True,
    window: int = 5,
    passage_words: int | None = None,
    fold_diacritics: bool = False,
    random_state: RandomState = 0,
    n_threads: int | None = None,
) -> Themes:
    """Find the themes that texts from several sources share.

    By default this picks each source's key terms, counts the words around them, and groups the
    terms so that each group cuts across the sources. A theme then shows how each source speaks of
    the same matter in its own words.

    Parameters
    ----------
    corpus : Corpus, path or mapping
        What `read_corpus` returns, a path for it to read, or a mapping of each source to its texts.
        It needs at least two sources, in one language, with a few thousand words each.
    n_themes : int or None, default=None
        How many themes. None chooses the number, as `choose_n_clusters` does, and lists all the
        numbers that hold in ``settings["stable_levels"]``. If none does, there is one theme, and a
        note says so.
    of : {"terms", "documents"}, default="terms"
        What to group: key terms by the words around them, or texts by the words in them.
    terms : list of str, mapping or None, default=None
        Your own terms in place of the key terms: one list, or a list for each source.
    n_terms : int, default=200
        The most key terms from each source. There may be fewer, since a key term needs enough uses
        in its source: from 3 in a short one to 12 in a long one.
    names : bool, default=True
        Whether the capitalised names of people and places may be key terms.
    window : int, default=5
        A term's context is this many words on each side, within its sentence.
    passage_words : int or None, default=None
        With ``of="documents"``, cut the texts into passages of about this length. 0 never cuts.
        None cuts passages of 1,000 words if the texts are few and long.
    fold_diacritics : bool, default=False
        Ignore the accents of Latin letters, so that Qurán is Quran.
    random_state : int, NumPy generator or None, default=0
        A number gives the same result each time.
    n_threads : int or None, default=None
        None uses all that are allowed. It never changes the result.

    Returns
    -------
    Themes
        A sequence of themes, which can also find a term's counterparts and sort new texts.

    Examples
    --------
    Three sources each have a word of their own for food, and the three end up together:

    >>> from crosspart import find_themes
    >>> from crosspart.datasets import make_corpus
    >>> themes = find_themes(make_corpus(random_state=0), n_themes=3)
    >>> theme_of = {
    ...     member.name: number for number, theme in enumerate(themes) for member in theme.members
    ... }
    >>> theme_of["supper"] == theme_of["harvest"] == theme_of["breakfast"] != theme_of["violin"]
    True
    """
    checks.one_of("of", of, ("terms", "documents"))
    checks.whole("n_terms", n_terms, 2, _MAX_TERMS)
    checks.whole("window", window, 1, _MAX_WINDOW)
    if n_themes is not None:
        checks.whole("n_themes", n_themes, 1, MAX_CLUSTERS)
    if of == "documents" and terms is not None:
        raise ValueError("terms can be given only when clustering terms, not documents")
    texts = group_by_source(as_corpus(corpus))
    if not 2 <= len(texts) <= MAX_SOURCES:
        raise ValueError(
            "themes need at least two subsets (a sub-folder or file for each source) and at most "
            f"{MAX_SOURCES:,}, but the corpus has {len(texts):,}: {', '.join(list(texts)[:3])}"
        )

    scanned = scan_corpus(texts, fold_diacritics, n_threads)
    usage = Usage(scanned, names, n_threads)
    for source, size in zip(scanned.sources, usage.sizes, strict=True):
        if not size:
            raise ValueError(f"{source!r} has no words; a subset needs a few thousand")
    own_settings: Fields
    if of == "terms":
        elements = term_elements(
            scanned,
            usage,
            terms=terms,
            n_terms=n_terms,
            window=window,
            fold_diacritics=fold_diacritics,
            n_threads=n_threads,
        )
        if terms is None:
            own_settings = {"window": window, "n_terms": n_terms, "names": bool(names)}
        else:
            own_settings = {"window": window, "terms": "as listed"}
    else:
        if passage_words is None:
            passage_words = _passage_length(len(texts.documents), usage.sizes.sum(), n_themes)
        elements = document_elements(
            scanned,
            usage,
            titles=texts.names,
            passage_words=checks.whole("passage_words", passage_words, 0),
            n_threads=n_threads,
        )
        own_settings = {"passage_words": passage_words}
    del scanned, usage  # the tokens take as much memory as the texts

    n_rows = len(elements.names)
    if n_rows < (n_themes or _LEAST_ROWS_TO_CHOOSE):
        raise ValueError(
            f"too little text: it gives {n_rows} {of}, too few for "
            f"{n_themes or 'choosing the number of'} themes; add text or ask for fewer themes"
        )
    seed, stability = draw_seed(random_state), None
    if n_themes is None:
        options = ClusterOptions(random_state=seed, n_threads=n_threads)
        choice = measure_stability(options, elements.counts, elements.subset_of)
        n_themes, stability = choice.n_clusters, choice.agreement
        own_settings["stable_levels"] = list(choice.levels)
        if n_themes == 1:
            elements.notes.append(
                f"no themes hold up: two halves of the words do not group the {of} alike, so all "
                "are in one theme; add text, or give a number of themes to see a grouping anyway"
            )
    clustering = _cluster(elements, n_themes, seed, n_threads)
    if len(clustering.empty_rows):
        shown = ", ".join(elements.names[row] for row in clustering.empty_rows[:_EMPTY_ROWS_SHOWN])
        elements.notes.append(
            f"{len(clustering.empty_rows)} {of} have no shared words, so their theme is a guess: "
            f"{shown}"
        )
    # These are saved with the themes, and shown in the report and the JSON. `Themes` reads some of
    # them again, to treat new terms and texts alike.
    settings = {
        "n_themes": n_themes,
        "of": of,
        "fold_diacritics": bool(fold_diacritics),
        "random_state": seed,
        **own_settings,
    }
    return Themes(elements, clustering, settings, stability, texts)


def _passage_length(n_texts: int, n_words: int, n_themes: int | None) -> int:
    are_few = n_texts < _LEAST_TEXTS_PER_THEME * (n_themes or _USUAL_N_THEMES)
    are_long = n_words > _LONG_TEXT_WORDS * n_texts
    return _PASSAGE_WORDS if are_few and are_long else 0


def _cluster(elements: Elements, n_themes: int, seed: int, n_threads: int | None) -> Clustering:
    """Keep the best of several starts, by closeness of fit and by evenness."""
    options = ClusterOptions(n_clusters=n_themes, n_threads=n_threads)
    problem = options.prepare(elements.counts, elements.subset_of, n_threads=n_threads)

    def fit_from(start: int, n_threads: int) -> Clustering:
        seeded = replace(options, random_state=(seed * _N_STARTS + start) % (MAX_SEED + 1))
        return solve(seeded, elements.counts, problem, n_threads=n_threads)

    def merit(clustering: Clustering) -> float:
        # Closeness alone would favour the start that went furthest to rediscover the sources.
        return clustering.score * sharing.evenness(clustering.subset_table).mean()

    return max(map_in_order(fit_from, range(_N_STARTS), n_threads), key=merit)
