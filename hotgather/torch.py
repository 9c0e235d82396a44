"""Import this, and `torch.compile` takes hotgather's calls into its graph, with no break."""

from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import register_constant

import hotgather as hg
from hotgather._functions import Encoder
from hotgather._rules.dynamo import keep_dynamo_out

__all__: list[str] = []

torch.compiler.allow_in_graph(
    [hg.one_hot, hg.multi_hot, hg.from_one_hot, hg.gather, hg.gather_elements, hg.take_along_axis, hg.gather_nd]
)
keep_dynamo_out()

# A method cannot be allowed in the graph. So while the compiler reads one, it hands over to a function that is, and
# the encoder is a constant of the graph.
_encode, _decode = Encoder.__call__, hg.OneHot.decode
_encode_in_graph = torch._dynamo.nonstrict_trace(lambda *arguments, **given: _encode(*arguments, **given))
_decode_in_graph = torch._dynamo.nonstrict_trace(lambda *arguments, **given: _decode(*arguments, **given))


def _call(self: Any, indices: Any, *, out: Any = None) -> Any:
    if torch.compiler.is_dynamo_compiling() and isinstance(indices, torch.Tensor):
        return _encode_in_graph(self, indices, **({} if out is None else {"out": out}))  # it takes no None
    return _encode(self, indices, out=out)


def _call_decode(self: Any, encoded: Any, *, missing: Any = None, join: bool = False) -> Any:
    if torch.compiler.is_dynamo_compiling() and isinstance(encoded, torch.Tensor) and not join:
        return _decode_in_graph(self, encoded, **({} if missing is None else {"missing": missing}))
    return _decode(self, encoded, missing=missing, join=join)


register_constant(hg.OneHot)
# This is the one file of ours that the compiler reads.
torch._dynamo.trace_rules.BUILTIN_INLINE_WHEN_CALLED.add(Path(__file__).as_posix())
_call.__doc__, _call_decode.__doc__ = _encode.__doc__, _decode.__doc__
hg.OneHot.__call__, hg.OneHot.decode = _call, _call_decode  # type: ignore[method-assign]
