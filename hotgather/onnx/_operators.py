"""The table of operators. A rule turns one node into a Python expression, and says what it knows of the result.

A rule's parameters are the node's inputs and attributes, under ONNX's names. Attributes that hold tensors or lists
arrive as constants, so one rule also covers the opsets in which they became inputs.
"""

import re
import sys
from collections.abc import Callable
from typing import Literal, NamedTuple, cast

import numpy as np
import onnx

from hotgather import shapes
from hotgather._rules.types import Array, DType, Size, number_kind
from hotgather.onnx import _helpers
from hotgather.onnx._inference import infer_expand, infer_reshape, static_size, tensor_as_shape
from hotgather.onnx._program import SMALL_SIZE, SymbolicShape, Value
from hotgather.onnx._reading import check_rank, read_dtype
from hotgather.onnx._text import dtype_name, is_numpy_dtype, literal, python_values

REFERENCE_HINT = "Any model runs under onnx.reference.ReferenceEvaluator(model, new_ops=hotgather.onnx.reference_ops())"

# Exporters use this bound to slice to the end of an axis.
_TO_END = sys.maxsize


class Step(NamedTuple):
    """A node's result. ONNX's inference supplies what a rule leaves out."""

    code: str
    shape: SymbolicShape | None = None
    dtype: DType | None = None
    shape_data: Array | None = None


class Operator(NamedTuple):
    rule: Callable[..., Step]
    # The result's memory: "new" and C-contiguous, the "same" as the first input's, or any other "view".
    memory: Literal["new", "same", "view"]
    # The inputs whose elements it only rearranges. Its code can therefore also run on their symbolic shape data.
    data_inputs: slice | None = None
    # Whether ONNX may infer what the rule leaves unknown of the shape.
    onnx_infers_shape: bool = True
    # The inputs that list one number per axis, such as a shape. They cannot be longer than the largest rank.
    per_axis_inputs: slice = slice(0)


def _ints_code(value: Value | None) -> str:
    """The source of a tensor as a tuple or list of Python ints."""
    if value is None:
        return "None"
    if value.constant is None:
        return f"{value}.tolist()"
    check_rank(value.constant.size)
    return literal(tuple(value.constant.ravel().tolist()))


def _axes_code(value: Value) -> str:
    return f"tuple({value}.flat)" if value.constant is None else _ints_code(value)


def _one_hot(opset: int, indices: Value, depth: Value, values: Value, axis: int = -1) -> Step:
    if static_size(depth.shape) not in (1, np.inf) or len(depth.shape or ()) > 1:
        raise ValueError(f"depth must be a scalar or have shape (1,), not {depth.shape}")
    if static_size(values.shape) not in (2, np.inf) or (values.shape is not None and len(values.shape) != 1):
        raise ValueError(f"values must have shape (2,), not {values.shape}")
    if depth.constant is None:
        size = None if depth.shape_data is None else depth.shape_data.item()
        depth_code = f"_depth({depth})"
    else:
        size = _helpers._depth(depth.constant)
        depth_code = str(size)
    labels = f"_truncated({indices})" if number_kind(indices.dtype) == "float" else f"{indices}"
    shape = None if indices.shape is None else shapes.one_hot(indices.shape, size, axis)
    wrap = opset >= 11
    pair = None if values.constant is None else python_values(values.constant)
    # A long string is written once, and not for every node that uses it.
    if pair is None or (values.dtype.hasobject and max(map(len, pair)) > SMALL_SIZE):
        return Step(f"_one_hot({labels}, {depth_code}, {values}, axis={literal(axis)}, wrap={wrap})", shape)
    items = f"on_value={literal(pair[1])}, off_value={literal(pair[0])}, dtype={dtype_name(values.dtype)}"
    options = f'axis={literal(axis)}, {items}, mode="fill", wrap_negative={wrap}'
    return Step(f"hg.one_hot({labels}, {depth_code}, {options})", shape)


