"""Each operator by the text of the specification, and what is inferred of its result."""

import numpy as np
import pytest
from onnx_models import assert_same, build, generated, hgo, onnx, parse, run

ml_dtypes = pytest.importorskip("ml_dtypes")
node = onnx.helper.make_node
NEWEST = onnx.defs.onnx_opset_version()


@pytest.fixture(params=["constant", "fed"])
def one_hot(request):
    def encode(indices, depth, values, opset=NEWEST, **attributes):
        arguments = {"depth": np.asarray(depth), "values": np.asarray(values)}
        fed, weights = (arguments, {}) if request.param == "fed" else ({}, arguments)
        feeds = {"i": np.asarray(indices), **fed}
        return run(
            build([node("OneHot", ["i", *arguments], ["y"], **attributes)], feeds, ["y"], opset, **weights), **feeds
        )

    return encode


@pytest.mark.parametrize("opset", range(9, NEWEST + 1))
def test_one_hot_counts_from_the_end_since_opset_11(one_hot, opset):
    last = [0, 0, 1] if opset >= 11 else [0, 0, 0]
    assert one_hot([1, -1, 3, -4], 3, [0, 1], opset).tolist() == [[0, 1, 0], last, [0, 0, 0], [0, 0, 0]]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_one_hot_truncates_floats(backend, one_hot, dtype):
    indices = np.array([1.9, -0.9, -1.5, np.nan, np.inf, -np.inf, np.finfo(dtype).max], dtype)
    assert (
        one_hot(indices, np.array([3.7], dtype), [0, 1]).tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 1]] + [[0] * 3] * 4
    )


@pytest.mark.parametrize(
    "values",
    [
        np.float32([-np.inf, 0.1]),
        np.float32([-0.0, 7.038531e-26]),
        np.uint32([0xFFC00001, 0x7F800001]).view(np.float32),
        np.array([0.1, 3], ml_dtypes.bfloat16),
        np.uint64([2**64 - 1, 1]),
        np.complex64([1j, complex(-0.0, np.inf)]),
        np.array([True, False]),
        np.array(['"off"\n', "\N{SNOWMAN}\\\0"], object),
    ],
)
def test_one_hot_copies_values_bit_for_bit(backend, one_hot, values):
    assert_same(one_hot([1], 2, values), values[None])


def test_one_hot_shapes(backend, one_hot):
    assert one_hot(1, 3, [0, 1]).tolist() == [0, 1, 0]
    assert one_hot(np.zeros((0, 2), np.uint8), np.int8(3), [0, 1], axis=1).shape == (0, 3, 2)
    assert one_hot(np.uint64([2**64 - 1]), 2, [0, 1]).tolist() == [[0, 0]]


@pytest.mark.parametrize(
    ("depth", "values", "axis", "message"),
    [
        (-1, [0, 1], 0, "depth must be one number from 0 up, not -1"),
        (np.nan, [0, 1], 0, "depth must be one number from 0 up, not nan"),
        ([2, 2], [0, 1], 0, "depth must be a scalar"),
        (2, [0, 1, 2], 0, r"values must have shape \(2,\)"),
        (2, [0, 1], 2, "axis 2 is out of bounds"),
    ],
)
def test_one_hot_refuses(one_hot, depth, values, axis, message):
    with pytest.raises(ValueError, match=message):
        one_hot([0], depth, values, axis=axis)


@pytest.mark.parametrize(
    ("operator", "since", "indices", "expected"),
    [
        ("Gather", 1, [-1], [[3, 4]]),
        ("GatherElements", 11, [[-1]], [[3]]),
        ("GatherND", 11, [[1, -1]], [4]),
    ],
)
def test_gathers_at_every_opset(backend, operator, since, indices, expected):
    feeds = {"x": np.float32([[1, 2], [3, 4]]), "i": np.array(indices)}
    for opset in range(since, NEWEST + 1):
        model = build([node(operator, ["x", "i"], ["y"])], feeds, ["y"], opset)
        assert_same(run(model, **feeds), np.float32(expected))
    assert run(build(model.graph.node, {**feeds, "i": feeds["i"][:0]}, ["y"]), x=feeds["x"], i=feeds["i"][:0]).size == 0
    with pytest.raises(IndexError, match="index -3"):
        run(model, x=feeds["x"], i=feeds["i"] * 3 if operator != "GatherND" else np.array([[0, -3]]))


