"""Loading and running models, the generated source and the command."""

import doctest
import pickle
import traceback

import numpy as np
import pytest
from onnx_models import assert_passes_ruff, assert_same, build, generated, hgo, onnx, parse, run

ml_dtypes = pytest.importorskip("ml_dtypes")
node = onnx.helper.make_node
EMBEDDING = "(int64[n,2] i) => (float[] y) { y = Gather(table, i) }"
TABLE = np.arange(300, dtype=np.float32).reshape(100, 3)


@pytest.fixture
def embedding():
    return parse(EMBEDDING, table=TABLE)


def test_every_form_of_a_model(embedding, tmp_path):
    original = embedding.SerializeToString()
    onnx.save(embedding, tmp_path / "m.onnx")
    for source in (embedding, original, tmp_path / "m.onnx", str(tmp_path / "m.onnx")):
        assert_same(run(source, i=[[1, 2]]), TABLE[None, 1:3])
    assert embedding.SerializeToString() == original
    assert_same(*pickle.loads(pickle.dumps(hgo.load(embedding))).run(None, {"i": [[1, 2]]}), TABLE[None, 1:3])
    with pytest.raises(TypeError, match="not GraphProto"):
        hgo.load(embedding.graph)


@pytest.mark.parametrize("public", [*(getattr(hgo, name) for name in hgo.__all__), hgo.Model.run])
def test_each_docstring_has_an_example_that_runs_alone(public):
    example = doctest.DocTestParser().get_doctest(public.__doc__, {}, public.__name__, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(example) == (0, len(example.examples))
    assert example.examples[-1].want


def test_external_data(embedding, tmp_path):
    onnx.save(embedding, path := tmp_path / "m.onnx", save_as_external_data=True, location="w.bin")
    assert_same(run(path, i=[[1, 2]]), TABLE[None, 1:3])
    with pytest.raises(ValueError, match=r"'table'.*external file.*path"):
        hgo.load(onnx.load(path, load_external_data=False))
    (tmp_path / "w.bin").write_bytes(b"short")
    with pytest.raises(ValueError, match="external data"):
        hgo.load(path)
    (tmp_path / "w.bin").unlink()
    with pytest.raises(ValueError, match=r"external data.*w\.bin"):
        hgo.load(path)


def test_every_truncation_is_refused():
    model = build([node("Gather", ["w", "i"], ["y"])], {"i": np.array(0)}, ["y"], w=[1, 2])
    whole = model.SerializeToString()
    for length in range(len(whole)):
        with pytest.raises(ValueError, match="truncated"):
            hgo.load(whole[:length])


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("(float[2] x) => (float[] y) { y = Gather(x, nowhere) }", "invalid.*nowhere"),
        ("(float[2] x) => (float[] lost) { y = Identity(x) }", "invalid.*lost"),
        ("(float[2] x) => (float[] y) { y = Gather(x, x) }", "Gather node 'y'.*float"),
        ("(float[2] x) => (float[] y) { y = Gather<axis=1>(x, two) }", "Gather node 'y': axis 1"),
        ("(float[2] x) => (int64[] y) { s = Shape(x) y = Gather(s, two) }", "Gather node 'y': index 2"),
        ("(float[2] x) => (int64[] y) { y = Identity(x) }", "output 'y'.*int64.*float32"),
        ("(float[2,3] x) => (float[] y) { y = Transpose<perm=[0]>(x) }", "Transpose node 'y'.*perm"),
        ("(float x) => (float[] y) { s = Constant<value_ints=[-1]>() y = Expand(x, s) }", "Expand node 'y'"),
        ("(float two) => (float y) { y = Identity(two) }", "initializer 'two'.*int64.*float32"),
        ("(seq(float[2]) x) => (seq(float[2]) y) { y = Identity(x) }", "input 'x'.*tensor.*sequence"),
    ],
)
def test_invalid_models(graph, message):
    with pytest.raises(ValueError, match=message):
        hgo.load(parse(graph, two=2))


def test_an_opset_from_the_future_is_refused():
    with pytest.raises(ValueError, match="opset 999 is newer"):
        hgo.load(parse(EMBEDDING, 999, table=TABLE))


def test_other_operators_are_refused_by_name():
    model = parse("(float[2] x) => (float[2] y) { a = Relu(x) b = local.Gather(a) y = Relu(b) }")
    for function in (hgo.load, hgo.to_python):
        with pytest.raises(NotImplementedError, match=r"operators 'Relu', 'local.Gather'\. .*reference_ops"):
            function(model)


@pytest.mark.parametrize(
    ("feeds", "error", "message"),
    [
        ({}, ValueError, "input 'i' is missing"),
        ({"i": [[0, 0]], "j": 1}, ValueError, "'j' is not an input"),
        ([[0, 0]], TypeError, "must be a dict"),
        ({"i": np.int32([[0, 0]])}, TypeError, "'i' must have dtype int64, not int32"),
        ({"i": [[0.5, 0]]}, TypeError, "'i' must have dtype int64.*0.5"),
        ({"i": None}, TypeError, "'i' must have dtype int64"),
        ({"i": np.ma.array([[0, 0]])}, TypeError, "'i' is a masked array"),
        ({"i": np.array([0, 0])}, ValueError, "'i' must have rank 2"),
        ({"i": np.array([[0, 0, 0]])}, ValueError, r"'i' must have shape \('n', 2\), not \(1, 3\)"),
    ],
)
def test_bad_feeds(embedding, feeds, error, message):
    with pytest.raises(error, match=message):
        hgo.load(embedding).run(None, feeds)


