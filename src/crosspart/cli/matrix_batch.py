"""The work behind `crosspart cluster`: read, fit, summarise and write each matrix, or resume it."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from crosspart import __version__
from crosspart._utils.subsets import Subsets, as_subsets
from crosspart._utils.pool import map_in_order
from crosspart.cli.terminal import explain
from crosspart.cluster import models, sharing
from crosspart.cluster.clusterer import Clusterer
from crosspart.io.h5ad import annotate_anndata
from crosspart.io.matrices import LabelledMatrix, read_matrix
from crosspart.io.writing import Writer, csv_file, replace_files, text_file, to_json

LARGE_FILE_BYTES = 2**24
_METHODS: dict[str, tuple[type[Clusterer], dict[str, Any]]] = {
    "cp": (models.CrossPartition, {}),
    "cp-i": (models.CrossPartition, {"priors": "assignments"}),
    "cp-ii": (models.CrossPartition, {"priors": "features"}),
    "cp-iii": (models.CrossPartition, {"priors": "both"}),
    "ib": (models.InformationBottleneck, {}),
    "distributional": (models.InformationBottleneck, {"prior": False}),
    "ib-si": (models.InformationBottleneck, {"gamma": 0.2}),
}


def make_model(method: str, parameters: dict[str, Any]) -> Clusterer:
    model_class, presets = _METHODS[method]
    for name in parameters.keys() - model_class()._parameters():
        raise ValueError(f"--{name} does not apply to the method {method}")
    model = model_class(**presets | parameters)
    model._settings()
    return model


def _stamp(path: Path) -> list[Any]:
    status = path.stat()
    return [str(path.resolve()), status.st_size, status.st_mtime_ns]


def _output_stems(paths: Sequence[Path]) -> list[str]:
    """File names without their suffix, told apart by a mark of the whole path where two would collide."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    uses = Counter(stem.casefold() for stem in stems)
    marks = (hashlib.sha256(bytes(path.resolve())).hexdigest()[:8] for path in paths)
    return [
        stem if uses[stem.casefold()] == 1 else f"{stem}-{mark}"
        for stem, mark in zip(stems, marks, strict=True)
    ]


