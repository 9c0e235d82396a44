"""What the table functions need from a library of tables, whether they are in memory or lazy."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from hotgather._adapters.registry import adapter_for
from hotgather._host.dummies import levels_in, sorted_levels
from hotgather._host.from_dummies import Decoded
from hotgather._rules.dummies import ColumnRule, DummyOptions
from hotgather._rules.labels.column import Column
from hotgather._rules.labels.forms import object_array
from hotgather._rules.labels.keys import key_of
from hotgather._rules.types import Array


class TableLibrary[Series, Frame](ABC):
    """pandas, Polars or Arrow. `Series` is its class of columns, and `Frame` its class of tables."""

    @abstractmethod
    def names(self, array: Series | Frame) -> list[Any] | None:
        """The column names of a table, or None for a single column."""

    @abstractmethod
    def columns(self, array: Series | Frame) -> list[Series]:
        """The columns of a table, or a list of just the given column."""

    @abstractmethod
    def is_encoded_by_default(self, column: Series) -> bool:
        """Whether `get_dummies` encodes the column without being asked: it has text, bytes or categories."""

    @abstractmethod
    def read_column(self, column: Series, words: list[str] | None = None) -> Column:
        """Read a column of labels.

        Pass `words` if the values will only be looked up or counted. The library may then factorize them first, where
        it is faster than our back end. The list has the values to expect, and may be empty.
        """

    def read_with_all_categories(self, column: Series) -> Column:
        """`read_column`, but a categorical column keeps the categories that it does not use."""
        return self.read_column(column)

    @abstractmethod
    def to_list(self, column: Series) -> list[object]: ...

    @abstractmethod
    def get_dummies(self, data: Series | Frame, options: DummyOptions) -> Frame: ...

    @abstractmethod
    def make_decoded_table(self, columns: Iterable[Decoded], dummies: Frame) -> Frame:
        """The result of `from_dummies` for this table of dummies."""

    @abstractmethod
    def make_encoded_table(self, encoded: Array, names: list[str], like: Frame) -> Frame:
        """A 2-D array as a table, whose rows are those of `like`."""

    def summarize_levels(self, values: Series, rule: ColumnRule) -> Any:
        """What `merge_levels` needs of one chunk of a column. It is no larger than the chunk's distinct values."""
        return levels_in(self.read_with_all_categories(values), rule)

    def merge_levels(self, summaries: list[Any], rule: ColumnRule, options: DummyOptions) -> list[object]:
        """The categories that give each chunk the dummies which the whole column would get. They are a summary too."""
        if len(summaries) == 1:  # this keeps the order of categories that a dtype lists
            return list(summaries[0])
        by_key = {key_of(level): level for levels in summaries for level in levels}
        return sorted_levels(object_array(by_key.values()), rule)[0]

    def rules(self, data: Series | Frame, options: DummyOptions) -> list[tuple[Series, ColumnRule]]:
        """The columns that `get_dummies` encodes, each with what the arguments say about it."""
        names, columns = self.names(data), self.columns(data)
        if names is None:
            return [(columns[0], options.column_rule(getattr(data, "name", None)))]
        is_text = list(map(self.is_encoded_by_default, columns))
        positions = options.encoded_positions(names, is_text)
        rules = options.table_rules([names[n] for n in positions], positions)
        return [(columns[rule.position], rule) for rule in rules]


type AnyTableLibrary = TableLibrary[Any, Any]


class LazyTable(ABC):
    """A Polars LazyFrame, or a Dask DataFrame or Series. Its own engine runs our functions on its chunks."""

    library: AnyTableLibrary  # of the chunks
    sample: Any  # a chunk with no rows

    @abstractmethod
    def summarize[Summary](
        self, function: Callable[[Any], Summary], positions: Sequence[int] | None = None
    ) -> Iterator[Summary]:
        """Read the table once, and yield `function(chunk)` for each chunk that has rows, in order.

        With `positions`, a chunk has only those columns.
        """

    @abstractmethod
    def map(self, function: Callable[[Any], Any]) -> object:
        """A lazy table whose chunks are `function(chunk)`. That keeps the rows, and takes a chunk that has none."""


def table_library(data: object) -> AnyTableLibrary | None:
    adapter = adapter_for(data)
    return adapter if isinstance(adapter, TableLibrary) else None


def lazy_table(data: object) -> LazyTable | None:
    adapter = adapter_for(data)
    table: LazyTable | None = None if adapter is None else adapter.as_lazy_table(data)
    return table


def library_of_chunk(chunk: object) -> AnyTableLibrary:
    library = table_library(chunk)
    if library is None:
        raise TypeError(f"a chunk of the table is a {type(chunk).__name__}, which hotgather cannot read")
    return library
