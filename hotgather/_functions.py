# cython: annotation_typing=False, binding=False, embedsignature=True, embedsignature.format=clinic
"""The public functions: signatures and docs, and no logic.

This module is also compiled, as it is, because a Python call with this many keywords takes longer than a small job.
The functions then become built-in ones, which is the kind that `torch.compiler.substitute_in_graph` accepts.
"""

from collections.abc import Callable, Mapping
from typing import Any

from hotgather._adapters.convert import plain_classes
from hotgather._adapters.dispatch import dispatch_decode, dispatch_gather, dispatch_one_hot
from hotgather._adapters.recording import refuse_recorded_items
from hotgather._host import kernels
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.labels.alphabets import Alphabet
from hotgather._rules.labels.classes import Classes
from hotgather._rules.labels.parse import alphabets, parse_classes
from hotgather._rules.plans import OneHotOptions, decode_plans, gather_plans, one_hot_plans
from hotgather._rules.types import GatherMode, OneHotMode
from hotgather._rules.values import current_defaults

default_dtypes = current_defaults.get
decode_shortcut: Callable[..., object]
gather_shortcut: Callable[..., object]
one_hot_shortcut: Callable[..., object]


def bind_shortcuts() -> None:
    """Look the shortcuts up once, and again if a test switches the kernels."""
    global decode_shortcut, gather_shortcut, one_hot_shortcut
    decode_shortcut = kernels.active.decode_shortcut
    gather_shortcut, one_hot_shortcut = kernels.active.gather_shortcut, kernels.active.one_hot_shortcut


bind_shortcuts()


def read_classes(classes: object) -> Classes:
    if type(classes) is str or type(classes) is Alphabet:
        return kernels.active.remembered(alphabets, (classes,))
    return _read_listed_classes(classes)


@outside_compiler
def _read_listed_classes(classes: object) -> Classes:
    if type(classes) is not list and isinstance(classes, Mapping):
        refuse_recorded_items([*classes.values()], "classes")
    return parse_classes(plain_classes(classes))


def one_hot(
    indices: object,
    depth: int | None = None,
    *,
    axis: int | str = -1,
    on_value: object = None,
    off_value: object = None,
    dtype: object = None,
    mode: OneHotMode = "raise",
    wrap_negative: bool = False,
    ignore_index: object = None,
    fill_value: object = None,
    classes: object = None,
    length: int | str | None = None,
    smoothing: float | None = None,
    sparse: bool = False,
    out: object = None,
) -> object:
    """Give each label a row of `depth` values: `on_value` in the label's column, and `off_value` elsewhere.

    Args:
        indices: Labels of any shape: integers, bools or whole floats, or what `classes` lists.
        depth: The number of classes. The default is the largest label plus one, not counting `ignore_index`.
        axis: Where the new class axis goes: last by default. For a DataArray it may be the new dimension's name.
        on_value: The value in a label's column. The default is one.
        off_value: The value in the other columns. The default is zero.
        dtype: The default is the dtype of `out`, else that of the on and off values, else float32.
        mode: What a label out of range does: "raise" (the default), or give a row of `fill_value` ("fill").
        wrap_negative: Whether labels from `-depth` to -1 count from the end. By default they are out of range.
        ignore_index: A label, or several, that gives a row of `fill_value` in either mode. `np.nan` stands for missing
            labels.
        fill_value: The value for `ignore_index` and mode="fill". The default is `off_value`.
        classes: In place of `depth`. A list, or a mapping to columns, makes any hashable value a label. A string or an
            `Alphabet` makes each character one. Integer tuples are colours, along the last axis of the labels.
        length: With an alphabet, the length to pad every string to with rows of `fill_value`, or "longest".
        smoothing: The share of each row that is spread over all classes, as in PyTorch's `label_smoothing`. It replaces
            the on and off values, and `fill_value` then defaults to zero.
        sparse: Return a `scipy.sparse.csr_array`. The result must be 2-D, and its off value zero.
        out: An array of exactly the result's shape and dtype, to write to and return. An error leaves it unchanged.

    Returns:
        An array with the shape of `indices`, and `depth` inserted at `axis`. The arrays of PyTorch, JAX, pandas, xarray
        and Dask give their own kind.

    Raises:
        OutOfRangeError: A label is out of range or not among `classes`, and mode is "raise".
        ValueError: A label is not a whole number, an option is invalid or conflicts with another, or `out` has the
            wrong shape.
        TypeError: An argument has the wrong type or dtype, or cannot be used on its device or in a trace.
        OverflowError: The on, off or fill value is too large for the dtype.
        numpy.exceptions.AxisError: `axis` is out of range.

    Example:
        >>> import hotgather as hg
        >>> hg.one_hot([2, 0], 3)
        array([[0., 0., 1.],
               [1., 0., 0.]], dtype=float32)
        >>> hg.one_hot("GN", classes="ACGT", ignore_index="N", dtype="uint8").tolist()
        [[0, 0, 1, 0], [0, 0, 0, 0]]
    """
    return one_hot_shortcut(
        one_hot_plans, dispatch_one_hot, indices, out,
        False,  # multi
        depth, axis, on_value, off_value, dtype, mode, wrap_negative, ignore_index, fill_value,
        None if classes is None else read_classes(classes), sparse, default_dtypes(), length, smoothing,
    )  # fmt: skip


