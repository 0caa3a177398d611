"""Count matrices with their subsets, from .npz, .npy, Matrix Market, CSV, TSV and AnnData files."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias, TypeVar, cast
from zipfile import ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from scipy import sparse

from crosspart._utils.matrix import check_shape
from crosspart._utils.types import Array, PathLike
from crosspart.io.files import DAMAGE, MAX_UNPACKED_BYTES, check_unpacked_size
from crosspart.io.h5ad import Matrix, choose_counts, read_anndata
from crosspart.io.labels import read_labels
from crosspart.io.matrix_csv import read_csv_matrix

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab")

# The arrays to look for in an .npz file, in order. "arr_0" is what `np.savez` calls an unnamed one.
_USUAL_MATRICES = ("X", "counts", "arr_0")
_USUAL_ROW_NAMES = ("elements", "rows")
_USUAL_FEATURE_NAMES = ("features",)

# These bound the entries that a Matrix Market file can honestly declare.
_MAX_DEFLATE_RATIO = 1032  # the most that gzip can achieve
# An entry takes at least a digit and a line end, so this leaves room for a symmetric matrix too.
_MAX_ENTRIES_PER_BYTE = 2
_BYTES_PER_READ_ENTRY = 16  # a value and two indices

_Value = TypeVar("_Value")


@dataclass
class LabelledMatrix:
    """A matrix with what its file says of its rows and columns, as `read_matrix` returns it.

    Attributes
    ----------
    X : ndarray or sparse matrix of shape (n_rows, n_features)
        The counts.
    subsets : list of str or ndarray, or None
        The subset of each row, if that was asked for.
    row_names : list of str, or None
        The name of each row, if the file has them.
    features : list of str, or None
        The name of each column, if the file has them.
    notes : list of str
        Choices that were made in reading, such as a column that was left out.

    Examples
    --------
    >>> import numpy as np
    >>> from crosspart.io import LabelledMatrix
    >>> matrix = LabelledMatrix(np.eye(2), subsets=["north", "south"])
    >>> matrix.X.shape, matrix.features
    ((2, 2), None)
    """

    X: Matrix
    subsets: list[str] | Array | None = None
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
    r"""Read a matrix of counts that has a row for each thing to cluster, and the rows' subsets.

    Parameters
    ----------
    path : str or path-like
        A .npz, .npy, .mtx, .mtx.gz, .csv, .tsv or .h5ad file. A table may have a header, and
        columns that name its rows. An .h5ad file needs the ``anndata`` extra.
    subsets : str or path-like, default=None
        Where each row's subset is: a file of one label a row; or the name of an array in the .npz
        file, of a column of the table, or of a column of AnnData's ``obs``.
    layer : str, default=None
        Which matrix to take: an AnnData layer, "X" or "raw"; or a dense array of the .npz file. By
        default, the counts are looked for.
    encoding : str, default=None
        The encoding of text files that have no byte-order mark. By default, UTF-8.

    Returns
    -------
    LabelledMatrix
        The matrix, with its subsets, its names and notes on how it was read.

    Raises
    ------
    ValueError
        If a file is damaged or over the limits, or its layout is unclear.

    Examples
    --------
    >>> from pathlib import Path
    >>> from crosspart.io import read_matrix
    >>> _ = Path("counts.csv").write_text("name,town,tea,rain\nr1,Bath,3,0\nr2,York,1,2\n")
    >>> matrix = read_matrix("counts.csv", subsets="town")
    >>> matrix.X.tolist()
    [[3.0, 0.0], [1.0, 2.0]]
    >>> matrix.subsets, matrix.row_names, matrix.features
    (['Bath', 'York'], ['r1', 'r2'], ['tea', 'rain'])
    """
    path = Path(path)
    path.stat()  # a missing path gets the system's own error
    if subsets is None:
        return _read_file(path, None, layer, encoding)
    # A pipe is what the shell's <(...) gives.
    if not (Path(subsets).is_file() or Path(subsets).is_fifo()):
        return _read_file(path, str(subsets), layer, encoding)
    matrix = _read_file(path, None, layer, encoding)
    matrix.subsets = read_labels(subsets, matrix.X.shape[0], matrix.row_names, encoding)
    return matrix


def _read_file(
    path: Path, subsets_name: str | None, layer: str | None, encoding: str | None
) -> LabelledMatrix:
    """Read a matrix, and the subsets that are stored with it under `subsets_name`."""
    if path.suffix.lower() in _TABLE_SUFFIXES:
        table = read_csv_matrix(path, subsets_name, encoding)
        return LabelledMatrix(
            table.values,
            subsets=table.subsets,
            row_names=table.row_names,
            features=table.features,
            notes=table.notes,
        )
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in _READERS:
        raise ValueError(
            f"{path} is not a kind of matrix we read: "
            ".npz, .npy, .mtx, .mtx.gz, .csv, .tsv or .h5ad"
        )
    try:
        matrix = _READERS[suffix](path, subsets_name, layer)
        check_shape(matrix.X.shape)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    except (*DAMAGE, OSError) as error:
        raise ValueError(f"{path} cannot be read: {error}") from None
    if subsets_name is not None and matrix.subsets is None:
        raise ValueError(
            f"{subsets_name!r} is not a file, and {path} holds no labels; "
            "give a file of one label a row"
        )
    return matrix


def _look_up(named: Mapping[str, _Value], name: str, what: str) -> _Value:
    if name not in named:
        listed = ", ".join(map(str, named)) or "none"
        raise ValueError(f"there is no {what} named {name!r}; it has: {listed}")
    return named[name]


def _read_npz(path: Path, subsets_name: str | None, layer: str | None) -> LabelledMatrix:
    # `np.load` would also take a file that is not an archive at all.
    with path.open("rb") as file, NpzFile(file, allow_pickle=False) as arrays:
        archive = cast("ZipFile", arrays.zip)  # it is None only once closed
        check_unpacked_size(archive)
        if "format" in arrays and layer is None:  # as `sparse.save_npz` writes it
            check_shape(tuple(arrays["shape"].tolist()))
            X = sparse.load_npz(path)
        else:
            name = layer or _first_present(arrays, _USUAL_MATRICES) or "X"
            members = {name: f"{name}.npy" for name in arrays.files}
            _check_declared_shape(archive, _look_up(members, name, "array"))
            X = arrays[name]
        n_rows, n_columns = check_shape(X.shape)
        subsets = None
        if subsets_name is not None:
            subsets = _look_up(arrays, subsets_name, "file or array")
            if subsets.dtype.kind == "S":
                subsets = np.char.decode(subsets, "utf-8")
        return LabelledMatrix(
            X,
            subsets=subsets,
            row_names=_read_names(arrays, _USUAL_ROW_NAMES, n_rows),
            features=_read_names(arrays, _USUAL_FEATURE_NAMES, n_columns),
        )


def _first_present(arrays: NpzFile, names: tuple[str, ...]) -> str | None:
    return next((name for name in names if name in arrays.files), None)


def _check_declared_shape(archive: ZipFile, member_name: str) -> None:
    """Check the shape in an array's header, before any memory is allocated for it."""
    with archive.open(member_name) as member:
        version = np.lib.format.read_magic(member)
        if version == (1, 0):  # later versions are for tables of records
            shape, _, _ = np.lib.format.read_array_header_1_0(member)
            check_shape(shape)


