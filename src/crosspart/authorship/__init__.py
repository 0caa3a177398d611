"""Who wrote a text: the default method, the 2014 paper's system, and their evaluation.

docs/methods.md describes the methods. Only `attributor` and `transformers` import scikit-learn.
The other modules, in the order in which a fit and then a verdict pass through them:

- `options`: what the user chose. `notes`: what the user is told.
- `known`, `chunks` and `folds`: texts as labelled ranges of tokens.
- `reading` takes out what is the edition's, with `folding`, `respelling`, `repeats` and
  `conventions`.
- `markers` and `profiles`: how often each chunk, and each author, uses each style marker.
- `scoring`: the interface of the two scorers. One is `default`, over `word_model` and
  `discriminant`, or for very short works `messages`; the other is `paper_models`, over
  `paper_features` and `paper_continuous`. `shortness` corrects the first for short texts.
- `validation`, `intercepts`, `calibration` and `outsiders`: held-out works turn scores into
  probabilities, and into a bar for outsiders.
- `training` runs all of the above, and returns the `AuthorModel` of `model`.
- `attributing` makes the `verdicts`, with `passages`, `judging`, `segments`, `evidence` and
  `placing`.
- `evaluation` and `measures`: cross-validation of the whole.
- `comparing`, `trees` and `comparison`: texts that have no known authors.
"""

import lazy_loader

# The names are in __init__.pyi, and each loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
