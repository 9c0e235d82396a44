"""ONNX's official cases, PyTorch's exports and random graphs."""

import io
import math
import pickle
import random
import runpy
import warnings
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from onnx_models import assert_passes_ruff, assert_same, build, generated, hgo, onnx, onnxruntime_run, parse, python

from hotgather import _functions
from hotgather._host import kernels

INDEXING = {"OneHot", "Gather", "GatherElements", "GatherND"}
GLUE = "cast concat constant constantofshape expand identity reshape shape slice squeeze transpose unsqueeze"
OFFICIAL = """
    gather_0 gather_1 gather_2d_indices gather_negative_indices
    gather_elements_0 gather_elements_1 gather_elements_negative_indices
    gathernd_example_int32 gathernd_example_float32 gathernd_example_int32_batch_dim1
    onehot_without_axis onehot_with_axis onehot_negative_indices onehot_with_negative_axis
    gathernd_selected_kv_int32_indices onehot_out_of_range_indices onehot_with_bfloat16_values
"""


@cache
def official_cases():
    """Each case's model, feeds and result, by name. Importing a module builds its cases."""
    with warnings.catch_warnings(action="ignore"):
        for module in ["onehot", "gather", "gatherelements", "gathernd", *GLUE.split()]:
            import_module(f"onnx.backend.test.case.node.{module}")
    cases = {}
    for case in import_module("onnx.backend.test.case.node")._NodeTestCases:
        if all(info.type.HasField("tensor_type") for info in case.model.graph.input):
            ((inputs, outputs),) = case.data_sets
            *inputs, result = (
                onnx.numpy_helper.to_array(tensor) if isinstance(tensor, onnx.TensorProto) else np.asarray(tensor)
                for tensor in (*inputs, *outputs)
            )
            feeds = {info.name: feed for info, feed in zip(case.model.graph.input, inputs, strict=True)}
            cases[case.name] = case.model, feeds, result
    return cases


def indexing_cases():
    cases = {name: case for name, case in official_cases().items() if case[0].graph.node[0].op_type in INDEXING}
    assert {f"test_{name}" for name in OFFICIAL.split()} <= cases.keys()
    return cases


def assert_fits(info, array):
    assert info.dtype == array.dtype
    if info.shape is not None:
        assert all(a == b for a, b in zip(info.shape, array.shape, strict=True) if isinstance(a, int)), info


def test_official_cases_through_load(backend):
    for model, feeds, expected in indexing_cases().values():
        loaded = hgo.load(model)
        assert_same(*loaded.run(None, feeds), expected)
        assert loaded.outputs[0].shape == expected.shape


def test_official_cases_of_the_glue():
    cases = official_cases()
    assert len(cases) > 100
    for name, (model, feeds, expected) in cases.items():
        loaded = hgo.load(model)
        (result,) = loaded.run(None, feeds)
        assert_fits(loaded.outputs[0], result)
        if "cast" in name:  # the sign of NaN is not specified
            np.testing.assert_array_equal(result.astype(float), expected.astype(float), name)
        else:
            assert_same(result, expected)


def test_official_cases_in_a_process_without_onnx(tmp_path):
    cases = indexing_cases()
    for name, (model, _, _) in official_cases().items():
        (tmp_path / f"{name}.py").write_text(hgo.to_python(model))
    (tmp_path / "feeds").write_bytes(pickle.dumps({name: feeds for name, (_, feeds, _) in cases.items()}))
    script = """if True:
        import pathlib, pickle, runpy, sys
        folder = pathlib.Path(sys.argv[1])
        cases = pickle.loads((folder / "feeds").read_bytes())
        results = [runpy.run_path(folder / f"{name}.py")["forward"](**feeds) for name, feeds in cases.items()]
        (folder / "results").write_bytes(pickle.dumps(results))
        assert not [name for name in sys.modules if "onnx" in name]
    """
    done = python("-c", script, tmp_path)
    assert done.returncode == 0, done.stderr
    for result, (_, _, expected) in zip(pickle.loads((tmp_path / "results").read_bytes()), cases.values(), strict=True):
        assert_same(result, expected)
    assert_passes_ruff(tmp_path)


@pytest.fixture
def kernel_calls(monkeypatch):
    """Every public call enters the back end through one of its shortcuts."""
    calls = []
    with monkeypatch.context() as patch:
        for name in ("gather_shortcut", "one_hot_shortcut"):
            real = getattr(kernels.active, name)
            patch.setattr(kernels.active, name, lambda *args, real=real: calls.append(args) or real(*args))
        _functions.bind_shortcuts()
        yield calls
    _functions.bind_shortcuts()


def evaluate(model, feeds):
    return import_module("onnx.reference").ReferenceEvaluator(model, new_ops=hgo.reference_ops()).run(None, feeds)


def test_official_cases_through_reference_ops(backend, kernel_calls):
    for number, (model, feeds, expected) in enumerate(indexing_cases().values(), 1):
        assert_same(*evaluate(model, feeds), expected)
        assert len(kernel_calls) == number


