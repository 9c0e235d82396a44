"""The names of an encoding's columns: which they get, and which class each stands for."""

import re
import reprlib
from collections.abc import Sequence

from hotgather._rules.labels.classes import Classes

_REMEDY = "Name each column after its class, or pass `.to_numpy()` to match them by position"
_UNNAMED = "unnamed_{}"
_INTEGER = re.compile("0|-?[1-9][0-9]*")


class TextNames(list[object]):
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


def _parse_names(names: TextNames, classes: Classes | None) -> list[object]:
    """The label that each name stands for: the reverse of `text_names`."""
    known: dict[str, object] = {}
    if classes is not None:
        known |= {_UNNAMED.format(column): None for column in set(range(classes.depth)) - {*classes.columns.values()}}
        # Where two labels are the same as text, the one that names a column wins.
        known |= {str(label): label for label in (*classes.columns, *classes.first_labels.values())}
    return [known.get(name, int(name) if _INTEGER.fullmatch(name) else name) for name in map(str, names)]


def column_order(names: Sequence[object], classes: Classes | None) -> list[int] | None:
    """The position of each of an encoder's columns among columns with these names, or None to keep their order.

    `names` is a list, in which None is a column with no name, or a `range` for pandas's default numbers.
    """
    positions = list(range(len(names)))
    if isinstance(names, TextNames):
        names = _parse_names(names, classes)
    if classes is None:
        if not any(isinstance(name, int | float) for name in names):
            return None  # such names come from text categories, which this encoder does not know
        columns = names
    else:
        named = {column for key, column in classes.columns.items() if key is not None}
        unnamed = iter(sorted(set(positions) - named))
        columns = [next(unnamed, None) if name is None else classes.column_of(name) for name in names]
    position_of = dict(zip(columns, positions, strict=True))
    order = [position_of[column] for column in positions if column in position_of]
    is_complete = len(order) == len(positions) and (classes is None or classes.depth == len(positions))
    has_default_names = names == range(len(names))

    if is_complete and order != positions and has_default_names:
        raise ValueError(
            f"the columns have pandas's default numbers, which may be positions or the classes {classes}. Pass "
            "`.to_numpy()` for positions, or give them an `Index` of the classes"
        )
    if is_complete:
        return None if order == positions else order
    if has_default_names or (classes is not None and "numbers" not in classes.kinds and names == positions):
        return None
    wanted = f"numbers 0 to {len(names) - 1}" if classes is None else classes
    raise ValueError(f"encoded has the columns {reprlib.repr(names)}, not one for each class of {wanted}. {_REMEDY}")
