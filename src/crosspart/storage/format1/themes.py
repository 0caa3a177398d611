"""Themes, from format 1."""

import numpy as np

from crosspart._utils.saving import Saved
from crosspart.storage.format1 import clusters
from crosspart.storage.format1.stored import Stored


def migrate(stored: Stored) -> Saved:
    """Convert Themes."""
    state, elements = stored.state, stored.state["elements"].state
    fitted = {
        "elements": {
            "names": elements["names"],
            "sources": elements["subsets"],
            "source_numbers": elements["subset_of"],
            "sizes": elements["sizes"],
            "counts": elements["counts"],
            "words": elements["features"],
            "non_nouns": elements.get("vague", np.empty(0, np.intp)),  # it was optional
            "notes": elements["notes"],
        },
        "clustering": clusters.migrate(state["model"])._asdict(),
        "stability": state["stability"],
        "examples": state["examples"],
    }
    return Saved("Themes", state["settings"], fitted)
