"""ONNX's checks and inference for one node, and the rules for sizes that are names."""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

import numpy as np
import onnx

from hotgather._rules.types import Array, DType, Size
from hotgather.onnx._program import SMALL, Sizes, Value
from hotgather.onnx._reading import read_type

# Where an attribute of each type keeps its value.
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


def check_node(node: Any, opset: int) -> None:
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


def onnx_inference(node: Any, opset: int, inputs: Mapping[str, Value], shapes: bool) -> tuple[DType, Sizes | None]:
    """Check the node's types and infer its result. Without `shapes`, ONNX is shown the dtypes alone."""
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
        types[name] = onnx.helper.make_tensor_type_proto(code, value.shape if shapes else None)
        if shapes and value.constant is not None and value.constant.size <= SMALL and value.dtype.kind == "i":
            constants[name] = onnx.numpy_helper.from_array(value.constant)
    return read_type(onnx.shape_inference.infer_node_outputs(schema, node, types, constants)[node.output[0]])


def count(shape: Sizes | None) -> float:
    """The number of elements, or infinity if that is unknown."""
    known = [size for size in shape or () if isinstance(size, int)]
    return math.prod(known) if shape is not None and len(known) == len(shape) else math.inf


def elements(value: Value) -> Array | None:
    """What is known of a small tensor's elements, as an object array of `Size`."""
    if value.sizes is not None or count(value.shape) > SMALL:
        return value.sizes
    shape: Any = value.shape
    # A float is no size: a later Cast would change it.
    return np.full(shape, None) if value.constant is None or value.dtype.kind != "i" else value.constant.astype(object)


def listed(value: Value) -> Sizes | None:
    """The shape that a tensor lists."""
    if value.shape is not None and len(value.shape) != 1:
        raise ValueError(f"a list of sizes must have rank 1, not shape {value.shape}")
    return None if (known := elements(value)) is None else tuple(known.tolist())


def refined(shape: Sizes | None, hint: Sizes | None) -> Sizes | None:
    """`shape`, with what it leaves unknown taken from `hint`."""
    if shape is None or hint is None or len(shape) != len(hint):
        return hint if shape is None else shape
    return tuple(other if size is None else size for size, other in zip(shape, hint, strict=True))


def reshaped(data: Sizes | None, target: Sizes | None, allowzero: bool) -> Sizes | None:
    if target is None:
        return None
    if target.count(-1) > 1 or any(isinstance(size, int) and size < -1 for size in target):
        raise ValueError(f"cannot reshape to {target}: only one size may be negative, and it must be -1")
    kept = dict(enumerate(data or ()))
    sizes = [kept.get(axis) if size == 0 and not allowzero else size for axis, size in enumerate(target)]
    rest = _quotient(data, [size for size in sizes if size != -1])
    return tuple(rest if size == -1 else size for size in sizes)


def _quotient(whole: Sizes | None, part: list[Size]) -> Size:
    """One product of sizes over another, if that comes to a number or to one name."""
    if whole is None or None in (*whole, *part):
        return None
    numerator, denominator = (math.prod(size for size in sizes if isinstance(size, int)) for sizes in (whole, part))
    above, below = (Counter(size for size in sizes if isinstance(size, str)) for sizes in (whole, part))
    if below - above or denominator == 0 or numerator % denominator:
        return None
    names = list((above - below).elements())
    if not names:
        return numerator // denominator
    return names[0] if len(names) == 1 and numerator == denominator else None


def expanded(data: Sizes | None, target: Sizes | None) -> Sizes | None:
    if data is None or target is None:
        return None
    sizes = []
    for pair in zip_longest(reversed(data), reversed(target), fillvalue=1):
        others = set(pair) - {1} or {1}
        numbers = [size for size in others if isinstance(size, int)]
        if len(numbers) > 1 or min(numbers, default=0) < 0:
            raise ValueError(f"shape {data} does not broadcast with {target}")
        # Either of two different names may stand for 1.
        sizes.append(numbers[0] if numbers else others.pop() if len(others) == 1 else None)
    return tuple(reversed(sizes))
