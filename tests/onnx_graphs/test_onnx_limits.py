"""The memory that a model takes, and the limits on what a small one can ask for at load."""

import gc
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest
from onnx_models import assert_passes_ruff, assert_same, build, generated, hgo, onnx, parse, run

import hotgather as hg

node, from_array = onnx.helper.make_node, onnx.numpy_helper.from_array
MIB = 2**20
HEADER = '\n<domain: "local", opset_import: ["": 21, "local": 1]>'


@contextmanager
def at_most(size):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] <= size
    finally:
        tracemalloc.stop()


def chain(length, step, inputs="", **weights):
    body = " ".join(step.format(a=f"t{n}", b=f"t{n + 1}") for n in range(length))
    model = parse(f"({inputs}) => (float[] t{length}) {{ {body} }}", **weights)
    model.graph.output[0].ClearField("type")
    return model


def test_intermediates_are_freed_after_their_last_use(monkeypatch, tmp_path):
    model = chain(50, "{b} = Gather({a}, i)", "float[n] t0, int64[n] i")
    (tmp_path / "chain.py").write_text(hgo.to_python(model))
    assert_passes_ruff(tmp_path)
    x, i = np.arange(MIB // 4, dtype=np.float32), np.arange(MIB // 4)[::-1].copy()
    monkeypatch.setattr(hg, "gather", np.take)  # whose memory tracemalloc is sure to see
    for forward in (hgo.load(model).forward, generated(model)["forward"]):
        with at_most(3 * MIB):
            result = forward(x, i)
        assert_same(result, x)


def test_a_model_holds_its_weights_once_and_lets_them_go(tmp_path):
    model = parse("(int64 i) => (float[] y) { y = Gather(w, i) }", w=np.zeros(MIB, np.float32))
    onnx.save(model, tmp_path / "inline.onnx")
    onnx.save(model, tmp_path / "external.onnx", save_as_external_data=True)
    gc.disable()
    try:
        for path in tmp_path.glob("*.onnx"):
            with at_most(5 * MIB):
                loaded = hgo.load(path)
                assert tracemalloc.get_traced_memory()[0] > 4 * MIB
                del loaded
                assert tracemalloc.get_traced_memory()[0] < MIB
    finally:
        gc.enable()


@pytest.mark.parametrize(
    "step", ["{b} = Concat<axis=0>({a}, {a})", "c{a} = Identity({a}) {b} = Concat<axis=0>({a}, c{a})"]
)
@pytest.mark.parametrize("seed", [np.float32([1, 2]), np.array(["ab" * 1000], object)])
def test_folding_has_a_limit(step, seed):
    model = chain(40, step, t0=seed)
    with at_most(40 * MIB):
        assert hgo.load(model).outputs[0].shape == (seed.size * 2**40,)
    assert len(hgo.to_python(model)) < 45 * MIB
    assert_same(run(chain(8, step, t0=seed)), np.tile(seed, 2**8))


def test_a_weight_is_folded_a_few_times_at_most():
    nodes = [node("Transpose", ["w"], [f"y{n}"]) for n in range(200)]
    model = build(nodes, {}, [each.output[0] for each in nodes], w=np.zeros((512, 512), np.float32))
    with at_most(40 * MIB):
        hgo.load(model)


def test_a_large_weight_is_still_folded():
    model = parse("(int64 i) => (float[] y) { t = Cast<to=1>(w) y = Gather(t, i) }", w=np.ones(10 * MIB, np.int16))
    assert "astype" not in hgo.load(model).forward.__code__.co_names


def test_an_empty_tensor_with_a_long_axis():
    with at_most(MIB):
        assert run(parse("() => (float[] y) { y = ConstantOfShape(s) }", s=[10**12, 0])).shape == (10**12, 0)


def test_sparse_tensors_have_a_limit():
    parts = from_array(np.float32([5]), "y"), from_array(np.array([1]))
    nodes = [
        node("Constant", [], [f"y{n}"], sparse_value=onnx.helper.make_sparse_tensor(*parts, [MIB])) for n in range(20)
    ]
    assert run(build(nodes[:7], {}, ["y0"])).sum() == 5
    huge = build([], {}, ["y"])
    huge.graph.sparse_initializer.append(onnx.helper.make_sparse_tensor(*parts, [10**6, 10**6]))
    for model in (huge, build(nodes, {}, ["y0"])):
        with pytest.raises(ValueError, match=r"sparse tensors.*limit"):
            hgo.load(model)


def nested(depth, calls, leaf="b = Identity(a)"):
    functions = "".join(f"{HEADER} f{n + 1} (a) => (b) {{ {calls.format(f=f'local.f{n}')} }}" for n in range(depth))
    return parse(f"(float x) => (float y) {{ y = local.f{depth}(x) }} {HEADER} f0 (a) => (b) {{ {leaf} }} {functions}")


def test_calls_have_limits():
    twice = "t = {f}(a) b = {f}(t)"
    assert run(nested(6, twice), x=2) == run(nested(99, "b = {f}(a)"), x=2) == 2
    with pytest.raises(ValueError, match="limit of 100,000 nodes"):
        hgo.load(nested(60, twice))
    with pytest.raises(ValueError, match=r"limit of.*bytes"):
        hgo.load(nested(10, twice, f'c = Constant<value_string="{"a" * MIB}">() b = Identity(a)'))
    with pytest.raises(ValueError, match="nested deeper than the limit of 100"):
        hgo.load(nested(100, "b = {f}(a)"))


def test_a_large_constant_in_a_function_is_held_once():
    model = nested(7, "t = {f}(a) b = {f}(t)", "w = Constant() i = Cast<to=7>(a) b = Gather(w, i)")
    weight = from_array(np.ones(MIB // 4, np.float32))
    model.functions[0].node[0].attribute.append(onnx.helper.make_attribute("value", weight))
    assert len(hgo.to_python(model)) < 2 * MIB
    assert run(model, x=3) == 1


def test_overlapping_external_data_has_a_limit():
    model, files = build([], {}, ["w0"]), {"all": bytes(2 * MIB)}
    for number in range(50):
        tensor = model.graph.initializer.add(name=f"w{number}", data_type=2, dims=[MIB], data_location=1)
        for key, value in {"location": "all", "length": MIB, "offset": 0}.items():
            tensor.external_data.add(key=key, value=str(value))
    with at_most(2 * MIB):
        hgo.load(model, files)
    for number, tensor in enumerate(model.graph.initializer):
        tensor.external_data[-1].value = str(number)
    with pytest.raises(ValueError, match=r"overlap.*limit"):
        hgo.load(model, files)


@pytest.mark.parametrize(
    "model",
    [
        chain(40, "{b} = Gather({a}, {a})", "int64[n,n] t0"),
        chain(1, "{b} = ConstantOfShape({a})", "int64[10000000000] t0"),
        chain(1, "{b} = Expand({a}, s)", "float t0, int64[10000000000] s"),
        chain(1, "{b} = Reshape({a}, s)", "float t0", s=[1] * 65),
        chain(1, "{b} = Identity({a})", f"float{[1] * 65} t0"),
    ],
    ids=["Gather", "ConstantOfShape", "Expand", "Reshape", "input"],
)
def test_rank_has_a_limit(model):
    with pytest.raises(ValueError, match=r"\d+ axes.* 64"):
        hgo.load(model)


def test_a_size_with_a_huge_name_is_unknown():
    assert hgo.load(chain(1, "{b} = Identity({a})", f"float[{'n' * 1001}] t0")).outputs[0].shape == (None,)


def test_one_long_string_does_not_widen_a_feed():
    model, words = hgo.load(chain(1, "{b} = Identity({a})", "string[n] t0")), ["a"] * 10_000 + ["b" * 5000]
    with at_most(MIB):
        assert model.forward(words).tolist() == words
