"""Finding and naming a bad index. A back end only reports that it met one."""

import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from hotgather._rules.bounds import first_bad
from hotgather._rules.errors import ElementError, OutOfRangeError, not_whole
from hotgather._rules.labels.classes import shown
from hotgather._rules.labels.forms import Labels
from hotgather._rules.labels.keys import is_missing
from hotgather._rules.plans import GatherPlan, OneHotPlan
from hotgather._rules.types import Array, Shape

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 100
_CHANGED = "an index was out of range, and another thread has changed it since"


def bad_index(data_shape: Shape, coordinates: Sequence[Array], plan: GatherPlan) -> OutOfRangeError:
    rule, layout = plan.rule, plan.layout
    found = [
        (position, number)
        for number, axis in enumerate(layout.indexed)
        if (position := first_bad(coordinates[number], data_shape[axis], rule)) is not None
    ]
    if not found:
        return OutOfRangeError(_CHANGED)
    position, number = min(found)
    value, axis = int(coordinates[number][position]), layout.indexed[number]
    size = data_shape[axis]
    if size == 0:
        remedy = 'Only mode="fill" accepts an index into an empty axis.'
    elif -size <= value < 0:
        remedy = "Pass wrap_negative=True to count it from the end."
    else:
        remedy = 'Pass mode="fill", "clip" or "wrap" to accept it.'
    problem = f"is outside the range [{-size if rule.wrap_negative else 0}, {size}) of axis {axis}. {remedy}"
    return OutOfRangeError.about(value, f"index {value}", (*position, number) if layout.packed else position, problem)


def bad_label(labels: Array | Labels, position: Shape | None, depth: int, plan: OneHotPlan) -> ElementError:
    """`labels` are as the user wrote them, and `position` is that of the first bad one."""
    if position is None:
        return OutOfRangeError(_CHANGED)
    classes = plan.classes
    value: Any
    if classes is not None and classes.channels:
        value = tuple(labels.item((*position, channel)) for channel in range(classes.channels))
        value = None if any(map(is_missing, value)) else value
    else:
        value = labels.item(position)
    if is_missing(value):
        problem = 'is missing. Pass mode="fill" or ignore_index=np.nan to accept it.'
        return OutOfRangeError.about(value, "the label", position, problem)
    if isinstance(value, float | np.floating) and (classes is None or classes.are_integers):
        if not np.isfinite(value) or value != np.floor(value):
            return not_whole(value, position)
        value = int(value)
    if classes is not None:
        label = chr(value) if classes.alphabet is not None and 0 <= value < 0x110000 else shown(value)
        text = _SHORT.repr(label)
        problem = f'is not one of the classes {classes}. Pass mode="fill" or ignore_index={text} to accept it.'
        return OutOfRangeError.about(label, f"label {text}", position, problem)
    value = int(value)
    from_end = ", or wrap_negative=True to count it from the end" if -depth <= value < 0 else ""
    problem = (
        f"is outside the range [{-depth if plan.rule.wrap_negative else 0}, {depth}). "
        f'Pass mode="fill" or ignore_index={value} to accept it{from_end}.'
    )
    return OutOfRangeError.about(value, f"label {value}", position, problem)
