"""What each rule for leaks returns, and the limits that they share."""

import math

from splitcli.dataset.features import Feature
from splitcli.errors import SplitError
from splitcli.util.structs import struct
from splitcli.util.text import quoted

LEAK_LIMIT = 0.85
# A score from n rows may be this many times (1 - limit) / √n too high by luck.
SAMPLE_SIZE_MARGIN = 3
# A pattern must be this unlikely among unrelated columns.
LEAK_CHANCE = 1e-6
# A score this little short of its limit is a warning.
NEAR_MISS = 0.05


@struct
class Leak:
    feature: Feature
    message: str
    value: float
    limit: float
    warning: bool = False
    advice: str = "Remove it"
    # Without it, a split is shown: into filled and missing rows, or else the column's best.
    evidence: tuple[str, ...] = ()
    by_missing: bool = False
    others: tuple[str, ...] = ()


def limit_for(given: float | None, usual: float, rows: float) -> float:
    if given is not None:
        return given
    return usual + (1 - usual) * min(SAMPLE_SIZE_MARGIN / math.sqrt(rows), 0.95)


def scored(feature: Feature, claim: str, score: float, limit: float) -> Leak | None:
    if score <= 0 or score < limit - NEAR_MISS:
        return None
    message = f"{claim} ({score:.2f} out of sample; limit {limit:.2f})"
    return Leak(feature, message, score, limit, warning=score < limit)


def checked(feature: Feature, score: float) -> float:
    if not math.isfinite(score):
        raise SplitError(
            f"could not score column {quoted(feature.name)}. Check it, or --exclude it."
        )
    return min(round(score, 9), 1.0)