def _equal(opset: int, left: Value, right: Value, **broadcasting: int) -> Step:
    """Translate only the comparison with 0, 1, 2... that PyTorch exports for `F.one_hot`."""
    for labels, classes in ((left, right), (right, left)):
        numbers = classes.constant
        if numbers is None or numbers.dtype.kind != "i" or not labels.shape or labels.shape[-1] != 1:
            continue
        if np.array_equal(numbers, np.arange(numbers.size)) and not broadcasting:
            code = f'hg.one_hot({labels}[..., 0], {numbers.size}, dtype=np.bool_, mode="fill")'
            return Step(code, shapes.one_hot(labels.shape[:-1], numbers.size))
    raise NotImplementedError(
        f"Equal is supported only as PyTorch's one-hot, against constant classes. {REFERENCE_HINT}"
    )


def _gather_step(function: str, data: Value, indices: Value, **options: int) -> Step:
    shape = None
    # The last size of GatherND's indices decides the rank of its result.
    rank_is_unknown = function == "gather_nd" and indices.shape and not isinstance(indices.shape[-1], int)
    if data.shape is not None and indices.shape is not None and not rank_is_unknown:
        shape = getattr(shapes, function)(data.shape, indices.shape, **options)
    elif function == "gather_elements":
        shape = indices.shape
    index = indices if indices.constant is None or indices.shape else literal(indices.constant.item())
    keywords = "".join(f", {name}={literal(value)}" for name, value in options.items())
    code = f"hg.{function}({data}, {index}{keywords})"
    # The scalar of an object array is a bare str, which later nodes could not use.
    return Step(f"np.asarray({code}, np.object_)" if data.dtype.hasobject and not shape else code, shape)


def _gather(opset: int, data: Value, indices: Value, axis: int = 0) -> Step:
    return _gather_step("gather", data, indices, axis=axis)


def _gather_elements(opset: int, data: Value, indices: Value, axis: int = 0) -> Step:
    return _gather_step("gather_elements", data, indices, axis=axis)


def _gather_nd(opset: int, data: Value, indices: Value, batch_dims: int = 0) -> Step:
    return _gather_step("gather_nd", data, indices, batch_dims=batch_dims)


def _identity(opset: int, data: Value) -> Step:
    return Step(f"{data}", data.shape)


def _constant_of_shape(opset: int, shape: Value, value: Value | None = None) -> Step:
    if value is None:
        return Step(f"np.zeros({_ints_code(shape)}, np.float32)", tensor_as_shape(shape))
    if static_size(value.shape) != 1:
        raise ValueError(f"value must have one element, not shape {value.shape}")
    return Step(f"np.full({_ints_code(shape)}, {value}.flat[0])", tensor_as_shape(shape))


def _shape(opset: int, data: Value, start: int = 0, end: int | None = None) -> Step:
    bounds = _format_slice(slice(start, _TO_END if end is None else end, 1))
    subscript = "" if bounds == ":" else f"[{bounds}]"
    shape_data = None if data.shape is None else np.array(data.shape[start:end], object)
    return Step(f"np.array({data}.shape{subscript}, np.int64)", shape_data=shape_data)


