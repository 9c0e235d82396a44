"""Classes. How they are written decides what a label is: a character, a colour, or any one value."""

import re
import reprlib
from collections import Counter
from collections.abc import Callable, Iterable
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
_BYTES_PER_CLASS = 400  # in all its dicts and tables, apart from its text
_OWN_KEYS = {str, bytes, int, bool}
_SURROGATE = re.compile("[\ud800-\udfff]")
_SEVERAL = (list, tuple, set, frozenset, range, np.ndarray)


class Classes(Frozen):
    """The column of each label, by its key."""

    def __init__(
        self, labels: list[Any], columns: Iterable[Any] | None = None, alphabet: Alphabet | None = None
    ) -> None:
        types = set(map(type, labels))
        self.alphabet, self.is_mapping, self.channels = alphabet, columns is not None, channels_of(labels, types)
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
        samples = keys if Time in self.types else dict(zip(map(type, keys), keys, strict=True)).values()
        self.kinds = {"numbers"} if self.channels else {kind_of(key) for key in samples if key is not None}
        self.are_integers = self.types <= {int, bool} or bool(self.channels)
        self.table, self.low = self._make_table()
        text = sum(len(key) for key in keys if isinstance(key, str | bytes)) if "text" in self.kinds else 0
        self.nbytes = _BYTES_PER_CLASS * len(keys) + 8 * text + (0 if self.table is None else self.table.nbytes)
        self._made: dict[Any, Any] = {}

    def __str__(self) -> str:
        if self.alphabet is not None:
            letters = "".join(islice(self.alphabet, 65))
            return repr(letters if len(letters) <= 64 else letters[:64] + "...")
        return reprlib.repr(list(islice(self.columns, 7)))

    def estimated_nbytes(self) -> int:
        """An estimate. Each form of label that has been looked up, with each `ignore_index`, has its own table."""
        tables = sum(len(made.tables) for made in list(self._made.values()) if isinstance(made, Keys))
        return self.nbytes * max(tables, 1)

    def _make_table(self) -> tuple[Array | None, int]:
        if self.alphabet is None and (self.channels or not self.are_integers or None in self.columns):
            return None, 0
        codes = list(self.columns if self.alphabet is None else map(ord, self.columns))
        # A table from zero serves byte labels with no subtraction.
        low, high = (0 if 0 <= min(codes) < 2**16 else min(codes)), max(codes)
        if high - low >= _TABLE_SPAN or max(-low, high) >= 2**62:
            return None, 0
        table = np.full(high - low + 2, UNKNOWN, np.int64)
        table[np.array(codes, np.int64) - low] = list(self.columns.values())
        return table, low

    def ignored(self, ignore_index: Any) -> tuple[Any, ...]:
        """The keys that give the fill value in any mode. None stands for missing labels; a character is its code."""
        if ignore_index is None and self.alphabet is None:
            return ()
        if type(ignore_index) in self.types and not self.channels:
            ignore_index = [ignore_index]
        given = several(ignore_index)
        if self.channels and given and all(isinstance(number, int | np.integer) for number in given):
            given = [given]
        keys = list(map(self._ignored_key, given))
        if self.alphabet is not None:
            keys += map(ord, self.alphabet._cases(self.alphabet.unknown))
        else:  # text and bytes meet as UTF-8
            twins = [_twin(key) for key in keys if isinstance(key, str | bytes) and key not in self.columns]
            keys += [twin for twin in twins if twin in self.columns]
        return tuple(keys)

    def _ignored_key(self, label: Any) -> Any:
        if is_missing(label):
            return None
        if self.channels:
            if not isinstance(label, _SEVERAL) or channels_of([tuple(label)], {tuple}) != self.channels:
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

    def keys(self, ignored: tuple[Any, ...]) -> Keys:
        """What a look-up needs, with these keys ignored."""
        return self.once(("keys", *ignored), lambda: Keys(self._with_ignored(ignored), self.depth))

    def _with_ignored(self, ignored: tuple[Any, ...]) -> dict[Any, int]:
        columns = self.columns if self.alphabet is None else {ord(key): n for key, n in self.columns.items()}
        return columns | dict.fromkeys(ignored, IGNORED) if ignored else columns

    def labels_with(self, missing: Any) -> Array:
        """The label of each column, and then `missing`, which also stands for the columns that have none."""

        def make() -> Array:
            labels = [*(self.first_labels.get(column, missing) for column in range(self.depth)), missing]
            if not self.channels:
                return exact_array(labels)
            colours = exact_array(
                [
                    n
                    for label in labels
                    for n in np.broadcast_to(np.array(missing if label is None else label, object), self.channels)
                ]
            )
            is_narrow = colours.dtype.kind == "i" and 0 <= colours.min() <= colours.max() < 256
            return colours.astype(np.uint8 if is_narrow else colours.dtype).reshape(-1, self.channels)

        return self.once(("labels", type(missing), repr(missing)), make)

    def once[Result](self, key: Any, make: Callable[[], Result]) -> Result:
        """Something that takes a pass over the classes. A few such are kept."""
        made: Result | None = self._made.get(key)
        if made is None:
            if len(self._made) >= 4:
                self._made.clear()
            made = self._made[key] = make()
        return made

    @cached_property
    def first_labels(self) -> dict[int, Any]:
        """The first label of each column."""
        return {column: shown(key) for key, column in reversed(self.columns.items())}

    @cached_property
    def words(self) -> list[str]:
        """The classes that are valid UTF-8, as text."""
        return [key for key in self.columns if type(key) is str and not _SURROGATE.search(key)]

    @cached_property
    def gaps(self) -> list[int]:
        """The columns that decode as `missing`: those with no label, and among colours that of None."""
        labels = self.first_labels
        return [n for n in range(self.depth) if n not in labels or (self.channels and labels[n] is None)]

    @cached_property
    def names(self) -> Array:
        """A name for each column: the first of the labels that share it, or None."""
        return exact_array(list(map(self.first_labels.get, range(self.depth))))

    def column_of(self, name: Any) -> int | None:
        key = key_of(name)
        return (
            self.keys(()).of_objects.get(key)
            if self.alphabet is None
            else self.columns.get(as_letters(key) if isinstance(key, bytes) else key)
        )

    def as_argument(self) -> Any:
        """A new `classes` that means the same."""
        if self.alphabet is not None:
            return self.alphabet
        labels = list(map(shown, self.columns))
        return dict(zip(labels, self.columns.values(), strict=True)) if self.is_mapping else labels


