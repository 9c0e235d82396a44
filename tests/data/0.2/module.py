"""An ONNX graph as plain Python, written by hotgather.onnx."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# isort: split
import hotgather as hg

VALUES = np.array([0.0, 1.0], np.float32)
NAMES = np.array(["cat", "dog", "\xe9"], np.object_)
DIGITS = np.array(["7", "-8", "9"], np.object_)
PICKS = np.array([[1, 0]], np.int64)
POINTS = np.array([1.0, 78.0], np.float32)


def forward(
    ids: Any,
    labels: Any,
    depth: Any,
    shape: Any,
    values: Any = None,
) -> tuple[
    NDArray[np.float32], NDArray[np.float32], NDArray[np.int64], NDArray[np.float32],
    NDArray[np.float32], NDArray[np.object_], NDArray[np.float16], NDArray[np.object_],
    NDArray[np.int32], NDArray[np.float32], NDArray[np.float32]]:
    """Run the graph.

    Args:
        ids: int64 of shape ('batch',).
        labels: float32 of shape ('batch',).
        depth: int64 scalar.
        shape: int64 of shape (2,).
        values: float32 of shape (2,), optional.

    Returns:
        rows: float32 of shape ('batch', 2).
        targets: float32 of shape ('batch', None).
        fixed: int64 of shape (3, 'batch').
        reshaped: float32 of shape (None, None).
        expanded: float32 of shape (None, None).
        words: string of shape ('batch',).
        halves: float16 of shape ('batch',).
        printed: string of shape ('batch',).
        parsed: int32 of shape ('batch',).
        points: float32 of shape (2,).
        elements: float32 of shape (1, 2).
    """
    ids = _checked(ids, "ids", np.int64, ("batch",))
    labels = _checked(labels, "labels", np.float32, ("batch",))
    depth = _checked(depth, "depth", np.int64, ())
    shape = _checked(shape, "shape", np.int64, (2,))
    if values is None:
        values = VALUES
    values = _checked(values, "values", np.float32, (2,))
    rows = hg.gather(TABLE, ids, axis=0)
    targets = _one_hot(_truncated(labels), _depth(depth), values, axis=-1, wrap=True)
    fixed = hg.one_hot(
        ids, 3, axis=0, on_value=5, off_value=0, dtype=np.int64, mode="fill",
        wrap_negative=True)
    reshaped = _reshape(rows, shape.tolist())
    sliced = _slice(labels, (-2,), (-100,), (0,), (-1,))
    expanded = _expand(sliced, shape.tolist())
    del sliced
    words = hg.gather(NAMES, ids, axis=0)
    halves = _cast(labels, np.float16)
    printed = _printed(labels)
    texts = hg.gather(DIGITS, ids, axis=0)
    parsed = _parsed(texts, np.int32)
    del texts
    elements = hg.gather_elements(rows, PICKS, axis=0)
    return (
        rows, targets, fixed, reshaped.copy(), expanded.copy(), words, halves, printed,
        parsed, POINTS.copy(), elements)


def _cast(data: NDArray[Any], dtype: Any, limit: float | None = None) -> NDArray[Any]:
    """Cast with no warning of overflow, and saturate at `limit` if there is one."""
    with np.errstate(all="ignore"):
        if limit is not None:
            data = np.clip(data.astype(np.float64), -limit, limit)
        return data.astype(dtype, order="C")


def _checked(feed: Any, name: str, dtype: Any, shape: Any) -> NDArray[Any]:
    """The feed as an array of the input's type. Named sizes may have any value."""
    usual = type(feed) is np.ndarray and feed.dtype.type is dtype
    array = feed if usual and feed.dtype.isnative else _converted(feed, name, dtype)
    if shape is None or (actual := array.shape) == shape:
        return array
    if len(actual) != len(shape):
        wanted = f"rank {len(shape)} and shape {shape}"
        raise ValueError(f"input {name!r} must have {wanted}, not shape {actual}")
    for axis, size in enumerate(shape):
        if type(size) is int and size != actual[axis]:
            raise ValueError(f"input {name!r} must have shape {shape}, not {actual}")
    return array


