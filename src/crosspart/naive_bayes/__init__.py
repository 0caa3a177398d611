"""Naive Bayes event models. The first three can stand in for scikit-learn's."""

from typing import TYPE_CHECKING

from crosspart._lazy import lazy_names

if TYPE_CHECKING:
    from crosspart.naive_bayes.estimators import BernoulliNB, GaussianNB, GeometricNB, MixedNB, MultinomialNB, PoissonNB
    from crosspart.naive_bayes.selection import chi2

__all__ = ["BernoulliNB", "GaussianNB", "GeometricNB", "MixedNB", "MultinomialNB", "PoissonNB", "chi2"]
__getattr__ = lazy_names(
    __name__,
    {
        "estimators": ["BernoulliNB", "GaussianNB", "GeometricNB", "MixedNB", "MultinomialNB", "PoissonNB"],
        "selection": ["chi2"],
    },
)