@dataclass
class MatrixBatch:
    paths: Sequence[Path]
    template: Any  # a model to fit, or the path of one to apply
    subsets: str | None
    layer: str | None
    encoding: str | None
    out: Path | None
    annotate: str | None
    save_model: Path | None
    n_resumed: int = 0

    def __post_init__(self) -> None:
        self.fitted = None
        if isinstance(self.template, Path):
            from crosspart.storage import load_plain

            self.fitted = load_plain(self.template, Clusterer, "a clustering model")
            model = _stamp(self.template)
        else:
            model = [type(self.template).__name__, self.template._parameters()]
        labels = (
            _stamp(Path(self.subsets))
            if self.subsets and Path(self.subsets).is_file()
            else self.subsets
        )
        self.recipe = [__version__, model, labels, self.layer, self.encoding, self.annotate]

    def run(
        self, n_threads: int | None, update: Callable[[str, int], None]
    ) -> Iterator[dict[str, Any]]:
        """One summary a matrix, in order; a failure has `error` instead."""
        single = len(self.paths) == 1

        def show_iteration(iteration: int, beta: float, change: float) -> None:
            update(f"iteration {iteration}, change {change:.1e}", 0)

        def runs_alone(job: tuple[Path, str]) -> bool:
            return single or (job[0].is_file() and job[0].stat().st_size > LARGE_FILE_BYTES)

        jobs = zip(self.paths, _output_stems(self.paths), strict=True)
        work = partial(self._attempt, progress=show_iteration if single else None)
        for done, result in enumerate(map_in_order(work, jobs, n_threads, runs_alone), 1):
            self.n_resumed += result.pop("resumed", False)
            if not single:
                update(result["name"], done)
            yield result

    def _attempt(self, job: tuple[Path, str], n_threads: int, progress: Any) -> dict[str, Any]:
        path, stem = job
        try:
            return self._finished(path, stem) or self._process(path, stem, n_threads, progress)
        except (ValueError, TypeError, OSError, MemoryError) as error:
            message = explain(error)
            return {
                "name": str(path),
                "error": message if str(path) in message else f"{path}: {message}",
            }

    def _fingerprint(self, path: Path) -> str:
        return hashlib.sha256(json.dumps([_stamp(path), self.recipe]).encode()).hexdigest()

    def _finished(self, path: Path, stem: str) -> dict[str, Any] | None:
        if self.out is None or self.save_model:
            return None
        try:
            result = json.loads((self.out / f"{stem}.json").read_bytes())
            complete = all(
                (self.out / f"{stem}.{part}.csv").is_file() for part in ("labels", "memberships")
            )
            if complete and result.pop("fingerprint") == self._fingerprint(path):
                return {**result, "name": str(path), "resumed": True}
        except (OSError, ValueError, KeyError, AttributeError, TypeError):
            pass  # no usable record of an earlier run
        return None

    def _process(self, path: Path, stem: str, n_threads: int, progress: Any) -> dict[str, Any]:
        matrix = read_matrix(path, self.subsets, layer=self.layer, encoding=self.encoding)
        subsets = None if matrix.subsets is None else as_subsets(matrix.subsets, matrix.X.shape[0])
        if self.fitted is None:
            model = self.template._unfitted(n_threads=n_threads)
            if subsets is None and (not model._pooled or model.gamma):
                raise ValueError("this method needs --subsets")
            problem = model._prepare(matrix.X, subsets, None, n_threads)
            model._solve(matrix.X, problem, model._settings(), n_threads, progress)
            if matrix.features is not None:
                model.feature_names_in_ = np.array(matrix.features, dtype=object)
            membership, empty = model.membership_, model.empty_rows_
            matrix.notes += model._cautions()
        else:
            model = self.fitted
            known = getattr(model, "feature_names_in_", None)
            if known is not None and matrix.features not in (None, known.tolist()):
                raise ValueError(
                    "its columns are not those that the model was fitted on, in the same order"
                )
            membership = model.predict_proba(matrix.X, subsets=subsets)
            empty = np.flatnonzero((membership == model._centroids.by_cluster[2]).all(axis=1))
        if len(empty):
            matrix.notes.append(f"{len(empty)} rows have no usable counts and were given the prior")
        result = _summarise(path, matrix, subsets, model, membership, empty)
        if self.save_model:
            from crosspart.storage import save

            save(model, self.save_model)
        if self.annotate:
            annotate_anndata(path, self.annotate, result["labels"], membership)
            result["notes"].append(
                f"{path}: wrote obs[{self.annotate!r}] and obsm[{self.annotate!r}]"
            )
        if self.out:
            files = _row_tables(matrix, subsets, result["labels"], membership)
            files["json"] = text_file(to_json(result | {"fingerprint": self._fingerprint(path)}))
            replace_files(
                {self.out / f"{stem}.{ending}": writer for ending, writer in files.items()}
            )
        return result


def _summarise(
    path: Path,
    matrix: LabelledMatrix,
    subsets: Subsets | None,
    model: Clusterer,
    membership: Any,
    empty: Any,
) -> dict[str, Any]:
    n_rows, k = membership.shape
    labels, used = membership.argmax(axis=1), np.ones(n_rows, bool)
    used[empty] = False
    subsets = subsets or Subsets(np.array(["all"]), np.zeros(n_rows, np.int32))
    table = sharing.count_table(labels, used, subsets, k)
    features = getattr(model, "feature_names_in_", None)
    clusters = [
        {
            "size": round(counts.sum()),
            "counts": counts.tolist(),
            "present": present.tolist(),
            "evenness": float(evenness),
            "features": [
                str(column if features is None else features[column]) for column in columns
            ],
        }
        for counts, present, evenness, columns in zip(
            table,
            sharing.presence(table),
            sharing.evenness(table),
            model.typical_features(10),
            strict=True,
        )
    ]
    return {
        "name": str(path),
        "shape": list(matrix.X.shape),
        "subsets": [str(name) for name in subsets.names],
        "beta": model.beta_,
        "n_iter": model.n_iter_,
        "converged": model.converged_,
        "clusters": clusters,
        "labels": labels,
        "empty_rows": empty,
        "notes": [f"{path}: {note}" for note in matrix.notes],
    }


def _row_tables(
    matrix: LabelledMatrix, subsets: Subsets | None, labels: Any, membership: Any
) -> dict[str, Writer]:
    names = matrix.row_names or range(len(labels))
    sources = (
        [""] * len(labels)
        if subsets is None or subsets.offsets is not None
        else subsets.names[subsets.codes].tolist()
    )
    clusters = [f"cluster_{cluster}" for cluster in range(membership.shape[1])]
    labelled, best = (
        zip(names, sources, labels.tolist(), strict=True),
        membership.max(axis=1, keepdims=True),
    )
    return {
        "labels.csv": csv_file(["row", "subset", "cluster", "membership"], labelled, best),
        "memberships.csv": csv_file(["row", *clusters], zip(names), membership),
    }
