"""The automatic fit on dense float64 arrays, written for reading.

It follows the compiled fit step by step, for up to 2,048 rows in each fold. What the jury makes of
the clusters is in jury_equations.py.
"""

from dataclasses import dataclass, field, replace

import jury_equations as court
import numpy as np
from jury_equations import TINY, centre_in_groups, group_means
from scipy.special import softmax, xlogy

N_FOLDS = 4
STRAY = -1
TRACE = np.exp(-50)


@dataclass
class Rows:
    p_y_x: np.ndarray
    p_w_x: np.ndarray  # one column of ones if there are no subsets
    weight: np.ndarray  # with a mean of 1
    smoothing: float
    pooled: bool

    @property
    def precision(self):
        return 1 / (self.p_y_x**2).sum(axis=1)


@dataclass
class Plan:
    folds: list
    n_cooled: int
    ramp: int
    has_jury: bool
    discriminates: bool


@dataclass
class Fit:
    membership: np.ndarray = None
    labels: np.ndarray = None
    scores: np.ndarray = None
    bias: np.ndarray = None
    side: np.ndarray = None
    centroid_share: np.ndarray = None
    log_prior: np.ndarray = None
    ties: np.ndarray = None  # for each cluster, the one that it cannot be told from
    betas: list = field(default_factory=list)
    beta: float = 50.0
    evidence: float = np.nan
    trust: float = 1.0
    n_hearings: int = 0
    n_moved: int = 0
    n_strays: int = 0
    discriminant: np.ndarray | None = None

    def start(self, rows, membership, bias=0):
        shape = rows.p_w_x.shape[1], membership.shape[1]
        self.membership, self.scores = membership, np.zeros_like(membership)
        self.bias, self.side = np.zeros(shape) + bias, np.zeros(shape)
        self.centroid_share = np.full(shape[1], 1 / shape[1])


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


