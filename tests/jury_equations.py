"""How held-out features judge and merge the clusters, for schedule_equations.py."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

TINY = 1e-30
LEAST_EVIDENCE = 3.5
LEAST_TRUST = 1e-3


def group_means(values, groups, weight, n_groups):
    shares = np.eye(n_groups)[groups] * weight[:, None]
    return shares.T @ values / np.maximum(shares.sum(axis=0), TINY)[:, None]


def centre_in_groups(values, groups, weight):
    return values - group_means(values, groups, weight, groups.max() + 1)[groups]


def centre_in_shares(values, p_w_x, weight):
    shares = p_w_x * weight[:, None]
    for _ in range(16):
        values = values - p_w_x @ (shares.T @ values / shares.sum(axis=0)[:, None])
    return values


@dataclass
class Jury:
    unseen: np.ndarray
    seen: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, rows, folds, unseen, seen):
        """Take out of both kinds of score what subset, length and fold explain."""
        weight = rows.weight * rows.precision
        subset = rows.p_w_x.argmax(axis=1) * (not rows.pooled)
        length = (4 * np.log2(1 + np.count_nonzero(rows.p_y_x, axis=1))).astype(int)
        fold = np.zeros_like(length)
        for number, members in enumerate(folds):
            fold[members] = number
        is_folded = np.bincount(subset)[subset] >= 16
        if not rows.pooled and rows.p_w_x.max(axis=1).min() < 1:
            unseen, seen = (centre_in_shares(one, rows.p_w_x, weight) for one in (unseen, seen))
        for groups in 4 * subset + is_folded * fold, length, fold:
            unseen, seen = (centre_in_groups(one, groups, weight) for one in (unseen, seen))
        return cls(unseen, seen, weight)


class Merger:
    """Clusters in groups. Each gap is worked out afresh from the clusters' mean scores."""

    def __init__(self, scores, labels, weight, jury=None):
        self.k = scores.shape[1]
        self.labels, self.head = labels.copy(), np.arange(self.k)
        self.sizes = np.bincount(labels, weight, self.k)
        self.means = group_means(scores, labels, weight, self.k)
        self.standard = 0
        if jury is not None:
            self.unseen = group_means(jury.unseen, labels, jury.weight, self.k)
            self.seen = group_means(jury.seen, labels, jury.weight, self.k)
            errors = (jury.unseen - self.unseen[labels]) * jury.weight[:, None] / jury.weight.sum()
            self.covariance = len(labels) * errors.T @ errors
            at_least = [self.borne_out(pair, -4) for pair in self.pairs() if self.rows(pair)]
            self.standard = np.clip(max(at_least), 0, 1)

    def pairs(self):
        return combinations(np.unique(self.head), 2)

    def parts(self):
        """Row h has each cluster's share of the group whose head is h."""
        sizes = np.eye(self.k)[self.head].T * self.sizes
        return sizes / np.maximum(sizes.sum(axis=1, keepdims=True), TINY)

    def rows(self, pair):
        first, second = (self.sizes[self.head == one].sum() for one in pair)
        return first * second / max(first + second, TINY)

    def gap(self, means, pair):
        apart = np.subtract(*self.parts()[list(pair)])
        return apart @ means @ apart

    def unseen_gap(self, pair, n_errors=0):
        error = np.sqrt(self.gap(self.covariance, pair) / max(self.rows(pair), TINY))
        return self.gap(self.unseen, pair) + n_errors * error

    def borne_out(self, pair, n_errors=0):
        expected = self.gap(self.seen, pair) / 4
        return self.unseen_gap(pair, n_errors) / expected if expected > 0 else 1

    def cost(self, pair):
        if not self.rows(pair):
            return -np.inf
        cost = self.rows(pair) * self.gap(self.means, pair)
        if not self.standard:
            return cost
        refuted = 1 - np.clip(self.borne_out(pair, 4) / self.standard, 0, 1)
        return cost * (1 - self.judged_share(pair) * refuted)

    def judged_share(self, pair):
        return np.clip(self.gap(self.seen, pair) / max(self.gap(self.means, pair), TINY), 0, 1)

    def join(self, pair):
        self.head[self.head == pair[1]] = pair[0]

    def merge_down_to(self, n_wanted):
        while len(set(self.head)) > n_wanted:
            self.join(min(self.pairs(), key=self.cost))

    def dissolve_unsupported(self, n_spare):
        from_centre = np.eye(self.k) - self.sizes / self.sizes.sum()
        unseen, seen = (np.diag(from_centre @ m @ from_centre.T) for m in (self.unseen, self.seen))
        unseen = unseen * (self.sizes > 0)
        clearest = unseen.argmax()
        stands_out = seen > 0.5 * seen[clearest]
        dissolved = stands_out & (unseen < 0.25 * seen * unseen[clearest] / seen[clearest])
        if dissolved.sum() <= n_spare:
            self.sizes[dissolved] = 0

    def join_refuted(self):
        cuts = [0]
        while True:
            pair = min(self.pairs(), key=self.cost)
            is_real = self.unseen_gap(pair, -5) > 0 or self.borne_out(pair) >= 0.75
            is_real |= self.judged_share(pair) < 0.5
            if len(set(self.head)) == 2 or (self.rows(pair) and is_real):
                return 0 < 3 * max(cuts) < self.unseen_gap(pair)
            if self.rows(pair):
                cuts.append(max(self.unseen_gap(pair, 1), TINY))
            self.join(pair)


