# cython: annotation_typing=False
"""The public functions: signatures and docs, and no logic.

This module is also compiled, as it is, because a Python call with this many keywords takes longer than a small job.
"""

from typing import Any

from hotgather._adapters.dispatch import general_decode, general_gather, general_one_hot
from hotgather._adapters.registry import plain_value
from hotgather._operations import backends
from hotgather._rules.labels.classes import Classes, known_classes, parse_classes
from hotgather._rules.plans import OneHotOptions, decode_plans, gather_plans, one_hot_plans
from hotgather._rules.types import GatherMode, OneHotMode
from hotgather._rules.values import current_defaults

default_dtypes = current_defaults.get
decode_shortcut: Any
gather_shortcut: Any
one_hot_shortcut: Any


def bind_shortcuts() -> None:
    """Look the back end's shortcuts up once, and again if a test switches the back end."""
    global decode_shortcut, gather_shortcut, one_hot_shortcut
    decode_shortcut = backends.kernels.decode_shortcut
    gather_shortcut, one_hot_shortcut = backends.kernels.gather_shortcut, backends.kernels.one_hot_shortcut


bind_shortcuts()


def parsed(classes: Any) -> Classes:
    if type(classes) is str:
        return backends.kernels.remembered(known_classes, (classes,))
    return parse_classes(plain_value(classes, "classes"))


def one_hot(
    indices: Any,
    depth: int | None = None,
    *,
    axis: int | str = -1,
    on_value: Any = None,
    off_value: Any = None,
    dtype: Any = None,
    mode: OneHotMode = "raise",
    wrap_negative: bool = False,
    ignore_index: int | str | None = None,
    fill_value: Any = None,
    classes: Any = None,
    sparse: bool = False,
    out: Any = None,
) -> Any:
    """Give each label a row of `depth` values: `on_value` in the label's column, and `off_value` elsewhere.

    Args:
        indices: Labels of any shape: integers, bools or whole floats, or what `classes` lists.
        depth: The number of classes. The default is the largest label plus one, not counting `ignore_index`.
        axis: Where the new class axis goes.
        on_value: The default is one.
        off_value: The default is zero.
        dtype: The default is the dtype of `out`, else that of the on and off values, else float32.
        mode: What a label out of range does: "raise" an OutOfRangeError, or give a row of `fill_value` ("fill").
        wrap_negative: Whether labels from `-depth` to -1 count from the end.
        ignore_index: A label that gives a row of `fill_value` in either mode.
        fill_value: The default is `off_value`.
        classes: In place of `depth`: a sequence of labels, a string of one-character labels,
            or a mapping from label to column.
        sparse: Return a `scipy.sparse.csr_array`. The result must be 2-D.
        out: An array of exactly the result's shape and dtype to write to. An error leaves it unchanged.

    Returns:
        An array with the shape of `indices`, and `depth` inserted at `axis`.
    """
    return one_hot_shortcut(
        one_hot_plans, general_one_hot, indices, out,
        False, depth, axis, on_value, off_value, dtype, mode, wrap_negative, ignore_index, fill_value,
        None if classes is None else parsed(classes), sparse, default_dtypes(),
    )  # fmt: skip


def multi_hot(
    indices: Any,
    depth: int | None = None,
    *,
    on_value: Any = None,
    off_value: Any = None,
    dtype: Any = None,
    mode: OneHotMode = "raise",
    wrap_negative: bool = False,
    ignore_index: int | str | None = None,
    fill_value: Any = None,
    classes: Any = None,
    sparse: bool = False,
    out: Any = None,
) -> Any:
    """Give each item one row, with `on_value` in the column of each of its labels.

    The last axis of `indices` lists an item's labels, and becomes the class axis. Pad short lists with
    `ignore_index`: such a label sets no column, and makes `fill_value` the off value of its row.
    The other arguments are those of `one_hot`.
    """
    return one_hot_shortcut(
        one_hot_plans, general_one_hot, indices, out,
        True, depth, -1, on_value, off_value, dtype, mode, wrap_negative, ignore_index, fill_value,
        None if classes is None else parsed(classes), sparse, default_dtypes(),
    )  # fmt: skip