def multi_hot(
    indices: object,
    depth: int | None = None,
    *,
    on_value: object = None,
    off_value: object = None,
    dtype: object = None,
    mode: OneHotMode = "raise",
    wrap_negative: bool = False,
    ignore_index: object = None,
    fill_value: object = None,
    classes: object = None,
    sparse: bool = False,
    out: object = None,
) -> object:
    """Give each item one row, with `on_value` in the column of each of its labels.

    Args:
        indices: Integers, bools or whole floats, or what `classes` lists. The last axis lists an item's labels. Lists,
            sets and columns of lists may differ in length. A table's column of single labels is refused.
        depth: The number of classes. The default is the largest label plus one, not counting `ignore_index`.
        on_value: The value in a label's column. The default is one.
        off_value: The value in the other columns. The default is zero.
        dtype: The default is the dtype of `out`, else that of the on and off values, else float32.
        mode: What a label out of range does: "raise" (the default), or act as `ignore_index` does ("fill").
        wrap_negative: Whether labels from `-depth` to -1 count from the end. By default they are out of range.
        ignore_index: A label, or several, that sets no column. `np.nan` stands for missing labels.
        fill_value: The off value of a row that has an ignored label. The default is `off_value`.
        classes: In place of `depth`. A list, or a mapping to columns, makes any hashable value a label. A string or an
            `Alphabet` makes each character one. Integer tuples are colours, along the last axis of the labels.
        sparse: Return a `scipy.sparse.csr_array`. The result must be 2-D, and its off value zero.
        out: An array of exactly the result's shape and dtype, to write to and return. An error leaves it unchanged.

    Returns:
        An array of shape `indices.shape[:-1] + (depth,)`. The arrays of PyTorch, JAX, pandas, xarray and Dask give
        their own kind.

    Raises:
        OutOfRangeError: A label is out of range or not among `classes`, and mode is "raise".
        ValueError: A label is not a whole number, an option is invalid or conflicts with another, or `out` has the
            wrong shape.
        TypeError: An argument has the wrong type or dtype, or cannot be used on its device or in a trace.
        OverflowError: The on, off or fill value is too large for the dtype.

    Example:
        >>> import hotgather as hg
        >>> hg.multi_hot([[0, 2], [1]], 3)
        array([[1., 0., 1.],
               [0., 1., 0.]], dtype=float32)
    """
    return one_hot_shortcut(
        one_hot_plans, dispatch_one_hot, indices, out,
        True,  # multi
        depth, -1, on_value, off_value, dtype, mode, wrap_negative, ignore_index, fill_value,
        None if classes is None else read_classes(classes), sparse, default_dtypes(), None, None,
    )  # fmt: skip


