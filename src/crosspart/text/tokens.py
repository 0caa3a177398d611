"""Texts as arrays of integer tokens.

The compiled scanner, `crosspart._scan`, is the only code that decides what a word is. Everything
that needs words, from counting to respelling, goes through the functions here.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from os import PathLike
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from scipy import sparse

from crosspart import _scan
from crosspart._scan import Flag, Lexicon
from crosspart._utils import checks
from crosspart._utils.matrix import as_csr
from crosspart._utils.threads import thread_count
from crosspart._utils.types import Codes, Indices, Ints64, Mask

Places: TypeAlias = Ints64  # positions among the tokens, or among the characters of a text
ID_MASK = int(Flag.ID_MASK)


class TokenRanges(NamedTuple):
    """Ranges of tokens, each within one text.

    Attributes
    ----------
    text : ndarray of shape (n_ranges,)
        The number of the text that each range lies in.
    starts : ndarray of shape (n_ranges,)
        The position of each range's first token.
    ends : ndarray of shape (n_ranges,)
        The position after each range's last token.
    """

    text: Indices
    starts: Places
    ends: Places


@dataclass(frozen=True)
class Tokens:
    """The words of some texts, as one array of integers. `scan` makes it.

    A token stands for one occurrence of a word. Its low bits are the word's *id*, its number in
    `lexicon`. Its high bits are the flags that `flagged` lists.

    Parameters
    ----------
    tokens : ndarray of int32, shape (n_tokens,)
        The tokens of all the texts, one text after another.
    bounds : ndarray of int64, shape (n_texts + 1,)
        Text ``i`` has ``tokens[bounds[i]:bounds[i + 1]]``.
    places : ndarray of int64, shape (n_tokens,), or None
        The character at which each token starts in its own text, if `scan` was asked for that.
    lexicon : Lexicon
        The distinct words. ``len(lexicon)`` counts them, ``lexicon.strings()`` lists them, and
        ``lexicon.strings(ids)`` spells out some ids.

    Attributes
    ----------
    tokens, bounds, places, lexicon
        As given.
    ids : ndarray of int32, shape (n_tokens,)
        The tokens without their flags.

    Examples
    --------
    >>> from crosspart.text import scan
    >>> tokens = scan(["To be or not to be.", "Be quick."])
    >>> tokens.lexicon.strings()
    ['be', 'not', 'or', 'quick', 'to']
    >>> tokens.ids.tolist()
    [4, 0, 2, 1, 4, 0, 0, 3]
    >>> tokens.count().toarray().tolist()
    [[2, 1, 1, 0, 2], [1, 0, 0, 1, 0]]
    """

    tokens: Codes
    bounds: Places
    places: Places | None
    lexicon: Lexicon

    @property
    def ids(self) -> Codes:
        """The number in `lexicon` of each token's word."""
        return self.tokens & ID_MASK

    def flagged(self, flag: int) -> Mask:
        """Tell which tokens have a flag.

        Parameters
        ----------
        flag : int
            A member of ``crosspart.text.tokens.Flag``, or several joined with ``|`` to find the
            tokens that have any of them:

            - ``SENTENCE_START``: the first word of a text, a paragraph or a sentence;
            - ``AFTER_MARK``: punctuation stands between this word and the one before;
            - ``CAPITAL``: the word was written with a capital first letter;
            - ``ELONGATED``: the word was stretched with tatweel;
            - ``MARK``: the token is punctuation, not a word.

        Returns
        -------
        ndarray of bool, shape (n_tokens,)
            True for the tokens that have the flag.
        """
        return (self.tokens & int(flag)) != 0

    def n_flagged(self, flag: int, starts: Places, ends: Places) -> Indices:
        """Count the tokens that have a flag, in each of some ranges.

        Parameters
        ----------
        flag : int
            As in `flagged`.
        starts : ndarray of int64, shape (n_ranges,)
            The position of each range's first token.
        ends : ndarray of int64, shape (n_ranges,)
            The position after each range's last token.

        Returns
        -------
        ndarray of shape (n_ranges,)
            The number of flagged tokens in each range.
        """
        flagged = _scan.find_flagged(self.tokens, flag)
        return np.searchsorted(flagged, ends) - np.searchsorted(flagged, starts)

    def stretches(
        self, texts: Sequence[str], text: Indices, starts: Places, ends: Places
    ) -> list[str]:
        """Return the original writing of some ranges of tokens. The tokens must have `places`.

        A range reaches up to the next token, or to the edge of its text if it has the text's first
        or last token. So ranges that cover a text's tokens also cover all its characters.

        Parameters
        ----------
        texts : sequence of str
            The texts that were scanned.
        text : ndarray of int, shape (n_ranges,)
            The number of the text that each range lies in.
        starts : ndarray of int64, shape (n_ranges,)
            The position of each range's first token.
        ends : ndarray of int64, shape (n_ranges,)
            The position after each range's last token.

        Returns
        -------
        list of str
            One slice of a text for each range.
        """
        if self.places is None:
            raise ValueError("these tokens have no places; scan the texts with places=True")
        # A position at the edge of a text may have no token. Its place is looked up but not used.
        places = self.places if len(self.places) else np.zeros(1, np.int64)
        to_the_end = np.iinfo(np.int64).max
        firsts = np.where(starts == self.bounds[text], 0, places.take(starts, mode="clip"))
        lasts = np.where(ends == self.bounds[text + 1], to_the_end, places.take(ends, mode="clip"))
        slices = zip(text.tolist(), firsts.tolist(), lasts.tolist(), strict=True)
        return [texts[number][first:last] for number, first, last in slices]

    def count(
        self,
        starts: Places | None = None,
        ends: Places | None = None,
        *,
        column_of: Codes | None = None,
        n_columns: int | None = None,
        binary: bool = False,
        n_threads: int | None = None,
    ) -> sparse.csr_array:
        """Count the words of each text, or of each of some ranges of tokens.

        Parameters
        ----------
        starts : ndarray of int64, shape (n_rows,), default=None
            The position of each range's first token. Unless both `starts` and `ends` are given,
            there is one row for each text.
        ends : ndarray of int64, shape (n_rows,), default=None
            The position after each range's last token.
        column_of : ndarray of int32, shape (len(lexicon),), default=None
            The column in which to count each word of the lexicon, or -1 to leave it out. Words may
            share a column. By default a word's column is its id.
        n_columns : int, default=None
            The width of the result, when `column_of` is given. By default it is just wide enough.
        binary : bool, default=False
            Whether to write 1 for every word that occurs, however often.
        n_threads : int, default=None
            The most threads to use. None means all that are allowed.

        Returns
        -------
        scipy.sparse.csr_array of int64, shape (n_rows, n_columns)
            The counts. A row's columns are stored in order of first appearance.
        """
        if starts is None or ends is None:
            starts, ends = self.bounds[:-1], self.bounds[1:]
        n_words = len(self.lexicon)
        if column_of is None:
            column_of = np.arange(n_words, dtype=np.int32)
            n_columns = n_words
        highest = int(column_of.max(initial=-1))
        if n_columns is None:
            n_columns = highest + 1
        if len(column_of) != n_words or highest >= n_columns:
            raise ValueError(
                "column_of needs one entry, below n_columns, for each string of the lexicon"
            )
        parts = _scan.count_words(
            self.tokens, starts, ends, column_of, n_columns, binary, thread_count(n_threads)
        )
        return as_csr(sparse.csr_array, parts, (len(starts), n_columns))

    def respelled(self, respell: Callable[[str], str]) -> Self:
        """Return the same tokens with every word respelled. Words that become alike share an id.

        Parameters
        ----------
        respell : callable
            A function from a word to its new spelling, such as `fold_latin`. It is called once for
            each string of the lexicon. If it returns an empty string, the word stays as it is.

        Returns
        -------
        Tokens
            Tokens with a new lexicon, and the same flags, bounds and places.
        """
        spellings = [respell(word) or word for word in self.lexicon.strings()]
        lexicon, new_id = _scan.number_strings(spellings)
        return replace(self, tokens=_scan.renumber_tokens(self.tokens, new_id), lexicon=lexicon)

    def chunks(self, size: int) -> TokenRanges:
        """Cut each text into chunks of equal length.

        Parameters
        ----------
        size : int
            About how many words a chunk should have. Punctuation does not count. Every text gives
            at least one chunk, however short it is.

        Returns
        -------
        TokenRanges
            The arrays ``(text, starts, ends)``: for each chunk, the number of its text, the
            position of its first token and the position after its last.
        """
        # The cuts are first placed among the words alone, as if there were no punctuation.
        marks = _scan.find_flagged(self.tokens, Flag.MARK)
        word_bounds = self.bounds - np.searchsorted(marks, self.bounds)
        n_words = np.diff(word_bounds)
        n_chunks = np.maximum(np.round(n_words / size).astype(np.int64), 1)
        text = np.repeat(np.arange(len(n_chunks)), n_chunks)
        first_chunk = np.cumsum(n_chunks) - n_chunks
        number_in_text = np.arange(len(text)) - first_chunk[text]
        first_word = word_bounds[text] + n_words[text] * number_in_text // n_chunks[text]

        # A word's position among the tokens is later by the number of marks before it.
        words_before_mark = marks - np.arange(len(marks))
        starts = first_word + np.searchsorted(words_before_mark, first_word, side="right")
        # A text's first chunk also takes any punctuation before its first word.
        starts = np.where(number_in_text == 0, self.bounds[text], starts)
        ends = np.append(starts, self.bounds[-1])[1:]
        return TokenRanges(text, starts, ends)


