"""A graph as a flat list of nodes, with each call of a local function replaced by the function's body.

ONNX's own inliner drops the defaults of attributes, refuses a function at another opset, and has no limit on growth.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import onnx

from hotgather.onnx._limits import CALL_DEPTH, INLINED_PARTS, SLACK, Budget

_STANDARD_DOMAINS = ("", "ai.onnx")


class Node(NamedTuple):
    """Tensors are numbered: first the graph's inputs and weights, then the result of each node."""

    proto: Any  # under the names of its own graph or function, and with the values of its attributes
    opset: int
    inputs: dict[str, int]
    name: str  # of its result, as the outermost caller knows it


def inline(model: Any, sources: Iterable[str]) -> tuple[list[Node], list[int]]:
    """Return the nodes, and the number of each of the graph's outputs."""
    scope: dict[str, int | None] = {}
    for number, name in enumerate(sources):
        _define(scope, name, number)
    if not model.opset_import and model.ir_version >= 3:
        raise ValueError("it imports no opset")
    inliner = _Inliner(model, len(scope))
    inliner.add(model.graph.node, scope, _opset(model, 1 if model.ir_version < 3 else None), {}, {}, ())
    return inliner.nodes, _results(scope, [info.name for info in model.graph.output])


class _Inliner:
    def __init__(self, model: Any, sources: int) -> None:
        self.nodes: list[Node] = []
        self._sources = sources
        self._functions = {_key(each.domain, each.name, each.overload): each for each in model.functions}
        if len(self._functions) < len(model.functions):
            raise ValueError("two of its functions have the same name")
        self._parts = Budget(INLINED_PARTS + sum(map(_parts, model.functions)))
        self._bytes = Budget(SLACK + 2 * model.ByteSize())

    def add(
        self,
        nodes: Iterable[Any],
        scope: dict[str, int | None],
        opset: int | None,
        arguments: Mapping[str, Any],
        names: Mapping[str, str],
        callers: tuple[Any, ...],
    ) -> None:
        """Add one body. `scope` has None for an input that the call left out, and `arguments` are its attributes."""
        for node in nodes:
            inputs = [_find(scope, name) if name else None for name in node.input]
            outputs = [names.get(name) or name for name in node.output]
            attributes = self._attributes(node, arguments, callers)
            if (key := _key(node.domain, node.op_type, node.overload)) in self._functions:
                results = self._call(key, inputs, outputs, attributes, opset, callers)
            else:
                results = [self._sources + len(self.nodes)] * len(outputs)
                self.nodes.append(_node(node, opset, inputs, outputs, attributes))
            for name, number in zip(node.output, results, strict=False):
                if name:
                    _define(scope, name, number)

    def _attributes(self, node: Any, arguments: Mapping[str, Any], callers: tuple[Any, ...]) -> dict[str, Any]:
        """The node's attributes by name. One that refers to an absent argument is itself absent."""
        if len({attribute.name for attribute in node.attribute}) < len(node.attribute):
            raise ValueError(f"a {node.op_type!r} node repeats an attribute")
        attributes = {}
        for attribute in node.attribute:
            if not attribute.ref_attr_name:
                attributes[attribute.name] = attribute
            elif not callers:
                raise ValueError(f"attribute {attribute.name!r} is a reference, but it is in no function")
            elif attribute.ref_attr_name in arguments:
                attributes[attribute.name] = arguments[attribute.ref_attr_name]
                self._grow(0, attributes[attribute.name].ByteSize())
        return attributes

    def _call(
        self,
        key: Any,
        inputs: list[int | None],
        outputs: list[str],
        attributes: dict[str, Any],
        opset: int | None,
        callers: tuple[Any, ...],
    ) -> list[int]:
        function = self._functions[key]
        if key in callers:
            raise ValueError(f"function {function.name!r} calls itself")
        if len(callers) == CALL_DEPTH:
            raise ValueError(f"its functions are nested deeper than the limit of {CALL_DEPTH}")
        if len(inputs) > len(function.input) or len(outputs) > len(function.output):
            raise ValueError(f"function {function.name!r} is called with too many inputs or outputs")
        self._grow(_parts(function), function.ByteSize() + sum(map(len, outputs)))

        scope: dict[str, int | None] = {}
        for position, name in enumerate(function.input):
            _define(scope, name, inputs[position] if position < len(inputs) else None)
        arguments = {default.name: default for default in function.attribute_proto} | attributes
        names = dict(zip(function.output, outputs, strict=False))
        self.add(function.node, scope, _opset(function, opset), arguments, names, (*callers, key))
        return _results(scope, function.output[: len(outputs)])

    def _grow(self, parts: int, size: int) -> None:
        if not (self._parts.spend(parts) and self._bytes.spend(size)):
            limit = f"{INLINED_PARTS:,} nodes, inputs, outputs and attributes, or {SLACK:,} bytes"
            raise ValueError(f"the calls of its functions add more than the limit of {limit}")


def _node(node: Any, opset: int | None, inputs: list[int | None], outputs: list[str], attributes: Any) -> Node:
    if opset is None and node.domain in _STANDARD_DOMAINS:
        raise ValueError("it imports no opset of the standard operators")
    proto = onnx.NodeProto()
    proto.CopyFrom(node)
    if node.domain in _STANDARD_DOMAINS:
        proto.domain = ""
    for position, number in enumerate(inputs):
        if number is None:
            proto.input[position] = ""
    del proto.attribute[:]
    for name, attribute in attributes.items():
        if not name.startswith("__"):  # ONNX leaves these to tools, for their own notes
            proto.attribute.append(attribute)
            proto.attribute[-1].name = name
    given = {name: number for name, number in zip(node.input, inputs, strict=True) if number is not None}
    return Node(proto, opset or 0, given, outputs[0] if outputs else "")


def _key(domain: str, name: str, overload: str) -> tuple[str, str, str]:
    return "" if domain in _STANDARD_DOMAINS else domain, name, overload


def _parts(function: Any) -> int:
    bodies = sum(1 + len(node.input) + len(node.output) + len(node.attribute) for node in function.node)
    return bodies + sum(map(len, (function.input, function.output, function.attribute_proto, function.opset_import)))


def _opset(owner: Any, default: int | None) -> int | None:
    """The version of the standard operators that a model or a function imports."""
    versions: list[int] = [opset.version for opset in owner.opset_import if opset.domain in _STANDARD_DOMAINS]
    return max(versions, default=default)


def _define(scope: dict[str, int | None], name: str, number: int | None) -> None:
    if not name or name in scope:
        raise ValueError(f"{name!r} is defined twice" if name else "an input or a weight has no name")
    scope[name] = number


def _find(scope: Mapping[str, int | None], name: str) -> int | None:
    if name not in scope:
        raise ValueError(f"{name!r} is used, but no input, weight or earlier node defines it")
    return scope[name]


def _results(scope: Mapping[str, int | None], names: Iterable[str]) -> list[int]:
    numbers = [_find(scope, name) for name in names]
    if None in numbers:
        raise ValueError("a function returns an input that its call left out")
    return [number for number in numbers if number is not None]
