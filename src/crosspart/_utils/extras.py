"""Libraries that only some features need."""

from importlib import import_module
from types import ModuleType


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module, or say which of our extras would install what it needs."""
    try:
        return import_module(module)
    except ImportError as error:
        message = f"this needs {module}, which crosspart's [{extra}] extra installs ({error})"
        raise ImportError(message) from error
