"""The names of texts: taking them from the caller, and listing them in a message."""

from collections.abc import Iterable, Sequence

MOST_NAMES = 100  # in one note; enough to name every file of an ordinary corpus


def name_texts(names: Iterable[str] | None, n_texts: int) -> list[str]:
    """Check that there is one name for each text, or number the texts if there are none."""
    if names is None:
        return [f"text {index}" for index in range(n_texts)]
    names = list(names)
    if len(names) != n_texts:
        raise ValueError(f"there are {len(names)} names for {n_texts} texts")
    return names


def listed(names: Sequence[str], most: int = MOST_NAMES) -> str:
    """Join some names, and count those that are too many to show."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