def as_texts(texts: Iterable[str]) -> Sequence[str]:
    """Return the texts as a list or tuple, refusing what is iterable but not a series of texts."""
    if isinstance(texts, list | tuple):
        return texts
    if isinstance(texts, bytes | PathLike):
        raise ValueError(
            f"texts must be strings, not {type(texts).__name__}; "
            "crosspart.io.read_text reads a file"
        )
    if isinstance(texts, str):
        raise ValueError("Iterable over raw text documents expected, string object received.")
    is_table = len(getattr(texts, "shape", ())) > 1
    # A pandas Series has keys too.
    is_mapping = hasattr(texts, "keys") and not hasattr(texts, "tolist")
    if is_table or is_mapping:
        raise ValueError(
            'texts must be a list of strings, or a column such as frame["text"], '
            "not a table or a mapping"
        )
    return texts.tolist() if hasattr(texts, "tolist") else list(texts)


def scan(
    texts: Iterable[str],
    *,
    lowercase: bool = True,
    punctuation: bool = False,
    places: bool = False,
    names: Sequence[str] | None = None,
    n_threads: int | None = None,
) -> Tokens:
    """Find the words of some texts, and give each distinct word a number.

    The words are those that `tokenize` finds. As integers they take far less time and memory than
    strings, and they also record where sentences start.

    Parameters
    ----------
    texts : iterable of str
        The texts.
    lowercase : bool, default=True
        Whether to put the words in lower case.
    punctuation : bool, default=False
        Whether each punctuation mark or symbol becomes a token too.
    places : bool, default=False
        Whether to record the character at which each token starts.
    names : sequence of str, default=None
        What to call each text in an error message. By default texts go by their numbers.
    n_threads : int, default=None
        The most threads to use. None means all that are allowed. The result is the same for any
        number.

    Returns
    -------
    Tokens
        The tokens of all the texts. The words are numbered in code-point order.

    Raises
    ------
    ValueError
        If a text is not a string, or has a word of more than 10,000 characters.

    Examples
    --------
    >>> from crosspart.text import scan
    >>> tokens = scan(["One fish, two fish.", "Red fish."], places=True)
    >>> tokens.lexicon.strings(tokens.ids)
    ['one', 'fish', 'two', 'fish', 'red', 'fish']
    >>> tokens.bounds.tolist()
    [0, 4, 6]
    >>> tokens.places.tolist()
    [0, 4, 10, 14, 0, 4]
    """
    try:
        scanned = _scan.scan(
            as_texts(texts),
            lowercase=lowercase,
            marks=punctuation,
            want_places=places,
            ordered=True,
            n_threads=thread_count(n_threads),
        )
    except _scan.LongWord as error:
        if names is None:
            raise
        raise _scan.LongWord(repr(names[error.args[0]])) from None
    return Tokens(*scanned)


