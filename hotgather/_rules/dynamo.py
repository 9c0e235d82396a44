# cython: annotation_typing=False
"""Keeps `torch.compile` out of our code, which it would run on its own imitation of NumPy.

This module is also compiled, as it is. The compiler then finds no Python frame to trace before it is turned off.
"""

import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_modules = sys.modules


def outside_compiler(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a call of the function a graph break. Every way into the Python code of this package needs it."""
    disabled: Callable[Arguments, Result] | None = None

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        nonlocal disabled
        # `torch.compiler.disable` would import the compiler, which takes seconds.
        if "torch._dynamo.eval_frame" not in _modules:
            return function(*arguments, **keywords)
        if disabled is None:
            disabled = _modules["torch"].compiler.disable(function)
        return disabled(*arguments, **keywords)

    return call
