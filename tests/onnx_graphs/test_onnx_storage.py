"""External data, sparse tensors and pickles."""

import pickle
import pickletools

import numpy as np
import pytest
from onnx_models import assert_same, build, hgo, onnx, parse, run

ml_dtypes = pytest.importorskip("ml_dtypes")
node, from_array = onnx.helper.make_node, onnx.numpy_helper.from_array
TABLE = np.arange(6000, dtype=np.float32).reshape(2000, 3)


def external(array, folder, name, location=None):
    """A tensor whose data is in a file of that name."""
    tensor = from_array(array, name)
    (folder / name).write_bytes(tensor.raw_data)
    onnx.external_data_helper.set_external_data(tensor, location or name)
    tensor.ClearField("raw_data")
    return tensor


def holding(tensor, place):
    """A model whose output is the tensor."""
    sparse = isinstance(tensor, onnx.SparseTensorProto)
    attribute = onnx.helper.make_attribute("sparse_value" if sparse else "value", tensor)
    if place == "initializer":
        model = build([], {}, ["y"])
        (model.graph.sparse_initializer if sparse else model.graph.initializer).append(tensor)
    elif place == "constant":
        model = build([node("Constant", [], ["y"])], {}, ["y"])
        model.graph.node[0].attribute.append(attribute)
    else:
        model, body = build([node("f", [], ["y"], domain="local")], {}, ["y"]), node("Constant", [], ["y"])
        reference = onnx.AttributeProto(name=attribute.name, ref_attr_name=attribute.name, type=attribute.type)
        body.attribute.append(attribute if place == "body" else reference)
        model.functions.append(onnx.helper.make_function("local", "f", [], ["y"], [body], model.opset_import))
        if place != "body":
            (model.functions[0].attribute_proto if place == "default" else model.graph.node[0].attribute).append(
                attribute
            )
    return model


def saved(model, folder):
    (path := folder / "m.onnx").write_bytes(model.SerializeToString())
    return path


@pytest.mark.parametrize("place", ["initializer", "constant", "body", "default", "argument"])
@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("size", [3, 3000])
def test_external_data_in_every_place(tmp_path, place, sparse, size):
    expected = np.arange(size, dtype=np.float32)
    tensor = external(expected, tmp_path, "y")
    if sparse:
        tensor = onnx.helper.make_sparse_tensor(tensor, external(np.arange(size) * 2, tmp_path, "at"), [size, 2])
        expected = np.stack([expected, 0 * expected], 1)
    path = saved(holding(tensor, place), tmp_path)
    assert_same(run(path), expected)
    files = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    assert_same(*hgo.load(path.read_bytes(), files).run(None, {}), expected)

    model = hgo.load(path)
    for file in list(tmp_path.iterdir()):
        file.unlink()
    assert_same(*pickle.loads(pickle.dumps(model)).run(None, {}), expected)


def test_the_value_of_constant_of_shape_may_be_external(tmp_path):
    fill = node("ConstantOfShape", ["s"], ["y"], value=external(np.int8([7]), tmp_path, "v"))
    assert_same(run(saved(build([fill], {}, ["y"], s=[2]), tmp_path)), np.int8([7, 7]))


@pytest.mark.parametrize("location", ["../secret", "link/secret", "alias", "{}/secret", "sub/../../secret"])
@pytest.mark.parametrize("place", ["initializer", "default"])
def test_external_data_stays_in_the_folder(tmp_path, monkeypatch, location, place):
    (folder := tmp_path / "model" / "sub").mkdir(parents=True)
    tensor = external(TABLE, tmp_path, "secret", location.format(tmp_path))
    tensor.name = "y"
    monkeypatch.chdir(folder.parent)
    (folder.parent / "link").symlink_to(tmp_path)
    (folder.parent / "alias").symlink_to(tmp_path / "secret")
    for source in (saved(holding(tensor, place), folder.parent), "m.onnx", "./m.onnx"):
        with pytest.raises(ValueError, match="outside the model's folder"):
            hgo.load(source)


def test_a_bare_name_finds_its_external_data(tmp_path, monkeypatch):
    saved(holding(external(TABLE, tmp_path, "y"), "initializer"), tmp_path)
    monkeypatch.chdir(tmp_path)
    assert_same(run("m.onnx"), TABLE)


@pytest.mark.parametrize(
    ("files", "message"), [({}, "has no 'y'"), ({"y": "text"}, "must be bytes"), ({"y": bytes(4)}, "reshape")]
)
def test_bad_external_data_in_memory(tmp_path, files, message):
    with pytest.raises(ValueError, match=message):
        hgo.load(holding(external(TABLE, tmp_path, "y"), "initializer"), files)


@pytest.mark.parametrize(
    ("indices", "message"),
    [([0, 4], "outside"), ([-1, 0], "outside"), ([[0, 0], [0, 2]], "outside"), ([1, 1], "ascend"), ([1], "for each")],
)
def test_invalid_sparse_tensors(indices, message):
    sparse = onnx.helper.make_sparse_tensor(from_array(np.int8([5, 6]), "y"), from_array(np.array(indices)), [2, 2])
    with pytest.raises(ValueError, match=message):
        hgo.load(holding(sparse, "initializer"))


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("dtype", [np.int16, np.complex64, np.bool_, ml_dtypes.bfloat16, ml_dtypes.int4])
def test_large_weights_in_every_encoding(dtype, raw):
    weight = (np.arange(2001) % 7).astype(dtype)
    code = onnx.helper.np_dtype_to_tensor_dtype(weight.dtype)
    model = holding(from_array(weight, "y") if raw else onnx.helper.make_tensor("y", code, [2001], weight), "constant")
    original = model.SerializeToString()
    assert_same(*pickle.loads(pickle.dumps(hgo.load(model))).run(None, {}), weight)
    assert model.SerializeToString() == original


def test_a_pickle_holds_bytes_and_a_public_name():
    proto = parse("(int64 i) => (float[] y) { y = Gather(table, i) }", table=TABLE)
    model = hgo.load(proto)
    proto.Clear()
    data = pickle.dumps(model)
    texts = [argument for _, argument, _ in pickletools.genops(data) if isinstance(argument, str)]
    assert texts == ["hotgather.onnx", "load", "0"]
    assert len(data) < TABLE.nbytes + 500
    assert_same(*pickle.loads(data).run(None, {"i": 5}), TABLE[5])
    assert b"onnx._" not in pickle.dumps(model.outputs)