def from_one_hot(encoded: object, *, axis: int | str = -1, off_value: object = 0, missing: int = -1) -> Any:
    """Return the position of each row's largest value, or `missing` where the whole row is `off_value`.

    As in `np.argmax`, the first of equal values wins, and NaN counts as the largest value, unless `off_value` is NaN
    itself.

    Args:
        encoded: Bools, integers or floats: an encoding, or a model's scores.
        axis: The class axis, which the result lacks: the last by default. For a DataArray it may be a name.
        off_value: The value that marks no class. The default is zero.
        missing: The result for a row with no class. The default is -1.

    Returns:
        An int64 array, or a NumPy scalar for a single row. The arrays of PyTorch, JAX, pandas, xarray and Dask give
        their own kind.

    Raises:
        TypeError: An argument has the wrong type or dtype, or cannot be used on its device or in a trace.
        ValueError, OverflowError: The dtype of `encoded` cannot hold `off_value`, or int64 cannot hold `missing`.
        numpy.exceptions.AxisError: `axis` is out of range.

    Example:
        >>> import hotgather as hg
        >>> hg.from_one_hot([[0.2, 0.8], [1, 0], [0, 0]])
        array([ 1,  0, -1])
    """
    return decode_shortcut(decode_plans, dispatch_decode, encoded, axis, off_value, missing)


class Encoder:
    """The part of `OneHot` where the cost of a call matters."""

    __slots__ = ("_options",)
    _options: OneHotOptions

    def __call__(self, indices: object, *, out: object = None) -> object:
        """Encode labels, as `one_hot` does with this encoder's arguments.

        Args:
            indices: Labels of any shape: integers, bools or whole floats, or the encoder's classes.
            out: An array of exactly the result's shape and dtype, to write to and return. An error leaves it unchanged.

        Returns:
            An array with the shape of `indices`, and the class axis inserted. The arrays of PyTorch, JAX, pandas,
            xarray and Dask give their own kind.

        Raises:
            OutOfRangeError: A label is out of range or not among the classes, and the mode is "raise".
            ValueError: A label is not a whole number, or `out` has the wrong shape.
            TypeError: An argument has the wrong type or dtype, or cannot be used on its device or in a trace.
            numpy.exceptions.AxisError: The labels have too few axes for the encoder's `axis`.

        Example:
            >>> import hotgather as hg
            >>> hg.OneHot(3, dtype="uint8")([2, 0]).tolist()
            [[0, 0, 1], [1, 0, 0]]
        """
        return one_hot_shortcut(one_hot_plans, dispatch_one_hot, indices, out, self._options)


# Cython puts the signature in front of each docstring. Python takes it off a built-in function's, but not a method's.
Encoder.__call__.__doc__ = (Encoder.__call__.__doc__ or "").rpartition("\n--\n\n")[2]