def from_one_hot(encoded: Any, *, axis: int | str = -1, off_value: Any = 0, missing: int = -1) -> Any:
    """Return the position of each row's largest value, or `missing` where the whole row is `off_value`.

    As in `np.argmax`, the first of equal values wins, and NaN counts as the largest value,
    unless `off_value` is NaN itself.

    Args:
        encoded: Bools, integers or floats: an encoding, or a model's scores.
        axis: The class axis, which the result lacks.
        off_value: The value that marks no class.
        missing: The result for a row with no class.

    Returns:
        An int64 array, or a NumPy scalar for a single row.
    """
    return decode_shortcut(decode_plans, general_decode, encoded, axis, off_value, missing)


class Encoder:
    """The part of `OneHot` where the cost of a call matters."""

    __slots__ = ("_options",)
    _options: OneHotOptions

    def __call__(self, indices: Any, *, out: Any = None) -> Any:
        """Encode labels."""
        return one_hot_shortcut(one_hot_plans, general_one_hot, indices, out, self._options)


def gather(
    data: Any,
    indices: Any,
    axis: int | str | None = None,
    *,
    batch_dims: int = 0,
    mode: GatherMode = "raise",
    wrap_negative: bool | None = None,
    fill_value: Any = None,
    out: Any = None,
) -> Any:
    """Take slices of `data` along one axis, as `np.take`, `tf.gather` and ONNX Gather do.

    Args:
        data: An array of any dtype, which the result keeps.
        indices: Integers of any shape and dtype.
        axis: The axis to select along. The default is `batch_dims`.
        batch_dims: How many leading axes `data` and `indices` share.
        mode: What an index out of range does: "raise" an OutOfRangeError, give `fill_value` ("fill"),
            move to the nearest end ("clip"), or "wrap" around.
        wrap_negative: Whether negative indices count from the end. By default they do under "raise" only,
            and in `gather` and `gather_elements` not if the indices are a PyTorch tensor.
        fill_value: The value for mode="fill". The default is the dtype's zero.
        out: An array of exactly the result's shape and dtype to write to. An error leaves it unchanged.

    Returns:
        An array of shape `data.shape[:axis] + indices.shape[batch_dims:] + data.shape[axis + 1:]`,
        or a NumPy scalar if that is empty.
    """
    return gather_shortcut(
        gather_plans, general_gather, data, indices, out,
        "gather", axis, batch_dims, mode, wrap_negative, fill_value,
    )  # fmt: skip


def gather_elements(
    data: Any,
    indices: Any,
    axis: int | str = 0,
    *,
    mode: GatherMode = "raise",
    wrap_negative: bool | None = None,
    fill_value: Any = None,
    out: Any = None,
) -> Any:
    """Take one element for each index, as `torch.gather` and ONNX GatherElements do.

    `indices` has the rank of `data`, and the result has its shape. Where it is smaller than `data` on another
    axis, `data` is cropped. The other arguments are those of `gather`.
    """
    return gather_shortcut(
        gather_plans, general_gather, data, indices, out,
        "gather_elements", axis, 0, mode, wrap_negative, fill_value,
    )  # fmt: skip


def take_along_axis(
    data: Any,
    indices: Any,
    axis: int | str | None = -1,
    *,
    mode: GatherMode = "raise",
    wrap_negative: bool | None = None,
    fill_value: Any = None,
    out: Any = None,
) -> Any:
    """Take one element for each index, as `np.take_along_axis` does.

    `indices` has the rank of `data`, and the two broadcast on the other axes. `axis=None` flattens `data` first.
    The other arguments are those of `gather`.
    """
    return gather_shortcut(
        gather_plans, general_gather, data, indices, out,
        "take_along_axis", axis, 0, mode, wrap_negative, fill_value,
    )  # fmt: skip


def gather_nd(
    data: Any,
    indices: Any,
    *,
    batch_dims: int = 0,
    mode: GatherMode = "raise",
    wrap_negative: bool | None = None,
    fill_value: Any = None,
    out: Any = None,
) -> Any:
    """Take elements or slices by their coordinates, as `tf.gather_nd` and ONNX GatherND do.

    The last axis of `indices` lists `k` coordinates, and each is checked against its own axis. A tuple of `k`
    arrays that broadcast together works as in `data[i, j]`. The result has the shape
    `indices.shape[:-1] + data.shape[batch_dims + k:]`. The other arguments are those of `gather`.
    """
    return gather_shortcut(
        gather_plans, general_gather, data, indices, out,
        "gather_nd", None, batch_dims, mode, wrap_negative, fill_value,
    )  # fmt: skip
