"""Default parameters, which the estimators and the plain event models share."""

ALPHA = 1.0  # Laplace smoothing, as in scikit-learn
BINARIZE = 0.0  # any positive count is a presence, as in scikit-learn
VAR_SMOOTHING = 1e-9  # as in scikit-learn

# A Poisson rate is (count + C1) / (exposure + C2). They keep the rate of an unseen feature, or of
# a class with no exposure, positive and finite.
C1 = 0.5
C2 = 0.01

# Both are empirical. Larger values pull the subsets towards uniform and towards their overall mean,
# so that a feature's absence from one subset costs its class less, but the classes differ less too.
GEOMETRIC_ALPHA = 0.01
SHRINKAGE = 0.3
