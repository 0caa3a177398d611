"""One small model of every savable kind, and the answers that must outlive a change of format.

`python tests/saved_models.py FOLDER` saves them with the installed crosspart, beside their answers.
Each folder under tests/fixtures was written that way, by the first release of its format.
"""

import json
import sys
from pathlib import Path

import invented
import numpy as np
import pandas as pd
from scipy import sparse

import crosspart
from crosspart import naive_bayes
from crosspart.authorship import PaperFeatures
from crosspart.datasets import make_documents
from crosspart.text import TextVectorizer

FITTED_ATTRIBUTES = """
    labels_ membership_ cluster_centers_ feature_membership_ subsets_ subset_table_ evenness_
    beta_ n_iter_ converged_ n_distinct_ score_ empty_rows_ n_features_in_ feature_names_in_
    classes_ class_count_ class_log_prior_ feature_count_ feature_log_prob_ theta_ var_ rate_ kinds_
    notes_ selected_ vocabulary_
""".split()  # noqa: SIM905 - a list of 27 lines would be harder to take in


def make_inputs():
    """Plain data to fit and to ask about. It is stored with the answers, so it may change here."""
    X, subsets, themes = make_documents(30, 12, 3, length=40, random_state=0)
    writers = invented.Writers(3)
    texts, authors = writers.known(2, 120)
    return {
        "counts": X.toarray().tolist(),
        "subsets": [f"subset {subset}" for subset in subsets],
        "classes": [f"class {theme}" for theme in themes],
        "texts": texts,
        "authors": authors,
        "queries": [writers.write(author, 160) for author in range(3)],
        "corpus": invented.themed_corpus(n_themes=2, n_sentences=110)[0],
    }


def _frame(inputs):
    frame = pd.DataFrame(inputs["counts"]).add_prefix("column ")
    return frame.assign(**{"column 0": inputs["subsets"]})


def fit_models(inputs):
    X, subsets, y = np.array(inputs["counts"]), inputs["subsets"], inputs["classes"]
    texts, authors, corpus = inputs["texts"], inputs["authors"], inputs["corpus"]
    named = pd.DataFrame(X).add_prefix("column ")
    start = np.eye(2)[np.arange(len(X)) % 2]
    kinds = {"poisson": [1, 2], "bernoulli": [3], "multinomial": [4, 5]}
    few = {"function_words": texts[0].split()[:4], "n_selected": 6}
    clusters = crosspart.CrossPartition(3, random_state=0)
    return {
        "cross-partition": crosspart.CrossPartition(3, random_state=0).fit(named, subsets=subsets),
        "cross-partition-plain": crosspart.CrossPartition(
            2, beta=30, priors="both", weighting="counts", min_subsets="all", init=start, tol=0
        ).fit(X, subsets=subsets, sample_weight=np.arange(len(X)) % 4),
        "bottleneck": crosspart.InformationBottleneck(2, random_state=0).fit(X),
        "bottleneck-side": crosspart.InformationBottleneck(3, gamma=0.2, random_state=0).fit(
            X, subsets=subsets
        ),
        "hierarchy": crosspart.anneal(clusters, X, subsets=subsets, max_clusters=3),
        "multinomial": naive_bayes.MultinomialNB(alpha=np.linspace(0.1, 2, 12)).fit(named, y),
        "multinomial-declared": naive_bayes.MultinomialNB(
            class_prior=[0.1, 0.2, 0.3, 0.4]
        ).partial_fit(X, y, [*sorted(set(y)), "unseen"]),
        "bernoulli": naive_bayes.BernoulliNB(binarize=2, fit_prior=False).fit(X, y),
        "bernoulli-unbinarized": naive_bayes.BernoulliNB(binarize=None).fit(X > 2, y),
        "gaussian": naive_bayes.GaussianNB(var_smoothing=1e-3).fit(X, y),
        "poisson": naive_bayes.PoissonNB().fit(X, y),
        "poisson-length": naive_bayes.PoissonNB(exposure="length").fit(X, y),
        "poisson-exposed": naive_bayes.PoissonNB().fit(X, y, exposure=np.arange(len(X)) + 1),
        "geometric": naive_bayes.GeometricNB().fit(X, y, subsets=subsets),
        "geometric-undivided": naive_bayes.GeometricNB(shrinkage=0.5).fit(X, y),
        "mixed": naive_bayes.MixedNB(kinds).fit(_frame(inputs), y),
        "vectorizer": TextVectorizer(stop_words={texts[0].split()[0]}, min_df=3).fit(texts),
        "vectorizer-given": TextVectorizer(vocabulary=texts[0].upper().split()[:2]).fit(texts),
        "vectorizer-characters": TextVectorizer(
            analyzer="char_wb", ngram_range=(1, 2), dtype=np.float32, max_features=20
        ).fit(texts),
        "paper-features": PaperFeatures(continuous=True, normalize=True, **few).fit(texts, authors),
        "attributor": crosspart.Attributor(min_words=20).fit(texts[:4], authors[:4]),
        "attributor-simple": crosspart.Attributor(model="simple", **few).fit(
            texts[:4], authors[:4]
        ),
        "attributor-poisson": crosspart.Attributor(model="poisson", **few).fit(
            texts[:4], authors[:4]
        ),
        "themes": crosspart.find_themes(corpus, n_terms=5),
        "themes-of-documents": crosspart.find_themes(corpus, 2, of="documents", passage_words=300),
    }


