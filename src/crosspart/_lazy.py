"""Package attributes that load on first use, so that only what needs scikit-learn pays for importing it."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any


def lazy_names(package: str, names: Mapping[str, Sequence[str]]) -> Callable[[str], Any]:
    """A module `__getattr__`. `names` lists the submodules, and what the package takes from each."""
    homes = {name: module for module, listed in names.items() for name in (module, *listed)}

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"{package}.{homes[name]}")
        return getattr(module, name) if name in names[homes[name]] else module

    return find


def optional(module: str, extra: str) -> Any:
    """Import a library that one of our extras installs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(f"this needs {module}, which crosspart's [{extra}] extra installs ({error})") from error
