"""Trees as scikit-learn estimators, with the `sklearn` extra. Their parameters are `grow`'s."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from splitcli.api.keywords import Names
from splitcli.api.trees import Tree, grow
from splitcli.criteria import DEFAULTS, criterion_named
from splitcli.criteria.base import Task
from splitcli.errors import SplitError
from splitcli.results.split import Problem
from splitcli.stats.node_stats import NodeSummary
from splitcli.table.frames import as_pandas
from splitcli.table.table import Table
from splitcli.trees.model import Node
from splitcli.trees.prediction import predicted_leaves
from splitcli.util.arrays import Array
from splitcli.util.names import unique_names


@dataclass(kw_only=True, eq=False, repr=False)
class _TreeEstimator(BaseEstimator):  # type: ignore[misc]
    criterion: str | None = None
    split: str = "auto"
    min_leaf: int | None = None
    max_depth: int | None = None
    max_leaves: int | None = None
    min_share: float | None = None
    prune: str | None = None
    ccp_alpha: float | None = None
    raw: bool = False
    first: Names = ()
    include: Names = ()
    exclude: Names = ()
    where: Names = ()
    weight: str | None = None
    competitors: int = 0
    jobs: int | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of all the gain in the tree."""
        check_is_fitted(self)
        return np.array([self.tree_.importance.get(name, 0.0) for name in self._names])

    def apply(self, X: Any) -> Array:
        """The place in `tree_.nodes` of each row's leaf."""
        check_is_fitted(self)
        table = Table.of(self._frame(X, reset=False).set_axis(self._names, axis=1))
        parts = predicted_leaves(self.tree_, table, (), Counter())
        return np.concatenate([leaves for leaves, _ in parts])

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if (frame := as_pandas(X)) is None:
            # As objects, so that numbers in a list do not become text beside its words.
            cells = np.array(X, object) if isinstance(X, list) else X
            cells = check_array(cells, dtype=None, ensure_all_finite=False, estimator=self)
            frame = pd.DataFrame(cells, copy=False).infer_objects()
        validate_data(self, frame, reset=reset, skip_check_array=True)
        return frame

    def _grow(self, X: Any, y: Any, name: object, sample_weight: Any, **options: Any) -> None:
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, y)
        own = getattr(self, "feature_names_in_", [f"x{at}" for at in range(frame.shape[1])])
        *self._names, target, weight = unique_names([*own, str(name or "y"), "sample_weight"])
        frame = frame.set_axis(self._names, axis=1).assign(**{target: y})
        options = self.get_params() | options
        if sample_weight is not None:
            if self.weight is not None:
                raise SplitError("weight and sample_weight both give the weights. Drop one.")
            frame[weight], options["weight"] = _weights(sample_weight, len(frame)), weight
            y = y[frame[weight].to_numpy() != 0]
        if len(pd.unique(y)) == 1:
            self.tree_ = _constant_tree(target, options["task"], y.tolist()[0], len(y))
        else:
            self.tree_ = grow(frame, target, **options)


@dataclass(kw_only=True, eq=False, repr=False)
class TreeClassifier(ClassifierMixin, _TreeEstimator):  # type: ignore[misc]
    """After `fit`, `tree_` is what `splitcli.grow` returns."""

    class_weight: Names | Mapping[Any, float] | None = None
    positive: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        labels = _target(y, dtype=None)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        classes = pd.Categorical.from_codes(codes, self.classes_)
        self._grow(X, classes, getattr(y, "name", None), sample_weight, task=Task.CLASSIFICATION)
        return self

    def predict_proba(self, X: Any) -> Array:
        """Each class's share of the row's leaf. As in scikit-learn, class weights count in it."""
        leaves, problem = self.apply(X), self.tree_.problem
        counts = np.array([problem.scored(node.group).counts for node in self.tree_.nodes])
        shares = pd.DataFrame(counts / counts.sum(axis=1, keepdims=True))
        shares.columns = map(str, problem.classes)
        # A class whose rows all weigh 0 is not in the tree.
        every = shares.reindex(columns=map(str, self.classes_.tolist()), fill_value=0.0)
        return every.to_numpy().take(leaves, axis=0)

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class TreeRegressor(RegressorMixin, _TreeEstimator):  # type: ignore[misc]
    """After `fit`, `tree_` is what `splitcli.grow` returns."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        values = _target(y, dtype=np.float64)
        self._grow(X, values, getattr(y, "name", None), sample_weight, task=Task.REGRESSION)
        return self

    def predict(self, X: Any) -> Array:
        leaves = self.apply(X)
        return np.array([node.prediction for node in self.tree_.nodes], float)[leaves]


def _target(y: Any, dtype: type | None) -> Array:
    if y is None:
        raise SplitError("this estimator requires y to be passed, but the target y is None.")
    return check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y")


def _weights(given: Any, rows: int) -> Array:
    weights = np.full(rows, given) if np.isscalar(given) else given
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (rows,) or not weights.any():
        raise SplitError(f"sample_weight needs a number for each of {rows:,} rows, not all zero.")
    return weights


def _constant_tree(target: str, task: Task, value: Any, rows: int) -> Tree:
    """`grow` refuses a target of one value, which a fold of a rare outcome may well have."""
    classes = (value,) if task is Task.CLASSIFICATION else ()
    group = NodeSummary(rows, rows, 0.0, (rows,) * len(classes), None if classes else value)
    problem = Problem(target, criterion_named(DEFAULTS[task]), classes)
    return Tree(problem, (Node(None, group, value),), {}, stopped=("every leaf is pure",))
