"""AnnData files: finding the counts among their matrices, and putting a clustering back."""

import re
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from crosspart._utils.extras import import_extra
from crosspart._utils.matrix import check_shape
from crosspart._utils.types import Array, PathLike
from crosspart.io.writing import replace_files

if TYPE_CHECKING:
    import h5py
    from anndata import AnnData

Matrix: TypeAlias = Array | sparse.sparray | sparse.spmatrix

# What people call the layer in which they keep the counts.
_COUNTS_NAME = re.compile(
    r"(raw|umi|rna)?[_. ]?(counts?|umis?|raw)([_. ](raw|rna))?", re.IGNORECASE
)
# Samples are enough to tell what a matrix or a column holds, and keep that quick on an atlas.
_SAMPLED_VALUES = 100_000
_SAMPLED_ROWS = 1000
# The room that an annotation needs besides its memberships. Both are generous.
_BYTES_PER_LABEL = 8
_BYTES_FOR_METADATA = 2**20


class Counts(NamedTuple):
    """The matrix chosen from an AnnData object."""

    X: Matrix
    features: list[str]
    notes: list[str]  # on any choice that the user did not make


def read_anndata(path: Path) -> "AnnData":
    """Read an .h5ad file, unless X says that it is over the limits."""
    with import_extra("h5py", "anndata").File(path) as file:
        if "X" in file:
            # A sparse X has its shape as an attribute, and a dense one as its own.
            X = file["X"]
            shape = X.attrs.get("shape", getattr(X, "shape", None))
            if shape is not None:
                check_shape(tuple(map(int, shape)))
    return import_extra("anndata", "anndata").read_h5ad(path)


def choose_counts(data: "AnnData", layer: str | None) -> Counts:
    """Return the matrix that `layer` names, or else the one that is nearest to raw counts.

    That is X, unless scanpy has normalised it.
    """
    matrices = _matrices_of(data)
    name = _find_counts(matrices) if layer is None else layer or "X"
    if name not in matrices:
        raise ValueError(f"there is no layer named {name!r}; it has: {_listed(matrices)}")
    X = matrices[name]
    notes = []
    if layer is None and name != "X":
        notes.append(f"X does not hold counts, so {name!r} was used; --layer chooses another")
    if layer is None and "log1p" in data.uns and not _holds_counts(X):
        X = _undo_log1p(X, data.uns["log1p"].get("base") or np.e)
        notes.append(
            f"undid the log1p that the file records; --layer {name} takes the values as they are"
        )
    # `raw` may have more genes than the layers do.
    is_raw = name == "raw" and name not in data.layers
    genes = data.raw.var_names if is_raw else data.var_names
    return Counts(X, genes.astype(str).tolist(), notes)


def _matrices_of(data: "AnnData") -> dict[str, Matrix]:
    matrices = {"X": data.X, **data.layers}
    if data.raw is not None:
        matrices.setdefault("raw", data.raw.X)
    # anndata may list X among the layers too, under None.
    return {name: X for name, X in matrices.items() if X is not None and name is not None}


def _listed(matrices: dict[str, Matrix]) -> str:
    return ", ".join(matrices) or "none"


def _find_counts(matrices: dict[str, Matrix]) -> str:
    """Name the best matrix: whole counts, or failing that, values that have not been centred."""
    if "X" in matrices and _holds_counts(matrices["X"]):
        return "X"
    for name, X in matrices.items():
        if _COUNTS_NAME.fullmatch(name) and _holds_counts(X):
            return name
    for name in ("X", "raw"):
        if name in matrices and (_sample_values(matrices[name]) >= 0).all():
            return name
    raise ValueError(f"X does not hold counts; choose a --layer from: {_listed(matrices)}")


def _sample_values(X: Matrix) -> Array:
    values = np.asarray(X.data) if sparse.issparse(X) else np.ravel(X, "K")
    step = len(values) // _SAMPLED_VALUES | 1  # odd, and so never 0
    return values[::step]


def _holds_counts(X: Matrix) -> bool:
    values = _sample_values(X)
    return bool(((values >= 0) & (values == values.round())).all())


def _undo_log1p(X: Matrix, base: float) -> Matrix:
    natural = X.astype(np.float64) * np.log(base)
    return natural.expm1() if sparse.issparse(natural) else np.expm1(natural)


