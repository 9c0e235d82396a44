"""The stubs give the types that we expect, those types are true, and the stubs keep in step with the code."""

import ast
import inspect
import os
import runpy
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import Any, get_origin

import numpy as np
import pytest
from numpy.typing import NDArray

import hotgather as hg

PACKAGE = Path(hg.__file__).parent
LIBRARIES = ["dask", "jax", "pandas", "scipy", "torch", "xarray"]
# The libraries import these, but none of them defines a type that the cases use. Reading them would take most of
# mypy's time.
UNRELATED_MODULES = """
    dask.dataframe distributed filelock jinja2 sympy zarr xarray.backends xarray.plot
    jax.experimental jax.scipy jax._src.pallas jax._src.scipy jaxlib.mlir jaxlib.mosaic
    torch._dynamo torch._export torch._functorch torch._higher_order_ops torch._inductor torch._library torch._native
    torch.ao torch.backends torch.cuda torch.distributed torch.distributions torch.export torch.fx torch.jit
    torch.masked torch.nn.modules torch.onnx torch.optim torch.package torch.profiler torch.testing torch.utils
"""


@pytest.fixture(params=["typing_cases.py", "typing_library_cases.py"])
def cases(request):
    for library in LIBRARIES if "library" in request.param else []:
        pytest.importorskip(library)
    return Path(__file__).parent / "support" / request.param


def test_mypy_infers_the_types(cases, tmp_path):
    """The cases for NumPy are checked as if no other library were installed."""
    pytest.importorskip("mypy")
    settings = "[mypy]\nstrict = True\nfollow_imports = silent\nignore_missing_imports = True\n"
    settings += "untyped_calls_exclude = dask\n"
    skipped = UNRELATED_MODULES.split() if "library" in cases.name else LIBRARIES
    patterns = ",".join(f"{module}.*" for module in skipped)
    settings += f"[mypy-{patterns}]\nfollow_imports = skip\nfollow_imports_for_stubs = True\n"
    (tmp_path / "mypy.ini").write_text(settings)
    # mypy cannot follow an editable install.
    environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent)}
    command = [sys.executable, "-m", "mypy", "--cache-dir", os.devnull, cases]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def check_type(value, expected):
    if expected is Any:
        return
    if get_origin(expected) is NDArray:
        assert type(value) is np.ndarray
        assert expected in (NDArray[Any], NDArray[value.dtype.type])
    else:
        assert isinstance(value, get_origin(expected) or expected)


def test_the_types_are_true(cases, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("typing.assert_type", check_type)
        namespace = runpy.run_path(str(cases), run_name="cases")
    namespace.pop("__annotate__", None)  # Python's own
    functions = [value for value in namespace.values() if inspect.isfunction(value) and value.__module__ == "cases"]
    assert functions
    for function in functions:
        function()


def stub(name):
    return ast.parse((PACKAGE / f"{name}.pyi").read_text("utf-8"))


def keys(name):
    """Those of a TypedDict."""
    node = next((node for node in stub("_typing").body if getattr(node, "name", None) == name), None)
    if node is None:
        return set()
    fields = [field for field in node.body if isinstance(field, ast.AnnAssign)]
    return {field.target.id for field in fields}.union(*(keys(base.id) for base in node.bases))


def declared(node, owner):
    """Each overload in a stub, with the function that it stands for."""
    for child in node.body:
        if isinstance(child, ast.ClassDef):
            yield from declared(child, getattr(owner, child.name))
        elif isinstance(child, ast.FunctionDef) and child.name != "__class_getitem__":
            function = getattr(owner, child.name)
            yield child.args, getattr(function, "fget", function)


@pytest.mark.parametrize("module", ["_create", "_encoder", "_functions"])
def test_each_overload_has_the_real_parameters(module):
    for arguments, function in declared(stub(module), import_module(f"hotgather.{module}")):
        real = inspect.signature(function).parameters
        positional = [argument.arg for argument in arguments.args]
        keywords = [argument.arg for argument in arguments.kwonlyargs]
        options = keys(arguments.kwarg.annotation.slice.id) if arguments.kwarg else set()
        assert positional == [name for name in real if real[name].kind != inspect.Parameter.KEYWORD_ONLY], function
        assert {*positional, *keywords, *options} == set(real), function
        defaults = [*zip(positional[::-1], arguments.defaults[::-1], strict=False)]
        for name, default in [*defaults, *zip(keywords, arguments.kw_defaults, strict=True)]:
            assert default is None or ast.literal_eval(default) == real[name].default, (function, name)
