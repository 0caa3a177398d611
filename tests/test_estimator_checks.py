import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from crosspart import CrossPartition, InformationBottleneck, naive_bayes
from crosspart._utils.matrix import as_matrix

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class WithSubsets(CrossPartition):
    """The checks cannot pass subsets, so this supplies them."""

    def fit(self, X, y=None, sample_weight=None, subsets=None):
        return super().fit(
            X, subsets=np.arange(as_matrix(X).shape[0]) % 2, sample_weight=sample_weight
        )


def expected_failures(estimator):
    if not hasattr(estimator, "n_clusters"):
        return {}
    repeats = "a random start, idf and smoothing count rows, so a weight of 2 is not a repeated row"
    tags = "the check reads classifier tags from whatever has predict_proba"
    return {
        "check_sample_weight_equivalence_on_dense_data": repeats,
        "check_sample_weight_equivalence_on_sparse_data": repeats,
        "check_clustering": "it passes negative values, which are not counts",
        "check_estimator_sparse_array": tags,
        "check_estimator_sparse_matrix": tags,
    }


@parametrize_with_checks(
    [
        WithSubsets(3, min_subsets=1),
        InformationBottleneck(3),
        *(getattr(naive_bayes, name)() for name in naive_bayes.__all__ if name.endswith("NB")),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_accepts(estimator, check):
    check(estimator)