def _read_names(arrays: NpzFile, candidates: tuple[str, ...], size: int) -> list[str] | None:
    name = _first_present(arrays, candidates)
    if name is None:
        return None
    try:
        names = arrays[name]
    except ValueError:  # pickled names, which are not worth the risk of loading
        return None
    return names.astype(str).tolist() if names.shape == (size,) else None


def _read_npy(path: Path, subsets_name: str | None, layer: str | None) -> LabelledMatrix:
    return LabelledMatrix(np.load(path, mmap_mode="r", allow_pickle=False))


def _read_market(path: Path, subsets_name: str | None, layer: str | None) -> LabelledMatrix:
    from scipy.io import mminfo, mmread  # slow to import

    # SciPy allocates what the header declares, so the header is checked first.
    n_rows, n_columns, n_entries, *_ = mminfo(path)
    check_shape((n_rows, n_columns))
    most_bytes = path.stat().st_size
    if path.suffix.lower() == ".gz":
        most_bytes *= _MAX_DEFLATE_RATIO
    can_hold = _MAX_ENTRIES_PER_BYTE * most_bytes
    if n_entries > min(can_hold, MAX_UNPACKED_BYTES // _BYTES_PER_READ_ENTRY):
        raise ValueError(
            f"it declares {n_entries:,} entries, more than it can hold or than the limit allows"
        )
    return LabelledMatrix(mmread(path))


def _read_anndata(path: Path, subsets_name: str | None, layer: str | None) -> LabelledMatrix:
    data = read_anndata(path)
    subsets = None
    if subsets_name is not None:
        subsets = np.asarray(_look_up(data.obs, subsets_name, "file or obs column"))
    counts = choose_counts(data, layer)
    return LabelledMatrix(
        counts.X,
        subsets=subsets,
        row_names=data.obs_names.astype(str).tolist(),
        features=counts.features,
        notes=counts.notes,
    )


# Each takes the path, the name of the subsets and the layer, and ignores what its format lacks.
_Reader: TypeAlias = Callable[[Path, str | None, str | None], LabelledMatrix]
_READERS: dict[str, _Reader] = {
    ".npz": _read_npz,
    ".npy": _read_npy,
    ".mtx": _read_market,
    ".mm": _read_market,
    ".h5ad": _read_anndata,
}