def test_gather_nd_takes_int32_since_opset_29():
    graph = "(float[2] x, int32[1] i) => (float y) { y = GatherND(x, i) }"
    assert run(parse(graph, 29), x=[1, 2], i=[1]) == 2
    with pytest.raises(ValueError, match=r"GatherND node 'y'.*int32"):
        hgo.load(parse(graph, 28))


@pytest.mark.parametrize(
    ("inputs", "body", "shape"),
    [
        ("float[v,8] x, int64[b,?] i", "y = Gather(x, i)", ("b", None, 8)),
        ("float[v,8] x, int64 i", "y = Gather<axis=1>(x, i)", ("v",)),
        ("float[v] x, int64 i", "y = Gather(x, i)", ()),
        ("float[] x, int64[2] i", "y = Gather(x, i)", None),
        ("float[] x, int64[b,1] i", "y = GatherElements(x, i)", ("b", 1)),
        ("float[b,5,6] x, int64[?,1] i", "y = GatherND<batch_dims=1>(x, i)", ("b", 6)),
        ("float[b,5,6] x, int64[3,k] i", "y = GatherND(x, i)", None),
        ("int64[b] i, int64 d, float[2] v", "y = OneHot<axis=0>(i, d, v)", (None, "b")),
        ("float[b,7] x, int64[n] i, float[2] v", "s = Shape(x) d = Gather(s, one) y = OneHot(i, d, v)", ("n", 7)),
        ("float[7,c] x, int64[n] i, float[2] v", "s = Shape(x) d = Gather(s, one) y = OneHot(i, d, v)", ("n", "c")),
        ("float[c] x, int8 i, float[2] v", "s = Shape(x) d = Cast<to=1>(s) y = OneHot(i, d, v)", ("c",)),
        ("float[b,3,4] x", "s = Shape<end=1>(x) t = Concat<axis=0>(s, rest) y = Reshape(x, t)", ("b", 12)),
        ("float[b,1] x", "y = Reshape(x, rest)", ("b",)),
        ("float[b,3] x", "y = Reshape(x, rest)", (None,)),
        ("float[b,1,c] x, float[5,c] z", "s = Shape(z) y = Expand(x, s)", ("b", 5, "c")),
        ("float[b,3] x", "y = Slice(x, rest, rest, rest)", ("b", 0)),
        ("float[b,3] x, int64[1] start", "y = Slice(x, start, rest, rest)", ("b", None)),
        ("float[2,3] x, int64[] axes", "y = Slice(x, rest, rest, axes)", (None, None)),
        ("float[b,3] x", "s = Shape(x) y = ConstantOfShape(s)", ("b", 3)),
    ],
)
def test_inferred_shapes(inputs, body, shape):
    model = parse(f"({inputs}) => (float[] y) {{ {body} }}", one=1, rest=[-1])
    assert hgo.load(model).outputs == [("y", np.float32, shape)]


def test_a_declared_shape_only_fills_gaps():
    model = parse("(int64[3] i, int64 d, float[2] v) => (float[n,classes] y) { y = OneHot(i, d, v) }")
    assert hgo.load(model).outputs[0].shape == (3, "classes")


def test_a_size_inferred_from_names_is_enforced():
    model = parse(
        "(float[n,4] x, float[n] z) => (int64[2] y) { s = Shape(z) t = Concat<axis=0>(s, rest) r = Reshape(x, t)"
        " u = Shape(r) y = Identity(u) }",
        rest=[-1],
    )
    assert run(model, x=np.zeros((0, 4), np.float32), z=[]).tolist() == [0, 4]
    with pytest.raises(ValueError, match="cannot reshape"):
        run(model, x=np.zeros((2, 4), np.float32), z=[1])


def test_a_float_among_sizes_is_no_size():
    body = "s = Shape(x) f = Cast<to=1>(s) c = Concat<axis=0>(f, half) t = Cast<to=7>(c) y = ConstantOfShape(t)"
    model = parse(f"(float[n] x) => (float[] y) {{ {body} }}", half=np.float32([2.5]))
    assert hgo.load(model).outputs[0].shape == ("n", None)
    assert run(model, x=[1]).shape == (1, 2)


@pytest.mark.parametrize("shape", [[-2], [-1, -1]])
def test_reshape_refuses_other_negative_sizes(shape):
    with pytest.raises(ValueError, match="Reshape node 'y'"):
        hgo.load(parse("(float[] x) => (float[] y) { y = Reshape(x, s) }", s=shape))
    with pytest.raises(ValueError, match="Reshape node 'y'"):
        hgo.load(parse(f"(float[2] x) => (float[] y) {{ y = Reshape<shape={shape}>(x) }}", 1))


