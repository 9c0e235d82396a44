"""Which labels are the same, which are missing, and the forms in which the kernels look them up."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np

from hotgather._rules.bounds import Rule
from hotgather._rules.types import Array, DType

# What a look-up gives for a label that has no column.
UNKNOWN, IGNORED = -1, -2
BROKEN = -3  # for a string that lies outside its buffers
COLUMN_RULES = {mode: Rule(mode, ignore=IGNORED) for mode in ("raise", "fill")}  # for looked-up labels

# The attoseconds in each unit of time that has a fixed length.
_DAY = 86_400 * 10**18
_TICKS = {"W": 7 * _DAY, "D": _DAY, "h": _DAY // 24, "m": 60 * 10**18}
_TICKS |= {unit: 1000 ** (6 - power) for power, unit in enumerate(["s", "ms", "us", "ns", "ps", "fs", "as"])}
_EPOCH, _NAIVE_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), datetime(1970, 1, 1), timedelta(microseconds=1)
ZONED_DATES, TIMES_OF_DAY = "dates with a time zone", "times of day"
# These are tuples, because building a union would take longer than the rest of `key_of`.
_KINDS: dict[str, tuple[type, ...]] = {
    "text": (str, bytes),
    "dates": (date, np.datetime64),
    "durations": (timedelta, np.timedelta64),
    "numbers": (Number, np.bool_),
}
_TIMES = (*_KINDS["dates"], *_KINDS["durations"])
_MAY_BE_NAN = (float, date, np.generic, Number)


@dataclass(order=True, slots=True)
class Time:
    """A date, a time or a duration, whatever its type and unit. Python's, NumPy's and pandas's do not hash alike."""

    kind: str
    attoseconds: int
    original: Any = field(default=None, compare=False)

    def __hash__(self) -> int:
        return hash(self.attoseconds)

    def __repr__(self) -> str:
        return repr(self.original)

    def __str__(self) -> str:
        return str(self.original)


def is_missing(label: object) -> bool:
    """None, NaN, NaT or `pd.NA`."""
    if isinstance(label, _MAY_BE_NAN):
        return bool(label != label)
    return label is None or type(label).__name__ == "NAType"


def kind_of(key: object) -> str:
    if isinstance(key, Time):
        return key.kind
    return next((kind for kind, types in _KINDS.items() if isinstance(key, types)), "objects")


def key_of(label: object) -> Any:
    """The canonical form of a label, which all equal labels share. A missing label's key is None."""
    if isinstance(label, str):
        return str.__str__(label)
    if isinstance(label, datetime) and label == label:
        return _datetime_key(label)
    if is_missing(label):
        return None
    if isinstance(label, time) and label.tzinfo is None:
        return Time(TIMES_OF_DAY, _datetime_key(datetime.combine(_EPOCH, label)).attoseconds, label)
    if isinstance(label, _TIMES):
        return _time_key(label)
    if isinstance(label, np.generic):
        label = label.item()
    return int(label) if isinstance(label, (float, np.longdouble)) and label.is_integer() else label