def _cast(opset: int, data: Value, to: int | str, saturate: int = 1, round_mode: str = "up") -> Step:
    dtype = read_dtype(to if isinstance(to, int) else onnx.TensorProto.DataType.Value(to))
    code, source, target = f"{data}", data.dtype, dtype_name(dtype)
    if source != dtype and not is_numpy_dtype(source):
        # The types of ml_dtypes do not all cast to each other, but one of these two holds each exactly.
        source = np.dtype(np.int8 if number_kind(source) == "int" else np.float32)
        code = f"{code}.astype({dtype_name(source)})"
    elif source.hasobject and not is_numpy_dtype(dtype):
        code, source = f"_parsed({code}, np.float64)", np.dtype(np.float64)

    if source != dtype and source.hasobject:
        code = f"_parsed({code}, {target})"
    elif source != dtype and dtype.hasobject:
        code = f"_printed({code})"
    elif dtype.name == "float8_e8m0fnu":
        if round_mode not in ("up", "down", "nearest"):
            raise ValueError(f"round_mode must be up, down or nearest, not {round_mode!r}")
        code = f"_cast_to_power({code}, {target}, {literal(round_mode)}, saturate={bool(saturate)})"
    elif dtype.name.startswith("float8") and saturate:
        if opset < 24 and dtype.name.endswith("fnuz"):
            code = f"np.where(np.isinf({code}), np.nan, {code})"
        code = f"_cast({code}, {target}, limit=float(ml_dtypes.finfo({target}).max))"
    elif source.kind == "f" and number_kind(dtype) == "int" and not is_numpy_dtype(dtype):
        code = f"_cast(np.asarray(np.rint({code})), {target})"
    elif source != dtype and source.kind == "f" and dtype.name == "float4_e2m1fn":
        code = f"_cast(np.where(np.isnan({code}), 6, {code}), {target})"
    elif dtype.hasobject or (source.kind in "biu" and dtype.char in "?bBhHiIlLqQfd"):
        code = f'{code}.astype({target}, order="C")'
    else:
        code = f"_cast({code}, {target})"
    return Step(code, data.shape, dtype, _cast_shape_data(data, dtype))


def _cast_shape_data(data: Value, dtype: DType) -> Array | None:
    """Shape data survives a Cast only if the new dtype holds each known size exactly."""
    if data.shape_data is None or dtype.char not in "ilqfd":
        return None
    numbers = [size for size in data.shape_data.flat if isinstance(size, int)]
    return data.shape_data if np.array(numbers, np.int64).astype(dtype).tolist() == numbers else None


def _reshape(opset: int, data: Value, shape: Value, allowzero: int = 0, consumed_inputs: Value | None = None) -> Step:
    target = tensor_as_shape(shape)
    result = infer_reshape(data.shape, target, bool(allowzero))
    if shape.constant is not None and (allowzero or shape.constant.all()):
        return Step(f"{data}.reshape({_ints_code(shape)})", result)
    # A size inferred from symbolic sizes is written into the code, so that inputs which contradict them raise.
    rest = result[target.index(-1)] if result and target and -1 in target else None
    options = f", rest={rest}" if isinstance(rest, int) else ""
    if allowzero:
        options += ", keep=False"
    return Step(f"_reshape({data}, {_ints_code(shape)}{options})", result)


def _squeeze(opset: int, data: Value, axes: Value | None = None) -> Step:
    return Step(f"{data}.squeeze({'' if axes is None else _axes_code(axes)})")


def _unsqueeze(opset: int, data: Value, axes: Value) -> Step:
    return Step(f"np.expand_dims({data}, {_axes_code(axes)})")


def _concat(opset: int, *inputs: Value, axis: int = 1) -> Step:
    code = f"np.concatenate([{', '.join(map(str, inputs))}], axis={literal(axis)})"
    # NumPy follows the memory order of the inputs.
    return Step(code if len(inputs[0].shape or ()) == 1 else f"np.ascontiguousarray({code})")


def _transpose(opset: int, data: Value, perm: Value | None = None) -> Step:
    if perm is not None and data.shape is not None and static_size(perm.shape) != len(data.shape):
        raise ValueError(f"perm must list all {len(data.shape)} axes, not {_ints_code(perm)}")
    return Step(f"{data}.transpose({'' if perm is None else _ints_code(perm)})")


