"""The names of an encoding's columns: which they get, and which class each stands for."""

import reprlib
from typing import Any

from hotgather._rules.arrays import exact_array
from hotgather._rules.labels.classes import Classes
from hotgather._rules.types import Array

_REMEDY = "Name each column after its class, or pass `.to_numpy()` to match them by position"


def column_names(classes: Classes) -> Array:
    """A name for each column: the first of the labels that share it, or None."""
    return exact_array(list(map(classes.first_labels().get, range(classes.depth))))


def column_order(names: list[Any] | range, classes: Classes | None) -> list[int] | None:
    """Where each of an encoder's columns is among columns with these names, or None if each is in its place.

    A `range` stands for pandas's default numbers, and None for a column with no name.
    """
    places = list(range(len(names)))
    if classes is None:
        if not any(isinstance(name, int | float) for name in names):
            return None  # as from text categories, which this encoder does not know
        columns: list[Any] = list(names)
    else:
        unnamed = iter(sorted(set(places) - set(classes.columns.values())))
        labels = (classes.as_written(name) if isinstance(name, bytes) else name for name in names)
        columns = [next(unnamed, None) if label is None else classes.columns.get(label) for label in labels]
    place_of = dict(zip(columns, places, strict=True))
    order = [place_of[column] for column in places if column in place_of]
    is_complete = len(order) == len(places) and (classes is None or classes.depth == len(places))

    if is_complete and order != places and names == range(len(names)):
        raise ValueError(
            f"the columns have pandas's default numbers, which may be positions or the classes {classes}. Pass "
            "`.to_numpy()` for positions, or give them an `Index` of the classes"
        )
    if is_complete:
        return None if order == places else order
    if names == range(len(names)) or (classes is not None and classes.is_text and names == places):
        return None
    wanted = f"numbers 0 to {len(names) - 1}" if classes is None else classes
    raise ValueError(f"encoded has the columns {reprlib.repr(names)}, not one for each class of {wanted}. {_REMEDY}")
