"""Each public docstring stands alone. Those of hotgather.onnx are run in onnx_graphs/test_onnx_models.py."""

import doctest
import inspect
import re

import pytest

import hotgather as hg
from hotgather import _settings
from hotgather._create import Blank


def members(kind):
    names = [name for name in dir(kind) if not name.startswith("_") or name == "__call__"]
    return {f"{kind.__name__}.{name}": getattr(kind, name) for name in names if name not in kind.__slots__}


PUBLIC = {name: getattr(hg, name) for name in hg.__all__ if name != "__version__"}
PUBLIC |= {f"shapes.{name}": getattr(hg.shapes, name) for name in hg.shapes.__all__}
PUBLIC |= members(hg.OneHot) | members(Blank)


def section(name, title):
    found = re.search(rf"^{title}:\n((?:    .*\n)+)", inspect.getdoc(PUBLIC[name]) + "\n", re.MULTILINE)
    return found[1] if found else ""


@pytest.fixture
def settings_restored():
    threads, limit = hg.get_num_threads(), _settings.cache_limit
    yield
    hg.set_num_threads(threads)
    hg.set_cache_limit(limit)


@pytest.mark.parametrize("name", [*PUBLIC, "Blank"])
def test_the_example_runs_alone(name, settings_restored):
    if name.endswith("_dummies"):
        pytest.importorskip("pandas")
    example = doctest.DocTestParser().get_doctest(PUBLIC.get(name, Blank).__doc__, {}, name, None, 0)
    assert any("hg." in line.source for line in example.examples)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


@pytest.mark.parametrize("name", [name for name in PUBLIC if callable(PUBLIC[name])])
def test_the_arguments_and_errors_are_listed(name):
    parameters = [parameter for parameter in inspect.signature(PUBLIC[name]).parameters if parameter != "self"]
    assert re.findall(r"^    (\w+):", section(name, "Args"), re.MULTILINE) == parameters
    if parameters and name != "OutOfRangeError":
        assert section(name, "Raises")
    if parameters and not inspect.isclass(PUBLIC[name]) and not name.startswith("set_"):
        assert section(name, "Returns")