def draw_jury(n_features, seed, hearing):
    first_drawn = [scramble(scramble(~seed) + i) % 5 for i in range(n_features // 5)]
    return [5 * i + (first + hearing) % 5 for i, first in enumerate(first_drawn)]


def normalise(rows, logs):
    """The table, log p*(c|y) with each feature's best at 0, and the offset, -log p*(c)."""
    p_y = np.average(rows.p_y_x, axis=0, weights=rows.weight)
    return logs - logs.max(axis=1, keepdims=True), -np.log(p_y @ softmax(logs, axis=1))


def set_priors(rows, fit, p_w_c, settings, is_cool):
    """Set the rows' log prior and the side term, and return the features' log prior."""
    p_c = p_w_c.sum(axis=0)
    fit.log_prior = is_cool * settings.assignment_prior * np.log(p_c)
    pace = 1 / (1 + fit.beta * settings.gamma / 2)
    fit.side += pace * (-settings.gamma * np.log(np.maximum(p_w_c / p_c, TINY)) - fit.side)
    if rows.pooled:
        return np.log(p_c)
    return is_cool * settings.feature_prior * np.log(fit.centroid_share)


def centroids(rows, fit, held_out, settings, is_cool):
    """The table and the offset that all but the held-out rows make."""
    p_c_x = fit.membership.copy()
    p_c_x[held_out] = 0
    p_x = rows.weight[:, None] / rows.weight.sum()
    logs = set_priors(rows, fit, (rows.p_w_x * p_x).T @ p_c_x, settings, is_cool)
    p_w_x = np.ones_like(p_x) if rows.pooled else rows.p_w_x
    p_x_w = p_w_x * p_x
    p_w, p_w_c, p_w_y = p_x_w.sum(axis=0), p_x_w.T @ p_c_x, p_x_w.T @ rows.p_y_x
    p_c, p_c_given_w = p_w_c.sum(axis=0), p_w_c / p_w[:, None]
    exponent = np.tile(p_w[:, None], len(p_c))
    if is_cool:
        cube = (p_c_given_w / p_c) ** 3
        exponent *= cube / (cube + 0.2) + 1e-9
    exponent *= settings.eta / exponent.sum(axis=0)
    logs = logs + (p_w_y / p_w_y.sum(axis=0)).T @ fit.bias[: len(p_w)]
    shrinkage = rows.smoothing / (rows.smoothing + p_w_x.T @ (rows.p_y_x > 0))
    for w, shrink in enumerate(shrinkage[:, :, None]):
        p_y_c = rows.p_y_x.T @ (p_x_w[:, [w]] * p_c_x)
        ratio = p_y_c / np.maximum(p_w_y[w], TINY)[:, None] / p_c_given_w[w]
        logs += exponent[w] * np.log((1 - shrink) * ratio + shrink)
    table, offset = normalise(rows, logs)
    fit.centroid_share = np.exp(-offset)
    return table, offset


def score(rows, fit, members, table, offset):
    return rows.p_y_x[members] @ table + offset + rows.p_w_x[members] @ fit.side


def solve_beta(scores, log_prior, weight, beta, target, highest):
    """Newton's method on log beta, until the mean entropy is `target` times log k."""
    low, high, at = np.log(highest) - 25, np.log(highest), np.log(beta)
    for _ in range(40):
        logs = np.exp(at) * scores + log_prior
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


def subset_bias(scores, labels, weight, p_w_x):
    """What each subset's rows score beyond their clusters' means, shrunk by ten unbiased rows."""
    shares = p_w_x * weight[:, None]
    return shares.T @ centre_in_groups(scores, labels, weight) / (shares.sum(axis=0) + 10)[:, None]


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


def anneal_to(rows, fit, fold, target, eta):
    """Choose beta for this entropy, and return the fold's log odds."""
    probed = spread_sample(fold, 256)
    given = fit.scores[probed], fit.log_prior, rows.weight[probed]
    fit.beta = solve_beta(*given, fit.beta, target, 1e5 / eta)
    return fit.beta * fit.scores[fold] + fit.log_prior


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


def make_plan(rows, settings, has_start):
    (n_rows, n_features), k = rows.p_y_x.shape, settings.n_clusters
    holds_out = 6 * k <= n_rows and settings.max_iter >= 12 and not settings.gamma
    ramp = min(settings.ramp * min(max(k, 8), 16) // 8, 2 * settings.max_iter // 3)
    discriminates = holds_out and n_rows >= 2 * k * k
    has_spares = discriminates and not has_start
    folds = deal_folds(rows.p_w_x.argmax(axis=1))
    return Plan(
        folds=folds if holds_out else [np.concatenate(folds)],
        n_cooled=min(-(-(k + 3) // 8) * 8, n_rows // 6) if has_spares else k,
        ramp=ramp,
        has_jury=holds_out and not has_start and ramp >= 12 and n_features >= 10,
        discriminates=discriminates,
    )


def spread_duplicates(rows, fit, seed):
    membership = fit.membership
    products = (membership.T * rows.weight) @ membership
    sizes, norms = products.sum(axis=1), np.sqrt(np.diag(products))
    may_move = np.triu(products > 0.75 * np.outer(norms, norms), 1)
    while True:
        together, largest = np.where(may_move, sizes + sizes[:, None], np.inf), sizes.argmax()
        kept, moved = np.unravel_index(together.argmin(), together.shape)
        if together[kept, moved] >= 0.55 * sizes[largest]:
            return
        first = scramble(seed + int(moved))
        fractions = (
            np.array([scramble(first + row) >> 40 for row in range(len(membership))]) / 2**24
        )
        membership[:, kept] += membership[:, moved]
        membership[:, moved] = membership[:, largest] * fractions
        membership[:, largest] *= 1 - fractions
        fit.bias[:, moved] = fit.bias[:, largest]
        sizes[kept] += sizes[moved]
        sizes[[moved, largest]] = sizes[largest] / 2
        may_move[moved] = may_move[:, moved] = False
        fit.n_moved += 1


def cool(rows, fit, plan, settings, start, jury, seed):
    """Return the rows' last scores from the jury, and from the other features."""
    fit.start(rows, start)
    fit.beta = 50.0
    unseen, seen = np.zeros((2, *start.shape))
    for step in range(plan.ramp):
        fold, progress = plan.folds[step % len(plan.folds)], step / max(plan.ramp - 1, 1)
        has_spares = plan.n_cooled > settings.n_clusters
        if has_spares and step and step in (plan.ramp // 3, plan.ramp // 3 * 2):
            spread_duplicates(rows, fit, seed + step * plan.n_cooled)
        held_out = fold if plan.discriminates or plan.has_jury else []
        table, offset = centroids(rows, fit, held_out, settings, is_cool=False)
        unseen[fold] = rows.p_y_x[fold][:, jury] @ (table[jury] + offset)
        table[jury] = -offset
        seen[fold] = fit.scores[fold] = score(rows, fit, fold, table, offset)
        target = settings.start_entropy + (0.25 - settings.start_entropy) * progress
        log_odds = anneal_to(rows, fit, fold, target, settings.eta)
        assign(rows, fit, fold, log_odds, corrects_bias=progress >= 0.4)
    return unseen, seen


def needs_another(fit, plan, settings):
    has_room = settings.max_iter - len(fit.betas) >= plan.ramp + 24
    if not plan.has_jury or fit.n_hearings == 5 or not has_room:
        return False
    if fit.evidence >= court.LEAST_EVIDENCE:
        return fit.trust < 0.65 and len(set(fit.ties)) == settings.n_clusters
    return fit.n_hearings == 1 or fit.evidence >= 1.5


def hold_hearings(rows, fit, plan, settings, seed):
    """Cool, judge and merge until the clusters are settled, and start afresh from their votes."""
    (n_rows, n_features), k = rows.p_y_x.shape, settings.n_clusters
    votes, total_weight, totals = np.zeros((n_rows, k)), 0, np.zeros(3)
    while True:
        own_seed = seed ^ scramble(fit.n_hearings)
        start = random_start(n_rows, plan.n_cooled, own_seed)
        features = draw_jury(n_features, seed, fit.n_hearings) if plan.has_jury else []
        heard = cool(rows, fit, plan, settings, start, features, own_seed)
        jury = court.Jury.of(rows, plan.folds, *heard)
        fit.n_hearings += 1
        clusters = fit.scores, fit.labels, rows.weight
        merger, weight = court.Merger(*clusters), 1
        if plan.has_jury:
            cooled, merged, trust = court.judge(jury, merger, k)
            totals += cooled, merged, trust
            fit.evidence = court.pool(totals[:2].max(), fit.n_hearings)
            is_real = fit.evidence >= court.LEAST_EVIDENCE
            fit.trust = max(is_real * totals[2] / fit.n_hearings, court.LEAST_TRUST)
            merger = court.merge_as_advised(clusters, jury, k, is_real, merged)
            weight = max(court.evidence(jury, merger), 1)
        merger.merge_down_to(k)
        number = court.cast_votes(votes, merger, weight)
        total_weight += weight
        bias = fit.bias @ (merger.parts().sum(axis=0)[:, None] * np.eye(k)[number])
        may_tie = fit.evidence >= court.LEAST_EVIDENCE and plan.discriminates
        if may_tie and fit.n_hearings == 1 and merger.join_refuted():
            fit.ties[number] = number[merger.head]
            fit.trust = max(court.trust(jury, merger), court.LEAST_TRUST)
        if not needs_another(fit, plan, settings):
            break
    abstained = 1 - votes.sum(axis=1) / total_weight
    fit.n_strays = np.sum(abstained > 0.5)
    fit.labels = np.where(abstained > 0.5, STRAY, votes.argmax(axis=1))
    fit.start(rows, votes / total_weight + np.maximum(abstained / k, TRACE)[:, None], bias)


def refine(rows, fit, plan, settings):
    """Return the last round's centroids, and the last discriminant if there is one."""
    cooled_beta, rule, relabelled, n_folds = fit.beta, None, [], len(plan.folds)
    sharpness = max(2 * fit.trust**2, 0.5)
    is_soft = plan.discriminates and sharpness < 1 and fit.evidence >= court.LEAST_EVIDENCE
    for step in range(settings.max_iter - len(fit.betas)):
        fold = plan.folds[step % n_folds]
        if step % n_folds == 0:
            last_round = []
            relabelled.append(0)
        held_out = fold if plan.discriminates else []
        last_round.append(centroids(rows, fit, held_out, settings, is_cool=True))
        fit.scores[fold] = scores = score(rows, fit, fold, *last_round[-1])
        labels = fit.labels[fold]
        fit.labels[fold] = np.where(labels == STRAY, scores.argmax(axis=1), labels)
        if plan.discriminates:
            seen = np.concatenate(plan.folds[: step + 1])
            given = fit.scores, fit.labels, rows.weight, rows.precision
            rule = learn_discriminant(*(one[seen] for one in given))
            fit.beta = sharpness * cooled_beta
            log_odds = sharpness * discriminate(scores, rows.precision[fold], *rule)
        else:
            log_odds = anneal_to(rows, fit, fold, 0.25, settings.eta)
        relabelled[-1] += assign(rows, fit, fold, log_odds, corrects_bias=True)
        may_stop = len(last_round) == n_folds and len(relabelled) >= (4 if is_soft else 2)
        if may_stop and settings.tol > 0:
            is_moving = 10 * settings.tol < relabelled[-1] <= 0.8 * relabelled[-2]
            if not is_moving:
                break
    if plan.discriminates:
        fit.beta = cooled_beta
    return last_round, rule


def level_ties(values, ties):
    """Bring tied clusters, along the last axis, all but to their mean."""
    together = ties == ties[:, None]
    means = values @ (together / together.sum(axis=0))
    return means + court.LEAST_TRUST * (values - means)


def conclude(rows, fit, last_round, rule):
    """Assign every row by the mean of the last round's centroids."""
    mean_table, mean_offset = (np.mean(part, axis=0) for part in zip(*last_round, strict=True))
    table, offset = normalise(rows, mean_table)
    scores = score(rows, fit, slice(None), table, offset)
    if rule is None:
        log_odds = fit.beta * scores + fit.log_prior
    else:
        weights, log_prior = rule
        weights[-1] += (mean_offset - offset) @ weights[:-1]
        weights, log_prior = level_ties(weights, fit.ties), level_ties(log_prior, fit.ties)
        log_odds = discriminate(scores, rows.precision, weights, log_prior)
        fit.discriminant = weights / fit.beta
    fit.beta *= fit.trust
    fit.membership = softmax(fit.trust * log_odds, axis=1)
    fit.labels = log_odds.argmax(axis=1)


def find_clusters(rows, settings, seed, start):
    n_rows, k = len(rows.weight), settings.n_clusters
    plan = make_plan(rows, settings, start is not None)
    fit = Fit(labels=np.zeros(n_rows, int), ties=np.arange(k))
    if 4 <= n_rows // 6 < k:  # too few rows to test k clusters, so fewer are tested
        trial, _ = find_clusters(rows, replace(settings, n_clusters=n_rows // 6), seed, start)
        fit.trust, fit.evidence = trial.trust, trial.evidence
    if plan.has_jury or plan.n_cooled > k:
        hold_hearings(rows, fit, plan, settings, seed)
    else:
        start = random_start(n_rows, k, seed) if start is None else start
        cool(rows, fit, plan, settings, start, [], seed)
    return fit, plan


def fit_automatically(rows, settings, seed, start=None):
    fit, plan = find_clusters(rows, settings, seed, start)
    conclude(rows, fit, *refine(rows, fit, plan, settings))
    return fit