def _matrix_answers(name, model, inputs):
    X = _frame(inputs) if name == "mixed" else np.array(inputs["counts"])
    if hasattr(model, "n_clusters"):
        return {
            "proba": model.predict_proba(X, subsets=inputs["subsets"] if "side" in name else None),
            "transform": model.transform(X),
            "typical": model.typical_features(3),
        }
    X = X > 2 if name == "bernoulli-unbinarized" else X
    exposure = {"exposure": np.arange(len(X)) + 2} if name == "poisson-exposed" else {}
    subsets = {"subsets": inputs["subsets"][::-1]} if name == "geometric" else {}
    before = model.predict_joint_log_proba(X, **exposure)
    model.partial_fit(X, inputs["classes"][::-1], **exposure, **subsets)
    return {"joint": before, "after another batch": model.predict_joint_log_proba(X, **exposure)}


def _theme_answers(themes, inputs):
    return {
        "summary": themes.to_dict(),
        "notes": themes.notes,
        "examples": themes.examples,
        "analogues": themes.analogues(themes[0].members[0].name, n=1),
        "proba": themes.predict_proba(inputs["corpus"]["north"]),
        "model": _described(themes.model),
    }


def _described(model):
    found = {name: getattr(model, name) for name in FITTED_ATTRIBUTES if hasattr(model, name)}
    return found | {"class": type(model).__name__, "parameters": model.get_params()}


def _plain(value):
    if sparse.issparse(value):
        return value.toarray().tolist()
    if isinstance(value, type | np.dtype):
        return np.dtype(value).name
    return sorted(value) if isinstance(value, set) else value.tolist()


def answers(name, model, inputs):
    """All that a user can ask of the model, as JSON values. A naive Bayes model is changed."""
    if name.startswith("themes"):
        found = _theme_answers(model, inputs)
    elif name == "hierarchy":
        found = {"shares": model.shares(3), "levels": [_described(one) for one in model.values()]}
    else:
        found = json.loads(json.dumps(_described(model), default=_plain))
        if name.startswith("attributor"):
            verdicts = model.attribute(inputs["queries"])
            found["verdicts"] = [verdict.to_dict() | verdict.settings for verdict in verdicts]
            found["proba"] = model.predict_proba(inputs["queries"])
        elif name.startswith(("vectorizer", "paper")):
            found["names"] = model.get_feature_names_out()
            found["rows"] = model.transform(inputs["queries"])
        else:
            found |= _matrix_answers(name, model, inputs)
    return json.loads(json.dumps(found, default=_plain))


def write_fixtures(folder):
    inputs, expected = make_inputs(), {}
    for name, model in fit_models(inputs).items():
        crosspart.save(model, folder / f"{name}.crosspart")
        expected[name] = answers(name, crosspart.load(folder / f"{name}.crosspart"), inputs)
    contents = json.dumps({"inputs": inputs, "answers": expected})
    (folder / "answers.json").write_text(contents + "\n", "utf-8")


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]))
