"""Attributor: the scikit-learn front for `learn_authors` and its AuthorModel."""

from collections.abc import Iterable
from dataclasses import fields, replace
from typing import Self, cast, overload

from crosspart._utils.estimator import TextEstimator, parameters_of
from crosspart._utils.saving import Saved
from crosspart._utils.sklearn_bases import ClassifierMixin
from crosspart._utils.types import Array, Floats, LabelsLike
from crosspart.authorship.attributing import attribute_texts
from crosspart.authorship.known import TextsOrCorpus
from crosspart.authorship.model import AuthorModel
from crosspart.authorship.options import FunctionWords, ModelName, Options, Roots, Selection, Stem
from crosspart.authorship.training import learn_authors
from crosspart.authorship.verdicts import Verdict

_OPTION_NAMES = [field.name for field in fields(Options)]


class Attributor(ClassifierMixin, TextEstimator):
    """Tell which of several known authors wrote a text, in any language.

    The default method compares how often the authors use common words, punctuation, beginnings and
    endings of words, and pairs of words, and discounts whatever varies between one author's own
    works. The fit then holds works out, to learn how far its scores can be trusted. So give each
    author two or more works if you can. Markup, passages that recur word for word, and the marks
    and spellings of an edition are no evidence.

    `predict` always names one of the authors. `attribute` gives a verdict, which may decline to.

    Parameters
    ----------
    model : {"default", "simple", "multinomial", "bernoulli", "poisson"}, default="default"
        The default method, or one of the four naive Bayes models that Altheneyan and Menai (2014)
        compared on Arabic books.
    chunk_words : int or None, default=None
        Texts are read in chunks of about this many words. None means 500, or 2,000 for the paper's
        models, and less if the authors have very little text. If the works are as short as tweets,
        None means that each is a chunk.
    normalize : bool, default=False
        Unify variant spellings of Arabic letters, as `crosspart.text.normalize_arabic` does.
    stem : {"isri", "snowball", "khoja"}, callable or None, default=None
        Reduce each word to its stem, with one of the stemmers of `crosspart.text.arabic_stemmer` or
        any function of a word. A model with a function cannot be saved.
    roots : list of str or None, default=None
        For "khoja": the roots to accept. None takes those of the ``khoja`` extra.
    function_words : {"auto", "arabic", "english"} or list of str, default="auto"
        For the paper's models: the small, common words that are always counted. "auto" takes
        whichever of the two lists covers more of the known texts.
    selection : {"chi2", "frequency"} or None, default=None
        For the paper's models: whether the other words to count are those that best tell the
        authors apart, or the commonest. None follows the paper: "frequency" for the simple model,
        and "chi2" for the rest.
    n_selected : int, default=200
        For the paper's models: how many other words to count.
    min_words : int, default=50
        `attribute` declines a shorter text. It may be changed after a fit.
    n_threads : int or None, default=None
        How many threads to use; None means all that are allowed. It does not change the results,
        and may be changed after a fit.

    Attributes
    ----------
    classes_ : ndarray of shape (n_authors,)
        The known authors, sorted.
    notes_ : list of str
        All that was left out of the known texts, and what makes the fit less reliable than it
        looks, such as an author with little text.

    See Also
    --------
    evaluate : Measure how well the known authors can be told apart.

    Examples
    --------
    >>> from crosspart import Attributor
    >>> from crosspart.datasets import make_authors
    >>> known = make_authors(random_state=0)  # each author's name, with a list of their works
    >>> attributor = Attributor().fit(known)
    >>> disputed = make_authors(random_state=1)["Bob"][0]
    >>> attributor.predict([disputed]).tolist()
    ['Bob']
    >>> [verdict.outcome for verdict in attributor.attribute([disputed, "Too short to tell."])]
    ['attributed', 'too little text']
    """

    _fitted_attribute = "_author_model"
    _author_model: AuthorModel
    classes_: Array
    notes_: list[str]

    def __init__(
        self,
        *,
        model: ModelName = "default",
        chunk_words: int | None = None,
        normalize: bool = False,
        stem: Stem = None,
        roots: Roots = None,
        function_words: FunctionWords = "auto",
        selection: Selection | None = None,
        n_selected: int = 200,
        min_words: int = 50,
        n_threads: int | None = None,
    ) -> None:
        self.model = model
        self.chunk_words = chunk_words
        self.normalize = normalize
        self.stem = stem
        self.roots = roots
        self.function_words = function_words
        self.selection = selection
        self.n_selected = n_selected
        self.min_words = min_words
        self.n_threads = n_threads

    def fit(
        self,
        texts: TextsOrCorpus,
        authors: LabelsLike | None = None,
        works: LabelsLike | None = None,
        *,
        background: TextsOrCorpus | None = None,
    ) -> Self:
        """Learn the authors' styles from their known texts.

        Parameters
        ----------
        texts : iterable of str, Corpus, path or mapping
            The known texts. Without `authors`: a corpus, the path of one, or a mapping from each
            author to their texts.
        authors : array-like of shape (n_texts,), default=None
            Who wrote each text. With one author, `attribute` verifies: it needs `background` to
            confirm them.
        works : array-like of shape (n_texts,), default=None
            The work that each text is part of. By default each text is a work of its own.
        background : iterable of str, Corpus, path or mapping, default=None
            Texts of the same kind by other authors, who are never named. They show what an outsider
            looks like. If they are not divided by author, each work is taken to have its own.

        Returns
        -------
        Attributor
            This estimator, fitted.
        """
        return self._adopt(learn_authors(self._options(), texts, authors, works, background))

    def predict(self, texts: Iterable[str]) -> Array:
        """Name the best candidate, however poor. Use `attribute` for a verdict that may decline.

        Parameters
        ----------
        texts : iterable of str
            The disputed texts.

        Returns
        -------
        ndarray of shape (n_texts,)
            One of `classes_` for each text.
        """
        return self._current_model().predict(texts)

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        """Give each candidate a probability, assuming that one of them wrote the text.

        Parameters
        ----------
        texts : iterable of str
            The disputed texts.

        Returns
        -------
        ndarray of shape (n_texts, n_authors)
            Calibrated probabilities, in the order of `classes_`.
        """
        return self._current_model().predict_proba(texts)

    # A string is an iterable of strings too, which is why the two overlap.
    @overload
    def attribute(self, texts: str, names: str | None = None) -> Verdict: ...  # type: ignore[overload-overlap]
    @overload
    def attribute(
        self, texts: Iterable[str], names: Iterable[str] | None = None
    ) -> list[Verdict]: ...
    def attribute(
        self, texts: Iterable[str], names: Iterable[str] | None = None
    ) -> Verdict | list[Verdict]:
        """Give the full verdict: the author or why none is named, and the words that decide.

        Parameters
        ----------
        texts : str or iterable of str
            One disputed text, or several.
        names : str or iterable of str, default=None
            What to call each text. By default one is "text", and several are "text 0" and so on.

        Returns
        -------
        Verdict or list of Verdict
            One verdict for a string, and otherwise a list. Its `author` is None unless its
            `outcome` is "attributed". `crosspart.authorship.Verdict` describes the rest.
        """
        model = self._current_model()
        if isinstance(texts, str):
            name = cast("str", names or "text")
            return attribute_texts(model, [texts], [name], parameters_of(self))[0]
        return attribute_texts(model, texts, names, parameters_of(self))

    def to_saved(self) -> Saved:
        """Describe the fitted model as plain data, for `crosspart.save`."""
        return self._current_model().to_saved()

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """Rebuild what `to_saved`, or the command's ``--save-model``, described."""
        attributor: Self = cls(**saved.parameters)
        return attributor._adopt(AuthorModel.from_saved(saved))

    def _options(self) -> Options:
        return Options(**{name: getattr(self, name) for name in _OPTION_NAMES})

    def _adopt(self, model: AuthorModel) -> Self:
        self._author_model = model
        self.classes_ = model.authors
        self.notes_ = model.notes
        return self

    def _current_model(self) -> AuthorModel:
        """Return the fitted model, with whatever the user has set on the estimator since."""
        self._require_fit()
        return replace(
            self._author_model, options=self._options(), authors=self.classes_, notes=self.notes_
        )