def gather(
    data: object,
    indices: object,
    axis: int | str | None = None,
    *,
    batch_dims: int = 0,
    mode: GatherMode = "raise",
    wrap_negative: bool | None = None,
    ignore_index: object = None,
    fill_value: object = None,
    out: object = None,
) -> object:
    """Take slices of `data` along one axis, as `np.take`, `tf.gather` and ONNX Gather do.

    Args:
        data: An array of any dtype, which the result keeps.
        indices: Integers of any shape and dtype.
        axis: The axis to select along. The default is `batch_dims`. For a DataArray it may be a name.
        batch_dims: How many leading axes `data` and `indices` share. The default is none.
        mode: What an index out of range does: "raise" (the default), give `fill_value` ("fill"), move to the nearest
            end ("clip"), or "wrap" around.
        wrap_negative: Whether negative indices count from the end. By default they do under "raise" only, and never if
            the data or the indices are a PyTorch tensor.
        ignore_index: An index, or several, that gives `fill_value` in any mode, such as -100 for padding.
        fill_value: The value for `ignore_index` and mode="fill". The default is the dtype's zero.
        out: An array of exactly the result's shape and dtype, to write to and return. An error leaves it unchanged.

    Returns:
        An array of shape `data.shape[:axis] + indices.shape[batch_dims:] + data.shape[axis + 1:]`, or a NumPy scalar if
        that is empty. The arrays of PyTorch, JAX, pandas, xarray and Dask give their own kind.

    Raises:
        OutOfRangeError: An index is out of range, and mode is "raise".
        ValueError: The shapes do not fit together, or an option is invalid or conflicts with another.
        TypeError: An argument has the wrong type or dtype, or cannot be used on its device or in a trace.
        OverflowError: `fill_value` is too large for the dtype.
        numpy.exceptions.AxisError: `axis` is out of range.

    Example:
        >>> import hotgather as hg
        >>> hg.gather([[1, 2], [3, 4], [5, 6]], [2, 0])
        array([[5, 6],
               [1, 2]])
        >>> hg.gather([5, 6, 7], [1, 9], mode="fill", fill_value=-1)
        array([ 6, -1])
    """
    return gather_shortcut(
        gather_plans, dispatch_gather, data, indices, out,
        "gather", axis, batch_dims, mode, wrap_negative, fill_value, ignore_index,
    )  # fmt: skip


def gather_elements(
    data: object,
    indices: object,
    axis: int | str = 0,
    *,
    mode: GatherMode = "raise",
    wrap_negative: bool | None = None,
    ignore_index: object = None,
    fill_value: object = None,
    out: object = None,
) -> object:
    """Take one element for each index, as `torch.gather` and ONNX GatherElements do.

    Args:
        data: An array of any dtype, which the result keeps.
        indices: Integers, with the rank of `data`. Where they are smaller on another axis, `data` is cropped.
        axis: The axis to select along. For a DataArray it may be a name.
        mode: What an index out of range does: "raise" (the default), give `fill_value` ("fill"), move to the nearest
            end ("clip"), or "wrap" around.
        wrap_negative: Whether negative indices count from the end. By default they do under "raise" only, and never if
            the data or the indices are a PyTorch tensor.
        ignore_index: An index, or several, that gives `fill_value` in any mode, such as -100 for padding.
        fill_value: The value for `ignore_index` and mode="fill". The default is the dtype's zero.
        out: An array of exactly the result's shape and dtype, to write to and return. An error leaves it unchanged.

    Returns:
        An array with the shape of `indices`. The arrays of PyTorch, JAX, pandas, xarray and Dask give their own kind.

    Raises:
        OutOfRangeError: An index is out of range, and mode is "raise".
        ValueError: The shapes do not fit together, or an option is invalid or conflicts with another.
        TypeError: An argument has the wrong type or dtype, or cannot be used on its device or in a trace.
        OverflowError: `fill_value` is too large for the dtype.
        numpy.exceptions.AxisError: `axis` is out of range.

    Example:
        >>> import hotgather as hg
        >>> hg.gather_elements([[1, 2], [3, 4]], [[1, 1], [0, 1]], axis=1)
        array([[2, 2],
               [3, 4]])
    """
    return gather_shortcut(
        gather_plans, dispatch_gather, data, indices, out,
        "gather_elements", axis, 0, mode, wrap_negative, fill_value, ignore_index,
    )  # fmt: skip


