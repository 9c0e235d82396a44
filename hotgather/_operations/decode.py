"""`from_one_hot`: from an encoding back to class numbers."""

from hotgather._rules.backend import Backend
from hotgather._rules.plans import DecodeOptions, decode_plans
from hotgather._rules.types import HasShape


def decode[OwnArray: HasShape, OwnLabels: HasShape](
    backend: Backend[OwnArray, OwnLabels], encoded: object, out: None, options: DecodeOptions
) -> object:
    if hasattr(encoded, "toarray"):
        raise TypeError("encoded is a sparse array: pass `.toarray()`, or read the columns from its `.indices`")
    scores = backend.read_array(encoded, "encoded")
    plan = decode_plans(backend.dtype_of(scores), len(scores.shape), *options)
    return backend.decode(scores, plan)
