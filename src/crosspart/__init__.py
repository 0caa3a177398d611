"""Themes that cut across sources, naive Bayes event models and authorship attribution."""

import pkgutil

import lazy_loader

__version__ = "0.2.0.dev0"

# The names are in __init__.pyi. Each loads on first use, so that only a program that touches an
# estimator waits for scikit-learn.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)

# `from crosspart import *` must not bring our `io` in place of Python's.
__all__ = sorted(set(_names) - {module.name for module in pkgutil.iter_modules(__path__)})
