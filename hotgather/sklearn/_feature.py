"""How one column of the input is encoded."""

from functools import cached_property

import numpy as np

from hotgather._host.tables import NO_COLUMN
from hotgather._rules.labels.forms import object_array
from hotgather._rules.types import Array
from hotgather.sklearn._categories import CategoryIndex

INFREQUENT = "infrequent_sklearn"


class Feature:
    """Maps the categories of one input column to columns of the result.

    Each category is a group of its own, except that the infrequent ones share the last group. Each group has a column,
    unless it is dropped.
    """

    def __init__(self, categories: Array, infrequent: Array | None = None, dropped: int | None = None) -> None:
        """`dropped` is the code of the category to drop."""
        self.index = CategoryIndex(categories)
        self.categories = categories.view()
        self.categories.flags.writeable = False  # it is public, and a change would leave the lookups out of date
        self.is_infrequent = np.zeros(len(categories), bool)
        if infrequent is not None:
            self.is_infrequent[self.index.find(infrequent)] = True
        self.has_infrequent = infrequent is not None
        self.group_count = int(np.count_nonzero(~self.is_infrequent)) + (1 if self.has_infrequent else 0)
        self.groups = np.where(self.is_infrequent, self.group_count - 1, (~self.is_infrequent).cumsum() - 1)
        self.drop(dropped)

    def drop(self, category: int | None) -> None:
        self.dropped_group = None if category is None else int(self.groups[category])
        self.depth = self.group_count
        # The code of an unknown value is -1, which indexes the extra item at the end.
        self.columns = np.concatenate([self.groups, [NO_COLUMN]])
        if self.dropped_group is not None:
            self.depth -= 1
            self.columns[self.columns == self.dropped_group] = NO_COLUMN
            self.columns[self.columns > self.dropped_group] -= 1

    def code_of(self, category: object) -> int:
        """Return the code of a category as the user wrote it, or -1. 0.1 also stands for the nearest float32."""
        wanted = object_array([category])
        code = int(self.index.find(wanted)[0])
        if code < 0 and self.categories.dtype.kind == "f" and isinstance(category, float):
            code = int(self.index.find(wanted.astype(self.categories.dtype))[0])
        return code

    def first_category(self) -> int:
        """Return the code of the first category in the first group."""
        return int(self.groups.argmin())

    def columns_of(self, codes: Array, unknown_is_infrequent: bool) -> Array:
        """Return the result's column for each category code."""
        if unknown_is_infrequent and self.has_infrequent:
            codes = np.where(codes < 0, self.is_infrequent.argmax(), codes)
        columns: Array = self.columns.take(codes)
        return columns

    @cached_property
    def labels(self) -> Array:
        """The label of each group."""
        if not self.has_infrequent:
            return self.categories
        return np.concatenate([self.categories[~self.is_infrequent], np.array([INFREQUENT], object)])

    def column_labels(self) -> Array:
        return self.labels if self.dropped_group is None else np.delete(self.labels, self.dropped_group)
