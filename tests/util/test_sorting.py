import numpy as np
import pytest

from splitcli.util.segments import Segments
from splitcli.util.sorting import float_keys, grouped, key_floats, sort_segments


def test_keys_keep_the_order_and_the_value_of_floats():
    positive = np.array([5e-324, 1e-300, 1, 1 + 2**-52, 1e308, np.inf])
    values = np.concatenate((-positive[::-1], [0], positive))
    keys = float_keys(values)
    assert keys.tolist() == sorted(set(keys.tolist()))
    assert key_floats(keys).tolist() == values.tolist()
    assert float_keys(np.array([-0.0])) == float_keys(np.array([0.0]))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint32, np.uint64])
@pytest.mark.parametrize("lengths", [[1], [300], [90, 1, 2, 200]], ids=str)
def test_each_segment_is_sorted_stably(dtype, lengths):
    rng, shape = np.random.default_rng(0), (3, sum(lengths))
    # Keys that fill their type and differ in the last bits, which packing has to drop.
    leading = rng.choice(np.array([0, 99, np.iinfo(dtype).max - 40], dtype), shape)
    keys = leading + rng.integers(0, 41, shape).astype(dtype)
    owner = np.arange(len(lengths)).repeat(lengths)
    orders, ordered = sort_segments(Segments(np.array(lengths)), keys)
    for row, order, found in zip(keys.tolist(), orders.tolist(), ordered.tolist(), strict=True):
        expected = sorted(zip(owner, row, range(len(row)), strict=True))
        assert list(zip(owner, found, order, strict=True)) == expected


@pytest.mark.parametrize("count", [4, 50])
@pytest.mark.parametrize("labels", [[3, 3, 0, 1, 1], [3, 0, 3], [1, 0, 3, 0, 1, 3, 3]], ids=str)
def test_grouping_brings_each_labels_rows_together(labels, count):
    order, segments, present = grouped(np.array(labels), count)
    groups = np.split(np.arange(len(labels))[order], segments.starts[1:])
    assert sorted(zip(present, map(list, groups), strict=True)) == [
        (label, [row for row, own in enumerate(labels) if own == label])
        for label in sorted(set(labels))
    ]
