"""Count matrices with their subsets, from .npz, .npy, Matrix Market, CSV, TSV and AnnData files."""

import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from crosspart._utils.matrix import check_shape
from crosspart.io.files import DAMAGE, MAX_UNPACKED_BYTES, PathLike, check_unpacked_size
from crosspart.io.h5ad import choose_counts, read_anndata
from crosspart.io.labels import read_labels
from crosspart.io.matrix_csv import read_csv_matrix

DEFLATE_RATIO = 1032  # the most that gzip can achieve


@dataclass
class LabelledMatrix:
    X: Any
    subsets: Any = None
    row_names: list[str] | None = None
    features: list[str] | None = None
    notes: list[str] = field(default_factory=list)


def read_matrix(
    path: PathLike,
    subsets: PathLike | None = None,
    *,
    layer: str | None = None,
    encoding: str | None = None,
) -> LabelledMatrix:
    """Read a matrix with one row an element.

    `subsets` is a file of labels, or names an array of the .npz, a column of the table, or a column of
    AnnData's `obs`. `layer` picks an AnnData layer, "X" or "raw", or a dense array of the .npz.
    """
    path = Path(path)
    path.stat()
    from_file = subsets is not None and (Path(subsets).is_file() or Path(subsets).is_fifo())
    name = None if subsets is None or from_file else str(subsets)
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind in (".csv", ".tsv", ".txt", ".tab") and path.suffix.lower() != ".gz":
        table = read_csv_matrix(path, name, encoding)
        matrix = LabelledMatrix(
            table.values, table.subsets, table.row_names, table.features, table.notes
        )
    elif kind in _READERS:
        try:
            matrix = _READERS[kind](path, name, layer)
            check_shape(matrix.X.shape)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        except (*DAMAGE, OSError) as error:
            raise ValueError(f"{path} cannot be read: {error}") from None
        if name is not None and matrix.subsets is None:
            raise ValueError(
                f"{name!r} is not a file, and {path} holds no labels; give a file of one label a row"
            )
    else:
        raise ValueError(
            f"{path} is not a kind of matrix we read: .npz, .npy, .mtx, .mtx.gz, .csv, .tsv or .h5ad"
        )
    if from_file and subsets is not None:
        matrix.subsets = read_labels(subsets, matrix.X.shape[0], matrix.row_names, encoding)
    return matrix


def _pick(arrays: Any, name: str, what: str) -> Any:
    if name not in arrays:
        raise ValueError(
            f"there is no {what} named {name!r}; it has: {', '.join(map(str, arrays)) or 'none'}"
        )
    return arrays[name]


def _read_npz(path: Path, subsets: str | None, layer: str | None) -> LabelledMatrix:
    with zipfile.ZipFile(path) as archive, np.load(path, allow_pickle=False) as arrays:
        check_unpacked_size(archive)
        if "format" in arrays and layer is None:
            check_shape(tuple(arrays["shape"].tolist()))
            X = sparse.load_npz(path)
        else:
            usual = next((name for name in ("X", "counts", "arr_0") if name in arrays), "X")
            with archive.open(
                _pick({name: f"{name}.npy" for name in arrays}, layer or usual, "array")
            ) as member:
                if np.lib.format.read_magic(member) == (
                    1,
                    0,
                ):  # later versions are for tables of records
                    check_shape(np.lib.format.read_array_header_1_0(member)[0])
            X = arrays[layer or usual]
        check_shape(X.shape)

        def names(candidates: tuple[str, ...], size: int) -> list[str] | None:
            try:
                found = next((arrays[name] for name in candidates if name in arrays), None)
            except ValueError:  # pickled names, which are not worth the risk of loading
                return None
            return (
                found.astype(str).tolist() if found is not None and found.shape == (size,) else None
            )

        labels = None if subsets is None else _pick(arrays, subsets, "file or array")
        if labels is not None and labels.dtype.kind == "S":
            labels = np.char.decode(labels, "utf-8")
        return LabelledMatrix(
            X, labels, names(("elements", "rows"), X.shape[0]), names(("features",), X.shape[1])
        )


def _read_npy(path: Path, subsets: str | None, layer: str | None) -> LabelledMatrix:
    return LabelledMatrix(np.load(path, mmap_mode="r", allow_pickle=False))


def _read_market(path: Path, subsets: str | None, layer: str | None) -> LabelledMatrix:
    from scipy.io import mminfo, mmread

    n_rows, n_columns, n_entries, *_ = mminfo(path)
    check_shape((n_rows, n_columns))
    room = 2 * path.stat().st_size * (DEFLATE_RATIO if path.suffix.lower() == ".gz" else 1)
    if n_entries > min(room, MAX_UNPACKED_BYTES // 16):
        raise ValueError(
            f"it declares {n_entries:,} entries, more than it can hold or than the limit allows"
        )
    return LabelledMatrix(mmread(path))


def _read_anndata(path: Path, subsets: str | None, layer: str | None) -> LabelledMatrix:
    data = read_anndata(path)
    labels = None if subsets is None else np.asarray(_pick(data.obs, subsets, "file or obs column"))
    X, features, notes = choose_counts(data, layer)
    return LabelledMatrix(X, labels, data.obs_names.astype(str).tolist(), features, notes)


_READERS = {
    ".npz": _read_npz,
    ".npy": _read_npy,
    ".mtx": _read_market,
    ".mm": _read_market,
    ".h5ad": _read_anndata,
}
