"""Inside PyTorch models: gradients, tracers and the compiler."""

import io
from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from processes import run
from random_calls import gather_calls

import hotgather as hg

torch = pytest.importorskip("torch")
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx
functional = torch.nn.functional

pytestmark = pytest.mark.filterwarnings(
    "ignore:You are using the legacy TorchScript-based ONNX export", r"ignore:::torch\."
)


@pytest.mark.parametrize("operation", ["gather", "gather_elements", "take_along_axis", "gather_nd"])
@settings(max_examples=settings().max_examples // 2)
@given(draws=st.data(), as_tensor=st.booleans())
def test_first_and_second_gradients(operation, draws, as_tensor):
    """Forward mode runs on PyTorch's operators, and the rest on the kernels."""
    data, indices, options = draws.draw(gather_calls(operation, ["f8"]))
    options["fill_value"] = 0.5 if options["mode"] == "fill" else None
    indices = np.array(indices, indices.dtype.newbyteorder("="))
    function = partial(getattr(hg, operation), indices=torch.from_numpy(indices) if as_tensor else indices, **options)
    table = torch.linspace(-1, 1, data.size, dtype=torch.float64).reshape(data.shape)
    try:
        assume(function(table).numel() and data.size)
    except IndexError:
        assume(False)
    arguments = (table.requires_grad_(),)
    assert torch.autograd.gradcheck(function, arguments, fast_mode=True, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(lambda x: function(x) ** 2, arguments, fast_mode=True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_large_table_on_the_kernels(expect_routes, dtype):
    expect_routes("GATHER_ROWS")
    table, ids = torch.zeros(3000, 100, dtype=dtype, requires_grad=True), torch.tensor([[5, 5, -100, 2999]] * 50)
    rows = hg.gather(table, ids, ignore_index=-100)
    rows.backward(torch.tensor([1, 1, torch.nan, 1], dtype=dtype)[:, None].expand_as(rows))
    assert table.grad.sum(1, dtype=torch.float32).nonzero().ravel().tolist() == [5, 2999]
    assert table.grad[[5, 2999], 0].tolist() == [100, 50]


def test_indices_that_change_before_the_backward_pass():
    table, ids = torch.ones(3, requires_grad=True), np.array([0])
    shared = torch.tensor([0])
    losses = [hg.gather(table, indices).sum() for indices in (ids, shared)]
    ids += 1
    shared += 1
    assert torch.autograd.grad(losses[0], table)[0].tolist() == [1, 0, 0]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        losses[1].backward()


def test_a_hook_that_saves_a_copy_of_the_indices():
    table, ids = torch.ones(3, requires_grad=True), torch.tensor([0])
    with torch.autograd.graph.saved_tensors_hooks(torch.clone, lambda saved: saved):
        loss = hg.gather(table, ids).sum()
    ids += 2
    assert torch.autograd.grad(loss, table)[0].tolist() == [1, 0, 0]


def test_values_from_the_host_are_checked_as_usual():
    labels = torch.zeros(1, dtype=torch.int64, device="meta")
    with pytest.raises(OverflowError, match="on_value"):
        hg.one_hot(labels, 2, on_value=torch.tensor(1e9), dtype=torch.float16)
    with pytest.raises(TypeError, match="alphabet"):
        hg.one_hot(labels.float(), classes="AC")
    assert hg.gather(labels.float(), [5], mode="fill", fill_value=labels[0]).dtype == torch.float32


def test_values_get_their_gradients():
    values = torch.tensor([0.9, 0.1, 0.5], dtype=torch.float64, requires_grad=True)

    def encode(function, values):
        return function(
            torch.tensor([[0, 0], [2, 9]]),
            3,
            on_value=values[0],
            off_value=values[1],
            fill_value=values[2],
            mode="fill",
        )

    for function in (hg.one_hot, hg.multi_hot):
        assert torch.equal(encode(function, values), encode(function, values.detach()))
        assert torch.autograd.gradcheck(partial(encode, function), (values,))
    assert torch.autograd.gradcheck(lambda x: hg.gather(x, [0, 7], mode="fill", fill_value=x[1]), (values,))


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, scores, labels):
        return self.function(scores, labels)


def exported(function, *example, strict=False):
    rows, classes = torch.export.Dim.DYNAMIC, torch.export.Dim.AUTO
    shapes = ({0: torch.export.Dim.AUTO, 1: classes}, {0: rows})
    return torch.export.export(Module(function), example, dynamic_shapes=shapes, strict=strict).module()


def compiled(function, *_, backend="aot_eager"):
    pytest.importorskip("hotgather.torch")
    torch._dynamo.reset()
    return torch.compile(function, fullgraph=True, backend=backend)


def exported_to_onnx(function, *example):
    """By the exporter that uses TorchScript's tracer, which would silently keep any value that we read."""
    runtime, file = pytest.importorskip("onnxruntime"), io.BytesIO()
    names = ["scores", "labels"]
    axes = {name: {axis: f"{name}{axis}" for axis in range(x.ndim)} for name, x in zip(names, example, strict=True)}
    torch.onnx.export(Module(function), example, file, dynamo=False, input_names=names, dynamic_axes=axes)
    settings = runtime.SessionOptions()
    settings.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL  # to judge the graph as it is
    session = runtime.InferenceSession(file.getvalue(), settings)

    def model(*inputs):
        feeds = {used.name: inputs[names.index(used.name)].numpy() for used in session.get_inputs()}
        try:
            return torch.from_numpy(session.run(None, feeds)[0])
        except Exception as error:  # onnxruntime's have no other common base
            raise RuntimeError(error) from error

    return model


TRACERS = {
    "onnx": exported_to_onnx,
    "make_fx": lambda function, *example: make_fx(function, tracing_mode="symbolic")(*example),
    "export": exported,
    "compile": compiled,
    "functionalize": lambda function, *_: torch.func.functionalize(function),
    "vmap": lambda function, *_: lambda *inputs: torch.vmap(function)(*(torch.stack([x * 0, x]) for x in inputs))[1],
}
ENCODER = hg.OneHot(classes=[3, 2, 1, 0], ignore_index=-100, on_value=0.5)
CALLS = {
    "one_hot": lambda scores, labels: hg.one_hot(labels, scores.shape[1], ignore_index=-100, axis=0),
    "smoothing": lambda scores, labels: hg.one_hot(labels, scores.shape[1], ignore_index=-100, smoothing=0.1),
    "multi_hot": lambda scores, labels: hg.multi_hot(labels, 7, ignore_index=-100, dtype=torch.bool),
    "encoder": lambda scores, labels: ENCODER.decode(ENCODER(labels)),
    "rows": lambda scores, labels: hg.gather(scores, labels, 1, ignore_index=-100, fill_value=2.0),
    "batch": lambda scores, labels: hg.gather(scores, labels, batch_dims=1, ignore_index=-100),
    "elements": lambda scores, labels: hg.gather_elements(scores, labels[:, None], 1, ignore_index=-100),
    "along": lambda scores, labels: hg.take_along_axis(scores, labels[None], 1, ignore_index=-100),
    "points": lambda scores, labels: hg.gather_nd(scores, (0, labels), ignore_index=-100),
    "wrap": lambda scores, labels: (
        hg.gather(scores, [-9, 8], mode="wrap").sum() + hg.one_hot(labels, 4, ignore_index=-100)
    ),
    "last": lambda scores, labels: hg.gather(scores, scores.shape[0] - 1).sum() + CALLS["rows"](scores, labels),
    "decode": lambda scores, labels: hg.from_one_hot(scores * hg.one_hot(labels, scores.shape[1], ignore_index=-100)),
}


def example(rows, classes, seed=0):
    rng = np.random.default_rng(seed)
    return torch.tensor(rng.random((rows, classes))), torch.tensor(np.append(rng.integers(0, 4, rows - 1), -100))


# That exporter refuses `searchsorted`, which looks classes up, and onnxruntime has no `Where` for bools.
BEYOND_ONNX = {("onnx", "encoder"), ("onnx", "multi_hot")}


@pytest.mark.parametrize(("tracer", "call"), sorted(set(product(TRACERS, CALLS)) - BEYOND_ONNX))
def test_a_trace_is_right_on_new_inputs_and_sizes(tracer, call):
    traced = TRACERS[tracer](CALLS[call], *example(3, 4))
    rounding = 2**-23 if (tracer, call) == ("onnx", "smoothing") else 0  # that exporter has float32 for Python's floats
    for inputs in (example(3, 4, 1), example(6, 5), example(9, 7)):
        torch.testing.assert_close(traced(*inputs), CALLS[call](*inputs), rtol=rounding, atol=0)
    scores, labels = example(6, 5)
    labels[1] = 99
    with pytest.raises((IndexError, RuntimeError), match=r"out of (range|data bounds)|outside the range|not one of"):
        traced(scores, labels)


@pytest.mark.parametrize("tracer", ["onnx", "export", "compile", "functionalize"])
def test_a_trace_follows_the_largest_label(tracer):
    traced = TRACERS[tracer](lambda scores, labels: hg.one_hot(labels), torch.ones(3, 4), torch.tensor([0, 1, 1]))
    assert traced(torch.ones(2, 4), torch.tensor([4, 0])).tolist() == [[0, 0, 0, 0, 1], [1, 0, 0, 0, 0]]


@pytest.mark.parametrize("transform", [torch.vmap, make_fx])
def test_a_trace_that_cannot_follow_it_asks_for_depth(transform):
    with pytest.raises(TypeError, match="pass depth"):
        transform(lambda labels: hg.one_hot(labels))(torch.tensor([[0, 1]]))


def test_shapes_that_do_not_fit_are_refused_in_a_symbolic_trace():
    with pytest.raises(ValueError, match="batch axes must have equal sizes"):
        TRACERS["make_fx"](CALLS["batch"], torch.ones(3, 4), torch.tensor([0]))


def test_gradients_for_each_sample():
    scores, labels = example(3, 4)
    each = torch.vmap(torch.func.grad(lambda row, label: hg.gather(row, label, ignore_index=-100)))(scores, labels)
    assert torch.equal(each, hg.one_hot(labels, 4, ignore_index=-100, dtype=torch.float64))


@pytest.mark.parametrize("dynamo", [False, True])
@pytest.mark.parametrize("call", ["elements", "along"])
def test_the_onnx_export(dynamo, call, tmp_path):
    runtime, file = pytest.importorskip("onnxruntime"), str(tmp_path / "model.onnx")
    torch.onnx.export(Module(CALLS[call]), example(3, 4), file, dynamo=dynamo, input_names=["s", "l"])
    session, (scores, labels) = runtime.InferenceSession(file), example(3, 4, 1)
    [result] = session.run(None, {"s": scores.numpy(), "l": labels.numpy()})
    assert np.array_equal(result, CALLS[call](scores, labels))
    with pytest.raises(Exception, match="out of data bounds"):
        session.run(None, {"s": scores.numpy(), "l": np.array([0, 9, 0])})


@pytest.mark.parametrize(
    ("call", "traced_on", "fits", "does_not_fit"),
    [
        (partial(hg.take_along_axis, axis=1), (4, 2), (1, 2), (3, 2)),
        (partial(hg.gather_elements, axis=1), (4, 2), (3, 2), (5, 2)),
        (partial(hg.gather, batch_dims=1), (4, 2), (4, 3), (1, 2)),
        (hg.gather_nd, (4, 2), (5, 2), (4, 3)),
    ],
)
def test_a_trace_does_not_depend_on_sizes_that_were_equal(call, traced_on, fits, does_not_fit):
    scores, indices = example(4, 3)[0], partial(torch.ones, dtype=torch.int64)
    traced = TRACERS["onnx"](call, scores, indices(traced_on))
    assert torch.equal(traced(scores, indices(fits)), call(scores, indices(fits)))
    with pytest.raises(RuntimeError):
        traced(scores, indices(does_not_fit))


def dice(logits, targets):
    chances = logits.softmax(1)
    return 1 - (2 * (chances * targets).sum(0) / (chances + targets).sum(0)).mean()


LOSSES = {
    "dice": (
        lambda logits, labels: dice(logits, hg.one_hot(labels, logits.shape[1], ignore_index=-100)),
        lambda logits, labels: dice(logits, functional.one_hot(labels.clip(0), 4) * (labels >= 0)[:, None]),
    ),
    "log-probability": (
        lambda logits, labels: -hg.gather_elements(logits.log_softmax(1), labels[:, None], 1, ignore_index=-100).sum(),
        lambda logits, labels: functional.nll_loss(logits.log_softmax(1), labels, reduction="sum"),
    ),
}


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("wrap", [lambda loss: loss, partial(compiled, backend="inductor")], ids=["eager", "compiled"])
def test_a_loss_trains_as_plain_torch_does(name, wrap):
    def trained(loss):
        weights = torch.zeros(5, 4, requires_grad=True)
        optimizer = torch.optim.SGD([weights], lr=0.1)
        for step in range(20):
            features, labels = example(16, 5, step)
            optimizer.zero_grad()
            loss(features.float() @ weights, labels).backward()
            optimizer.step()
        return weights

    ours, theirs = wrap(LOSSES[name][0]), LOSSES[name][1]
    assert trained(theirs).abs().max() > 0.005
    torch.testing.assert_close(trained(ours), trained(theirs))
    with pytest.raises((IndexError, RuntimeError), match="range"):
        ours(torch.zeros(16, 4, requires_grad=True), torch.full((16,), 4))


def test_the_compiler_tells_encoders_and_arguments_apart():
    encode = compiled(lambda encoder, labels, on: encoder(labels) + hg.one_hot(labels, 2, on_value=on))
    for off, on in [(0.0, 1.0), (0.25, 1.0), (0.25, 3.0), (0.0, 5.0)]:
        assert encode(hg.OneHot(2, off_value=off), torch.tensor([1]), on).tolist() == [[off, 1 + on]]


@pytest.mark.parametrize(
    ("call", "values"),
    [
        (lambda x, value: hg.gather(x, value, wrap_negative=True), [0, -1, -2]),
        (lambda x, value: hg.gather(x, value, wrap_negative=True), [[1, 0], [-1, 1], np.array([-1])]),
        (lambda x, value: hg.gather_nd(x[None], (0, value)), [0, 1, [1, 0]]),
        (lambda x, value: hg.one_hot(x, classes=value), [[65, 67, 1], [67, 2, 65], hg.DNA, {65: 0, 67: 0}]),
        (lambda x, value: hg.one_hot(x, 2, ignore_index=value), [(65, 67), (67, 65)]),
    ],
)
def test_arguments_that_change_stay_in_a_whole_graph(call, values):
    whole, x = compiled(call), torch.tensor([65, 67])
    for value in values:
        assert torch.equal(whole(x, value), call(x, value))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: hg.one_hot(x, x.max() + 1),
        lambda x: hg.one_hot(x, np.int64(2)),
        lambda x: hg.one_hot(x + 65, classes=b"AB"),
        lambda x: hg.one_hot(x, 2, on_value=x[0], dtype=torch.int8),
        lambda x: hg.one_hot(x, classes=np.array([1, 0])),
        lambda x: hg.one_hot(x, classes=[(0, 1), (1, 0)]),
        lambda x: hg.one_hot(x, 2, ignore_index={1, 2}),
        lambda x: hg.one_hot(x, 2, sparse=True).toarray(),
        lambda x: hg.OneHot(classes=[(0, 1), (1, 0)])(x),
    ],
)
def test_a_call_that_only_the_kernels_can_run_is_a_graph_break(call):
    pytest.importorskip("hotgather.torch")
    labels = torch.tensor([1, 0])
    assert torch.compile(call, backend="aot_eager")(labels).tolist() == call(labels).tolist()


