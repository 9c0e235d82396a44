"""Import this, and `torch.compile` takes hotgather's calls on tensors into its graph, with no break.

Each public function gets a substitute, which the compiler traces in its place. The substitute puts the call into the
graph if PyTorch's operators can run it. Any other call stays a graph break.
"""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.fx.experimental.symbolic_shapes import guard_scalar

import hotgather as hg
from hotgather._functions import Encoder
from hotgather._rules import torch_internals
from hotgather._rules.device import VALUE_OPTIONS
from hotgather._settings import open_dtype_contexts

__all__: list[str] = []

type _Arguments = dict[str, Any]  # by name

_ENCODINGS = ("one_hot", "multi_hot")
_GATHERS = ("gather", "gather_elements", "take_along_axis", "gather_nd")
_CONSTANT_TYPES = (type(None), int, float, complex, str, type, torch.dtype, np.dtype)


def _is_nested_in_lists(value: object, types: tuple[type, ...]) -> bool:
    """Whether it has one of these types, or is nested lists of such values."""
    if isinstance(value, (list, tuple)):
        return all(_is_nested_in_lists(item, types) for item in value)
    return isinstance(value, types)


def _can_be_in_graph(name: str, value: object) -> bool:
    if name in ("data", "indices", "encoded"):
        parts = value if name == "indices" and isinstance(value, tuple) else [value]
        return all(
            isinstance(part, (torch.Tensor, np.ndarray)) or _is_nested_in_lists(part, (int, float)) for part in parts
        )
    if name in ("sparse", "length"):
        return value is None or value is False
    if name == "classes" and isinstance(value, (list, tuple, range, dict)):
        return all(isinstance(label, int) for label in value)
    if name == "ignore_index":
        return _is_nested_in_lists(value, _CONSTANT_TYPES)
    if isinstance(value, torch.Tensor):
        return name in VALUE_OPTIONS or name == "out"
    return isinstance(value, _CONSTANT_TYPES)


def _has_known_dtype(function_name: str, arguments: _Arguments) -> bool:
    """Whether the result's dtype is the same in every run, and can hold any value that is given as a tensor."""
    dtype = arguments.get("dtype")
    for array in (arguments.get("out"), arguments.get("data")):
        if dtype is None and isinstance(array, torch.Tensor):
            dtype = array.dtype
    if dtype is None:
        return function_name not in _ENCODINGS or len(open_dtype_contexts) == 0
    if isinstance(dtype, torch.dtype) and dtype.is_floating_point:
        return True
    values = [arguments.get(name) for name in VALUE_OPTIONS]
    return all(value.dtype == dtype for value in values if isinstance(value, torch.Tensor))


def _guard_listed_numbers(value: object, is_listed: bool = False) -> object:
    """A number in a list cannot be a symbol, so this has the compiler guard on its value."""
    if isinstance(value, (list, tuple)):
        items = [_guard_listed_numbers(item, True) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, dict):
        return {key: _guard_listed_numbers(item, True) for key, item in value.items()}
    return guard_scalar(value) if is_listed and isinstance(value, (int, float)) else value


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _call_in_graph(function_name: str, alphabet: tuple[str, bool, str] | None, **arguments: object) -> object:
    """An `Alphabet` cannot be an argument of a graph's node, so it comes as its own arguments."""
    if alphabet is not None:
        letters, ignore_case, unknown = alphabet
        arguments["classes"] = hg.Alphabet(letters, ignore_case=ignore_case, unknown=unknown)
    return getattr(hg, function_name)(**arguments)


def _make_substitute(name: str, function: Callable[..., object]) -> Callable[..., object]:
    parameters = inspect.signature(function).parameters.values()
    positional_names = tuple(each.name for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD)
    input_names = positional_names[: 2 if name in _GATHERS else 1]
    call_outside_graph = torch.compiler.disable(
        lambda *positional, **keywords: function(*positional, **keywords),
        reason=f"this call of hotgather.{name} needs more than tensors, numbers and integer classes",
    )

    def substitute(*positional: object, **keywords: object) -> object:
        arguments: _Arguments = {**dict(zip(positional_names, positional, strict=False)), **keywords}
        is_well_formed = len(arguments) == len(positional) + len(keywords)
        alphabet = None
        if isinstance(arguments.get("classes"), hg.Alphabet) and not arguments["classes"]._is_bytes:
            classes = arguments.pop("classes")
            alphabet = classes.letters, classes.ignore_case, classes.unknown
        if not (
            is_well_formed
            and any(isinstance(arguments.get(each), torch.Tensor) for each in input_names)
            and all(_can_be_in_graph(key, value) for key, value in arguments.items())
            and _has_known_dtype(name, arguments)
        ):
            return call_outside_graph(*positional, **keywords)

        guarded: _Arguments = {}
        for key, value in arguments.items():
            if name == "gather_nd" and key == "indices" and isinstance(value, tuple):
                guarded[key] = tuple(map(_guard_listed_numbers, value))  # a whole coordinate may be a symbol
            else:
                guarded[key] = _guard_listed_numbers(value)
        return _call_in_graph(name, alphabet, **guarded)

    return substitute


for _name in (*_ENCODINGS, *_GATHERS, "from_one_hot"):
    _function = getattr(hg, _name)
    torch.compiler.substitute_in_graph(_function)(_make_substitute(_name, _function))


# An encoder is a constant of the graph. Its methods are replaced by ones that the compiler can trace.
_encode: Callable[..., object] = Encoder.__call__
_decode: Callable[..., object] = hg.OneHot.decode
_encode_in_graph = torch.compiler.nonstrict_trace(lambda *positional, **keywords: _encode(*positional, **keywords))
_decode_in_graph = torch.compiler.nonstrict_trace(lambda *positional, **keywords: _decode(*positional, **keywords))


def _joins_graph(encoder: Any, value: object, takes_alphabet: bool) -> bool:
    if not (torch.compiler.is_dynamo_compiling() and isinstance(value, torch.Tensor) and type(encoder) is hg.OneHot):
        return False
    plan, classes = encoder._plan, encoder._plan.classes  # type: ignore[attr-defined]
    if plan.sparse or plan.length is not None:
        return False
    if classes is None:
        return True
    return takes_alphabet if classes.alphabet else classes.are_integers and not classes.channels


def _traceable_call(self: object, indices: object, *, out: object = None) -> object:
    if _joins_graph(self, indices, takes_alphabet=True):
        return _encode_in_graph(self, indices, **({} if out is None else {"out": out}))  # it takes no None
    return _encode(self, indices, out=out)


def _traceable_decode(self: object, encoded: object, *, missing: object = None, join: bool = False) -> object:
    if _joins_graph(self, encoded, takes_alphabet=False) and not join and isinstance(missing, (int, type(None))):
        return _decode_in_graph(self, encoded, **({} if missing is None else {"missing": missing}))
    return _decode(self, encoded, missing=missing, join=join)


torch_internals.look_up(torch, "register_constant")(hg.OneHot)
for _name, _method in (("__call__", _traceable_call), ("decode", _traceable_decode)):
    _method.__name__, _method.__doc__ = _name, getattr(hg.OneHot, _name).__doc__  # pickle finds a method by its name
    setattr(hg.OneHot, _name, _method)
