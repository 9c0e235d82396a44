"""A model's local functions."""

import numpy as np
import pytest
from onnx_models import assert_same, hgo, onnx, onnxruntime_run, parse, run

FEEDS = {"x": np.float32([[1, 2], [3, 4]]), "i": np.array([-1])}
ROW, COLUMN = np.float32([[3, 4]]), np.float32([[2], [4]])
PICK = "pick <ax: int = 1> (a, b) => (c) { c = Gather<axis: int = @ax>(a, b) }"


def calling(body, *functions, opset=21, inner=21):
    header = f'<domain: "local", opset_import: ["": {inner}, "local": 1]>'
    graph = f"(float[2,2] x, int64[1] i) => (float[] y) {{ {body} }}"
    return parse(graph + "".join(f"\n{header} {function}" for function in functions), opset)


@pytest.mark.parametrize(
    ("call", "declared", "inner", "expected"),
    [
        ("pick", "", "", COLUMN),
        ("pick<ax=0>", "", "", ROW),
        ("outer", "", "", COLUMN),
        ("outer", "<ax: int = 0>", "", COLUMN),
        ("outer", "<p>", "<ax: int = @p>", COLUMN),
        ("outer", "<p: int = 0>", "<ax: int = @p>", ROW),
        ("outer<p=0>", "<p>", "<ax: int = @p>", ROW),
        ("outer<p=1>", "<p: int = 0>", "<ax: int = @p>", COLUMN),
    ],
)
def test_default_attributes(call, declared, inner, expected):
    outer = f"outer {declared} (a, b) => (c) {{ c = local.pick{inner}(a, b) }}"
    model = calling(f"y = local.{call}(x, i)", PICK, outer)
    assert_same(run(model, **FEEDS), expected)
    assert_same(*onnxruntime_run(model, FEEDS), expected)


def test_an_absent_attribute_leaves_the_default_of_the_operator():
    assert_same(run(calling("y = local.pick(x, i)", PICK.replace("ax: int = 1", "ax")), **FEEDS), ROW)


def test_defaults_that_are_lists_and_tensors():
    function = """f <p: ints = [1, 0], t: tensor = int64[1] {1}> (a) => (c) {
        k = Constant<value: tensor = @t>() b = Transpose<perm: ints = @p>(a) c = Gather(b, k) }"""
    assert_same(run(calling("y = local.f(x)", function), **FEEDS), COLUMN.T)


@pytest.mark.parametrize(("opset", "inner"), [(21, 13), (11, 21), (21, 11)])
def test_a_function_at_another_opset(opset, inner):
    model = calling("y = local.pick(x, i)", PICK, opset=opset, inner=inner)
    assert_same(run(model, **FEEDS), *onnxruntime_run(model, FEEDS))


def test_a_function_means_what_its_own_opset_says():
    function = """f (b) => (c) { d = Constant<value = int64 {2}>() v = Constant<value = float[2] {0, 1}>()
        h = OneHot(b, d, v) c = Squeeze<axes = [0]>(h) }"""
    assert run(calling("y = local.f(i)", function, inner=9), **FEEDS).tolist() == [0, 0]
    assert run(calling("y = local.f(i)", function, inner=11), **FEEDS).tolist() == [0, 1]


def test_names_are_local_and_inputs_and_outputs_may_be_left_out():
    function = "f (y, axes) => (x, i) { x = Squeeze(y, axes) i = Identity(y) }"
    body = 'g = Gather(x, i) a = local.f(g) "", b = local.f(a, "") y = Concat<axis=0>(a, b)'
    assert run(calling(body, function), **FEEDS).tolist() == [3, 4, 3, 4]


def test_overloads():
    model = calling("y = local.pick(x, i)", PICK.replace("= 1", "= 0"), PICK)
    model.functions[1].overload = "columns"
    assert_same(run(model, **FEEDS), ROW)
    model.graph.node[0].overload = "columns"
    assert_same(run(model, **FEEDS), COLUMN)


@pytest.mark.parametrize(
    ("body", "functions", "message"),
    [
        ("y = local.f(x)", ["f (a) => (c) { c = local.f(a) }"], "'f' calls itself"),
        ("y = local.f(x)", ["f (a) => (c) { c = Identity(x) }"], "'x' is used"),
        ("y = local.f(x)", ["f (a) => (c) { a = Identity(a) }"], "'a' is defined twice"),
        ("y = local.pick(x, i, i)", [PICK], "too many inputs"),
        ("y = local.pick(x)", [PICK], "required inputs is left out"),
        ("y = local.pick(x, i)", [PICK, PICK], "same name"),
        ("y = Gather<axis: int = @ax>(x, i)", [], "in no function"),
        ('y = Concat<axis=0>(x, "", x)', [], "required inputs is left out"),
    ],
)
def test_invalid_calls(body, functions, message):
    with pytest.raises(ValueError, match=message):
        hgo.load(calling(body, *functions))


def test_a_function_at_an_opset_from_the_future():
    future = onnx.defs.onnx_opset_version() + 1
    with pytest.raises(ValueError, match=f"opset {future} is newer"):
        hgo.load(calling("y = local.pick(x, i)", PICK, inner=future))
