"""Impurity, and gain as a function of summed statistics. docs/maths.md has the derivations.

A *part* is one class's weight, or in regression the weighted sum of the target. Two classes keep
only the first part, as the total weight implies the other. Gain is a sum of one term per part,
each convex in (part, weight) of the left side, which is what lets a bin be bounded.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from splitcli.options import Criterion

if TYPE_CHECKING:  # `splitcli impurity` needs this module, and must not wait for pandas.
    from splitcli.columns import Array

TIE = 1e-10  # as a share of the node's impurity
_TINY = 1e-100


def uses_entropy(criterion: Criterion) -> bool:
    return criterion in (Criterion.ENTROPY, Criterion.GAIN_RATIO)


def class_impurity(criterion: Criterion, shares: Array) -> Array:
    """`shares` is (classes, ...)."""
    if uses_entropy(criterion):
        return surprise(shares).sum(axis=0)
    # Σp(1 - p) as a sum over pairs of classes, which stays exact when one class has nearly all.
    return 2 * (shares[1:] * shares.cumsum(axis=0)[:-1]).sum(axis=0)


def surprise(shares: Array) -> Array:
    return 0.0 - shares * np.log2(np.maximum(shares, _TINY))


def cut_terms(
    criterion: Criterion,
    parts: Array,
    weight: Array,
    all_parts: Array,
    all_weight: Array,
    unit: Array,
) -> Array:
    """Each part's term of the gain from cutting (parts, weight) off a node, times `unit`."""
    if uses_entropy(criterion):
        rest = all_weight - weight
        terms = _divergence(parts, weight, all_parts, all_weight)
        terms += _divergence(all_parts - parts, rest, all_parts, all_weight)
        if len(parts) == 1:
            others, all_others = weight - parts, all_weight - all_parts
            terms += _divergence(others, weight, all_others, all_weight)
            terms += _divergence(all_others - others, rest, all_others, all_weight)
        terms *= unit / (math.log(2) * all_weight)
        return terms
    sides = np.multiply(weight, all_weight - weight, dtype=float)
    # The floor turns the rounding error of an empty side into no gain.
    np.maximum(sides, np.square(all_weight * 1e-9), out=sides)
    excess = parts.astype(float)
    excess -= weight * (all_parts / all_weight)
    excess *= excess
    excess *= _copies(criterion, parts) * unit / sides
    return excess


def branch_gains(
    criterion: Criterion, parts: Array, weight: Array, all_parts: Array, all_weight: Array
) -> Array:
    """What each branch of a multiway split adds to its gain."""
    if uses_entropy(criterion):
        terms = _divergence(parts, weight, all_parts, all_weight)
        if len(parts) == 1:
            terms += _divergence(weight - parts, weight, all_weight - all_parts, all_weight)
        return terms.sum(axis=0) / (math.log(2) * all_weight)
    excess = parts - weight * (all_parts / all_weight)
    return (excess * excess).sum(axis=0) * _copies(criterion, parts) / weight / all_weight


def _copies(criterion: Criterion, parts: Array) -> int:
    """The second of two classes has the same squared excess as the first."""
    return 2 if criterion is Criterion.GINI and len(parts) == 1 else 1


def _divergence(parts: Array, weight: Array, all_parts: Array, all_weight: Array) -> Array:
    """part × log(part ÷ what the node's shares would give this much weight)."""
    found = parts.astype(float)
    ratio = found + _TINY
    ratio /= weight * (all_parts / all_weight) + _TINY
    np.log(ratio, out=ratio)
    ratio *= found
    return ratio