def annotate_anndata(path: PathLike, key: str, labels: ArrayLike, membership: Array) -> None:
    """Put a clustering into an AnnData file, where scanpy can plot it.

    The rest of the file is not read into memory or changed. If writing fails, the file is left as
    it was. It needs the ``anndata`` extra.

    Parameters
    ----------
    path : str or path-like
        An .h5ad file.
    key : str
        The name to use: the labels become ``obs[key]``, and the memberships ``obsm[key]``. An
        earlier clustering of that name is replaced, but nothing else ever is.
    labels : array-like of int of shape (n_rows,)
        Each row's cluster, such as a fitted model's `labels_`.
    membership : ndarray of shape (n_rows, n_clusters)
        Each row's share in each cluster, such as a fitted model's `membership_`.

    Raises
    ------
    ValueError
        If the key is taken or cannot be a name, or the numbers of rows differ.

    Examples
    --------
    >>> import anndata
    >>> import numpy as np
    >>> from crosspart.io import annotate_anndata
    >>> anndata.AnnData(np.ones((3, 4))).write_h5ad("cells.h5ad")
    >>> membership = np.array([[0.9, 0.1], [0.2, 0.8], [0.7, 0.3]])
    >>> annotate_anndata("cells.h5ad", "cluster", [0, 1, 0], membership)
    >>> anndata.read_h5ad("cells.h5ad").obs["cluster"].tolist()
    ['0', '1', '0']
    """
    anndata_io = import_extra("anndata.io", "anndata")
    h5py = import_extra("h5py", "anndata")
    pandas = import_extra("pandas", "anndata")
    if key.strip() in ("", ".") or "/" in key:
        raise ValueError(f"{key!r} cannot name a column of an .h5ad file")
    labels = np.asarray(labels)
    with h5py.File(path) as file:
        obs = file["obs"]
        if not isinstance(obs, h5py.Group):
            raise ValueError(
                f"{path} is in the format of anndata before 0.7; "
                "read and write it again with anndata"
            )
        n_rows = len(anndata_io.read_elem(obs[obs.attrs["_index"]]))
        if not len(labels) == len(membership) == n_rows:
            raise ValueError(f"{path} has {n_rows} rows, but the clustering has {len(labels)}")
        _check_key_is_free(file, key, path)

    def write_annotated_copy(draft: Path) -> None:
        shutil.copyfile(path, draft)
        _reserve_room(draft, membership.nbytes + _BYTES_PER_LABEL * n_rows + _BYTES_FOR_METADATA)
        clusters = [str(cluster) for cluster in range(membership.shape[1])]
        with h5py.File(draft, "r+") as file:
            obs = file["obs"]
            anndata_io.write_elem(obs, key, pandas.Categorical.from_codes(labels, clusters))
            obs.attrs["column-order"] = list(dict.fromkeys([*obs.attrs["column-order"], key]))
            if "obsm" not in file:
                anndata_io.write_elem(file, "obsm", {})
            anndata_io.write_elem(file["obsm"], key, membership)

    replace_files({path: write_annotated_copy})


def _reserve_room(path: Path, n_bytes: int) -> None:
    """Pad a file, because HDF5 can crash on a full disk. It gives back what it does not use."""
    with path.open("ab") as file:
        file.write(bytes(n_bytes))


def _check_key_is_free(file: "h5py.File", key: str, path: PathLike) -> None:
    for group in ("obs", "obsm"):
        if f"{group}/{key}" in file and not _is_clustering(file, key):
            raise ValueError(
                f"{path} already has {group}[{key!r}], which is not our clustering; "
                "choose another key"
            )


def _is_clustering(file: "h5py.File", key: str) -> bool:
    """Tell whether obs[key] and obsm[key] have the form that `annotate_anndata` gives them."""
    is_categorical = f"obs/{key}/categories" in file
    if not is_categorical or not hasattr(file.get(f"obsm/{key}"), "shape"):
        return False
    membership = file[f"obsm/{key}"][:_SAMPLED_ROWS]
    if membership.ndim != 2:
        return False
    return np.array_equal(membership.argmax(axis=1), file[f"obs/{key}/codes"][:_SAMPLED_ROWS])
