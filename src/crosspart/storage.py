"""Saving and loading fitted models without pickle. docs/format.md describes the file."""

import json
import zipfile
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from crosspart import __version__
from crosspart._scan import Lexicon
from crosspart._utils.matrix import aligned_table, to_csr
from crosspart.base import Model, parameter_names
from crosspart.io.files import DAMAGE, PathLike, check_unpacked_size
from crosspart.io.writing import replace_files

FORMAT_VERSION = 1

# The only classes that a file can name: where each plain class lives, and where its scikit-learn shell does.
_MODELS = {
    "CrossPartition": ("cluster.models", "cluster.estimators"),
    "InformationBottleneck": ("cluster.models", "cluster.estimators"),
    "MultinomialNB": ("naive_bayes.models", "naive_bayes.estimators"),
    "BernoulliNB": ("naive_bayes.models", "naive_bayes.estimators"),
    "GaussianNB": ("naive_bayes.models", "naive_bayes.estimators"),
    "PoissonNB": ("naive_bayes.models", "naive_bayes.estimators"),
    "GeometricNB": ("naive_bayes.models", "naive_bayes.estimators"),
    "MixedNB": ("naive_bayes.mixed", "naive_bayes.estimators"),
    "Attributor": ("authorship.attributor", "authorship.estimators"),
    "PaperFeatures": ("authorship.estimators", "authorship.estimators"),
    "TextVectorizer": ("text.vectorizer", "text.vectorizer"),
}
_RECORDS = {
    name: module
    for module, names in {
        "kernels.problem": ["Vocabulary"],
        "kernels.clustering": ["Centroids"],
        "kernels.bayes": ["Reading"],
        "cluster.annealing": ["Hierarchy"],
        "naive_bayes.events": ["Multinomial", "Bernoulli", "Poisson", "Gaussian"],
        "naive_bayes.geometric": ["Geometric"],
        "naive_bayes.mixed": ["Categorical"],
        "naive_bayes.classifier": ["Derived"],
        "themes.elements": ["Elements"],
        "themes.result": ["Themes"],
        "authorship.methods": ["Judge", "Scorer"],
        "authorship.default": ["Weights"],
        "authorship.style": ["StyleSpace"],
        "authorship.paper": ["PaperSpace", "PaperModel"],
        "authorship.calibration": ["Calibration"],
    }.items()
    for name in names
}
_CONTAINERS = {"tuple": tuple, "set": set, "frozenset": frozenset}


def _class(module: str, name: str) -> Any:
    return getattr(import_module(f"crosspart.{module}"), name)


def _record_fields(value: Any) -> dict[str, Any]:
    name = type(value).__name__
    state = (
        {}
        if name == "Derived"
        else {field.name: getattr(value, field.name) for field in fields(value)}
    )
    # Themes keep their example sentences, not the whole corpus.
    return state | {"corpus": None, "examples": value.examples} if name == "Themes" else state


def _encode(value: Any, arrays: list[Any], where: str) -> Any:
    def each(items: Any) -> list[Any]:
        return [item if type(item) is str else _encode(item, arrays, where) for item in items]

    def named(state: dict[str, Any]) -> dict[str, Any]:
        return {name: _encode(item, arrays, name) for name, item in state.items()}

    kind = type(value).__name__
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if (
        value is None
        or isinstance(value, bool | int | str)
        or (isinstance(value, float) and np.isfinite(value))
    ):
        return value
    if isinstance(value, float):
        return {"float": repr(value)}
    if isinstance(value, list | range):
        return each(value)
    if isinstance(value, tuple | set | frozenset):
        return {kind if kind in _CONTAINERS else "tuple": each(value)}
    if isinstance(value, dict):
        return {"dict": [each(value), each(value.values())]}
    if isinstance(value, Lexicon):
        return {"strings": value.strings()}
    if sparse.issparse(value):
        return {"csr": each([value.data, value.indices, value.indptr, value.shape])}
    if isinstance(value, np.dtype) or (
        isinstance(value, type) and issubclass(value, np.generic | int | float)
    ):
        return {"dtype": np.dtype(value).name}
    if hasattr(value, "__array__"):
        value = np.asarray(value)
        if value.dtype.kind in "OT":
            return {"objects": each(value.ravel().tolist()), "shape": value.shape}
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # a fitted model has no more use for it
    model_name = next(
        (base.__name__ for base in type(value).__mro__ if base.__name__ in _MODELS), None
    )
    if isinstance(value, Model) and model_name:
        state = {
            name: item
            for name, item in vars(value).items()
            if not name.startswith(("_sklearn", "_metadata"))
        }
        return {"model": model_name, "state": named(state)}
    if kind in _RECORDS and type(value) is _class(_RECORDS[kind], kind):
        return {"record": kind, "state": named(_record_fields(value))}
    raise ValueError(
        f"{where} is a {kind}, which cannot be saved without pickle; use a named option or plain values"
    )


