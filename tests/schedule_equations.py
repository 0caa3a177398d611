"""The automatic fit on dense float64 arrays, written for reading.

It follows the compiled fit step by step, for a fit without priors or side information that starts
at random and has from 6 rows for each cluster up to 2,048 for each fold.
"""

from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from scipy.special import softmax, xlogy

N_FOLDS = 4
STRAY = -1
TINY = 1e-30
TRACE = np.exp(-50)


@dataclass
class Rows:
    p_y_x: np.ndarray
    p_w_x: np.ndarray  # one column of ones if pooled
    weight: np.ndarray  # with a mean of 1
    smoothing: float
    pooled: bool

    @property
    def precision(self):
        return 1 / (self.p_y_x**2).sum(axis=1)


@dataclass
class Fit:
    membership: np.ndarray
    labels: np.ndarray
    scores: np.ndarray
    bias: np.ndarray
    support: np.ndarray
    betas: list = field(default_factory=list)
    beta: float = 50.0
    evidence: float = np.nan
    trust: float = 1.0
    n_strays: int = 0
    discriminant: np.ndarray | None = None


def scramble(x):
    x = int(x) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def random_start(n_rows, k, seed):
    counters = [(scramble(seed) + place) * 0x9E3779B97F4A7C15 for place in range(n_rows * k)]
    cubes = np.reshape([(scramble(one) >> 40) / 2**24 for one in counters], (n_rows, k)) ** 3
    return cubes / cubes.sum(axis=1, keepdims=True)


