"""Format 1's naive Bayes models, in the fields of format 2."""

import numpy as np
from scipy import sparse

from crosspart._utils.saving import Saved
from crosspart._utils.types import Fields
from crosspart.storage.format1.stored import Stored

_PARAMETERS = {
    "MultinomialNB": ("alpha", "force_alpha", "fit_prior", "class_prior"),
    "BernoulliNB": ("alpha", "force_alpha", "binarize", "fit_prior", "class_prior"),
    "GaussianNB": ("priors", "var_smoothing"),
    "PoissonNB": ("c1", "c2", "exposure", "fit_prior", "class_prior"),
    "GeometricNB": ("alpha", "shrinkage", "fit_prior", "class_prior"),
    "MixedNB": (
        "kinds",
        "default",
        "alpha",
        "var_smoothing",
        "c1",
        "c2",
        "fit_prior",
        "class_prior",
    ),
}


def migrate(stored: Stored) -> Saved:
    """Convert one of the six estimators."""
    columns = {
        "n_columns": stored.state["n_features_in_"],
        "column_names": stored.state.get("feature_names_in_"),
    }
    parameters = stored.pick(*_PARAMETERS[stored.kind], "n_threads")
    return Saved(stored.kind, parameters, columns | model_fields(stored))


def model_fields(stored: Stored) -> Fields:
    """Return what `BayesModel.from_fields` takes, from any of the six estimators."""
    state = stored.state
    needs_exposure = state.get("_needs_exposure", False)  # only PoissonNB had it
    return {
        "classes": state["classes_"],
        "classes_declared": state["_closed"],
        "class_weights": state["class_count_"],
        "log_prior": state["class_log_prior_"],
        "event_models": [_event_fields(events, needs_exposure) for events in state["_events"]],
    }


def _event_fields(events: Stored, needs_exposure: bool) -> Fields:
    state = events.state
    reading = state["reading"].state
    feature_of = reading["feature_of"]
    fields = {
        "kind": events.kind.lower(),
        "columns": None if feature_of is None else feature_of >= 0,
    }
    match events.kind:
        case "Multinomial":
            return fields | events.pick("alpha", "counts")
        case "Bernoulli":
            threshold = reading["threshold"] if reading["event"] == "presence" else None
            return fields | events.pick("alpha", "counts") | {"threshold": threshold}
        case "Poisson":
            return fields | {
                "counts": state["counts"],
                "c1": state["alpha"],
                "c2": state["c2"],
                "by_length": state["by_length"],
                "class_exposures": state["exposures"],
                "needs_exposure": needs_exposure,
            }
        case "Gaussian":
            return fields | {
                "var_smoothing": state["var_smoothing"],
                "means": state["means"],
                "squared_deviations": state["squares"],
            }
        case "Categorical":
            # The keys of "slots" are (feature, category), in the order of their counts' columns.
            return fields | {
                "alpha": state["alpha"],
                "counts": state["counts"],
                "category_features": [feature for feature, _ in state["slots"]],
                "categories": [category for _, category in state["slots"]],
            }
        case "Geometric":
            return fields | events.pick("alpha", "shrinkage") | _group_fields(state)
    raise ValueError(f"{events.kind!r} is not an event model")


def _group_fields(state: Fields) -> Fields:
    """Stack "groups", which maps (class, subset) to (features, counts), into one sparse matrix."""
    groups = state["groups"]
    _, n_features = state["shape"]
    offsets = np.cumsum([0, *(len(features) for features, _ in groups.values())])
    # The empty arrays are for a model with no groups.
    features = np.concatenate([np.empty(0, np.intp), *(row[0] for row in groups.values())])
    counts = np.concatenate([np.empty(0), *(row[1] for row in groups.values())])
    return {
        "group_classes": [label for label, _ in groups],
        "group_subsets": [subset for _, subset in groups],
        "group_counts": sparse.csr_array(
            (counts, features, offsets), shape=(len(groups), n_features)
        ),
    }
