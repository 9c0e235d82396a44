"""Each recipe in the tables of docs/migration.md gives what its library gives."""

import re
from pathlib import Path

import numpy as np
import pytest

import hotgather as hg

PAGE = (Path(__file__).parents[2] / "docs" / "migration.md").read_text("utf-8")
RECIPES = [
    (section.partition("\n")[0], theirs, ours)
    for section in PAGE.split("\n## ")[1:]
    for theirs, ours in re.findall(r"^\| `?([^|]+?)`? \| `([^|]+)` \|", section, re.MULTILINE)
]
BLANKS = {"f4": np.nan, "i4": -(2**31), "u1": 255, "?": True}

FLAT, SQUARE = np.array([2, 0, 1]), np.array([[2, 0, 1], [1, 1, 0], [0, 2, 2]])
SIGNED, WILD = SQUARE - 2, SQUARE * 4 - 5 + np.arange(3)
AXES = [{"axis": 0, "dim": 0}, {"axis": 1, "dim": 1}, {"axis": -1, "dim": -1}]


def each(*indices):
    return [{"i": i, **axes} for i in indices for axes in AXES]


# The arguments to try, for each recipe that starts so. `a` is 3 by 3.
CASES = {
    "NumPy": {
        "np.eye": each(FLAT, SQUARE),
        "np.take(": each(FLAT, SIGNED, 1),
        "a[": each(FLAT, SIGNED, -1),
        "np.take_along_axis": each(SIGNED, SIGNED[:1], SIGNED[:, :1]),
        "a.argmax": [{"a": np.array([[3, 7, 7], [-1, -2, 9]]), **axes} for axes in AXES],
        "np.full": [{"shape": (2, 3), "v": v} for v in (1, 0.5, True, np.uint8(3))],
    },
    "PyTorch": {
        "F.one_hot(i, n).float": each(FLAT, SQUARE),
        "F.one_hot(i, n).permute": each(SQUARE[None]),
        "a.index_select": each(FLAT),
        "F.embedding": each(FLAT, SQUARE),
        "torch.gather": each(SQUARE, SQUARE[:2, :2]),
        "torch.take_along_dim(a, i, dim)": each(SIGNED, SQUARE[:1]),
        "torch.take_along_dim(a, i)": each(FLAT, SQUARE * 4),
    },
    "TensorFlow": {
        "tf.one_hot": [{**case, "on": 0.5, "off": -1.0} for case in each(FLAT, WILD)],
        "tf.gather(": [{**case, "b": 0} for case in each(FLAT, SQUARE)] + [{"i": SQUARE, "axis": 1, "b": 1}],
        "tf.gather_nd": [{"i": i, "b": 0} for i in (SQUARE[:, :2], SQUARE[:, :1], ((0, 1), (2, 0)), (2, 1))]
        + [{"i": SQUARE[:, :1], "b": 1}],
    },
    "JAX": {"jax.nn.one_hot": each(WILD), "jnp.take": each(FLAT, WILD, WILD * 3), "a[i]": each(FLAT, WILD)},
    "ONNX": {
        "OneHot": [{**case, "depth": np.array(3), "values": np.float32([-1, 2])} for case in each(FLAT, WILD)],
        "GatherElements": each(SIGNED, SIGNED[:2, :2]),
        "GatherND": [{"i": SIGNED[:, :2], "b": 0}, {"i": SIGNED[:, :1], "b": 1}],
        "Gather": each(FLAT, SIGNED),
    },
}


def library(section):
    """The names that a section's recipes use, and what makes its arrays."""
    if section == "PyTorch":
        torch = pytest.importorskip("torch")
        return {"torch": torch, "F": torch.nn.functional}, torch.tensor
    if section == "TensorFlow":
        tf = pytest.importorskip("tensorflow")
        return {"tf": tf}, tf.constant
    if section == "JAX":
        jax = pytest.importorskip("jax")
        return {"jax": jax, "jnp": jax.numpy}, lambda array: jax.device_put(array, jax.devices("cpu")[0])
    return {}, np.asarray


def run_operator(operator, names):
    helper, runtime = pytest.importorskip("onnx.helper"), pytest.importorskip("onnxruntime")
    feeds = {name: names[name] for name in (("i", "depth", "values") if operator == "OneHot" else ("a", "i"))}
    attribute = {"batch_dims": names["b"]} if operator == "GatherND" else {"axis": names["axis"]}
    kinds = {name: helper.np_dtype_to_tensor_dtype(feed.dtype) for name, feed in feeds.items()}
    inputs = [helper.make_tensor_value_info(name, kind, None) for name, kind in kinds.items()]
    node = helper.make_node(operator, list(feeds), ["y"], **attribute)
    graph = helper.make_graph([node], "recipe", inputs, [helper.make_empty_tensor_value_info("y")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    return runtime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"]).run(None, feeds)[0]


def test_every_row_is_read():
    assert len(RECIPES) == len(re.findall(r"^\| (?!Theirs|Operator)", PAGE, re.MULTILINE))


@pytest.mark.parametrize(("section", "theirs", "ours"), RECIPES, ids=[f"{row[0]}: {row[1]}" for row in RECIPES])
def test_recipe(backend, section, theirs, ours):
    modules, make = library(section)
    cases = next(cases for start, cases in CASES[section].items() if theirs.startswith(start))
    for dtype, blank in BLANKS.items():
        for case in cases:
            given = {"a": np.arange(9).reshape(3, 3).astype(dtype), "j": FLAT, "n": 3, "blank": blank, **case}
            names = {name: make(value) if isinstance(value, np.ndarray) else value for name, value in given.items()}
            names |= {"np": np, **modules}
            expected = run_operator(theirs.partition(",")[0], names) if section == "ONNX" else eval(theirs, names)
            actual, expected = np.asarray(eval(ours, vars(hg) | names)), np.asarray(expected)
            if "one_hot" in ours:  # the page gives the dtypes that differ
                expected = expected.astype(actual.dtype)
            np.testing.assert_array_equal(actual, expected, strict=True)
