"""How one column of the input is encoded."""

from functools import cached_property
from typing import Any

import numpy as np

from hotgather._host.tables import NO_COLUMN
from hotgather._rules.types import Array
from hotgather.sklearn._categories import Places

INFREQUENT = "infrequent_sklearn"


class Feature:
    """Each category has a group: its own, or the last, which the infrequent share.

    Each group has a column of the result, unless it is dropped.
    """

    def __init__(self, categories: Array, infrequent: Array | None = None, dropped: int | None = None) -> None:
        """`dropped` is the number of a category."""
        self.categories, self.places = categories.view(), Places(categories)
        self.categories.flags.writeable = False  # users see it, and the tables below would miss a change
        self.is_rare = np.zeros(len(categories), bool)
        if infrequent is not None:
            self.is_rare[self.places.find(infrequent)] = True
        self.has_rare = infrequent is not None
        self.group_count = int(np.count_nonzero(~self.is_rare)) + self.has_rare
        self.groups = np.where(self.is_rare, self.group_count - 1, (~self.is_rare).cumsum() - 1)
        self.drop(dropped)

    def drop(self, category: int | None) -> None:
        self.dropped = None if category is None else int(self.groups[category])
        self.depth = self.group_count - (category is not None)
        # An unknown value has the last place, and so finds no column here.
        self.columns = np.concatenate([self.groups, [NO_COLUMN]])
        if self.dropped is not None:
            self.columns = np.where(
                self.columns == self.dropped, NO_COLUMN, self.columns - (self.columns > self.dropped)
            )

    def first_category(self) -> int:
        """That of the first group."""
        return int(self.groups.argmin())

    def columns_of(self, places: Array, joins_rare: bool) -> Array:
        """The column for each place among the categories. With `joins_rare`, an unknown value counts as infrequent."""
        if joins_rare and self.has_rare:
            places = np.where(places < 0, self.is_rare.argmax(), places)
        columns: Array = self.columns.take(places)
        return columns

    @cached_property
    def labels(self) -> Array:
        """Of the groups."""
        if not self.has_rare:
            return self.categories
        return np.concatenate([self.categories[~self.is_rare], np.array([INFREQUENT], object)])

    def column_labels(self) -> Any:
        return self.labels if self.dropped is None else np.delete(self.labels, self.dropped)
