"""What the compiled kernels may touch. Every way into them asks here, the shortcuts too; NumPy serves the rest."""

from hotgather._plans import DecodePlan, GatherPlan, OneHotPlan
from hotgather._types import DType


def moves(items: DType) -> bool:
    """Whether items are bare bits. Objects need reference counts, and `StringDType` points into an arena."""
    return not items.hasobject


def reads(indices: DType) -> bool:
    """Whether indices or labels have a C type."""
    return indices.isbuiltin != 2 and indices.char in "?bBhHiIlLqQnNfd"


def ranks(scores: DType) -> bool:
    """Whether the decoder knows how the bits of these numbers are ordered."""
    return scores.type.__name__ == "bfloat16" if scores.isbuiltin == 2 else scores.itemsize <= 8


def is_usable_for(plan: GatherPlan | OneHotPlan | DecodePlan, *indices: DType) -> bool:
    if isinstance(plan, DecodePlan):
        return ranks(plan.off.dtype)
    # Past 2**53, C could not compare a float label with `ignore_index` exactly.
    return moves(plan.fill.dtype) and abs(plan.rule.ignore or 0) < 2**53 and all(map(reads, indices))
