"""Find the columns that give the target away."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from splitcli.checks.context import Context
from splitcli.checks.leakage.deduplicate import without_repeats
from splitcli.checks.leakage.events import Events
from splitcli.checks.leakage.formulas import find_formulas
from splitcli.checks.leakage.leak import LEAK_LIMIT, NEAR_MISS, Leak, checked, limit_for, scored
from splitcli.checks.leakage.leave_one_out import (
    ColumnScores,
    LeaveOneOut,
    Predictor,
    TargetEncoding,
)
from splitcli.checks.leakage.luck import unless_luck
from splitcli.checks.leakage.missingness import missing_branches, missingness_leaks
from splitcli.checks.leakage.order import is_axis, order_of, sorts_sample
from splitcli.checks.leakage.sample import Sample
from splitcli.checks.leakage.texts import Labels
from splitcli.checks.report import Finding, branch_evidence
from splitcli.dataset.dataset import CodedRows, Dataset
from splitcli.dataset.features import MANY_LEVELS, Feature, for_each
from splitcli.options import SplitMode, SplitOptions
from splitcli.partitions.threads import stage
from splitcli.results.split import Branch, Problem
from splitcli.search.nodes import Frontier
from splitcli.search.params import SearchParams
from splitcli.search.splitter import Splitter
from splitcli.table.value_counts import ValueCounts
from splitcli.util.arrays import Array
from splitcli.util.text import quoted, shell_word, shortened

# For a column with one value per class, as a renamed copy of the target has.
COPY_LIMIT = 0.70
# For the squared rank correlation, which honest columns bring closer to 1 than they do the score.
RANK_LIMIT = 0.98
# For the order of an ID, which should tell nothing at all.
ID_LIMIT = 0.5
# An ID has at least this many values per row.
ID_SHARE = 0.8
# A key with this score fixes the target, even if its neighbours are alike too.
FIXED = 0.999
# The least correlation between the neighbouring values of a time axis.
ALIKE = 0.3
# More classes than this are pooled in turn by size, which a leak survives.
MOST_CLASSES = 16
CLASSES_AT_ONCE = 4


def find_leaks(context: Context) -> Iterator[Finding]:
    dataset, options = context.dataset, context.options
    stage("Looking for leaks")

    def given(name: str) -> float | None:
        limit = context.tuning.limit("leak", name)
        return context.asked.max_leak if limit is None else limit

    scorer = _LeakScorer(without_repeats(dataset), given)
    singles = for_each(dataset.coded_rows, scorer.leak, dataset.features + dataset.hashed)
    formulas = find_formulas(scorer.dataset, scorer.sample, given)
    leaks = sorted(_one_per_cause(formulas, singles), key=lambda leak: leak.feature.name)
    problem, best = Problem.of(dataset, options), _best_branches(dataset, options, leaks)
    for leak in leaks:
        name = leak.feature.name
        evidence = leak.evidence or branch_evidence(
            problem, best.get(name) or missing_branches(dataset, leak.feature)
        )
        subject, it = ("they are", "them") if leak.others else ("it is", "it")
        allow = f"accept {it} with --allow {shell_word(name)}"
        remedy = f"{leak.advice}. If {subject} known before {dataset.target.name} is, {allow}"
        figures = leak.value, leak.limit
        yield Finding(
            "leak", name, leak.message, evidence, remedy, *figures, leak.others, leak.warning
        )


def _one_per_cause(formulas: list[Leak], singles: list[Leak | None]) -> list[Leak]:
    """A formula speaks for its columns, but as a warning it hides no failure."""

    def is_covered(leak: Leak) -> bool:
        covering = (one for one in formulas if leak.warning or not one.warning)
        return any(leak.feature.name in (one.feature.name, *one.others) for one in covering)

    return formulas + [leak for leak in singles if leak and not is_covered(leak)]


class _LeakScorer:
    def __init__(self, dataset: Dataset, given: Callable[[str], float | None]) -> None:
        totals = Frontier.root(dataset).totals
        self.dataset, self.given = dataset, given
        self.pool: Array | None = None
        self.rows = self.effective_rows = int(totals.rows[0])
        self.sample = Sample.of(dataset, self.rows)
        if totals.regression:
            encodings = [TargetEncoding(_number, totals.mean)]
        else:
            shares = totals.counts[:, 0] / totals.weight[0]
            self.pool = pool = (
                np.argsort(np.argsort(-shares.round(12), kind="stable")) % MOST_CLASSES
            )
            mean = np.bincount(pool, shares)[: 1 if len(shares) == 2 else None]
            chunks = np.array_split(np.arange(len(mean)), -(-len(mean) // CLASSES_AT_ONCE))
            encodings = [TargetEncoding(partial(_one_hot, pool, at), mean[at]) for at in chunks]
            # A rare class is only as well known as it has rows.
            self.effective_rows = min(self.rows, round(2 * self.rows * (1 - shares.max())) or 1)
        self.leave_one_out = LeaveOneOut(dataset, encodings)
        self.events, self.labels = Events(dataset, self.sample), Labels(dataset, self.sample)

    def leak(self, feature: Feature) -> Leak | None:
        """The first rule that fails it, or else the first that warns."""
        warning, given = None, self.given(feature.name)
        for leak in filter(None, self._by_each_rule(feature, given)):
            if not leak.warning:
                return unless_luck(self.dataset, self.rows, leak) if given is None else leak
            warning = warning or leak
        return warning

    def _by_each_rule(self, feature: Feature, given: float | None) -> Iterator[Leak | None]:
        yield self._predicts(feature, given)
        yield self._copies(feature)
        yield from missingness_leaks(self.dataset, feature, given)
        yield self._ranks_alike(feature, given)
        yield self.events.leak(feature, given)
        yield self.labels.leak(feature, given)
        yield self._ordered_id(feature, given)

    def _scores(self, feature: Feature, ordered: bool) -> ColumnScores:
        predictor = Predictor(self.dataset.cells(feature), ordered, feature.missing_key)
        return ColumnScores(self.leave_one_out, predictor)

    def _predicts(self, feature: Feature, given: float | None) -> Leak | None:
        dataset, scores = self.dataset, self._scores(feature, feature.ordered)
        score = checked(feature, scores.score())
        if score < (COPY_LIMIT if given is None else given) - NEAR_MISS:
            return None
        values = scores.value_counts()
        usual = COPY_LIMIT if values.distinct <= dataset.classes else LEAK_LIMIT
        limit = limit_for(given, usual, self.effective_rows)
        adverb = "too well" if score >= limit else "nearly too well"
        leak = scored(feature, f"predicts {dataset.target.name} {adverb}", score, limit)
        many = values.distinct > max(MANY_LEVELS, 2 * dataset.classes)
        return self._with_cause(leak, values, scores) if leak and many else leak

    def _with_cause(self, leak: Leak, values: ValueCounts, scores: ColumnScores) -> Leak:
        """Tell a key and a time axis from a column that sorts or measures the target."""
        feature = leak.feature
        advice = "Remove it, or if it is a key, split by group so that each value stays on one side"
        as_key = replace(leak, advice=advice)
        if not feature.ordered:
            return as_key
        order = order_of(self.dataset, self.sample, feature, self.pool)
        if order.sorts >= LEAK_LIMIT:
            return leak
        if order.likeness < ALIKE or scores.score(by_neighbours=False) >= FIXED:
            return as_key
        if not is_axis(feature, values):
            return leak
        claim = f"predicts {self.dataset.target.name} because neighbouring rows are alike"
        message = f"{claim} ({leak.value:.2f} out of sample; limit {leak.limit:.2f})"
        return replace(leak, message=message, warning=True, advice="Split by time, not at random")

    def _copies(self, feature: Feature) -> Leak | None:
        """No other row predicts a class of one row, which in a small table hides an exact copy."""
        dataset, coded = self.dataset, self.sample.coded
        if len(coded) < self.rows or not 0 < 2 * dataset.classes <= self.rows:
            return None
        keys = dataset.cells(feature)(coded).tolist()
        pairs = set(zip(keys, coded.target.tolist(), strict=True))
        if not len(pairs) == len(set(keys)) == dataset.classes:
            return None
        message = f"has one value for each class of {dataset.target.name}"
        return Leak(feature, message, 1.0, 1.0)

    def _ranks_alike(self, feature: Feature, given: float | None) -> Leak | None:
        """A few huge targets hold most of the squared error, and have no neighbours to predict
        them. Ranks show a copy all the same."""
        dataset, mostly_filled = self.dataset, feature.summary.present > feature.summary.missing
        if dataset.classes or not (feature.ordered and mostly_filled):
            return None
        if 2 * sorts_sample(dataset, self.sample, feature) < limit_for(given, RANK_LIMIT, np.inf):
            return None
        order = order_of(dataset, self.sample, feature, None)
        limit = limit_for(given, RANK_LIMIT, order.rows)
        figures = f"squared rank correlation {order.sorts:.3f}; limit {limit:.3f}"
        message = f"sorts {dataset.target.name} ({figures})"
        return Leak(feature, message, order.sorts, limit) if order.sorts >= limit else None

    def _ordered_id(self, feature: Feature, given: float | None) -> Leak | None:
        if feature.level_count <= max(MANY_LEVELS, ID_SHARE * self.rows):
            return None
        score = checked(feature, self._scores(feature, True).score())
        limit = limit_for(given, ID_LIMIT, self.effective_rows)
        if not self.dataset.classes:  # a heavy tail spoils the score, but not the ranks
            score = max(score, round(sorts_sample(self.dataset, self.sample, feature), 9))
        if score < limit:
            return None
        figures = f"{score:.2f}; limit {limit:.2f}"
        message = f"follows {self.dataset.target.name} in its alphabetical order ({figures})"
        levels = [quoted(shortened(feature.levels[at].as_py())) for at in (0, -1)]
        advice = "Remove it, and split by time or group if its order follows one"
        evidence = (f"its {len(feature.levels):,} values run from {levels[0]} to {levels[1]}",)
        return Leak(feature, message, score, limit, True, advice, evidence)


def _number(coded: CodedRows) -> Array:
    return coded.target[None]


def _one_hot(pool: Array, classes: Array, coded: CodedRows) -> Array:
    return pool.take(coded.target) == classes[:, None]


def _best_branches(
    dataset: Dataset, options: SplitOptions, leaks: list[Leak]
) -> dict[str, tuple[Branch, ...]]:
    """The best two-way split of each column that predicts the target."""
    names = {leak.feature.name for leak in leaks if not (leak.by_missing or leak.evidence)}
    searched = np.array([feature.name in names for feature in dataset.features], bool)
    if not searched.any():
        return {}
    params = SearchParams.of(dataset, replace(options, split=SplitMode.BINARY, min_leaf=1))
    root = Frontier.root(dataset)
    best = Splitter(dataset).search(root, replace(params, searched=searched))
    return {split.feature: split.branches for split in best.root_splits(root).values()}
