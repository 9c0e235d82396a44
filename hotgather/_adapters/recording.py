"""Refusing arrays that a trace or a gradient tape is recording, since it would miss what NumPy does with them."""

import sys
from collections import deque
from itertools import chain

from hotgather._adapters.registry import adapter_for, adapters
from hotgather._rules.arrays import nested_levels
from hotgather._rules.layout import MAX_RANK

SEQUENCES = (list, tuple, deque)


def refuse_recorded(value: object, name: str) -> None:
    """For a value that is read by other means than `read_array`, which has this check too."""
    if adapter := adapter_for(value):
        adapter.refuse_recorded(value, name)


def refuse_recorded_items(value: object, name: str) -> None:
    """The same for what lies inside lists, which NumPy reads by itself."""
    if isinstance(value, SEQUENCES) and _is_any_recording():
        for item in chain.from_iterable(nested_levels(list(value), MAX_RANK + 1)):
            refuse_recorded(item, f"an item of {name}")


def _is_any_recording() -> bool:
    """Only these two libraries let NumPy read an array that they are recording."""
    for library in ("torch", "tensorflow"):
        tensor_type = getattr(sys.modules.get(library), "Tensor", None)
        try:
            adapter = None if tensor_type is None else adapters[tensor_type]
        except ImportError:  # only a call that does have a tensor needs to hear of this, so its items are looked at
            return True
        if adapter is not None and adapter.is_recording():
            return True
    return False
