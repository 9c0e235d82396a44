"""A Dask DataFrame or Series, whose partitions are pandas objects."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import pandas as pd
from dask.dataframe.utils import has_known_categories, make_meta

from hotgather._adapters.tables import LazyTable, library_of_chunk
from hotgather._rules.errors import CellError

type Partition = pd.DataFrame | pd.Series


class DaskLazyTable(LazyTable):
    def __init__(self, frame: dd.DataFrame | dd.Series) -> None:
        self._frame, self.sample = frame, _forget_unknown_categories(make_meta(frame))
        if self.sample.ndim == 2 and not self.sample.columns.is_unique:
            raise ValueError(f"the columns of a Dask DataFrame need different names, not {list(self.sample.columns)}")
        self.library = library_of_chunk(self.sample)

    def summarize[Summary](
        self, function: Callable[[Partition], Summary], positions: Sequence[int] | None = None
    ) -> Iterator[Summary]:
        frame = self._frame if positions is None or self.sample.ndim == 1 else self._frame.iloc[:, list(positions)]
        summarize = dask.delayed(partial(_summarize_partition, function))
        summaries = dask.compute(*(summarize(partition, number) for number, partition in enumerate(frame.to_delayed())))
        return (summary for summary in summaries if summary is not None)

    def map(self, function: Callable[[Partition], pd.DataFrame]) -> dd.DataFrame:
        def run(partition: Partition, partition_info: Any = None) -> pd.DataFrame:
            return _run_on_partition(function, partition, partition_info["number"])

        meta = function(self.sample)
        if self.sample.ndim == 2:  # a column that is kept may have unknown categories, which the sample forgot
            unknown = {name: dtype for name, dtype in self._frame.dtypes.items() if dtype != self.sample.dtypes[name]}
            meta = meta.astype({name: dtype for name, dtype in unknown.items() if name in meta})
        # Each partition gets the columns of `meta`, and Dask's own check of that fails on a name that is NaN.
        return self._frame.map_partitions(run, meta=meta, enforce_metadata=False)


def _forget_unknown_categories(meta: Partition) -> Partition:
    """Dask marks categories that it does not know with a stand-in, which must get no dummy."""
    if meta.ndim == 1:
        return meta.astype(object) if meta.dtype == "category" and not has_known_categories(meta) else meta
    unknown = [name for name, column in meta.items() if column.dtype == "category" and not has_known_categories(column)]
    return meta.astype(dict.fromkeys(unknown, object))


def _summarize_partition[Summary](
    function: Callable[[Partition], Summary], partition: Partition, number: int
) -> Summary | None:
    return _run_on_partition(function, partition, number) if len(partition) else None


def _run_on_partition[Result](function: Callable[[Partition], Result], partition: Partition, number: int) -> Result:
    try:
        return function(partition)
    except CellError as error:
        raise error.in_partition(number) from None
