"""When two figures count as equal. docs/maths.md says who then wins."""

import numpy as np
from numpy.typing import ArrayLike

from splitcli.util.arrays import Array

# As a share of the node's impurity. A share is worked out in floats from exact sums, so it is
# good to about 1e-13: two routes to the same share always tie, and real differences do not.
TIE = 1e-10
# A cut can be chosen if it ties its feature's best, and that best ties the node's: two ties below
# the leader. The third allows for a bound and a cut being rounded differently.
CONTENDING = 3 * TIE
# A share below LEAST_SHARE is no gain. Every cut that ties with a greater one is over LEAST_KEPT,
# and the bound of its bin, rounded in its own way, is over LEAST_OPENED.
LEAST_SHARE = 2 * TIE
LEAST_KEPT = TIE
LEAST_OPENED = TIE / 2


def among_heaviest(weights: Array, heaviest: Array | float) -> Array:
    """Flag the weights that only the order of adding up could tell from the heaviest."""
    return weights >= heaviest * (1 - TIE)


def first_heaviest(weights: ArrayLike) -> Array:
    """The place of the heaviest along the first axis; the first, if several tie."""
    weights = np.asarray(weights)
    return among_heaviest(weights, weights.max(axis=0)).argmax(axis=0)
