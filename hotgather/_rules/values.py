"""Converting users' values to items of a dtype: which dtype they imply, and whether it can hold them."""

from collections.abc import Sequence
from contextvars import ContextVar
from datetime import date, timedelta
from typing import Any, NamedTuple

import numpy as np

from hotgather._rules.arrays import as_array
from hotgather._rules.types import Array, DType, number_kind

_PYTHON_KINDS = {bool: "bool", int: "int", float: "float", complex: "complex"}


class Defaults(NamedTuple):
    """The dtype for each kind of Python number; None leaves the choice to the function."""

    float: DType | None = None
    int: DType | None = None
    complex: DType | None = None


_NO_DEFAULTS = Defaults()
current_defaults: ContextVar[Defaults] = ContextVar("hotgather_default_dtypes", default=_NO_DEFAULTS)


def dtype_of(values: Sequence[object], defaults: Defaults, otherwise: Defaults) -> DType:
    """The dtype of the NumPy-typed values, or else the one for the widest kind among the Python values."""
    typed = [as_array(value, "a value").dtype for value in values if hasattr(value, "__array__")]
    if typed:
        # Promotion would lose the byte order.
        return typed[0] if len(set(typed)) == 1 else np.result_type(*typed)
    if all(isinstance(value, int | float | complex) for value in values):
        kinds = [kind for python, kind in _PYTHON_KINDS.items() if any(_is_kind(value, python) for value in values)]
        return python_dtype(kinds[-1] if kinds else "float", defaults, otherwise)
    return np.result_type(*(np.asarray(value) for value in values))


def _is_kind(value: object, python: type) -> bool:
    return isinstance(value, python) and (python is bool or not isinstance(value, bool))


def python_dtype(kind: str, defaults: Defaults, otherwise: Defaults) -> DType:
    if kind == "bool":
        return np.dtype(bool)
    chosen: DType = getattr(otherwise if getattr(defaults, kind) is None else defaults, kind)
    return chosen


def complete_dtype(dtype: DType, values: Sequence[object]) -> DType:
    """Complete a dtype that leaves its width or unit to the values, such as `str` or `datetime64`."""
    if dtype.subdtype is not None:
        raise TypeError(f"dtype {dtype} has a shape of its own: put that into the array's shape")
    if dtype.kind in "SU" and dtype.itemsize == 0:
        return np.result_type(np.empty(0, dtype), *(np.asarray(value).astype(dtype) for value in values))
    if dtype.kind == "M" and _lacks_unit(dtype):
        return np.result_type(dtype, *(_as_numpy_times(np.asarray(value), dtype).astype(dtype) for value in values))
    if dtype.kind == "m" and _lacks_unit(dtype):
        units = {unit for value in values for unit in _units_of_durations(np.asarray(value), dtype)}
        if not units:
            raise ValueError(f"dtype {dtype} has no unit, and no value gives one: pass a dtype such as 'm8[s]'")
        return np.result_type(*units)
    return dtype


def _lacks_unit(dtype: DType) -> bool:
    return np.datetime_data(dtype)[0] == "generic"


def _units_of_durations(source: Array, dtype: DType) -> list[DType]:
    """The dtypes of the durations among the values. Numbers, text and NaT have no unit, so they give none."""
    if source.dtype.kind != "O":
        return [source.dtype] if source.dtype.kind == "m" else []
    durations = (value for value in source.flat if isinstance(value, timedelta | np.timedelta64))
    return [np.timedelta64(_as_numpy_time(duration, dtype)).dtype for duration in durations]


def as_item(value: object, dtype: DType, name: str) -> Array:
    """One value as a read-only 0-d array of `dtype`, or an error if that would change it by more than rounding."""
    item = np.zeros((), dtype)
    if dtype.kind == "O":
        item[()] = value
    elif dtype.names is not None and isinstance(value, tuple):
        if len(value) != len(dtype.names):
            raise ValueError(f"{name} has {len(value)} fields, but dtype {dtype} has {len(dtype.names)}")
        for field, part in zip(dtype.names, value, strict=True):
            inner = dtype[field]
            item[field] = convert(as_array(part, name), inner.base, name) if inner.shape else as_item(part, inner, name)
    else:
        source = as_array(value, name)
        if source.ndim:
            raise ValueError(f"{name} must be a single value, not of shape {source.shape}")
        item[...] = convert(source, dtype, name)
    item.flags.writeable = False
    return item


def default_item(number: int, dtype: DType, name: str) -> Array:
    """The dtype's own zero or one. Some dtypes of other packages lack it, such as int1, which holds only -1 and 0."""
    if dtype.isbuiltin == 2 and number_kind(dtype):
        return as_item(number, dtype, name)
    return np.ones((), dtype) if number else np.zeros((), dtype)


def convert(source: Array, dtype: DType, name: str) -> Array:
    """Cast an array, and refuse a cast that changes any value by more than float rounding."""
    if source.dtype == dtype or dtype.kind == "O":
        return source.astype(dtype, copy=False)
    if dtype.names is not None:
        return _convert_fields(source, dtype, name)
    shape, source = source.shape, source.reshape(-1)
    try:
        with np.errstate(all="ignore"):
            result, is_exact = _cast_numbers(source, dtype) if number_kind(dtype) else _cast_others(source, dtype)
    except OverflowError as error:
        raise OverflowError(f"{name} is out of range for dtype {dtype}: {error}") from None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} cannot be held in dtype {dtype}: {error}") from None
    if not is_exact.all():
        lost = source.item(int(is_exact.argmin()))
        whole = isinstance(lost, int) or (isinstance(lost, float) and lost.is_integer())
        error_type = OverflowError if whole and number_kind(dtype) in ("int", "float", "complex") else ValueError
        raise error_type(f"{name}: dtype {dtype} cannot hold {lost!r}")
    return result.reshape(shape)


