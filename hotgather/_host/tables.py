"""Writing all the columns of a table as one result, for `get_dummies` and `OneHotEncoder`."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self, cast

import numpy as np

from hotgather._host import kernels
from hotgather._host.rows import make_csr
from hotgather._rules.plans import OneHotOptions, OneHotPlan, one_hot_plans
from hotgather._rules.types import Array, DType
from hotgather._rules.values import Defaults

NO_COLUMN = -1

_ENCODE = OneHotOptions(False, None, 0, None, None, None, "fill", False, None, None, None, False, Defaults())


class TagCodes(NamedTuple):
    """The cells that are on in an encoding whose rows may have several. A cell may be listed more than once."""

    columns: Array
    rows: Array
    row_count: int

    @classmethod
    def of(cls, columns: Array, rows: Array, row_count: int) -> Self:
        """Leave out the tags that have NO_COLUMN."""
        if columns.size and columns.min() < 0:
            has_column = columns >= 0
            columns, rows = columns[has_column], rows[has_column]
        return cls(columns, rows, row_count)

    def between(self, first: int, end: int) -> Self:
        """The cells in some of the columns, which are numbered from 0 again."""
        is_inside = (self.columns >= first) & (self.columns < end)
        return self._replace(columns=self.columns[is_inside] - first, rows=self.rows[is_inside])


type HotColumns = Array | TagCodes
"""The column that is on in each row, or NO_COLUMN; or else several for each row."""


def encode_transposed(columns: Sequence[HotColumns], depths: Sequence[int], rows: int, dtype: DType) -> Array:
    """Encode the columns transposed, so that the result has a row for each class of each column."""
    plan = one_hot_plans(dtype, 1, *_ENCODE)
    result, first = kernels.kernels_for(plan).empty((sum(depths), rows), dtype), 0
    for column, depth in zip(columns, depths, strict=True):
        block = result[first : first + depth]
        if isinstance(column, TagCodes):
            block[...] = plan.off
            block.reshape(-1)[column.columns * np.intp(rows) + column.rows] = plan.on
        else:
            _encode(column, plan, (depth, rows), block)
        first += depth
    return result


def rows_of_each_column(hot: HotColumns, depth: int) -> list[Array]:
    """For each column of an encoding, the rows in which it is on, in order."""
    if isinstance(hot, TagCodes):
        stride = np.intp(max(hot.row_count, 1))
        columns, rows = np.divmod(np.unique(hot.columns * stride + hot.rows), stride)
    else:
        rows = hot.argsort(kind="stable")
        columns = hot[rows]
    rows, offsets = rows.astype(np.int32), columns.searchsorted(np.arange(depth + 1, dtype=columns.dtype))
    return [rows[start:end] for start, end in pairwise(offsets.tolist())]


def encode_dense(table: Array, depth: int, dtype: DType) -> Array:
    """Encode from `table`, which has a row for each input column and holds column numbers of the result."""
    plan = one_hot_plans(dtype, 2, *_ENCODE._replace(multi=True, axis=-1))
    return _encode(table.T, plan, (table.shape[1], depth), None)


def encode_sparse(columns: Sequence[Array], depths: Sequence[int], dtype: DType, kind: str) -> Any:
    plan = one_hot_plans(dtype, 1, *_ENCODE._replace(sparse=True))
    return make_csr(*kernels.active.compress(columns, depths), plan.on, sum(depths), kind)


def _encode(labels: Array, plan: OneHotPlan, shape: tuple[int, int], out: Array | None) -> Array:
    result = kernels.kernels_for(plan, labels).one_hot(labels, plan, shape, out)
    return cast(Array, result)  # it is never None, because mode="fill" accepts any label
