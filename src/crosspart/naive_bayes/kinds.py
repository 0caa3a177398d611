"""Columns of different kinds: which column is which, and an event model for each kind."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from crosspart._utils import checks
from crosspart._utils.types import Mask
from crosspart.naive_bayes import defaults
from crosspart.naive_bayes.events import (
    Bernoulli,
    Categorical,
    EventModel,
    Gaussian,
    Multinomial,
    Poisson,
)
from crosspart.naive_bayes.rows import Table

Kind: TypeAlias = Literal["gaussian", "bernoulli", "categorical", "multinomial", "poisson"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# Column to kind, or kind to columns. A column is its index or its name.
KindMapping: TypeAlias = (
    Mapping[int, Kind]
    | Mapping[str, Kind]
    | Mapping[int | str, Kind]
    | Mapping[Kind, Iterable[int | str]]
)
KindsLike: TypeAlias = Kind | Sequence[Kind] | KindMapping


def resolve_kinds(kinds: KindsLike | None, default: Kind, X: Table) -> list[str]:
    """Return the kind of each column of X, from `MixedNB`'s parameters."""
    n_columns = X.shape[1]
    checks.one_of("default", default, KINDS)
    resolved: list[str]
    if kinds is None:
        resolved = _default_kinds(default, X)
    elif isinstance(kinds, Mapping):
        resolved = _default_kinds(default, X)
        for column, kind in _named_kinds(kinds, X).items():
            resolved[column] = kind
    elif isinstance(kinds, str):
        resolved = [kinds] * n_columns
    else:
        resolved = list(kinds)
        if len(resolved) != n_columns:
            raise ValueError(f"kinds has {len(resolved)} entries, but X has {n_columns} columns")
    return [checks.one_of("each of kinds", kind, KINDS) for kind in resolved]


def _default_kinds(default: Kind, X: Table) -> list[str]:
    if hasattr(X, "iloc"):
        return [default if dtype.kind in "biuf" else "categorical" for dtype in X.dtypes]
    return [default] * X.shape[1]


def _named_kinds(kinds: KindMapping, X: Table) -> dict[int, str]:
    """Return the kinds that a mapping gives, by the index of the column."""
    n_columns = X.shape[1]
    index_of_name = {name: index for index, name in enumerate(getattr(X, "columns", ()))}
    named: dict[int, str] = {}
    for column, kind in _column_kind_pairs(kinds):
        if isinstance(column, Integral) and -n_columns <= int(column) < n_columns:
            index = int(column) % n_columns
        elif column in index_of_name:
            index = index_of_name[column]
        else:
            raise ValueError(f"kinds names the column {column!r}, which X does not have")
        if named.setdefault(index, kind) != kind:
            raise ValueError(f"kinds gives the column {column!r} two kinds")
    return named


def _column_kind_pairs(kinds: Mapping[Any, Iterable[Hashable]]) -> Iterable[tuple[Hashable, str]]:
    """Read each entry as column to kind, or as kind to columns."""
    for key, value in kinds.items():
        if isinstance(value, str):
            yield key, value
        else:
            yield from ((column, key) for column in value)


def event_models_for(
    kinds: Sequence[str],
    *,
    alpha: float = defaults.ALPHA,
    var_smoothing: float = defaults.VAR_SMOOTHING,
    c1: float = defaults.C1,
    c2: float = defaults.C2,
) -> list[EventModel]:
    """Return an event model for each kind in `kinds`, which has one of `KINDS` for each column."""
    kind_of_column = np.array(kinds)
    columns: dict[str, Mask] = {kind: kind_of_column == kind for kind in set(kinds)}
    # The log-likelihoods are summed in this order, so changing it would change their rounding.
    event_models: list[EventModel] = []
    if "gaussian" in columns:
        event_models.append(Gaussian(var_smoothing=var_smoothing, columns=columns["gaussian"]))
    if "bernoulli" in columns:
        event_models.append(Bernoulli(alpha=alpha, columns=columns["bernoulli"]))
    if "multinomial" in columns:
        event_models.append(Multinomial(alpha=alpha, columns=columns["multinomial"]))
    if "poisson" in columns:
        event_models.append(Poisson(c1=c1, c2=c2, columns=columns["poisson"]))
    if "categorical" in columns:
        event_models.append(Categorical(alpha=alpha, columns=columns["categorical"]))
    return event_models


def kinds_of(event_models: Iterable[EventModel], n_columns: int) -> list[str]:
    """Return the kinds that `event_models_for` was given."""
    kinds = np.empty(n_columns, object)
    for events in event_models:
        kinds[events.columns] = events.kind
    return kinds.tolist()
