"""Texts made of English words in random order: nonsense to read, but with known answers."""

import numpy as np

from crosspart._utils import checks

_THEME_WORDS = {
    "food": "bread cheese butter onion pepper soup flour honey garlic salad oven recipe",
    "weather": "rain wind cloud storm frost thunder snow breeze drizzle mist sunshine hail",
    "music": "violin piano melody rhythm chorus trumpet drum concert singer chord flute song",
}
# Each source's own word for each theme above, and then the words that give the source away.
_SOURCE_WORDS = {
    "letters": ("supper", "downpour", "hymn", "aunt cousin envelope postman stamp parcel"),
    "news": ("harvest", "forecast", "festival", "editor mayor council reporter headline column"),
    "diaries": ("breakfast", "puddle", "lullaby", "dream secret pillow mirror candle notebook"),
}
_LINKS = ("and the", "of the")
_SENTENCES_PER_TEXT = 30

_FUNCTION_WORDS = """
the of and to a in that it was he she for on with as but at by not this from they or which
when so if there all would then very upon while though thus yet indeed rather quite perhaps
"""
_AUTHORS = ("Ann", "Bob", "Cleo", "Dev", "Eva", "Finn", "Gus", "Hana")
_STYLE_SPREAD = 0.5  # of the log rate of each word, between authors
_WORK_SPREAD = 0.1  # and between one author's works
_SENTENCE_WORDS = 12


def make_corpus(
    n_texts: int = 12, *, random_state: int | np.random.Generator | None = None
) -> dict[str, list[str]]:
    """Generate three sources that each speak of food, weather and music in their own way.

    The sources are "letters", "news" and "diaries". Each has a word of its own for each theme: for
    food they say "supper", "harvest" and "breakfast". Their texts take the themes in turn, so the
    first of each source is about food.

    Parameters
    ----------
    n_texts : int, default=12
        The texts in each source. A text has 30 sentences.
    random_state : int, numpy.random.Generator or None, default=None
        A number gives the same texts each time.

    Returns
    -------
    dict of str to list of str
        Each source's texts, as `crosspart.find_themes` takes them.

    Examples
    --------
    >>> from crosspart.datasets import make_corpus
    >>> corpus = make_corpus(random_state=0)
    >>> list(corpus), len(corpus["news"])
    (['letters', 'news', 'diaries'], 12)
    """
    checks.whole("n_texts", n_texts, 1)
    random = np.random.default_rng(random_state)
    shared_words = [words.split() for words in _THEME_WORDS.values()]

    def write(theme: int, source: str) -> str:
        *own_words, telltale_words = _SOURCE_WORDS[source]
        nouns = [*shared_words[theme], own_words[theme]]
        sentences = []
        for _ in range(_SENTENCES_PER_TEXT):
            chosen = [
                *random.choice(nouns, 3, replace=False),
                random.choice(telltale_words.split()),
            ]
            first, *others = random.permutation(chosen)
            phrases = [f"{random.choice(_LINKS)} {noun}" for noun in others]
            sentences.append(", ".join([f"The {first}", *phrases]) + ".")
        return " ".join(sentences)

    return {
        source: [write(number % len(_THEME_WORDS), source) for number in range(n_texts)]
        for source in _SOURCE_WORDS
    }


def make_authors(
    n_authors: int = 3,
    n_works: int = 3,
    n_words: int = 1500,
    *,
    random_state: int | np.random.Generator | None = None,
) -> dict[str, list[str]]:
    """Generate works by authors who differ in how often they use each word.

    An author's style does not depend on `random_state`, so another seed gives new works by the same
    authors.

    Parameters
    ----------
    n_authors : int, default=3
        At most 8. The first three are "Ann", "Bob" and "Cleo".
    n_works : int, default=3
        The works of each author.
    n_words : int, default=1500
        The length of each work.
    random_state : int, numpy.random.Generator or None, default=None
        A number gives the same works each time.

    Returns
    -------
    dict of str to list of str
        Each author's works, as `crosspart.Attributor.fit` takes them.

    Examples
    --------
    >>> from crosspart.datasets import make_authors
    >>> known = make_authors(random_state=0)
    >>> list(known), len(known["Ann"][0].split())
    (['Ann', 'Bob', 'Cleo'], 1500)
    """
    checks.whole("n_authors", n_authors, 1, len(_AUTHORS))
    checks.whole("n_works", n_works, 1)
    checks.whole("n_words", n_words, 1)
    random = np.random.default_rng(random_state)
    words = np.array(" ".join([_FUNCTION_WORDS, *_THEME_WORDS.values()]).split())
    zipf_law = 1 / np.arange(2, len(words) + 2)

    def write(author: int) -> str:
        style = np.random.default_rng(author).normal(0, _STYLE_SPREAD, len(words))
        rates = zipf_law * np.exp(style + random.normal(0, _WORK_SPREAD, len(words)))
        drawn = random.choice(words, n_words, p=rates / rates.sum()).tolist()
        starts = range(0, n_words, _SENTENCE_WORDS)
        sentences = (" ".join(drawn[start : start + _SENTENCE_WORDS]) for start in starts)
        return " ".join(f"{sentence.capitalize()}." for sentence in sentences)

    return {
        name: [write(author) for _ in range(n_works)]
        for author, name in enumerate(_AUTHORS[:n_authors])
    }
