"""Translating a graph into a program, with constant folding."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import onnx

from hotgather._rules.types import Array
from hotgather.onnx._inference import check_node, infer_with_onnx, known_elements, merge_shapes, static_size
from hotgather.onnx._inlining import Node, inline
from hotgather.onnx._limits import DENSE_PER_BYTE, FOLDED_PER_BYTE, SLACK_BYTES, Budget
from hotgather.onnx._module import RESERVED, evaluate
from hotgather.onnx._operators import OPERATORS, REFERENCE_HINT
from hotgather.onnx._program import SMALL_SIZE, Port, Program, TensorInfo, Value
from hotgather.onnx._reading import (
    check_rank,
    error_context,
    location_of,
    read_dtype,
    read_shape,
    read_sparse,
    read_tensor,
    read_text,
    read_type,
)
from hotgather.onnx._storage import StoredModel
from hotgather.onnx._text import Names, names_in

# The approximate size of a Python string, apart from its characters.
_STRING_BYTES = 64


def translate(stored: StoredModel) -> Program:
    model = onnx.load_from_string(stored.model)
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    weights |= {sparse.values.name: sparse for sparse in graph.sparse_initializer}
    # Before IR version 4 every weight had to be listed as an input, which did not make it one.
    declared = [info for info in graph.input if model.ir_version >= 4 or info.name not in weights]
    parameters = dict.fromkeys(info.name for info in declared)
    sources = [*(info.name for info in declared), *(name for name in weights if name not in parameters)]
    with error_context("the model is invalid or truncated"):
        if not graph.output:
            raise ValueError("it has no graph with outputs")
        if len(weights) < len(graph.initializer) + len(graph.sparse_initializer):
            raise ValueError("two of its initializers have the same name")
        nodes, results = inline(model, sources)
    _refuse_other_operators(nodes)

    translator = _Translator(stored, Names(RESERVED, map(read_text, parameters)))
    inputs = {info.name: translator.add_input(info) for info in sorted(declared, key=lambda info: info.name in weights)}
    by_name = {name: port.value for name, port in inputs.items()}
    for name, tensor in weights.items():
        with error_context(f"initializer {name!r}"):
            weight = translator.add_tensor(name, tensor)
            if name in inputs:
                inputs[name] = _with_default(inputs[name], weight)
            else:
                by_name[name] = weight
    values = [by_name[name] for name in sources]
    for node in nodes:
        with error_context(f"{node.proto.op_type} node {node.proto.name or node.name!r}"):
            values.append(translator.add_node(node, {name: values[number] for name, number in node.inputs.items()}))
    outputs = [_output_port(info, values[number]) for info, number in zip(graph.output, results, strict=True)]

    doc = "\n\n".join(read_text(text) for text in (model.doc_string, graph.doc_string) if text)
    return _prune(Program(doc, list(inputs.values()), outputs, translator.constants, translator.steps))


def _refuse_other_operators(nodes: list[Node]) -> None:
    protos = (node.proto for node in nodes)
    used = dict.fromkeys(f"{proto.domain}.{proto.op_type}" if proto.domain else proto.op_type for proto in protos)
    if others := [repr(name) for name in used if name not in OPERATORS and name != "Constant"]:
        noun = "operator" if len(others) == 1 else "operators"
        raise NotImplementedError(f"unsupported {noun} {', '.join(others)}. {REFERENCE_HINT}")


class _Translator:
    def __init__(self, stored: StoredModel, names: Names) -> None:
        self.constants: dict[str, Array] = {}
        self.steps: dict[str, str] = {}
        self._names = names
        self._external_data = stored.external_data
        self._by_location: dict[str, Value] = {}  # many nodes may hold the same large tensor
        self._folding_budget = Budget(SLACK_BYTES + FOLDED_PER_BYTE * stored.size)
        self._dense_budget = Budget(SLACK_BYTES + DENSE_PER_BYTE * stored.size)

    def add_input(self, info: onnx.ValueInfoProto) -> Port:
        with error_context(f"input {info.name!r}"):
            if not isinstance(info.name, str):
                raise ValueError("its name is not UTF-8")
            tensor = TensorInfo(info.name, *read_type(info.type))
        value = Value(self._names.parameter(info.name), tensor.dtype, tensor.shape)
        return Port(tensor, value, read_text(info.doc_string))

    def add_tensor(self, name: str, tensor: onnx.TensorProto | onnx.SparseTensorProto) -> Value:
        if isinstance(tensor, onnx.SparseTensorProto):
            return self._add_constant(name, read_sparse(tensor, self._external_data, self._dense_budget))
        if (location := location_of(tensor)) in self._by_location:
            return self._by_location[location]
        value = self._add_constant(name, read_tensor(tensor, self._external_data))
        if location is not None:
            self._by_location[location] = value
        return value

    def add_node(self, node: Node, by_name: dict[str, Value]) -> Value:
        proto, opset, _, name = node
        check_node(proto, opset)
        if proto.op_type == "Constant":
            if len(proto.attribute) != 1:
                raise ValueError("it must have exactly one attribute")
            return cast("Value", self._read_attribute(proto.attribute[0], name))  # `check_node` allows only its value

        operator = OPERATORS[proto.op_type]
        inputs = [by_name.get(source) for source in proto.input]
        for per_axis in filter(None, inputs[operator.per_axis_inputs]):
            if (length := static_size(per_axis.shape)) < np.inf:
                check_rank(length)  # before ONNX's inference builds a shape with that many axes
        attributes = {each.name: self._read_attribute(each, f"{name}_{each.name}") for each in proto.attribute}
        dtype, shape = infer_with_onnx(proto, opset, by_name, with_shapes=operator.onnx_infers_shape)
        step = operator.rule(opset, *inputs, **attributes)
        value = Value("", dtype if step.dtype is None else step.dtype, merge_shapes(step.shape, shape))
        check_rank(len(value.shape or ()))

        operands = [operand for operand in (*inputs, *attributes.values()) if isinstance(operand, Value)]
        constants = {f"{operand}": operand.constant for operand in operands if operand.constant is not None}
        known = all(operand.constant is not None for operand in operands)
        if known and (folded := self._fold(step.code, constants, value)) is not None:
            return self._add_constant(name, folded)
        shape_data = step.shape_data
        if operator.data_inputs and static_size(value.shape) <= SMALL_SIZE:
            shape_data = _propagate_shape_data(step.code, inputs, operator.data_inputs, constants)
        if shape_data is not None and all(isinstance(size, int) for size in shape_data.flat):
            return self._add_constant(name, shape_data.astype(value.dtype))

        variable = self._names.local(read_text(name))
        self.steps[variable] = step.code
        owner = {"new": variable, "same": operands[0].owner, "view": None}[operator.memory]
        return replace(value, variable=variable, shape_data=shape_data, owner=owner)

    def _fold(self, code: str, constants: dict[str, Array], result: Value) -> Array | None:
        """Compute a node whose operands are all constants. Return None if it is too costly to do at load."""
        operand_size = sum(array.size for array in constants.values())
        size = static_size(result.shape) or operand_size  # even an empty result checks every index
        # Folding must not blow a few numbers up into a large weight, in one step or in many.
        if size > max(SMALL_SIZE, operand_size):
            return None
        is_text = result.dtype.hasobject
        if is_text:
            cost = size * _STRING_BYTES
        elif size > SMALL_SIZE:
            cost = size * result.dtype.itemsize
        else:
            cost = 0
        # A Cast from strings to numbers reads every character, so their length counts too.
        parsing_costs = (_text_length(array) for array in constants.values() if array.size == size and not is_text)
        if not (self._folding_budget.spend(cost) and all(map(self._folding_budget.spend, parsing_costs))):
            return None
        array = np.asarray(evaluate(code, constants), result.dtype)
        return array if self._folding_budget.spend(_text_length(array)) else None

    def _add_constant(self, name: str, array: Array) -> Value:
        variable = self._names.constant(read_text(name))
        self.constants[variable] = array = np.asarray(array, order="C")
        return Value(variable, array.dtype, array.shape, constant=array)

    def _read_attribute(self, attribute: onnx.AttributeProto, name: str) -> Value | float | str:
        """Return a number or a string as it is. A list, a tensor or the value of a Constant becomes a constant."""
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


def _text_length(array: Array) -> int:
    return sum(map(len, array.flat)) if array.dtype.hasobject else 0


def _propagate_shape_data(
    code: str, inputs: Sequence[Value | None], data_inputs: slice, constants: dict[str, Array]
) -> Array | None:
    """Run a node on the shape data of its inputs, to get that of its result. ONNX calls this data propagation."""
    data = [value for value in inputs[data_inputs] if value]
    others = [value for value in inputs[len(data) :] if value]
    if all(value.shape_data is None for value in data) or any(value.constant is None for value in others):
        return None
    known = {f"{value}": known_elements(value) for value in data}
    if any(elements is None for elements in known.values()):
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


def _output_port(info: onnx.ValueInfoProto, value: Value) -> Port:
    with error_context(f"output {info.name!r}"):
        if (declared := info.type.tensor_type.elem_type) and read_dtype(declared) != value.dtype:
            raise ValueError(f"it is declared as {read_dtype(declared)}, but the graph gives {value.dtype}")
        tensor = TensorInfo(read_text(info.name), value.dtype, merge_shapes(value.shape, read_shape(info.type)))
    return Port(tensor, value, read_text(info.doc_string))


def _prune(program: Program) -> Program:
    """The program without the steps and constants that no output needs."""
    needed = {f"{port.value}" for port in program.outputs} | {f"{port.default}" for port in program.inputs}
    for variable, code in reversed(program.steps.items()):
        if variable in needed:
            needed |= names_in(code)
    return program._replace(
        constants={variable: array for variable, array in program.constants.items() if variable in needed},
        steps={variable: code for variable, code in program.steps.items() if variable in needed},
    )
