"""C4.5's gain ratio: a feature's split is chosen by entropy, and features compare by their gain
over their split information, which takes away the advantage of having many branches."""

from splitcli.criteria.entropy import Entropy, entropy_terms
from splitcli.util.arrays import Array
from splitcli.util.segments import Segments


class GainRatio(Entropy):
    name = "gain-ratio"
    is_ratio = True


CRITERION = GainRatio()


def split_information(weights: Array, splits: Segments) -> Array:
    """The entropy of the branches' weights, for each segment of them."""
    return splits.sum(entropy_terms(weights / splits.repeat(splits.sum(weights))))
