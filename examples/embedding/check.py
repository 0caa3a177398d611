"""The embedded fit is the library's own, on the same build."""

import embedded
import numpy as np

from crosspart import CrossPartition, kernels
from crosspart.datasets import make_documents

X, subsets, _ = make_documents(random_state=0)
labels = np.empty(len(subsets), np.int32)
embedded.cluster(X.toarray().astype(float), subsets.astype(np.int32), 5, labels)
assert (labels == CrossPartition(5, random_state=0).fit_predict(X, subsets=subsets)).all()
assert embedded.instruction_set() == kernels.build_info()["instruction_set"]
print("The embedded fit matches, on", embedded.instruction_set())
