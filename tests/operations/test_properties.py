"""Every operation against the loop oracle, bit for bit, on awkward input."""

from contextlib import nullcontext
from functools import partial
from unittest.mock import patch

import awkward
import edges
import ml_dtypes
import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hotgather as hg
from hotgather._rules import chunks


@pytest.fixture(params=["as shipped", "tiny limits"], autouse=True)
def limits(request, backend):
    with awkward.tiny_limits() if request.param == "tiny limits" else nullcontext():
        yield


@st.composite
def gather_calls(draw, operation):
    shape = draw(awkward.shapes(min_rank=1, max_rank=4))
    axis = draw(st.integers(0, len(shape) - 1))
    options = {"axis": axis - draw(st.sampled_from([0, len(shape)]))}
    sizes = shape[axis]
    if operation == "gather":
        options["batch_dims"] = batch = draw(st.integers(0, axis))
        index_shape = shape[:batch] + draw(awkward.shapes(max_rank=2))
    elif operation == "gather_nd":
        options = {"batch_dims": axis}
        sizes = shape[axis : draw(st.integers(axis + 1, len(shape)))]
        index_shape = (*shape[:axis], *draw(awkward.shapes(max_rank=2)), len(sizes))
    else:
        choices = [[size, size, size // 2] if operation == "gather_elements" else [size, 1] for size in shape]
        choices = [
            [1, 3] if size == 1 and operation == "take_along_axis" else c
            for size, c in zip(shape, choices, strict=True)
        ]
        choices[axis] = [3, 1, 2, 40, 0]
        index_shape = tuple(draw(st.sampled_from(choice)) for choice in choices)

    rng, dtype = draw(awkward.generators), draw(st.sampled_from(awkward.DATA_DTYPES))
    options["mode"] = draw(st.sampled_from(["raise", "fill", "clip", "wrap"]))
    options["wrap_negative"] = draw(st.sampled_from([None, True, False]))
    options["ignore_index"] = draw(st.sampled_from([None, None, None, 1, -1, (0, -2, 255)]))
    if options["mode"] == "fill" and dtype is not awkward.PADDED and draw(st.booleans()):
        options["fill_value"] = awkward.random_array(rng, (1,), dtype)[0]
    data = draw(awkward.inputs(awkward.random_array(rng, shape, dtype)))
    return data, draw(awkward.indices(index_shape, sizes)), options


@pytest.mark.parametrize("operation", ["gather", "gather_elements", "take_along_axis", "gather_nd"])
@given(draws=st.data(), layout=awkward.out_layouts)
def test_gathers(operation, draws, layout):
    data, indices, options = draws.draw(gather_calls(operation))
    reference = partial(getattr(oracle, operation), data, indices, **options)
    if operation == "gather_nd" and draws.draw(st.booleans()):
        indices = tuple(indices[..., number].copy() for number in range(indices.shape[-1]))
    awkward.agrees(partial(getattr(hg, operation), data, indices, **options), reference, layout)


@st.composite
def encoding_calls(draw, operation):
    shape = draw(awkward.shapes(min_rank=operation == "multi_hot"))
    depth = draw(st.sampled_from([3, 1, 2, 4, 5, 8, 21, 70, 300, 0]))
    dtype = draw(st.sampled_from(["f4", "u1", "?", "i2", "f8", ml_dtypes.bfloat16, ">i4", "c16", "S3", "O"]))
    options = {"dtype": dtype, "mode": draw(st.sampled_from(["fill", "raise"])), "on_value": 1, "off_value": 0}
    if operation == "one_hot":
        options["axis"] = draw(st.integers(-len(shape) - 1, len(shape)))
    if dtype != "?" and draw(st.booleans()):
        options |= {"on_value": 7, "off_value": 2}
    options["ignore_index"] = draw(st.sampled_from([None, None, 1, -1, 255, 2**64 - 1, (255, 0, -1)]))
    if (options["mode"] == "fill" or options["ignore_index"] is not None) and draw(st.booleans()):
        options["fill_value"] = 1 if dtype == "?" else 5

    labels = draw(awkward.indices(shape, depth))
    if draw(st.integers(0, 3)) == 0:
        labels = awkward.laid_out(labels.astype(draw(st.sampled_from(["f4", "f8", ">f4", "?"]))), "c")
    if depth and draw(st.integers(0, 2)) == 0:
        step, low = draw(st.sampled_from([1, 1, 2, 10**6])), draw(st.sampled_from([0, 0, 1, -2]))
        options["classes"] = {low + step * label: (depth - 1 - label) % depth for label in range(depth + 1)}
    else:
        options["wrap_negative"] = draw(st.booleans())
    return labels, depth, options


@pytest.mark.parametrize("operation", ["one_hot", "multi_hot"])
@given(draws=st.data(), layout=awkward.out_layouts)
def test_encodings(operation, draws, layout):
    labels, depth, options = draws.draw(encoding_calls(operation))

    def reference():
        try:
            return getattr(oracle, operation)(labels, depth, **options)
        except IndexError as error:
            # With classes the oracle sees a column, and the message names the label.
            raise IndexError(r"\S+" if "classes" in options else error.args[0]) from None

    function = partial(getattr(hg, operation), labels, None if "classes" in options else depth, **options)
    awkward.agrees(function, reference, layout)


@given(draws=st.data(), rng=awkward.generators, shape=awkward.shapes(min_rank=1))
def test_from_one_hot(draws, rng, shape):
    dtypes = ["f4", "?", "u1", "i1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", ml_dtypes.bfloat16, "f8", ">f4", ">i2"]
    dtype = np.dtype(draws.draw(st.sampled_from(dtypes)))
    if dtype.kind in "iu":
        limits = np.iinfo(dtype.newbyteorder("="))
        values = [0, 1, limits.max, limits.min, limits.max - 1]
    else:
        values = [False, True] if dtype.kind == "b" else [0.0, -0.0, 1.0, -2.0, np.inf, -np.inf, np.nan, -np.nan]
    values = draws.draw(st.lists(st.sampled_from(values), min_size=1, max_size=4))
    picks = rng.integers(0, len(values), shape) * (rng.random(shape) < draws.draw(st.sampled_from([0.03, 0.3, 1])))
    encoded = draws.draw(awkward.inputs(np.array(values, dtype)[picks]))
    options = {"axis": draws.draw(st.integers(-len(shape), len(shape) - 1)), "off_value": values[0], "missing": -5}
    awkward.same_bits(hg.from_one_hot(encoded, **options), oracle.from_one_hot(encoded, **options))


@pytest.mark.parametrize("first", range(0, 600, 100))
def test_sizes_around_every_fixed_size(first):
    with patch.object(chunks, "CHUNK", max(chunks.CHUNK, 2**12)):  # or the fallback would take minutes
        for seed in range(first, first + 100):
            edges.one_case(seed)