def save(model: Any, path: PathLike) -> None:
    """Write a fitted model, a Hierarchy or Themes to one file, which replaces any old one only when complete."""
    if isinstance(model, Model):
        model._require_fit()
    elif type(model).__name__ not in ("Themes", "Hierarchy"):
        remedy = (
            "save its crosspart steps one by one, or pickle it"
            if hasattr(model, "steps")
            else "give the path second"
        )
        raise TypeError(
            f"save takes a fitted crosspart model, not a {type(model).__name__}; {remedy}"
        )
    arrays: list[Any] = []
    header = {"format": "crosspart", "version": FORMAT_VERSION, "written_by": __version__}
    contents = json.dumps(
        header | {"content": _encode(model, arrays, "the model")}, allow_nan=False
    )

    def write(draft: Path) -> None:
        with zipfile.ZipFile(draft, "w") as archive:
            archive.writestr(zipfile.ZipInfo("model.json"), contents)
            for number, array in enumerate(arrays):
                with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)

    replace_files({path: write})


def _decode(value: Any, archive: zipfile.ZipFile, shells: bool) -> Any:
    def each(items: Any) -> list[Any]:
        return [
            _decode(item, archive, shells) if isinstance(item, list | dict) else item
            for item in items
        ]

    if isinstance(value, list):
        return each(value)
    if not isinstance(value, dict):
        return value
    tag, body = next(iter(value.items()), (None, None))
    if tag == "array":
        with archive.open(f"{int(value[tag])}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            if member.read(1):  # reaching the end is also what checks the CRC
                raise ValueError("an array is longer than its header says")
            return array
    if tag in ("model", "record"):
        state = dict(zip(value["state"], each(value["state"].values()), strict=True))
        return _build_model(body, state, shells) if tag == "model" else _build_record(body, state)
    if tag == "csr":
        *parts, shape = each(body)
        return to_csr(sparse.csr_array(tuple(parts), shape=shape))
    if tag == "objects":
        return np.fromiter(each(body), object).reshape(value["shape"])
    if tag == "dict":
        return dict(zip(*map(each, value[tag]), strict=True))
    if tag in _CONTAINERS:
        return _CONTAINERS[tag](each(body))
    simple: dict[Any, Any] = {"strings": Lexicon, "float": float, "dtype": np.dtype}
    return simple[tag](body)


def _build_model(name: Any, state: dict[str, Any], shells: bool) -> Any:
    model_class = _class(_MODELS[name][shells], name)
    model = model_class(
        **{parameter: state[parameter] for parameter in parameter_names(model_class)}
    )
    vars(model).update(
        {name: item for name, item in state.items() if not hasattr(model_class, name)}
    )
    model._require_fit()
    return model


def _build_record(name: Any, state: dict[str, Any]) -> Any:
    examples = state.pop("examples") if name == "Themes" else None
    if name == "Centroids":
        table, state["table"] = (
            state["table"],
            aligned_table(len(state["table"]), state["table"].shape[1], np.float32),
        )
        state["table"][:] = table
    record = _class(_RECORDS[name], name)(**state)
    if name == "Themes":
        record.examples = examples
    return record


def _load(path: PathLike, shells: bool) -> Any:
    path = Path(path)
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                check_unpacked_size(archive)
                header = json.loads(archive.read("model.json"))
                if header["format"] == "crosspart" and header["version"] == FORMAT_VERSION:
                    return _decode(header["content"], archive, shells)
                if not (header["format"] == "crosspart" and header["version"] > FORMAT_VERSION):
                    raise ValueError("its header is not ours")
        except MemoryError as error:
            raise MemoryError(f"not enough memory to load {path} ({error})") from None
        except (*DAMAGE, OSError, AttributeError) as error:
            raise ValueError(
                f"{path} is not a crosspart model, or is truncated or damaged ({error})"
            ) from None
    raise ValueError(
        f"{path} is in format version {header['version']}, which is newer than this crosspart ({__version__}) "
        "can read; upgrade crosspart"
    )


def load(path: PathLike) -> Any:
    """Read what `save` wrote. Nothing in the file is run as code."""
    return _load(path, shells=True)


def load_plain(path: PathLike, expected: type, description: str) -> Any:
    """For the commands: load without importing scikit-learn, and check the kind of model."""
    model = _load(path, shells=False)
    if not isinstance(model, expected):
        raise ValueError(
            f"{path} holds {type(model).__name__}, but this command needs {description}"
        )
    return model