def test_a_compiled_call_follows_the_default_dtypes():
    pytest.importorskip("hotgather.torch")
    encode, labels = torch.compile(lambda x: hg.one_hot(x, 2), backend="aot_eager"), torch.tensor([1])
    assert encode(labels).dtype == torch.float32
    with hg.default_dtypes(float="f8"):
        assert encode(labels).dtype == torch.float64


def test_a_one_hot_on_a_device_makes_nothing_else_so_large():
    class Sizes(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
            result = function(*arguments, **(keywords or {}))
            large.add(result.dtype if result.numel() >= 50 * 100 else None)
            return result

    large, labels = set(), torch.empty(50, dtype=torch.int64, device="meta")
    with Sizes():
        hg.one_hot(labels, 100, ignore_index=-1, fill_value=2.0)
    assert large == {None, torch.float32}


def test_only_raise_and_no_depth_wait_for_the_device_and_once():
    class Waits(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, arguments=(), keywords=None):
            waits.append(function.__name__ in ("__bool__", "item", "numpy", "tolist", "__int__"))
            return function(*arguments, **(keywords or {}))

    labels, table = torch.tensor([[1, 0]]), torch.ones(2, 2)
    for call, count in [
        (lambda x: hg.one_hot(x, 2), 1),
        (lambda x: hg.one_hot(x), 1),
        (lambda x: hg.gather_nd(table, x), 1),
        (lambda x: hg.multi_hot(x, 2, mode="fill"), 0),
        (lambda x: hg.gather(table, x, mode="clip"), 0),
        (hg.from_one_hot, 0),
    ]:
        waits = []
        with Waits():
            torch.func.functionalize(call)(labels)
        assert sum(waits) == count


def test_tensors_on_two_devices_are_refused():
    with pytest.raises(TypeError, match="data is on the device cpu, but another argument is on meta"):
        hg.gather(torch.ones(2), torch.zeros(1, dtype=torch.int64, device="meta"))
    assert hg.gather(torch.ones(2, device="meta"), torch.tensor([1])).is_meta


def test_what_cannot_be_in_a_graph_is_a_break_in_it():
    code = """
import numpy as np, torch, hotgather as hg, hotgather.torch
words = hg.OneHot(classes=["a", "b"])
def calls(x):
    rest = [hg.one_hot("CA", classes="AC"), words(["b", "a"]), hg.one_hot(x), hg.one_hot(x, 2, dtype=np.float16)]
    return sum(map(torch.as_tensor, rest)) + hg.gather(np.eye(2), x), words.decode(hg.one_hot(x, 2)).tolist()
result, labels = torch.compile(calls, backend="aot_eager")(torch.tensor([1, 0]))
print(result.tolist(), labels)
"""
    done = run(code)
    assert done.stdout.strip() == "[[0.0, 5.0], [5.0, 0.0]] ['b', 'a']", done.stderr


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("wrap", [lambda function: function, torch.func.functionalize, compiled])
@pytest.mark.parametrize("shape", [(2,), (2, 1), (2, 3)])
def test_a_gradient_in_half_precision_does_not_stall(dtype, wrap, shape):
    picks = torch.zeros(4096, dtype=torch.int64)
    for call in (lambda x: hg.gather(x, picks), lambda x: hg.gather_nd(x, (picks,))):
        table = torch.ones(shape, dtype=dtype, requires_grad=True)
        wrap(call)(table).sum().backward()
        assert (table.grad.dtype, table.grad.reshape(2, -1)[:, 0].tolist()) == (dtype, [4096, 0])


@pytest.mark.parametrize("dtype", [torch.uint16, torch.uint32, torch.uint64])
def test_a_device_never_indexes_or_chooses_among_wide_unsigned_integers(dtype):
    class Operators(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
            result = function(*arguments, **(keywords or {}))
            seen.add((function.overloadpacket.__name__, result.dtype))
            return result

    seen, labels = set(), torch.zeros(2, 1, dtype=torch.int64, device="meta")
    with Operators():
        results = [encode(labels, 3, dtype=dtype, mode="fill", fill_value=7) for encode in (hg.one_hot, hg.multi_hot)]
        results.append(hg.gather(results[0], labels, mode="fill"))
    assert {result.dtype for result in results} == {dtype}
    assert {"index", "where"} <= {name for name, _ in seen}
    assert not {("index", dtype), ("where", dtype)} & seen
