"""TextVectorizer, from format 1 to format 2."""

from crosspart._utils.saving import Saved
from crosspart.storage.format1.stored import Stored


def migrate(stored: Stored) -> Saved:
    """Separate a vectorizer's parameters from its terms."""
    parameters = stored.pick(
        "analyzer",
        "ngram_range",
        "lowercase",
        "stop_words",
        "min_df",
        "max_df",
        "max_features",
        "vocabulary",
        "binary",
        "dtype",
        "n_threads",
    )
    fitted = {
        "terms": stored.state["_terms"],
        "given_names": stored.state["_given_names"],
        "stop_words": stored.state["_stop_words"],
    }
    return Saved("TextVectorizer", parameters, fitted)
