"""The path from which authorship imports MixedNB, until it uses `BayesModel`."""

from crosspart.naive_bayes.estimators import MixedNB

__all__ = ["MixedNB"]
