"""A fitted `OneHotEncoder` as ONNX nodes, for skl2onnx.

For each input column, the graph looks up the column of the result that is on, and compares that with each of them.
"""

from collections.abc import Hashable, Iterator
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hotgather._rules.labels.keys import UNKNOWN, is_missing
from hotgather._rules.types import Array, DType
from hotgather.sklearn._feature import Feature

_OLDEST_OPSET = 13


class _Graph:
    """Adds nodes and constants to skl2onnx's container, and names them."""

    def __init__(self, scope: Any, container: Any) -> None:
        self._scope, self._container = scope, container

    def node(self, operator: str, *inputs: str | Array, output: str | None = None, **attributes: object) -> str:
        """Return the name of the node's output. An input is a name, or an array for a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or self._scope.get_unique_variable_name(operator.lower())
        node_name = self._scope.get_unique_operator_name(attributes.pop("name", operator))
        self._container.add_node(operator, names, [output], name=node_name, **attributes)
        return str(output)

    def cast(self, value: str, dtype: DType | type, output: str | None = None) -> str:
        return self.node("Cast", value, output=output, to=_element_type(dtype))

    def _constant(self, array: Array) -> str:
        name = self._scope.get_unique_variable_name("constant")
        self._container.add_initializer(name, _element_type(array.dtype), list(array.shape), array.ravel().tolist())
        return str(name)


class _Choices(NamedTuple):
    """What one feature does with each value: the column that it sets, or -1 for none, or `error`."""

    known: dict[Any, int]
    missing: int
    none: int  # the same as `missing`, unless the feature has both None and NaN
    unknown: int
    error: int


class OnnxExport(NamedTuple):
    features: list[Feature]
    names: list[Hashable]
    handle_unknown: str
    dtype: DType

    def declare_output(self, operator: Any) -> None:
        from skl2onnx.common.data_types import guess_data_type

        depth, rows = sum(feature.depth for feature in self.features), operator.inputs[0].get_first_dimension()
        [(_, tensor_type)] = guess_data_type(np.empty((1, 1), self._dtype_for(operator)))
        operator.outputs[0].type = type(tensor_type)([rows, depth])

    def add_nodes(self, scope: Any, operator: Any, container: Any) -> None:
        if container.target_opset < _OLDEST_OPSET:
            raise ValueError(f"the encoder needs opset {_OLDEST_OPSET} or later, not {container.target_opset}")
        graph, blocks = _Graph(scope, container), []
        columns = list(_input_columns(graph, operator))
        if len(columns) != len(self.features):
            raise ValueError(f"the graph gives the encoder {len(columns)} columns, but it has {len(self.features)}")
        for feature, name, (values, dtype) in zip(self.features, self.names, columns, strict=True):
            hot = _look_up(graph, self._choices(feature, name, dtype), values, dtype)
            # -1 takes the last item, which matches no column. An error's index is too large, and that names the node.
            columns_and_none = np.append(np.arange(feature.depth), -1)
            checked = graph.node("Gather", columns_and_none, hot, name=f"unknown_value_in_{name}")
            blocks.append(graph.node("Equal", checked, np.arange(feature.depth)))
        graph.cast(graph.node("Concat", *blocks, axis=1), self._dtype_for(operator), operator.outputs[0].full_name)

    def _dtype_for(self, operator: Any) -> DType:
        """skl2onnx's other converters expect float32, which holds zeros and ones exactly."""
        is_result = not operator.outputs[0].operators_inputs_
        return self.dtype if is_result else np.dtype(np.float32)

    def _choices(self, feature: Feature, name: Hashable, dtype: DType) -> _Choices:
        """Work out what a feature does with an input of this dtype."""
        unknown = error = feature.depth + 1
        if self.handle_unknown != "error":
            unknown = feature.columns_of(np.array([UNKNOWN]), self.handle_unknown != "ignore").item()
        known, missing, none = {}, unknown, None
        for category, column in zip(feature.categories.tolist(), feature.columns[:-1].tolist(), strict=True):
            if is_missing(category):
                missing = column  # if there are both None and NaN, then NaN is the last
                none = column if none is None else none
            else:
                known[category] = column
        kind, wanted = ("text", str) if dtype.kind in "OU" else ("numbers", Real)
        if feature.categories.dtype.kind in "mM" or not all(isinstance(category, wanted) for category in known):
            raise TypeError(
                f"column {name!r} has the categories {list(known)!r:.60}, but its input in the graph has {kind}. "
                "Only text and numbers can be exported, and each needs an input of its own kind"
            )
        return _Choices(known, missing, missing if none is None else none, unknown, error)


def _look_up(graph: _Graph, choices: _Choices, values: str, dtype: DType) -> str:
    """Add the nodes that give each value its choice."""
    known, missing, none, unknown, error = choices
    if dtype.kind in "OU":
        # ONNX has no missing string. onnxruntime prints any object that it is given, so these words are what arrives.
        words = {"nan": missing, "<NA>": missing, "None": none} | known
        return _label_encoder(graph, values, unknown, keys_strings=list(words), values_int64s=list(words.values()))
    if dtype.kind != "f":
        whole = {int(number): column for number, column in known.items() if _fits_int64(number)}
        keys, columns = list(whole) or [0], list(whole.values()) or [unknown]  # the table must not be empty
        return _label_encoder(graph, graph.cast(values, np.int64), unknown, keys_int64s=keys, values_int64s=columns)
    # LabelEncoder would round doubles to float32. So this compares with each category, and takes the first hit.
    exact = {float(number): column for number, column in known.items() if float(number) == number}
    doubles = graph.cast(values, np.float64)
    hits = [
        graph.node("Equal", doubles, np.array([*exact, np.inf, -np.inf])),
        graph.node("IsNaN", doubles),
        graph.node("Equal", doubles, doubles),  # true for any other number
    ]
    first = graph.node("ArgMax", graph.cast(graph.node("Concat", *hits, axis=1), np.int32), axis=1)
    return graph.node("Gather", np.array([*exact.values(), error, error, missing, unknown], np.int64), first)


def _fits_int64(number: float) -> bool:
    return number % 1 == 0 and -(2**63) <= number < 2**63


def _label_encoder(graph: _Graph, values: str, default: int, **table: Any) -> str:
    return graph.node("LabelEncoder", values, op_domain="ai.onnx.ml", op_version=2, default_int64=default, **table)


def _input_columns(graph: _Graph, operator: Any) -> Iterator[tuple[str, DType]]:
    """Yield each column of the operator's inputs, with the shape (rows, 1), and its dtype."""
    from onnx.helper import tensor_dtype_to_np_dtype

    inputs = list(operator.inputs)
    if inputs[0].raw_name == "merged_columns" and inputs[0]._parent is not None:
        # In a ColumnTransformer, skl2onnx casts our columns to one dtype, which changes numbers. Take the originals.
        inputs = list(inputs[0]._parent.inputs)
    for variable in inputs:
        shape, dtype = variable.type.shape, tensor_dtype_to_np_dtype(variable.type.to_onnx_type().tensor_type.elem_type)
        if len(shape) != 2 or not isinstance(shape[1], int):
            raise ValueError(
                f"the input {variable.raw_name!r} has shape {shape}, but it needs a known number of columns"
            )
        for column in range(shape[1]):
            yield graph.node("Gather", variable.full_name, np.array([column]), axis=1), dtype


def _element_type(dtype: DType | type) -> int:
    from onnx.helper import np_dtype_to_tensor_dtype

    return int(np_dtype_to_tensor_dtype(np.dtype(dtype)))