def test_a_static_size_is_folded():
    body = "{ s = Shape(x) d = Gather(s, one) y = OneHot(i, d, v) }"
    model = parse(f"(float[b,3] x, int64[n] i) => (int64[] y) {body}", one=1, v=[0, 1])
    assert "hg.gather" not in hgo.to_python(model)
    assert run(model, x=np.zeros((5, 3), np.float32), i=[2]).tolist() == [[0, 0, 1]]


def test_folding_makes_no_large_weights():
    model = parse("() => (float[] y) { y = ConstantOfShape(s) }", s=[1000, 1000])
    assert len(hgo.to_python(model)) < 1000
    assert_same(run(model), np.zeros((1000, 1000), np.float32))


@pytest.mark.parametrize("rank", ["[n]", "[]"])
def test_scalar_outputs(backend, rank):
    model = parse(f"(float{rank} x, int64 i) => (float y, int64 n, int64 j) {{ y = Gather(x, i) s = Shape(x)"
                  " n = Gather(s, zero) j = Identity(i) }", zero=0)  # fmt: skip
    feeds = {"x": np.float32([5, 6]), "i": np.array(1)}
    scalars = generated(model)["forward"](**feeds)
    assert [(type(scalar), scalar) for scalar in scalars] == [(np.float32, 6), (np.int64, 2), (np.int64, 1)]
    for result, scalar in zip(hgo.load(model).run(None, feeds), scalars, strict=True):
        assert_same(result, np.asarray(scalar))


def test_a_string_scalar_feeds_later_nodes():
    words = np.array(["a", "b\0"], object)
    model = parse("(int64 i) => (string[1] y) { s = Gather(words, i) y = Unsqueeze(s, axes) }", axes=[0])
    model.graph.initializer.append(onnx.TensorProto(name="words", data_type=8, dims=[2], string_data=[b"a", b"b\0"]))
    assert_same(run(model, i=1), words[1:])
    assert_same(run(parse("(string[2] x, int64 i) => (string y) { y = Gather(x, i) }"), x=words, i=0), words[0, ...])


def test_a_reversed_slice_starts_at_the_first_element_at_least():
    model = parse("(int64[n] x) => (int64[] y) { y = Slice(x, far, far, back, back) }", far=[-(2**63)], back=[-1])
    assert run(model, x=[5, 6]).tolist() == [5]
    assert hgo.load(model).outputs[0].shape == (None,)


def test_glue_of_the_first_opset():
    model = parse(
        """(float[1,4] x) => (int32[] y) {
            a = Reshape<shape=[2,2]>(x) b = Concat(a, a) c = Slice<starts=[1], ends=[9]>(b)
            d = Squeeze<axes=[0]>(c) y = Cast<to="INT32">(d) }""",
        opset=1,
    )
    assert_same(run(model, x=[[1, 2, 3, 4]]), np.int32([3, 4, 3, 4]))
    assert hgo.load(model).outputs == [("y", np.int32, (4,))]


@pytest.mark.parametrize(
    ("attribute", "expected"),
    [
        ({"value_int": 3}, np.array(3)),
        ({"value_floats": [0.1]}, np.float32([0.1])),
        ({"value_string": "\N{SNOWMAN}"}, np.array("\N{SNOWMAN}", object)),
        ({"value_strings": ["a", ""]}, np.array(["a", ""], object)),
        ({"value": onnx.numpy_helper.from_array(np.zeros((0, 2), object))}, np.zeros((0, 2), object)),
        ({"value": onnx.numpy_helper.from_array(np.zeros((0, 2)))}, np.zeros((0, 2))),
    ],
)
def test_constants(attribute, expected):
    assert_same(run(build([node("Constant", [], ["y"], **attribute)], {}, ["y"])), expected)


