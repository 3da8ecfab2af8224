"""The slow, obvious answer: try every split of plain Python rows, in exact fractions."""

import math
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import pandas as pd

TIE = 1e-10


@dataclass
class Best:
    gain: float
    branches: list[frozenset[int]]
    ratio: float


class Oracle:
    def __init__(self, frame, criterion, split, min_leaf=1, weight=None):
        self.criterion, self.split, self.min_leaf = criterion, split, min_leaf
        self.y = frame["y"].tolist()
        self.w = [Fraction(w) for w in frame[weight].tolist()] if weight else [1] * len(frame)
        self.rows = [i for i, y in enumerate(self.y) if not pd.isna(y) and self.w[i] > 0]
        features = frame.drop(columns=["y", weight] if weight else "y")
        self.cells = {
            name: [None if pd.isna(cell) else cell for cell in column.tolist()]
            for name, column in features.items()
        }

    def stats(self, rows):
        """Weight per class, or the sums of w, wy and wy²."""
        sums = defaultdict(int)
        for i in rows:
            if self.criterion == "variance":
                y = Fraction(self.y[i])
                for power in range(3):
                    sums[power] += self.w[i] * y**power
            else:
                sums[self.y[i]] += self.w[i]
        return sums

    def weighted_impurity(self, sums):
        if self.criterion == "variance":
            return sums[2] - sums[1] ** 2 / sums[0]
        total = sum(sums.values())
        if self.criterion == "gini":
            return total - Fraction(sum(w * w for w in sums.values()), total)
        return -sum(w * math.log2(Fraction(w, total)) for w in sums.values() if w)

    def weight(self, rows):
        return sum(self.w[i] for i in rows)

    def impurity(self, rows):
        return float(self.weighted_impurity(self.stats(rows)) / self.weight(rows))

    def best(self, name, rows):
        """The first of the best splits, or None. Candidates come in tie-break order."""
        groups = defaultdict(list)
        for i in rows:
            groups[self.cells[name][i]].append(i)
        stats = {value: self.stats(members) for value, members in groups.items()}
        whole, total = self.stats(rows), self.weight(rows)
        before = self.weighted_impurity(whole)
        is_text = any(isinstance(cell, str) for cell in self.cells[name])
        candidates = self.groupings(name, groups, stats) if is_text else self.cuts(groups, stats)
        scored = []
        for first, first_stats, size in candidates:
            if first is None:
                after = sum(map(self.weighted_impurity, stats.values()))
            elif self.min_leaf <= size <= len(rows) - self.min_leaf:
                rest = {key: whole[key] - first_stats.get(key, 0) for key in whole}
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
        return Best(top, branches, top / -sum(size * math.log2(size) for size in sizes))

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
        in_table = len({self.cells[name][i] for i in self.rows})
        multiway = self.split == "multiway" or (self.split == "auto" and in_table <= 5)
        if len(levels) < 2:
            return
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
        found = {name: self.best(name, rows) for name in sorted(self.cells)}
        found = {name: best for name, best in found.items() if best}
        if self.criterion == "gain-ratio" and found:
            mean = sum(best.gain for best in found.values()) / len(found)
            scores = {n: b.ratio for n, b in found.items() if b.gain >= mean - tolerance}
        else:
            scores = {name: best.gain for name, best in found.items()}
        scores = {name: score for name, score in scores.items() if found[name].gain > tolerance}
        if not scores or not tolerance:
            return None, None
        name = next(n for n, score in scores.items() if score >= max(scores.values()) - tolerance)
        return name, found[name]


def in_order(groups):
    return sorted(groups, key=lambda level: (level is None, level))


def add(one, other):
    return {key: one.get(key, 0) + other.get(key, 0) for key in one.keys() | other.keys()}
