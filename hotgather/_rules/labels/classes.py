"""Classes. How they are written decides what a label is: a character, a colour, or any one value."""

import re
import reprlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from hotgather._rules.arguments import as_count
from hotgather._rules.arrays import exact_array
from hotgather._rules.labels.alphabets import Alphabet, as_letters
from hotgather._rules.labels.keys import IGNORED, UNKNOWN, Keys, Time, is_missing, key_of, kind_of
from hotgather._rules.memo import Frozen
from hotgather._rules.types import Array

# Integers within this span are looked up in a table, inside the kernel. It covers every one- and two-byte label.
_TABLE_SPAN = 2**17
_BYTES_PER_CLASS = 400  # the memory of one class in all the dicts and tables, not counting its text
_OWN_KEYS = {str, bytes, int, bool}  # a label of one of these types is its own key
_SURROGATE = re.compile("[\ud800-\udfff]")
_COLLECTIONS = (list, tuple, set, frozenset, range, np.ndarray)


class Classes(Frozen):
    """Maps the key of each label (see `key_of`) to its column."""

    def __init__(
        self, labels: list[Any], columns: Iterable[object] | None = None, alphabet: Alphabet | None = None
    ) -> None:
        types = set(map(type, labels))
        self.alphabet, self.is_mapping = alphabet, columns is not None
        self.channels = channels_of(labels, types)
        if self.channels:
            keys: list[Any] = [None if is_missing(label) else tuple(map(int, label)) for label in labels]
        else:
            keys = labels if types <= _OWN_KEYS else list(map(_class_key, labels))
        numbers = range(len(keys)) if columns is None else [as_count(n, "a class's column") for n in columns]
        try:
            self.columns: dict[Any, int] = dict(zip(keys, numbers, strict=True))
        except TypeError as error:
            raise TypeError(f"each class must be hashable, or a colour of integers: {error}") from None
        if len(self.columns) < len(keys):
            raise ValueError(f"class {Counter(keys).most_common(1)[0][0]!r} is listed twice")
        if not keys:
            raise ValueError("classes is empty")

        self.depth = max(numbers) + 1
        self.types = set(map(type, keys)) - {type(None)}
        # One key of each type is enough to find the kinds, except that `Time` covers more than one kind.
        samples = keys if Time in self.types else dict(zip(map(type, keys), keys, strict=True)).values()
        self.kinds = {"numbers"} if self.channels else {kind_of(key) for key in samples if key is not None}
        self.are_integers = self.types <= {int, bool} or bool(self.channels)
        self.table, self.low = self._make_table()
        text = sum(len(key) for key in keys if isinstance(key, str | bytes)) if "text" in self.kinds else 0
        self.nbytes = _BYTES_PER_CLASS * len(keys) + 8 * text + (0 if self.table is None else self.table.nbytes)
        self._cache: dict[object, Any] = {}

    def __str__(self) -> str:
        if self.alphabet is not None:
            letters = "".join(islice(self.alphabet, 65))
            return repr(letters if len(letters) <= 64 else letters[:64] + "...")
        return reprlib.repr(list(islice(self.columns, 7)))

    def estimated_nbytes(self) -> int:
        """Each form of label that has been looked up has a table of its own, for each `ignore_index`."""
        tables = sum(len(cached.tables) for cached in list(self._cache.values()) if isinstance(cached, Keys))
        return self.nbytes * max(tables, 1)

    def _make_table(self) -> tuple[Array | None, int]:
        if self.alphabet is None and (self.channels or not self.are_integers or None in self.columns):
            return None, 0
        codes = list(self.columns if self.alphabet is None else map(ord, self.columns))
        low, high = min(codes), max(codes)
        if 0 <= low < 2**16:
            low = 0  # so that one- and two-byte labels can index the table with no subtraction
        if high - low >= _TABLE_SPAN or max(-low, high) >= 2**62:
            return None, 0
        table = np.full(high - low + 2, UNKNOWN, np.int64)
        table[np.array(codes, np.int64) - low] = list(self.columns.values())
        return table, low

    def ignored(self, ignore_index: object) -> tuple[Any, ...]:
        """The keys that give the fill value in any mode. None stands for missing labels; a character is its code."""
        if ignore_index is None and self.alphabet is None:
            return ()
        if type(ignore_index) in self.types and not self.channels:
            ignore_index = [ignore_index]
        given = as_ignore_list(ignore_index)
        if self.channels and given and all(isinstance(number, int | np.integer) for number in given):
            given = [given]
        keys = list(map(self._ignored_key, given))
        if self.alphabet is not None:
            keys += map(ord, self.alphabet._with_other_case(self.alphabet.unknown))
        else:  # a string and its UTF-8 bytes are the same label
            others = [_other_text_type(key) for key in keys if isinstance(key, str | bytes) and key not in self.columns]
            keys += [other for other in others if other in self.columns]
        return tuple(keys)

    def _ignored_key(self, label: object) -> object:
        if is_missing(label):
            return None
        if self.channels:
            if not isinstance(label, _COLLECTIONS) or channels_of([tuple(label)], {tuple}) != self.channels:
                raise TypeError(f"ignore_index must be colours of {self.channels} integers, not {label!r}")
            return tuple(map(int, label))
        key = key_of(label)
        if self.alphabet is not None and isinstance(key, str | bytes | int):
            if not isinstance(key, int) and len(key) != 1:
                raise ValueError(f"ignore_index must be one character, as the classes are, not {label!r}")
            return key if isinstance(key, int) else ord(key)
        if kind_of(key) not in self.kinds:
            raise TypeError(f"ignore_index={label!r} is not the same kind of label as the classes {self}")
        return key

    def keys(self, ignored: tuple[Hashable, ...]) -> Keys:
        """The look-up tables of these classes, in which the `ignored` keys map to IGNORED."""
        return self.cached(("keys", *ignored), lambda: Keys(self._with_ignored(ignored), self.depth))

    def _with_ignored(self, ignored: tuple[Hashable, ...]) -> dict[Any, int]:
        columns = self.columns if self.alphabet is None else {ord(key): n for key, n in self.columns.items()}
        return columns | dict.fromkeys(ignored, IGNORED) if ignored else columns

    def decoding_table(self, missing: object) -> Array:
        """The label of each column, followed by `missing`. A column that has no label also gets `missing`."""

        def make() -> Array:
            labels = [*(self.first_labels.get(column, missing) for column in range(self.depth)), missing]
            if not self.channels:
                return exact_array(labels)
            values: list[object] = []
            for label in labels:
                values.extend(np.broadcast_to(np.array(missing if label is None else label, object), self.channels))
            colours = exact_array(values)
            is_narrow = colours.dtype.kind == "i" and 0 <= colours.min() <= colours.max() < 256
            return colours.astype(np.uint8 if is_narrow else colours.dtype).reshape(-1, self.channels)

        return self.cached(("labels", type(missing), repr(missing)), make)

    def cached[Result](self, key: object, make: Callable[[], Result]) -> Result:
        """Cache the result of `make`, which takes a pass over the classes. Only a few results are kept."""
        cached: Result | None = self._cache.get(key)
        if cached is None:
            if len(self._cache) >= 4:
                self._cache.clear()
            cached = self._cache[key] = make()
        return cached

    @cached_property
    def first_labels(self) -> dict[int, Any]:
        """The first label of each column."""
        return {column: original_label(key) for key, column in reversed(self.columns.items())}

    @cached_property
    def words(self) -> list[str]:
        """The classes that are valid UTF-8, as text."""
        return [key for key in self.columns if type(key) is str and not _SURROGATE.search(key)]

    @cached_property
    def unlabelled_columns(self) -> list[int]:
        """The columns that decode as `missing`: those with no label, and for colours the column of None."""
        labels = self.first_labels
        return [n for n in range(self.depth) if n not in labels or (self.channels and labels[n] is None)]

    @cached_property
    def names(self) -> Array:
        """A name for each column: the first of the labels that share it, or None."""
        return exact_array(list(map(self.first_labels.get, range(self.depth))))

    def column_of(self, name: object) -> int | None:
        key = key_of(name)
        if self.alphabet is None:
            return self.keys(()).of_objects.get(key)
        return self.columns.get(as_letters(key) if isinstance(key, bytes) else key)

    def as_argument(self) -> Any:
        """A fresh value for the `classes` argument that gives these same classes."""
        if self.alphabet is not None:
            return self.alphabet
        labels = list(map(original_label, self.columns))
        return dict(zip(labels, self.columns.values(), strict=True)) if self.is_mapping else labels


