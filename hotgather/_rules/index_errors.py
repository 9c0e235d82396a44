"""Finding and naming a bad index. A kernel only reports that it met one."""

import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from hotgather._rules.bounds import first_bad
from hotgather._rules.errors import ElementError, OutOfRangeError, not_whole_error
from hotgather._rules.labels.classes import Classes, original_label
from hotgather._rules.labels.forms import Labels
from hotgather._rules.labels.keys import is_missing
from hotgather._rules.plans import GatherPlan, OneHotPlan
from hotgather._rules.types import Array, Shape

_SHORT_REPR = reprlib.Repr()
_SHORT_REPR.maxstring = _SHORT_REPR.maxother = 100
_MODES = 'mode="fill", "clip" or "wrap"'
_CHANGED = "an index was out of range, and another thread has changed it since"


def make_index_error(data_shape: Shape, coordinates: Sequence[Array], plan: GatherPlan) -> OutOfRangeError:
    rule, layout = plan.rule, plan.layout
    bad = []
    for number, axis in enumerate(layout.indexed):
        position = first_bad(coordinates[number], data_shape[axis], rule)
        if position is not None:
            bad.append((position, number))
    if not bad:
        return OutOfRangeError(_CHANGED)
    position, number = min(bad)
    value, axis = int(coordinates[number][position]), layout.indexed[number]
    size = data_shape[axis]
    if value < 0 and size:
        remedy = _negative_index_hint(value, size)
    elif size == 0:
        remedy = f'Only mode="fill" or ignore_index={value} accepts an index into an empty axis.'
    else:
        remedy = f"If it marks padding, pass ignore_index={value}. To accept any index, pass {_MODES}."
    problem = f"is outside the range [{-size if rule.wrap_negative else 0}, {size}) of axis {axis}. {remedy}"
    return OutOfRangeError.about(value, f"index {value}", (*position, number) if layout.packed else position, problem)


def make_label_error(labels: Array | Labels, position: Shape | None, depth: int, plan: OneHotPlan) -> ElementError:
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
        own_column = "" if classes is None or classes.alphabet else ", or add None to the classes to give it a column"
        problem = f"is missing. Pass ignore_index=np.nan to give it no class{own_column}."
        return OutOfRangeError.about(value, "the label", position, problem)
    if isinstance(value, float | np.floating) and (classes is None or classes.are_integers):
        if not np.isfinite(value) or value != np.floor(value):
            return not_whole_error(value, position)
        value = int(value)
    if classes is not None:
        label = chr(value) if classes.alphabet is not None and 0 <= value < 0x110000 else original_label(value)
        text = _SHORT_REPR.repr(label)
        if isinstance(label, str) and (separator := _separator_in(label, classes)):
            remedy = f"It looks like several labels: split the text at {separator!r}, and pass the lists to multi_hot."
        else:
            remedy = f"Add it to them, or pass ignore_index={text} if it stands for no class."
        problem = f"is not one of the classes {classes}. {remedy}"
        return OutOfRangeError.about(label, f"label {text}", position, problem)
    value = int(value)
    if value < 0:
        remedy = _negative_index_hint(value, depth)
    elif value == depth:
        remedy = f"If it is a class, pass depth={depth + 1}. If it marks padding, pass ignore_index={value}."
    else:
        remedy = f'Pass mode="fill" or ignore_index={value} to accept it.'
    problem = f"is outside the range [{-depth if plan.rule.wrap_negative else 0}, {depth}). {remedy}"
    return OutOfRangeError.about(value, f"label {value}", position, problem)


def _negative_index_hint(value: int, size: int) -> str:
    """Suggest `ignore_index` first: a negative index is usually padding, which wrapping would turn into a real item."""
    remedy = f"If it marks padding, pass ignore_index={value}."
    return f"{remedy} Only if it is meant to count from the end, pass wrap_negative=True." if value >= -size else remedy


def _separator_in(label: str, classes: Classes) -> str | None:
    """Find a separator that splits the label into pieces that are all classes."""
    for separator in "|;,/ ":
        if separator in label and all(piece.strip() in classes.columns for piece in label.split(separator)):
            return separator
    return None
