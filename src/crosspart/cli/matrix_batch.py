"""The work behind `crosspart cluster`: read, fit and write each matrix, or resume it."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crosspart import __version__
from crosspart._utils.pool import map_in_order
from crosspart._utils.subsets import Subsets, as_subsets
from crosspart._utils.types import Fields
from crosspart.cli.matrix_summary import Placement, row_tables, summarise
from crosspart.cli.terminal import explain
from crosspart.cluster.fitting import solve
from crosspart.cluster.options import PARAMETERS, ClusterOptions
from crosspart.cluster.result import Clustering
from crosspart.io.h5ad import annotate_anndata
from crosspart.io.matrices import LabelledMatrix, read_matrix
from crosspart.io.writing import replace_files, text_file, to_json
from crosspart.kernels.clustering import Progress

_LARGE_FILE_BYTES = 2**24  # a larger file gets all the threads; smaller ones run side by side
_MARK_LENGTH = 8  # hex digits that tell two files of one name apart


class _Job(NamedTuple):
    path: Path
    stem: str  # its output files are STEM.json and so on


def _make_jobs(paths: Sequence[Path]) -> list[_Job]:
    """Name each output after its file; where two would collide, add a mark of the whole path."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    uses = Counter(stem.casefold() for stem in stems)
    jobs = []
    for path, stem in zip(paths, stems, strict=True):
        if uses[stem.casefold()] > 1:
            stem += "-" + hashlib.sha256(bytes(path.resolve())).hexdigest()[:_MARK_LENGTH]
        jobs.append(_Job(path, stem))
    return jobs


def _stamp(path: Path) -> list[object]:
    """Identify a file's present contents without reading them."""
    status = path.stat()
    return [str(path.resolve()), status.st_size, status.st_mtime_ns]


def _fit(
    options: ClusterOptions,
    matrix: LabelledMatrix,
    subsets: Subsets | None,
    progress: Progress | None,
) -> Placement:
    if subsets is None and options.needs_subsets:
        raise ValueError("this method needs --subsets")
    problem = options.prepare(matrix.X, subsets, n_threads=options.n_threads)
    clustering = solve(options, matrix.X, problem, n_threads=options.n_threads, progress=progress)
    if matrix.features is not None:
        names = np.array(matrix.features, dtype=object)
        clustering.columns = clustering.columns._replace(names=names)
    matrix.notes += clustering.cautions()
    return Placement(clustering, subsets, clustering.membership, clustering.empty_rows)


def _apply(
    clustering: Clustering, matrix: LabelledMatrix, subsets: Subsets | None, n_threads: int
) -> Placement:
    fitted_names = clustering.columns.names
    if fitted_names is not None and matrix.features not in (None, fitted_names.tolist()):
        raise ValueError(
            "its columns are not those that the model was fitted on, in the same order"
        )
    membership = clustering.predict(matrix.X, subsets=subsets, n_threads=n_threads)
    return Placement(clustering, subsets, membership, clustering.find_empty(membership))


@dataclass(kw_only=True)
class MatrixBatch:
    """One run of the command. The fields are its options."""

    paths: Sequence[Path]
    model: ClusterOptions | Path  # how to fit, or a saved model to apply
    subsets: str | None
    layer: str | None
    encoding: str | None
    out: Path | None
    annotate: str | None
    save_model: Path | None

    def __post_init__(self) -> None:
        self.n_resumed = 0
        self._method: ClusterOptions | Clustering
        if isinstance(self.model, Path):
            from crosspart.storage.archive import read_saved

            self._method = read_saved(
                self.model,
                Clustering.from_saved,
                kinds=PARAMETERS,
                description="a clustering model",
            )
            model = _stamp(self.model)
        else:
            self._method = self.model
            model = [self.model.method, self.model.parameters()]
        subsets: object = self.subsets
        if self.subsets and Path(self.subsets).is_file():
            subsets = _stamp(Path(self.subsets))
        # All that a result depends on, but for its matrix.
        self._recipe = [__version__, model, subsets, self.layer, self.encoding, self.annotate]

    def run(self, n_threads: int | None, update: Callable[[str, int], None]) -> Iterator[Fields]:
        """Yield each matrix's summary in order. A failure has only "name" and "error"."""
        is_single = len(self.paths) == 1

        def show_iteration(iteration: int, beta: float, change: float) -> None:
            update(f"iteration {iteration}, change {change:.1e}", 0)

        def runs_alone(job: _Job) -> bool:
            return is_single or (job.path.is_file() and job.path.stat().st_size > _LARGE_FILE_BYTES)

        def attempt(job: _Job, n_threads: int) -> Fields:
            try:
                progress = show_iteration if is_single else None
                return self._resume(job) or self._process(job, n_threads, progress)
            except (ValueError, TypeError, OSError, MemoryError) as error:
                name, message = str(job.path), explain(error)
                return {"name": name, "error": message if name in message else f"{name}: {message}"}

        summaries = map_in_order(attempt, _make_jobs(self.paths), n_threads, runs_alone)
        for n_done, summary in enumerate(summaries, 1):
            if summary.pop("resumed", False):
                self.n_resumed += 1
            if not is_single:
                update(summary["name"], n_done)
            yield summary

    def _fingerprint(self, path: Path) -> str:
        return hashlib.sha256(json.dumps([_stamp(path), self._recipe]).encode()).hexdigest()

    def _resume(self, job: _Job) -> Fields | None:
        """Return the summary of an earlier run, if its files are all there and still right."""
        if self.out is None or self.save_model:
            return None
        tables = (self.out / f"{job.stem}.{name}.csv" for name in ("labels", "memberships"))
        try:
            summary = json.loads((self.out / f"{job.stem}.json").read_bytes())
            is_current = summary.pop("fingerprint") == self._fingerprint(job.path)
            if is_current and all(table.is_file() for table in tables):
                return summary | {"name": str(job.path), "resumed": True}
        except (OSError, ValueError, KeyError, AttributeError, TypeError):
            pass  # no usable record of an earlier run
        return None

    def _process(self, job: _Job, n_threads: int, progress: Progress | None) -> Fields:
        path = job.path
        matrix = read_matrix(path, self.subsets, layer=self.layer, encoding=self.encoding)
        subsets = None if matrix.subsets is None else as_subsets(matrix.subsets, matrix.X.shape[0])
        if isinstance(self._method, Clustering):
            placed = _apply(self._method, matrix, subsets, n_threads)
        else:
            placed = _fit(replace(self._method, n_threads=n_threads), matrix, subsets, progress)
        if len(placed.empty_rows):
            matrix.notes.append(
                f"{len(placed.empty_rows)} rows have no usable counts and were given the prior"
            )
        summary = summarise(path, matrix, placed)

        if self.save_model:
            from crosspart.storage.archive import write_saved

            write_saved(placed.clustering.to_saved(), self.save_model)
        if key := self.annotate:
            annotate_anndata(path, key, summary["labels"], placed.membership)
            summary["notes"].append(f"{path}: wrote obs[{key!r}] and obsm[{key!r}]")
        if self.out:
            files = row_tables(matrix, placed, summary["labels"])
            # The JSON goes last, since it vouches for the others when a batch resumes.
            files["json"] = text_file(to_json(summary | {"fingerprint": self._fingerprint(path)}))
            replace_files({self.out / f"{job.stem}.{end}": write for end, write in files.items()})
        return summary
