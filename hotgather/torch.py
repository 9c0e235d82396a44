"""Import this, and `torch.compile` takes hotgather's calls on tensors into its graph, with no break.

The compiler reads this file, and no other of ours. It finds a stand-in for each function, which puts the call into
the graph if PyTorch's operators can run it. Any other call stays a graph break.
"""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch._dynamo.guards import GuardBuilder
from torch._dynamo.source import AttrSource
from torch._dynamo.variables.builder import VariableBuilder
from torch.fx.experimental.symbolic_shapes import guard_scalar
from torch.utils._pytree import register_constant

import hotgather as hg
from hotgather._functions import Encoder
from hotgather._operations.placed import VALUES
from hotgather._rules.dynamo import keep_dynamo_out
from hotgather._settings import open_blocks

__all__: list[str] = []

_FUNCTIONS = ("one_hot", "multi_hot", "from_one_hot", "gather", "gather_elements", "take_along_axis", "gather_nd")
_SINGLE = (type(None), int, float, complex, str, type, torch.dtype, np.dtype)


def _holds(value: Any, kinds: Any) -> bool:
    """Whether it is of these kinds, or nested lists of them."""
    if isinstance(value, (list, tuple)):
        return all(_holds(item, kinds) for item in value)
    return isinstance(value, kinds)


def _fits(name: str, value: Any) -> bool:
    """Whether the argument can be part of a graph."""
    if name in ("data", "indices", "encoded"):
        parts = value if name == "indices" and isinstance(value, tuple) else [value]
        return all(isinstance(part, (torch.Tensor, np.ndarray)) or _holds(part, (int, float)) for part in parts)
    if name in ("sparse", "length"):
        return value is None or value is False
    if name == "classes" and isinstance(value, (list, tuple, range, dict)):
        return all(isinstance(label, int) for label in value)
    if name == "ignore_index":
        return _holds(value, _SINGLE)
    return isinstance(value, _SINGLE) or (isinstance(value, torch.Tensor) and (name in VALUES or name == "out"))


def _has_known_dtype(name: str, given: dict[str, Any]) -> bool:
    """Whether the result's dtype is the same in every run, and holds the values that are tensors, unseen."""
    dtype = given.get("dtype")
    for array in (given.get("out"), given.get("data")):
        dtype = array.dtype if dtype is None and isinstance(array, torch.Tensor) else dtype
    if dtype is None:
        return name not in ("one_hot", "multi_hot") or len(open_blocks) == 0
    is_float = isinstance(dtype, torch.dtype) and dtype.is_floating_point
    return all(is_float or given[key].dtype == dtype for key in VALUES if isinstance(given.get(key), torch.Tensor))


def _fixed(value: Any, is_inside: bool = False) -> Any:
    """A number in a list cannot be a symbol, so the compiler guards on its value."""
    if isinstance(value, (list, tuple)):
        items = [_fixed(item, True) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, dict):
        return {key: _fixed(item, True) for key, item in value.items()}
    return guard_scalar(value) if is_inside and isinstance(value, (int, float)) else value


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _in_graph(name: str, alphabet: Any, **given: Any) -> Any:
    if alphabet is not None:
        given["classes"] = hg.Alphabet(alphabet[0], ignore_case=alphabet[1], unknown=alphabet[2])
    return getattr(hg, name)(**given)


def _stand_in(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    parameters = inspect.signature(function).parameters.values()
    positional = tuple(each.name for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD)
    is_gather = "hot" not in name
    outside = torch.compiler.disable(
        lambda *arguments, **keywords: function(*arguments, **keywords),
        reason=f"this call of hotgather.{name} needs more than tensors, numbers and integer classes",
    )

    def stand_in(*arguments: Any, **keywords: Any) -> Any:
        given, alphabet = {**dict(zip(positional, arguments, strict=False)), **keywords}, None
        is_well_formed = len(given) == len(arguments) + len(keywords)
        if isinstance(given.get("classes"), hg.Alphabet) and not given["classes"]._is_bytes:
            classes = given.pop("classes")
            alphabet = classes.letters, classes.ignore_case, classes.unknown
        inputs = [given.get(each) for each in positional[: 1 + is_gather]]
        has_tensor = any(isinstance(value, torch.Tensor) for value in inputs)
        fits = is_well_formed and has_tensor and all(_fits(key, value) for key, value in given.items())
        if not (fits and _has_known_dtype(name, given)):
            return outside(*arguments, **keywords)
        fixed = {key: _fixed(value) for key, value in given.items() if key != "indices"}
        if "indices" in given:  # a whole part of `gather_nd` may be a symbol
            indices = given["indices"]
            is_in_parts = name == "gather_nd" and isinstance(indices, tuple)
            fixed["indices"] = tuple(map(_fixed, indices)) if is_in_parts else _fixed(indices)
        return _in_graph(name, alphabet, **fixed)

    return stand_in


def _read_the_stand_in(builder: Any, function: Any) -> Any:
    """`substitute_in_graph` would do this, but it refuses a compiled function."""
    builder.install_guards(GuardBuilder.ID_MATCH)
    return VariableBuilder(builder.tx, AttrSource(builder.source, "_stand_in"))(function._stand_in)


for _name in _FUNCTIONS:
    _function = getattr(hg, _name)
    _function._stand_in = _stand_in(_name, _function)
    VariableBuilder._id_dispatch()[id(_function)] = _read_the_stand_in

# An encoder is a constant of the graph.
_encode, _decode = Encoder.__call__, hg.OneHot.decode
_encode_in_graph = torch._dynamo.nonstrict_trace(lambda *arguments, **given: _encode(*arguments, **given))
_decode_in_graph = torch._dynamo.nonstrict_trace(lambda *arguments, **given: _decode(*arguments, **given))


def _is_for_graph(encoder: Any, value: Any, alphabets: bool) -> bool:
    if not (torch.compiler.is_dynamo_compiling() and isinstance(value, torch.Tensor)):
        return False
    plan, classes = encoder._plan, encoder._plan.classes
    has_numbers = classes is None or (alphabets if classes.alphabet else classes.are_integers and not classes.channels)
    return type(encoder) is hg.OneHot and bool(has_numbers) and not plan.sparse and plan.length is None


def _call(self: Any, indices: Any, *, out: Any = None) -> Any:
    if _is_for_graph(self, indices, alphabets=True):
        return _encode_in_graph(self, indices, **({} if out is None else {"out": out}))  # it takes no None
    return _encode(self, indices, out=out)


def _call_decode(self: Any, encoded: Any, *, missing: Any = None, join: bool = False) -> Any:
    if _is_for_graph(self, encoded, alphabets=False) and not join and isinstance(missing, (int, type(None))):
        return _decode_in_graph(self, encoded, **({} if missing is None else {"missing": missing}))
    return _decode(self, encoded, missing=missing, join=join)


keep_dynamo_out()
register_constant(hg.OneHot)
torch._dynamo.trace_rules.BUILTIN_INLINE_WHEN_CALLED.add(Path(__file__).as_posix())
_call.__doc__, _call_decode.__doc__ = _encode.__doc__, _decode.__doc__
hg.OneHot.__call__, hg.OneHot.decode = _call, _call_decode  # type: ignore[method-assign]
