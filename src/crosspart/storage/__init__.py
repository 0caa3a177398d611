"""Saving and loading fitted models without pickle. docs/format.md describes the file."""

from crosspart.storage.models import load, save

__all__ = ["load", "save"]
