"""A traced tensor that NumPy would have to read is refused, and by default `torch.compile` runs us as we are."""

import io
import os
import subprocess
import sys
from collections import deque
from pathlib import Path

import numpy as np
import pytest

import hotgather as hg

torch = pytest.importorskip("torch")
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx

pytestmark = pytest.mark.filterwarnings(
    "ignore:You are using the legacy TorchScript-based ONNX export",
    r"ignore:::torch\.",
    "ignore::torch.jit.TracerWarning",
)

TABLE = np.arange(3.0)


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Watcher(torch.utils._python_dispatch.TorchDispatchMode):
    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        return function(*arguments, **(keywords or {}))


def encode(x):
    return hg.one_hot(x, 3)


def watched(function, x):
    with Watcher():
        function(x)


def faked(function, x):
    with torch._subclasses.FakeTensorMode() as mode:
        function(mode.from_tensor(x))


TRACERS = {
    "onnx": lambda f, x: torch.onnx.export(Module(f), (x,), io.BytesIO(), dynamo=False),
    "make_fx": lambda f, x: make_fx(f)(x),
    "symbolic": lambda f, x: make_fx(f, tracing_mode="symbolic")(x),
    "pre_dispatch": lambda f, x: make_fx(f, pre_dispatch=True)(x),
    "functionalize": lambda f, x: torch.func.functionalize(f)(x),
    "vmap": lambda f, x: torch.vmap(f)(x[None]),
    "export": lambda f, x: torch.export.export(Module(f), (x,)),
    "fake": faked,
    "mode": watched,
}
CALLS = {
    "on_value": lambda x: hg.one_hot([0], 2, on_value=x[0]),
    "off_value": lambda x: hg.OneHot(2, off_value=x[0]),
    "fill_value": lambda x: hg.gather(TABLE, [9], mode="fill", fill_value=x[0]),
    "depth": lambda x: hg.one_hot([0], x[0]),
    "axis": lambda x: hg.gather(TABLE, [0], x[1]),
    "ignore_index": lambda x: hg.one_hot([0], 2, ignore_index=x[0]),
    "size": lambda x: hg.tensor([x[0]]).fill(0),
    "classes": lambda x: hg.one_hot([0], classes=x),
    "columns": lambda x: hg.one_hot([0], classes={0: x[0]}),
    "missing": lambda x: hg.OneHot(2).decode(np.zeros((1, 2)), missing=x[0]),
    "shapes": lambda x: hg.shapes.one_hot([x[0]], 2),
    "list": lambda x: hg.one_hot([0, x[1]], 3),
    "deque": lambda x: hg.gather(deque([x, x]), [0]),
    "nested": lambda x: hg.gather([(x,), (x,)], [0]),
    "fill": lambda x: hg.tensor(2).fill(x[0]),
    "from_array": lambda x: hg.tensor(2).from_array([x[0], x[1]]),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("tracer", TRACERS)
def test_a_trace_is_refused(backend, tracer, call):
    with pytest.raises(TypeError, match=r"is a tensor under .* cannot trace hotgather"):
        TRACERS[tracer](CALLS[call], torch.tensor([1, 0]))


@pytest.mark.parametrize("tracer", TRACERS)
def test_a_trace_of_an_onnx_model_is_refused(tracer):
    models = pytest.importorskip("onnx_models")
    model = models.hgo.load(models.parse("(int64[2] x) => (int64[2] y) { y = Gather(x, x) }"))
    assert model.forward(torch.tensor([1, 0])).tolist() == [0, 1]
    with pytest.raises(TypeError, match="is a tensor under"):
        TRACERS[tracer](lambda x: model.forward(x), torch.tensor([1, 0]))


def test_a_symbolic_trace_is_refused():
    with pytest.raises(TypeError, match=r"under torch\.fx"):
        torch.fx.symbolic_trace(encode)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: hg.one_hot([0], x.shape[0]),
        lambda x: hg.gather(TABLE, [x.shape[0] - 1]),
        lambda x: hg.tensor(1).fill(x.shape[0] / 2),
        lambda x: hg.tensor_like(x).fill(1),
    ],
)
def test_a_symbolic_size_is_refused(backend, call):
    with pytest.raises(TypeError, match="symbolic shapes"):
        TRACERS["symbolic"](call, torch.tensor([1, 0]))


