"""The walk over a graph that turns it into a program, and folds what is known at load."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnx

from hotgather._types import Array
from hotgather.onnx._graph import SMALL, Port, Program, TensorInfo, Value
from hotgather.onnx._inference import count, elements, onnx_inference, refined
from hotgather.onnx._module import RESERVED, evaluate
from hotgather.onnx._operators import ELSEWHERE, OPERATORS
from hotgather.onnx._reading import (
    STANDARD_DOMAINS,
    blaming,
    checked_opset,
    read_dtype,
    read_model,
    read_shape,
    read_tensor,
    read_text,
    read_type,
)
from hotgather.onnx._text import Names, names_in


def translate(source: Any) -> Program:
    model = read_model(source)
    graph = model.graph
    _refuse_other_operators(graph)
    walk = _Walk(checked_opset(model))

    weights = {tensor.name: tensor for tensor in graph.initializer}
    weights |= {sparse.values.name: sparse for sparse in graph.sparse_initializer}
    # Before IR version 4 every weight had to be listed as an input, which did not make it one.
    declared = [info for info in graph.input if model.ir_version >= 4 or info.name not in weights]
    inputs = {info.name: walk.add_input(info) for info in sorted(declared, key=lambda info: info.name in weights)}
    for name, tensor in weights.items():
        with blaming(f"initializer {name!r}"):
            weight = walk.add_constant(name, read_tensor(tensor))
            if name in inputs:
                inputs[name] = _with_default(inputs[name], weight)
            else:
                walk.values[name] = weight
    for node in graph.node:
        with blaming(f"{node.op_type} node {node.name or node.output[0]!r}"):
            walk.values[node.output[0]] = walk.add_node(node)
    outputs = [_output(info, walk.values[info.name]) for info in graph.output]

    doc = "\n\n".join(read_text(text) for text in (model.doc_string, graph.doc_string) if text)
    return _pruned(Program(doc, list(inputs.values()), outputs, walk.constants, walk.steps))


def _refuse_other_operators(graph: Any) -> None:
    used = (node.op_type if node.domain in STANDARD_DOMAINS else f"{node.domain}.{node.op_type}" for node in graph.node)
    if others := [repr(name) for name in dict.fromkeys(used) if name not in OPERATORS]:
        raise NotImplementedError(f"unsupported operator{'s' * (len(others) > 1)} {', '.join(others)}. {ELSEWHERE}")


class _Walk:
    def __init__(self, opset: int) -> None:
        self.opset = opset
        self.names = Names(RESERVED)
        self.values: dict[str, Value] = {}  # by their names in the model
        self.constants: dict[str, Array] = {}
        self.steps: dict[str, str] = {}

    def add_input(self, info: Any) -> Port:
        with blaming(f"input {info.name!r}"):
            tensor = TensorInfo(info.name, *read_type(info.type))
            value = self.values[info.name] = Value(self.names.parameter(info.name), tensor.dtype, tensor.shape)
        return Port(tensor, value, read_text(info.doc_string))

    def add_constant(self, name: str, array: Array) -> Value:
        variable = self.names.constant(name)
        self.constants[variable] = array = np.asarray(array, order="C")
        return Value(variable, array.dtype, array.shape, constant=array)

    def add_node(self, node: Any) -> Value:
        operator, name = OPERATORS[node.op_type], node.output[0]
        named = {source: self.values[source] for source in node.input if source}
        inputs = [named.get(source) for source in node.input]
        attributes = {attribute.name: self._attribute(attribute, name) for attribute in node.attribute}
        dtype, shape = onnx_inference(node, self.opset, named, shapes=operator.onnx_shape)
        step = operator.rule(self.opset, *inputs, **attributes)
        value = Value("", dtype if step.dtype is None else step.dtype, refined(step.shape, shape))

        operands = [operand for operand in (*inputs, *attributes.values()) if isinstance(operand, Value)]
        constants = {f"{operand}": operand.constant for operand in operands if operand.constant is not None}
        # Folding must not blow a few numbers up into a large weight.
        room = max(SMALL, sum(count(operand.shape) for operand in operands))
        if all(operand.constant is not None for operand in operands) and count(value.shape) <= room:
            return self.add_constant(name, np.asarray(evaluate(step.code, constants), value.dtype))
        sizes = step.sizes
        if operator.moves and count(value.shape) <= SMALL:
            sizes = _moved_sizes(step.code, inputs, operator.moves, constants)
        if sizes is not None and all(isinstance(size, int) for size in sizes.flat):
            return self.add_constant(name, sizes.astype(value.dtype))

        variable = self.names.local(name)
        self.steps[variable] = step.code
        owner = {"new": variable, "same": operands[0].owner, "view": None}[operator.memory]
        return replace(value, variable=variable, sizes=sizes, owner=owner)

    def _attribute(self, attribute: Any, output: str) -> Any:
        value, kinds = onnx.helper.get_attribute_value(attribute), onnx.AttributeProto
        if attribute.type in (kinds.TENSOR, kinds.SPARSE_TENSOR):
            array = read_tensor(value)
        elif attribute.type != kinds.INTS and not attribute.name.startswith("value_"):
            return value.decode() if isinstance(value, bytes) else value
        elif attribute.type in (kinds.STRING, kinds.STRINGS):
            array = np.array(value.decode() if isinstance(value, bytes) else [text.decode() for text in value], object)
        else:
            array = np.array(value, np.int64 if attribute.type in (kinds.INT, kinds.INTS) else np.float32)
        return self.add_constant(f"{output}_{attribute.name}", array)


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
