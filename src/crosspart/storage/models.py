"""`save` and `load`: between the public classes and what a file holds."""

from copy import copy
from importlib import import_module
from os import PathLike
from typing import Any

from crosspart._utils.saving import Saved
from crosspart._utils.types import Fields
from crosspart.storage.archive import File, read_saved, write_saved

# The only classes that a file can name, and the packages that export them.
KINDS = {
    "CrossPartition": "crosspart.cluster",
    "InformationBottleneck": "crosspart.cluster",
    "Hierarchy": "crosspart.cluster",
    "MultinomialNB": "crosspart.naive_bayes",
    "BernoulliNB": "crosspart.naive_bayes",
    "GaussianNB": "crosspart.naive_bayes",
    "PoissonNB": "crosspart.naive_bayes",
    "GeometricNB": "crosspart.naive_bayes",
    "MixedNB": "crosspart.naive_bayes",
    "TextVectorizer": "crosspart.text",
    "Themes": "crosspart.themes",
    "Attributor": "crosspart.authorship",
    "ArabicPreprocessor": "crosspart.authorship",
    "PaperFeatures": "crosspart.authorship",
    "Pipeline": "sklearn.pipeline",
}
_SKIPPED_STEPS = (None, "passthrough")  # what a Pipeline may have in place of an estimator


def _class_of(kind: str) -> Any:
    return getattr(import_module(KINDS[kind]), kind)


def _savable_base(model: object) -> type | None:
    """Find the nearest of our classes that the model is an instance of."""
    for base in type(model).__mro__:
        if base.__name__ in KINDS and base is _class_of(base.__name__):
            return base
    return None


def _to_saved(model: Any, as_base: bool) -> Saved:
    base, name = _savable_base(model), type(model).__name__
    if base is None:
        is_path = isinstance(model, str | PathLike) or hasattr(model, "write")
        remedy = "give the path second" if is_path else "pickle it instead"
        raise TypeError(f"save takes a fitted crosspart model, not a {name}; {remedy}")
    if type(model) is not base:
        if not as_base:
            raise TypeError(
                f"{name} is a subclass of {base.__name__}, and a model file cannot hold its code; "
                f"pickle it, or pass as_base=True to save it as a plain {base.__name__}"
            )
        model = copy(model)
        model.__class__ = base
    if base.__name__ == "Pipeline":
        return _pipeline_to_saved(model, as_base)
    saved: Saved = model.to_saved()
    if hasattr(model, "get_params"):
        return saved._replace(attributes=_own_attributes(model, saved.parameters))
    return saved


def _own_attributes(estimator: object, parameters: Fields) -> Fields:
    """Collect what the user set on an estimator: all that is not private, fitted or a parameter."""
    return {
        name: value
        for name, value in vars(estimator).items()
        if not (name.startswith("_") or name.endswith("_") or name in parameters)
    }


def _pipeline_to_saved(pipeline: Any, as_base: bool) -> Saved:
    parameters = pipeline.get_params(deep=False)
    steps = []
    for name, step in parameters.pop("steps"):
        if step in _SKIPPED_STEPS:
            steps.append({"name": name, "model": step})
        elif _savable_base(step) is None:
            raise TypeError(
                f"the step {name!r} is a {type(step).__name__}, which is not a crosspart model; "
                "save the crosspart steps one by one, or pickle the Pipeline"
            )
        else:
            steps.append({"name": name, "model": _to_saved(step, as_base)._asdict()})
    return Saved("Pipeline", parameters, {"steps": steps})


def _from_saved(saved: Saved) -> object:
    model_class = _class_of(saved.kind)
    if saved.kind == "Pipeline":
        steps = [(step["name"], _restore_step(step["model"])) for step in saved.fitted["steps"]]
        return model_class(steps, **saved.parameters)
    model = model_class.from_saved(saved)
    for name, value in (saved.attributes or {}).items():
        if not (name.startswith("_") or hasattr(model_class, name)):  # a file may override nothing
            vars(model).setdefault(name, value)
    return model


def _restore_step(step: Fields | str | None) -> object:
    return _from_saved(Saved(**step)) if isinstance(step, dict) else step


def save(model: object, path: File, *, as_base: bool = False) -> None:
    """Write a fitted model to one file, without pickle.

    Every later release of crosspart can load the file, and gets the same answers from it.

    Parameters
    ----------
    model : fitted estimator, Pipeline, Hierarchy or Themes
        Any of crosspart's estimators, or a scikit-learn Pipeline made only of them.
    path : str, path-like or binary file object
        Where to write. An existing file at a path is replaced only when the new one is complete. A
        file object is left open.
    as_base : bool, default=False
        Save an instance of your own subclass as the crosspart class that it derives from. Its
        methods, and whatever else it fitted, are lost.

    Raises
    ------
    TypeError
        If the model is not one of crosspart's, or is of a subclass and `as_base` is False. The
        same goes for each step of a Pipeline, so pickle one that has scikit-learn's own steps.
    ValueError
        If it is not fitted, or a parameter is a function.

    Examples
    --------
    >>> from crosspart import save
    >>> from crosspart.naive_bayes import MultinomialNB
    >>> model = MultinomialNB().fit([[3, 0], [0, 3]], ["left", "right"])
    >>> save(model, "model.crosspart")

    A Pipeline is saved whole:

    >>> from sklearn.pipeline import make_pipeline
    >>> from crosspart import load
    >>> from crosspart.text import TextVectorizer
    >>> pipeline = make_pipeline(TextVectorizer(), MultinomialNB())
    >>> save(pipeline.fit(["cat dog", "sun moon"], ["pets", "sky"]), "pipeline.crosspart")
    >>> load("pipeline.crosspart").predict(["the moon"]).tolist()
    ['sky']
    """
    write_saved(_to_saved(model, as_base), path)


def load(path: File) -> Any:
    """Read a model that `save` or a command's ``--save-model`` wrote.

    Nothing in the file is run as code.

    Parameters
    ----------
    path : str, path-like or binary file object
        A file from this release or an earlier one. A file object is left open.

    Returns
    -------
    fitted estimator, Pipeline, Hierarchy or Themes
        An object of the class that was saved.

    Raises
    ------
    ValueError
        If the file is truncated or damaged, or is in a newer format.

    Examples
    --------
    >>> from io import BytesIO
    >>> from crosspart import load, save
    >>> from crosspart.naive_bayes import MultinomialNB
    >>> file = BytesIO()
    >>> save(MultinomialNB().fit([[3, 0], [0, 3]], ["left", "right"]), file)
    >>> load(file).predict([[1, 5]]).tolist()
    ['right']
    """
    return read_saved(path, _from_saved)
