"""Fuzz the ONNX reader. `one_case(seed)` raises on a finding.

A case builds a valid random graph, on which `run`, a pickle, the written module, `reference_ops` and onnxruntime must
agree. It then damages copies of it. Each must be refused with a documented error, or still give one answer everywhere.
None of a model's text may run.
"""

import ast
import math
import pickle
import random
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx.helper import make_attribute, make_node
from onnx.numpy_helper import from_array
from onnx.reference import ReferenceEvaluator

import hotgather.onnx as hgo

Feeds = dict[str, Any]

MUTANTS = 8
MAX_SIZE = 10_000  # of a tensor that is run: a run may take whatever memory it asks for
RUN_ERRORS = (ValueError, TypeError, IndexError, OverflowError)
# Text that runs looks up this name, which is never defined. Wherever it becomes code, it raises NameError.
TRAP = "PlantedName"
TEXTS = [
    *(form.format(f"{TRAP}()") for form in ("{}", "{} or 0", '"+{}+"', "'+{}+'", '"""\n{}\n"""', "0), {}, (0", "\r{}")),
    *["", " ", "\\", "\0", "np", "hg", "forward", "tuple", "None", "_checked", "_result", "x0", "X0", "y1", "__y"],
    *["\N{SNOWMAN} " * 40, "\ufb01", "axis", "to", "value", "local", "Gather", "Constant", "up", "FLOAT"],
]
NUMBERS = [0, 1, -1, 2, -2, 3, 7, 8, 9, 16, 17, 22, 24, 64, 65, 2**31, 2**40, 2**63 - 1, -(2**63)]


def one_case(seed: int) -> None:
    rng = random.Random(seed)
    graph = _Graph(rng)
    model, feeds = graph.model(), graph.feeds
    expected = _onnxruntime(model, feeds)
    _assert_same(_everywhere(hgo.load(model), model, feeds), expected)
    if not model.functions and not model.graph.sparse_initializer:  # which the evaluator lacks
        _assert_same(_evaluated(model, feeds, expected), expected)
    for _ in range(MUTANTS):
        _check_mutant(_mutated(model, rng), list(feeds.values()))


def _onnxruntime(model: Any, feeds: Feeds) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def _evaluated(model: Any, feeds: Feeds, expected: list[Any]) -> list[Any]:
    """Each kernel node alone under `reference_ops`, on the right inputs, since the evaluator's glue has faults."""
    names = [info.name for info in model.graph.output]
    known = {weight.name: onnx.numpy_helper.to_array(weight) for weight in model.graph.initializer}
    known |= feeds | dict(zip(names, expected, strict=True))
    results = dict(known)
    for node in model.graph.node:
        if node.op_type in {operator.__name__ for operator in hgo.reference_ops()}:
            alone = onnx.helper.make_graph([node], "alone", [], [onnx.ValueInfoProto(name=node.output[0])])
            evaluator = ReferenceEvaluator(alone, {"": model.opset_import[0].version}, new_ops=hgo.reference_ops())
            (results[node.output[0]],) = evaluator.run(None, {name: known[name] for name in node.input})
    return [results[name] for name in names]


def _assert_same(actual: list[Any], expected: list[Any]) -> None:
    for one, other in zip(actual, expected, strict=True):
        assert (one.dtype, one.shape) == (other.dtype, other.shape), (one, other)
        assert one.tolist() == other.tolist() if one.dtype.hasobject else one.tobytes() == other.tobytes(), (one, other)


def _written(model: Any) -> Callable[..., Any]:
    """The module's `forward`, after a check that no planted text is code in it."""
    source = hgo.to_python(model)
    called = [node.func for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    assert not any(isinstance(function, ast.Name) and function.id == TRAP for function in called), source
    namespace: dict[str, Any] = {}
    exec(source, namespace)
    forward: Callable[..., Any] = namespace["forward"]
    return forward


def _everywhere(loaded: hgo.Model, model: Any, feeds: Feeds) -> list[Any]:
    """The results of `run`, which must fit their inferred types, and equal those of a pickle and of the module."""
    results = loaded.run(None, feeds)
    _assert_same(pickle.loads(pickle.dumps(loaded)).run(None, feeds), results)
    written = _written(model)(*(feeds[info.name] for info in loaded.inputs))
    written = written if len(results) > 1 else [written]
    _assert_same([np.asarray(one, info.dtype) for one, info in zip(written, loaded.outputs, strict=True)], results)
    for number, (info, result) in enumerate(zip(loaded.outputs, results, strict=True)):
        if info.shape is not None:
            assert all(a == b for a, b in zip(info.shape, result.shape, strict=True) if isinstance(a, int)), info
        assert result.flags.c_contiguous
        assert result.flags.writeable
        assert not any(np.shares_memory(result, other) for other in (*feeds.values(), *results[:number]))
    return results


def _check_mutant(data: bytes, arrays: list[Any]) -> None:
    with warnings.catch_warnings(action="ignore"):
        try:
            loaded = hgo.load(data)
        except (ValueError, NotImplementedError) as error:
            # The reader reports any error as a ValueError, even one that shows that text became code.
            assert not isinstance(error.__cause__, NameError | SyntaxError), error  # noqa: PT017
            return
        forward = _written(data)
        if len(loaded.inputs) != len(arrays) or not all(_is_small(info.shape) for info in loaded.outputs):
            return
        feeds = {info.name: array for info, array in zip(loaded.inputs, arrays, strict=True)}
        try:
            loaded.run(None, feeds)
        except RUN_ERRORS as error:
            with suppress(type(error)):
                forward(*arrays)
                raise AssertionError("only the written module accepts the feeds") from error
        else:
            _everywhere(loaded, data, feeds)


def _is_small(shape: Any) -> bool:
    return shape is not None and math.prod(n for n in shape if isinstance(n, int)) <= MAX_SIZE


def _mutated(model: Any, rng: random.Random) -> bytes:
    if rng.random() < 0.3:
        data = bytearray(model.SerializeToString())
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.choice([1, 1, 1, 0, 4])] = rng.randbytes(1)
        return bytes(data)
    mutant = onnx.load_from_string(model.SerializeToString())
    for _ in range(rng.randint(1, 2)):
        rng.choice([_change_field, _change_field, _change_attribute, _rename])(list(_messages(mutant)), rng)
    serialized: bytes = mutant.SerializeToString()
    return serialized


