import pandas as pd
import pyarrow as pa
import pytest
from tables import random_table

import splitcli


@pytest.mark.parametrize(
    "values",
    [
        pd.array([-(2**63), 2**63 - 2, 2**63 - 1, None], "Int64"),
        pd.array([0, 2**64 - 2, 2**64 - 1, None], "UInt64"),
        pd.to_datetime([0, 10**18, 10**18 + 1, None]),
    ],
)
def test_the_ends_of_64_bits_stay_apart(values):
    (split,) = splitcli.rank(pd.DataFrame({"x": values, "y": list("aabb")}), "y").features
    assert split.share == 1 and split.branches[1].rule.missing


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.astype(object),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype({"real": pd.SparseDtype(float)}),
        lambda frame: pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype),
        lambda frame: frame.astype(
            {"text": pd.CategoricalDtype(["z", "b", "a"]), "flag": "category"}
        ),
        lambda frame: frame.assign(
            when=frame["when"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
        ),
        lambda frame: frame.astype({"whole": "uint8", "real": "float32"}).set_axis([5] * 6),
    ],
)
def test_any_dtypes_rank_alike_and_are_left_unchanged(convert):
    frame = pd.DataFrame(
        {
            "text": ["a", "b", None, "a", "b", "b"],
            "flag": [True, False, True, True, False, True],
            "whole": [1, 2, 3, 4, 5, 6],
            "real": [0.5, None, 1.5, 2.5, 0.25, 8],
            "when": pd.to_datetime(["2024-01-03", None, "2023-01-01"] * 2),
            "y": list("pqqpqp"),
        }
    )
    converted = convert(frame)
    before = converted.copy(deep=True)
    assert splitcli.rank(converted, "y").to_dict() == splitcli.rank(frame, "y").to_dict()
    pd.testing.assert_frame_equal(converted, before)


@pytest.mark.parametrize("criterion", ["gini", "variance"])
def test_no_function_changes_the_frame_or_hands_back_its_cells(criterion):
    frame = random_table(0, 300, criterion)
    before = frame.copy(deep=True)
    for function in (splitcli.rank, splitcli.bins, splitcli.check, splitcli.baseline):
        function(frame, "y")
    splitcli.inspect(frame)
    splitcli.drift(frame, frame)
    predicted = splitcli.predict(splitcli.grow(frame, "y"), frame, keep=list(frame))
    predicted.iloc[0] = predicted.iloc[1]
    pd.testing.assert_frame_equal(frame, before)
    assert frame.attrs == {}


def test_categories_that_differ_after_a_nul_stay_apart():
    levels = pd.Categorical.from_codes([0, 0, 1, 1], ["a\0b", "a\0c"])
    (split,) = splitcli.rank(pd.DataFrame({"x": levels, "y": list("ppqq")}), "y").features
    assert split.share == 1


def test_labels_need_not_be_strings_and_keywords_are_checked():
    frame = pd.DataFrame([[1, "a", 0], [2, 3, 1], ["x", "a", 1], [2, 3, 0]])
    assert list(splitcli.rank(frame, 2, exclude=[1]).to_frame()["feature"]) == ["0"]
    with pytest.raises(TypeError, match="max_depth"):
        splitcli.rank(frame, 2, max_depth=2)
    with pytest.raises(splitcli.SplitError, match='Did you mean "entropy"'):
        splitcli.rank(frame, 2, criterion="entrpy")
