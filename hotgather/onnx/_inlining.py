"""A graph as a flat list of nodes, with each call of a local function replaced by the function's body.

ONNX's own inliner drops the defaults of attributes, refuses a function at another opset, and has no limit on growth.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import onnx

from hotgather.onnx._limits import MAX_CALL_DEPTH, MAX_INLINED_PARTS, SLACK_BYTES, Budget

_STANDARD_DOMAINS = ("", "ai.onnx")

type _FunctionKey = tuple[str, str, str]  # the domain, name and overload
type _Attributes = dict[str, onnx.AttributeProto]
type _Scope = dict[str, int | None]  # the number of each tensor, or None for an input that the call left out


class Node(NamedTuple):
    """Tensors are numbered: first the graph's inputs and weights, then the result of each node."""

    proto: onnx.NodeProto  # its names are local to its graph or function, and attribute references are resolved
    opset: int
    inputs: dict[str, int]
    name: str  # the name of its result in the outermost caller


def inline(model: onnx.ModelProto, sources: Iterable[str]) -> tuple[list[Node], list[int]]:
    """Return the nodes, and the number of each of the graph's outputs."""
    scope: _Scope = {}
    for number, name in enumerate(sources):
        _define(scope, name, number)
    if not model.opset_import and model.ir_version >= 3:
        raise ValueError("it imports no opset")
    inliner = _Inliner(model, len(scope))
    inliner.add(model.graph.node, scope, _standard_opset(model, 1 if model.ir_version < 3 else None), {}, {}, ())
    return inliner.nodes, _find_outputs(scope, [info.name for info in model.graph.output])


class _Inliner:
    def __init__(self, model: onnx.ModelProto, source_count: int) -> None:
        self.nodes: list[Node] = []
        self._source_count = source_count
        self._functions = {_function_key(each.domain, each.name, each.overload): each for each in model.functions}
        if len(self._functions) < len(model.functions):
            raise ValueError("two of its functions have the same name")
        self._part_budget = Budget(MAX_INLINED_PARTS + sum(map(_count_parts, model.functions)))
        self._byte_budget = Budget(SLACK_BYTES + 2 * model.ByteSize())

    def add(
        self,
        nodes: Iterable[onnx.NodeProto],
        scope: _Scope,
        opset: int | None,
        arguments: _Attributes,
        output_names: Mapping[str, str],
        callers: tuple[_FunctionKey, ...],
    ) -> None:
        """Add the nodes of a graph or function. `arguments` are the attributes that the function was called with."""
        for node in nodes:
            inputs = [_find(scope, name) if name else None for name in node.input]
            outputs = [output_names.get(name) or name for name in node.output]
            attributes = self._resolve_attributes(node, arguments, callers)
            if (key := _function_key(node.domain, node.op_type, node.overload)) in self._functions:
                results = self._inline_call(key, inputs, outputs, attributes, opset, callers)
            else:
                results = [self._source_count + len(self.nodes)] * len(outputs)
                self.nodes.append(_make_node(node, opset, inputs, outputs, attributes))
            for name, number in zip(node.output, results, strict=False):
                if name:
                    _define(scope, name, number)

    def _resolve_attributes(
        self, node: onnx.NodeProto, arguments: _Attributes, callers: tuple[_FunctionKey, ...]
    ) -> _Attributes:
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
                self._spend(0, attributes[attribute.name].ByteSize())
        return attributes

    def _inline_call(
        self,
        key: _FunctionKey,
        inputs: list[int | None],
        outputs: list[str],
        attributes: _Attributes,
        opset: int | None,
        callers: tuple[_FunctionKey, ...],
    ) -> list[int]:
        function = self._functions[key]
        if key in callers:
            raise ValueError(f"function {function.name!r} calls itself")
        if len(callers) == MAX_CALL_DEPTH:
            raise ValueError(f"its functions are nested deeper than the limit of {MAX_CALL_DEPTH}")
        if len(inputs) > len(function.input) or len(outputs) > len(function.output):
            raise ValueError(f"function {function.name!r} is called with too many inputs or outputs")
        self._spend(_count_parts(function), function.ByteSize() + sum(map(len, outputs)))

        scope: _Scope = {}
        for position, name in enumerate(function.input):
            _define(scope, name, inputs[position] if position < len(inputs) else None)
        arguments = {default.name: default for default in function.attribute_proto} | attributes
        output_names = dict(zip(function.output, outputs, strict=False))
        self.add(function.node, scope, _standard_opset(function, opset), arguments, output_names, (*callers, key))
        return _find_outputs(scope, function.output[: len(outputs)])

    def _spend(self, parts: int, size: int) -> None:
        if not (self._part_budget.spend(parts) and self._byte_budget.spend(size)):
            limit = f"{MAX_INLINED_PARTS:,} nodes, inputs, outputs and attributes, or {SLACK_BYTES:,} bytes"
            raise ValueError(f"the calls of its functions add more than the limit of {limit}")


def _make_node(
    node: onnx.NodeProto, opset: int | None, inputs: list[int | None], outputs: list[str], attributes: _Attributes
) -> Node:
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
        if not name.startswith("__"):  # ONNX reserves these names for tools' own metadata
            proto.attribute.append(attribute)
            proto.attribute[-1].name = name
    given = {name: number for name, number in zip(node.input, inputs, strict=True) if number is not None}
    return Node(proto, opset or 0, given, outputs[0] if outputs else "")


def _function_key(domain: str, name: str, overload: str) -> _FunctionKey:
    return ("" if domain in _STANDARD_DOMAINS else domain), name, overload


def _count_parts(function: onnx.FunctionProto) -> int:
    bodies = sum(1 + len(node.input) + len(node.output) + len(node.attribute) for node in function.node)
    return bodies + sum(map(len, (function.input, function.output, function.attribute_proto, function.opset_import)))


def _standard_opset(owner: onnx.ModelProto | onnx.FunctionProto, default: int | None) -> int | None:
    """The version of the standard operators that a model or a function imports."""
    versions: list[int] = [opset.version for opset in owner.opset_import if opset.domain in _STANDARD_DOMAINS]
    return max(versions, default=default)


def _define(scope: _Scope, name: str, number: int | None) -> None:
    if not name or name in scope:
        raise ValueError(f"{name!r} is defined twice" if name else "an input or a weight has no name")
    scope[name] = number


def _find(scope: _Scope, name: str) -> int | None:
    if name not in scope:
        raise ValueError(f"{name!r} is used, but no input, weight or earlier node defines it")
    return scope[name]


def _find_outputs(scope: _Scope, names: Iterable[str]) -> list[int]:
    numbers = [_find(scope, name) for name in names]
    if None in numbers:
        raise ValueError("a function returns an input that its call left out")
    return [number for number in numbers if number is not None]
