"""Small valid calls of every gather, for comparing an adapter with the core."""

import numpy as np
from hypothesis import strategies as st

import hotgather as hg


@st.composite
def valid_gathers(draw, operations=("gather", "gather_elements", "take_along_axis", "gather_nd"), max_rank=3):
    """Draw a function, its data, its indices, its keyword arguments, and the axes of the data that it indexes."""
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
        index_shape = []
        for number, size in enumerate(shape):
            if number == axis:
                index_shape.append(draw(sizes))
            elif operation == "gather_elements":  # The indices may be smaller than the data.
                index_shape.append(draw(st.integers(0, size)))
            elif size == 1:  # In `take_along_axis`, the data and the indices broadcast together.
                index_shape.append(draw(sizes))
            else:
                index_shape.append(draw(st.sampled_from([size, 1])))

    shortest = min(shape[n] for n in indexed)
    # Only "fill" is valid on an empty axis.
    mode = draw(st.sampled_from(["raise", "fill", "clip", "wrap"])) if shortest else "fill"
    options["mode"] = mode
    if mode == "fill":
        options["fill_value"] = -7
    bound = shortest if mode == "raise" else shortest + 2
    indices = np.random.default_rng(draw(st.integers(0, 99))).integers(-bound, bound, index_shape, np.int32)
    data = np.arange(np.prod(shape), dtype=np.float32).reshape(shape)
    return getattr(hg, operation), data, indices, options, indexed
