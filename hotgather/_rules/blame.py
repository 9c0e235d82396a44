"""Finding and naming a bad index. A back end only reports that it met one."""

from collections.abc import Sequence

import numpy as np

from hotgather._rules.bounds import first_bad
from hotgather._rules.errors import ElementError, OutOfRangeError, not_whole
from hotgather._rules.plans import GatherPlan, OneHotPlan
from hotgather._rules.types import Array, Shape, number_kind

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


def bad_label(labels: Array, shown: Array, depth: int, plan: OneHotPlan) -> ElementError:
    """`labels` is what the back end read, and `shown` the same labels as the user wrote them."""
    position = first_bad(labels, depth, plan.rule)
    if position is None:
        return OutOfRangeError(_CHANGED)
    value = shown.item(position)
    if number_kind(shown.dtype) == "float":
        if not np.isfinite(value) or value != np.floor(value):
            return not_whole(value, position)
        value = int(value)
    if plan.classes is not None:
        label = plan.classes.as_written(value)
        nameable = isinstance(label, str if plan.classes.is_text else int)
        or_ignore = f" or ignore_index={label!r}" if nameable else ""
        problem = f'is not one of the classes {plan.classes}. Pass mode="fill"{or_ignore} to accept it.'
        if plan.classes.is_alphabet and label == -1:  # the code that stands in for no character
            return OutOfRangeError.about(None, "a missing label", position, problem)
        return OutOfRangeError.about(label, f"label {label!r}", position, problem)
    value = int(value)
    from_end = ", or wrap_negative=True to count it from the end" if -depth <= value < 0 else ""
    problem = (
        f"is outside the range [{-depth if plan.rule.wrap_negative else 0}, {depth}). "
        f'Pass mode="fill" or ignore_index={value} to accept it{from_end}.'
    )
    return OutOfRangeError.about(value, f"label {value}", position, problem)