def deal_folds(subsets):
    """The rows of each fold. A subset is dealt in hands, each of which starts at a random fold."""
    fold = np.empty(len(subsets), int)
    for subset in np.unique(subsets):
        members = np.flatnonzero(subsets == subset)
        for turn, row in enumerate(members, N_FOLDS * (int(members[0]) + 1)):
            fold[row] = (turn + scramble(turn // N_FOLDS)) % N_FOLDS
    return [np.flatnonzero(fold == one) for one in range(N_FOLDS)]


def spread_sample(members, most):
    """One member from each of up to `most` equal stretches."""
    size = min(len(members), most)
    edges = (len(members) * np.arange(size + 1) // size).tolist()
    return members[[edges[i] + scramble(i + 1) % (edges[i + 1] - edges[i]) for i in range(size)]]


def draw_jury(n_features, seed):
    return [5 * i + scramble(scramble(~seed) + i) % 5 for i in range(n_features // 5)]


def normalise(rows, logs):
    """The table, log p*(c|y) with each feature's best at 0, and the offset, -log p*(c)."""
    p_y = np.average(rows.p_y_x, axis=0, weights=rows.weight)
    return logs - logs.max(axis=1, keepdims=True), -np.log(p_y @ softmax(logs, axis=1))


def centroids(rows, fit, held_out, eta, by_presence):
    """The table and the offset that all but the held-out rows make."""
    p_c_x = fit.membership.copy()
    p_c_x[held_out] = 0
    p_x_w = rows.p_w_x * rows.weight[:, None] / rows.weight.sum()
    p_w, p_w_c, p_w_y = p_x_w.sum(axis=0), p_x_w.T @ p_c_x, p_x_w.T @ rows.p_y_x
    p_c, p_c_given_w = p_w_c.sum(axis=0), p_w_c / p_w[:, None]
    exponent = np.tile(p_w[:, None], len(p_c))
    if by_presence:
        cube = (p_c_given_w / p_c) ** 3
        exponent *= cube / (cube + 0.2) + 1e-9
    exponent *= eta / exponent.sum(axis=0)
    logs = (p_w_y / p_w_y.sum(axis=0)).T @ fit.bias + rows.pooled * np.log(p_c)
    shrinkage = rows.smoothing / (rows.smoothing + rows.p_w_x.T @ (rows.p_y_x > 0))
    for w, shrink in enumerate(shrinkage[:, :, None]):
        p_y_c = rows.p_y_x.T @ (p_x_w[:, [w]] * p_c_x)
        ratio = p_y_c / np.maximum(p_w_y[w], TINY)[:, None] / p_c_given_w[w]
        logs += exponent[w] * np.log((1 - shrink) * ratio + shrink)
    return normalise(rows, logs)


def solve_beta(scores, weight, beta, target, highest):
    """Newton's method on log beta, until the mean entropy is `target` times log k."""
    low, high, at = np.log(highest) - 25, np.log(highest), np.log(beta)
    for _ in range(40):
        logs = np.exp(at) * scores
        p = softmax(logs, axis=1)
        entropy = np.average(-xlogy(p, p).sum(axis=1), weights=weight)
        centred = logs - (p * logs).sum(axis=1, keepdims=True)
        slope = np.average((p * centred**2).sum(axis=1), weights=weight)
        excess = entropy - target * np.log(scores.shape[1])
        low, high = (at, high) if excess > 0 else (low, at)
        step = np.clip(excess / max(slope, 1e-12), -1, 1)
        at = at + step if low <= at + step <= high else (low + high) / 2
        if abs(step) < 0.1 or high - low < 0.01:
            break
    return np.exp(at)


def group_means(values, groups, weight, n_groups):
    shares = np.eye(n_groups)[groups] * weight[:, None]
    return shares.T @ values / np.maximum(shares.sum(axis=0), TINY)[:, None]


def centre_in_groups(values, groups, weight):
    return values - group_means(values, groups, weight, groups.max() + 1)[groups]


def subset_bias(scores, labels, weight, p_w_x):
    """What each subset's rows score beyond their clusters' means, shrunk by ten unbiased rows."""
    shares = p_w_x * weight[:, None]
    return shares.T @ centre_in_groups(scores, labels, weight) / (shares.sum(axis=0) + 10)[:, None]


def agreement(rows, scores, labels):
    """By how much each cluster's rows favour it, and the variance of the sum of that."""
    k, weight = scores.shape[1], rows.weight * rows.precision
    scores = centre_in_groups(scores, rows.p_w_x.argmax(axis=1), weight)
    lengths = np.count_nonzero(rows.p_y_x, axis=1)
    scores = centre_in_groups(scores, (4 * np.log2(1 + lengths)).astype(int), weight)
    for fold in deal_folds(rows.p_w_x.argmax(axis=1)):
        scores[fold] -= np.average(scores[fold], axis=0, weights=weight[fold])
    p_c = np.bincount(labels, rows.weight, k) / len(labels)
    scores = scores - (scores @ p_c)[:, None]
    signals = np.bincount(labels, weight * scores[np.arange(len(labels)), labels], k)
    return signals, weight**2 @ centre_in_groups(scores, labels, weight) ** 2 @ p_c


def weigh_evidence(rows, jury_scores, own_scores, labels):
    """The evidence, the trust, and each cluster's support."""
    unseen, unseen_variance = agreement(rows, jury_scores, labels)
    seen, seen_variance = agreement(rows, own_scores, labels)
    evidence = unseen.sum() / np.sqrt(unseen_variance)
    if evidence < 3.5:
        return evidence, 1e-3, np.zeros(len(seen))
    trust = (unseen.sum() / unseen_variance) / max(seen.sum() / seen_variance, TINY)
    return evidence, np.clip(trust, 1e-3, 1), unseen / np.maximum(seen, TINY)


def unsupported(support, n_spare):
    """Which clusters to dissolve: the worst, if far below the best."""
    n_worse = (support <= support[:, None]).sum(axis=1) - 1
    return (support < 0.25 * support.max()) & (n_worse < n_spare)


def merge_clusters(means, sizes, n_wanted):
    """Ward's merging. Row c of the answer has the old clusters' shares in the new cluster c."""
    parts, sizes = list(np.eye(len(sizes))), list(sizes)

    def cost(pair):
        a, b = pair
        if sizes[a] == 0 or sizes[b] == 0:
            return -np.inf
        apart = parts[a] - parts[b]
        return apart @ means @ apart * sizes[a] * sizes[b] / (sizes[a] + sizes[b])

    while len(parts) > n_wanted:
        kept, lost = min(combinations(range(len(parts)), 2), key=cost)
        share = sizes[lost] / max(sizes[kept] + sizes[lost], TINY)
        parts[kept] = (1 - share) * parts[kept] + share * parts.pop(lost)
        sizes[kept] += sizes.pop(lost)
    return np.array(parts)


def dissolve_and_merge(rows, fit, k):
    n_cooled = len(fit.support)
    sizes = np.bincount(fit.labels, rows.weight, n_cooled)
    sizes[unsupported(fit.support, n_cooled - k)] = 0
    parts = merge_clusters(group_means(fit.scores, fit.labels, rows.weight, n_cooled), sizes, k)
    is_stray = sizes[fit.labels] == 0
    fit.labels = np.where(is_stray, STRAY, parts.argmax(axis=0)[fit.labels])
    fit.membership = np.where(is_stray[:, None], 1 / k, np.eye(k)[fit.labels] + TRACE)
    fit.bias = fit.bias @ parts.T
    fit.scores = np.zeros_like(fit.membership)
    fit.n_strays = is_stray.sum()


def learn_discriminant(scores, labels, weight, precision):
    """The weights, with the intercepts as their last row, and the log prior."""
    n_rows, k = scores.shape
    scores = scores - scores.mean(axis=1, keepdims=True)
    means = group_means(scores, labels, weight * precision, k)
    residuals = scores - means[labels]
    covariance = (residuals.T * weight * precision) @ residuals / n_rows
    ridge = 0.1 * np.trace(covariance) / k + 1e-12
    slopes = np.linalg.solve(covariance + ridge * np.eye(k), means.T)
    log_prior = np.log((np.bincount(labels, weight, k) + 0.5) / (n_rows + 0.5 * k))
    return np.vstack([slopes, -np.diag(means @ slopes) / 2]), log_prior


def discriminate(scores, precision, weights, log_prior):
    return precision[:, None] * (scores @ weights[:-1] + weights[-1]) + log_prior


def set_entropy(rows, fit, fold, target, eta):
    probed = spread_sample(fold, 256)
    fit.beta = solve_beta(fit.scores[probed], rows.weight[probed], fit.beta, target, 1e5 / eta)


def assign(rows, fit, fold, log_odds, corrects_bias):
    """Finish a step, and return the share of all the rows that it relabelled."""
    labels = log_odds.argmax(axis=1)
    relabelled = rows.weight[fold] @ (labels != fit.labels[fold]) / len(rows.weight)
    fit.membership[fold] = np.maximum(softmax(log_odds, axis=1), TRACE)
    fit.labels[fold] = labels
    if corrects_bias and not rows.pooled:
        fit.bias -= subset_bias(fit.scores[fold], labels, rows.weight[fold], rows.p_w_x[fold])
    fit.betas.append(fit.beta)
    return relabelled


def cool(rows, fit, folds, settings, ramp, seed, discriminates):
    n_features = rows.p_y_x.shape[1]
    verdict_at = ramp - N_FOLDS if ramp >= 3 * N_FOLDS and n_features >= 20 else 0
    jury = draw_jury(n_features, seed)
    jury_scores, own_scores = np.zeros((2, *fit.scores.shape))
    for step in range(min(ramp + N_FOLDS, settings.max_iter - N_FOLDS)):
        fold, progress = folds[step % N_FOLDS], min(step / max(ramp - 1, 1), 1)
        held_out = fold if discriminates or step < verdict_at else []
        table, offset = centroids(rows, fit, held_out, settings.eta, by_presence=step >= ramp)
        if step < verdict_at:
            jury_scores[fold] = rows.p_y_x[fold][:, jury] @ (table[jury] + offset)
            table[jury] = -offset
            own_scores[fold] = rows.p_y_x[fold] @ table
        fit.scores[fold] = rows.p_y_x[fold] @ table + offset
        target = settings.start_entropy + (0.25 - settings.start_entropy) * progress
        set_entropy(rows, fit, fold, target, settings.eta)
        assign(rows, fit, fold, fit.beta * fit.scores[fold], corrects_bias=progress >= 0.4)
        if step + 1 == verdict_at:
            verdict = weigh_evidence(rows, jury_scores, own_scores, fit.labels)
            fit.evidence, fit.trust, fit.support = verdict


def refine(rows, fit, folds, settings, discriminates):
    """Return the last round's centroids, and the last discriminant if there is one."""
    cooled_beta, rule, relabelled = fit.beta, None, []
    for step in range(settings.max_iter - len(fit.betas)):
        fold = folds[step % N_FOLDS]
        if step % N_FOLDS == 0:
            last_round = []
            relabelled.append(0)
        table, offset = centroids(rows, fit, fold if discriminates else [], settings.eta, True)
        last_round.append((table, offset))
        fit.scores[fold] = scores = rows.p_y_x[fold] @ table + offset
        labels = fit.labels[fold]
        fit.labels[fold] = np.where(labels == STRAY, scores.argmax(axis=1), labels)
        if discriminates:
            seen = np.concatenate(folds[: step + 1])
            given = fit.scores, fit.labels, rows.weight, rows.precision
            rule = learn_discriminant(*(one[seen] for one in given))
            fit.beta = 2 * cooled_beta
            log_odds = 2 * discriminate(scores, rows.precision[fold], *rule)
        else:
            set_entropy(rows, fit, fold, 0.25, settings.eta)
            log_odds = fit.beta * scores
        relabelled[-1] += assign(rows, fit, fold, log_odds, corrects_bias=True)
        may_stop = settings.tol > 0 and len(last_round) == N_FOLDS and len(relabelled) > 1
        if may_stop and not 10 * settings.tol < relabelled[-1] <= 0.8 * relabelled[-2]:
            break
    if discriminates:
        fit.beta = cooled_beta
    return last_round, rule


def conclude(rows, fit, last_round, rule):
    """Assign every row by the mean of the last round's centroids."""
    mean_table, mean_offset = (np.mean(part, axis=0) for part in zip(*last_round, strict=True))
    table, offset = normalise(rows, mean_table)
    scores = rows.p_y_x @ table + offset
    if rule is None:
        log_odds = fit.beta * scores
    else:
        weights, log_prior = rule
        weights[-1] += (mean_offset - offset) @ weights[:-1]
        log_odds = discriminate(scores, rows.precision, weights, log_prior)
        fit.discriminant = weights / fit.beta
    fit.beta *= fit.trust
    fit.membership = softmax(fit.trust * log_odds, axis=1)
    fit.labels = log_odds.argmax(axis=1)


def fit_automatically(rows, settings, seed):
    (n_rows, n_subsets), k = rows.p_w_x.shape, settings.n_clusters
    discriminates = n_rows >= 2 * k * k
    n_cooled = min(max(k + 3, 8), n_rows // 6) if discriminates else k
    ramp = min(settings.ramp * min(max(k, 8), 24) // 8, 2 * settings.max_iter // 3)
    folds = deal_folds(rows.p_w_x.argmax(axis=1))
    fit = Fit(
        membership=random_start(n_rows, n_cooled, seed),
        labels=np.zeros(n_rows, int),
        scores=np.zeros((n_rows, n_cooled)),
        bias=np.zeros((n_subsets, n_cooled)),
        support=np.zeros(n_cooled),
    )
    cool(rows, fit, folds, settings, ramp, seed, discriminates)
    if n_cooled > k:
        dissolve_and_merge(rows, fit, k)
    conclude(rows, fit, *refine(rows, fit, folds, settings, discriminates))
    return fit
