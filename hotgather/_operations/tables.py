"""The core of `get_dummies` and `OneHotEncoder`: finding each column's values, and writing all columns as one result.

One pass over a column finds its distinct values. What those mean, their order and which are missing, is for the caller
to say, and it says so by giving each a number. So a library's own rules run on a few values, and never on the rows.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from hotgather._operations import backends
from hotgather._operations.rows import csr
from hotgather._rules.chunks import boxes
from hotgather._rules.labels.forms import Part, objects
from hotgather._rules.plans import GatherOptions, OneHotOptions, OneHotPlan, gather_plans, one_hot_plans
from hotgather._rules.types import Array, DType
from hotgather._rules.values import Defaults

NO_COLUMN = -1

_FEW = 2000  # rows, for which NumPy's `take` starts sooner than ours
_TAKE = GatherOptions("gather", 0, 0, "raise", None, None)
_ENCODE = OneHotOptions(False, None, 0, None, None, None, "fill", False, None, None, None, False, Defaults())
_CODE_DTYPES = [(2 ** (8 * size - 1) - 1, np.dtype(f"i{size}")) for size in (1, 2, 4, 8)]


class Factors(NamedTuple):
    codes: Array  # each row's place among the distinct values, or -1 for a null
    distinct: Any

    def has_nulls(self) -> bool:
        return bool(self.codes.size) and self.codes.item(self.codes.argmin()) < 0

    def counts(self) -> Array:
        """Of each distinct value, and then of the nulls."""
        size = len(self.distinct) + 1
        parts = (
            np.bincount(self.codes[box] + np.intp(1), minlength=size) for box in boxes((len(self.codes),), size + 2**16)
        )
        return np.roll(sum(parts, np.zeros(size, np.intp)), -1)

    def in_use(self) -> Factors:
        """Without the values that no row has."""
        codes, distinct = self
        if len(distinct) > len(codes):
            used = np.unique(codes[codes >= 0])
            return Factors(np.where(codes < 0, -1, used.searchsorted(codes)), distinct[used])
        is_used = self.counts()[:-1] > 0
        if is_used.all():
            return self
        return Factors(recoded(codes, np.append(is_used.cumsum() - 1, -1).astype(codes.dtype)), distinct[is_used])


def factorize(parts: Sequence[Part]) -> Factors:
    """Of one flat column. Objects that are missing, and NaN, are distinct values as any other."""
    values = parts[0].values if parts else []
    if isinstance(values, np.ndarray) and values.dtype.hasobject:
        parts = [Part(values.astype(object, copy=False))]
    return Factors(*backends.kernels.factorize(parts or [Part(objects([]))]))


def code_dtype(largest: int) -> DType:
    return next(dtype for limit, dtype in _CODE_DTYPES if largest < limit)


def recoded(codes: Array, numbers: Array, out: Array | None = None) -> Array:
    """`numbers[codes]`, so the last is that of a null."""
    if len(codes) < _FEW:
        return numbers.take(codes, out=out)
    plan = gather_plans(numbers.dtype, 1, 1, 0, *_TAKE)
    return cast(Array, backends.kernels.gather(numbers, [codes], plan, codes.shape, out))


def as_planes(columns: list[Array], depths: Sequence[int], rows: int, dtype: DType) -> Array:
    """A row for each class of each column."""
    plan = one_hot_plans(dtype, 1, *_ENCODE)
    result, first = backends.backend_for(plan).empty((sum(depths), rows), dtype), 0
    for column, depth in zip(columns, depths, strict=True):
        _encode(column, plan, (depth, rows), result[first : first + depth])
        first += depth
    return result


def as_rows(table: Array, depth: int, dtype: DType) -> Array:
    """`table` has the result's own column numbers, with a row for each column of the input."""
    plan = one_hot_plans(dtype, 2, *_ENCODE._replace(multi=True, axis=-1))
    return _encode(table.T, plan, (table.shape[1], depth), None)


def as_sparse(columns: Sequence[Array], depths: Sequence[int], dtype: DType, kind: str) -> Any:
    plan = one_hot_plans(dtype, 1, *_ENCODE._replace(sparse=True))
    return csr(*backends.kernels.compress(columns, depths), plan.on, sum(depths), kind)


def _encode(labels: Array, plan: OneHotPlan, shape: tuple[int, int], out: Array | None) -> Array:
    return cast(Array, backends.backend_for(plan, labels).one_hot(labels, plan, shape, out))  # "fill" accepts any
