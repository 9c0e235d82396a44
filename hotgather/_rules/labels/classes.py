"""Labels that are not class numbers: which column each one gets."""

import reprlib
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from hotgather._rules.arguments import as_count
from hotgather._rules.arrays import as_labels
from hotgather._rules.bounds import Rule, first_bad
from hotgather._rules.chunks import boxes
from hotgather._rules.errors import not_whole
from hotgather._rules.labels.text import as_words, character_codes
from hotgather._rules.memo import Frozen, Memo
from hotgather._rules.types import Array, DType, number_kind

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
        table = np.full(high - low + 2, _UNKNOWN, np.int64)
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
        read = character_codes if self.is_alphabet else as_words if self.is_text else as_labels
        labels = read(value)
        if self._table is not None:
            return labels, labels
        columns = self._by_key
        if ignore_index is not None:
            ignored = self.as_written(_as_label(ignore_index, "ignore_index"))
            columns = columns | dict.fromkeys(self._keys(ignored), _IGNORED)
        return _look_up(labels, columns, np.min_scalar_type(-self.depth - 1)), labels

    def _keys(self, label: Label) -> list[Any]:
        """The forms in which an array can hold a label."""
        if self.is_alphabet or isinstance(label, int):
            return [_code(label)]
        as_bytes = [label.encode("latin-1")] if max(label, default="") <= "\xff" else []
        return [label, *as_bytes, label.encode("utf-8", "surrogatepass")]

    @cached_property
    def _by_key(self) -> dict[Any, int]:
        return {key: column for label, column in self.columns.items() for key in self._keys(label)}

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
    if isinstance(classes, set | frozenset) or not isinstance(classes, Iterable):
        raise TypeError(f"classes must be a sequence, a string or a mapping, not {type(classes).__name__}")
    return known_classes(tuple(classes.tolist() if hasattr(classes, "tolist") else classes))


def _look_up(labels: Array, columns: dict[Any, int], dtype: DType) -> Array:
    """The column of each label, for classes that fit no table."""
    if number_kind(labels.dtype) == "float" and (position := first_bad(labels, 0, Rule("fill"))) is not None:
        raise not_whole(labels.item(position), position)
    found = np.empty(labels.shape, dtype)
    kind: Any = {"i": int, "u": int, "U": str, "S": bytes}.get(labels.dtype.kind)
    listed: list[Any] = sorted(key for key in columns if type(key) is kind) if labels.size > len(columns) else []
    keys = np.array(listed)
    # A search is quicker than a dict, where NumPy can hold the keys and compare them exactly.
    if listed and keys.tolist() == listed and np.result_type(keys, labels).kind in "iuUS":
        numbers = np.array([columns[key] for key in listed], dtype)
        for box in boxes(labels.shape):
            nearest = keys.searchsorted(labels[box])
            known = keys.take(nearest, mode="clip") == labels[box]
            found[box] = np.where(known, numbers.take(nearest, mode="clip"), _UNKNOWN)
        return found
    for box in boxes(labels.shape):
        chunk = labels[(*box, ...)]
        each = map(columns.get, chunk.ravel().tolist(), repeat(_UNKNOWN))
        found[box] = np.fromiter(each, dtype, chunk.size).reshape(chunk.shape)
    return found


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
