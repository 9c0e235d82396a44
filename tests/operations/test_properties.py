"""Every operation against the loop oracle, bit for bit, on inputs with unusual dtypes and layouts."""

from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import large_calls
import oracle
import pytest
import random_arrays
from assertions import assert_matches_reference, assert_same_bits
from backends import tiny_limits
from hypothesis import given
from hypothesis import strategies as st
from random_calls import decoding_calls, encoding_calls, expected_encoding, gather_calls

import hotgather as hg
from hotgather._rules import chunks

pytestmark = pytest.mark.every_vector_level


@pytest.fixture(params=["as shipped", "tiny limits"], autouse=True)
def limits(request, backend):
    with tiny_limits() if request.param == "tiny limits" else nullcontext():
        yield


@pytest.mark.parametrize("operation", ["gather", "gather_elements", "take_along_axis", "gather_nd"])
@given(draws=st.data(), layout=random_arrays.out_layouts)
def test_gathers(operation, draws, layout):
    data, indices, options = draws.draw(gather_calls(operation))
    reference = partial(getattr(oracle, operation), data, indices, **options)
    if operation == "gather_nd" and draws.draw(st.booleans()):
        indices = tuple(indices[..., number].copy() for number in range(indices.shape[-1]))
    assert_matches_reference(partial(getattr(hg, operation), data, indices, **options), reference, layout)


@pytest.mark.parametrize("operation", ["one_hot", "multi_hot"])
@given(draws=st.data(), layout=random_arrays.out_layouts)
def test_encodings(operation, draws, layout):
    labels, depth, options = draws.draw(encoding_calls(operation))

    reference = partial(expected_encoding, operation, labels, depth, options)
    function = partial(getattr(hg, operation), labels, None if "classes" in options else depth, **options)
    assert_matches_reference(function, reference, layout)


@given(decoding_calls())
def test_from_one_hot(call):
    encoded, options = call
    assert_same_bits(hg.from_one_hot(encoded, **options), oracle.from_one_hot(encoded, **options))


@pytest.mark.parametrize("first", range(0, 600, 100))
def test_sizes_around_every_fixed_size(first):
    with patch.object(chunks, "CHUNK", max(chunks.CHUNK, 2**12)):  # or the fallback would take minutes
        for seed in range(first, first + 100):
            large_calls.one_case(seed)
