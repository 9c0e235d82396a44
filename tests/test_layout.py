"""The package keeps to its design."""

import ast
import inspect
import os
import re
from contextlib import nullcontext
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pytest
from builds import stale_modules

import hotgather as hg
from hotgather import _functions
from hotgather._adapters import dispatch
from hotgather._host import kernels
from hotgather._rules import torch_internals
from hotgather._rules.gather_shapes import gather_shapes
from hotgather._rules.plans import DecodeOptions, GatherOptions, OneHotOptions

PACKAGE = Path(hg.__file__).parent
# Each may import only itself and those of a lower number. The public modules come after all.
LAYERS = {
    "_rules": 0,
    "_ext": 1,
    "_fallback": 1,
    "_operations": 1,
    "_host": 2,
    "_array_api": 3,
    "_opencl": 3,
    "_adapters": 4,
}


def module_name(path):
    return ".".join(["hotgather", *path.relative_to(PACKAGE).with_suffix("").parts]).removesuffix(".__init__")


SOURCES = [path for suffix in ("py", "pyx", "pxi") for path in PACKAGE.rglob(f"*.{suffix}")]
MODULES = set(map(module_name, SOURCES))


def imports(path):
    """The modules of ours that a file imports, also inside functions, for the type checker or by their names."""
    text = path.read_text("utf-8")
    if path.suffix != ".py":
        return set(re.findall(r"^\s*(?:from|c?import) (hotgather[\w.]*)", text, re.MULTILINE))
    found = set(re.findall(r'import_module\("([\w.]+)"\)', text))
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import, which this check cannot follow"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in MODULES else node.module for name in names}
        elif isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
    return found & MODULES


def layer(module):
    return [*module.split("."), ""][1]


def test_imports_run_one_way():
    graph = {module_name(path): imports(path) for path in SOURCES}
    assert "hotgather._rules.plans" in graph["hotgather._operations.gather"]
    upward = [
        (module, imported)
        for module in graph
        for imported in graph[module]
        if layer(module) in LAYERS
        and layer(imported) != layer(module)
        and LAYERS.get(layer(imported), 9) >= LAYERS[layer(module)]
    ]
    assert upward == []
    TopologicalSorter(graph).prepare()  # raises on a circle


@pytest.mark.parametrize("file", ["_functions.py", "_rules/dynamo.py"])
def test_a_compiled_python_file_has_no_syntax_that_cython_misreads(file):
    """Cython takes `except A, B:` for `except A as B:`, and refuses PEP 695. Python 3.11 had neither."""
    ast.parse((PACKAGE / file).read_text("utf-8"), feature_version=(3, 11))
    for source in ("try: pass\nexcept A, B: pass", "type A = int", "def f[T](): pass"):
        with pytest.raises(SyntaxError):
            ast.parse(source, feature_version=(3, 11))


def test_the_root_is_small():
    assert len([path for path in PACKAGE.glob("_*.py") if path.stem != "__init__"]) <= 10


@pytest.mark.parametrize(
    "name", ["one_hot", "multi_hot", "from_one_hot", "gather", "gather_elements", "take_along_axis", "gather_nd"]
)
def test_each_argument_reaches_the_field_of_its_name(name, monkeypatch):
    function = getattr(hg, name)
    kind = GatherOptions if "hot" not in name else DecodeOptions if name == "from_one_hot" else OneHotOptions
    given = {parameter: object() for parameter in inspect.signature(function).parameters} | {"classes": "AB"}
    given = {parameter: given[parameter] for parameter in inspect.signature(function).parameters}
    try:
        with monkeypatch.context() as patch:
            for shortcut in ("gather_shortcut", "one_hot_shortcut", "decode_shortcut"):
                patch.setattr(kernels.active, shortcut, lambda plans, general, *arguments: arguments)
            _functions.bind_shortcuts()
            passed = function(**given)
    finally:
        _functions.bind_shortcuts()
    names = [*kind.input_names.fget(None), *["out"] * ("out" in given), *kind._fields]
    passed = dict(zip(names, passed, strict=True))
    if "classes" in given:
        passed["classes"] = "".join(passed["classes"].columns)
    assert {parameter: passed[parameter] for parameter in given} == given


def test_a_gather_is_planned_with_no_values():
    class Lazy(NamedTuple):
        shape: tuple
        dtype: np.dtype

    options = GatherOptions("gather_nd", None, 0, "raise", None, None)
    rows, columns = Lazy((7, 1), np.dtype("i8")), Lazy((9,), np.dtype("i4"))
    assert gather_shapes(np.dtype("f2"), (4, 5, 6), (rows, columns), options).result_shape() == (7, 9, 6)


@pytest.mark.parametrize(
    ("library", "make", "kept"),
    [
        ("torch", "tensor", True),
        ("jax.numpy", "array", True),
        ("pandas", "Series", False),
        ("xarray", "DataArray", False),
    ],
)
def test_adapters_serve_an_operation_that_they_do_not_know(library, make, kept):
    class ScaleOptions(NamedTuple):
        factor: int
        input_names = ("values",)

    def scale(values, out, options):
        return values * options.factor if type(values) is np.ndarray else None

    values = getattr(pytest.importorskip(library), make)([1, 2])
    result = dispatch.dispatch(dispatch.Operation(steps=None, run=scale), (values,), None, ScaleOptions(3))
    assert type(result) is (type(values) if kept else np.ndarray)
    assert result.tolist() == [3, 6]


@pytest.mark.parametrize("library", ["torch.tensor", "jax.numpy.array", "pandas.Series", "polars.Series"])
@pytest.mark.parametrize("last_index", [2, 99])
def test_a_call_is_dispatched_once_even_if_it_fails(backend, library, last_index):
    module, _, make = library.rpartition(".")
    indices = getattr(pytest.importorskip(module), make)([0, last_index])
    calls = [
        lambda: hg.one_hot(indices, 3),
        lambda: hg.one_hot(indices, classes=[2, 0, None]),
        lambda: hg.one_hot(np.array([0, last_index]), 3, out=pytest.importorskip("torch").empty(2, 3)),
        lambda: hg.gather(np.arange(3, dtype="f4"), indices),
        lambda: hg.take_along_axis(np.ones((1, 3), "f4"), indices, None),
    ]
    for call in calls:
        outcome = nullcontext() if last_index == 2 else pytest.raises(hg.OutOfRangeError)
        with patch.object(dispatch, "dispatch", wraps=dispatch.dispatch) as entered, outcome:
            call()
        assert entered.call_count == 1


def test_pytorchs_private_names_stand_in_one_file():
    users = [path.name for path in SOURCES if re.search(r"torch(\.\w+)*\._[a-zA-Z]", path.read_text("utf-8"))]
    assert users == ["dynamo.py"]  # which only asks whether the compiler has been imported


@pytest.mark.parametrize("name", torch_internals.PATHS)
def test_pytorch_still_has_each_private_name(name):
    assert torch_internals.look_up(pytest.importorskip("torch"), name) is not None


def test_a_stale_compiled_module_is_noticed(tmp_path):
    files = ["fresh.pyx", "gone.py", "kernels.pyx", "edited.py", "edited.pxd"]
    files += [f"{name}.abi3.so" for name in ("fresh", "gone", "kernels", "edited")] + ["edited.py", "kernels/part.pxi"]
    (tmp_path / "kernels").mkdir()
    for time, name in enumerate(files):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time, time))
    assert stale_modules(tmp_path) == ["edited.abi3.so", "gone.abi3.so", "kernels.abi3.so"]
