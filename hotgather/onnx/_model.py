"""Opens a `Model` pickled by hotgather 0.1, which calls `Model` here on the classes of `_graph.py`.

Every release must keep both modules under these names. Nothing else imports them.
"""

from hotgather.onnx import _api, _graph, _helpers, _program
from hotgather.onnx._module import compile_forward

# Such a pickle holds Python expressions, which call the public API and these helpers. Before a helper changes its
# arguments or its meaning, copy the old one here.
_HELPERS = {
    "_cast": _helpers._cast,
    "_cast_to_power": _helpers._cast_to_power,
    "_depth": _helpers._depth,
    "_expand": _helpers._expand,
    "_one_hot": _helpers._one_hot,
    "_parsed": _helpers._parsed,
    "_printed": _helpers._printed,
    "_reshape": _helpers._reshape,
    "_slice": _helpers._slice,
    "_truncated": _helpers._truncated,
}


def Model(old: _graph.Program) -> _api.Model:
    inputs, outputs = list(map(_port, old.inputs)), list(map(_port, old.outputs))
    program = _program.Program(old.doc, inputs, outputs, old.constants, old.steps)
    # The old pickle has no ONNX bytes, so the model is pickled again in the old format.
    return _api.Model(program, compile_forward(program, _HELPERS), (Model, (old,)))


def _port(old: _graph.Port) -> _program.Port:
    return _program.Port(old.info, _value(old.value), old.doc, None if old.default is None else _value(old.default))


def _value(old: _graph.Value) -> _program.Value:
    return _program.Value(old.variable, old.dtype, old.shape, owner=old.owner)
