"""The names of an encoding's columns: which they get, and which class each stands for."""

import re
import reprlib
from typing import Any

from hotgather._rules.labels.classes import Classes

_REMEDY = "Name each column after its class, or pass `.to_numpy()` to match them by position"
_UNNAMED = "unnamed_{}"


class TextNames(list[str]):
    """The column names of a library that has only text for them, so that "7" may stand for 7."""


def text_names(classes: Classes | None, depth: int) -> list[str]:
    """A different name for each column, as text."""
    if classes is None:
        return list(map(str, range(depth)))
    first = classes.first_labels
    names = [str(first[column]) if column in first else _UNNAMED.format(column) for column in range(depth)]
    if len(set(names)) < depth:
        raise ValueError(f"the classes {classes} cannot name the columns of a table, since two are the same as text")
    return names


def _labels_named(names: TextNames, classes: Classes | None) -> list[Any]:
    """What each name stands for: the reverse of `text_names`."""
    known: dict[str, Any] = {}
    if classes is not None:
        known |= {_UNNAMED.format(column): None for column in set(range(classes.depth)) - {*classes.columns.values()}}
        # Where two labels are the same as text, the one that names a column wins.
        known |= {str(label): label for label in (*classes.columns, *classes.first_labels.values())}
    return [known.get(name, int(name) if re.fullmatch("0|-?[1-9][0-9]*", name) else name) for name in names]


def column_order(names: list[Any] | range, classes: Classes | None) -> list[int] | None:
    """Where each of an encoder's columns is among columns with these names, or None if each is in its place.

    A `range` stands for pandas's default numbers, and None for a column with no name.
    """
    places = list(range(len(names)))
    if isinstance(names, TextNames):
        names = _labels_named(names, classes)
    if classes is None:
        if not any(isinstance(name, int | float) for name in names):
            return None  # as from text categories, which this encoder does not know
        columns: list[Any] = list(names)
    else:
        named = {column for key, column in classes.columns.items() if key is not None}
        unnamed = iter(sorted(set(places) - named))
        columns = [next(unnamed, None) if name is None else classes.column_of(name) for name in names]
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
    if names == range(len(names)) or (classes is not None and "numbers" not in classes.kinds and names == places):
        return None
    wanted = f"numbers 0 to {len(names) - 1}" if classes is None else classes
    raise ValueError(f"encoded has the columns {reprlib.repr(names)}, not one for each class of {wanted}. {_REMEDY}")
