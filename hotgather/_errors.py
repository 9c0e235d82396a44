"""The errors for bad indices. A back end only reports that it met one; these find it and name it."""

from collections.abc import Sequence

import numpy as np

from hotgather._bounds import first_bad
from hotgather._dtypes import number_kind
from hotgather._plans import GatherPlan, OneHotPlan
from hotgather._types import Array, Shape

_CHANGED = "an index was out of range, and another thread has changed it since"


def _at(position: tuple[int, ...]) -> str:
    return f" at position {position}" if position else ""


def bad_index(data_shape: Shape, coordinates: Sequence[Array], plan: GatherPlan) -> IndexError:
    rule, layout = plan.rule, plan.layout
    found = [
        (position, number)
        for number, axis in enumerate(layout.indexed)
        if (position := first_bad(coordinates[number], data_shape[axis], rule)) is not None
    ]
    if not found:
        return IndexError(_CHANGED)
    position, number = min(found)
    value, axis = int(coordinates[number][position]), layout.indexed[number]
    size = data_shape[axis]
    if size == 0:
        remedy = 'Only mode="fill" accepts an index into an empty axis.'
    elif -size <= value < 0:
        remedy = "Pass wrap_negative=True to count it from the end."
    else:
        remedy = 'Pass mode="fill", "clip" or "wrap" to accept it.'
    return IndexError(
        f"index {value}{_at((*position, number) if layout.packed else position)} is outside the range "
        f"[{-size if rule.wrap_negative else 0}, {size}) of axis {axis}. {remedy}"
    )


def bad_label(labels: Array, shown: Array, depth: int, plan: OneHotPlan) -> IndexError | ValueError:
    """`labels` is what the back end read, and `shown` the same labels as the user wrote them."""
    position = first_bad(labels, depth, plan.rule)
    if position is None:
        return IndexError(_CHANGED)
    value = shown.item(position)
    if number_kind(labels.dtype) == "float":
        if not np.isfinite(value) or value != np.floor(value):
            return ValueError(f"label {value}{_at(position)} is not a whole number")
        value = int(value)
    if plan.classes is not None:
        label = plan.classes.as_written(value)
        nameable = isinstance(label, str if plan.classes.is_text else int)
        what = "a missing label" if plan.classes.is_alphabet and not nameable else f"label {label!r}"
        or_ignore = f" or ignore_index={label!r}" if nameable else ""
        return IndexError(
            f'{what}{_at(position)} is not one of the classes {plan.classes}. Pass mode="fill"{or_ignore} to accept it.'
        )
    from_end = ", or wrap_negative=True to count it from the end" if -depth <= value < 0 else ""
    return IndexError(
        f"label {int(value)}{_at(position)} is outside the range [{-depth if plan.rule.wrap_negative else 0}, {depth})."
        f' Pass mode="fill" or ignore_index={int(value)} to accept it{from_end}.'
    )
