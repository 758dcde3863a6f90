import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from monet_mudata.bridge import wire

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"))


def there_and_back(value):
    buffers = []
    return wire.decode(json.loads(json.dumps(wire.encode(value, buffers))), buffers)


@settings(derandomize=True, deadline=None)
@given(
    hnp.arrays(
        st.sampled_from(["bool", "int8", "uint8", "int32", "uint32", "float32", "float64"]),
        hnp.array_shapes(min_dims=1, max_dims=3, min_side=0, max_side=3),
    )
)
def test_arrays_keep_values_shape_and_type(values):
    np.testing.assert_array_equal(there_and_back(values), values, strict=True)


@settings(derandomize=True, deadline=None)
@given(st.lists(TEXT | st.none() | st.just("NA")))
def test_text_stays_text_and_missing_stays_missing(texts):
    assert list(there_and_back(np.array(texts, dtype=object))) == texts


@pytest.mark.parametrize(
    "value", [None, True, 3, -(2**31), 2**40, 0.1 + 0.2, 2.0, "", "NA", {}, {"a": {"b": 1}}]
)
def test_scalars_keep_their_type(value):
    back = there_and_back(value)
    assert back == value and type(back) is type(value)


def test_a_table_keeps_gaps_and_levels():
    table = pd.DataFrame(
        {
            "number": [0.1, np.nan, np.inf],
            "whole": pd.array([1, None, 3], dtype="Int64"),
            "flag": pd.array([True, None, False], dtype="boolean"),
            "grade": pd.Categorical(["b", None, "b"], pd.Index(["b", "a"], dtype=object), ordered=True),
        },
        index=pd.Index(["x", "NA", "z"], dtype=object),
    )
    pd.testing.assert_frame_equal(there_and_back(table), table)


def test_the_last_of_many_levels_does_not_overflow():
    levels = [f"g{number}" for number in range(127)]
    assert list(there_and_back(pd.Categorical(levels, levels))) == levels


def test_repeated_row_names_become_a_column():
    table = pd.DataFrame({"a": [1, 2]}, pd.Index(["g", "g"], name="feature"))
    assert there_and_back(table).to_dict("list") == {"feature": ["g", "g"], "a": [1, 2]}


def test_a_sparse_matrix_is_sent_in_order_and_left_as_it_was():
    matrix = sp.csc_matrix(([1.0, 2.0, 3.0], [2, 0, 2], [0, 3, 3]), shape=(3, 2))
    back = there_and_back(matrix)
    assert back.indices.tolist() == [0, 2] and back.data.tolist() == [2, 4]
    assert matrix.indices.tolist() == [2, 0, 2]


def test_a_lent_matrix_is_a_view_whose_transpose_is_row_major():
    memory = np.arange(6.0)
    node = {"kind": "vector", "type": "double", "buffer": 0, "shape": [2, 3], "lent": True}
    values = wire.decode(node, [memory.data]).T
    assert np.shares_memory(values, memory) and values.flags.c_contiguous
    assert values[1].tolist() == [2, 3]


@pytest.mark.parametrize(("names", "cause"), [(["a", ""], "some are not"), (["a", "a"], "named 'a'")])
def test_names_that_would_lose_a_value_are_refused(names, cause):
    with pytest.raises(ValueError, match=cause):
        wire.as_mapping(names, [1, 2])


def test_an_arbitrary_object_has_no_counterpart():
    with pytest.raises(wire.NoCounterpart):
        wire.encode({"a": object()}, [])
