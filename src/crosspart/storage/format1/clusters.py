"""Clustering models and hierarchies, from format 1."""

from crosspart._utils.saving import Saved
from crosspart.storage.format1.stored import Stored

_COMMON_PARAMETERS = (
    "n_clusters beta weighting smoothing min_subsets init n_init max_iter tol random_state "
    "n_threads verbose"
)
_OWN_PARAMETERS = {"CrossPartition": ("eta", "priors"), "InformationBottleneck": ("prior", "gamma")}


def migrate(stored: Stored) -> Saved:
    """Convert a CrossPartition, an InformationBottleneck or a Hierarchy."""
    state = stored.state
    if stored.kind == "Hierarchy":
        levels = [migrate(model)._asdict() for model in state["models"].values()]
        return Saved("Hierarchy", {}, {"levels": levels})

    vocabulary, centroids = state["_vocabulary"].state, state["_centroids"].state
    offsets, log_priors, cluster_shares = centroids["by_cluster"].tolist()
    fitted = {
        "n_columns": state["n_features_in_"],
        "column_names": state.get("feature_names_in_"),
        "weighting": {
            "log_counts": vocabulary["log_counts"],
            "column_weights": vocabulary["column_weight"],
            "feature_shares": vocabulary["feature_mass"],
        },
        "centroids": {
            "feature_scores": centroids["table"][:, : len(offsets)],  # without its padding
            "feature_log_norms": centroids["log_norm"],
            "offsets": offsets,
            "log_priors": log_priors,
            "cluster_shares": cluster_shares,
            "subset_scores": centroids["side"],
            "beta": centroids["beta"],
        },
        "labels": state["labels_"],
        "membership": state["membership_"],
        "subset_names": state["subsets_"],
        "subset_table": state["subset_table_"],
        "empty_rows": state["empty_rows_"],
        "score": state["score_"],
        "n_iterations": state["n_iter_"],
        "n_distinct": state["n_distinct_"],
        "converged": state["converged_"],
    }
    parameters = stored.pick(*_COMMON_PARAMETERS.split(), *_OWN_PARAMETERS[stored.kind])
    return Saved(stored.kind, parameters, fitted)
