"""No text of a model runs as code."""

import doctest

import numpy as np
import pytest
from onnx_models import assert_same, build, generated, hgo, onnx, parse

ReferenceEvaluator = pytest.importorskip("onnx.reference").ReferenceEvaluator
node = onnx.helper.make_node

CODE = "print('ran') or 0"
WRONG = [CODE, [CODE], 0.0, [0], onnx.numpy_helper.from_array(np.array(0)), onnx.helper.make_graph([], CODE, [], [])]
FEEDS = {"x": np.float32([[1, 2]]), "i": np.array([[0]]), "d": np.array(2), "v": np.float32([0, 1])}
KERNELS = [
    ("Gather", "xi", "axis"),
    ("GatherElements", "xi", "axis"),
    ("GatherND", "xi", "batch_dims"),
    ("OneHot", "idv", "axis"),
]
GLUE = [("Concat", "xx", "axis"), ("Shape", "x", "start"), ("Shape", "x", "end"), ("Cast", "x", "to")]


@pytest.mark.parametrize(("operator", "inputs", "name"), KERNELS)
def test_reference_ops_check_attributes(operator, inputs, name, capsys):
    for attributes in [*({name: value} for value in WRONG), {f"{name}={CODE}, mode": 0}, {"mode": "clip"}]:
        model = build([node(operator, list(inputs), ["y"], **attributes)], FEEDS, ["y"])
        with pytest.raises(ValueError, match=f"{operator}.*attribute"):
            ReferenceEvaluator(model, new_ops=hgo.reference_ops()).run(None, FEEDS)
    assert capsys.readouterr().out == ""


def test_reference_ops_keep_a_string_scalar_whole():
    model = parse("(string[1] x, int64 i) => (string y) { y = Gather(x, i) }")
    feeds = {"x": np.array(["a\0"], object), "i": np.array(0)}
    assert_same(*ReferenceEvaluator(model, new_ops=hgo.reference_ops()).run(None, feeds), feeds["x"][0, ...])


@pytest.mark.parametrize("function", [hgo.load, hgo.to_python])
@pytest.mark.parametrize(("operator", "inputs", "name"), [*KERNELS, *GLUE, ("Constant", "", "value_int")])
def test_attributes_of_the_wrong_type(function, operator, inputs, name, capsys):
    for value in WRONG:
        direct = build([node(operator, list(inputs), ["y"], **{name: value})], FEEDS, ["y"])
        # The same as the default of a function's attribute.
        called = build([node("f", list(FEEDS), ["y"], domain="local")], FEEDS, ["y"])
        body = node(operator, list(inputs), ["y"])
        body.attribute.add(name=name, ref_attr_name="a", type=onnx.AttributeProto.INT)
        default = onnx.helper.make_attribute("a", value)
        called.functions.append(onnx.helper.make_function("local", "f", FEEDS, ["y"], [body], [], [], [default]))
        for model in (direct, called):
            with pytest.raises(ValueError, match=f"(?s){operator} node.*{name}"):
                function(model)
    assert capsys.readouterr().out == ""


def test_a_doc_string_is_no_doctest():
    model = parse("(float x) => (float y) { y = Identity(x) }")
    model.doc_string = model.graph.input[0].doc_string = f"Usage:\n>>> {CODE}\n>>>>>> 1\n{'word ' * 16} >>> {CODE}"
    module = generated(model)
    for text in (module["__doc__"], module["forward"].__doc__):
        assert CODE in text
        assert doctest.DocTestParser().get_examples(text) == []