def _slice(
    opset: int, data: Value, starts: Value, ends: Value, axes: Value | None = None, steps: Value | None = None
) -> Step:
    bounds = (starts, ends, axes, steps)
    call = f"_slice({data}, {', '.join(map(_ints_code, bounds))})"
    if data.shape is None:
        return Step(call)
    start_list, end_list, axis_list, step_list = map(_constant_list, bounds)
    if (given_starts := tensor_as_shape(starts)) is not None:
        if axes is None:
            axis_list = tuple(range(len(given_starts)))
        if steps is None:
            step_list = (1,) * len(given_starts)
    if axis_list is None:
        return Step(call, (None,) * len(data.shape))
    axis_list = np.lib.array_utils.normalize_axis_tuple(axis_list, len(data.shape), "axes")
    if start_list is None or end_list is None or step_list is None:
        return Step(call, tuple(None if axis in axis_list else size for axis, size in enumerate(data.shape)))
    if not len(start_list) == len(end_list) == len(axis_list) == len(step_list) or 0 in step_list:
        raise ValueError("starts, ends, axes and steps must have one length, and no step may be 0")

    slices = [slice(0, _TO_END, 1)] * len(data.shape)
    for axis, start, end, step in zip(axis_list, start_list, end_list, step_list, strict=True):
        slices[axis] = slice(start, end, step)
    subscript = re.sub(r"(, :)+$", "", ", ".join(map(_format_slice, slices)))
    as_in_python = all(each.step > 0 or each.start >= -1 for each in slices)
    code = f"{data}[{subscript}]" if as_in_python and subscript else call
    return Step(code, tuple(map(_sliced_size, data.shape, slices, strict=True)))


def _constant_list(value: Value | None) -> tuple[int, ...] | None:
    if value is None or value.constant is None:
        return None
    return cast("tuple[int, ...] | None", tensor_as_shape(value))  # a constant has no symbolic sizes


def _sliced_size(size: Size, bounds: slice) -> Size:
    if isinstance(size, int):
        return len(range(size)[max(bounds.start, -size) : bounds.stop : bounds.step])
    return size if _format_slice(bounds) in (":", "-1::-1") else None


def _format_slice(bounds: slice) -> str:
    """Format a slice as in a subscript, without the parts that have their default values."""
    start, end, step = bounds.start, bounds.stop, bounds.step
    to_the_end = end >= _TO_END if step > 0 else end <= -_TO_END
    first = "" if start == 0 and step > 0 else literal(start)
    last = "" if to_the_end else literal(end)
    return f"{first}:{last}" if step == 1 else f"{first}:{last}:{literal(step)}"


def _expand(opset: int, data: Value, shape: Value) -> Step:
    return Step(f"_expand({data}, {_ints_code(shape)})", infer_expand(data.shape, tensor_as_shape(shape)))


_FIRST, _REST, _ALL = slice(1), slice(1, None), slice(None)

OPERATORS = {
    "OneHot": Operator(_one_hot, "new", onnx_infers_shape=False),
    "Gather": Operator(_gather, "new", _FIRST, onnx_infers_shape=False),
    "GatherElements": Operator(_gather_elements, "new", _FIRST, onnx_infers_shape=False),
    "GatherND": Operator(_gather_nd, "new", _FIRST, onnx_infers_shape=False),
    "Cast": Operator(_cast, "new"),
    "Concat": Operator(_concat, "new", _ALL),
    "ConstantOfShape": Operator(_constant_of_shape, "new", per_axis_inputs=_FIRST),
    "Equal": Operator(_equal, "new"),
    "Expand": Operator(_expand, "view", _FIRST, per_axis_inputs=_REST),
    "Identity": Operator(_identity, "same", _FIRST),
    "Reshape": Operator(_reshape, "same", _FIRST, per_axis_inputs=_REST),
    "Shape": Operator(_shape, "new"),
    # ONNX takes axes or steps of unknown rank for absent ones, and keeps a name through some reversed slices.
    "Slice": Operator(_slice, "view", _FIRST, onnx_infers_shape=False, per_axis_inputs=_REST),
    "Squeeze": Operator(_squeeze, "same", _FIRST, per_axis_inputs=_REST),
    "Transpose": Operator(_transpose, "view", _FIRST),
    "Unsqueeze": Operator(_unsqueeze, "same", _FIRST, per_axis_inputs=_REST),
}
