"""Invented languages, so that tests need no outside text."""

import numpy as np

LATIN = ("bdfgknprstz", "aeou")
ARABIC = ("بتجدرسشصفقكمن", "اوي")


def words(count, random, letters=LATIN, syllables=3):
    made = set()
    while len(made) < count:
        made.add("".join(random.choice(list(part)) for _ in range(syllables) for part in letters))
    return [str(word) for word in random.permutation(sorted(made))]


def themed_corpus(letters=LATIN, n_themes=4, n_sentences=1500, seed=0):
    """Three sources with their own terms for shared themes; each term's theme; the particles."""
    random = np.random.default_rng(seed)
    pool = iter(words(2000, random, letters))
    particles = [next(pool) for _ in range(5)]
    contexts = [[next(pool) for _ in range(40)] for _ in range(n_themes)]
    corpus, theme_of = {}, {}
    for source in ("north", "south", "west"):
        terms = [[next(pool) for _ in range(6)] for _ in range(n_themes)]
        theme_of |= {term: theme for theme, listed in enumerate(terms) for term in listed}
        sentences = []
        for theme in random.integers(n_themes, size=n_sentences):
            around, small = random.choice(contexts[theme], 3), random.choice(particles, 3)
            sentences.append(
                f"{around[0]} {small[0]} {random.choice(terms[theme])}, "
                f"{small[1]} {around[1]} {small[2]} {around[2]}."
            )
        corpus[source] = [
            " ".join(sentences[first : first + 100]) for first in range(0, n_sentences, 100)
        ]
    return corpus, theme_of, particles


class Writers:
    """Authors who differ in their rates of common words; each work also has its own subject."""

    def __init__(self, n_authors=4, letters=LATIN, seed=0):
        self.random = np.random.default_rng(seed)
        self.words = np.array(words(1500, self.random, letters))
        self.styles = np.exp(self.random.normal(0, 0.5, (n_authors, 1500))) / np.arange(3, 1503)
        self.names = [f"author{number}" for number in range(n_authors)]

    def write(self, author, n_words=3000):
        rates = self.styles[author] * np.exp(self.random.normal(0, 0.15, 1500))
        rates[self.random.integers(300, 1500, 15)] *= 40
        drawn = self.random.choice(self.words, n_words, p=rates / rates.sum())
        return " ".join(word + "." * (place % 12 == 11) for place, word in enumerate(drawn))

    def known(self, n_works=3, n_words=3000):
        authors = np.repeat(np.arange(len(self.names)), n_works)
        return [self.write(author, n_words) for author in authors], [
            self.names[author] for author in authors
        ]


def write_folders(root, texts_by_group, encoding="utf-8"):
    for group, texts in texts_by_group.items():
        (root / group).mkdir(parents=True)
        for number, text in enumerate(texts):
            (root / group / f"{number:02}.txt").write_text(text, encoding=encoding)
    return root
