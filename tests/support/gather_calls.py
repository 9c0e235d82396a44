"""Small valid calls of every gather, for comparing an adapter with the core."""

import numpy as np
from hypothesis import strategies as st

import hotgather as hg


@st.composite
def gather_calls(draw, operations=("gather", "gather_elements", "take_along_axis", "gather_nd"), max_rank=3):
    """A function, its data and indices, its keyword arguments, and the data axes that it selects along."""
    operation = draw(st.sampled_from(operations))
    sizes = st.sampled_from([3, 4, 2, 1, 5, 0])
    shape = draw(st.lists(sizes, min_size=1, max_size=max_rank))
    axis = draw(st.integers(0, len(shape) - 1))
    options, indexed = {"axis": axis}, [axis]
    if operation in ("gather", "gather_nd"):
        batch = options["batch_dims"] = draw(st.integers(0, axis))
        index_shape = shape[:batch] + draw(st.lists(sizes, max_size=2))
        if operation == "gather_nd":
            indexed = list(range(batch, options.pop("axis") + 1))
            index_shape.append(len(indexed))
    else:
        crop = operation == "gather_elements"
        others = [st.integers(0, n) if crop else sizes if n == 1 else st.sampled_from([n, 1]) for n in shape]
        index_shape = [draw(sizes if n == axis else other) for n, other in enumerate(others)]

    least = min(shape[n] for n in indexed)
    options["mode"] = mode = draw(st.sampled_from(["raise", "fill", "clip", "wrap"])) if least else "fill"
    if mode == "fill":
        options["fill_value"] = -7
    reach = least if mode == "raise" else least + 2
    indices = np.random.default_rng(draw(st.integers(0, 99))).integers(-reach, reach, index_shape, np.int32)
    data = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    return getattr(hg, operation), data, indices, options, indexed


def assert_same(result, expected):
    np.testing.assert_array_equal(np.asarray(result), np.asarray(expected), strict=True)
