"""From an encoding back to class numbers."""

from typing import Any

from hotgather._operations.backends import backend_for
from hotgather._rules.arrays import as_array
from hotgather._rules.out import delivered
from hotgather._rules.plans import DecodeOptions, decode_plans


def decode(encoded: Any, out: None, options: DecodeOptions) -> Any:
    if hasattr(encoded, "toarray"):
        raise TypeError("encoded is a sparse array: pass `.toarray()`, or read the columns from its `.indices`")
    encoded = as_array(encoded, "encoded")
    plan = decode_plans(encoded.dtype, encoded.ndim, *options)
    return delivered(backend_for(plan, encoded).decode(encoded, plan), None, out)
