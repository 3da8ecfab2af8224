"""What the search relies on, for every criterion in the table."""

import pkgutil
from importlib import import_module

import numpy as np
import pytest

from splitcli import criteria
from splitcli.criteria import NAMES, criterion_named
from splitcli.criteria.base import Task
from splitcli.criteria.gini import Gini
from splitcli.stats.node_stats import NodeStats

# A numeric target has 0 classes. It has one part, as two classes do.
TARGETS = [
    (name, classes)
    for name in NAMES
    for classes in ([0] if criterion_named(name).task is Task.REGRESSION else [2, 3, 7])
]
CUTS, ROWS = 4000, 12


def random_rows(rng, criterion, classes, spread):
    """Each row's target and weight, and what it adds to each part, (parts, rows). They are whole
    numbers, as in the search."""
    weight = np.ceil(np.exp(rng.normal(size=ROWS) * spread) * 8).astype(np.int64)
    if not classes:
        target = rng.integers(-9, 10, ROWS).clip(0 if criterion.from_zero else -9)
        return target.astype(float), weight, (target * weight)[None]
    target = np.arange(ROWS) % classes
    return target, weight, (target == np.arange(1 if classes == 2 else classes)[:, None]) * weight


def worst_bulge(criterion, classes, spread, copies):
    """The most that any term rises above a chord, at the chord's midpoint."""
    rng = np.random.default_rng(classes)
    _, weight, parts = random_rows(rng, criterion, classes, spread)
    whole = parts.sum(axis=1, keepdims=True) * 2 * copies, weight.sum(keepdims=True) * 2 * copies

    def terms(left):
        return criterion.cut_terms(parts @ left, weight @ left, *whole, np.ones(1))

    # A cut may send any number of each row's copies left. Clipping reaches the region's faces and
    # corners, and short chords find a small bulge that long ones would pass over.
    start = rng.uniform(-1, 1, (ROWS, CUTS)) + rng.uniform(-0.5, 1.5, CUTS)
    end = start + rng.normal(size=(ROWS, CUTS)) * 10 ** rng.uniform(-2, 1, CUTS)
    start, end = (np.rint(share.clip(0, 1) * copies).astype(np.int64) for share in (start, end))
    return (terms(start + end) - (terms(2 * start) + terms(2 * end)) / 2).max()


@pytest.mark.parametrize(("name", "classes"), TARGETS)
def test_cut_terms_are_convex(name, classes):
    # From a few even rows to uneven weights on the search's own scale, which nearly fills 62 bits.
    for spread, copies in [(0, 1), (0, 1000), (2, 1000), (2, 2**44)]:
        assert worst_bulge(criterion_named(name), classes, spread, copies) < 1e-12


class RootOfGini(Gini):
    def cut_terms(self, *cut):
        return np.sqrt(super().cut_terms(*cut))


class CappedGini(Gini):
    def cut_terms(self, *cut):
        return np.minimum(super().cut_terms(*cut), 0.15)


@pytest.mark.parametrize("criterion", [RootOfGini(), CappedGini()], ids=["root", "capped"])
@pytest.mark.parametrize("classes", [2, 3])
def test_terms_that_are_not_convex_are_caught(criterion, classes):
    assert worst_bulge(criterion, classes, spread=0, copies=1000) > 1e-4


@pytest.mark.parametrize(("name", "classes"), TARGETS)
@pytest.mark.parametrize("branches", [2, 4])
def test_gains_are_the_fall_in_impurity(name, classes, branches):
    criterion, rng = criterion_named(name), np.random.default_rng(branches)
    for spread in (0, 1, 2):
        target, weight, parts = random_rows(rng, criterion, classes, spread)
        branch = rng.permutation(ROWS) % branches
        rows = (target, weight, classes, criterion.row_terms(target))
        node, children = NodeStats.of(branch * 0, 1, *rows), NodeStats.of(branch, branches, *rows)
        after = np.average(criterion.impurity(children), weights=children.weight)
        gain = criterion.impurity(node)[0] - after
        sums = parts @ np.eye(branches)[branch]
        figures = (sums, children.weight, sums.sum(axis=1, keepdims=True), node.weight)
        assert criterion.branch_gains(*figures).sum() == pytest.approx(gain, rel=1e-9)
        if branches == 2:
            either_side = criterion.cut_terms(*figures, np.array([3.0])).sum(axis=0)
            assert either_side == pytest.approx([3 * gain] * 2, rel=1e-9)


def test_every_criterion_is_in_the_table_under_its_own_name():
    files = pkgutil.iter_modules(criteria.__path__, "splitcli.criteria.")
    modules = [import_module(file.name) for file in files]
    found = [module.CRITERION.name for module in modules if hasattr(module, "CRITERION")]
    assert sorted(found) == sorted(NAMES)
    assert tuple(criterion_named(name).name for name in NAMES) == NAMES


@pytest.mark.parametrize("name", ["entrpy", "base", "gain_ratio", ""])
def test_an_unknown_name_is_refused(name):
    with pytest.raises(ValueError, match="unknown criterion"):
        criterion_named(name)
