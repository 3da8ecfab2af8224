from itertools import accumulate, groupby

import numpy as np
import pytest

from splitcli.util.segments import Segments


@pytest.mark.parametrize("lengths", [[5], [1, 1, 1], [3, 1, 2, 4], [40, 1, 25]], ids=str)
def test_one_call_does_what_a_loop_over_the_segments_does(lengths):
    rng, segments = np.random.default_rng(0), Segments(np.array(lengths))
    pieces = [rng.integers(-9, 9, length).tolist() for length in lengths]
    values = np.concatenate(pieces)
    places = [(at, place) for at, piece in enumerate(pieces) for place in range(len(piece))]
    assert list(zip(segments.owner, segments.position, strict=True)) == places
    assert list(segments.sum(values)) == list(segments.sum_1d(values)) == list(map(sum, pieces))
    assert list(segments.min(values)) == list(map(min, pieces))
    assert list(segments.max(values)) == list(map(max, pieces))
    assert list(segments.running(values)) == [n for piece in pieces for n in accumulate(piece)]
    first = segments.first(values == segments.repeat(segments.max(values)))
    assert list(first - segments.starts) == [piece.index(max(piece)) for piece in pieces]


@pytest.mark.parametrize("labels", [[], [7], [2, 2, 0, 2, 5, 5, 5]], ids=str)
def test_equal_neighbours_form_a_segment(labels):
    lengths = [len(list(equal)) for _, equal in groupby(labels)]
    assert list(Segments.of(np.array(labels)).lengths) == lengths


def test_running_sums_stay_exact_when_all_segments_together_overflow():
    values = np.full(8, 2**62 - 1)
    assert Segments(np.full(4, 2)).running(values).tolist() == [2**62 - 1, 2**63 - 2] * 4
