"""Small ONNX models, and checks that the tests of the ONNX import share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hotgather as hg

onnx = pytest.importorskip("onnx")

import hotgather.onnx as hgo  # noqa: E402


def parse(graph, opset=21, ir_version=10, **weights):
    """Parse a model from ONNX's text syntax. `float[]` has an unknown rank, and a bare `float` is a scalar."""
    model = onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": {opset}, "local": 1]> g {graph}')
    for name, array in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(array), name))
    return model


def build(nodes, feeds, outputs, opset=21, shapes=None, **weights):
    """Build a model whose inputs are like the feeds, except where `shapes` has another shape. Outputs have no type."""
    inputs = [
        onnx.helper.make_tensor_value_info(
            name, onnx.helper.np_dtype_to_tensor_dtype(feed.dtype), (shapes or {}).get(name, feed.shape)
        )
        for name, feed in feeds.items()
    ]
    initializers = [onnx.numpy_helper.from_array(np.asarray(array), name) for name, array in weights.items()]
    results = list(map(onnx.helper.make_empty_tensor_value_info, outputs))
    graph = onnx.helper.make_graph(nodes, "g", inputs, results, initializers)
    return onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", opset)], ir_version=10)


def assert_same(actual, expected):
    assert type(actual) is np.ndarray
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.hasobject:
        assert [(type(text), text) for text in actual.flat] == [(str, text) for text in expected.flat]
    else:
        assert actual.tobytes() == expected.tobytes(), (actual, expected)


def generated(model):
    """Run the source that `to_python` generates, and return its global variables."""
    namespace = {}
    exec(hgo.to_python(model), namespace)
    return namespace


def run(model, **feeds):
    """Return the only output of a model, after checking that `load` and `to_python` agree on it."""
    (result,) = hgo.load(model).run(None, feeds)
    assert_same(np.asarray(generated(model)["forward"](**feeds), result.dtype), result)
    return result


def onnxruntime_run(model, feeds):
    runtime = pytest.importorskip("onnxruntime")
    options = runtime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return runtime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def python(*arguments):
    """Run a new interpreter that imports the hotgather under test."""
    root = Path(hg.__file__).parent.parent
    return subprocess.run([sys.executable, *map(str, arguments)], cwd=root, capture_output=True, text=True, check=False)


def assert_passes_ruff(folder):
    """Check the folder with ruff's defaults, and with this project's stricter settings."""
    pytest.importorskip("ruff")
    for settings in (["--isolated"], ["--config", Path(__file__).parents[2] / "pyproject.toml"]):
        done = python("-m", "ruff", "check", "--no-cache", *settings, folder)
        assert done.returncode == 0, done.stdout + done.stderr