def test_reference_ops_among_other_operators_and_in_branches(kernel_calls):
    model = parse("""(float[3] x, int64 i, bool c) => (float y) {
        r = Relu(x)
        y = If(c) <then_branch = a () => (float t) { t = Gather(r, i) }, else_branch = b () => (float e) {
            e = Gather(x, i) }>
    }""")
    feeds = {"x": np.float32([1, -2, 3]), "i": np.array(1)}
    assert_same(*evaluate(model, {**feeds, "c": np.array(True)}), np.array(0, np.float32))
    assert_same(*evaluate(model, {**feeds, "c": np.array(False)}), np.array(-2, np.float32))
    assert len(kernel_calls) == 2


@pytest.mark.parametrize(("opset", "row"), [(9, [0, 0]), (11, [0, 1])])
def test_reference_ops_follow_the_opset(opset, row):
    model = parse("(int64[1] i, int64 d, int64[2] v) => (int64[1,2] y) { y = OneHot(i, d, v) }", opset)
    assert evaluate(model, {"i": np.array([-1]), "d": np.array(2), "v": np.array([0, 1])})[0].tolist() == [row]


def test_reference_ops_ignore_the_notes_of_tools():
    model = parse("(float[3] x, int64[1] i) => (float[1] y) { y = Gather(x, i) }")
    model.graph.node[0].attribute.append(onnx.helper.make_attribute("__note", "text"))
    assert_same(*evaluate(model, {"x": np.float32([1, 2, 3]), "i": np.array([2])}), np.float32([3]))


def test_local_functions(kernel_calls):
    model = parse("""(float[3] x, int64[1] i) => (float[1] y) { y = local.Pick(x, i) }
        <domain: "local", opset_import: ["": 21]> Pick (a, b) => (c) { c = Gather(a, b) }""")
    feeds = {"x": np.float32([1, 2, 3]), "i": np.array([2])}
    assert_same(*hgo.load(model).run(None, feeds), np.float32([3]))
    assert_same(*evaluate(onnx.inliner.inline_local_functions(model), feeds), np.float32([3]))
    assert len(kernel_calls) == 2


