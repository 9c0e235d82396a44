"""Labels that are not class numbers: which column each one gets."""

import reprlib
from collections.abc import Iterable, Mapping, Set
from itertools import repeat
from typing import Any

import numpy as np

from hotgather._arguments import as_count
from hotgather._arrays import as_array, as_labels
from hotgather._bounds import Rule
from hotgather._chunks import boxes
from hotgather._memo import Frozen, Memo
from hotgather._types import Array

Label = int | str

# Labels within this span are looked up in a table, inside the kernel. It covers every one- and two-byte label.
_TABLE_SPAN = 2**17
# The columns that `Classes` gives to labels that it looks up itself.
_UNKNOWN, _IGNORED = -1, -2


class Classes(Frozen):
    """The column of each label. The labels are all ints or all strings."""

    def __init__(self, labels: Iterable[Any], columns: Iterable[Any] | None = None) -> None:
        names = [_as_label(label, "each class") for label in labels]
        numbers = range(len(names)) if columns is None else [as_count(n, "a class's column") for n in columns]
        self.columns: dict[Label, int] = {}
        for name, number in zip(names, numbers, strict=True):
            if name in self.columns:
                raise ValueError(f"class {name!r} is listed twice")
            self.columns[name] = number
        if not names:
            raise ValueError("classes is empty")
        if len(set(map(type, names))) > 1:
            raise TypeError("classes must be all integers or all strings, not a mix")
        self.depth = max(numbers) + 1
        self.is_text = isinstance(names[0], str)
        self.is_alphabet = all(isinstance(name, str) and len(name) == 1 for name in names)
        self._table, self._low = self._make_table()

    def __str__(self) -> str:
        return reprlib.repr(list(self.columns))

    def _make_table(self) -> tuple[Array | None, int]:
        if self.is_text and not self.is_alphabet:
            return None, 0
        codes = [_code(label) for label in self.columns]
        # A table from zero serves byte labels with no subtraction.
        low, high = (0 if 0 <= min(codes) < 2**16 else min(codes)), max(codes)
        if high - low >= _TABLE_SPAN or max(-low, high) >= 2**62:
            return None, 0
        table = np.full(high - low + 1, _UNKNOWN, np.int64)
        table[np.array(codes) - low] = list(self.columns.values())
        return table, low

    def rule(self, mode: str, ignore_index: Any) -> Rule:
        """The rule for the array that `prepare` gives."""
        ignore = None if ignore_index is None else self.as_written(_as_label(ignore_index, "ignore_index"))
        if ignore is not None and isinstance(ignore, str) != self.is_text:
            raise TypeError(f"ignore_index={ignore_index!r} is not the same kind of label as the classes {self}")
        if self.is_alphabet and isinstance(ignore, str) and len(ignore) != 1:
            raise ValueError(f"ignore_index must be one character, as the classes are, not {ignore!r}")
        if self._table is None:
            return Rule(mode, ignore=None if ignore is None else _IGNORED)
        return Rule(mode, ignore=None if ignore is None else _code(ignore), table=self._table, low=self._low)

    def as_written(self, label: Any) -> Any:
        """A label from `prepare` in the form that the classes have."""
        if isinstance(label, bytes):
            return label.decode("latin-1")
        return chr(label) if self.is_alphabet and isinstance(label, int) and 0 <= label < 0x110000 else label

    def prepare(self, value: Any, ignore_index: Any) -> tuple[Array, Array]:
        """The numbers that a back end reads, and the labels that they stand for."""
        read = _character_codes if self.is_alphabet else _words if self.is_text else as_labels
        labels = read(value)
        if self._table is not None:
            return labels, labels
        columns = dict(self.columns)
        if ignore_index is not None:
            columns[self.as_written(_as_label(ignore_index, "ignore_index"))] = _IGNORED
        return self._look_up(labels, columns), labels

    def _look_up(self, labels: Array, columns: dict[Any, int]) -> Array:
        if self.is_alphabet:
            columns = {ord(label): column for label, column in columns.items()}
        elif labels.dtype.kind == "S":
            columns = {label.encode(): column for label, column in columns.items()}
        found = np.empty(labels.shape, np.min_scalar_type(-self.depth))
        for box in boxes(labels.shape):
            chunk = labels[(*box, ...)]
            numbers = map(columns.get, chunk.ravel().tolist(), repeat(_UNKNOWN))
            found[box] = np.fromiter(numbers, found.dtype, chunk.size).reshape(chunk.shape)
        return found

    def first_labels(self) -> dict[int, Label]:
        """The first label of each column."""
        return {column: label for label, column in reversed(self.columns.items())}


