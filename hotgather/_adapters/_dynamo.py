"""Keeps `torch.compile` out of our code, which it would run on its own imitation of NumPy.

A call to us is then a graph break. The public `torch.compiler.disable` would slow down every call, compiled or not.
"""

import warnings
from typing import Any

from hotgather._adapters._imports import once_imported


def register_once_imported() -> None:
    once_imported("torch._dynamo", _register)


def _register(dynamo: Any) -> None:
    try:
        dynamo.trace_rules.add("hotgather")
    except (AttributeError, TypeError) as error:
        # To raise here would break the import of PyTorch's compiler for all its other users.
        warnings.warn(
            f"hotgather cannot tell this version of torch.compile to leave its code alone ({error}). "
            "Wrap each function that calls hotgather in `torch.compiler.disable`",
            RuntimeWarning,
            stacklevel=1,
        )
