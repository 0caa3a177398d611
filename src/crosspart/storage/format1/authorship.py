"""Attributor and PaperFeatures, from format 1."""

from crosspart._utils.saving import Saved
from crosspart._utils.types import Fields
from crosspart.storage.format1.naive_bayes import model_fields
from crosspart.storage.format1.stored import Stored

_SHARED_PARAMETERS = ("function_words", "selection", "n_selected", "normalize", "stem", "n_threads")


def migrate(stored: Stored) -> Saved:
    """Rearrange an Attributor or a PaperFeatures."""
    if stored.kind == "PaperFeatures":
        return _paper_features(stored)
    return _attributor(stored)


def _paper_features(stored: Stored) -> Saved:
    fitted = {
        "feature_set": _feature_set(stored.state["_space"]),
        "selected_words": stored.state["selected_"],
    }
    return Saved("PaperFeatures", stored.pick("continuous", *_SHARED_PARAMETERS), fitted)


def _attributor(stored: Stored) -> Saved:
    parameters = stored.pick("model", "chunk_words", "min_words", *_SHARED_PARAMETERS)
    judge = stored.state["_judge"].state
    scorer = judge["scorer"].state
    # Some files have the default method's weights beside a paper model, which is what scored.
    if scorer["paper"] is not None:
        scorer_fields = _paper_scorer(scorer["paper"], judge["paper_space"])
    else:
        scorer_fields = _default_scorer(scorer["weights"])
    fitted = {
        "authors": stored.state["classes_"],
        "notes": stored.state["notes_"],
        "chunk_words": stored.state["_chunk_words"],
        "markers": _markers(judge["space"]),
        "scorer": scorer_fields,
        "component_scales": judge["part_scales"],
        "intercepts": judge["offsets"],
        "profiles": {"means": scorer["profiles"], "variances": scorer["variances"]},
        "calibration": _calibration(judge["calibration"]),
    }
    return Saved("Attributor", parameters, fitted)


def _markers(space: Stored) -> Fields:
    return {
        "words": space.state["words"],
        "word_marker": space.state["word_habit"],
        "affixes": space.state["affixes"],
        "affix_marker": space.state["affix_habit"],
        "pair_marker": space.state["pair_habit"],
        "n_markers": space.state["n_habits"],
    }


def _default_scorer(weights: Stored) -> Fields:
    word_corrections, marker_corrections = weights.state["handicaps"]
    return {
        "kind": "default",
        "word_weights": weights.state["words"],
        "word_corrections": word_corrections,
        "marker_weights": weights.state["habits"],
        "marker_centre": weights.state["centre"],
        "marker_corrections": marker_corrections,
    }


def _paper_scorer(model: Stored, space: Stored) -> Fields:
    return {
        "kind": "paper",
        "feature_set": _feature_set(space),
        "selected_words": model.state["selected"],
        "classifier": model_fields(model.state["classifier"]),
    }


def _feature_set(space: Stored) -> Fields:
    return {
        "function_words": space.state["function_words"],
        "function_word_spellings": space.state["spellings"],
        "continuous": space.state["continuous"],
    }


def _calibration(calibration: Stored) -> Fields:
    return {
        "n_words": calibration.state["n_words"],
        "inverse_temperatures": calibration.state["sharpness"],
        "distance_limits": calibration.state["strangeness"],
        "oov_limits": calibration.state["novelty"],
        "top_score_limits": calibration.state["top_score"],
        "uniform_share": calibration.state["doubt"],
        "whole_works": calibration.state["whole_works"],
    }
