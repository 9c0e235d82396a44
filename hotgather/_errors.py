"""The errors for bad indices. A back end only reports that it met one; these find it and name it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hotgather._bounds import first_bad
from hotgather._dtypes import number_kind
from hotgather._types import Array, Shape

if TYPE_CHECKING:
    from hotgather._plans import GatherPlan, OneHotPlan

_CHANGED = "an index was out of range, and another thread has changed it since"


class ElementError(Exception):
    """An error about one element of an input. An adapter that cut or turned the input can correct its position."""

    _wording: tuple[str, str]

    # The message alone must do: pickle, and PyTorch's data loader, make an error again from it.
    def __init__(self, message: str, position: Shape | None = None, value: Any = None) -> None:
        super().__init__(message)
        self.position, self.value = position, value

    @classmethod
    def about(cls, value: Any, subject: str, position: Shape, problem: str) -> Self:
        error = cls(f"{subject} at position {position} {problem}" if position else f"{subject} {problem}")
        error.position, error.value, error._wording = position, value, (subject, problem)
        return error

    def moved_to(self, position: Shape) -> Self:
        subject, problem = self._wording
        return self.about(self.value, subject, position, problem).with_traceback(self.__traceback__)

    def within_a_block(self) -> Self:
        """The error for a block whose place in the whole input is unknown."""
        subject, problem = self._wording
        return type(self)(f"{subject} at position {self.position} of a block {problem}", None, self.value)


class OutOfRangeError(ElementError, IndexError):
    """A label or an index is out of range, unknown or missing.

    Attributes:
        position: Where it is in the input, as a tuple; None if that is not known.
        value: The label or index.
    """


OutOfRangeError.__module__ = "hotgather"  # so that pickles name the public path


class NotWholeError(ElementError, ValueError):
    """A float label is a fraction, NaN or infinite."""


def not_whole(value: Any, position: Shape) -> NotWholeError:
    return NotWholeError.about(value, f"label {value}", position, "is not a whole number")


def bad_index(data_shape: Shape, coordinates: Sequence[Array], plan: "GatherPlan") -> OutOfRangeError:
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


def bad_label(labels: Array, shown: Array, depth: int, plan: "OneHotPlan") -> ElementError:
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
