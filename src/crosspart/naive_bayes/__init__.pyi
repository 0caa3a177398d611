# The public names. Type checkers read this file, and so does `lazy_loader` at run time.

from .estimators import BernoulliNB as BernoulliNB
from .estimators import GaussianNB as GaussianNB
from .estimators import GeometricNB as GeometricNB
from .estimators import MixedNB as MixedNB
from .estimators import MultinomialNB as MultinomialNB
from .estimators import PoissonNB as PoissonNB
from .selection import chi2 as chi2
