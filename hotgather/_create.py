# cython: annotation_typing=False, boundscheck=True, wraparound=True
"""Shape-first array creation. This module is also compiled, as it is, to keep small calls quick."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from hotgather import _adapters, _backend
from hotgather._arguments import as_count
from hotgather._arrays import as_array, as_numbers, first_leaf
from hotgather._defaults import Defaults
from hotgather._defaults import current as default_dtypes
from hotgather._dtypes import number_kind
from hotgather._ext.usable import moves
from hotgather._extras import require
from hotgather._layout import MAX_RANK, check_rank
from hotgather._memo import Memo
from hotgather._types import Array, DType, Shape
from hotgather._values import as_item, convert, dtype_of, python_dtype, sized

_PYTHON_DTYPES = Defaults(float=np.dtype(np.float64), int=np.dtype(np.int64), complex=np.dtype(np.complex128))


class Blank:
    """The shape of an array to be. `fill` or `from_array` gives it contents."""

    __slots__ = ("dtype", "names", "shape")

    def __init__(self, shape: Shape | None, names: tuple[Any, ...] | None = None, dtype: DType | None = None) -> None:
        self.shape, self.names, self.dtype = shape, names, dtype

    def __repr__(self) -> str:
        return f"Blank(shape={self.shape}, names={self.names}, dtype={self.dtype})"

    def fill(self, value: Any, dtype: Any = None) -> Any:
        """Return a new array with `value` everywhere. The value's type picks the dtype, unless one is given."""
        if self.shape is None:
            raise ValueError(f"fill needs sizes, but only the names {self.names} were given: pass a dict of sizes")
        arguments = (value, self.dtype if dtype is None else dtype, default_dtypes.get())
        item = _backend.kernels.remembered(_fill_items, arguments)
        array = (_backend.kernels if moves(item.dtype) else _backend.fallback).full(self.shape, item)
        return array if self.names is None else self._named(array)

    def from_array(self, values: Any, dtype: Any = None) -> Any:
        """Return a copy of `values`, which are flat in row-major order, or nested in this shape. Bytes are uint8."""
        array = _as_values(values, self.dtype if dtype is None else _adapters.numpy_dtype(dtype))
        if self.shape is None:
            if array.ndim != len(self.names or ()):
                raise ValueError(f"the names {self.names} need one axis each, but values has shape {array.shape}")
        elif array.shape != self.shape:
            if array.ndim != 1:
                raise ValueError(f"values has shape {array.shape}: it must be flat, or have the shape {self.shape}")
            if array.size != math.prod(self.shape):
                raise ValueError(f"the shape {self.shape} takes {math.prod(self.shape)} values, not {array.size}")
            array = array.reshape(self.shape)
        return array.copy() if self.names is None else self._named(array.copy())

    def _named(self, array: Array) -> Any:
        return require("xarray", extra="xarray", feature="a tensor with named axes").DataArray(array, dims=self.names)


def tensor(shape: int | Iterable[int] | Iterable[str] | Mapping[str, int]) -> Blank:
    """Start an array from its shape: a size, a sequence of sizes, a dict from axis names to sizes, or names alone.

    Named axes give an `xarray.DataArray`. With names alone, `from_array` takes the sizes from its values.
    """
    if type(shape) is tuple and _is_plain(shape):
        return Blank(shape)
    if isinstance(shape, Mapping):
        return Blank(_as_shape(shape.values()), _as_names(shape))
    axes = tuple(shape) if np.iterable(shape) and not isinstance(shape, str) else (shape,)
    if any(isinstance(axis, str) for axis in axes):
        return Blank(None, _as_names(axes))
    return Blank(_as_shape(axes))


def tensor_like(array: Any) -> Blank:
    """Start an array with the shape, axis names and dtype of another."""
    if not (hasattr(array, "shape") and hasattr(array, "dtype")):
        array = as_array(array, "array")
    return Blank(_as_shape(array.shape), getattr(array, "dims", None), np.dtype(_adapters.numpy_dtype(array.dtype)))


def _is_plain(shape: tuple[Any, ...]) -> bool:
    """Whether the sizes need no conversion and no error."""
    for size in shape:
        if type(size) is not int or not 0 <= size < 2**31:
            return False
    return len(shape) <= MAX_RANK


def _as_shape(sizes: Iterable[Any]) -> Shape:
    shape = tuple(as_count(size, "a size") for size in sizes)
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


def _fill_item(value: Any, dtype: Any, defaults: Defaults) -> Array:
    chosen = dtype_of([value], defaults, _PYTHON_DTYPES) if dtype is None else np.dtype(_adapters.numpy_dtype(dtype))
    return as_item(value, sized(chosen, [value]), "the fill value")


_fill_items = Memo(_fill_item, result_dtype=lambda item: item.dtype)


def _as_values(values: Any, dtype: Any) -> Array:
    if isinstance(values, bytes | bytearray):
        values = np.frombuffer(values, np.uint8)
    elif isinstance(values, Iterator):
        values = list(values)
    dtype = None if dtype is None else np.dtype(dtype)
    if hasattr(values, "dtype"):
        array = as_array(values, "values")
    elif dtype is not None and (dtype.names is not None or dtype.kind == "O"):
        # Each field of a tuple stays a Python object until `convert` has checked it.
        loose = [(name, object, dtype[name].shape) for name in dtype.names] if dtype.names else object
        array = np.array(values, dtype=loose)
    else:
        array = as_numbers(values, "values")
        if dtype is None:
            dtype = _python_values_dtype(values, array)
        elif array.dtype.kind in "fSU" and number_kind(dtype) not in ("float", "complex"):
            array = np.array(values, dtype=object)  # as they were, before NumPy found them a common dtype
    return array if dtype is None else convert(array, sized(dtype, [array]), "values")


def _python_values_dtype(values: Any, array: Array) -> DType:
    """The dtype for nested lists: NumPy's choice, unless they hold Python numbers."""
    first = first_leaf(values) if array.size else 0.0
    if array.dtype.kind in "SUO":
        types = set(map(type, np.array(values, dtype=object).flat))
        if array.dtype.kind != "O" and not all(issubclass(kind, str | bytes) for kind in types):
            raise ValueError("values mixes text with other objects: pass dtype=object or dtype=str")
        if types != {int}:
            return array.dtype
    elif hasattr(first, "dtype"):
        return np.asarray(values).dtype
    kind = (number_kind(array.dtype) or "int") if array.size else "float"
    return python_dtype(kind, default_dtypes.get(), _PYTHON_DTYPES)