def test_a_gradient_inside_a_list_is_never_lost():
    forward = torch.autograd.forward_ad
    with forward.dual_level(), pytest.raises(TypeError, match="an item of data requires grad"):
        hg.gather([forward.make_dual(torch.ones(2), torch.ones(2))], [0])


def test_what_records_nothing_is_served(backend):
    labels = torch.tensor([1, 0])
    with torch.device("cpu"), torch.autocast("cpu"), torch.autograd.forward_ad.dual_level():
        assert hg.gather(labels, labels).tolist() == [0, 1]
    assert hg.one_hot(list(labels), 2).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("tracer", ["make_fx", "pre_dispatch"])
def test_a_custom_operator_may_call_us(tracer):
    operator = torch.library.custom_op(
        f"hotgather_test::{tracer}", encode, mutates_args=(), schema="(Tensor x) -> Tensor"
    )
    traced = TRACERS[tracer](lambda x: operator(x), torch.tensor([1, 0]))
    assert traced(torch.tensor([2])).tolist() == [[0, 0, 1]]


def run(code, **environment):
    """In a new process, since first calls and the order of imports matter."""
    root = Path(hg.__file__).parents[1]
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=root, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


# As where no module of ours was compiled.
UNCOMPILED = """
import os, sys
from importlib.machinery import FileFinder, SourceFileLoader
folder = os.path.abspath("hotgather")
for each in (folder, os.path.join(folder, "_rules")):
    sys.path_importer_cache[each] = FileFinder(each, (SourceFileLoader, [".py"]))
import hotgather._functions
assert hotgather._functions.__file__.endswith(".py") and hotgather._rules.dynamo.__file__.endswith(".py")
"""
COMPILED = """
import numpy as np, torch, hotgather as hg

def calls(x):
    scores = torch.eye(3)[x] - 2
    encoder = hg.OneHot(classes=[2, 0, 1], on_value=0.5)
    with hg.default_dtypes(float=np.float16):
        halves = hg.one_hot(x, 3)
    results = [
        hg.from_one_hot(scores), hg.from_one_hot(scores.numpy(), off_value=-2), halves,
        hg.one_hot(x, dtype=torch.bfloat16), hg.one_hot(x.numpy(), 3, on_value=7), hg.multi_hot(x, 3),
        hg.one_hot(x, 3, out=torch.empty(2, 3)), hg.one_hot("CA", classes="AC"), encoder.decode(encoder(x)),
        hg.gather(scores, x + 1, mode="fill", fill_value=9), hg.gather_elements(scores, x[None], 1),
        hg.take_along_axis(scores, x[None]), hg.gather_nd(scores, (0, x)),
        hg.tensor(2).fill(x[0]), hg.tensor_like(x).from_array(x), hg.shapes.one_hot(x.shape, 3),
        hg.OneHot(3).decode(hg.one_hot(x, 3, sparse=True)),
    ]
    return [torch.as_tensor(result) * 2 for result in results]

compiled = torch.compile(calls, backend="aot_eager")
for x in torch.tensor([[1, 2], [2, 0]]):
    for ours, eager in zip(compiled(x), calls(x), strict=True):
        torch.testing.assert_close(ours, eager, rtol=0, atol=0)
print(hg.backend())
"""


@pytest.mark.parametrize(
    ("first", "name"),
    [
        ("import hotgather", hg.backend()),
        ("import torch._dynamo", hg.backend()),
        (UNCOMPILED, "numpy"),
    ],
)
def test_compile_gives_the_eager_results(first, name):
    pytest.importorskip("scipy")
    assert run(first + COMPILED, HOTGATHER_BACKEND=name).split() == [name]