def _class_key(label: object) -> object:
    """Like `key_of`, but a whole float stays a float, so that it decodes as one and a fraction is merely unknown."""
    key = key_of(label)
    return float(key) if key is not None and isinstance(label, float | np.float32 | np.float16) else key


def _other_text_type(key: str | bytes) -> str | bytes:
    return key.decode(errors="surrogateescape") if isinstance(key, bytes) else key.encode(errors="surrogatepass")


def original_label(key: object) -> Any:
    """The label that a key stands for, as the user wrote it."""
    return key.original if isinstance(key, Time) else key


def as_ignore_list(ignore_index: object) -> list[object]:
    """`ignore_index` as a list. It may be None, one label or a collection of labels."""
    if ignore_index is None:
        return []
    if isinstance(ignore_index, np.ndarray):
        return list(np.atleast_1d(ignore_index))
    return list(ignore_index) if isinstance(ignore_index, _COLLECTIONS) else [ignore_index]


def channels_of(labels: list[Any], types: set[type]) -> int:
    """The number of channels if the labels are colours, which are integer tuples of one length. Otherwise 0."""
    kinds = types - {type(None)}
    if not kinds or not all(issubclass(kind, tuple | list | np.ndarray) for kind in kinds):
        return 0
    colours = [label for label in labels if label is not None]
    are_integers = all(isinstance(number, int | np.integer) for colour in colours for number in colour)
    return len(colours[0]) if are_integers and len(set(map(len, colours))) == 1 else 0
