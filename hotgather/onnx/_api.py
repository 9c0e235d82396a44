"""A model that is ready to run, and its source."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from hotgather._types import Array
from hotgather.onnx._module import compiled, self_contained
from hotgather.onnx._program import Program, TensorInfo
from hotgather.onnx._storage import ModelSource, store
from hotgather.onnx._translate import translate


class Model:
    """What `load` returns.

    Attributes:
        inputs: The name, dtype and shape of each input that must be fed.
        optional_inputs: The same for the inputs whose default is an initializer.
        outputs: The name, dtype and inferred shape of each output.
        forward: The function that `to_python` writes.
    """

    def __init__(self, program: Program, forward: Callable[..., Any], recipe: tuple[Any, ...]) -> None:
        self.inputs: list[TensorInfo] = [port.info for port in program.inputs if port.default is None]
        self.optional_inputs: list[TensorInfo] = [port.info for port in program.inputs if port.default is not None]
        self.outputs: list[TensorInfo] = [port.info for port in program.outputs]
        self.forward = forward
        self._recipe = recipe  # the function and the arguments that a pickle holds
        self._names = dict.fromkeys(port.info.name for port in program.inputs)
        self._required = dict.fromkeys(info.name for info in self.inputs).keys()
        self._dtypes = [info.dtype for info in self.outputs]

    def run(self, output_names: Iterable[str] | None, input_feed: Mapping[str, Any]) -> list[Array]:
        """Return the named outputs, or all of them for None. Each is a new array, and a scalar has rank 0."""
        if type(input_feed) is dict and input_feed.keys() == self._required:
            results = self.forward(*map(input_feed.get, self._required))
        else:
            results = self.forward(*self._arguments(input_feed))
        if type(results) is tuple:
            arrays = list(map(np.asarray, results, self._dtypes))
        else:
            arrays = [results if type(results) is np.ndarray else np.asarray(results, self._dtypes[0])]
        return arrays if output_names is None else self._chosen(arrays, output_names)

    def _arguments(self, feeds: Any) -> list[Any]:
        if not isinstance(feeds, Mapping):
            raise TypeError(f"input_feed must be a dict from input names to arrays, not {type(feeds).__name__}")
        problems = [f"input {name!r} is missing" for name in self._required if name not in feeds]
        problems += [f"{name!r} is not an input" for name in feeds if name not in self._names]
        if problems:
            raise ValueError(f"{', and '.join(problems)}: the model's inputs are {list(self._names)}")
        return [feeds.get(name) for name in self._names]

    def _chosen(self, arrays: list[Array], wanted: Iterable[str]) -> list[Array]:
        if isinstance(wanted, str):
            raise TypeError(f"output_names must be a list of names or None: pass [{wanted!r}]")
        named = {info.name: array for info, array in zip(self.outputs, arrays, strict=True)}
        chosen, seen = [], set()
        for name in wanted:
            if name not in named:
                raise ValueError(f"{name!r} is not an output: the model's outputs are {list(named)}")
            chosen.append(named[name].copy() if name in seen else named[name])
            seen.add(name)
        return chosen or arrays  # as in onnxruntime, an empty list asks for everything

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe

    def __repr__(self) -> str:
        return f"Model(inputs={self.inputs}, outputs={self.outputs})"


def load(path_or_proto: ModelSource, external_data: Mapping[str, bytes] | None = None) -> Model:
    """Check an ONNX model, infer its outputs, and get it ready to run.

    Args:
        path_or_proto: The path of a model, an `onnx.ModelProto`, or its bytes.

    Raises:
        ValueError: The model is truncated or invalid.
        NotImplementedError: It has an operator that is not supported. `reference_ops` serves such models.
    """
    stored = store(path_or_proto, external_data)
    program = translate(stored)
    return Model(program, compiled(program), (load, tuple(stored)))


def to_python(path_or_proto: ModelSource, external_data: Mapping[str, bytes] | None = None) -> str:
    """Return the source of a module whose `forward` runs the model with no ONNX. The weights are part of it.

    The argument and the errors are those of `load`.
    """
    return self_contained(translate(store(path_or_proto, external_data)))
