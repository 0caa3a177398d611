"""The migration from format 1 to format 2.

It only rearranges data, and names no model class, so it stays valid however those change. Each
family of models has a module with `migrate(stored) -> Saved`.
"""

from importlib import import_module

from crosspart._utils.saving import Saved
from crosspart.storage.format1.stored import Stored, decode
from crosspart.storage.values import ArrayReader, Json

_FAMILIES = {
    "CrossPartition": "clusters",
    "InformationBottleneck": "clusters",
    "Hierarchy": "clusters",
    "MultinomialNB": "naive_bayes",
    "BernoulliNB": "naive_bayes",
    "GaussianNB": "naive_bayes",
    "PoissonNB": "naive_bayes",
    "GeometricNB": "naive_bayes",
    "MixedNB": "naive_bayes",
    "TextVectorizer": "text",
    "Themes": "themes",
    "Attributor": "authorship",
    "PaperFeatures": "authorship",
}
_NOT_ESTIMATORS = ("Hierarchy", "Themes")


def migrate(content: Json, read_array: ArrayReader) -> Saved:
    """Turn the "content" of a format 1 document into what format 2 would have saved."""
    stored: Stored = decode(content, read_array)
    saved: Saved = import_module(f"{__name__}.{_FAMILIES[stored.kind]}").migrate(stored)
    if stored.kind in _NOT_ESTIMATORS:
        return saved
    # Whatever a user or a subclass had set was stored too. Loading passes over the model's own.
    attributes = {name: value for name, value in stored.state.items() if not name.startswith("_")}
    return saved._replace(attributes=attributes)
