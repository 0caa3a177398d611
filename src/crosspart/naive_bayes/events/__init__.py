"""The event models: the laws that features can follow within a class.

`base.EventModel` says what each must provide. To add one, write its class, list it in
`EVENT_MODELS`, and give it an estimator or a kind of column in `naive_bayes.kinds`.
"""

from crosspart.naive_bayes.events.base import EventModel, ScoreRequest
from crosspart.naive_bayes.events.categorical import Categorical
from crosspart.naive_bayes.events.discrete import Bernoulli, Discrete, Multinomial
from crosspart.naive_bayes.events.gaussian import Gaussian
from crosspart.naive_bayes.events.geometric import Geometric
from crosspart.naive_bayes.events.poisson import Poisson

# By the name under which each is saved.
EVENT_MODELS: dict[str, type[EventModel]] = {
    Bernoulli.kind: Bernoulli,
    Categorical.kind: Categorical,
    Gaussian.kind: Gaussian,
    Geometric.kind: Geometric,
    Multinomial.kind: Multinomial,
    Poisson.kind: Poisson,
}

__all__ = [
    "EVENT_MODELS",
    "Bernoulli",
    "Categorical",
    "Discrete",
    "EventModel",
    "Gaussian",
    "Geometric",
    "Multinomial",
    "Poisson",
    "ScoreRequest",
]
