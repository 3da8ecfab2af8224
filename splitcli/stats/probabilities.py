"""How well predicted proportions fit the classes that came. Arrays are (classes, leaves):
`actual` has weights, and `predicted` proportions."""

import numpy as np

from splitcli.util.arrays import Array


def auc(actual: Array, predicted: Array) -> float | None:
    """The mean over the classes present, each against the rest. It needs two of them."""
    present = np.flatnonzero(actual.any(axis=1))
    if len(present) < 2:
        return None
    total = actual.sum(axis=0)
    return float(np.mean([_area(actual[c], total - actual[c], predicted[c]) for c in present]))


def _area(positives: Array, negatives: Array, scores: Array) -> float:
    """How often a positive outscores a negative; a tie counts half."""
    # Rounded, so that the order of adding up weights breaks no tie.
    rank = np.unique(scores.round(12), return_inverse=True)[1]
    positives, negatives = np.bincount(rank, positives), np.bincount(rank, negatives)
    beaten = negatives.cumsum() - negatives / 2
    return float(positives / positives.sum() @ beaten / (negatives.sum() or 1))


def log_loss(actual: Array, predicted: Array) -> float:
    """In nats, clipped as scikit-learn clips it."""
    least = np.finfo(float).eps
    return float(-(actual * np.log(predicted.clip(least, 1 - least))).sum() / actual.sum())
