"""Writing all the columns of a table as one result, for `get_dummies` and `OneHotEncoder`."""

from collections.abc import Sequence
from typing import Any, cast

from hotgather._host import kernels
from hotgather._host.rows import make_csr
from hotgather._rules.plans import OneHotOptions, OneHotPlan, one_hot_plans
from hotgather._rules.types import Array, DType
from hotgather._rules.values import Defaults

NO_COLUMN = -1

_ENCODE = OneHotOptions(False, None, 0, None, None, None, "fill", False, None, None, None, False, Defaults())


def encode_transposed(columns: list[Array], depths: Sequence[int], rows: int, dtype: DType) -> Array:
    """Encode the columns transposed, so that the result has a row for each class of each column."""
    plan = one_hot_plans(dtype, 1, *_ENCODE)
    result, first = kernels.kernels_for(plan).empty((sum(depths), rows), dtype), 0
    for column, depth in zip(columns, depths, strict=True):
        _encode(column, plan, (depth, rows), result[first : first + depth])
        first += depth
    return result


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