def tokenize(text: str, *, lowercase: bool = True, punctuation: bool = False) -> list[str]:
    """List the words of one text, as every part of crosspart sees them.

    A word is a run of letters, digits and combining marks in any script, in Unicode's normal form
    NFKC. An apostrophe, underscore or zero-width non-joiner between letters is part of the word.
    Tatweel and invisible formatting characters are ignored. In scripts that are written without
    spaces, such as Chinese, each letter is a word.

    Parameters
    ----------
    text : str
        The text.
    lowercase : bool, default=True
        Whether to put the words in lower case.
    punctuation : bool, default=False
        Whether to list each punctuation mark or symbol too.

    Returns
    -------
    list of str
        The words, in order.

    Examples
    --------
    >>> from crosspart.text import tokenize
    >>> tokenize("Don’t stop, Zoë!")
    ["don't", 'stop', 'zoë']
    >>> tokenize("Stop, Zoë!", lowercase=False, punctuation=True)
    ['Stop', ',', 'Zoë', '!']
    """
    tokens, _, _, lexicon = _scan.scan(
        (text,), lowercase, punctuation, want_places=False, ordered=False, n_threads=thread_count()
    )
    return lexicon.strings(tokens & ID_MASK)


def normal_terms(
    terms: Iterable[str], lowercase: bool = True, punctuation: bool = False
) -> list[str]:
    """Spell each term as the scanner would, with single spaces between its words."""
    tokens, bounds, _, lexicon = _scan.scan(
        list(terms), lowercase, punctuation, want_places=False, ordered=False, n_threads=1
    )
    words = lexicon.strings(tokens & ID_MASK)
    return [" ".join(words[start:end]) for start, end in pairwise(bounds.tolist())]