EXPORTS = {
    "embedding": (lambda torch, x, i: torch.embedding(torch.arange(400.0).reshape(4, 100), i), ("b", 3, 100)),
    "one_hot": (lambda torch, x, i: torch.nn.functional.one_hot(i, 5), ("b", 3, 5)),
    "gather": (lambda torch, x, i: torch.gather(x, 1, i), ("b", 3)),
    "size": (lambda torch, x, i: x.shape[0], ()),
    "scalar": (lambda torch, x, i: x[1, -2], ()),
    "indexing": (lambda torch, x, i: x[i].transpose(0, 2)[1:], (3, 3, "b")),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dynamo", [False, True])
@pytest.mark.parametrize("name", EXPORTS)
def test_pytorch_exports(name, dynamo):
    torch = pytest.importorskip("torch")
    pytest.importorskip("onnxscript")
    function, shape = EXPORTS[name]

    class Module(torch.nn.Module):
        def forward(self, x, i):
            return function(torch, x, i)

    example, axes = (torch.zeros(5, 4), torch.zeros(2, 3, dtype=torch.int64)), {"x": {0: "n"}, "i": {0: "b"}}
    if dynamo:
        model = torch.onnx.export(Module().eval(), example, dynamic_shapes=axes, verbose=False).model_proto
    else:
        file = io.BytesIO()
        torch.onnx.export(Module(), example, file, input_names=["x", "i"], dynamic_axes=axes, dynamo=False)
        model = onnx.load_from_string(file.getvalue())
    rng = np.random.default_rng(0)
    given = {"x": rng.random((7, 4), np.float32), "i": rng.integers(0, 4, (6, 3))}
    feeds = {info.name: given[info.name] for info in model.graph.input}
    (expected,) = onnxruntime_run(model, feeds)
    model.graph.output[0].type.tensor_type.ClearField("shape")
    loaded = hgo.load(model)
    assert_same(*loaded.run(None, feeds), expected)
    assert loaded.outputs[0].shape == shape


class RandomGraph:
    """A chain of valid nodes, whose arguments are weights, inputs or worked out from shapes."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.nodes, self.weights, self.feeds, self.shapes = [], {}, {}, {}
        self.opset = self.random.choice([9, 10, 11, 12, 13, 15, 18, 21, 24])
        shape = [self.random.randint(1, 4) for _ in range(self.random.randint(0, 3))]
        dtype = self.random.choice([np.int64, np.float32])
        self.last = self.feed(np.arange(math.prod(shape), dtype=dtype).reshape(shape))
        self.outputs = [self.last]
        for _ in range(self.random.randint(1, 5)):
            array = onnxruntime_run(self.model(), self.feeds)[-1]
            if array.size and (name := self.random.choice(self.moves(array))()):
                self.outputs.append(name)
                self.last = name

    def model(self):
        return build(self.nodes, self.feeds, self.outputs, self.opset, self.shapes, **self.weights)

    def feed(self, array):
        name = f"x{len(self.feeds)}"
        self.feeds[name] = array
        shape = [self.random.choice([size, size, f"n{size}", None]) for size in array.shape]
        self.shapes[name] = None if self.random.random() < 0.1 else shape
        return name

    def tensor(self, values):
        array = np.asarray(values, getattr(values, "dtype", np.int64))
        if self.random.random() < 0.25:
            return self.feed(array)
        self.weights[name := f"w{len(self.weights)}"] = array
        return name

    def node(self, operator, *inputs, **attributes):
        self.nodes.append(onnx.helper.make_node(operator, inputs, [name := f"y{len(self.nodes)}"], **attributes))
        return name

    def with_axes(self, operator, source, axes):
        if self.opset >= 13:
            return self.node(operator, source, self.tensor(axes))
        return self.node(operator, source, axes=axes)

    def moves(self, array):
        pick, number, node, tensor, x = self.random.choice, self.random.randint, self.node, self.tensor, self.last
        shape, rank, modern = array.shape, array.ndim, self.opset >= 11
        axis = number(-rank * modern, rank - 1) if rank else 0

        def indices(sizes, limit):
            return tensor(np.array([number(-limit, limit - 1) for _ in range(math.prod(sizes))]).reshape(sizes))

        def size(along):
            return node("Gather", node("Shape", x), tensor(along))

        def cut():
            start, end = (pick([number(-6, 6), 0, -(2**63)]), pick([number(-6, 6), -(2**63)]))
            if self.opset < 10:
                return node("Slice", x, starts=[start], ends=[end], axes=[axis])
            return node("Slice", x, *(tensor([value]) for value in (start, end, axis, pick([1, 1, 2, -1, -2]))))

        def one_hot():
            depth = size(axis) if number(0, 1) else tensor(pick([3, [2]]))
            labels = node("Cast", x, to=onnx.TensorProto.INT64)
            return node("OneHot", labels, depth, tensor(np.float32([0.1, 2])), axis=number(-rank - 1, rank))

        any_rank = [
            lambda: node("Identity", x),
            lambda: node("Shape", x),
            lambda: node("Cast", x, to=pick([onnx.TensorProto.INT32, onnx.TensorProto.FLOAT, onnx.TensorProto.INT64])),
            lambda: node("ConstantOfShape", node("Shape", x)),
            lambda: node("Reshape", x, tensor(pick([[-1], [1, -1], [array.size, 1]]))),
            lambda: node("Expand", x, tensor([2, *(pick([1, n, 3 if n == 1 else n]) for n in shape)])),
            lambda: node("Squeeze", x),
            lambda: self.with_axes("Unsqueeze", x, [number((-rank - 1) * modern, rank)]),
        ]
        with_an_axis = [
            lambda: node("Gather", x, indices(pick([[], [2], [1, 2]]), shape[axis]), axis=axis),
            lambda: (
                modern and node("GatherElements", x, indices([number(1, n) for n in shape], shape[axis]), axis=axis)
            ),
            lambda: modern and node("GatherND", x, indices([*pick([[], [2]]), number(1, rank)], min(shape))),
            lambda: node("Reshape", x, tensor([0, -1])),
            lambda: node("Reshape", x, node("Concat", size([axis]), tensor([-1]), axis=0)),
            lambda: node("Expand", tensor(1), node("Shape", x)),
            lambda: node("Concat", x, x, axis=axis),
            lambda: node("Transpose", x, perm=self.random.sample(range(rank), rank)),
            lambda: shape[axis] == 1 and self.with_axes("Squeeze", x, [axis]),
            cut,
            cut,
            one_hot,
        ]
        return any_rank + with_an_axis * bool(rank)


def check_random_graph(seed, folder):
    graph = RandomGraph(seed)
    model = graph.model()
    loaded = hgo.load(model)
    results = loaded.run(None, graph.feeds)
    from_source = generated(model)["forward"](**graph.feeds)
    from_source = from_source if len(results) > 1 else [from_source]
    rows = zip(loaded.outputs, results, from_source, onnxruntime_run(model, graph.feeds), strict=True)
    for number, (info, result, other, expected) in enumerate(rows):
        assert_same(result, expected)
        assert_same(np.asarray(other), expected)
        assert isinstance(other, np.generic) == (expected.ndim == 0)
        assert_fits(
            info._replace(shape=info.shape and [int(n[1:]) if type(n) is str else n for n in info.shape]), result
        )
        assert result.flags.c_contiguous
        assert result.flags.writeable
        assert not any(np.shares_memory(result, array) for array in (*graph.feeds.values(), *results[:number]))
    (folder / f"graph{seed}.py").write_text(hgo.to_python(model))


def test_random_graphs_match_onnxruntime(tmp_path):
    for seed in range(150):
        check_random_graph(seed, tmp_path)
    assert_passes_ruff(tmp_path)


def test_the_fuzzer_finds_nothing_on_fixed_seeds():
    pytest.importorskip("onnxruntime")
    one_case = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "fuzz_onnx.py"))["one_case"]
    for seed in range(40):
        one_case(seed)  # raises on a finding