def test_feeds_in_any_usual_form(backend, embedding):
    for feed in ([[1, 2]], np.array([[1, 2]], ">i8"), np.array([[2, 1]])[:, ::-1], np.longlong([[1, 2]])):
        assert_same(run(embedding, i=feed), TABLE[None, 1:3])
    words = parse("(string[n] x) => (string[n] y) { y = Identity(x) }")
    for feed in (["a", "bc"], np.array(["a", "bc"]), np.array(["a", "bc"], "T")):
        assert_same(run(words, x=feed), np.array(["a", "bc"], object))
    with pytest.raises(TypeError, match="must have dtype string, not int"):
        run(words, x=["a", 1])


def test_a_traceback_shows_the_node(embedding):
    with pytest.raises(IndexError, match=r"index 100 at position \(0, 1\)") as caught:
        hgo.load(embedding).run(None, {"i": [[0, 100]]})
    assert "hg.gather(TABLE, i, axis=0)" in "".join(traceback.format_tb(caught.tb.tb_next))


def test_choosing_outputs():
    model = hgo.load(parse("(float[3] x) => (float[3] y, int64[1] s) { y = Identity(x) s = Shape(x) }"))
    feeds = {"x": [1, 2, 3]}
    assert [result.tolist() for result in model.run(["s", "y"], feeds)] == [[3], [1, 2, 3]]
    assert len(model.run([], feeds)) == 2
    assert not np.shares_memory(*model.run(["y", "y"], feeds))
    with pytest.raises(ValueError, match="'z' is not an output"):
        model.run(["z"], feeds)
    with pytest.raises(TypeError, match="list of names"):
        model.run("y", feeds)


def test_an_initializer_is_the_default_of_its_input():
    graph = "(int64 depth, int64[1] i) => (int64[] y) { y = OneHot(i, depth, v) }"
    model = parse(graph, depth=2, v=[0, 1])
    assert run(model, i=[1]).tolist() == [[0, 1]]
    assert run(model, i=[1], depth=3).tolist() == [[0, 1, 0]]
    loaded = hgo.load(model)
    assert (loaded.inputs[0].name, loaded.optional_inputs[0].name, loaded.outputs[0].shape) == ("i", "depth", (1, None))
    assert hgo.load(parse(graph, 9, ir_version=3, depth=2, v=[0, 1])).outputs[0].shape == (1, 2)


def test_outputs_share_no_memory():
    graph = (
        "(int64[2] x) => (int64[] x, int64[] w, int64[] a, int64[] b, int64[] a) { a = Gather(w, x) b = Identity(a) }"
    )
    model, x = hgo.load(parse(graph, w=[5, 6])), np.array([1, 0])
    for _ in range(2):
        for result, expected in zip(model.run(None, {"x": x}), [[1, 0], [5, 6], [6, 5], [6, 5], [6, 5]], strict=True):
            assert result.tolist() == expected
            result[...] = 0


TEXTS = [
    *["class", "None", "np", "hg", "forward", "_checked", "tuple", "input", "l", "0", "a.b", "a/b", "A_B", "__debug__"],
    *[
        '"""\nraise SystemExit\n"""',
        "'''",
        "\\",
        "x\\N{",
        "{x}",
        "a\r\0\x0c\u2028b",
        "# noqa: E501",
        " ",
        "\ufb01",
        "fi",
    ],
    *["\N{SNOWMAN}" * 99, "long name " * 30, "\N{GREEK SMALL LETTER ALPHA} \U0001f600"],
]


def test_names_and_doc_strings_stay_text(tmp_path):
    feeds = {text: np.array([text], object) for text in TEXTS}
    outputs = [f"{text}\n" for text in TEXTS]
    nodes = [node("Concat", [text, f"{text}'"], [f"{text}\n"], text, text, axis=0) for text in TEXTS]
    model = build(nodes, feeds, outputs, shapes={text: [text] for text in TEXTS})
    for text, info in zip(TEXTS, model.graph.input, strict=True):
        info.doc_string = text
        model.graph.initializer.append(onnx.helper.make_tensor(f"{text}'", 8, [1], [text.encode()]))
    model.doc_string = "\n".join(TEXTS)

    loaded, module = hgo.load(model), generated(model)
    assert [(info.name, *info.shape) for info in loaded.inputs] == [(text, text) for text in TEXTS]
    assert [info.name for info in loaded.outputs] == outputs
    for results in (loaded.run(None, feeds), module["forward"](*feeds.values())):
        assert [result.tolist() for result in results] == [[text, text] for text in TEXTS]
    assert '"""\nraise SystemExit\n"""' in module["__doc__"]
    (tmp_path / "odd.py").write_text(hgo.to_python(model))
    assert_passes_ruff(tmp_path)


def test_an_adjusted_name_takes_no_keyword_of_another_input():
    feeds = {"a.b": np.array([1]), "a_b": np.array([2])}
    model = build([node("Concat", list(feeds), ["y"], axis=0)], feeds, ["y"])
    assert generated(model)["forward"](a_b=[2], a_b_1=[1]).tolist() == [1, 2]
