"""Type aliases, named for what the values mean."""

import os
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from crosspart._core import MatrixView

# What users pass in.
# A DataFrame is ArrayLike. A MatrixView is a matrix that has been checked already.
MatrixLike: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix | MatrixView
LabelsLike: TypeAlias = ArrayLike | Sequence[Hashable]  # one label a row
SubsetsLike: TypeAlias = LabelsLike | sparse.sparray | sparse.spmatrix  # labels, or rows of shares
RandomState: TypeAlias = int | np.integer | np.random.RandomState | np.random.Generator | None
PathLike: TypeAlias = str | os.PathLike[str]

# Arrays.
Floats: TypeAlias = NDArray[np.float64]
Floats32: TypeAlias = NDArray[np.float32]
Codes: TypeAlias = NDArray[np.int32]  # labels or words, as their numbers in a list of names
Indices: TypeAlias = NDArray[np.intp]
Ints64: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]  # of whatever type the user gave, such as labels

# Values that are only known at run time.
Label: TypeAlias = Any  # one class, author or subset, as the user named it
Fields: TypeAlias = dict[str, Any]  # named values: parameters, a JSON object or a saved model