def agreement(scores, weight, merger):
    """By how much the rows favour their own groups, and the variance of that."""
    kept = merger.sizes[merger.labels] > 0
    scores, weight = scores[kept] @ merger.parts().T, weight[kept]
    groups = merger.head[merger.labels[kept]]
    sizes = np.bincount(merger.head, merger.sizes, merger.k)
    shares = sizes / sizes.sum()
    scores = scores - (scores @ shares)[:, None]
    signal = weight @ scores[np.arange(len(groups)), groups]
    variance = weight**2 @ centre_in_groups(scores, groups, weight) ** 2 @ shares
    return signal, variance * sizes.sum() / (sizes.sum() - len(set(merger.head)))


def evidence(jury, merger):
    signal, variance = agreement(jury.unseen, jury.weight, merger)
    return signal / np.sqrt(variance)


def trust(jury, merger):
    unseen, seen = (np.divide(*agreement(s, jury.weight, merger)) for s in (jury.unseen, jury.seen))
    return np.clip(unseen / max(seen, TINY), 0, 1)


def judge(jury, merger, k):
    """The evidence before and after merging without the jury's advice, and the trust."""
    cooled = evidence(jury, merger)
    merger.merge_down_to(k)
    return cooled, evidence(jury, merger), trust(jury, merger)


def merge_as_advised(clusters, jury, k, may_dissolve, unadvised_evidence):
    merger = Merger(*clusters, jury)
    if may_dissolve:
        merger.dissolve_unsupported(merger.k - k)
    merger.merge_down_to(k)
    if evidence(jury, merger) < 0.95 * unadvised_evidence:
        merger = Merger(*clusters, jury)
        merger.standard = 0
        merger.merge_down_to(k)
    return merger


def pool(total_evidence, n_hearings):
    return total_evidence / np.sqrt(n_hearings * (1 + 0.2 * (n_hearings - 1)))


def cast_votes(votes, merger, weight):
    """Match the groups to the earlier votes, add theirs, and return each cluster's number."""
    kept = np.flatnonzero(merger.sizes[merger.labels])
    groups = merger.head[merger.labels[kept]]
    overlap = np.eye(merger.k)[groups].T @ votes[kept]
    overlap[merger.head != np.arange(merger.k)] = -1
    number = np.zeros(merger.k, int)
    for _ in range(votes.shape[1]):
        head, cluster = np.unravel_index(overlap.argmax(), overlap.shape)
        number[merger.head == head] = cluster
        overlap[head] = overlap[:, cluster] = -1
    votes[kept, number[groups]] += weight
    return number


def kinship(rows, membership):
    """The correlation of the subsets' profiles of the clusters, plus two standard errors."""
    p_y = np.average(rows.p_y_x, axis=0, weights=rows.weight)
    profiles, lengths = [], []
    for weight in rows.p_w_x.T * rows.weight:
        halves = []
        for half in np.flatnonzero(weight)[::2], np.flatnonzero(weight)[1::2]:
            excess = membership[half] - np.average(membership[half], axis=0, weights=weight[half])
            halves.append((excess.T * weight[half]) @ rows.p_y_x[half] / np.sqrt(p_y))
        profiles.append(halves[0] + halves[1])
        lengths.append(2 * np.sqrt(np.maximum((halves[0] * halves[1]).sum(axis=1), 0)))
    terms = np.array([(one * sum(profiles[:w])).sum(axis=0) for w, one in enumerate(profiles)])
    if_alike = sum(first @ second for first, second in combinations(lengths, 2))
    return (terms.sum() + 2 * np.linalg.norm(terms)) / if_alike
