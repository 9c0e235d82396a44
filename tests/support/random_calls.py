"""Random arguments for each operation, valid or not. The tests compare the results with those of oracle.py."""

import ml_dtypes
import numpy as np
import oracle
import random_arrays
from hypothesis import strategies as st

ENCODING_DTYPES = ["f4", "u1", "?", "i2", "f8", ml_dtypes.bfloat16, ">i4", "c16", "S3", "O"]
SCORE_DTYPES = ["f4", "?", "u1", "i1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", ml_dtypes.bfloat16, "f8", ">f4", ">i2"]


@st.composite
def gather_calls(draw, operation, dtypes=random_arrays.DATA_DTYPES):
    """Draw the data, the indices and the keyword arguments for one of the four gathers."""
    shape = draw(random_arrays.shapes(min_rank=1, max_rank=4))
    axis = draw(st.integers(0, len(shape) - 1))
    options = {"axis": axis - draw(st.sampled_from([0, len(shape)]))}
    sizes = shape[axis]
    if operation == "gather":
        options["batch_dims"] = batch = draw(st.integers(0, axis))
        index_shape = shape[:batch] + draw(random_arrays.shapes(max_rank=2))
    elif operation == "gather_nd":
        options = {"batch_dims": axis}
        sizes = shape[axis : draw(st.integers(axis + 1, len(shape)))]
        index_shape = (*shape[:axis], *draw(random_arrays.shapes(max_rank=2)), len(sizes))
    else:
        choices = []  # For each axis, these are the sizes that the indices may have.
        for size in shape:
            if operation == "gather_elements":
                choices.append([size, size, size // 2])
            elif size == 1:
                choices.append([1, 3])
            else:
                choices.append([size, 1])
        choices[axis] = [3, 1, 2, 40, 0]
        index_shape = tuple(draw(st.sampled_from(choice)) for choice in choices)

    rng, dtype = draw(random_arrays.generators), draw(st.sampled_from(dtypes))
    options["mode"] = draw(st.sampled_from(["raise", "fill", "clip", "wrap"]))
    options["wrap_negative"] = draw(st.sampled_from([None, True, False]))
    options["ignore_index"] = draw(st.sampled_from([None, None, None, 1, -1, (0, -2, 255)]))
    if options["mode"] == "fill" and dtype is not random_arrays.PADDED and draw(st.booleans()):
        options["fill_value"] = random_arrays.random_array(rng, (1,), dtype)[0]
    data = draw(random_arrays.input_arrays(random_arrays.random_array(rng, shape, dtype)))
    return data, draw(random_arrays.indices(index_shape, sizes)), options


@st.composite
def encoding_calls(draw, operation, dtypes=ENCODING_DTYPES):
    """Draw the labels, the depth and the keyword arguments for `one_hot` or `multi_hot`."""
    shape = draw(random_arrays.shapes(min_rank=1 if operation == "multi_hot" else 0))
    depth = draw(st.sampled_from([3, 1, 2, 4, 5, 8, 21, 70, 300, 0]))
    dtype = draw(st.sampled_from(dtypes))
    options = {"dtype": dtype, "mode": draw(st.sampled_from(["fill", "raise"])), "on_value": 1, "off_value": 0}
    if operation == "one_hot":
        options["axis"] = draw(st.integers(-len(shape) - 1, len(shape)))
    if dtype != "?" and draw(st.booleans()):
        options |= {"on_value": 7, "off_value": 2}
    options["ignore_index"] = draw(st.sampled_from([None, None, 1, -1, 255, 2**64 - 1, (255, 0, -1)]))
    if (options["mode"] == "fill" or options["ignore_index"] is not None) and draw(st.booleans()):
        options["fill_value"] = 1 if dtype == "?" else 5

    labels = draw(random_arrays.indices(shape, depth))
    if draw(st.integers(0, 3)) == 0:
        labels = random_arrays.with_layout(labels.astype(draw(st.sampled_from(["f4", "f8", ">f4", "?"]))), "c")
    if depth and draw(st.integers(0, 2)) == 0:
        step, low = draw(st.sampled_from([1, 1, 2, 10**6])), draw(st.sampled_from([0, 0, 1, -2]))
        options["classes"] = {low + step * label: (depth - 1 - label) % depth for label in range(depth + 1)}
    else:
        options["wrap_negative"] = draw(st.booleans())
    return labels, depth, options


def expected_encoding(operation, labels, depth, options):
    """Return the oracle's result. An IndexError holds a pattern for the label that hotgather should report."""
    try:
        return getattr(oracle, operation)(labels, depth, **options)
    except IndexError as error:
        # With classes, the oracle reports the column number where hotgather reports the label, so any label matches.
        raise IndexError(r"\S+" if "classes" in options else error.args[0]) from None


@st.composite
def decoding_calls(draw, dtypes=SCORE_DTYPES):
    """Draw the array and the keyword arguments for `from_one_hot`. It has few distinct values, and so many ties."""
    rng, shape = draw(random_arrays.generators), draw(random_arrays.shapes(min_rank=1))
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    if dtype.kind in "iu":
        limits = np.iinfo(dtype.newbyteorder("="))
        values = [0, 1, limits.max, limits.min, limits.max - 1]
    elif dtype.kind == "b":
        values = [False, True]
    else:
        values = [0.0, -0.0, 1.0, -2.0, np.inf, -np.inf, np.nan, -np.nan]
    values = draw(st.lists(st.sampled_from(values), min_size=1, max_size=4))
    picks = rng.integers(0, len(values), shape)
    density = draw(st.sampled_from([0.03, 0.3, 1]))
    picks = np.where(rng.random(shape) < density, picks, 0)  # The first value is the off value.
    encoded = draw(random_arrays.input_arrays(np.array(values, dtype)[picks]))
    options = {"axis": draw(st.integers(-len(shape), len(shape) - 1)), "off_value": values[0], "missing": -5}
    return encoded, options
