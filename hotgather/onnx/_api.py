"""A model that is ready to run, and its source."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hotgather._rules.dynamo import outside_compiler
from hotgather._rules.types import Array
from hotgather.onnx._module import compile_forward, source_with_weights
from hotgather.onnx._program import Program, TensorInfo
from hotgather.onnx._storage import ModelSource, store_model
from hotgather.onnx._translate import translate

# What `__reduce__` returns: the function that rebuilds a model, and its arguments.
type _Reduction = tuple[Callable[..., Model], tuple[object, ...]]


class Model:
    """An ONNX model that is ready to run. Get one from `load`. It can be pickled, and shared between threads.

    Attributes:
        inputs: The name, dtype and shape of each input that must be fed.
        optional_inputs: The same for the inputs whose default is an initializer.
        outputs: The name, dtype and inferred shape of each output.
        forward: The function that `to_python` writes. It takes the inputs as arguments.

    Example:
        >>> import onnx
        >>> import hotgather.onnx as hgo
        >>> proto = onnx.parser.parse_model('''
        ...     <ir_version: 10, opset_import: ["": 21]>
        ...     pick (float[n] x, int64[k] i) => (float[k] y) { y = Gather(x, i) }
        ... ''')
        >>> model = hgo.load(proto)
        >>> [info.name for info in model.inputs]
        ['x', 'i']
        >>> model.forward([10, 20, 30], i=[2]).tolist()
        [30.0]
    """

    def __init__(self, program: Program, forward: Callable[..., Any], reduction: _Reduction) -> None:
        self.inputs: list[TensorInfo] = [port.info for port in program.inputs if port.default is None]
        self.optional_inputs: list[TensorInfo] = [port.info for port in program.inputs if port.default is not None]
        self.outputs: list[TensorInfo] = [port.info for port in program.outputs]
        self.forward: Callable[..., Any] = forward
        self._reduction = reduction
        self._input_names = dict.fromkeys(port.info.name for port in program.inputs)
        self._required_names = dict.fromkeys(info.name for info in self.inputs).keys()
        self._output_dtypes = [info.dtype for info in self.outputs]

    @outside_compiler
    def run(self, output_names: Iterable[str] | None, input_feed: Mapping[str, ArrayLike]) -> list[Array]:
        """Run the model, and return a list of outputs. Each is a new array, and a scalar has rank 0.

        Args:
            output_names: The outputs to return, or None for all of them.
            input_feed: A value for each input, by name. An array must have the input's dtype. Python numbers and
                lists are converted if the dtype holds them.

        Raises:
            ValueError: An input is missing, unknown or of the wrong shape, or an output is unknown.
            TypeError: An input has the wrong dtype.
            IndexError: An index of a gather is out of range.

        Example:
            >>> import onnx
            >>> import hotgather.onnx as hgo
            >>> proto = onnx.parser.parse_model('''
            ...     <ir_version: 10, opset_import: ["": 21]>
            ...     pick (float[n] x, int64[k] i) => (float[k] y) { y = Gather(x, i) }
            ... ''')
            >>> hgo.load(proto).run(None, {"x": [10, 20, 30], "i": [2, 0]})
            [array([30., 10.], dtype=float32)]
        """
        if type(input_feed) is dict and input_feed.keys() == self._required_names:
            results = self.forward(*map(input_feed.get, self._required_names))
        else:
            results = self.forward(*self._arguments(input_feed))
        if type(results) is tuple:
            arrays = list(map(np.asarray, results, self._output_dtypes, strict=True))
        else:
            arrays = [results if type(results) is np.ndarray else np.asarray(results, self._output_dtypes[0])]
        return arrays if output_names is None else self._select_outputs(arrays, output_names)

    def _arguments(self, feeds: Mapping[str, ArrayLike]) -> list[ArrayLike | None]:
        if not isinstance(feeds, Mapping):
            raise TypeError(f"input_feed must be a dict from input names to arrays, not {type(feeds).__name__}")
        problems = [f"input {name!r} is missing" for name in self._required_names if name not in feeds]
        problems += [f"{name!r} is not an input" for name in feeds if name not in self._input_names]
        if problems:
            raise ValueError(f"{', and '.join(problems)}: the model's inputs are {list(self._input_names)}")
        return [feeds.get(name) for name in self._input_names]

    def _select_outputs(self, arrays: list[Array], output_names: Iterable[str]) -> list[Array]:
        if isinstance(output_names, str):
            raise TypeError(f"output_names must be a list of names or None: pass [{output_names!r}]")
        by_name = {info.name: array for info, array in zip(self.outputs, arrays, strict=True)}
        selected, seen = [], set()
        for name in output_names:
            if name not in by_name:
                raise ValueError(f"{name!r} is not an output: the model's outputs are {list(by_name)}")
            selected.append(by_name[name].copy() if name in seen else by_name[name])
            seen.add(name)
        return selected or arrays  # as in onnxruntime, an empty list asks for everything

    def __reduce__(self) -> _Reduction:
        return self._reduction

    def __repr__(self) -> str:
        return f"Model(inputs={self.inputs}, outputs={self.outputs})"


def load(path_or_proto: ModelSource, external_data: Mapping[str, bytes] | None = None) -> Model:
    """Check an ONNX model, infer its outputs, and get it ready to run.

    Args:
        path_or_proto: The path of a model, an `onnx.ModelProto`, or its bytes.
        external_data: The contents of the model's external files, by their locations. By default they are read from
            the folder of the path.

    Raises:
        ValueError: The model is truncated, invalid or past a limit on growth, or its external data cannot be read.
        NotImplementedError: It has an operator that is not supported. `reference_ops` serves such models.
        OSError: The path cannot be read.
        TypeError: `path_or_proto` is of another type.

    Example:
        >>> import onnx
        >>> import hotgather.onnx as hgo
        >>> proto = onnx.parser.parse_model('''
        ...     <ir_version: 10, opset_import: ["": 21]>
        ...     pick (float[n] x, int64[k] i) => (float[k] y) { y = Gather(x, i) }
        ... ''')
        >>> model = hgo.load(proto)
        >>> model.run(["y"], {"x": [10, 20, 30], "i": [-1]})
        [array([30.], dtype=float32)]
    """
    stored = store_model(path_or_proto, external_data)
    program = translate(stored)
    return Model(program, compile_forward(program), (load, tuple(stored)))


def to_python(path_or_proto: ModelSource, external_data: Mapping[str, bytes] | None = None) -> str:
    """Return the source of a module whose `forward` runs the model with no ONNX. The weights are part of it.

    Args:
        path_or_proto: The path of a model, an `onnx.ModelProto`, or its bytes.
        external_data: The contents of the model's external files, by their locations. By default they are read from
            the folder of the path.

    Raises:
        ValueError: The model is truncated, invalid or past a limit on growth, or its external data cannot be read.
        NotImplementedError: It has an operator that is not supported. `reference_ops` serves such models.
        OSError: The path cannot be read.
        TypeError: `path_or_proto` is of another type.

    Example:
        >>> import onnx
        >>> import hotgather.onnx as hgo
        >>> proto = onnx.parser.parse_model('''
        ...     <ir_version: 10, opset_import: ["": 21]>
        ...     pick (float[n] x, int64[k] i) => (float[k] y) { y = Gather(x, i) }
        ... ''')
        >>> module = {}
        >>> exec(hgo.to_python(proto), module)  # or write it to a file, and import that
        >>> module["forward"](x=[10, 20, 30], i=[1])
        array([20.], dtype=float32)
    """
    return source_with_weights(translate(store_model(path_or_proto, external_data)))