def _class_key(label: Any) -> Any:
    """A float stays one, so that it decodes as one, and a fraction among such classes is merely unknown."""
    key = key_of(label)
    return float(key) if key is not None and isinstance(label, float | np.float32 | np.float16) else key


def _twin(key: str | bytes) -> str | bytes:
    return key.decode(errors="surrogateescape") if isinstance(key, bytes) else key.encode(errors="surrogatepass")


def shown(key: Any) -> Any:
    return key.shown if isinstance(key, Time) else key


def several(ignore_index: Any) -> list[Any]:
    """One label or several, as a list."""
    if isinstance(ignore_index, np.ndarray):
        return list(np.atleast_1d(ignore_index))
    return [] if ignore_index is None else list(ignore_index) if isinstance(ignore_index, _SEVERAL) else [ignore_index]


def channels_of(labels: list[Any], types: set[type]) -> int:
    """The length of the classes, if they are integer tuples of one length; else 0."""
    kinds = types - {type(None)}
    if not kinds or not all(issubclass(kind, tuple | list | np.ndarray) for kind in kinds):
        return 0
    colours = [label for label in labels if label is not None]
    are_integers = all(isinstance(number, int | np.integer) for colour in colours for number in colour)
    return len(colours[0]) if are_integers and len(set(map(len, colours))) == 1 else 0
