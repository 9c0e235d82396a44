"""A Polars LazyFrame, which the streaming engine hands to us in batches.

Columns are chosen by position, and no value goes into an expression, so Polars never takes a user's text for a pattern.
"""

from collections.abc import Callable, Iterator, Sequence

import polars as pl

from hotgather._adapters.tables import LazyTable, library_of_chunk
from hotgather._rules.errors import CellError


class PolarsLazyTable(LazyTable):
    def __init__(self, frame: pl.LazyFrame) -> None:
        self._frame, self.sample = frame, pl.DataFrame(schema=frame.collect_schema())
        self.library = library_of_chunk(self.sample)

    def summarize[Summary](
        self, function: Callable[[pl.DataFrame], Summary], positions: Sequence[int] | None = None
    ) -> Iterator[Summary]:
        frame, rows = self._frame if positions is None else self._frame.select(pl.nth(positions)), 0
        for batch in frame.collect_batches(engine="streaming"):
            if batch.height:
                try:
                    yield function(batch)
                except CellError as error:
                    raise error.after_rows(rows) from None
            rows += batch.height

    def map(self, function: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.LazyFrame:
        row_name = "row"
        while row_name in self.sample.columns:
            row_name += "_"

        def run(batch: pl.DataFrame) -> pl.DataFrame:
            batch = batch.clone()
            rows = batch.drop_in_place(row_name)
            try:
                return function(batch)
            except CellError as error:
                raise error.after_rows(rows[0]) from None

        # The function needs all its columns, and a filter may be on one that it makes. So only a slice can pass it.
        return self._frame.with_row_index(row_name).map_batches(
            run,
            schema=function(self.sample).schema,
            streamable=True,
            predicate_pushdown=False,
            projection_pushdown=False,
            slice_pushdown=True,
        )