@pytest.mark.parametrize("indices", [[1, 2], [[0, 1], [1, 0]]])
def test_sparse_tensors(indices):
    parts = onnx.numpy_helper.from_array(np.int8([5, 6]), "y"), onnx.numpy_helper.from_array(np.array(indices))
    sparse = onnx.helper.make_sparse_tensor(*parts, [2, 2])
    weight = build([], {}, ["y"])
    weight.graph.sparse_initializer.append(sparse)
    for model in (weight, build([node("Constant", [], ["y"], sparse_value=sparse)], {}, ["y"])):
        assert_same(run(model), np.int8([[0, 5], [6, 0]]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (np.int16([200]), np.int8([-56])),
        (np.float64([1e9, -1e9]), np.float16([np.inf, -np.inf])),
        (np.float32([-0.0, np.nan]), np.array([False, True])),
        (np.array(["1E2", "+inf", "NaN", "1e99"], object), np.float32([100, np.inf, np.nan, np.inf])),
        (np.array(["9007199254740993", "-3", "100.5"], object), np.int64([2**53 + 1, -3, 100])),
        (np.array(["1.5"], object), np.array([1.5], ml_dtypes.bfloat16)),
        (np.float32([0.1, 2, np.nan, -np.inf]), np.array(["0.1", "2", "NaN", "-INF"], object)),
        (np.array([-3], ml_dtypes.int4), np.array(["-3"], object)),
        (np.array(True), np.array("1", object)),
        (np.float32([2.7, -2.7, 2.5, 3.5, -0.5, 7.4, -8.5]), np.array([3, -3, 2, 4, 0, 7, -8], ml_dtypes.int4)),
        (np.float64([0.5000000001, 14.5, 15.4, -0.5]), np.array([1, 14, 15, 0], ml_dtypes.uint4)),
        (np.float16([0.7, -1.5, -0.5, -2.5]), np.array([1, -2, 0, -2], ml_dtypes.int2)),
        (np.array([2.75, 1.5, 0.5], ml_dtypes.bfloat16), np.array([3, 2, 0], ml_dtypes.uint2)),
        (np.array([-3, 7], ml_dtypes.int4), np.array([13, 7], ml_dtypes.uint4)),
        (np.array([-3], ml_dtypes.int4), np.uint64([2**64 - 3])),
        (np.array([15], ml_dtypes.uint4), np.array([-1], ml_dtypes.int2)),
        (np.float32([np.nan, -np.inf, 2.5]), np.array([6, -6, 2], ml_dtypes.float4_e2m1fn)),
    ],
)
def test_casts(source, expected):
    cast = node("Cast", ["x"], ["y"], to=onnx.helper.np_dtype_to_tensor_dtype(expected.dtype))
    assert_same(run(build([cast], {"x": source}, ["y"], NEWEST), x=source), expected)
    assert_same(run(build([cast], {}, ["y"], NEWEST, x=source)), expected)


def test_every_cast_of_a_scalar():
    allowed = onnx.defs.get_schema("Cast").type_constraints[0].allowed_type_strs
    codes = [getattr(onnx.TensorProto, name[len("tensor(") : -1].upper()) for name in allowed]
    dtypes = [onnx.helper.tensor_dtype_to_np_dtype(code) for code in codes]
    ones = [np.array("1" if dtype.hasobject else 1, dtype) for dtype in dtypes]
    casts = [node("Cast", ["x"], [f"y{code}"], to=code) for code in codes]
    for one in ones:
        model = hgo.load(build(casts, {"x": one}, [cast.output[0] for cast in casts], NEWEST))
        for result, expected in zip(model.run(None, {"x": one}), ones, strict=True):
            assert_same(result, expected)


@pytest.mark.parametrize(("opset", "expected"), [(23, np.nan), (24, 240)])
def test_infinity_saturates_since_opset_24(opset, expected):
    model = parse("(float x) => (float8e4m3fnuz y) { y = Cast<to=18>(x) }", opset)
    np.testing.assert_equal(float(run(model, x=np.inf)), expected)


def test_equal_is_only_a_one_hot():
    graph = "(int64[n,1] x) => (bool[] y) { y = Equal(x, classes) }"
    assert run(parse(graph, classes=[0, 1]), x=[[1], [-1]]).tolist() == [[False, True], [False, False]]
    with pytest.raises(NotImplementedError, match=r"Equal.*reference_ops"):
        hgo.load(parse(graph, classes=[1, 0]))


@pytest.mark.parametrize(
    ("node", "shape"),
    [
        ("Unsqueeze <axes = [-1]> (x)", (2, 1, 1)),
        ("Squeeze <axes = [-1]> (x)", (2,)),
        ("Concat <axis = -1> (x, x)", (2, 2)),
    ],
)
@pytest.mark.parametrize("opset", [3, 10, 11])
def test_a_negative_axis_is_inferred_as_it_runs(node, shape, opset):
    model = hgo.load(parse(f"(float[2, 1] x) => (y) {{ y = {node} }}", opset))
    assert model.run(None, {"x": np.zeros((2, 1), np.float32)})[0].shape == shape
    assert model.outputs[0].shape in (shape, None)
