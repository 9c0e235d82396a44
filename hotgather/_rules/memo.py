"""Remembering plans, so that a repeated call skips its checks."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.types import DType

_MAX_RESULTS, _MAX_RECENT = 128, 32
_MAX_BYTES, _MAX_LENGTH = 2**21, 2**10  # a larger argument is not cached
_MAX_TOTAL_BYTES = 2**24  # of the `Frozen` arguments that one function keeps, as they were when it met them
_EXACT_UNDER_EQUALITY = {type(None), bool, int, str, bytes, range}


class Frozen:
    """The base of our own immutable arguments, which are told apart by identity."""

    __slots__ = ()
    nbytes = 0


class _UncacheableError(Exception):
    pass


def _key(value: Any) -> tuple[object, ...]:
    """A key that tells apart what `==` does not: 0, 0.0, -0.0 and False give different results."""
    kind = type(value)
    if isinstance(value, Frozen) and value.nbytes > _MAX_BYTES:
        raise _UncacheableError
    if kind in (str, bytes, tuple) and len(value) > _MAX_LENGTH:
        raise _UncacheableError
    if kind in _EXACT_UNDER_EQUALITY or isinstance(value, type | Frozen):
        return kind, value
    if isinstance(value, tuple):
        return kind, *map(_key, value)
    if isinstance(value, np.dtype) and value.metadata is None and value.names is None and not value.hasobject:
        return kind, value, value.str  # M8[s] equals M8[1000ms]
    if kind in (float, complex) or (isinstance(value, np.generic) and not isinstance(value, np.void)):
        array = np.asarray(value)
        return kind, array.dtype.str, array.tobytes()
    raise _UncacheableError


def _is_cacheable(dtype: DType) -> bool:
    """Whether calls may share an item of this dtype. Field names are mutable, and objects must keep their identity."""
    return dtype.names is None and dtype.kind != "O"


class Memo[Result]:
    """A function that remembers its results for arguments that cannot change."""

    def __init__(self, make: Callable[..., Result], result_dtype: Callable[[Result], DType] | None = None) -> None:
        self._make, self._result_dtype = make, result_dtype
        self._results: dict[Hashable, Result] = {}
        self._nbytes = 0
        # A loop passes the very same objects, and their ids make a much quicker key. Holding them keeps the ids valid.
        self._by_ids: dict[Hashable, tuple[Result, tuple[object, ...]]] = {}

    def __call__(self, *arguments: object) -> Result:
        result = self._cached(arguments)
        return self._make(*arguments) if result is None else result

    @outside_compiler
    def get_if_cacheable(self, *arguments: object) -> Result | None:
        """For the shortcuts: the result, or None if the same objects could give another result later."""
        return self._cached(arguments)

    def _cached(self, arguments: tuple[object, ...]) -> Result | None:
        ids = tuple(map(id, arguments))
        if recent := self._by_ids.get(ids):
            return recent[0]
        try:
            key = _key(arguments)
        except _UncacheableError:
            return None
        result = self._results.get(key)
        if result is None:
            result = self._make(*arguments)
            if self._result_dtype and not _is_cacheable(self._result_dtype(result)):
                return None
            if len(self._results) >= _MAX_RESULTS or self._nbytes >= _MAX_TOTAL_BYTES:
                self._results, self._by_ids, self._nbytes = {}, {}, 0
            self._results[key] = result
            self._nbytes += sum(argument.nbytes for argument in arguments if isinstance(argument, Frozen))
        if len(self._by_ids) >= _MAX_RECENT:
            self._by_ids.clear()
        self._by_ids[ids] = result, arguments
        return result