def _convert_fields(source: Array, dtype: DType, name: str) -> Array:
    """Fields pair up by position, and a plain value goes into every field, as in NumPy."""
    fields = dtype.names or ()
    if source.dtype.names is not None and len(source.dtype.names) != len(fields):
        raise ValueError(f"{name} of dtype {source.dtype} cannot be held in dtype {dtype}")
    result = np.zeros(source.shape, dtype)
    for position, field in enumerate(fields):
        part = source[source.dtype.names[position]] if source.dtype.names else source
        part = convert(part, dtype[field].base, name)
        result[field] = part.reshape(part.shape + (1,) * (result[field].ndim - part.ndim))
    return result


def _cast_numbers(source: Array, dtype: DType) -> tuple[Array, Array]:
    """Cast to a numeric dtype. Also return a mask of the values that changed by no more than rounding."""
    kind, source_kind = number_kind(dtype), number_kind(source.dtype)
    if source.dtype.kind == "O":
        if not all(hasattr(value, "real") for value in source):
            raise TypeError("it is not a number")
        if kind in ("float", "complex"):
            return _cast_numbers(source.astype(complex), dtype)
    elif source_kind is None:
        raise TypeError(f"a value of dtype {source.dtype} is not a number")
    if source_kind == "complex" and kind != "complex":
        result, is_exact = _cast_numbers(source.real, dtype)
        return result, is_exact & (source.imag == 0)
    result = source.astype(dtype)
    if kind in ("float", "complex"):
        is_exact = (np.isfinite(result) == np.isfinite(source)) & (np.isnan(result) == np.isnan(source))
        if dtype.isbuiltin == 2:  # the smallest formats have no infinity, and saturate
            is_exact &= ~(abs(source.astype(complex)) > 1.25 * abs(result.astype(complex)) + 1)
        return result, is_exact
    # A value that wrapped around can survive the round trip, but then the cast has changed its sign.
    is_exact = (result.astype(source.dtype) == source) & ((result < 0) == (source < 0))
    if source_kind == "float" and dtype.kind in "iu":
        # Arm saturates, and the largest integer rounds back up to the float that overflowed.
        is_exact &= source < np.float64(np.iinfo(dtype.newbyteorder("=")).max + 1)
    return result, is_exact


def _cast_others(source: Array, dtype: DType) -> tuple[Array, Array]:
    """Cast to text, time or raw bytes. Also return a mask of the values that did not change."""
    source = _as_numpy_times(source, dtype)
    if {source.dtype.kind, dtype.kind} == {"m", "M"}:
        raise TypeError("a date and a duration are different things")
    result = source.astype(dtype)
    if dtype.kind in "SU":
        return result, result == source.astype(dtype.kind)
    if dtype.kind == "m" and source.dtype.kind in "SU":  # text can only count the dtype's own unit
        return result, np.ones(source.shape, bool)
    if dtype.kind in "mM":
        exact = source.astype(dtype.kind + "8") if source.dtype.kind in "OSU" else source
        is_exact = result.astype(exact.dtype) == exact
        if dtype.kind == "M" and exact is not source:  # text in fine units wraps around as it is parsed
            is_exact &= result.astype("M8[Y]") == source.astype("M8[Y]")
        return result, is_exact | (exact != exact)  # NaT differs from itself
    return result, np.full(source.shape, dtype.kind != "V" or source.itemsize <= dtype.itemsize)


def _as_numpy_times(source: Array, dtype: DType) -> Array:
    """Prepare objects for a cast to a time dtype. NumPy would silently drop pandas's nanoseconds and any time zone."""
    if source.dtype.kind != "O" or dtype.kind not in "mM":
        return source
    return np.array([_as_numpy_time(value, dtype) for value in source.flat], object).reshape(source.shape)


def _as_numpy_time(value: object, dtype: DType) -> Any:
    # NumPy warns about a NaT or a count that has no unit. Years are a safe unit, as any other wins in promotion.
    spells_nat = isinstance(value, str | bytes) and (not value or value.lower() in ("nat", b"nat"))
    # pandas's NaT is a `date`, even where it stands for a missing duration.
    if value is None or spells_nat or (isinstance(value, date) and value != value):
        return np.datetime64("NaT", "Y") if dtype.kind == "M" else np.array("NaT").astype(dtype)[()]
    if dtype.kind == "m" and isinstance(value, int | np.signedinteger | str) and not isinstance(value, np.timedelta64):
        return np.array(value).astype(dtype)[()]
    if not isinstance(value, date | timedelta):
        return value
    if isinstance(value, date) != (dtype.kind == "M"):
        raise TypeError("a date and a duration are different things")
    if getattr(value, "tzinfo", None) is not None:
        raise TypeError(f"{value} has a time zone, and NumPy's dates have none")
    return getattr(value, "asm8", value)