def take_along_axis(
    data: object,
    indices: object,
    axis: int | str | None = -1,
    *,
    mode: GatherMode = "raise",
    wrap_negative: bool | None = None,
    ignore_index: object = None,
    fill_value: object = None,
    out: object = None,
) -> object:
    """Take one element for each index, as `np.take_along_axis` does.

    Args:
        data: An array of any dtype, which the result keeps.
        indices: Integers, with the rank of `data`. The two broadcast on the other axes.
        axis: The axis to select along, or None to flatten `data` first. For a DataArray it may be a name.
        mode: What an index out of range does: "raise" (the default), give `fill_value` ("fill"), move to the nearest
            end ("clip"), or "wrap" around.
        wrap_negative: Whether negative indices count from the end. By default they do under "raise" only, and never if
            the data or the indices are a PyTorch tensor.
        ignore_index: An index, or several, that gives `fill_value` in any mode, such as -100 for padding.
        fill_value: The value for `ignore_index` and mode="fill". The default is the dtype's zero.
        out: An array of exactly the result's shape and dtype, to write to and return. An error leaves it unchanged.

    Returns:
        An array with the size of `indices` on `axis`, and the broadcast sizes elsewhere. The arrays of PyTorch, JAX,
        pandas, xarray and Dask give their own kind.

    Raises:
        OutOfRangeError: An index is out of range, and mode is "raise".
        ValueError: The shapes do not fit together, or an option is invalid or conflicts with another.
        TypeError: An argument has the wrong type or dtype, or cannot be used on its device or in a trace.
        OverflowError: `fill_value` is too large for the dtype.
        numpy.exceptions.AxisError: `axis` is out of range.

    Example:
        >>> import hotgather as hg
        >>> hg.take_along_axis([[1, 2], [3, 4]], [[1, 0]], axis=1)
        array([[2, 1],
               [4, 3]])
    """
    return gather_shortcut(
        gather_plans, dispatch_gather, data, indices, out,
        "take_along_axis", axis, 0, mode, wrap_negative, fill_value, ignore_index,
    )  # fmt: skip


def gather_nd(
    data: object,
    indices: object,
    *,
    batch_dims: int = 0,
    mode: GatherMode = "raise",
    wrap_negative: bool | None = None,
    ignore_index: object = None,
    fill_value: object = None,
    out: object = None,
) -> object:
    """Take elements or slices by their coordinates, as `tf.gather_nd` and ONNX GatherND do.

    Args:
        data: An array of any dtype, which the result keeps.
        indices: Integers whose last axis lists `k` coordinates, each checked against its own axis. Or a tuple of `k`
            arrays that broadcast together, as in `data[i, j]`.
        batch_dims: How many leading axes `data` and `indices` share. The default is none.
        mode: What an index out of range does: "raise" (the default), give `fill_value` ("fill"), move to the nearest
            end ("clip"), or "wrap" around.
        wrap_negative: Whether negative indices count from the end. By default they do under "raise" only, and never if
            the data or the indices are a PyTorch tensor.
        ignore_index: An index, or several, that gives `fill_value` in any mode, such as -100 for padding.
        fill_value: The value for `ignore_index` and mode="fill". The default is the dtype's zero.
        out: An array of exactly the result's shape and dtype, to write to and return. An error leaves it unchanged.

    Returns:
        An array of shape `indices.shape[:-1] + data.shape[batch_dims + k:]`, or a NumPy scalar if that is empty. The
        arrays of PyTorch, JAX, pandas, xarray and Dask give their own kind.

    Raises:
        OutOfRangeError: An index is out of range, and mode is "raise".
        ValueError: The shapes do not fit together, or an option is invalid or conflicts with another.
        TypeError: An argument has the wrong type or dtype, or cannot be used on its device or in a trace.
        OverflowError: `fill_value` is too large for the dtype.

    Example:
        >>> import hotgather as hg
        >>> hg.gather_nd([[1, 2], [3, 4]], [[0, 1], [1, 0]])
        array([2, 3])
        >>> hg.gather_nd([[1, 2], [3, 4]], ([0, 1], 1))
        array([2, 4])
    """
    return gather_shortcut(
        gather_plans, dispatch_gather, data, indices, out,
        "gather_nd", None, batch_dims, mode, wrap_negative, fill_value, ignore_index,
    )  # fmt: skip
