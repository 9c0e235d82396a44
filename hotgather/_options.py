"""A call's options, as the user gave them.

The public functions pass these fields one by one and in this order, which is much quicker than building a tuple.
"""

from typing import Any, NamedTuple

from hotgather._classes import Classes
from hotgather._defaults import Defaults


class GatherOptions(NamedTuple):
    operation: str  # the name of the public function
    axis: Any
    batch_dims: Any
    mode: Any
    wrap_negative: Any
    fill_value: Any


class OneHotOptions(NamedTuple):
    multi: bool
    depth: Any
    axis: Any
    on_value: Any
    off_value: Any
    dtype: Any
    mode: Any
    wrap_negative: Any
    ignore_index: Any
    fill_value: Any
    classes: Classes | None
    sparse: Any
    defaults: Defaults
