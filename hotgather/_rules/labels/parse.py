"""The `classes` argument as `Classes`. Equal arguments share one, and so share its tables."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from hotgather._rules.arguments import is_iterable
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.labels.alphabets import Alphabet
from hotgather._rules.labels.classes import Classes, channels_of
from hotgather._rules.labels.keys import key_of
from hotgather._rules.memo import Memo

_MAX_CACHE_BYTES, _MAX_CACHE_ENTRIES = 64 * 2**20, 128
_cache: dict[Hashable, Classes] = {}  # the least recently used first


@outside_compiler
def _from_letters(letters: str | bytes | Alphabet) -> Classes:
    alphabet = letters if isinstance(letters, Alphabet) else Alphabet(letters)
    return Classes(list(alphabet._columns), alphabet._columns.values(), alphabet)


alphabets = Memo(_from_letters)


def parse_classes(classes: Any) -> Classes:
    if type(classes) is np.ndarray and classes.dtype.kind in "iu" and classes.ndim:
        return _cached((classes.dtype, classes.shape, classes.tobytes()), lambda: Classes(classes.tolist()))
    if isinstance(classes, str | bytes | bytearray | Alphabet):
        return alphabets(classes)
    if isinstance(classes, set | frozenset) or not is_iterable(classes):
        raise TypeError(f"classes must be a sequence, a string or a mapping, not {type(classes).__name__}")
    if hasattr(classes, "columns"):
        raise TypeError(f"classes is a {type(classes).__name__}: pass one of its columns, or `.to_numpy()` for colours")
    labels = _to_list(classes)
    columns = tuple(classes.values()) if isinstance(classes, Mapping) else None
    types = set(map(type, labels))
    if types == {list}:
        labels, types = list(map(tuple, labels)), {tuple}
    # Only these types can be cached. Other equal values, such as 1 and True, would decode as each other.
    is_exact = types in ({str}, {bytes}, {int}, {str, type(None)}) or (types == {tuple} and channels_of(labels, types))
    if not is_exact or (columns is not None and set(map(type, columns)) != {int}):
        return Classes(labels, columns)
    return _cached((tuple(labels), columns), lambda: Classes(labels, columns))


def as_category_list(given: Any, argument: str) -> list[object]:
    """Check a list of plain categories, in which nothing stands for a character, a colour or a missing value."""
    if (
        isinstance(given, str | bytes | set | frozenset | Mapping)
        or hasattr(given, "columns")
        or not is_iterable(given)
    ):
        raise TypeError(f"{argument} must be a list of values, in their order, not {given!r:.60}")
    categories = _to_list(given)
    try:
        counts = Counter(map(key_of, categories))
    except TypeError as error:
        raise TypeError(f"each of the {argument} must be hashable: {error}") from None
    if None in counts:
        raise ValueError(f"{argument} has a missing value. Leave it out: in get_dummies, dummy_na gives it a column")
    if len(counts) < len(categories):
        raise ValueError(f"{argument} has {counts.most_common(1)[0][0]!r} twice")
    return categories


def _cached(key: Hashable, make: Callable[[], Classes]) -> Classes:
    known = _cache.pop(key, None)
    _cache[key] = classes = known or make()
    if known is None:
        # Other threads may change the dict meanwhile, so only copies of it are iterated.
        while len(_cache) > _MAX_CACHE_ENTRIES or _cache_nbytes() > _MAX_CACHE_BYTES:
            oldest = next(iter(list(_cache)), None)
            _cache.pop(oldest, None)
    return classes


def _cache_nbytes() -> int:
    return sum(classes.estimated_nbytes() for classes in list(_cache.values()))


def _to_list(classes: Any) -> list[Any]:
    dtype = getattr(classes, "dtype", None)
    has_nanoseconds = getattr(dtype, "time_unit", None) == "ns" and not getattr(dtype, "time_zone", None)
    if has_nanoseconds or (isinstance(classes, np.ndarray) and classes.dtype.kind in "mM"):
        return list(np.asarray(classes))  # as a list, NumPy would give ints for nanoseconds, and Polars drop them
    for method in ("to_pylist", "tolist", "to_list"):
        if hasattr(classes, method):
            return list(getattr(classes, method)())
    return list(np.asarray(classes).tolist() if hasattr(classes, "__array__") else classes)