def _messages(message: Any) -> Iterator[Any]:
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                yield from _messages(child)


def _change_field(messages: list[Any], rng: random.Random) -> None:
    message = rng.choice(messages)
    field = rng.choice([field for field, _ in message.ListFields()] or message.DESCRIPTOR.fields)
    old = getattr(message, field.name)
    new = {field.TYPE_STRING: rng.choice(TEXTS), field.TYPE_BYTES: rng.choice(TEXTS).encode()}.get(
        field.type, rng.choice(NUMBERS)
    )
    with suppress(ValueError):  # the field cannot hold that number
        if not hasattr(old, "append"):
            message.ClearField(field.name) if field.message_type else setattr(message, field.name, new)
        elif old and rng.random() < 0.3:
            del old[rng.randrange(len(old))]
        elif field.message_type:
            old.extend(old[:1])
        else:
            old[rng.randint(0, len(old)) :] = [new]


def _change_attribute(messages: list[Any], rng: random.Random) -> None:
    if attributes := [message for message in messages if isinstance(message, onnx.AttributeProto)]:
        attribute, text, number = rng.choice(attributes), rng.choice(TEXTS), rng.choice(NUMBERS)
        value = rng.choice([text, [text], number, number, [number], 0.5, from_array(np.array(text, object))])
        attribute.CopyFrom(make_attribute(attribute.name, value))


def _rename(messages: list[Any], rng: random.Random) -> None:
    """Rename a tensor everywhere, which keeps the model valid, and plant text in what documents it."""
    old, new = rng.choice(["x0", "x1", "w0", "w1", "y0", "y1", "y2"]), rng.choice(TEXTS)
    for message in messages:
        if isinstance(message, onnx.NodeProto):
            for names in (message.input, message.output):
                names[:] = [new if name == old else name for name in names]
        elif isinstance(message, onnx.ValueInfoProto | onnx.TensorProto) and message.name == old:
            message.name = new
        elif isinstance(message, onnx.TensorShapeProto.Dimension) and message.dim_param:
            message.dim_param += new
        if hasattr(message, "doc_string"):
            message.doc_string = rng.choice(TEXTS)


