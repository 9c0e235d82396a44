"""The steps that the back ends for devices and traces share."""

from typing import Any, NamedTuple

import numpy as np

from hotgather._operations.labels import numbered
from hotgather._rules.arrays import not_integers
from hotgather._rules.blame import bad_label
from hotgather._rules.bounds import first_bad
from hotgather._rules.errors import ElementError
from hotgather._rules.labels.keys import COLUMN_RULES
from hotgather._rules.place import Place
from hotgather._rules.plans import OneHotOptions, OneHotPlan
from hotgather._rules.types import Array, DType, number_kind

VALUES = ("on_value", "off_value", "fill_value")  # the options that may be the place's own arrays


class Call(NamedTuple):
    """Options for a plan, in which zeros stand for the values that are arrays; and those arrays."""

    options: Any
    arrays: dict[str, Any]


def as_call(place: Place, options: Any) -> Call:
    arrays: dict[str, Any] = {name: value for name in VALUES if place.owns(value := getattr(options, name, None))}
    for name, array in arrays.items():
        if array.ndim:
            raise ValueError(f"{name} must be a single value, not of shape {tuple(array.shape)}")
    zeros = {name: np.zeros((), place.numpy_dtype(array.dtype))[()] for name, array in arrays.items()}
    return Call(options._replace(**zeros), arrays)


def placed_indices(place: Place, parts: tuple[Any, ...]) -> tuple[Any, ...]:
    parts = tuple(place.from_indices(part) if isinstance(part, np.ndarray) else part for part in parts)
    for dtype in (place.numpy_dtype(part.dtype) for part in parts):
        if number_kind(dtype) != "int":
            raise not_integers(dtype)
    return parts


def refuse_encoding(plan: OneHotPlan, dtype: DType) -> None:
    """Raise if only the CPU can do it. `dtype` is the labels'."""
    classes, where = plan.classes, "labels that are on a device or being traced"
    if number_kind(dtype) not in ("int", "bool", "float"):
        raise TypeError(f"labels must be integers, bools or whole floats, not {dtype}")
    if classes is not None and classes.alphabet is not None and number_kind(dtype) != "int":
        raise TypeError(f"the classes are an alphabet, so the labels must be character codes, not {dtype}")
    if plan.sparse:
        raise TypeError(f"sparse=True builds a SciPy array, so it cannot take {where}")
    if classes is not None and (classes.channels or not (classes.are_integers or classes.alphabet)):
        raise TypeError(f"the classes of {where} must be integers or an alphabet, not {classes}")
    if plan.length is not None:
        raise TypeError(f"length pads strings, so it cannot take {where}")


def blame_label(labels: Array, options: OneHotOptions, plan: OneHotPlan, depth: int) -> ElementError:
    try:
        given = numbered(labels, options)
    except ElementError as error:  # a fraction
        return error
    rule = plan.rule if given.missing_column is None else COLUMN_RULES[plan.rule.mode]
    return bad_label(given.labels, first_bad(given.numbers, depth, rule), depth, plan)