def _converted(feed: Any, name: str, dtype: Any) -> NDArray[Any]:
    """Python values take the input's dtype if it holds them. Arrays must have it."""
    wanted = "string" if dtype is np.object_ else np.dtype(dtype).name
    problem = f"input {name!r} must have dtype {wanted}"
    if isinstance(feed, np.ma.MaskedArray):
        raise TypeError(f"input {name!r} is a masked array, whose mask would be lost")
    if hasattr(feed, "requires_grad"):
        # NumPy would read a tensor that is being traced. This refuses one.
        hg.tensor_like(empty := feed[None][:0]).from_array(empty)
    plain = not hasattr(feed, "dtype")
    try:
        # In a dtype of NumPy's choice, every string would be as long as the longest.
        array = np.asarray(feed, dtype if plain and wanted == "string" else None)
        if plain and wanted != "string":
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


def _depth(depth: NDArray[Any]) -> int:
    """OneHot's depth, which is one number of any type."""
    if depth.size != 1 or not -1 < (number := depth.item()) < np.inf:
        raise ValueError(f"OneHot's depth must be one number from 0 up, not {depth}")
    return int(number)


def _expand(data: NDArray[Any], shape: Any) -> NDArray[Any]:
    """Broadcast both ways: a size of 1 keeps that of the data."""
    return np.broadcast_to(data, np.broadcast_shapes(data.shape, shape))


def _one_hot(indices: Any, depth: int, values: Any, axis: int, wrap: bool) -> Any:
    """OneHot, with `values` as [off, on]."""
    if values.shape != (2,):
        raise ValueError(f"OneHot's values must have shape (2,), not {values.shape}")
    # hotgather recognises repeated Python values sooner, but they can change a NaN.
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


def _parsed(texts: NDArray[Any], dtype: Any) -> NDArray[Any]:
    """Strings as numbers. Whole ones keep every digit."""
    exact = np.dtype(dtype).kind in "iu"
    numbers = [
        int(text) if exact and text.strip().lstrip("+-").isdigit() else float(text) for text in texts.ravel().tolist()
    ]
    with np.errstate(over="ignore"):
        return np.array(numbers, dtype).reshape(texts.shape)


def _printed(data: NDArray[Any]) -> NDArray[Any]:
    """Numbers as strings, in plain notation."""
    if data.dtype.kind == "f":
        special = {"nan": "NaN", "inf": "INF", "-inf": "-INF"}
        plain = (np.format_float_positional(x, trim="-") for x in data.ravel())
        texts = [special.get(text, text) for text in plain]
    else:
        texts = [str(int(number)) for number in data.ravel()]
    return np.array(texts, np.object_).reshape(data.shape)


def _reshape(data: Any, shape: Any, rest: int = -1, keep: bool = True) -> Any:
    """A size of -1 stands for `rest`. With `keep`, 0 stands for that of the data."""
    if min(shape, default=0) < -1 or (keep and 0 in shape[data.ndim :]):
        raise ValueError(f"cannot reshape data of shape {data.shape} to {shape}")
    if keep:
        shape = [size or data.shape[axis] for axis, size in enumerate(shape)]
    return data.reshape([rest if size == -1 else size for size in shape])


def _slice(data: Any, starts: Any, ends: Any, axes: Any, steps: Any) -> Any:
    """As in Python, but a start before the first element is moved onto it."""
    axes = range(len(starts)) if axes is None else axes
    axes = np.lib.array_utils.normalize_axis_tuple(axes, data.ndim)
    steps = [1] * len(starts) if steps is None else steps
    cuts = [slice(None)] * data.ndim
    for start, end, axis, step in zip(starts, ends, axes, steps, strict=True):
        cuts[axis] = slice(max(start, -data.shape[axis]), end, step)
    return data[(*cuts, ...)]


def _truncated(indices: NDArray[Any]) -> NDArray[Any]:
    """OneHot's float indices as integers. NaN and infinity match no class."""
    far = np.float64(2**62)
    return np.asarray(np.fmin(np.fmax(indices, -far), far), np.int64)


with np.load(Path(__file__).with_suffix(".npz"), allow_pickle=False) as _archive:
    TABLE = _archive["TABLE"]
