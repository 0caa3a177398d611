"""The four naive Bayes models of Altheneyan and Menai (2014)."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from crosspart._utils.types import Fields, Floats, Indices, Mask
from crosspart.authorship.chunks import Chunks
from crosspart.authorship.folds import ChunkLabels
from crosspart.authorship.markers import StyleFeatures
from crosspart.authorship.options import Options, PaperModelName, Selection
from crosspart.authorship.paper_continuous import CONTINUOUS_NAMES
from crosspart.authorship.paper_features import FeatureSet, Measurements
from crosspart.authorship.profiles import ProfileMoments
from crosspart.authorship.respelling import respeller
from crosspart.authorship.scoring import N_WORDS_SHOWN, NO_ITEM, Contests, Contributions
from crosspart.naive_bayes.events import Bernoulli, EventModel, Multinomial, Poisson
from crosspart.naive_bayes.kinds import event_models_for
from crosspart.naive_bayes.model import BayesModel

# A Gaussian feature that hardly varies can give a log-probability so low that it would swamp the
# centring and scaling of all the others.
LOWEST_LOG_PROBABILITY = -1e4

# How the paper selects words for each model.
PAPER_SELECTIONS: dict[PaperModelName, Selection] = {
    "simple": "frequency",
    "multinomial": "chi2",
    "bernoulli": "chi2",
    "poisson": "chi2",
}


def _event_models(model: PaperModelName, n_features: int) -> list[EventModel]:
    if model == "multinomial":
        return [Multinomial()]
    if model == "bernoulli":
        return [Bernoulli()]
    if model == "poisson":
        return [Poisson()]
    # The simple model takes each value of a count as a category of its own.
    n_continuous = len(CONTINUOUS_NAMES)
    kinds = ["categorical"] * (n_features - n_continuous) + ["gaussian"] * n_continuous
    return event_models_for(kinds)


class PaperTrainer:
    """The `Trainer` of the paper's models."""

    def __init__(
        self, model: PaperModelName, chunks: Chunks, labels: ChunkLabels, options: Options
    ) -> None:
        self.model = model
        self.author = labels.author
        self.selection = options.selection or PAPER_SELECTIONS[model]
        self.n_selected = options.n_selected
        self.feature_set = FeatureSet.choose(
            chunks.tokens,
            options.function_words,
            respeller(normalize=options.normalize, stem=options.stem, roots=options.roots),
            continuous=model == "simple",
        )
        self.measurements = self.feature_set.measure(chunks)

    def fit(self, kept: Mask, moments: ProfileMoments) -> "PaperScorer":
        """Select words and fit naive Bayes, both on the kept chunks. The moments play no part."""
        rows = np.flatnonzero(kept)
        measurements = self.features(rows)
        author = self.author[rows]
        selected = self.feature_set.select_words(
            measurements, author, self.selection, self.n_selected
        )
        features = measurements.assemble(selected)
        classifier = BayesModel.fit(features, author, _event_models(self.model, features.shape[1]))
        return PaperScorer(self.feature_set, selected, classifier)

    def features(self, rows: Indices) -> Measurements:
        """Return the measurements of some of the known chunks."""
        return self.measurements.take(rows)


@dataclass
class PaperScorer:
    """The `Scorer` of the paper's models: one component, the log of the posterior."""

    KIND: ClassVar[str] = "paper"  # in a saved model

    feature_set: FeatureSet
    selected_words: list[str]
    classifier: BayesModel[EventModel]

    def extract(self, style: StyleFeatures) -> Measurements:
        """Measure the chunks. Their style markers play no part in the score."""
        return self.feature_set.measure(style.chunks)

    def score(self, measurements: Measurements, /) -> Floats:
        """Return chunks x 1 x authors."""
        features = measurements.assemble(self.selected_words)
        scores = np.maximum(self.classifier.predict_log_proba(features), LOWEST_LOG_PROBABILITY)
        centred = scores - scores.mean(axis=1, keepdims=True)
        return centred[:, None]

    def explain(self, measurements: Measurements, contests: Contests, /) -> Contributions:
        """Weigh the features of each text."""
        names = self.feature_set.names(self.selected_words)
        features = measurements.assemble(self.selected_words)
        leads = np.zeros((len(contests.first_chunks), len(names)))
        for lead, start, end, first, second in zip(leads, *contests[:4], strict=True):
            for chunk in range(start, end):
                by_author = self.classifier.contributions(features[chunk : chunk + 1])
                lead += contests.chunk_shares[chunk] * (by_author[first] - by_author[second])
        leads *= contests.component_scales[0]
        ascending = np.argsort(leads).astype(np.int32)
        items = np.stack([ascending[:, ::-1], ascending], axis=1)[..., :N_WORDS_SHOWN]
        strengths = np.take_along_axis(np.stack([leads, -leads], axis=1), items, axis=2)
        items[strengths <= 0] = NO_ITEM
        return Contributions(items, strengths, lambda chosen: [names[item] for item in chosen])

    def to_fields(self) -> Fields:
        """Return what is saved."""
        return {
            "kind": self.KIND,
            "feature_set": self.feature_set.to_fields(),
            "selected_words": self.selected_words,
            "classifier": self.classifier.to_fields(),
        }

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild what `to_fields` described."""
        return cls(
            feature_set=FeatureSet.from_fields(fields["feature_set"]),
            selected_words=fields["selected_words"],
            classifier=BayesModel.from_fields(fields["classifier"]),
        )
