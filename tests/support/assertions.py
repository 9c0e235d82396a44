"""Comparisons of results that many tests share."""

import numpy as np
import pytest
from random_arrays import random_array, with_layout


def assert_same(actual, expected):
    """Assert that two arrays of any library have the same shape, dtype and values."""
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


def assert_same_bits(actual, expected):
    """Assert that two arrays have the same shape, dtype and bytes. Unlike `==`, this tells 0.0 from -0.0."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.hasobject:
        assert actual.tolist() == expected.tolist()
    else:
        raw = f"V{expected.itemsize}"
        assert actual.view(raw).tobytes() == expected.view(raw).tobytes()


def assert_matches_reference(function, reference, out_layout):
    """Assert that `function(out=...)` returns what `reference()` does, or that both raise IndexError for one index.

    If `out_layout` is None, the function must allocate its result. Otherwise it gets an `out` with that layout.
    """
    try:
        expected = reference()
    except IndexError as error:
        with pytest.raises(IndexError, match=f"^(index|label) {error.args[0]} "):
            function(out=None)
        return
    if out_layout is None:
        result = function(out=None)
        if expected.ndim:
            assert type(result) is np.ndarray
            assert result.flags.c_contiguous
            assert result.flags.writeable
            assert result.flags.owndata
            assert_same_bits(result, expected)
        else:
            assert not isinstance(result, np.ndarray)
            assert repr(result) == repr(expected[()])
    else:
        out = with_layout(random_array(np.random.default_rng(0), expected.shape, expected.dtype), out_layout)
        assert function(out=out) is out
        assert_same_bits(out, expected)
