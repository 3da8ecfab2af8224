"""When two figures count as equal. docs/maths.md says who then wins."""

import numpy as np
from numpy.typing import ArrayLike

from splitcli.util.arrays import Array

# As a share of the node's impurity. A share is worked out in floats from exact sums, so it is
# good to about 1e-13: two routes to the same share always tie, and real differences do not.
TIE = 1e-10


def among_heaviest(weights: Array, heaviest: Array | float) -> Array:
    """Flag the weights that only the order of adding up could tell from the heaviest."""
    return weights >= heaviest * (1 - TIE)


def first_heaviest(weights: ArrayLike) -> Array:
    """Its place along the first axis."""
    weights = np.asarray(weights)
    return among_heaviest(weights, weights.max(axis=0)).argmax(axis=0)
