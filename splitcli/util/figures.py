"""One notation for a column of figures, with enough digits to tell its rows apart."""

import math
from collections.abc import Callable, Iterable
from functools import partial

Notation = Callable[[float], str]


def figure_notation(values: Iterable[float], most_digits: int = 5) -> Notation:
    """`most_digits` are significant ones, of the largest value."""
    values = list(values)
    power = _power(values)
    if not -5 <= power < most_digits + 2:
        return _fewest(values, _scientific, 2, most_digits - 1)
    fewest = max(3, 1 - power) if power < 2 else int(power < 4)
    return _fewest(values, _fixed, fewest, most_digits - 1 - power)


def rate_notation(rates: Iterable[float], precise: bool = False) -> Notation:
    """As percentages. The highest has two digits, or three if `precise` or if the others need
    them. None is rounded to all or nothing unless it is."""
    rates = list(rates)
    power = min(_power(rates) + 2, 1)
    precise = precise or any(0 < 100 * rate < 10**power for rate in rates)
    return _fewest(rates, _percentage, min(1 + precise - power, 6), min(2 - power, 6))


def mean_notation(means: Iterable[float], variance: float) -> Notation:
    """With enough digits to show differences of the target's usual size."""
    means = list(means)
    decimals = 2 - math.floor(math.log10(variance) / 2) if variance > 0 else 99
    if decimals > 9 or _power(means) >= 15:
        return "{:.6g}".format
    return _fewest(means, _fixed, max(decimals, 0), decimals + 1)


def difference_notations(whole: float, difference: float) -> list[Notation]:
    """For arithmetic on figures up to `whole`, each with a digit more than the last. The first
    gives two digits of the difference."""
    power = _power([whole])
    shift = 0 if -4 <= power < 15 else power
    decimals = 2 - power if shift else 3 if power < 2 else int(power < 4)
    if difference > whole * 1e-10:
        decimals = max(decimals, 1 - _power([difference]))

    def write(more: int, value: float) -> str:
        return _fixed(value / 10.0**shift, decimals + shift + more) + f"e{shift}" * bool(shift)

    return [partial(write, more) for more in range(4)]


def mean_text(mean: float, variance: float) -> str:
    return mean_notation([mean], variance)(mean)


def _power(values: list[float]) -> int:
    return math.floor(math.log10(max(map(abs, values), default=0) or 1))


def _fewest(
    values: list[float], write: Callable[[float, int], str], fewest: int, most: int
) -> Notation:
    """With the fewest decimals that tell as many values apart as the most would."""
    choices, distinct = range(fewest, max(most, fewest) + 1), set(values)
    decimals = max(choices, key=lambda count: len({write(value, count) for value in distinct}))
    return lambda value: write(value, decimals)


def _fixed(value: float, decimals: int) -> str:
    return f"{value:z,.{decimals}f}"


def _scientific(value: float, decimals: int) -> str:
    digits, power = f"{value:.{decimals}e}".split("e")
    return f"{digits}e{int(power)}"


def _percentage(rate: float, decimals: int) -> str:
    step = 10.0 ** -(decimals + 2)
    if 0 < rate <= step / 2:
        return f"<{step:.{decimals}%}"
    return f">{1 - step:.{decimals}%}" if 1e-9 < 1 - rate <= step / 2 else f"{rate:.{decimals}%}"
