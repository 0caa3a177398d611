"""The path from which authorship imports the estimators, until it uses `BayesModel`."""

from crosspart.naive_bayes.estimators import BernoulliNB, GeometricNB, MultinomialNB, PoissonNB

__all__ = ["BernoulliNB", "GeometricNB", "MultinomialNB", "PoissonNB"]
