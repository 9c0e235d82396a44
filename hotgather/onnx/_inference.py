"""ONNX's checks and inference for one node, and shape inference with symbolic sizes, which are names."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import zip_longest
from typing import cast

import numpy as np
import onnx

from hotgather._rules.types import Array, DType, Shape, Size
from hotgather.onnx._program import SMALL_SIZE, SymbolicShape, Value
from hotgather.onnx._reading import read_type

# The field of AttributeProto that stores the value of each attribute type.
_FIELDS = {
    "INT": "i",
    "INTS": "ints",
    "FLOAT": "f",
    "FLOATS": "floats",
    "STRING": "s",
    "STRINGS": "strings",
    "TENSOR": "t",
    "SPARSE_TENSOR": "sparse_tensor",
}


def check_node(node: onnx.NodeProto, opset: int) -> None:
    """Check the numbers of a node's inputs and outputs, and the names and types of its attributes."""
    if opset > onnx.defs.onnx_opset_version():
        raise ValueError(f"its opset {opset} is newer than onnx {onnx.__version__} knows: upgrade onnx")
    if not onnx.defs.has(node.op_type, opset):
        raise ValueError(f"opset {opset} has no such operator")
    schema = onnx.defs.get_schema(node.op_type, opset)
    if not schema.min_input <= len(node.input) <= schema.max_input or len(node.output) != 1 or not node.output[0]:
        raise ValueError(f"it cannot have the inputs {list(node.input)} and the outputs {list(node.output)}")
    # Only inputs that the schema does not require may be left out, and none of a variadic list.
    if "" in (node.input if node.op_type == "Concat" else node.input[: schema.min_input]):
        raise ValueError("one of its required inputs is left out")
    declared, given = schema.attributes, {attribute.name: attribute for attribute in node.attribute}
    if missing := [name for name, attribute in declared.items() if attribute.required and name not in given]:
        raise ValueError(f"it lacks the attribute {missing[0]!r}")
    for name, attribute in given.items():
        if name not in declared:
            raise ValueError(f"it has no attribute {name!r} at opset {opset}")
        kind = declared[name].type.name
        others = {field.name for field, _ in attribute.ListFields()} - {"name", "type", "doc_string", _FIELDS[kind]}
        if others or attribute.type != onnx.AttributeProto.AttributeType.Value(kind):
            raise ValueError(f"its attribute {name!r} must be of type {kind}")


def infer_with_onnx(
    node: onnx.NodeProto, opset: int, inputs: Mapping[str, Value], with_shapes: bool
) -> tuple[DType, SymbolicShape | None]:
    """Check the node's types and infer its result. Without `with_shapes`, ONNX is given only the dtypes."""
    if node.op_type == "Concat" and opset < 4:  # version 4 has inference, and only drops the default axis
        axis = node.attribute[0].i if node.attribute else 1
        node, opset = onnx.helper.make_node("Concat", node.input, node.output, axis=axis), 4
    if node.op_type in ("Squeeze", "Unsqueeze"):  # before version 11, inference skips negative axes
        opset = max(opset, 11)
    schema = onnx.defs.get_schema(node.op_type, opset)
    if not schema.has_type_and_shape_inference_function:  # version 1 of Cast and Reshape
        return inputs[node.input[0]].dtype, None
    types, constants = {}, {}
    for name, value in inputs.items():
        code = onnx.helper.np_dtype_to_tensor_dtype(value.dtype)
        types[name] = onnx.helper.make_tensor_type_proto(code, value.shape if with_shapes else None)
        if with_shapes and value.constant is not None and value.constant.size <= SMALL_SIZE and value.dtype.kind == "i":
            constants[name] = onnx.numpy_helper.from_array(value.constant)
    return read_type(onnx.shape_inference.infer_node_outputs(schema, node, types, constants)[node.output[0]])


def static_size(shape: SymbolicShape | None) -> float:
    """The number of elements, or infinity if that is unknown."""
    known = [size for size in shape or () if isinstance(size, int)]
    return math.prod(known) if shape is not None and len(known) == len(shape) else math.inf


def known_elements(value: Value) -> Array | None:
    """Return a small tensor's elements as an object array of `Size`, with None for each unknown one."""
    if value.shape_data is not None or static_size(value.shape) > SMALL_SIZE:
        return value.shape_data
    # Floats count as unknown, because a later Cast to integers would change them.
    if value.constant is None or value.dtype.kind != "i":
        return np.full(cast("Shape", value.shape), None)  # a finite count means that every size is an int
    return value.constant.astype(object)


def tensor_as_shape(value: Value) -> SymbolicShape | None:
    """Read a 1-D tensor's elements as a shape, or return None if even their number is unknown."""
    if value.shape is not None and len(value.shape) != 1:
        raise ValueError(f"a list of sizes must have rank 1, not shape {value.shape}")
    elements = known_elements(value)
    return None if elements is None else tuple(elements.tolist())


def merge_shapes(shape: SymbolicShape | None, hint: SymbolicShape | None) -> SymbolicShape | None:
    """Fill in the unknown sizes of `shape` from `hint`."""
    if shape is None:
        return hint
    if hint is None or len(shape) != len(hint):
        return shape
    return tuple(other if size is None else size for size, other in zip(shape, hint, strict=True))


def infer_reshape(data: SymbolicShape | None, target: SymbolicShape | None, allowzero: bool) -> SymbolicShape | None:
    if target is None:
        return None
    if target.count(-1) > 1 or any(isinstance(size, int) and size < -1 for size in target):
        raise ValueError(f"cannot reshape to {target}: only one size may be negative, and it must be -1")
    data_sizes = dict(enumerate(data or ()))
    sizes = [data_sizes.get(axis) if size == 0 and not allowzero else size for axis, size in enumerate(target)]
    rest = _divide_sizes(data, [size for size in sizes if size != -1])
    return tuple(rest if size == -1 else size for size in sizes)


def _divide_sizes(whole: SymbolicShape | None, part: list[Size]) -> Size:
    """Divide one product of sizes by another. Return None unless the result is an integer or a single name."""
    if whole is None or None in (*whole, *part):
        return None
    numerator, denominator = (math.prod(size for size in sizes if isinstance(size, int)) for sizes in (whole, part))
    whole_names, part_names = (Counter(size for size in sizes if isinstance(size, str)) for sizes in (whole, part))
    if part_names - whole_names or denominator == 0 or numerator % denominator:
        return None
    names = list((whole_names - part_names).elements())
    if not names:
        return numerator // denominator
    return names[0] if len(names) == 1 and numerator == denominator else None


def infer_expand(data: SymbolicShape | None, target: SymbolicShape | None) -> SymbolicShape | None:
    if data is None or target is None:
        return None
    sizes: list[Size] = []
    for pair in zip_longest(reversed(data), reversed(target), fillvalue=1):
        others = set(pair) - {1} or {1}
        numbers = [size for size in others if isinstance(size, int)]
        if len(numbers) > 1 or min(numbers, default=0) < 0:
            raise ValueError(f"shape {data} does not broadcast with {target}")
        if numbers:
            sizes.append(numbers[0])
        else:  # of two different names either may be 1, so the result is unknown
            sizes.append(others.pop() if len(others) == 1 else None)
    return tuple(reversed(sizes))