def replace_words(texts: Iterable[str], respell: Callable[[str], str]) -> list[str]:
    """Replace each word of the texts by `respell(word)`, and keep all that lies between words.

    `respell` is called once for each distinct word, as the word is written: in its own case, not
    normalised, and with any tatweel or invisible characters that are inside it.
    """
    return _scan.replace_words(as_texts(texts), respell, thread_count())


def split_chunks(texts: Iterable[str], chunk_words: int = 2000) -> tuple[list[str], Indices]:
    """Cut each text into chunks of equal length.

    Nothing is lost: joined together, a text's chunks give the text.

    Parameters
    ----------
    texts : iterable of str
        The texts.
    chunk_words : int, default=2000
        About how many words a chunk should have. Every text gives at least one chunk, however
        short it is.

    Returns
    -------
    chunks : list of str
        The chunks of all the texts, in order.
    text : ndarray of int, shape (n_chunks,)
        The number of the text that each chunk came from.

    Examples
    --------
    >>> from crosspart.text import split_chunks
    >>> chunks, text = split_chunks(["One two, three four.", "Five."], chunk_words=2)
    >>> chunks
    ['One two, ', 'three four.', 'Five.']
    >>> text.tolist()
    [0, 0, 1]
    """
    texts = as_texts(texts)
    scanned = _scan.scan(
        texts,
        lowercase=True,
        marks=False,
        want_places=True,
        ordered=False,
        n_threads=thread_count(),
    )
    tokens = Tokens(*scanned)
    text, starts, ends = tokens.chunks(checks.whole("chunk_words", chunk_words, 1))
    return tokens.stretches(texts, text, starts, ends), text
