"""Class labels and class priors."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from crosspart._utils.labels import encode_labels
from crosspart._utils.types import Array, Codes, Floats, LabelsLike

# From the number of classes, which batches can raise, to their prior probabilities. None stands for
# the classes' shares of the training weight.
PriorRule: TypeAlias = Callable[[int], Floats | None]


def read_classes(
    y: LabelsLike | None, n_rows: int | None, stacklevel: int = 3
) -> tuple[Array, Codes]:
    """Return the sorted classes and each row's code, refusing in scikit-learn's words what it does.

    With `n_rows=None` there may be any number of labels. `stacklevel` is for the warning that y is
    a column; the default points at the caller's caller.
    """
    if y is None:
        raise ValueError("this classifier requires y to be passed, but the target y is None")
    # A flat list stays a list, because NumPy would make all its strings as wide as the longest.
    if not isinstance(y, list | tuple) or (len(y) and np.ndim(y[0])):
        y = np.asarray(y)
        if y.ndim == 2 and y.shape[1] == 1:
            _warn_of_column_vector(stacklevel + 1)
            y = y[:, 0]
    classes, labels = encode_labels(y, "y")
    if n_rows is not None:
        check_label_count(len(labels), n_rows)
    if classes.dtype == object and not isinstance(classes[0], str):
        classes = np.array(classes.tolist())  # boxed numbers get a number type
    if classes.dtype.kind in "cf" and not _are_whole_numbers(classes):
        raise ValueError(
            "Unknown label type: continuous. y must hold classes, not measurements or infinity"
        )
    return classes, labels


def _warn_of_column_vector(stacklevel: int) -> None:
    # The commands never pass a column, so they never pay for this import.
    from sklearn.exceptions import DataConversionWarning

    warnings.warn(
        "A column-vector y was passed when a 1d array was expected. Please change the shape of y",
        DataConversionWarning,
        stacklevel=stacklevel,
    )


def _are_whole_numbers(values: Array) -> bool:
    return bool(np.isfinite(values).all() and (values == values.real.round()).all())


def check_label_count(n_labels: int, n_rows: int) -> None:
    """Refuse labels that are not one a row."""
    if n_labels != n_rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: [{n_rows}, {n_labels}]"
        )


def places_among(classes: Array, known: Array) -> Codes:
    """Return each class's index in `known`, or -1 if it is not there."""
    place_of = {name: place for place, name in enumerate(known.tolist())}
    return np.array([place_of.get(name, -1) for name in classes.tolist()], np.int32)


def place_classes(seen: Array, known: Array, *, allow_new: bool) -> tuple[Array, Codes]:
    """Return the known classes with any new ones sorted in, and where each of `seen` is in them."""
    places = places_among(seen, known)
    new = seen[places < 0]
    if not len(new):
        return known, places
    if not allow_new:
        raise ValueError(
            f"The target label(s) {new} in y do not exist in the initial classes {known}"
        )
    known, _ = encode_labels(known.tolist() + new.tolist(), "y")
    return known, places_among(seen, known)


def check_prior(given: ArrayLike, n_classes: int) -> Floats:
    """Return a user's prior as an array. It need not sum to 1."""
    prior = np.asarray(given, np.float64)
    if prior.shape != (n_classes,):
        raise ValueError("Number of priors must match number of classes.")
    if not ((prior >= 0).all() and 0 < prior.sum() < np.inf):
        raise ValueError("Priors must be non-negative, finite and not all zero.")
    return prior


def check_normalised_prior(given: ArrayLike, n_classes: int) -> Floats:
    """Return a user's prior as an array, if it sums to 1."""
    prior = check_prior(given, n_classes)
    if not np.isclose(prior.sum(), 1):
        raise ValueError("The sum of the priors should be 1.")
    return prior


def choose_prior(class_prior: ArrayLike | None, fit_prior: bool) -> PriorRule:
    """Return the rule that scikit-learn's two parameters stand for."""
    if class_prior is not None:
        return partial(check_prior, class_prior)
    return empirical_prior if fit_prior else uniform_prior


def uniform_prior(n_classes: int) -> Floats:
    """Give every class the same prior."""
    return np.full(n_classes, 1 / n_classes)


def empirical_prior(n_classes: int) -> None:
    """Leave the prior to the classes' shares of the training weight."""


def log_prior_of(prior: Floats | None, class_weights: Floats) -> Floats:
    """Return the log of what a `PriorRule` gave."""
    if prior is None:
        total = class_weights.sum()
        prior = class_weights / total if total > 0 else uniform_prior(len(class_weights))
    return np.log(prior, out=np.full(len(prior), -np.inf), where=prior > 0)