def _datetime_key(label: Any) -> Time:
    is_naive = label.tzinfo is None
    kind, unit = "dates" if is_naive else ZONED_DATES, getattr(label, "unit", None)
    if unit is None:
        return Time(kind, (label - (_NAIVE_EPOCH if is_naive else _EPOCH)) // _MICROSECOND * _TICKS["us"], label)
    try:  # pandas's subclass has nanoseconds, and counts them in UTC
        return Time(kind, label.value * _TICKS["ns"], label)
    except OverflowError:
        return Time(kind, int(label.asm8.view(np.int64)) * _TICKS[unit], label)


def _time_key(label: object) -> Time:
    kind = kind_of(label)
    value: Any = getattr(label, "asm8", label)  # keeps pandas's nanoseconds
    if isinstance(value, date):
        value = np.datetime64(value)
    elif kind == "durations":
        value = np.timedelta64(value)
    if kind != "durations" and np.datetime_data(value.dtype)[0] in "YM":
        value = value.astype("M8[D]")
    return Time(kind, int(value.astype(np.int64)) * _attoseconds_per_tick(value.dtype), label)


def _attoseconds_per_tick(dtype: DType) -> int:
    unit, count = np.datetime_data(dtype)
    if unit not in _TICKS:
        raise TypeError(f"labels of dtype {dtype} have no fixed length: give them a unit of weeks or less")
    return _TICKS[unit] * count


class Keys:
    """The column of each key, in the forms that the kernels read. Each form is made when it is first needed."""

    def __init__(self, columns: dict[Any, int], depth: int) -> None:
        self.columns, self.missing = columns, columns.get(None, UNKNOWN)
        self.dtype = np.dtype(np.int8 if depth < 128 else np.int32 if depth < 2**31 else np.int64)
        self.tables: dict[Hashable, Any] = {}  # where the kernels cache their look-up tables

    @cached_property
    def of_objects(self) -> dict[Any, int]:
        """A string also matches its UTF-8 bytes and the reverse, but a class of the label's own type wins."""
        return {**self._of_bytes, **self._of_text, **self.columns} if self._of_bytes else self.columns

    @cached_property
    def _of_bytes(self) -> dict[bytes, int]:
        encoded = {key.encode(errors="surrogatepass"): n for key, n in self.columns.items() if type(key) is str}
        return encoded | {key: column for key, column in self.columns.items() if type(key) is bytes}

    @cached_property
    def _of_text(self) -> dict[str, int]:
        decoded = {key.decode(errors="surrogateescape"): n for key, n in self.columns.items() if type(key) is bytes}
        return decoded | {key: column for key, column in self.columns.items() if type(key) is str}

    def of_form(self, form: str) -> dict[Any, int]:
        """`form` is "objects", "bytes", "text", or NumPy's kind "S" or "U", whose strings lose trailing zeros."""
        if form == "objects":
            return self.of_objects
        columns: dict[Any, int] = self._of_bytes if form in ("bytes", "S") else self._of_text
        if form not in ("S", "U"):
            return columns
        zero = b"\0" if form == "S" else "\0"
        stripped = {key.rstrip(zero): column for key, column in columns.items() if key.endswith(zero)}
        return stripped | columns if stripped else columns

    def of_dtype(self, dtype: DType, channels: int) -> tuple[Array, Array]:
        """The keys that a native dtype holds exactly, as a 2-D array, and their columns."""
        if dtype.kind in "SU":
            longest = dtype.itemsize // np.dtype(f"{dtype.kind}1").itemsize
            words = {key: column for key, column in self.of_form(dtype.kind).items() if len(key) <= longest}
            return np.array(list(words), dtype)[:, np.newaxis], np.array(list(words.values()), self.dtype)
        if dtype.kind in "mM":
            kind, tick = "dates" if dtype.kind == "M" else "durations", _attoseconds_per_tick(dtype)
            times = (key for key in self.columns if kind_of(key) == kind and key.attoseconds % tick == 0)
            pairs = [((key.attoseconds // tick,), self.columns[key]) for key in times]
        else:
            rows = ((key if isinstance(key, tuple) else (key,), column) for key, column in self.columns.items())
            pairs = [(row, n) for row, n in rows if len(row) == channels and all(isinstance(x, Number) for x in row)]
        storage = dtype
        if dtype.kind in "mM":
            storage = np.dtype(np.int64)
        elif dtype.kind == "b":
            storage = np.dtype(np.uint8)
        limits = np.finfo(storage) if storage.kind == "f" else np.iinfo(storage)
        low, high = np.array([limits.min, limits.max], storage).tolist()
        pairs = [
            (row, n)
            for row, n in pairs
            if all(x.imag == 0 and (low <= x.real <= high or _is_infinite(x, storage)) for x in row)
        ]
        keys = np.array([[x.real for x in row] for row, _ in pairs], storage).reshape(len(pairs), channels)
        exact = [tuple(key) == row for key, (row, _) in zip(keys.tolist(), pairs, strict=True)]
        return keys[exact], np.array([column for _, column in pairs], self.dtype)[exact]


def _is_infinite(number: complex, dtype: DType) -> bool:
    return dtype.kind == "f" and abs(number) == np.inf
