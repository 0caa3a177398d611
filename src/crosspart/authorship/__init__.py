"""Who wrote a text: the default method, the 2014 paper's system, and their evaluation."""

import lazy_loader

# The names are in __init__.pyi, and each loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
