"""The clustering models as scikit-learn estimators."""

from typing import Any

from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)

from crosspart.cluster import models
from crosspart.cluster.clusterer import Clusterer


class _Shell(
    Clusterer, ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator
):
    __metadata_request__fit = {"subsets": True}
    transform = Clusterer.transform  # named here so that set_output wraps it

    @property
    def _n_features_out(self) -> int:
        return self._centroids.n_clusters

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags


class CrossPartition(models.CrossPartition, _Shell):
    __doc__ = models.CrossPartition.__doc__


class InformationBottleneck(models.InformationBottleneck, _Shell):
    __doc__ = models.InformationBottleneck.__doc__
