"""The slow, obvious answer: try every split of plain Python rows, in exact fractions."""

import math
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations

import pandas as pd

TIE = 1e-10


@dataclass
class Best:
    gain: float
    branches: list[frozenset[int]]
    score: float  # the gain, less luck
    ratio: float


class Oracle:
    def __init__(self, frame, criterion, split, min_leaf=1, weight=None, raw=False):
        self.criterion, self.split, self.min_leaf, self.raw = criterion, split, min_leaf, raw
        self.w, _ = whole_numbers(frame[weight] if weight else [1] * len(frame))
        self.rows = tuple(i for i, known in enumerate(frame["y"].notna()) if known and self.w[i])
        self.y = frame["y"].tolist()
        self.regression = criterion in ("variance", "poisson")
        if self.regression:
            self.y, self.y_scale = whole_numbers(frame["y"].fillna(0))
        self.best = cache(self.best)
        features = frame.drop(columns=["y", weight] if weight else "y")
        self.cells = {
            name: [None if pd.isna(cell) else cell for cell in column.tolist()]
            for name, column in features.items()
        }
        self.levels = {
            name: len({cells[i] for i in self.rows})
            for name, cells in self.cells.items()
            if any(isinstance(cell, str) for cell in cells)
        }
        self.identifiers = {
            name for name, levels in self.levels.items() if 2 * levels > len(self.rows) and not raw
        }

    def stats(self, rows):
        """Weight per class, or the sums of w, wy and wy²; for poisson, also wy·ln y."""
        sums = defaultdict(int)
        for i in rows:
            if self.criterion == "poisson":
                sums[3] += self.w[i] * x_log_x(Fraction(self.y[i], self.y_scale))
            if self.regression:
                for power in range(3):
                    sums[power] += self.w[i] * self.y[i] ** power
            else:
                sums[self.y[i]] += self.w[i]
        return sums

    def weighted_impurity(self, sums, criterion=None):
        criterion = criterion or self.criterion
        if criterion == "poisson":
            if sums[2] * sums[0] == sums[1] ** 2:
                return 0
            return sums[3] - sums[0] * x_log_x(Fraction(sums[1], sums[0] * self.y_scale))
        if criterion == "variance":
            return Fraction(sums[2] * sums[0] - sums[1] ** 2, sums[0] * self.y_scale**2)
        total = sum(sums.values())
        if self.criterion == "gini":
            return Fraction(total * total - sum(w * w for w in sums.values()), total)
        return -sum(w * math.log2(w / total) for w in sums.values() if w)

    def weight(self, rows):
        return sum(self.w[i] for i in rows)

    def impurity(self, rows, criterion=None):
        return float(self.weighted_impurity(self.stats(rows), criterion) / self.weight(rows))

    def has_only_zeros(self, *branches):
        return self.criterion == "poisson" and not all(sums[1] for sums in branches)

    def best(self, name, rows):
        """The first of the best splits, or None. Candidates come in tie-break order."""
        groups = defaultdict(list)
        for i in rows:
            groups[self.cells[name][i]].append(i)
        stats = {value: self.stats(members) for value, members in groups.items()}
        whole, total = self.stats(rows), self.weight(rows)
        before = self.weighted_impurity(whole)
        is_text = name in self.levels
        candidates = self.groupings(name, groups, stats) if is_text else self.cuts(groups, stats)
        scored = []
        for first, first_stats, size in candidates:
            if first is None:
                after = sum(map(self.weighted_impurity, stats.values()))
            elif self.min_leaf <= size <= len(rows) - self.min_leaf:
                rest = {key: whole[key] - first_stats.get(key, 0) for key in whole}
                if self.has_only_zeros(first_stats, rest):
                    continue
                after = self.weighted_impurity(first_stats) + self.weighted_impurity(rest)
            else:
                continue
            scored.append((float((before - after) / total), first))
        if not scored:
            return None
        top = max(gain for gain, _ in scored)
        first = next(first for gain, first in scored if gain >= top - TIE * float(before / total))
        if first is None:
            branches = [frozenset(groups[value]) for value in in_order(groups)]
        else:
            left = frozenset(i for value in first() for i in groups[value])
            branches = [left, frozenset(rows) - left]
        sizes = [float(Fraction(self.weight(branch), total)) for branch in branches]
        corrected = self.levels.get(name, 0) > 10 and not self.raw
        score = top * self.not_luck(groups, rows) if corrected else top
        return Best(top, branches, score, score / -sum(size * math.log2(size) for size in sizes))

    def not_luck(self, groups, rows):
        """The fraction of its gain that a column keeps, by docs/maths.md, with no weights."""
        sizes, whole = list(map(len, groups.values())), self.stats(rows)
        classes, criterion = (2, "variance") if self.regression else (len(whole), None)
        within = sum(len(level) * self.impurity(level, criterion) for level in groups.values())
        share = 1 - within / len(rows) / self.impurity(rows, criterion)
        by_level = sum(size * self.hidden(size, whole) for size in sizes) / len(rows)
        overall = self.hidden(len(rows), whole)
        expected = (by_level - overall) / (1 - overall)
        luck = expected * (1 + (1 - expected) * math.sqrt(2 / (len(sizes) - 1) / (classes - 1)))
        return 1 - luck / share if share > luck else 0

    def hidden(self, size, counts):
        """The fraction of the impurity that a random sample of this size fails to show."""
        if self.criterion == "gini" or self.regression:
            return 1 / size
        shares = [count / sum(counts.values()) for count in counts.values()]
        shown = sum(
            math.comb(size, k) * p**k * (1 - p) ** (size - k) * k / size * math.log(k / size)
            for p in shares
            for k in range(1, size + 1)
        )
        return 1 - shown / sum(p * math.log(p) for p in shares)

    def cuts(self, groups, stats):
        values = sorted(value for value in groups if value is not None)
        filled = sum(self.weight(groups[value]) for value in values)
        running, size, weight = {}, 0, 0
        for count, value in enumerate(values, 1):
            running, size = add(running, stats[value]), size + len(groups[value])
            weight += self.weight(groups[value])
            options = [(lambda count=count: values[:count], running, size)]
            if None in groups:
                joined = add(running, stats[None]), size + len(groups[None])
                options.append((lambda count=count: [*values[:count], None], *joined))
            yield from options[::-1] if 2 * weight >= filled else options

    def groupings(self, name, groups, stats):
        levels = in_order(groups)
        multiway = self.split == "multiway" or (self.split == "auto" and self.levels[name] <= 5)
        if len(levels) < 2:
            return
        multiway = multiway and not self.has_only_zeros(*stats.values())
        if multiway and min(map(len, groups.values())) >= self.min_leaf:
            yield None, None, None
            return
        if self.split == "one-vs-rest":
            subsets = [(i,) for i in range(len(levels))]
        else:
            others = range(1, len(levels))
            subsets = sorted((0, *c) for n in range(len(others)) for c in combinations(others, n))
        for subset in subsets:
            chosen, sums = [levels[i] for i in subset], {}
            for level in chosen:
                sums = add(sums, stats[level])
            yield lambda chosen=chosen: chosen, sums, sum(len(groups[level]) for level in chosen)

    def winner(self, rows):
        """The column that a tree should split these rows on, and its split."""
        tolerance = TIE * self.impurity(rows)
        if not tolerance:
            return None, None
        found = {n: self.best(n, rows) for n in sorted(self.cells.keys() - self.identifiers)}
        found = {name: best for name, best in found.items() if best}
        if self.criterion == "gain-ratio" and found:
            mean = sum(best.score for best in found.values()) / len(found)
            scores = {n: b.ratio for n, b in found.items() if b.score >= mean - tolerance}
        else:
            scores = {name: best.score for name, best in found.items()}
        scores = {name: score for name, score in scores.items() if found[name].score > tolerance}
        if not scores:
            return None, None
        name = next(n for n, score in scores.items() if score >= max(scores.values()) - tolerance)
        return name, found[name]


def x_log_x(value):
    return value * Fraction(math.log(value)) if value else 0


def whole_numbers(values):
    """The values times a common scale, and that scale. Integers add far faster than fractions."""
    fractions = list(map(Fraction, values))
    scale = math.lcm(*(fraction.denominator for fraction in fractions))
    return [int(fraction * scale) for fraction in fractions], scale


def in_order(groups):
    return sorted(groups, key=lambda level: (level is None, level))


def add(one, other):
    return {key: one.get(key, 0) + other.get(key, 0) for key in one.keys() | other.keys()}
