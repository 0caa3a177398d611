"""AnnData files: finding the counts among their matrices, and putting a clustering back."""

import re
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from crosspart._utils.extras import import_extra
from crosspart._utils.matrix import check_shape
from crosspart.io.files import PathLike
from crosspart.io.writing import replace_files

_COUNTS_NAME = re.compile(
    r"(raw|umi|rna)?[_. ]?(counts?|umis?|raw)([_. ](raw|rna))?", re.IGNORECASE
)
_SAMPLED_VALUES = 100_000


class Counts(NamedTuple):
    X: Any
    features: list[str]
    notes: list[str]


def read_anndata(path: Path) -> Any:
    with import_extra("h5py", "anndata").File(path) as file:
        if "X" in file:
            check_shape(
                tuple(map(int, file["X"].attrs.get("shape", getattr(file["X"], "shape", (1, 1)))))
            )
    return import_extra("anndata", "anndata").read_h5ad(path)


def _some_values(X: Any) -> Any:
    values = X.data if sparse.issparse(X) else np.ravel(X, "K")
    return values[:: len(values) // _SAMPLED_VALUES | 1]


def _holds_counts(X: Any) -> bool:
    values = _some_values(X)
    return bool(((values >= 0) & (values == values.round())).all())


def choose_counts(data: Any, layer: str | None) -> Counts:
    """The matrix that `layer` names. By default X; but once scanpy has normalised X, the counts that it came from."""
    matrices = {"X": data.X, **data.layers} | (
        {} if data.raw is None or "raw" in data.layers else {"raw": data.raw.X}
    )
    matrices = {name: X for name, X in matrices.items() if X is not None and name is not None}
    name, notes = layer or "X", []
    if layer is None and not ("X" in matrices and _holds_counts(data.X)):
        counted = [
            name
            for name, X in matrices.items()
            if _COUNTS_NAME.fullmatch(name) and _holds_counts(X)
        ]
        unscaled = [
            name
            for name in ("X", "raw")
            if name in matrices and (_some_values(matrices[name]) >= 0).all()
        ]
        if not counted + unscaled:
            raise ValueError(
                f"X does not hold counts; choose a --layer from: {', '.join(matrices) or 'none'}"
            )
        name = (counted + unscaled)[0]
        notes = [f"X does not hold counts, so {name!r} was used; --layer chooses another"] * (
            name != "X"
        )
    if name not in matrices:
        raise ValueError(
            f"there is no layer named {name!r}; it has: {', '.join(matrices) or 'none'}"
        )
    X, genes = (
        matrices[name],
        (data.raw if name == "raw" and name not in data.layers else data).var_names,
    )
    if layer is None and "log1p" in data.uns and not _holds_counts(X):
        X = X.astype(np.float64) * np.log(data.uns["log1p"].get("base") or np.e)
        X = X.expm1() if sparse.issparse(X) else np.expm1(X)
        notes.append(
            f"undid the log1p that the file records; --layer {name} takes the values as they are"
        )
    return Counts(X, genes.astype(str).tolist(), notes)


def _is_clustering(file: Any, key: str) -> bool:
    """Whether obs[key] and obsm[key] have the form that `annotate_anndata` gives them."""
    if f"obs/{key}/categories" not in file or not hasattr(file.get(f"obsm/{key}"), "shape"):
        return False
    membership = file[f"obsm/{key}"][:1000]
    return membership.ndim == 2 and np.array_equal(
        membership.argmax(axis=1), file[f"obs/{key}/codes"][:1000]
    )


def annotate_anndata(path: PathLike, key: str, labels: Any, membership: Any) -> None:
    """Put a clustering into an .h5ad file as `obs[key]` and `obsm[key]`. Only an earlier one is ever replaced."""
    io, h5py, pandas = (import_extra(name, "anndata") for name in ("anndata.io", "h5py", "pandas"))
    if key.strip() in ("", ".") or "/" in key:
        raise ValueError(f"{key!r} cannot name a column of an .h5ad file")
    with h5py.File(path) as file:
        if not isinstance(file["obs"], h5py.Group):
            raise ValueError(
                f"{path} is in the format of anndata before 0.7; read and write it again with anndata"
            )
        n_rows = io.read_elem(file["obs"][file["obs"].attrs["_index"]]).shape[0]
        if not len(labels) == len(membership) == n_rows:
            raise ValueError(f"{path} has {n_rows} rows, but the clustering has {len(labels)}")
        for place in ("obs", "obsm"):
            if f"{place}/{key}" in file and not _is_clustering(file, key):
                raise ValueError(
                    f"{path} already has {place}[{key!r}], which is not our clustering; choose another key"
                )

    def write(draft: Path) -> None:
        shutil.copyfile(path, draft)
        # HDF5 can crash on a full disk, so the room that it will need is taken first. It gives back what is left.
        with draft.open("ab") as padded:
            padded.write(bytes(membership.nbytes + 8 * n_rows + 2**20))
        with h5py.File(draft, "r+") as file:
            obs, clusters = file["obs"], [str(cluster) for cluster in range(membership.shape[1])]
            io.write_elem(obs, key, pandas.Categorical.from_codes(labels, clusters))
            obs.attrs["column-order"] = list(dict.fromkeys([*obs.attrs["column-order"], key]))
            if "obsm" not in file:
                io.write_elem(file, "obsm", {})
            io.write_elem(file["obsm"], key, membership)

    replace_files({path: write})
