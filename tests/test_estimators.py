import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator
from tables import random_table

import splitcli
from splitcli.api.keywords import TreeKeywords
from splitcli.estimators import TreeClassifier, TreeRegressor


def table(criterion):
    frame = random_table(1, 400, criterion).dropna(subset="y")
    return frame.drop(columns="y"), frame["y"]


@pytest.mark.parametrize("kind", [TreeClassifier, TreeRegressor])
def test_scikit_learns_own_checks_pass(kind):
    results = check_estimator(kind(), on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(one["status"] == "passed" for one in results) > 45


def test_the_parameters_are_those_of_grow():
    assert TreeClassifier().get_params().keys() == TreeKeywords.__optional_keys__ - {"task"}


@pytest.mark.parametrize(
    ("kind", "criterion"), [(TreeClassifier, "entropy"), (TreeRegressor, "poisson")]
)
def test_the_tree_is_that_of_grow(kind, criterion):
    (X, y), options = table(criterion), {"criterion": criterion, "max_depth": 3}
    weights = np.arange(len(y)) % 3
    tree = splitcli.grow(X.assign(y=y, w=weights), "y", weight="w", **options)
    fitted = pickle.loads(pickle.dumps(kind(**options).fit(X, y, weights)))
    assert fitted.tree_.rules() == tree.rules()
    assert list(fitted.predict(X)) == list(tree.predict(X))
    assert list(fitted.predict(pl.from_pandas(X))) == list(tree.predict(X))
    importances = dict(zip(X, fitted.feature_importances_, strict=True))
    assert {name: share for name, share in importances.items() if share} == tree.importance


def test_probabilities_follow_the_order_of_the_classes():
    X, y = [[n, "ab"[n % 2]] for n in range(12)], [10] * 4 + [2] * 4 + [-1] * 4
    fitted = TreeClassifier().fit(X, y, sample_weight=[1] * 8 + [0] * 4)
    assert list(fitted.classes_) == [-1, 2, 10] and fitted.tree_.kinds == {"x0": "numeric"}
    assert fitted.predict_proba([[0, "c"], [11, None]]).tolist() == [[0, 0, 1], [0, 1, 0]]


def test_it_works_in_a_pipeline_and_a_search(clean):
    X, y = clean.drop(columns="churned"), clean["churned"]
    pipeline = make_pipeline(FunctionTransformer(), TreeClassifier())
    assert cross_val_score(pipeline, X, y, cv=3, scoring="roc_auc").min() > 0.75
    search = GridSearchCV(pipeline, {"treeclassifier__max_depth": [0, 3]}, cv=2).fit(X, y)
    assert search.best_estimator_[-1].tree_.depth == 3


@pytest.mark.parametrize(("kind", "value"), [(TreeClassifier, "no"), (TreeRegressor, 2.5)])
def test_a_fold_with_one_outcome_predicts_it(kind, value):
    X = pd.DataFrame({"y": [1, 2, 3]})
    fitted = kind().fit(X, [value] * 3)
    assert list(fitted.predict(X)) == [value] * 3 and "always" in repr(fitted.tree_)