class _Graph:
    """Valid nodes, each on an earlier result. Their other operands are feeds, weights, constants or sizes."""

    def __init__(self, rng: random.Random) -> None:
        self.rng, self.opset = rng, rng.choice([11, 12, 13, 15, 18, 21, 24])
        self.graph = onnx.GraphProto(name="g")
        self.functions: list[Any] = []
        self.feeds: Feeds = {}
        shape = rng.choice([[rng.randint(1, 4) for _ in range(rng.randint(0, 3))]] * 5 + [[2, 600]])
        numbers = np.arange(math.prod(shape)).reshape(shape) % 5
        texts = np.array(rng.choices(TEXTS[:7], k=numbers.size), object).reshape(shape)
        first = rng.choice([numbers, numbers.astype(np.int32), np.asarray(numbers * 0.75, np.float32), texts])
        self.node("Identity", self.tensor(np.asarray(first)))
        for _ in range(rng.randint(1, 6)):
            results = zip(self.graph.output, _onnxruntime(self.model(), self.feeds), strict=True)
            usable = [(info.name, array) for info, array in results if 0 < array.size <= MAX_SIZE // 4]
            rng.choice(self.moves(*rng.choice(usable[-2:])))()

    def model(self) -> Any:
        return onnx.helper.make_model(self.graph, ir_version=10, opset_imports=self.imports(), functions=self.functions)

    def imports(self) -> list[Any]:
        return [onnx.helper.make_opsetid("", self.opset), onnx.helper.make_opsetid("local", 1)]

    def tensor(self, values: Any) -> str:
        array, luck = np.asarray(values, getattr(values, "dtype", np.int64)), self.rng.random()
        if luck < 0.35:
            self.feeds[name := f"x{len(self.feeds)}"] = array
            shape = [self.rng.choice([size, size, f"n{size}", None]) for size in array.shape]
            code = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            self.graph.input.append(onnx.helper.make_tensor_value_info(name, code, None if luck < 0.03 else shape))
            return name
        if luck < 0.55:
            return self.node("Constant", value=from_array(array))
        name = f"w{len(self.graph.initializer) + len(self.graph.sparse_initializer)}"
        if luck < 0.6 and array.dtype == np.float32 and array.ndim and array.any():
            parts = from_array(array[array != 0], name), from_array(np.flatnonzero(array))
            self.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(*parts, array.shape))
        else:
            self.graph.initializer.append(from_array(array, name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        node = make_node(operator, inputs, [name := f"y{len(self.graph.node)}"], **attributes)
        while inputs and self.rng.random() < 0.15:
            node = self.call(node)
        self.graph.node.append(node)
        self.graph.output.add(name=name)
        return name

    def call(self, node: Any) -> Any:
        """Move the node into a function. Each attribute stays, or becomes a default or an argument."""
        name = f"f{len(self.functions)}"
        call = make_node(name, node.input, node.output, domain="local")
        node.input[:], node.output[:] = [f"a{number}" for number in range(len(node.input))], ["result"]
        function = onnx.helper.make_function("local", name, node.input, node.output, [node], self.imports())
        for attribute in function.node[0].attribute:
            if (luck := self.rng.random()) < 0.8:
                (function.attribute_proto if luck < 0.5 else call.attribute).append(attribute)
                function.attribute.extend([attribute.name] * (luck >= 0.5))
                key, kind = attribute.name, attribute.type
                attribute.CopyFrom(onnx.AttributeProto(name=key, ref_attr_name=key, type=kind))
        self.functions.append(function)
        return call

    def moves(self, x: str, array: Any) -> list[Callable[[], str]]:
        pick, number, node, tensor = self.rng.choice, self.rng.randint, self.node, self.tensor
        shape, rank = array.shape, array.ndim
        axis = number(-rank, rank - 1) if rank else 0

        # onnxruntime's Gather loses strings unless it picks them one by one.
        along = -1 if array.dtype.hasobject else axis

        def indices(sizes: list[int], limit: int) -> str:
            return tensor(np.array([number(-limit, limit - 1) for _ in range(math.prod(sizes))]).reshape(sizes))

        def size(along: Any) -> str:
            return node("Gather", node("Shape", x), tensor(along))

        def with_axes(operator: str, axes: list[int]) -> str:
            return node(operator, x, tensor(axes)) if self.opset >= 13 else node(operator, x, axes=axes)

        def cut() -> str:
            start, end = pick([number(-6, 6), 0, -(2**63)]), pick([number(-6, 6), -(2**63)])
            return node("Slice", x, *(tensor([value]) for value in (start, end, axis, pick([1, 1, 2, -1, -2]))))

        def one_hot() -> str:
            depth = size(axis) if number(0, 1) and array.size < 100 else tensor(pick([3, [2]]))
            labels = node("Cast", x, to=onnx.TensorProto.INT64)
            return node("OneHot", labels, depth, tensor(np.float32([0, 2.1])), axis=number(-rank - 1, rank))

        moves = [
            lambda: node("Shape", x),
            lambda: node("ConstantOfShape", node("Shape", x), value=from_array(np.int32([3]))),
            lambda: node("Reshape", x, tensor(pick([[-1], [1, -1], [array.size, 1]]))),
            lambda: node("Expand", x, tensor([2, *(pick([1, n]) for n in shape)])),
            lambda: node("Squeeze", x),
            lambda: with_axes("Unsqueeze", [number(-rank - 1, rank)]),
        ]
        if not array.dtype.hasobject:
            codes = [onnx.TensorProto.INT32, onnx.TensorProto.FLOAT, onnx.TensorProto.INT64, onnx.TensorProto.DOUBLE]
            moves += [lambda: node("Cast", x, to=pick(codes)), *[one_hot] * bool(rank)]
        if rank:
            moves += [
                lambda: node("Gather", x, indices(pick([[], [2], [1, 2]]), shape[along]), axis=along),
                lambda: node("GatherElements", x, indices([number(1, n) for n in shape], shape[axis]), axis=axis),
                lambda: node("GatherND", x, indices([*pick([[], [2]]), number(1, rank)], min(shape))),
                lambda: node("Reshape", x, tensor([0, -1])),
                lambda: node("Reshape", x, node("Concat", size([axis]), tensor([-1]), axis=0)),
                lambda: node("Expand", tensor(1), node("Shape", x)),
                lambda: node("Concat", x, x, axis=axis),
                lambda: node("Transpose", x, perm=self.rng.sample(range(rank), rank)),
                cut,
            ]
        return moves
