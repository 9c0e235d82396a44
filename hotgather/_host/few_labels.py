"""Fast path: convert a few labels to integer codes with a known depth, so that the shortcut can encode them.

Like a shortcut, this handles only the common cases, and leaves anything unusual to the general path.
"""

from typing import TypeGuard

import numpy as np

from hotgather._host import kernels
from hotgather._rules.labels.classes import Classes
from hotgather._rules.labels.keys import IGNORED
from hotgather._rules.plans import OneHotOptions
from hotgather._rules.types import Array, Shape

_MAX_LABELS = 4096


def few_labels_to_codes(labels: object, options: OneHotOptions) -> tuple[Array, tuple[object, ...]] | None:
    """For a call with no `depth`, return the codes and the option fields that encode them, or None to decline."""
    multi, _, axis, on, off, dtype, mode, wrap_negative, ignored, fill, classes, *rest = options
    if classes is None:
        if ignored is not None or not _is_small_array(labels, "iu"):
            return None
        largest = labels.item(labels.argmax())
        if largest < 0 or largest * labels.size >= 2**24:
            return None  # only the general path can name the label that makes a result too large
        return labels, (multi, largest + 1, *options[2:])  # the same options, with a depth
    if classes.alphabet is not None or classes.depth >= 2**31 or options.length is not None:
        return None
    if wrap_negative is not False or (ignored is not None and type(ignored) is not str):
        return None
    columns = _look_up(labels, classes, ignored)
    if columns is None or columns.item(columns.argmin()) < 0:
        return None
    ignored = None if ignored is None else IGNORED  # `fill_value` is accepted only if something is ignored
    return columns, (multi, classes.depth, axis, on, off, dtype, mode, wrap_negative, ignored, fill, None, *rest)


def _is_small_array(labels: object, kinds: str) -> TypeGuard[Array]:
    if type(labels) is not np.ndarray:
        return False
    return labels.dtype.kind in kinds and labels.dtype.isnative and 0 < labels.size <= _MAX_LABELS


def _look_up(labels: object, classes: Classes, ignored: object) -> Array | None:
    flat: list[str] | Array
    shape: Shape
    if classes.types == {str}:
        if type(labels) is str:
            flat, shape = [labels], ()
        elif type(labels) is list and 0 < len(labels) <= _MAX_LABELS and type(labels[0]) is str:
            flat, shape = labels, (-1,)
        elif _is_small_array(labels, "U"):
            flat, shape = labels.reshape(-1), labels.shape
        else:
            return None
    elif classes.are_integers and ignored is None and _is_small_array(labels, "iu"):
        if not classes.channels:
            flat, shape = labels.reshape(-1, 1), labels.shape
        elif labels.shape[-1:] == (classes.channels,):
            flat, shape = labels.reshape(-1, classes.channels), labels.shape[:-1]
        else:
            return None
    else:
        return None
    return kernels.active.look_up(classes.keys(() if ignored is None else (ignored,)), flat).reshape(shape)
