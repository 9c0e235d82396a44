"""Functions whose source is copied into the generated modules that need them.

They use only hotgather's public API, and only the imports that `_module._IMPORTS` lists. Each of those takes a name
away from a model's inputs, so the annotations here use built-in types.
"""

from typing import Any

import numpy as np

import hotgather as hg


def _checked(
    feed: object,
    name: str,
    dtype: type[np.generic],
    shape: tuple[int | str | None, ...] | None,
) -> np.ndarray:
    """Check and convert an input. A size that is a name or None matches any size."""
    if type(feed) is np.ndarray and feed.dtype.type is dtype and feed.dtype.isnative:
        array = feed
    else:
        array = _converted(feed, name, dtype)
    if shape is None or (actual := array.shape) == shape:
        return array
    if len(actual) != len(shape):
        wanted = f"rank {len(shape)} and shape {shape}"
        raise ValueError(f"input {name!r} must have {wanted}, not shape {actual}")
    for axis, size in enumerate(shape):
        if type(size) is int and size != actual[axis]:
            raise ValueError(f"input {name!r} must have shape {shape}, not {actual}")
    return array


def _converted(feed: Any, name: str, dtype: type[np.generic]) -> np.ndarray:
    """Convert Python values to the input's dtype. An array must already have it."""
    wanted = "string" if dtype is np.object_ else np.dtype(dtype).name
    problem = f"input {name!r} must have dtype {wanted}"
    if isinstance(feed, np.ma.MaskedArray):
        raise TypeError(f"input {name!r} is a masked array, whose mask would be lost")
    if hasattr(feed, "requires_grad"):
        # NumPy would silently read a tensor that is being traced, but hotgather raises.
        empty = feed[None][:0]
        hg.tensor_like(empty).from_array(empty)
    is_python = not hasattr(feed, "dtype")
    try:
        # Strings stay objects, since NumPy would pad each one to the longest.
        array = np.asarray(feed, dtype if is_python and wanted == "string" else None)
        if is_python and wanted != "string":
            array = hg.tensor(array.shape).from_array(feed, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"{problem}: {error}") from None
    if wanted == "string" and array.dtype.kind in "OUT":
        array = array.astype(dtype, copy=False)
        for kind in set(map(type, array.flat)):
            if not issubclass(kind, str):
                raise TypeError(f"{problem}, not {kind.__name__}")
        return array
    if array.dtype.name != wanted:
        raise TypeError(f"{problem}, not {array.dtype}")
    return array.astype(dtype, copy=False)


def _depth(depth: np.ndarray) -> int:
    """OneHot's depth, which is one number of any type."""
    if depth.size != 1 or not -1 < (number := depth.item()) < np.inf:
        raise ValueError(f"OneHot's depth must be one number from 0 up, not {depth}")
    return int(number)


def _truncated(indices: np.ndarray) -> np.ndarray:
    """OneHot's float indices as integers. NaN and infinity match no class."""
    limit = np.float64(2**62)
    return np.asarray(np.fmin(np.fmax(indices, -limit), limit), np.int64)


def _one_hot(
    indices: np.ndarray,
    depth: int,
    values: np.ndarray,
    axis: int,
    wrap: bool,
) -> Any:
    """OneHot, with `values` as [off, on]."""
    if values.shape != (2,):
        raise ValueError(f"OneHot's values must have shape (2,), not {values.shape}")
    # Python values are faster to pass, but converting a NaN can change its bits.
    off, on = pair = values.tolist()
    if pair != values.tolist():  # only a NaN differs from its copy
        off, on = values
    return hg.one_hot(
        indices,
        depth,
        axis=axis,
        on_value=on,
        off_value=off,
        dtype=values.dtype,
        mode="fill",
        wrap_negative=wrap,
    )


def _reshape(
    data: np.ndarray,
    shape: tuple[int, ...] | list[int],
    rest: int = -1,
    keep: bool = True,
) -> np.ndarray:
    """A size of -1 becomes `rest`. With `keep`, a size of 0 copies the data's size."""
    if min(shape, default=0) < -1 or (keep and 0 in shape[data.ndim :]):
        raise ValueError(f"cannot reshape data of shape {data.shape} to {shape}")
    if keep:
        shape = [size or data.shape[axis] for axis, size in enumerate(shape)]
    return data.reshape([rest if size == -1 else size for size in shape])


def _expand(data: np.ndarray, shape: tuple[int, ...] | list[int]) -> np.ndarray:
    """Broadcast both ways: a size of 1 keeps that of the data."""
    return np.broadcast_to(data, np.broadcast_shapes(data.shape, shape))


def _slice(
    data: np.ndarray,
    starts: tuple[int, ...] | list[int],
    ends: tuple[int, ...] | list[int],
    axes: tuple[int, ...] | list[int] | None,
    steps: tuple[int, ...] | list[int] | None,
) -> np.ndarray:
    """Slice as Python does, but clamp a start before the first element to it."""
    given_axes = range(len(starts)) if axes is None else axes
    axes = np.lib.array_utils.normalize_axis_tuple(given_axes, data.ndim)
    steps = [1] * len(starts) if steps is None else steps
    slices: list[Any] = [slice(None)] * data.ndim
    for start, end, axis, step in zip(starts, ends, axes, steps, strict=True):
        slices[axis] = slice(max(start, -data.shape[axis]), end, step)
    return data[(*slices, ...)]


def _cast(
    data: np.ndarray,
    dtype: type[np.generic],
    limit: float | None = None,
) -> np.ndarray:
    """Cast with no warning of overflow, and saturate at `limit` if there is one."""
    with np.errstate(all="ignore"):
        if limit is not None:
            data = np.clip(data.astype(np.float64), -limit, limit)
        return data.astype(dtype, order="C")


def _cast_to_power(
    data: np.ndarray,
    dtype: type[np.generic],
    rounding: str,
    saturate: bool,
) -> np.ndarray:
    """Cast to float8_e8m0fnu, which holds a power of two, or NaN."""
    magnitude = np.abs(data.astype(np.float64))
    clipped = np.clip(magnitude, 2.0**-127, 2.0**127)
    mantissa, exponent = np.frexp(clipped)
    if rounding != "down":
        exponent = exponent + (mantissa > 0.5 if rounding == "up" else mantissa >= 0.75)
    valid = ~np.isnan(magnitude) if saturate else magnitude == clipped
    return np.where(valid, exponent + 126, 255).astype(np.uint8, "C").view(dtype)


def _parsed(texts: np.ndarray, dtype: type[np.generic]) -> np.ndarray:
    """Parse strings. Integers skip float(), which would round the large ones."""
    exact = np.dtype(dtype).kind in "iu"
    numbers = [
        int(text) if exact and text.strip().lstrip("+-").isdigit() else float(text) for text in texts.ravel().tolist()
    ]
    with np.errstate(over="ignore"):
        return np.array(numbers, dtype).reshape(texts.shape)


def _printed(data: np.ndarray) -> np.ndarray:
    """Numbers as strings, in plain notation."""
    if data.dtype.kind == "f":
        special = {"nan": "NaN", "inf": "INF", "-inf": "-INF"}
        plain = (np.format_float_positional(x, trim="-") for x in data.ravel())
        texts = [special.get(text, text) for text in plain]
    else:
        texts = [str(int(number)) for number in data.ravel()]
    return np.array(texts, np.object_).reshape(data.shape)
