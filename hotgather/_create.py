"""Shape-first array creation."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from string.templatelib import Template
from typing import Any

import numpy as np

from hotgather._adapters.convert import numpy_dtype, plain_array, plain_value, read_array
from hotgather._adapters.recording import refuse_recorded_items
from hotgather._host import kernels
from hotgather._rules.arguments import as_count
from hotgather._rules.arrays import as_array, as_numbers, first_leaf
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.extras import require
from hotgather._rules.layout import MAX_RANK, check_rank
from hotgather._rules.plans import PYTHON_DTYPES, fill_plans
from hotgather._rules.types import Array, DType, Shape, number_kind
from hotgather._rules.values import complete_dtype, convert, current_defaults, python_dtype


class Blank:
    """The shape of an array to be. `fill` or `from_array` gives it contents.

    Attributes:
        shape: The sizes, or None if only names were given.
        names: The names of the axes, or None.
        dtype: The dtype that `tensor_like` found, or None.

    Example:
        >>> import hotgather as hg
        >>> hg.tensor((2, 3))
        Blank(shape=(2, 3), names=None, dtype=None)
    """

    __slots__ = ("dtype", "names", "shape")

    def __init__(
        self, shape: Shape | None, names: tuple[Hashable, ...] | None = None, dtype: DType | None = None
    ) -> None:
        self.shape, self.names, self.dtype = shape, names, dtype

    def __repr__(self) -> str:
        return f"Blank(shape={self.shape}, names={self.names}, dtype={self.dtype})"

    @outside_compiler
    def fill(self, value: object, dtype: object = None) -> Any:
        """Return a new array with `value` everywhere.

        Args:
            value: A single value.
            dtype: The default is the dtype that `tensor_like` found, else that of `value`: bool, int64, float64 or
                complex128 for a Python number.

        Returns:
            A new NumPy array, or an `xarray.DataArray` if the axes have names.

        Raises:
            ValueError: The axes have no sizes, `value` is not a single value, or the dtype cannot hold it.
            OverflowError: `value` is too large for the dtype.
            TypeError: `dtype` is not a dtype.
            ImportError: The axes have names, and xarray is not installed.

        Example:
            >>> import hotgather as hg
            >>> hg.tensor((1, 3)).fill(0.5)
            array([[0.5, 0.5, 0.5]])
        """
        if self.shape is None:
            raise ValueError(f"fill needs sizes, but only the names {self.names} were given: pass a dict of sizes")
        if type(value) is not float and type(value) is not int:
            value = plain_value(value, "the fill value")
        arguments = (value, self.dtype if dtype is None else numpy_dtype(dtype), current_defaults.get())
        active = kernels.active
        plan = active.remembered(fill_plans, arguments)
        # This is `kernels_for`, whose call would add a tenth to the time of a small fill.
        array = (active if active.is_usable_for(plan) else kernels.fallback).full(self.shape, plan)
        return array if self.names is None else self._as_data_array(array)

    @outside_compiler
    def from_array(self, values: object, dtype: object = None) -> Any:
        """Return a copy of `values` in this shape.

        Args:
            values: An array or an iterable: flat in row-major order, or nested in this shape. Bytes are uint8.
            dtype: The default is the dtype that `tensor_like` found, else that of `values`: bool, int64, float64 or
                complex128 for Python numbers.

        Returns:
            A new NumPy array, or an `xarray.DataArray` if the axes have names.

        Raises:
            ValueError: The values do not fit the shape, or the dtype cannot hold one.
            OverflowError: A value is too large for the dtype.
            TypeError: `values` cannot be read as an array, or `dtype` is not a dtype.
            ImportError: The axes have names, and xarray is not installed.

        Example:
            >>> import hotgather as hg
            >>> hg.tensor((2, 3)).from_array(range(6))
            array([[0, 1, 2],
                   [3, 4, 5]])
        """
        array = _values_as_array(values, self.dtype if dtype is None else numpy_dtype(dtype))
        if self.shape is None:
            if array.ndim != len(self.names or ()):
                raise ValueError(f"the names {self.names} need one axis each, but values has shape {array.shape}")
        elif array.shape != self.shape:
            if array.ndim != 1:
                raise ValueError(f"values has shape {array.shape}: it must be flat, or have the shape {self.shape}")
            if array.size != math.prod(self.shape):
                raise ValueError(f"the shape {self.shape} takes {math.prod(self.shape)} values, not {array.size}")
            array = array.reshape(self.shape)
        return array.copy() if self.names is None else self._as_data_array(array.copy())

    def _as_data_array(self, array: Array) -> Any:
        return require("xarray", extra="xarray", feature="a tensor with named axes").DataArray(array, dims=self.names)


def tensor(shape: int | Iterable[int] | Iterable[str] | Mapping[str, int]) -> Blank:
    """Start an array from its shape.

    Args:
        shape: A size, a sequence of sizes, a dict from axis names to sizes, or names alone. Named axes give an
            `xarray.DataArray`. With names alone, `from_array` takes the sizes from its values.

    Returns:
        A `Blank`, whose `fill` or `from_array` makes the array.

    Raises:
        TypeError: A size is not an integer, or a sequence mixes sizes and names.
        ValueError: A size is negative, a name is repeated, or there are too many axes.

    Example:
        >>> import hotgather as hg
        >>> hg.tensor((2, 2)).fill(7)
        array([[7, 7],
               [7, 7]])
    """
    if type(shape) is tuple and _is_valid_shape(shape):
        return Blank(shape)
    return _read_shape(shape)


@outside_compiler
def _read_shape(shape: Any) -> Blank:
    if isinstance(shape, Mapping):
        return Blank(_as_shape(shape.values()), _as_names(shape))
    axes = tuple(shape) if np.iterable(shape) and not isinstance(shape, str | Template) else (shape,)
    if any(isinstance(axis, str) for axis in axes):
        return Blank(None, _as_names(axes))
    return Blank(_as_shape(axes))


@outside_compiler
def tensor_like(array: Any) -> Blank:
    """Start an array with the shape, axis names and dtype of another.

    Args:
        array: An array of any library, or nested lists.

    Returns:
        A `Blank`, whose `fill` or `from_array` makes the array.

    Raises:
        TypeError: `array` cannot be read as an array, or NumPy lacks its dtype.
        ValueError: The lists are ragged.

    Example:
        >>> import hotgather as hg
        >>> hg.tensor_like([0.5, 1.5]).fill(7)
        array([7., 7.])
    """
    if not (hasattr(array, "shape") and hasattr(array, "dtype")):
        array = plain_array(array, "array")
    dims = getattr(array, "dims", None)
    names = dims if isinstance(dims, tuple) else None  # h5py's `dims` are scales, and not names
    return Blank(tensor(tuple(array.shape)).shape, names, np.dtype(numpy_dtype(array.dtype)))


def _is_valid_shape(shape: tuple[object, ...]) -> bool:
    """Whether the sizes are already valid Python ints, so that `_as_shape` can be skipped."""
    for size in shape:
        if type(size) is not int or not 0 <= size < 2**31:
            return False
    return len(shape) <= MAX_RANK


def _as_shape(sizes: Iterable[object]) -> Shape:
    shape = tuple(as_count(plain_value(size, "a size"), "a size") for size in sizes)
    check_rank(len(shape))
    return shape


def _as_names(axes: Iterable[Any]) -> tuple[str, ...]:
    names = tuple(axes)
    for position, name in enumerate(names):
        if not isinstance(name, str):
            raise TypeError(f"an axis name must be a string, not {name!r}: pass sizes, names, or a dict of both")
        if name in names[:position]:
            raise ValueError(f"the axis name {name!r} is repeated")
    return names


def _values_as_array(values: object, dtype: DType | None) -> Array:
    if isinstance(values, bytes | bytearray):
        values = np.frombuffer(values, np.uint8)
    elif isinstance(values, Iterator):
        values = list(values)
    if type(values) is not np.ndarray:
        refuse_recorded_items(values, "values")
        values = read_array(values, "values")
    dtype = None if dtype is None else np.dtype(dtype)
    if hasattr(values, "dtype"):
        array = as_array(values, "values")
    elif dtype is not None and (dtype.names is not None or dtype.kind == "O"):
        # Each field of a tuple stays a Python object until `convert` has checked it.
        object_dtype = [(name, object, dtype[name].shape) for name in dtype.names] if dtype.names else object
        array = np.array(values, dtype=object_dtype)
    else:
        array = as_numbers(values, "values")
        if dtype is None:
            dtype = _python_values_dtype(values, array)
        elif array.dtype.kind in "fSU" and number_kind(dtype) not in ("float", "complex"):
            array = np.array(values, dtype=object)  # start again, since NumPy's common dtype may have changed them
    return array if dtype is None else convert(array, complete_dtype(dtype, [array]), "values")


def _python_values_dtype(values: object, array: Array) -> DType:
    """Choose the dtype for nested lists. Python numbers get the default dtypes, and for the rest NumPy decides."""
    first = first_leaf(values) if array.size else 0.0
    if array.dtype.kind in "SUO":
        types = set(map(type, np.array(values, dtype=object).flat))
        if array.dtype.kind != "O" and not all(issubclass(kind, str | bytes) for kind in types):
            raise ValueError("values mixes text with other objects: pass dtype=object or dtype=str")
        if types != {int}:
            return array.dtype
    elif hasattr(first, "dtype"):
        typed: Array = np.asarray(values)
        return typed.dtype
    kind = (number_kind(array.dtype) or "int") if array.size else "float"
    return python_dtype(kind, current_defaults.get(), PYTHON_DTYPES)
