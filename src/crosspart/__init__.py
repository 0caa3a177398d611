"""Themes that cut across sources, naive Bayes event models and authorship attribution."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crosspart.cluster import CrossPartition, InformationBottleneck

__version__ = "0.1.0"
__all__ = ["CrossPartition", "InformationBottleneck"]

# Names load on first use, so that `crosspart.kernels` and `crosspart --help` never import scikit-learn.
_HOMES = {
    "CrossPartition": "cluster",
    "InformationBottleneck": "cluster",
}
_MODULES = {"cluster", "io", "kernels", "metrics", "naive_bayes", "text"}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES, *_MODULES})