EACH_CALL = """
import numpy as np, torch, torch._dynamo, hotgather as hg

encoder, blank = hg.OneHot(classes=[2, 0, 1]), hg.tensor((2,))
graphs = []

def record(graph, inputs):
    graphs.append("\\n".join(node.stack_trace or "" for node in graph.graph.nodes))
    return graph

calls = [
    lambda x: hg.from_one_hot(torch.eye(3)[x] - 2), lambda x: hg.from_one_hot(np.eye(3)[x.numpy()], missing=-4),
    lambda x: hg.one_hot(x.numpy(), 3, on_value=0.25), lambda x: hg.one_hot(x, classes=np.array([2, 1, 0])),
    lambda x: hg.gather(np.arange(3), x.numpy(), mode="clip"), lambda x: hg.OneHot(3, on_value=np.float32(2))(x),
    lambda x: encoder.decode(torch.eye(3)[x]), lambda x: blank.fill(x[0]), lambda x: blank.fill(1.25) + x.numpy(),
    lambda x: blank.from_array(x), lambda x: hg.tensor_like(x).from_array(x), lambda x: hg.tensor(x.shape).fill(3),
    lambda x: hg.one_hot(["AC", "GT"], classes=hg.DNA), lambda x: hg.multi_hot([[0], [1, 2]], 3),
    lambda x: hg.one_hot(np.array(["AC", "GT"]), classes="ACGT"), lambda x: hg.take_along_axis(np.eye(2), x, None),
]
for call in calls:
    torch._dynamo.reset()
    compiled = torch.compile(lambda x: torch.as_tensor(call(x)) * 2, backend=record)
    for x in torch.tensor([[1, 2], [2, 0]]):
        torch.testing.assert_close(compiled(x), torch.as_tensor(call(x)) * 2, rtol=0, atol=0)
assert graphs and not [graph for graph in graphs if hg.__path__[0] in graph]
print(hg.backend())
"""


@pytest.mark.parametrize(("first", "name"), [("", hg.backend()), (UNCOMPILED, "numpy")], ids=["built", "uncompiled"])
def test_the_compiler_traces_none_of_our_code(first, name):
    assert run(first + EACH_CALL, HOTGATHER_BACKEND=name).split() == [name]


def test_compile_leaves_alone_what_we_call():
    """The compiler skips no file of ml_dtypes, Polars or SciPy, nor code that a dataclass generates."""
    for library in ("polars", "scipy"):
        pytest.importorskip(library)
    code = """
import numpy as np, polars as pl, torch, torch._dynamo, hotgather as hg
rules = torch._dynamo.trace_rules
rules.SKIP_DIRS.remove(rules._strip_init_py(np.__file__))
rules._recompile_re()
def calls(x):
    first = hg.one_hot(x, classes=np.array([2, 1, 0]))
    words, dna = pl.Series(["b", "a"]), hg.OneHot(classes=hg.DNA)
    rest = [hg.one_hot(x, 3, sparse=True), hg.get_dummies(words), dna.decode(dna(["AC", "GT"]), join=True)]
    return first, rest
first, (sparse, dummies, reads) = torch.compile(calls, backend="eager")(torch.tensor([1, 0]))
print(first.argmax(1).tolist(), sparse.indices.tolist(), dummies["a"].to_list(), reads.tolist())
"""
    assert run(code).strip() == "[1, 2] [1, 0] [False, True] ['AC', 'GT']"


def test_a_lost_private_name_is_loud():
    code = """
import pytest, torch
import hotgather as hg
del torch.autograd.forward_ad._current_level
with pytest.raises(ImportError) as caught:
    hg.one_hot(torch.tensor([0]))
print(caught.value)
"""
    assert "lacks torch.autograd.forward_ad._current_level" in run(code)
