"""Themes that cut across sources, naive Bayes event models and authorship attribution."""

from typing import TYPE_CHECKING

from crosspart._lazy import lazy_names

if TYPE_CHECKING:
    from crosspart.authorship import Attributor, evaluate
    from crosspart.cluster import CrossPartition, InformationBottleneck, anneal, choose_n_clusters, fit_each, fit_many
    from crosspart.io import read_corpus
    from crosspart.storage import load, save
    from crosspart.themes import find_themes

__version__ = "0.1.0"
__all__ = [
    "Attributor",
    "CrossPartition",
    "InformationBottleneck",
    "anneal",
    "choose_n_clusters",
    "evaluate",
    "find_themes",
    "fit_each",
    "fit_many",
    "load",
    "read_corpus",
    "save",
]
_NAMES = {
    "authorship": ["Attributor", "evaluate"],
    "cluster": ["CrossPartition", "InformationBottleneck", "anneal", "choose_n_clusters", "fit_each", "fit_many"],
    "datasets": [],
    "io": ["read_corpus"],
    "kernels": [],
    "metrics": [],
    "naive_bayes": [],
    "report": [],
    "storage": ["load", "save"],
    "text": [],
    "themes": ["find_themes"],
}
__getattr__ = lazy_names(__name__, _NAMES)


def __dir__() -> list[str]:
    return sorted({*globals(), *_NAMES, *__all__})
