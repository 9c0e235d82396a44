"""Keeps `torch.compile` out of our code, which it would run on its own imitation of NumPy.

A call to us is then a graph break. There are two ways, because the public one costs as much as a tiny call.
"""

import sys
import warnings
from collections.abc import Callable
from functools import wraps

_is_out = False


def keep_dynamo_out() -> None:
    """Have the compiler skip our own files. That is enough for the shortcuts, which call nothing else but NumPy.

    Call it before a public call first uses NumPy. The compiler cannot trace it, so it takes effect at once.
    """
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


def outside_compiler[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Turn the compiler off while the function runs, so that it leaves other libraries and generated code alone."""
    disabled: Callable[Arguments, Result] | None = None

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        nonlocal disabled
        if "torch._dynamo.eval_frame" not in sys.modules:
            return function(*arguments, **keywords)
        keep_dynamo_out()
        if disabled is None:
            disabled = sys.modules["torch"].compiler.disable(function)
        return disabled(*arguments, **keywords)

    return call
