"""The `classes` argument as `Classes`. Equal arguments share one, and so share its tables."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from hotgather._rules.arguments import lists_items
from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.labels.alphabets import Alphabet
from hotgather._rules.labels.classes import Classes, channels_of
from hotgather._rules.memo import Memo

_KEPT_BYTES, _KEPT_COUNT = 64 * 2**20, 128
_kept: dict[Hashable, Classes] = {}  # the least recently used first


@outside_compiler
def _from_letters(letters: str | bytes | Alphabet) -> Classes:
    alphabet = letters if isinstance(letters, Alphabet) else Alphabet(letters)
    return Classes(list(alphabet._columns), alphabet._columns.values(), alphabet)


alphabets = Memo(_from_letters)


def parse_classes(classes: Any) -> Classes:
    if type(classes) is np.ndarray and classes.dtype.kind in "iu" and classes.ndim:
        return _shared((classes.dtype, classes.shape, classes.tobytes()), lambda: Classes(classes.tolist()))
    if isinstance(classes, str | bytes | bytearray | Alphabet):
        return alphabets(classes)
    if isinstance(classes, set | frozenset) or not lists_items(classes):
        raise TypeError(f"classes must be a sequence, a string or a mapping, not {type(classes).__name__}")
    if hasattr(classes, "columns"):
        raise TypeError(f"classes is a {type(classes).__name__}: pass one of its columns, or `.to_numpy()` for colours")
    labels, columns = _listed(classes), tuple(classes.values()) if isinstance(classes, Mapping) else None
    types = set(map(type, labels))
    if types == {list}:
        labels, types = list(map(tuple, labels)), {tuple}
    # Other equal values, such as 1 and True or two spellings of one instant, would decode as each other.
    is_exact = types in ({str}, {bytes}, {int}, {str, type(None)}) or (types == {tuple} and channels_of(labels, types))
    if not is_exact or (columns is not None and set(map(type, columns)) != {int}):
        return Classes(labels, columns)
    return _shared((tuple(labels), columns), lambda: Classes(labels, columns))


def _shared(key: Hashable, make: Callable[[], Classes]) -> Classes:
    known = _kept.pop(key, None)
    _kept[key] = classes = known or make()
    # Other threads may change the dict meanwhile, so only copies of it are read.
    while not known and (
        len(_kept) > _KEPT_COUNT or sum(each.estimated_nbytes() for each in list(_kept.values())) > _KEPT_BYTES
    ):
        _kept.pop(next(iter(list(_kept)), None), None)
    return classes


def _listed(classes: Any) -> list[Any]:
    dtype = getattr(classes, "dtype", None)
    is_fine = getattr(dtype, "time_unit", None) == "ns" and not getattr(dtype, "time_zone", None)
    if is_fine or (isinstance(classes, np.ndarray) and classes.dtype.kind in "mM"):
        return list(np.asarray(classes))  # as a list, NumPy would give ints for nanoseconds, and Polars drop them
    convert = next((name for name in ("to_pylist", "tolist", "to_list") if hasattr(classes, name)), None)
    if convert is not None:
        return list(getattr(classes, convert)())
    return list(np.asarray(classes).tolist() if hasattr(classes, "__array__") else classes)
