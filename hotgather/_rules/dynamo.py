"""Keeps `torch.compile` out of our code, which it would run on its own imitation of NumPy.

A call to us is then a graph break. The public `torch.compiler.disable` would slow down every call, compiled or not.
"""

import sys
import warnings

_is_out = False


def keep_dynamo_out() -> None:
    """Call it before a public call first uses NumPy. The compiler cannot trace it, so it takes effect at once."""
    global _is_out
    if _is_out or "torch._dynamo.eval_frame" not in sys.modules:
        return
    try:
        sys.modules["torch._dynamo.trace_rules"].add("hotgather")
    except (KeyError, AttributeError, TypeError) as error:
        warnings.warn(
            f"hotgather cannot tell this version of torch.compile to leave its code alone ({error}). "
            "Wrap each function that calls hotgather in `torch.compiler.disable`",
            RuntimeWarning,
            stacklevel=1,
        )
    _is_out = True
