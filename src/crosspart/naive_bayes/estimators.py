"""The naive Bayes models as scikit-learn estimators."""

from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin

from crosspart.naive_bayes import mixed, models


class _Shell(ClassifierMixin, BaseEstimator):
    _takes_negatives = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = cls.__doc__ or cls.__bases__[0].__doc__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.input_tags.positive_only = True, not self._takes_negatives
        tags.classifier_tags.poor_score = not isinstance(self, models.GaussianNB)
        return tags


class MultinomialNB(models.MultinomialNB, _Shell):
    pass


class BernoulliNB(models.BernoulliNB, _Shell):
    _takes_negatives = True


class GaussianNB(models.GaussianNB, _Shell):
    _takes_negatives = True


class PoissonNB(models.PoissonNB, _Shell):
    pass


class MixedNB(mixed.MixedNB, _Shell):
    _takes_negatives = True


class GeometricNB(models.GeometricNB, _Shell):
    __metadata_request__fit = {"subsets": True}