known_classes = Memo(Classes)


def parse_classes(classes: Any) -> Classes:
    """The `classes` argument, as an object that equal arguments share."""
    if isinstance(classes, str):
        return known_classes(classes)
    if isinstance(classes, bytes | bytearray):
        return known_classes(classes.decode("latin-1"))
    if isinstance(classes, Mapping):
        return known_classes(tuple(classes.keys()), tuple(classes.values()))
    if isinstance(classes, Set) or not isinstance(classes, Iterable):
        raise TypeError(f"classes must be a sequence, a string or a mapping, not {type(classes).__name__}")
    return known_classes(tuple(classes.tolist() if hasattr(classes, "tolist") else classes))


def _as_label(label: Any, name: str) -> Label:
    if isinstance(label, str):
        return str.__str__(label)
    if isinstance(label, bytes):
        return label.decode("latin-1")
    if isinstance(label, int | np.integer | np.bool_) or (isinstance(label, float | np.floating) and label % 1 == 0):
        return int(label)
    raise TypeError(f"{name} must be an integer or a string, not {label!r}")


def _code(label: Label) -> int:
    return ord(label) if isinstance(label, str) else label


def _words(value: Any) -> Array:
    """Whole strings as labels. Lists stay objects, or NumPy would turn a None or a 1 into text."""
    labels = as_array(value, "indices")
    if labels.size and labels.dtype.kind not in "SUTO":
        raise TypeError(f"the classes are strings, but the labels have dtype {labels.dtype}")
    return labels if hasattr(value, "dtype") or labels.dtype.kind == "S" else np.array(value, dtype=object)


def _character_codes(value: Any) -> Array:
    """The code of each character. A string adds an axis, except that one-character items of a list are labels."""
    if isinstance(value, bytes | bytearray):
        return np.frombuffer(value, np.uint8)
    if isinstance(value, str):
        if value.isascii():
            return np.frombuffer(value.encode(), np.uint8)
        return np.frombuffer(value.encode("utf-32-le", "surrogatepass"), "<u4")
    if isinstance(value, list | tuple) and value and all(isinstance(row, str | bytes) for row in value):
        return _joined_codes(list(value), (len(value),))

    labels = as_array(value, "indices")
    if labels.dtype.kind in "OT" or (labels.dtype.kind in "SU" and not isinstance(value, np.ndarray)):
        return _joined_codes(np.array(value, dtype=object).ravel().tolist(), labels.shape)
    if labels.dtype.kind not in "SU":
        if labels.size and labels.dtype.kind not in "iu":
            raise TypeError(f"the classes are characters, but the labels have dtype {labels.dtype}")
        return as_labels(value)
    code = np.dtype("u1" if labels.dtype.kind == "S" else labels.dtype.byteorder + "u4")
    if labels.itemsize == code.itemsize:
        return labels.view(code)
    codes = labels[..., np.newaxis].view(code)
    if codes.size and not codes[..., -1].all():  # NumPy pads short strings with zeros
        return _joined_codes(labels.ravel().tolist(), labels.shape)
    return codes


def _joined_codes(strings: list[Any], shape: tuple[int, ...]) -> Array:
    if not all(isinstance(string, str | bytes) for string in strings):
        # Single labels, some of them missing: -1 is no character's code.
        if any(isinstance(string, str | bytes) and len(string) != 1 for string in strings):
            raise TypeError("the classes are characters, but the labels mix strings with other objects")
        return np.array([ord(s) if isinstance(s, str | bytes) else -1 for s in strings], np.int32).reshape(shape)
    lengths = set(map(len, strings))
    if len(lengths) > 1:
        raise ValueError(f"the sequences are ragged: their lengths run from {min(lengths)} to {max(lengths)}")
    length = max(lengths, default=1)
    text = "".join(string if isinstance(string, str) else string.decode("latin-1") for string in strings)
    return _character_codes(text).reshape(shape if length == 1 else (*shape, length))
