"""Who wrote a text: the default method, the 2014 paper's system, and their evaluation.

docs/methods.md describes the methods. Only `attributor` and `transformers` import scikit-learn.
The other modules, in the order in which a fit and then a verdict pass through them:

- `options`: what the user chose.
- `known`, `chunks` and `respelling`: texts as labelled ranges of tokens.
- `markers` and `profiles`: how often each chunk, and each author, uses each style marker.
- `scoring`: the interface of the two scorers. One is `default`, over `word_model` and
  `discriminant`; the other is `paper_models`, over `paper_features` and `paper_continuous`.
- `validation`, `intercepts` and `calibration`: held-out works turn scores into probabilities.
- `training` runs all of the above, and returns the `AuthorModel` of `model`.
- `passages`, `deciding` and `verdicts`: from the scores of a text's chunks to its verdict.
- `evaluation` and `measures`: cross-validation of the whole.
"""

import lazy_loader

# The names are in __init__.pyi, and each loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
