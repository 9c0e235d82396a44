"""The walk over a graph that turns it into a program, and folds what is known at load."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnx

from hotgather._rules.types import Array
from hotgather.onnx._inference import check_node, count, elements, onnx_inference, refined
from hotgather.onnx._inlining import Node, inline
from hotgather.onnx._limits import DENSE_PER_BYTE, FOLDED_PER_BYTE, SLACK, Budget
from hotgather.onnx._module import RESERVED, evaluate
from hotgather.onnx._operators import ELSEWHERE, OPERATORS
from hotgather.onnx._program import SMALL, Port, Program, TensorInfo, Value
from hotgather.onnx._reading import (
    blaming,
    check_rank,
    location_of,
    read_dtype,
    read_shape,
    read_sparse,
    read_tensor,
    read_text,
    read_type,
)
from hotgather.onnx._storage import Stored
from hotgather.onnx._text import Names, names_in

# About what a string costs beside its letters.
_STRING_BYTES = 64


def translate(stored: Stored) -> Program:
    model = onnx.load_from_string(stored.model)
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    weights |= {sparse.values.name: sparse for sparse in graph.sparse_initializer}
    # Before IR version 4 every weight had to be listed as an input, which did not make it one.
    declared = [info for info in graph.input if model.ir_version >= 4 or info.name not in weights]
    parameters = dict.fromkeys(info.name for info in declared)
    sources = [*(info.name for info in declared), *(name for name in weights if name not in parameters)]
    with blaming("the model is invalid or truncated"):
        if not graph.output:
            raise ValueError("it has no graph with outputs")
        if len(weights) < len(graph.initializer) + len(graph.sparse_initializer):
            raise ValueError("two of its initializers have the same name")
        nodes, results = inline(model, sources)
    _refuse_other_operators(nodes)

    walk = _Walk(stored, Names(RESERVED, map(read_text, parameters)))
    inputs = {info.name: walk.add_input(info) for info in sorted(declared, key=lambda info: info.name in weights)}
    named = {name: port.value for name, port in inputs.items()}
    for name, tensor in weights.items():
        with blaming(f"initializer {name!r}"):
            weight = walk.add_tensor(name, tensor)
            if name in inputs:
                inputs[name] = _with_default(inputs[name], weight)
            else:
                named[name] = weight
    values = [named[name] for name in sources]
    for node in nodes:
        with blaming(f"{node.proto.op_type} node {node.proto.name or node.name!r}"):
            values.append(walk.add_node(node, {name: values[number] for name, number in node.inputs.items()}))
    outputs = [_output(info, values[number]) for info, number in zip(graph.output, results, strict=True)]

    doc = "\n\n".join(read_text(text) for text in (model.doc_string, graph.doc_string) if text)
    return _pruned(Program(doc, list(inputs.values()), outputs, walk.constants, walk.steps))


def _refuse_other_operators(nodes: list[Node]) -> None:
    protos = (node.proto for node in nodes)
    used = dict.fromkeys(f"{proto.domain}.{proto.op_type}" if proto.domain else proto.op_type for proto in protos)
    if others := [repr(name) for name in used if name not in OPERATORS and name != "Constant"]:
        raise NotImplementedError(f"unsupported operator{'s' * (len(others) > 1)} {', '.join(others)}. {ELSEWHERE}")


class _Walk:
    def __init__(self, stored: Stored, names: Names) -> None:
        self.constants: dict[str, Array] = {}
        self.steps: dict[str, str] = {}
        self._names = names
        self._external_data = stored.external_data
        self._located: dict[str, Value] = {}  # many nodes may hold the same large tensor
        self._folding = Budget(SLACK + FOLDED_PER_BYTE * stored.size)
        self._densifying = Budget(SLACK + DENSE_PER_BYTE * stored.size)

    def add_input(self, info: Any) -> Port:
        with blaming(f"input {info.name!r}"):
            if not isinstance(info.name, str):
                raise ValueError("its name is not UTF-8")
            tensor = TensorInfo(info.name, *read_type(info.type))
        value = Value(self._names.parameter(info.name), tensor.dtype, tensor.shape)
        return Port(tensor, value, read_text(info.doc_string))

    def add_tensor(self, name: str, tensor: Any) -> Value:
        if isinstance(tensor, onnx.SparseTensorProto):
            return self._add_constant(name, read_sparse(tensor, self._external_data, self._densifying))
        if (location := location_of(tensor)) in self._located:
            return self._located[location]
        value = self._add_constant(name, read_tensor(tensor, self._external_data))
        if location is not None:
            self._located[location] = value
        return value

    def add_node(self, node: Node, named: dict[str, Value]) -> Value:
        proto, opset, _, name = node
        check_node(proto, opset)
        if proto.op_type == "Constant":
            if len(proto.attribute) != 1:
                raise ValueError("it must have exactly one attribute")
            constant: Value = self._attribute(proto.attribute[0], name)
            return constant

        operator = OPERATORS[proto.op_type]
        inputs = [named.get(source) for source in proto.input]
        for listing in filter(None, inputs[operator.lists]):
            if (length := count(listing.shape)) < np.inf:
                check_rank(length)  # before ONNX spells out that many
        attributes = {each.name: self._attribute(each, f"{name}_{each.name}") for each in proto.attribute}
        dtype, shape = onnx_inference(proto, opset, named, shapes=operator.onnx_shape)
        step = operator.rule(opset, *inputs, **attributes)
        value = Value("", dtype if step.dtype is None else step.dtype, refined(step.shape, shape))
        check_rank(len(value.shape or ()))

        operands = [operand for operand in (*inputs, *attributes.values()) if isinstance(operand, Value)]
        constants = {f"{operand}": operand.constant for operand in operands if operand.constant is not None}
        known = all(operand.constant is not None for operand in operands)
        if known and (folded := self._folded(step.code, constants, value)) is not None:
            return self._add_constant(name, folded)
        sizes = step.sizes
        if operator.moves and count(value.shape) <= SMALL:
            sizes = _moved_sizes(step.code, inputs, operator.moves, constants)
        if sizes is not None and all(isinstance(size, int) for size in sizes.flat):
            return self._add_constant(name, sizes.astype(value.dtype))

        variable = self._names.local(read_text(name))
        self.steps[variable] = step.code
        owner = {"new": variable, "same": operands[0].owner, "view": None}[operator.memory]
        return replace(value, variable=variable, sizes=sizes, owner=owner)

    def _folded(self, code: str, constants: dict[str, Array], result: Value) -> Array | None:
        """The result of a node whose operands are all known, or None if that is left to each run."""
        operands = sum(array.size for array in constants.values())
        size = count(result.shape) or operands  # an empty result still takes a look at every index
        # Folding must not blow a few numbers up into a large weight, in one step or in many.
        if size > max(SMALL, operands):
            return None
        text = result.dtype.hasobject
        cost = size * _STRING_BYTES if text else size * result.dtype.itemsize if size > SMALL else 0
        # To parse strings is to read all their letters.
        parsed = (_letters(array) for array in constants.values() if array.size == size and not text)
        if not (self._folding.spend(cost) and all(map(self._folding.spend, parsed))):
            return None
        array = np.asarray(evaluate(code, constants), result.dtype)
        return array if self._folding.spend(_letters(array)) else None

    def _add_constant(self, name: str, array: Array) -> Value:
        variable = self._names.constant(read_text(name))
        self.constants[variable] = array = np.asarray(array, order="C")
        return Value(variable, array.dtype, array.shape, constant=array)

    def _attribute(self, attribute: Any, name: str) -> Any:
        """A number or a string as it is, and a list, a tensor or the value of a Constant as a constant."""
        value, kinds = onnx.helper.get_attribute_value(attribute), onnx.AttributeProto
        if attribute.type in (kinds.TENSOR, kinds.SPARSE_TENSOR):
            return self.add_tensor(name, value)
        if attribute.type != kinds.INTS and not attribute.name.startswith("value_"):
            return value.decode() if isinstance(value, bytes) else value
        if attribute.type in (kinds.STRING, kinds.STRINGS):
            array = np.array(value.decode() if isinstance(value, bytes) else [text.decode() for text in value], object)
        else:
            array = np.array(value, np.int64 if attribute.type in (kinds.INT, kinds.INTS) else np.float32)
        return self._add_constant(name, array)


def _letters(array: Array) -> int:
    return sum(map(len, array.flat)) if array.dtype.hasobject else 0


def _moved_sizes(code: str, inputs: Sequence[Value | None], moves: slice, constants: dict[str, Array]) -> Array | None:
    """Run a node on the elements of shapes, to learn which sizes its result holds."""
    moved = [value for value in inputs[moves] if value]
    others = [value for value in inputs[len(moved) :] if value]
    if all(value.sizes is None for value in moved) or any(value.constant is None for value in others):
        return None
    known = {f"{value}": elements(value) for value in moved}
    if any(sizes is None for sizes in known.values()):
        return None
    return np.asarray(evaluate(code, {**constants, **known}), object)


def _with_default(port: Port, weight: Value) -> Port:
    _, dtype, shape = port.info
    actual = weight.shape or ()
    fits = shape is None or (
        len(shape) == len(actual) and all(a == b for a, b in zip(shape, actual, strict=True) if isinstance(a, int))
    )
    if weight.dtype != dtype or not fits:
        raise ValueError(f"it is {weight.dtype} of shape {actual}, but its input is {dtype} of shape {shape}")
    return port._replace(default=weight)


def _output(info: Any, value: Value) -> Port:
    with blaming(f"output {info.name!r}"):
        if (declared := info.type.tensor_type.elem_type) and read_dtype(declared) != value.dtype:
            raise ValueError(f"it is declared as {read_dtype(declared)}, but the graph gives {value.dtype}")
        tensor = TensorInfo(read_text(info.name), value.dtype, refined(value.shape, read_shape(info.type)))
    return Port(tensor, value, read_text(info.doc_string))


def _pruned(program: Program) -> Program:
    """The program without the steps and constants that no output needs."""
    needed = {f"{port.value}" for port in program.outputs} | {f"{port.default}" for port in program.inputs}
    for variable, code in reversed(program.steps.items()):
        if variable in needed:
            needed |= names_in(code)
    return program._replace(
        constants={variable: array for variable, array in program.constants.items() if variable in needed},
        steps={variable: code for variable, code in program.steps.items() if variable in needed},
    )
